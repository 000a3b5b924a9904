package embedding

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe-vm/troupe"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// afterCancel cancels a call while it is in Boundary.pause, lets it go on, and returns what it reports.
func afterCancel(t *testing.T, vm *troupe.VM, call func(context.Context) error) outcome {
	t.Helper()
	ctx, cancel := context.WithCancel(background)
	returned := make(chan error)
	go func() { returned <- call(ctx) }()
	awaitFrame(t, vm, "Boundary", "pause")
	cancel()
	got(0, <-returned).failsWith(t, context.Canceled)
	got(vm.CallStatic(background, "Boundary", "resume")).is(t, nil)
	return got(vm.CallStatic(background, "Boundary", "outcome"))
}

func TestCancelledCallLosesStreamsAndCallbacks(t *testing.T) {
	var stdout, out bytes.Buffer
	vm := newVM(t, troupe.WithStdout(&stdout))
	later := func(method string, args ...any) outcome {
		t.Helper()
		return afterCancel(t, vm, func(ctx context.Context) error { return got(vm.CallStatic(ctx, "Boundary", method, args...)).err })
	}
	writer, in := writerFunc(out.Write), strings.NewReader("text")
	later("useLater", writer, in, []any{writer}, "standard output").is(t, "refused refused refused used")
	later("useLaterOnAnotherThread", writer).is(t, "refused")
	typed := must(troupe.Func1[io.Writer, troupe.Void](background, vm, "Boundary", "useLaterOnAnotherThread"))
	afterCancel(t, vm, func(ctx context.Context) error { return got(typed(ctx, writer)).err }).is(t, "refused")

	wrapper := must(vm.NewObject(t.Context(), "java.io.DataOutputStream", writer))
	got(0, vm.SetStatic(background, "Boundary", "kept", wrapper)).is(t, 0)
	later("useLater", wrapper, "kept").is(t, "refused refused")
	got([]any{out.String(), in.Len(), stdout.String()}, nil).is(t, []any{"", 4, "x"})
	got(vm.CallStatic(t.Context(), "Boundary", "useAll", wrapper)).is(t, "used")

	var runs atomic.Int32
	newTask := func() *troupe.Object {
		return must(vm.Implement(background, "java.lang.Runnable", troupe.Methods{"run": func() { runs.Add(1) }}))
	}
	task := newTask()
	got(0, vm.SetStatic(background, "Boundary", "kept", newTask())).is(t, 0)
	later("useLater", task, []*troupe.Object{task}, "kept").is(t, "refused refused used")
	got(vm.CallStatic(t.Context(), "Boundary", "useAll", task)).is(t, "used")
	got(runs.Load(), nil).is(t, int32(2))
}

func TestCancelledCallWaitsForAWrite(t *testing.T) {
	vm := newVM(t)
	ctx, cancel := context.WithCancel(background)
	var written atomic.Bool
	got(vm.CallStatic(ctx, "Boundary", "useAll", writerFunc(func(p []byte) (int, error) {
		cancel()
		stacks := make([]byte, 1<<20)
		eventually(t, "the caller waits for this Write", func() bool {
			return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("(*Call).revoke"))
		})
		written.Store(true)
		return len(p), nil
	}))).failsWith(t, context.Canceled)
	got(written.Load(), nil).is(t, true)
}

func TestCancelledCallLeavesABlockedStream(t *testing.T) {
	vm := newVM(t)
	unblock := make(chan struct{})
	defer close(unblock)
	for _, writing := range []bool{false, true} {
		ctx, cancel := context.WithCancel(background)
		block := func(p []byte) (int, error) {
			cancel()
			<-unblock
			return len(p), nil
		}
		var stream any = readerFunc(block)
		if writing {
			stream = writerFunc(block)
		}
		got(vm.CallStatic(ctx, "Boundary", "useAll", stream)).failsWith(t, context.Canceled)
	}
}

func TestCancelledCallCopiesNothingBack(t *testing.T) {
	vm, array := newVM(t), []int32{1, 2}
	afterCancel(t, vm, func(ctx context.Context) error { return got(vm.CallStatic(ctx, "Boundary", "fillLater", array)).err }).is(t, "filled")
	eventually(t, "the call has ended", func() bool { return vm.Abandoned() == 0 })
	got(array, nil).is(t, []int32{1, 2})
}
