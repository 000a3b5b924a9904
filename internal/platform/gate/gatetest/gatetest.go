// Package gatetest builds C libraries for tests.
package gatetest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Compile builds a shared library from a C file with gcc, and returns its path.
// The library is removed when the test ends.
func Compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "lib"+strings.TrimSuffix(filepath.Base(source), ".c")+".so")
	args := append([]string{"-O2", "-shared", "-fPIC", "-pthread", "-o", library, source}, flags...)
	if output, err := exec.CommandContext(t.Context(), "gcc", args...).CombinedOutput(); err != nil {
		t.Fatalf("gcc %s: %v\n%s", source, err, output)
	}
	return library
}
