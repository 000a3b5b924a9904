package embedding

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// soon is the deadline of work that can never finish.
const soon = 50 * time.Millisecond

// cancelled makes a call that does not end, and checks that its context ends it.
func cancelled(t *testing.T, vm *troupe.VM, class, method string, args ...any) {
	t.Helper()
	ctx, cancel := context.WithCancel(background)
	answer := make(chan outcome)
	go func() { answer <- got(vm.CallStatic(ctx, class, method, args...)) }()
	eventually(t, method+" is stuck", func() bool {
		return slices.ContainsFunc(stacksIn(vm, class, method), func(stack []troupe.Frame) bool {
			return slices.Contains([]string{"spin", "spinUntilTold", "read0", "park", "sleepNanos0"}, stack[0].Method)
		})
	})
	cancel()
	select {
	case result := <-answer:
		result.failsWith(t, context.Canceled)
	case <-time.After(20 * time.Second):
		t.Fatal("a cancelled call has not returned")
	}
}

// awaitFrame waits until some thread is in a method, or in its class's initializer.
func awaitFrame(t *testing.T, vm *troupe.VM, class, method string) {
	t.Helper()
	eventually(t, "a thread is in "+method, func() bool { return len(stacksIn(vm, class, method)) > 0 })
}

func stacksIn(vm *troupe.VM, class, method string) (stacks [][]troupe.Frame) {
	for _, thread := range must(vm.Threads(background)) {
		if slices.ContainsFunc(thread.Stack, func(f troupe.Frame) bool { return f.Class == class && (f.Method == method || f.Method == "<clinit>") }) {
			stacks = append(stacks, thread.Stack)
		}
	}
	return stacks
}

func TestCancellation(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1), troupe.WithMaxAbandoned(4))
	cancelled(t, vm, "App", "spinUntilTold")
	got(vm.CallStatic(background, "App", "tell")).is(t, nil)
	eventually(t, "a call that has ended is not counted", func() bool { return vm.Abandoned() == 0 })

	cancelled(t, vm, "App", "readSocket")
	cancelled(t, vm, "App$Stuck", "touch")
	cancelled(t, vm, "App", "spin")
	got(vm.Abandoned(), nil).is(t, 3)
	got(vm.CallStatic(background, "App", "add", 1, 2)).is(t, int32(3))
	cancelled(t, vm, "App", "sleep", time.Hour.Milliseconds())
	got(vm.CallStatic(background, "App", "add", 1, 2)).failsWith(t, troupe.ErrBusy)
	if dump := must(vm.DumpThreads(background)); !strings.Contains(dump, "App.readSocket") {
		t.Errorf("the dump is:\n%s", dump)
	}
}

func TestInterrupt(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1), troupe.WithInterrupt())
	cancelled(t, vm, "App", "sleep", time.Hour.Milliseconds())
	eventually(t, "the sleep has ended", func() bool { return vm.Abandoned() == 0 })
	for i := range 300 { // the interrupt races with the end of the call
		_, _ = vm.CallStatic(within(t, time.Duration(i)*5*time.Microsecond), "App", "sleep", 1)
		got(vm.CallStatic(background, "App", "sleep", 0)).is(t, nil)
	}
	got(vm.CallStatic(background, "App", "interruptSelf")).is(t, nil)
	got(vm.CallStatic(background, "App", "interrupted")).is(t, false)
}

func TestThePoolIsBounded(t *testing.T) {
	var inside atomic.Int32
	proceed := make(chan struct{})
	vm := newVM(t, troupe.WithPoolSize(2), troupe.WithNative("App", "enter", func() { inside.Add(1); <-proceed }))
	var calls sync.WaitGroup
	for range 5 {
		calls.Go(func() { got(vm.CallStatic(background, "App", "enter")).is(t, nil) })
	}
	eventually(t, "the pool is full", func() bool { return inside.Load() == 2 })
	got(vm.CallStatic(within(t, soon), "App", "nothing")).failsWith(t, context.DeadlineExceeded)
	got([]int{int(inside.Load()), vm.Abandoned()}, nil).is(t, []int{2, 0})
	close(proceed)
	calls.Wait()
}

func TestPin(t *testing.T) {
	vm := newVM(t)
	first, release := vm.Pin(background)
	second, _ := vm.Pin(t.Context())
	got(vm.CallStatic(first, "App", "swapLocal", "first")).is(t, nil)
	got(vm.CallStatic(second, "App", "swapLocal", "second")).is(t, nil)
	got(vm.CallStatic(background, "App", "swapLocal", "pool")).is(t, nil)
	var elsewhere sync.WaitGroup
	for range 4 {
		elsewhere.Go(func() { got(vm.CallStatic(first, "App", "swapLocal", "first")).is(t, "first") })
	}
	elsewhere.Wait()
	thread := got(vm.CallStatic(first, "java.lang.Thread", "currentThread")).object(t)
	release()
	release()
	got(thread.Call(background, "isAlive")).is(t, false)
	got(vm.CallStatic(first, "App", "nothing")).fails(t, "released")
}

func TestExitEndsOneVM(t *testing.T) {
	other := newVM(t)
	bothWays(t, func(t *testing.T, ctx context.Context) {
		for _, exit := range [][2]string{{"java.lang.System", "exit"}, {"App", "exitElsewhere"}} {
			var out bytes.Buffer
			vm := newVM(t, troupe.WithStdout(&out))
			got(vm.CallStatic(ctx, "App", "addHook", 0)).is(t, nil)
			got(0, vm.Err()).is(t, 0)
			got(vm.CallStatic(ctx, exit[0], exit[1], 7)).exits(t, 7)
			<-vm.Done()
			got(vm.CallStatic(ctx, "App", "nothing")).exits(t, 7)
			got(0, vm.Close(background)).is(t, 0)
			got(vm.CallStatic(ctx, "App", "nothing")).failsWith(t, troupe.ErrClosed)
			got(0, vm.Err()).exits(t, 7)
			got(out.String(), nil).is(t, "hook")
			got(other.CallStatic(ctx, "App", "add", 1, 2)).is(t, int32(3))
		}
	})
}

func TestClose(t *testing.T) {
	t.Run("waits for calls and hooks", func(t *testing.T) {
		var out bytes.Buffer
		answer, proceed := make(chan outcome), make(chan struct{})
		vm := newVM(t, troupe.WithStdout(&out), troupe.WithNative("App", "enter", func() { <-proceed }))
		nothing := must(troupe.Func0[troupe.Void](background, vm, "App", "nothing"))
		got(vm.CallStatic(background, "App", "addHook", 50)).is(t, nil)
		go func() { answer <- got(vm.CallStatic(background, "App", "enter")) }()
		awaitFrame(t, vm, "App", "enter")
		var closers sync.WaitGroup
		for range 2 {
			closers.Go(func() { got(0, vm.Close(background)).is(t, 0) })
		}
		eventually(t, "calls are refused", func() bool { return errors.Is(got(nothing(background)).err, troupe.ErrClosed) })
		close(proceed)
		(<-answer).is(t, nil)
		closers.Wait()
		got(out.String(), nil).is(t, "hook")
		got(nothing(background)).failsWith(t, troupe.ErrClosed)
		got(0, vm.Err()).failsWith(t, troupe.ErrClosed)
	})
	t.Run("stops calls when its context ends", func(t *testing.T) {
		vm := newVM(t)
		var calls sync.WaitGroup
		for _, method := range []string{"spin", "readSocket", "block"} {
			calls.Go(func() { got(vm.CallStatic(background, "App", method)).failsWith(t, troupe.ErrClosed) })
			awaitFrame(t, vm, "App", method)
		}
		got(0, vm.Close(within(t, soon))).failsWith(t, context.DeadlineExceeded)
		calls.Wait()
	})
	t.Run("stops hooks when its context ends", func(t *testing.T) {
		vm := newVM(t)
		got(vm.CallStatic(background, "App", "addHook", time.Hour.Milliseconds())).is(t, nil)
		got(0, vm.Close(within(t, soon))).failsWith(t, context.DeadlineExceeded)
	})
	t.Run("from a callback", func(t *testing.T) {
		var vm *troupe.VM
		vm = newVM(t, troupe.WithNative("App", "enter", func() error { return vm.Close(background) }))
		got(vm.CallStatic(background, "App", "enter")).failsWith(t, troupe.ErrClosed)
	})
	t.Run("at any point of a boot", func(t *testing.T) {
		for limit := time.Millisecond; ; limit = limit * 3 / 2 {
			vm, err := troupe.New(within(t, limit), troupe.WithInterrupt())
			if err == nil {
				got(0, vm.Close(background)).is(t, 0)
				break
			}
			got(vm, err).failsWith(t, context.DeadlineExceeded)
		}
	})
}

func TestClosingAStreamLeavesTheHosts(t *testing.T) {
	file := must(os.Create(filepath.Join(t.TempDir(), "out")))
	defer file.Close()
	vm := newVM(t, troupe.WithStdout(file))
	got(0, vm.RunMain(background, "App", "java ")).is(t, 0)
	got(got(vm.GetStatic(background, "java.lang.System", "out")).object(t).Call(background, "close")).is(t, nil)
	got(0, vm.Close(background)).is(t, 0)
	got(file.WriteString("go")).is(t, 2)
	got(os.ReadFile(file.Name())).is(t, []byte("java go"))
}

func compileC(t *testing.T, name string, flags ...string) string {
	t.Helper()
	include, library := filepath.Join(jdktest.Home(t).Dir, "include"), filepath.Join(t.TempDir(), "lib"+name+".so")
	args := []string{"-shared", "-fPIC", "-pthread", "-I", include, "-I", include + "/linux", "-o", library, "testdata/native/" + name + ".c"}
	if out, err := exec.Command("cc", append(args, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("cc: %v\n%s", err, out)
	}
	return library
}

var nativeAccess = troupe.WithOptions("--enable-native-access=ALL-UNNAMED")

func TestJNILibraryInTurn(t *testing.T) {
	libjvm := []string{"-Wl,--no-as-needed", "-L", filepath.Join(jdktest.Home(t).LibDir(), "server"), "-ljvm"}
	for name, flags := range map[string][]string{"plain": nil, "never unloaded": {"-Wl,-z,nodelete"}, "linked to libjvm": libjvm} {
		t.Run(name, func(t *testing.T) {
			library, first, second := compileC(t, "lib", flags...), newVM(t, nativeAccess), newVM(t, nativeAccess)
			got(first.CallStatic(background, "Lib", "load", library)).is(t, nil)
			got(first.CallStatic(background, "Lib", "viaC", 3)).is(t, int32(9))
			got(second.CallStatic(background, "Lib", "load", library)).fails(t, "UnsatisfiedLinkError", "another VM")
			got(0, first.Close(background)).is(t, 0)
			got(second.CallStatic(background, "Lib", "load", library)).is(t, nil)
			for i := range int32(500) { // enough for generated stubs
				got(second.CallStatic(background, "Lib", "viaC", i)).is(t, i*i)
			}
			got(second.CallStatic(background, "Lib", "viaC", -5)).exits(t, 5)
		})
	}
}

func TestLateUpcalls(t *testing.T) {
	library, survivor := compileC(t, "ticker"), newVM(t, nativeAccess)
	vm := newVM(t, nativeAccess)
	events := make(chan actors.Event, 1<<12)
	vm.Subscribe(events)
	got(vm.CallStatic(background, "Lib", "tickInC", library)).is(t, nil)
	got(0, vm.Close(background)).is(t, 0)
	got(survivor.CallStatic(within(t, 20*time.Second), "Lib", "stopTicking", library)).is(t, int32(0))
	awaitEvent(t, events, func(e *actors.ThreadAttached) bool { return e.Thread.Daemon })
}

func TestAThreadThatCannotAttachEndsOnlyItsVM(t *testing.T) {
	var stderr bytes.Buffer
	vm := newVM(t, nativeAccess, troupe.WithStderr(&stderr))
	got(vm.CallStatic(t.Context(), "Lib", "tickOnThread", compileC(t, "ticker"), 16<<10)).exits(t, 134)
	got(0, vm.Close(background)).is(t, 0)
	got(0, errors.New(stderr.String())).fails(t, "too little stack")
}

func awaitEvent[E actors.Event](t *testing.T, events <-chan actors.Event, wanted func(E) bool) {
	t.Helper()
	for timeout := time.After(20 * time.Second); ; {
		select {
		case event := <-events:
			if e, ok := event.(E); ok && wanted(e) {
				return
			}
		case <-timeout:
			t.Fatalf("no %T has come", *new(E))
		}
	}
}
