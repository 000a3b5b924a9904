package jvmti

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// order is a pending PopFrame, ForceEarlyReturn or StopThread. The target thread carries it out itself, before its next instruction.
type order struct {
	what   interp.Order
	height int32 // of the frame that is to be popped
	kind   layout.Kind
	value  keptValue
}

// control changes the thread in argument 1, which must be suspended or the caller, with the world stopped.
func (c *call) control(change func(stack) status) (s status) {
	c.t.StopTheWorld(func() {
		s = c.withStack(c.thread(1), func(s stack) status {
			if !c.isSuspendedOrCaller(s) {
				return threadNotSuspended
			}
			return change(s)
		})
		c.applyAllRequests()
	})
	return s
}

// isOnTop reports whether a thread's next instruction is that of the newest frame that agents see.
func (s stack) isOnTop() bool {
	if s.carrier == nil || current(s.carrier) != s.object {
		return false
	}
	f, found := s.at(0)
	return found && !f.InCall && f.FP == s.carrier.Top().FP
}

func (c *call) giveOrder(s stack, what interp.Order, value model.Value, kind layout.Kind) status {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := c.stateOf(s.object)
	if j.order != nil && what != interp.ThrowObject {
		return opaqueFrame
	}
	kept, result := c.keep(value, kind)
	if result == ok {
		c.cancelOrder(j)
		j.order = &order{what, s.height(), kind, kept}
		c.orders.Add(1)
	}
	return result
}

// cancelOrder needs a.mu.
func (a *Agents) cancelOrder(j *javaThread) {
	if j.order != nil {
		a.take(j.order.value)
		j.order = nil
		a.orders.Add(-1)
	}
}

func (c *call) popFrame() status {
	if c.handle(1) == 0 {
		return invalidThread
	}
	return c.control(func(s stack) status {
		f, _ := s.at(0)
		if _, found := s.at(1); !found {
			return noMoreFrames
		}
		if !s.isOnTop() || isNative(f) {
			return opaqueFrame
		}
		caller := s.carrier.Caller(f)
		if !caller.InCall || hasNoFrame(caller.Body) {
			return opaqueFrame
		}
		if _, possible := caller.Body.Program().Restart(caller.Index); !possible {
			return opaqueFrame
		}
		return c.giveOrder(s, interp.PopFrame, 0, layout.Void)
	})
}

func forceEarlyReturn(kind layout.Kind) func(*call) status {
	return func(c *call) status {
		return c.control(func(s stack) status {
			f, found := s.at(0)
			switch {
			case !found:
				return noMoreFrames
			case !s.isOnTop() || isNative(f):
				return opaqueFrame
			}
			value, result := c.value(2, kind), classfile.Result(f.Method().Descriptor())
			if ir.StackKind(layout.KindOf(result)) != kind ||
				kind == layout.Ref && value.Ref() != model.Null && !isAssignable(c.Space.ClassOf(value.Ref()), result) {
				return typeMismatch
			}
			return c.giveOrder(s, interp.ReturnEarly, narrowed(value, layout.KindOf(result)), kind)
		})
	}
}

// narrowed truncates an int as ireturn does.
func narrowed(v model.Value, kind layout.Kind) model.Value {
	switch kind {
	case layout.Boolean:
		return v & 1
	case layout.Byte:
		return model.Int(int32(int8(v)))
	case layout.Char:
		return model.Int(int32(uint16(v)))
	case layout.Short:
		return model.Int(int32(int16(v)))
	}
	return v
}

func (c *call) stopThread() (result status) {
	if c.handle(1) == 0 {
		return invalidThread
	}
	if !c.Space.Known.Throwable.IsInstance(c.ref(2)) {
		return invalidObject
	}
	c.t.StopTheWorld(func() {
		result = c.withStack(c.ref(1), func(s stack) status {
			switch virtual := c.isVirtual(s.object); {
			case virtual && !c.isSuspendedOrCaller(s):
				return threadNotSuspended
			case s.carrier == nil:
				return opaqueFrame
			case !virtual && s.object != current(c.t):
				c.interruptPlatform(s.object)
			}
			return c.giveOrder(s, interp.ThrowObject, c.ref(2).Value(), layout.Ref)
		})
		c.applyAllRequests()
	})
	return result
}

// NextOrder implements interp.Debugger.
func (a *Agents) NextOrder(t *thread.Thread, f thread.Frame, unwinding bool) (interp.Order, classloader.Argument) {
	if a.orders.Load() == 0 {
		return interp.Proceed, nil
	}
	what, argument, done := a.dueOrder(t, f, unwinding)
	if done {
		a.applyRequests(t)
	}
	return what, argument
}

func (a *Agents) dueOrder(t *thread.Thread, f thread.Frame, unwinding bool) (_ interp.Order, _ classloader.Argument, done bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.threads[a.keyOf(t)]
	if j == nil || j.order == nil {
		return interp.Proceed, nil, false
	}
	o := j.order
	if o.what == interp.ThrowObject {
		// Between a bytecode's instructions, handlers would not know which locks are held.
		if !unwinding && !f.Body.Program().StartsBytecode(f.Index) || !a.isVisible(t) || hidesEvents(f.Body) {
			return interp.Proceed, nil, false
		}
	} else {
		switch height := stackOn(t, current(t)).height(); {
		case hasNoFrame(f.Body):
			return interp.Proceed, nil, false
		case height == o.height+1 && f.Index == 0 && t.Caller(f).InCall:
			return interp.PopFrame, nil, false // the frame was stopped on its way into this call
		case height > o.height:
			return interp.Proceed, nil, false
		case height < o.height:
			a.cancelOrder(j)
			return interp.Proceed, nil, true
		}
	}
	for _, view := range j.views {
		if o.what == interp.PopFrame {
			view.framePops = slices.DeleteFunc(view.framePops, func(p popRequest) bool { return p.height == o.height })
		}
	}
	j.order = nil
	a.orders.Add(-1)
	if o.kind == layout.Ref {
		return o.what, t.Hold(a.take(o.value).Ref()), true
	}
	return o.what, o.value.bits, true
}
