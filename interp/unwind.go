package interp

import (
	"math"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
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
	for f, pc := t.Top(), mem.Addr(t.Context.PC); ; {
		if a.countThrow(f, pc) && !mustDeoptimize && a.returnThrowing(f, pc, exception) {
			return
		}
		optimized, site := f.Safepoint != nil, framemap.Position{Body: f.Body.ID(), Index: f.Index}
		if target, ok := a.findHandler(&f, exception); ok {
			if optimized {
				a.slowThrow(pc, site)
			}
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
		if scope := f.Scope(); scope == nil || scope.Outer == nil {
			pc = t.ReturnWord(f.FP)
		}
		callee := f.FP
		if f = t.Caller(f); !f.InCall && !a.isOldestOfMount(callee) {
			a.err, a.next = t.Throw(exception.Get()), finished
			return
		} else if !f.InCall {
			a.unmount()
		}
	}
}

// countThrow notes in the profile that an exception has come to f, whose code is at pc. It reports whether that is ready for it.
func (a *activation) countThrow(f thread.Frame, pc mem.Addr) (catching bool) {
	if profile := f.Body.Counters(); profile != nil && profile[f.Index].Throws < math.MaxUint16/2 {
		profile[f.Index].Throws++
	}
	if !f.InCall || f.Safepoint == nil || f.Scope() != f.Safepoint.Scope {
		return false
	}
	if f.Safepoint.Action == framemap.Call {
		a.slowThrow(pc, f.Safepoint.Scope.Position)
	}
	return f.Safepoint.Action == framemap.CatchingCall
}

// slowThrow is for the code at pc, which may have been freed if its frame has been deoptimized.
func (a *activation) slowThrow(pc mem.Addr, site framemap.Position) {
	if code := a.Space.Code.Find(pc); code != nil && code.Frames != nil {
		a.Compiler.SlowThrow(code, site)
	}
}

// returnThrowing resumes optimized code after a call that is ready for an exception, unless it must be deoptimized.
func (a *activation) returnThrowing(f thread.Frame, pc mem.Addr, exception model.Handle) bool {
	code, ctx := a.Space.Code.Find(pc), a.t.Context
	if code.Invalid.Load() || a.t.MustInterpret() {
		return false
	}
	_ = a.t.Throw(exception.Get())
	ctx.ResumeSP, ctx.ResumePC, ctx.Value, a.next = uint64(f.FP.Plus(-code.Frames.FrameSize)), uint64(pc), 0, compiled
	return true
}

// findHandler replaces the exception if a catch type fails to resolve. If it finds
// a handler, f has been given its own slots.
func (a *activation) findHandler(f *thread.Frame, exception model.Handle) (target int32, ok bool) {
	for _, h := range f.Body.Handlers() {
		if !h.Covers(f.Body.BCI(f.Index)) {
			continue
		}
		if h.CatchType != 0 {
			if a.passesCatches(*f, exception.Get()) {
				continue
			}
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
