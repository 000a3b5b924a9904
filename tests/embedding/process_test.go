package embedding

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

// The launcher's tests of threads, signals and arithmetic hold in a host too.
func TestNativeCodeInAHost(t *testing.T) {
	const sources = "../testdata/native/"
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	for program, want := range map[string]string{
		"OsThreads": "fresh 40, destroyed 40, detached 40\ndefault stack 12000\ngiven stack 40000\nno thread for such a stack\nnamed a-name-that-is-\nrenamed größe\nprocessors 1\n",
		"FloatMode": "after loading: true\ncallback: 0 wrong\nupcall: 0 wrong\nnative method: 0 wrong\ndowncall: 0 wrong\ncritical: 0 wrong\n",
		"Handlers":  "heard 26\nheard 14\nheard 23\nEPIPE 1\nEINTR 0\nEINTR 0\nEINTR 0\nsignal 28\nsignal 29\nsignal 40 from here true\n",
	} {
		t.Run(program, func(t *testing.T) {
			built := gatetest.Compile(t, sources+program+".c", "-I"+include, "-I"+filepath.Join(include, "linux"))
			if err := os.Rename(built, filepath.Join(filepath.Dir(built), "libsubject.so")); err != nil {
				t.Fatal(err)
			}
			var output strings.Builder
			vm := newVM(t, troupe.WithStdout(&output), troupe.WithClassPath(jdktest.Compile(t, sources+program+".java", sources+"Foreign.java")),
				troupe.WithOptions("-Xss16m", "--enable-native-access=ALL-UNNAMED", "-Djava.library.path="+filepath.Dir(built)))
			if err := vm.RunMain(background, program); err != nil || output.String() != want {
				t.Errorf("%+v\n got %q\nwant %q", err, output.String(), want)
			}
		})
	}
}
