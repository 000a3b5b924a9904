// Package faulttest fails the tests that meet a fault in a compiler.
package faulttest

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/troupe-vm/troupe/internal/jitfault"
)

// Main is for the TestMain of every package that starts a VM. It runs the tests, and fails
// if there was a fault in this process, or in one that has inherited its environment.
func Main(m *testing.M) (status int) {
	if os.Getenv(jitfault.Variable) == "" { // a test binary that another has started keeps that one's record
		dir, err := os.MkdirTemp("", "troupe-faults-")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		if err := os.Setenv(jitfault.Variable, filepath.Join(dir, "faults")); err != nil {
			log.Fatal(err)
		}
	}
	newFaults := watch(os.Getenv(jitfault.Variable))
	status = m.Run()
	if err := newFaults(); err != nil {
		fmt.Println("FAIL:", err)
		return 1
	}
	return status
}

// Watch fails t for each fault that Main's record gains before t ends. A process has only one
// record, so tests that run in parallel share the blame.
func Watch(t testing.TB) {
	t.Helper()
	path := os.Getenv(jitfault.Variable)
	if path == "" {
		t.Fatal("TestMain must call faulttest.Main")
	}
	failAtEnd(t, path)
}

// Environment returns an entry for the environment of a child process. A fault in that process,
// or in one that it starts, then fails t.
func Environment(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "faults")
	failAtEnd(t, path)
	return jitfault.Variable + "=" + path
}

func failAtEnd(t testing.TB, path string) {
	newFaults := watch(path)
	t.Cleanup(func() {
		if err := newFaults(); err != nil {
			t.Error(err)
		}
	})
}

// watch returns a function that gives the faults which the record has gained since. The file need not exist.
func watch(path string) (newFaults func() error) {
	earlier, _ := os.ReadFile(path)
	return func() error {
		faults, err := os.ReadFile(path)
		if len(faults) > len(earlier) {
			return fmt.Errorf("a compiler has failed: %.4000s", faults[len(earlier):])
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}
}
