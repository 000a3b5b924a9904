package embedding

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe-vm/troupe"
)

// inherited lists the descriptors that a child of the host starts with.
func inherited() string { return string(must(exec.Command("ls", "/proc/self/fd").Output())) }

func TestChildrenInheritNoDescriptor(t *testing.T) {
	before, dir := inherited(), t.TempDir()
	for _, mechanism := range []string{"POSIX_SPAWN", "FORK"} {
		vm, output := newVM(t, troupe.WithOptions("-Djdk.lang.Process.launchMechanism="+mechanism)), filepath.Join(dir, "output")
		var finished atomic.Bool
		var host sync.WaitGroup
		host.Go(func() { // no moment may be unsafe
			for !finished.Load() && !t.Failed() {
				got(inherited(), nil).is(t, before)
			}
		})
		got(vm.CallStatic(background, "Resources", "openEveryKind", dir)).is(t, nil)
		for range 10 {
			got(vm.CallStatic(background, "Resources", "startChild", output)).is(t, nil)
			got(inherited(), nil).is(t, before)
			got(vm.CallStatic(background, "Resources", "endChild", "piped")).is(t, int32(0))
			got(os.ReadFile(output)).is(t, []byte("piped"))
		}
		finished.Store(true)
		host.Wait()
	}
}

func openDescriptors() int { return len(must(os.ReadDir("/proc/self/fd"))) }

// withBuffersLibrary returns a VM that has a copy of its own of the library.
func withBuffersLibrary(t *testing.T, options ...troupe.Option) *troupe.VM {
	vm := newVM(t, append(options, nativeAccess, troupe.WithOptions("--sun-misc-unsafe-memory-access=allow"))...)
	got(vm.CallStatic(background, "Lib", "load", compileC(t, "buffers"))).is(t, nil)
	return vm
}

func mallocated(vm *troupe.VM) int64 {
	return must(vm.CallStatic(background, "Resources", "mallocated")).(int64)
}

func TestCloseFreesDirectoriesAndDescriptors(t *testing.T) {
	const directories, sizeOfEach = 200, 32 << 10
	observer := withBuffersLibrary(t)
	memory, descriptors := mallocated(observer), openDescriptors()
	vm := newVM(t)
	got(vm.CallStatic(background, "Resources", "openEveryKind", t.TempDir())).is(t, nil)
	got(vm.CallStatic(background, "Resources", "listDirectories", classes, directories)).is(t, nil)
	got(0, vm.Close(background)).is(t, 0)
	got(len(vm.Kept()), nil).is(t, 0)
	if left := mallocated(observer) - memory; left > directories*sizeOfEach/2 || openDescriptors() > descriptors {
		t.Errorf("%d bytes and %d descriptors are left", left, openDescriptors()-descriptors)
	}
}

func TestCloseFreesTheBuffersThatCWasNeverGiven(t *testing.T) {
	const given, other = 1 << 20, 32 << 20
	observer := withBuffersLibrary(t)
	for _, c := range []struct {
		way            string
		keepsAll, busy bool
	}{{way: "JNI"}, {way: "Segment"}, {way: "JNI", busy: true}, {way: "Field", keepsAll: true}, {way: "Unsafe", keepsAll: true}} {
		t.Run(c.way, func(t *testing.T) {
			var stderr bytes.Buffer
			before, vm := mallocated(observer), withBuffersLibrary(t, troupe.WithStderr(&stderr))
			must(vm.CallStatic(background, "Resources", "allocate", other))
			view := must(got(vm.CallStatic(background, "Resources", "allocate", given)).object(t).Call(background, "slice", 8, 8))
			address := must(vm.CallStatic(background, "Resources", "addressBy"+c.way, view))
			if c.busy { // a thread of C's keeps the whole VM mapped
				ticker := compileC(t, "ticker")
				got(vm.CallStatic(background, "Lib", "tickInC", ticker)).is(t, nil)
				defer func() { got(observer.CallStatic(background, "Lib", "stopTicking", ticker)).is(t, int32(0)) }()
			}
			got(0, vm.Close(background)).is(t, 0)

			got(observer.CallStatic(background, "Resources", "peek", address)).is(t, int8(42))
			want := "(1, of 1048576 bytes"
			if c.keepsAll {
				want = "(2, of 34603008 bytes"
			} else if left := mallocated(observer) - before; left > other/2 {
				t.Errorf("%d bytes are left", left)
			}
			got(0, errors.New(strings.Join(vm.Kept(), "\n"))).fails(t, want)
			got(0, errors.New(stderr.String())).fails(t, "Close had to keep", want)
		})
	}
}
