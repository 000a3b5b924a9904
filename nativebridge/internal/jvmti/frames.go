package jvmti

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// This file sends the events of frames: steps, entries, exits and exceptions.

// popRequest is a frame for which an environment has called NotifyFramePop.
type popRequest struct {
	height int32
	body   *model.Body
}

// hidesEvents reports whether a body is internal to the VM, and so causes no events.
func hidesEvents(body *model.Body) bool {
	return hasNoFrame(body) || body.Method().Has(model.HidesEvents) || isContinuations(body.Method())
}

// postAt sends an event whose arguments begin with f's method and location.
func (a *Agents) postAt(t *thread.Thread, ev event, f thread.Frame, more ...argument) {
	if a.wants(ev) && !hidesEvents(f.Body) {
		a.post(t, ev, append([]argument{word(a.idOf(a.methodOf(f.Body))), word(f.BCI())}, more...)...)
	}
}

// valueArgument returns a jvalue.
func valueArgument(t *thread.Thread, v model.Value, kind layout.Kind) argument {
	if kind == layout.Ref {
		return objectArgument(t.Hold(v.Ref()))
	}
	return word(v)
}

// Stepping implements interp.Debugger.
func (a *Agents) Stepping(t *thread.Thread, f thread.Frame) { a.postAt(t, singleStep, f) }

// Entered implements interp.Debugger.
func (a *Agents) Entered(t *thread.Thread, f thread.Frame) {
	if a.wants(methodEntry) && !hidesEvents(f.Body) {
		a.post(t, methodEntry, word(a.idOf(a.methodOf(f.Body))))
	}
}

// Leaving implements interp.Debugger.
func (a *Agents) Leaving(t *thread.Thread, f thread.Frame, result model.Value, thrown bool) {
	if a.wants(methodExit) && !hidesEvents(f.Body) {
		defer t.CloseScope(t.OpenScope())
		a.post(t, methodExit, word(a.idOf(a.methodOf(f.Body))), word(model.Bool(thrown)), valueArgument(t, result, f.Method().Result()))
	}
	for _, e := range a.environments() {
		if !a.takePopRequest(t, e, f) {
			continue
		}
		if a.wants(framePop) && a.isVisible(t) && a.isEnabled(e, t, framePop) {
			a.deliver(t, e, framePop, word(a.idOf(a.methodOf(f.Body))), word(model.Bool(thrown)))
		}
		a.applyRequests(t)
	}
}

func (a *Agents) takePopRequest(t *thread.Thread, e *env, f thread.Frame) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.threads[a.keyOf(t)]
	if j == nil || j.views[e] == nil || !slices.ContainsFunc(j.views[e].framePops, func(p popRequest) bool { return p.body == f.Body }) {
		return false
	}
	view := j.views[e]
	i := slices.Index(view.framePops, popRequest{stackOn(t, current(t)).height(), f.Body})
	if i >= 0 {
		view.framePops = slices.Delete(view.framePops, i, i+1)
	}
	return i >= 0
}

func (c *call) notifyFramePop() status {
	return c.control(func(s stack) status {
		f, found := s.at(c.int(2))
		switch {
		case !found:
			return noMoreFrames
		case isNative(f):
			return opaqueFrame
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		view, request := c.stateOf(s.object).view(c.env), popRequest{s.height() - c.int(2), f.Body}
		if slices.Contains(view.framePops, request) {
			return duplicate
		}
		view.framePops = append(view.framePops, request)
		return ok
	})
}

func (c *call) clearAllFramePops() status {
	return c.control(func(s stack) status {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stateOf(s.object).view(c.env).framePops = nil
		return ok
	})
}

// Throwing implements interp.Debugger.
func (a *Agents) Throwing(t *thread.Thread, exception model.Handle) (deoptimize bool) {
	if f := t.Top(); a.wants(exceptionThrown) && a.isVisible(t) && a.isFreshThrow(t, f, exception.Get()) {
		if hasNoFrame(f.Body) {
			f, _ = stackOn(t, current(t)).at(0)
		}
		var catcher, location argument
		if body, bci := a.Engine.Catcher(t, exception.Get()); body != nil {
			catcher, location = word(a.idOf(a.methodOf(body))), word(bci)
		}
		if f.Body != nil {
			a.postAt(t, exceptionThrown, f, objectArgument(exception), catcher, location)
		}
	}
	return a.hasDeferredWrites(t)
}

// isFreshThrow reports false for an exception that is only passed on: by the handler
// that unlocks a synchronized method, or by a native method or the VM.
func (a *Agents) isFreshThrow(t *thread.Thread, f thread.Frame, exception model.Ref) bool {
	if f.Instr().Op == ir.Throw && f.Body.BCI(f.Index) == ir.NoBCI {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.stateAt(a.keyOf(t), t.CarriesVirtual())
	if j.lastThrown == 0 {
		var err error
		if j.lastThrown, err = a.Space.Weak.New(model.Null); err != nil {
			return true
		}
	}
	fresh := f.Instr().Op == ir.Throw || j.lastThrown.Get() != exception
	a.Space.Weak.Set(j.lastThrown, exception)
	return fresh
}

// Caught implements interp.Debugger.
func (a *Agents) Caught(t *thread.Thread, f thread.Frame, exception model.Handle) {
	if f.Body.BCI(f.Index) != ir.NoBCI {
		a.postAt(t, exceptionCatch, f, objectArgument(exception))
	}
}
