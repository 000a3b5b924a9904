package ssa

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These functions turn frame states into safepoint maps, by looking up each value's current location.
// Package framemap describes the maps, with an example.

// safepoint returns the map for v's frame state, with the current locations.
func (e *emitter) safepoint(v *value, action framemap.Action) framemap.Safepoint {
	if action != framemap.Deoptimize && action != framemap.UncommonTrap {
		e.newest = nil
	}
	if e.measuring {
		return framemap.Safepoint{}
	}
	e.checkTime()
	p := framemap.Safepoint{Action: action, TrapSite: v.trapSite, Scope: e.scope(v, v.state)}
	for _, object := range v.virtuals {
		p.Objects = append(p.Objects, e.object(v, object))
	}
	if action == framemap.Deoptimize || action == framemap.UncommonTrap {
		return p // no collection sees this frame, so it needs no Refs
	}
	for at, held := range e.at {
		if held != nil && held.kind == layout.Ref {
			p.Refs = append(p.Refs, e.frameOffset(location(at)))
		}
	}
	if action != framemap.Call {
		operands := v.args
		if v.op == opBox {
			operands = operands[:1]
		}
		for _, arg := range operands {
			p.Operands = append(p.Operands, e.locate(v, arg))
		}
	}
	return p
}

func (e *emitter) frameOffset(p location) int32 {
	if p < firstSlot {
		return e.frames.SavedAt(int(p))
	}
	return e.offsetOf(p)
}

// scope shares what it can with the last safepoint, as outer frames seldom move.
func (e *emitter) scope(v *value, s *frameState) *framemap.Scope {
	if s == nil {
		return nil
	}
	outer := e.scope(v, s.outer)
	values := e.scopeValues[:0]
	for i, held := range s.values {
		values = append(values, framemap.Value{At: s.slots[i], Source: e.locate(v, held)})
	}
	e.scopeValues = values
	if last := e.scopes[s]; last == nil || last.Outer != outer || !slices.Equal(last.Values, values) {
		e.scopes[s] = &framemap.Scope{Position: s.Position, Values: slices.Clone(values), Outer: outer}
	}
	return e.scopes[s]
}

func (e *emitter) object(v *value, virtual virtualObject) framemap.VirtualObject {
	allocation, locks := virtual.allocation, virtual.values[len(virtual.fields)]
	if locks.op != opConst {
		decline("its locking is not balanced")
	}
	object := framemap.VirtualObject{Class: allocation.typ.class, Locks: int32(locks.aux)}
	if len(allocation.args) > 1 {
		object.Length = int32(allocation.args[1].aux)
	}
	if len(allocation.args) > 2 {
		object.Cache = e.locate(v, allocation.args[2])
	}
	for i, f := range virtual.fields {
		source := e.locate(v, virtual.values[i])
		source.Kind = f.kind
		object.Fields = append(object.Fields, framemap.Value{At: f.offset, Source: source})
	}
	return object
}

func (e *emitter) locate(user, v *value) framemap.Source {
	if v.deferred {
		source := e.locate(user, v.args[0])
		source.High = int32(v.args[1].aux)
		return source
	}
	source := framemap.Source{Kind: v.kind, N: int32(v.aux)}
	switch v.op {
	case opConst, opClass:
		source.Where, source.High = framemap.Constant, int32(v.aux>>32)
	case opObject:
		source.Where = framemap.InRoot // by the object's ID, until the code is installed
	case opVirtual:
		source.Where, source.N = framemap.Virtual, int32(slices.IndexFunc(user.virtuals, func(r virtualObject) bool { return r.allocation == v }))
	default:
		p := max(e.at.slot(v), e.at.register(v))
		if p == nowhere {
			panic("BUG: " + v.describe() + " is nowhere at " + user.describe())
		}
		source.N = e.frameOffset(p)
	}
	return source
}

func (e *emitter) addSafepoint(p framemap.Safepoint) {
	p.Offset = int32(e.asm.Len())
	e.frames.Safepoints = append(e.frames.Safepoints, p)
}

func (e *emitter) callRuntime(p framemap.Safepoint) {
	e.callStub(abi.Runtime)
	e.addSafepoint(p)
}

// exit returns the label of out-of-line code that deoptimizes at v.
func (e *emitter) exit(v *value, action framemap.Action) Label {
	return e.slowPath(e.safepoint(v, action), 0)
}

// slowPath returns the label of out-of-line code that calls the runtime at p, and then resumes at back.
func (e *emitter) slowPath(p framemap.Safepoint, back Label) Label {
	label := e.asm.NewLabel()
	e.later(func() {
		e.asm.Bind(label)
		e.callRuntime(p)
		if back != 0 {
			e.asm.Jmp(back)
		}
	})
	return label
}
