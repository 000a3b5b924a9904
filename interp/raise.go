package interp

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Raise makes err the thread's pending exception. If there is no stack or heap to
// make it with, the error that says so is pending instead.
func (e *Engine) Raise(t *thread.Thread, err error) {
	for attempts := 0; !errors.Is(err, model.ErrPending); attempts++ {
		described, ok := errors.AsType[*model.Throw](err)
		if !ok {
			described = model.InternalError.With("%v", err)
		}
		if e.reserve.plain == 0 {
			panic(BootError{described})
		}
		if described == gc.ErrHeapFull || described == gc.ErrArrayTooLong || described == model.ErrMetadataFull {
			e.OutOfMemory.Publish(Exhaustion{t, described})
		}
		if described.Class == model.StackOverflowError {
			t.ForgetScopedValues()
		}
		var exception model.Ref
		if errors.Is(err, gc.ErrHeapFull) || attempts > maxAttempts {
			exception = e.heapFull(t)
		} else if exception, err = e.instantiate(t, described); err != nil {
			continue
		}
		err = t.Throw(exception)
	}
}

// maxAttempts bounds a chain of exceptions that each fail to be made.
const maxAttempts = 4

// BootError is the panic value for an exception so early in the boot that no object can be made for it.
type BootError struct{ *model.Throw }

func (e *Engine) instantiate(t *thread.Thread, described *model.Throw) (model.Ref, error) {
	if described.Class == model.StackOverflowError {
		return e.bareException(t, described.Class, described.Message)
	}
	name := string(described.Class)
	var exception model.Handle
	var err error
	switch {
	case described.Class == model.InvocationTargetException:
		exception, err = e.Construct(t, name, "(Ljava/lang/Throwable;)V", described.Cause)
		return exception.Get(), err
	case described.Message == "":
		exception, err = e.Construct(t, name, "()V")
	default:
		var message model.Ref
		if message, err = e.Heap.NewString(t, described.Message); err == nil {
			exception, err = e.Construct(t, name, "(Ljava/lang/String;)V", t.Hold(message))
		}
	}
	if cause := described.Cause.Get(); err == nil && cause != model.Null {
		exception.Get().SetRef(e.Space.Known.ThrowableCause, cause)
	}
	return exception.Get(), err
}

// bareException makes an exception without running Java code.
func (e *Engine) bareException(t *thread.Thread, class model.Throwable, message string) (model.Ref, error) {
	object, err := e.Heap.New(t, e.Classes.Boot.Find(string(class)))
	if err != nil {
		return model.Null, err
	}
	exception := t.Hold(object)
	if message != "" {
		text, err := e.Heap.Intern(t, message)
		if err != nil {
			return model.Null, err
		}
		exception.Get().SetRef(e.Space.Known.ThrowableMessage, text)
	}
	err = e.FillInStackTrace(t, exception)
	return exception.Get(), err
}

// preallocatedErrors holds OutOfMemoryErrors made while there was room. The first few to
// be thrown have room for a stack trace; after them one with none is shared.
type preallocatedErrors struct {
	plain  model.Root
	traced [4]model.Root
	used   atomic.Uint32
}

const reservedTraceDepth = 64

// PrepareExceptions makes Raise work. Call it as soon as Throwable can be initialized.
func (e *Engine) PrepareExceptions(t *thread.Thread) error {
	for _, class := range []model.Throwable{model.StackOverflowError, model.OutOfMemoryError} {
		if _, err := e.Classes.Require(t, string(class)); err != nil {
			return err
		}
	}
	reserve := func(depth int32) (model.Root, error) {
		object, err := e.bareException(t, model.OutOfMemoryError, gc.ErrHeapFull.Message)
		if err != nil {
			return 0, err
		}
		root, err := e.Classes.Boot.NewRoot(object)
		if err != nil {
			return 0, err
		}
		trace, err := e.Heap.NewArray(t, e.Space.Known.ArrayOf(layout.Long), depth)
		root.Get().SetRef(e.Space.Known.ThrowableBacktrace, trace)
		return root, err
	}
	var err error
	for i := range e.reserve.traced {
		if e.reserve.traced[i], err = reserve(reservedTraceDepth); err != nil {
			return err
		}
	}
	e.reserve.plain, err = reserve(0)
	return err
}

func (e *Engine) heapFull(t *thread.Thread) model.Ref {
	traced := &e.reserve.traced
	if int(e.reserve.used.Load()) < len(traced) {
		if n := int(e.reserve.used.Add(1)); n <= len(traced) {
			exception, known := traced[n-1].Get(), &e.Space.Known
			trace := model.Elements[int64](exception.Ref(known.ThrowableBacktrace))
			trace = e.Backtrace(trace[:0], t, true, nil, len(trace))
			// With no room to hold mirrors, the trace ends at the first class that could be unloaded.
			if i := slices.IndexFunc(trace, func(entry int64) bool { return e.Entry(entry).Body.Method().Class().LoaderData().Unloadable() }); i >= 0 {
				trace = trace[:i]
			}
			exception.SetInt(known.ThrowableDepth, int32(len(trace)))
			return exception
		}
	}
	return e.reserve.plain.Get()
}
