package embedding

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
)

func TestSlicesAreCopiedBack(t *testing.T) {
	vm := newVM(t, troupe.WithOptions("-XX:GCStress=200"))
	readOnly := must(syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	defer func() { got(0, syscall.Munmap(readOnly)).is(t, 0) }()
	bothWays(t, func(t *testing.T, ctx context.Context) {
		after := func(class, method string, args ...any) outcome {
			return got(args[0], got(vm.CallStatic(ctx, class, method, args...)).err)
		}
		in, buffer := must(vm.NewObject(ctx, "java.io.ByteArrayInputStream", []byte("abcdef"))), []byte("....")
		got(in.Call(ctx, "read", buffer, 1, 2)).is(t, int32(2))
		got(string(buffer), nil).is(t, ".ab.")
		got(must(troupe.Func2[*troupe.Object, []byte, int](ctx, vm, "java.io.InputStream", "read"))(ctx, in, buffer)).is(t, 4)
		got(string(buffer), nil).is(t, "cdef")

		after("java.util.Arrays", "sort", []int{3, -1, 2}).is(t, []int{-1, 2, 3})
		after("java.util.Arrays", "sort", []float64{2.5, -1}).is(t, []float64{-1, 2.5})
		after("java.util.Arrays", "sort", []string{"b\xff", "a"}).is(t, []string{"a", "b\xff"})
		after("java.util.Arrays", "sort", []any{3, 1}).is(t, []any{1, 3})
		after("java.util.Arrays", "fill", []any{3, "a"}, 1.5).is(t, []any{1.5, 1.5})
		after("java.util.Arrays", "fill", []string{"a"}, "new").is(t, []string{"new"})
		after("java.util.Arrays", "fill", []string{"a"}, nil).failsWith(t, troupe.ErrNull)
		after("java.util.Arrays", "fill", []*string{new("a")}, nil).is(t, []*string{nil})
		after("Boundary", "swapRowsAndMark", [][]int32{{1, 2}, {3}}).is(t, [][]int32{{3}, {-1, 2}})
		after("Boundary", "markEach", []byte{0, 0}, []byte{0}).is(t, []byte{1, 0})
		after("App", "fill", []any{1, 2}).is(t, []any{int32(9), int32(9)})

		array := []int32{0}
		got(vm.CallStatic(ctx, "Boundary", "fillAndFail", array)).throws(t, "java.lang.IllegalStateException")
		got(array, nil).is(t, []int32{9})

		// Only what Java has changed is stored.
		got(vm.CallStatic(ctx, "java.util.Arrays", "fill", readOnly, int8(0))).is(t, nil)
		longs := []int64{math.MinInt64, 0}
		meddle := must(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"run": func() { longs[0], longs[1] = -1, 5 }}))
		after("Boundary", "setFirstAround", longs, meddle).is(t, []int64{1, 5})
	})
}

func TestNullIsNoEmptyString(t *testing.T) {
	vm, ctx := newVM(t), background
	result := got(vm.CallStatic(ctx, "Boundary", "withNull"))
	result.failsWith(t, troupe.ErrNull)
	result.fails(t, "[]*string")
	got(vm.CallStatic(ctx, "App", "echo", []any{[]*string{nil}})).failsWith(t, troupe.ErrNull)
	got(must(troupe.Func0[[]string](ctx, vm, "Boundary", "withNull"))(ctx)).failsWith(t, troupe.ErrNull)
	got(must(troupe.Func0[[]*string](ctx, vm, "Boundary", "withNull"))(ctx)).is(t, []*string{new("a"), nil})
	got(must(troupe.Func1[*string, string](ctx, vm, "App", "echo"))(ctx, nil)).failsWith(t, troupe.ErrNull)
	echo := must(troupe.Func1[*string, *string](ctx, vm, "App", "echo"))
	got(echo(ctx, nil)).is(t, (*string)(nil))
	got(echo(ctx, new(""))).is(t, new(""))

	apply := func(function any) outcome {
		return got(must(vm.Implement(ctx, "java.util.function.Function", troupe.Methods{"apply": function})).Call(ctx, "apply", nil))
	}
	apply(func(s *string) *string { return s }).is(t, nil)
	result = apply(func(s string) string { return s })
	result.throws(t, "java.lang.NullPointerException")
	result.failsWith(t, troupe.ErrNull)
}

func TestCallsShareNoThreadLocals(t *testing.T) {
	vm := newVM(t, troupe.WithPoolSize(1))
	pinned, release := vm.Pin(background)
	defer release()
	for class, method := range map[string]string{"App": "swapLocal", "Boundary": "swapInheritable"} {
		for _, ctx := range []context.Context{background, t.Context(), background, pinned} {
			got(vm.CallStatic(ctx, class, method, "secret")).is(t, nil)
		}
		got(vm.CallStatic(pinned, class, method, "")).is(t, "secret")
	}
}

func TestGoexitInACallback(t *testing.T) {
	vm := newVM(t, troupe.WithStdout(writerFunc(func([]byte) (int, error) { runtime.Goexit(); return 0, nil })))
	exit := must(vm.Implement(background, "java.lang.Runnable", troupe.Methods{"run": runtime.Goexit}))
	bothWays(t, func(t *testing.T, ctx context.Context) {
		got(vm.CallStatic(ctx, "Boundary", "runLocked", exit)).fails(t, "runtime.Goexit")
		supplier := must(vm.Implement(ctx, "java.util.function.Supplier", troupe.Methods{"get": func() any { runtime.Goexit(); return nil }}))
		got(vm.CallStatic(ctx, "App", "onThread", supplier)).fails(t, "ExecutionException", "runtime.Goexit")
		got(0, vm.RunMain(ctx, "App", "to standard output")).is(t, 0)
	})
	got(vm.GetStatic(background, "Boundary", "finished")).is(t, int32(2))
}

func TestSynctestIsRefused(t *testing.T) {
	vm := newVM(t)
	add := must(troupe.Func2[int, int, int](background, vm, "App", "add"))
	pinned, release := vm.Pin(background)
	got(add(pinned, 1, 2)).is(t, 3)
	synctest.Test(t, func(t *testing.T) {
		got(vm.CallStatic(t.Context(), "App", "nothing")).fails(t, "synctest")
		got(add(t.Context(), 1, 2)).fails(t, "synctest")
		got(troupe.New(t.Context())).fails(t, "synctest")
		got(0, vm.Close(t.Context())).fails(t, "synctest")
		release()
	})
	got(add(t.Context(), 1, 2)).is(t, 3)
}

func TestStaticLinkIsRefused(t *testing.T) {
	host := filepath.Join(t.TempDir(), "static")
	goCommand(t, []string{"CGO_ENABLED=1"}, "build", "-ldflags=-w -linkmode external -extldflags -static", "-o", host, "./testdata/static")
	out, err := exec.Command(host).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "linked statically") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestMisspeltNative(t *testing.T) {
	for _, method := range []string{"entre", "nothing", "enter(I)"} {
		got(troupe.New(background, troupe.WithClassPath(classes), troupe.WithNative("App", method, func() {}))).fails(t, "App has no native method "+method, "enter()V")
	}
	vm := newVM(t, troupe.WithNative("Ap", "enter", func() {}))
	got(vm.CallStatic(background, "App", "enter")).fails(t, "UnsatisfiedLinkError", "WithNative", " Ap.enter")
}

func panickingCallback() { panic("in Go") }

func detailed(err error) string { return fmt.Sprintf("%+v", err) }

func TestDetailedExceptions(t *testing.T) {
	vm, ctx := newVM(t), background
	task := must(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"run": panickingCallback}))
	e := got(vm.CallStatic(ctx, "Boundary", "closeBadly", task)).exception(t, "java.lang.RuntimeException")
	got([]any{e.Message, len(e.Suppressed)}, nil).is(t, []any{"panic: in Go", 2})
	got(0, errors.New(detailed(e))).fails(t,
		"\n\tSuppressed: java.io.IOException: second\n\t\tat Boundary.", "\n\tCaused by: java.lang.Error: root", "embedding.panickingCallback", "boundary_test.go:")

	rethrow := must(vm.Implement(ctx, "java.lang.Runnable", troupe.Methods{"run": func() error { return got(vm.CallStatic(ctx, "App", "fail")).err }}))
	got(len(got(vm.CallStatic(ctx, "Boundary", "closeBadly", rethrow)).exception(t, "java.lang.IllegalStateException").Suppressed), nil).is(t, 2)
	cycle := got(vm.CallStatic(ctx, "Boundary", "throwCycle")).err
	got(0, errors.New(detailed(cycle))).fails(t, "Suppressed: java.lang.Exception: b")
}

// Comparing each with all before it would take many minutes.
func TestManySuppressedExceptions(t *testing.T) {
	const count = 300_000
	e := got(newVM(t).CallStatic(background, "Boundary", "suppress", count)).exception(t, "java.lang.Exception")
	got(len(e.Suppressed), nil).is(t, count)
}

func TestDroppedHandlesAreFoundEarly(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, size := range []int{32 << 10, 1 << 20, 8 << 20} {
		vm, peak := newVM(t, troupe.WithMaxHeap(2<<30)), int64(0)
		allocate := must(troupe.Func1[int, *troupe.Object](background, vm, "java.nio.ByteBuffer", "allocate"))
		for range 1 << 30 / size {
			must(allocate(background, size))
			peak = max(peak, must(vm.Stats()).Heap.Used)
		}
		t.Logf("objects of %d KiB: a peak of %d MiB", size>>10, peak>>20)
		if peak > 512<<20 {
			t.Error("the heap has grown too far")
		}
		got(0, vm.Close(background)).is(t, 0)
	}

	vm := newVM(t, troupe.WithOptions("-XX:MaxDirectMemorySize=16m"))
	for range 40 {
		got(vm.CallStatic(background, "java.nio.ByteBuffer", "allocateDirect", 1<<20)).object(t)
	}
}

func TestDroppedEventsAreCounted(t *testing.T) {
	vm := newVM(t, troupe.WithOptions("-Xint"))
	got(0, vm.Collect(background)).is(t, 0)
	cancel := vm.Subscribe(make(chan actors.Event, 1))
	for range 3 {
		got(0, vm.Collect(background)).is(t, 0)
	}
	cancel()
	dropped := must(vm.Stats()).DroppedEvents
	got(0, vm.Collect(background)).is(t, 0)
	if now := must(vm.Stats()).DroppedEvents; dropped < 2 || now != dropped {
		t.Errorf("%d events were dropped, and %d after the subscription", dropped, now)
	}
}
