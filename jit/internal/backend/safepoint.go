package backend

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// The allocator notes where a safepoint's values are, and the emitter, which knows the frame's
// layout, turns those notes into a map. Package framemap describes the maps, with an example.

// recordSafepoint notes the current locations, which are those before in has had any effect.
func (a *allocator) recordSafepoint(in *Instr) {
	p := in.Safepoint
	resumes := p.Action.Resumes()
	var borrowed []Location // slots that hold vectors only while the runtime is called
	saved := func(v *VReg) Location {
		if a.state(v).slot == Nowhere {
			to := a.freeSlot(a.at, v)
			p.Save, borrowed = append(p.Save, a.newMove(to, a.register(v), v)), append(borrowed, to)
			a.place(v, to)
		}
		return a.state(v).slot
	}
	count := 0
	for range p.uses {
		count++
	}
	p.locations = a.slabs.locations.Make(count)[:0]
	for v := range p.uses {
		at := a.state(v).slot
		if v.Kind == Vector {
			at = saved(v)
		} else if at == Nowhere {
			at = a.register(v)
		}
		p.locations = append(p.locations, at)
	}
	for at := Location(0); p.Action.Collects() && int(at) < len(a.at); at++ {
		switch v := a.at[at]; {
		case v == nil:
		case v.Kind == layout.Ref:
			p.refs = append(p.refs, at)
		case at.InFrame() || !resumes:
		case v.Kind == Vector:
			p.Restore = append(p.Restore, a.newMove(at, saved(v), v))
		case v.Form == Derived:
			p.Restore = append(p.Restore, a.recompute(at, v, a.best))
		}
	}
	for _, arg := range in.Args { // a constant that was loaded for this instruction alone
		if arg.VReg != nil && !arg.tracked() && arg.Kind == layout.Ref && arg.At != Nowhere && resumes {
			p.refs = append(p.refs, arg.At)
		}
	}
	for _, at := range borrowed {
		a.state(a.at[at]).slot, a.at[at] = Nowhere, nil
	}
}

// Mark makes offset the return address of in's safepoint, with that action.
func (e *Emitter) Mark(in *Instr, offset int, action framemap.Action) {
	e.Tick()
	s := in.Safepoint
	e.point, e.pending = s, s.locations
	p := framemap.Safepoint{Offset: int32(offset), Action: action, TrapSite: s.TrapSite, Scope: e.scope(s.Scope)}
	for i := range s.Objects {
		p.Objects = append(p.Objects, e.object(&s.Objects[i]))
	}
	if action.Collects() {
		p.Refs = make([]int32, len(s.refs))
		for i, at := range s.refs {
			p.Refs[i] = e.FrameOffset(at)
		}
	}
	if action.HasOperands() {
		for _, arg := range in.Args {
			p.Operands = append(p.Operands, e.source(arg.VReg, arg.At))
		}
		if in.Result.VReg != nil {
			p.Result = e.FrameOffset(in.Result.At)
		}
	}
	e.frames.Safepoints = append(e.frames.Safepoints, p)
}

// scope shares what it can with the last safepoint, as outer frames seldom move.
func (e *Emitter) scope(s *Scope) *framemap.Scope {
	if s == nil {
		return nil
	}
	start := len(e.values)
	for i, v := range s.Values {
		e.values = append(e.values, framemap.Value{At: s.Slots[i], Source: e.nextSource(v)})
	}
	outer := e.scope(s.Outer)
	if values := e.values[start:]; s.last == nil || s.last.Outer != outer || !slices.Equal(s.last.Values, values) {
		s.last = &framemap.Scope{Position: s.Position, Values: slices.Clone(values), Outer: outer}
	}
	e.values = e.values[:start]
	return s.last
}

func (e *Emitter) object(virtual *VirtualObject) framemap.VirtualObject {
	object := framemap.VirtualObject{Class: virtual.Class, Length: virtual.Length, Locks: virtual.Locks}
	if virtual.Cache != nil {
		object.Cache = e.source(virtual.Cache, Nowhere)
	}
	for _, f := range virtual.Fields {
		source := e.nextSource(f.Value)
		source.Kind, source.N = f.Kind, source.N+int32(f.From)
		object.Fields = append(object.Fields, framemap.Value{At: f.Offset, Source: source})
	}
	return object
}

// nextSource must be given the values of the current safepoint in the order of Safepoint.uses.
func (e *Emitter) nextSource(v *VReg) (source framemap.Source) {
	switch v.Form {
	case Sum:
		source = e.nextSource(v.Base)
		source.High = int32(v.Bits)
	case Computed:
		source, e.pending = e.source(v, e.pending[0]), e.pending[1:]
	default:
		source = e.source(v, Nowhere)
	}
	return source
}

func (e *Emitter) source(v *VReg, at Location) framemap.Source {
	source := framemap.Source{Kind: v.Kind, N: int32(v.Bits)}
	switch v.Form {
	case Constant, Class:
		source.Where, source.High = framemap.Constant, int32(v.Bits>>32)
	case Object:
		source.Where = framemap.InRoot // by the object's ID, until the code is installed
	case Virtual:
		source.Where, source.N = framemap.Virtual, int32(slices.IndexFunc(e.point.Objects, func(o VirtualObject) bool { return o.Name == v }))
	default:
		if at == Nowhere {
			panic("BUG: " + v.String() + " is nowhere at a safepoint")
		}
		source.N = e.FrameOffset(at)
	}
	return source
}
