package interp

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// unwind finds the handler for an exception at the top frame (JVMS 2.10).
func (a *activation) unwind(err error) {
	t := a.t
	a.Raise(t, err)
	exception := t.Hold(t.Catch())
	var mustDeoptimize bool
	if a.Debugger != nil {
		if a.applyOrder(t.Top(), true) {
			return
		}
		mustDeoptimize = a.Debugger.Throwing(t, exception)
		if a.applyOrder(t.Top(), true) {
			return
		}
	}
	for f := t.Top(); ; {
		if target, ok := a.findHandler(&f, exception); ok {
			*f.Slot(f.Body.Stack) = uint64(exception.Get().Narrow())
			if profile := f.Body.Counters(); profile != nil {
				profile[target].Count++
			}
			t.SetTop(thread.FrameAt(f.Body, f.FP, target))
			t.Poll() // a handler can close a cycle that has no Loop
			a.next = interpreter
			if a.Debugger != nil {
				a.Debugger.Caught(t, t.Top(), exception)
			}
			return
		}
		if (mustDeoptimize || a.watched()) && a.reportExceptionExit(&f, exception) {
			return
		}
		if f = t.Caller(f); !f.InCall {
			a.err, a.next = t.Throw(exception.Get()), finished
			return
		}
	}
}

// findHandler replaces the exception if a catch type fails to resolve. If it finds
// a handler, f has been given its own slots.
func (a *activation) findHandler(f *thread.Frame, exception model.Handle) (target int32, ok bool) {
	for _, h := range f.Body.Handlers() {
		if !h.Covers(f.Body.BCI(f.Index)) {
			continue
		}
		if h.CatchType != 0 {
			// Resolving can run a class loader, and the frames below may have filled the stack.
			if _, resolved := f.Body.Pool().Get(h.CatchType); f.InCall && !resolved && !a.popForHandler(f, exception) {
				return 0, false
			}
			caught, err := a.Classes.Resolve(a.t, f.Body.Pool(), h.CatchType)
			if err != nil {
				exception.Set(a.Classes.Catch(a.t, err).Get())
			}
			if err != nil || !caught.Class.IsInstance(exception.Get()) {
				continue
			}
		}
		return h.Target, f.Safepoint == nil || a.popForHandler(f, exception)
	}
	return 0, false
}

func (a *activation) popForHandler(f *thread.Frame, exception model.Handle) bool {
	var err error
	if *f, err = a.popTo(*f); err != nil {
		exception.Set(a.Classes.Catch(a.t, err).Get())
	}
	return err == nil
}
