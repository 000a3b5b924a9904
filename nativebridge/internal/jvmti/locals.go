package jvmti

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// keptValue is a value that stays valid across safepoints. An object has a global handle.
type keptValue struct {
	bits   model.Value
	object model.Handle
}

func (a *Agents) keep(v model.Value, kind layout.Kind) (keptValue, status) {
	if kind != layout.Ref {
		return keptValue{bits: v}, ok
	}
	h, err := a.Space.Globals.New(v.Ref())
	if err != nil {
		return keptValue{}, outOfMemory
	}
	return keptValue{object: h}, ok
}

func (k keptValue) get() model.Value { return k.bits | k.object.Value() }

// take returns the value, and deletes its handle.
func (a *Agents) take(k keptValue) model.Value {
	v := k.get()
	if k.object != 0 {
		a.Space.Globals.Delete(k.object)
	}
	return v
}

// deferredWrite is a new value for a variable of an optimized frame, which may have no
// location for it. The frame's code is invalidated, and the write is made when the frame is deoptimized.
type deferredWrite struct {
	height, slot int32
	kind         layout.Kind
	value        keptValue
}

// variable is one local variable of one frame.
type variable struct {
	stack
	frame      thread.Frame
	depth      int32
	slot       int32
	descriptor string // empty if the class file does not say
}

// findVariable finds local n of the frame whose depth is argument 2.
func (c *call) findVariable(s stack, n int32, kind layout.Kind) (v variable, _ status) {
	f, found := s.at(c.int(2))
	switch {
	case !found:
		return v, noMoreFrames
	case isNative(f):
		return v, opaqueFrame
	}
	p, file, code := f.Body.Program(), f.Body.File(), new(f.Body.Bytecode())
	if n < 0 || n >= p.MaxLocals {
		return v, invalidSlot
	}
	v = variable{stack: s, frame: f, depth: c.int(2), slot: p.Local(n)}
	declared := file.LocalVariables(code)
	if i := slices.IndexFunc(declared, func(d classfile.LocalVariable) bool {
		return int32(d.Slot) == n && int32(d.Start) <= f.BCI() && f.BCI() <= int32(d.Start)+int32(d.Length)
	}); i >= 0 {
		v.descriptor = declared[i].Descriptor
	}
	switch actual := p.Variables[f.Index][n]; {
	case v.descriptor != "" && ir.StackKind(layout.KindOf(v.descriptor)) != kind:
		return v, typeMismatch
	case actual == 0, v.descriptor == "" && len(declared) > 0:
		return v, invalidSlot
	case actual != kind:
		return v, typeMismatch
	}
	return v, ok
}

// reinterpret returns the kind that local n has, if its bits may be read as another. Where a class file does not
// declare its variables, HotSpot tells only primitives from references.
func (v variable) reinterpret(n int32, wanted layout.Kind) (layout.Kind, status) {
	kinds := v.frame.Body.Program().Variables[v.frame.Index]
	switch {
	case wanted == layout.Ref || kinds[n] == layout.Ref:
		return 0, typeMismatch
	case wanted.Slots() == 2 && (n+1 == v.frame.Body.MaxLocals || kinds[n+1] == layout.Ref):
		return 0, invalidSlot
	}
	return kinds[n], ok
}

func (c *call) read(v variable, kind layout.Kind) model.Value {
	c.mu.Lock()
	defer c.mu.Unlock()
	if j := c.threads[c.threadID(v.object)]; j != nil && len(j.writes) > 0 {
		height := v.height() - v.depth
		for _, w := range slices.Backward(j.writes) {
			if w.height == height && w.slot == v.slot {
				return w.value.get()
			}
		}
	}
	return c.Engine.ReadSlot(v.frame, v.slot, kind)
}

// isSuspendedOrCaller reports whether a thread is the caller or its carrier, or is suspended.
func (c *call) isSuspendedOrCaller(s stack) bool {
	return s.carrier == c.t || c.isSuspended(s.object)
}

func getLocal(kind layout.Kind) func(*call) status {
	return func(c *call) status {
		return c.inspect(func(s stack) status {
			if !c.isSuspendedOrCaller(s) {
				return threadNotSuspended
			}
			v, result := c.findVariable(s, c.int(3), kind)
			stored := kind
			if result == typeMismatch && v.descriptor == "" {
				stored, result = v.reinterpret(c.int(3), kind)
			}
			switch {
			case result != ok:
				return result
			case kind == layout.Ref:
				return c.putObject(4, c.read(v, kind).Ref())
			case kind.Slots() == 2:
				return put(c, 4, c.read(v, stored))
			}
			return put(c, 4, c.read(v, stored).Int())
		})
	}
}

func (c *call) getLocalInstance() status {
	return c.inspect(func(s stack) status {
		f, found := s.at(c.int(2))
		switch {
		case !c.isSuspendedOrCaller(s):
			return threadNotSuspended
		case !found:
			return noMoreFrames
		case f.Method().IsStatic():
			return invalidSlot
		}
		slot := f.Body.Local(0)
		if isNative(f) && !slices.Contains(f.RefSlots(), slot) {
			return opaqueFrame // the method has returned, and its receiver is forgotten
		}
		if !isNative(f) && f.Body.Program().Variables[f.Index][0] != layout.Ref {
			return invalidSlot
		}
		return c.putObject(3, c.read(variable{stack: s, frame: f, depth: c.int(2), slot: slot}, layout.Ref).Ref())
	})
}

// value returns argument i, which is the last and of the given kind.
func (c *call) value(i int, kind layout.Kind) model.Value {
	switch kind {
	case layout.Ref:
		return c.ref(i).Value()
	case layout.Int:
		return model.Int(c.int(i))
	case layout.Float:
		return model.Value(uint32(c.frame.FloatArg(0)))
	case layout.Double:
		return model.Value(c.frame.FloatArg(0))
	case layout.Long:
		return model.Long(c.long(i))
	}
	return 0
}

// isAssignable compares names, since a variable's type may never have been loaded.
func isAssignable(class *model.Class, descriptor string) bool {
	if class.IsArray() && descriptor[0] == '[' {
		return isAssignable(class.Element(), descriptor[1:])
	}
	named := func(c *model.Class) bool { return c.Descriptor() == descriptor }
	for c := class; c != nil; c = c.Super() {
		if named(c) {
			return true
		}
	}
	return class.AllInterfaces.ContainsFunc(named)
}

func setLocal(kind layout.Kind) func(*call) status {
	return func(c *call) status {
		return c.control(func(s stack) status {
			v, result := c.findVariable(s, c.int(3), kind)
			value := c.value(4, kind)
			switch {
			case result != ok:
				return result
			case s.carrier == nil:
				return opaqueFrame
			case kind == layout.Ref && value.Ref() != model.Null && v.descriptor != "" && !isAssignable(c.Space.ClassOf(value.Ref()), v.descriptor):
				return typeMismatch
			}
			c.deoptimize("a debugger has set a variable", v.frame.Body)
			if v.frame.Safepoint == nil {
				*v.frame.Slot(v.slot) = value.Slot(kind)
				return ok
			}
			kept, result := c.keep(value, kind)
			if result == ok {
				c.mu.Lock()
				defer c.mu.Unlock()
				j := c.stateOf(s.object)
				j.writes = append(j.writes, deferredWrite{s.height() - v.depth, v.slot, kind, kept})
				c.deferredWrites.Add(1)
			}
			return result
		})
	}
}

// hasDeferredWrites is quick when no thread has any.
func (a *Agents) hasDeferredWrites(t *thread.Thread) bool {
	if a.deferredWrites.Load() == 0 {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.threads[a.keyOf(t)]
	return j != nil && len(j.writes) > 0
}

// Deoptimized implements interp.Debugger.
func (a *Agents) Deoptimized(t *thread.Thread) {
	if !a.hasDeferredWrites(t) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	j, s := a.threads[a.keyOf(t)], stackOn(t, current(t))
	height := s.height()
	j.writes = slices.DeleteFunc(j.writes, func(w deferredWrite) bool {
		f, _ := s.at(height - w.height)
		if w.height <= height && f.Safepoint != nil {
			return false
		}
		if value := a.take(w.value); w.height <= height { // otherwise an exception has unwound the frame
			*f.Slot(w.slot) = value.Slot(w.kind)
		}
		a.deferredWrites.Add(-1)
		return true
	})
}
