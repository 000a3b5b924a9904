package embedding

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe"
)

func TestEachVMHasItsOwnAgent(t *testing.T) {
	var archive bytes.Buffer
	jar, path := zip.NewWriter(&archive), filepath.Join(t.TempDir(), "agent.jar")
	manifest, err := jar.Create("META-INF/MANIFEST.MF")
	if err == nil {
		_, err = io.WriteString(manifest, "Premain-Class: Premain\r\nCan-Retransform-Classes: true\r\n")
	}
	if err != nil || jar.Close() != nil || os.WriteFile(path, archive.Bytes(), 0o644) != nil {
		t.Fatal("cannot write", path, err)
	}
	for _, name := range []string{"first", "second"} {
		vm := newVM(t, troupe.WithOptions("-javaagent:"+path+"="+name))
		got(vm.CallStatic(background, "Premain", "retransform")).is(t, name+" saw Premain")
	}
}

func TestOneVMInAProcessTakesADebugger(t *testing.T) {
	debugged := troupe.WithOptions("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0")
	firstDebugged.Do(func() {
		descriptors, before := openDescriptors(), inherited()
		vm := newVM(t, debugged)
		got(vm.CallStatic(background, "java.lang.Math", "negateExact", int32(3))).is(t, int32(-3))
		got(inherited(), nil).is(t, before)
		got(0, vm.Close(background)).is(t, 0)
		// The thread that listens for a debugger has stopped, and its port is closed.
		if kept := strings.Join(vm.Kept(), "\n"); strings.Contains(kept, "come back") || openDescriptors() > descriptors {
			t.Errorf("%d descriptors are left, and %s", openDescriptors()-descriptors, kept)
		}
	})
	if _, err := troupe.New(t.Context(), debugged); err == nil || !strings.Contains(err.Error(), "only once in a process") {
		t.Errorf("a second VM with a debugger: %v", err)
	}
}

// firstDebugged lets the test be repeated.
var firstDebugged sync.Once
