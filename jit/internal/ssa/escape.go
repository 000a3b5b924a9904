package ssa

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Escape analysis and scalar replacement.
//
// An allocation does not escape if it is only read, written, locked and mentioned by frame states. Passing it to a call,
// storing it, comparing it or merging it in a phi is an escape. The analysis ignores control flow, so an escape on any
// compiled path counts. A path behind a guard is not compiled, and so does not count.
//
// An allocation that does not escape becomes a virtual object. replaceObjects walks the blocks in order, and tracks the
// value of each field and the lock count: a store sets a value, a load is replaced by it, and a join gets a phi where
// its predecessors differ. Each frame state that refers to the object gets a copy of those values, from which
// deoptimization materializes it. For example,
//
//	P p = new P(); p.x = i; opaque(); return p.x + p.y;
//
//	v2 = new.L [P]
//	store [v2 v1] #8
//	call [opaque] @[v2]          becomes     call [opaque] @[v2] {v2: [v1 0] locks 0}
//	v3 = load.I [v2] #8                      return [v1]
//	v4 = load.I [v2] #16
//	return [v3+v4]
//
// If the code is invalidated during the call, the interpreter gets a new P with x = v1 and y = 0.
//
// Removing an object also removes the stores into it, so an object that was stored there may no longer escape. The pass
// therefore repeats, up to escapeRounds times. Boxes are handled too, if they are only unboxed, and so are small arrays
// whose indexes are all constants.

const (
	escapeRounds   = 10
	maxSmallLength = 16
)

func (v *value) isSmallArray() bool {
	return len(v.args) == 2 && v.args[1].op == opConst && uint64(v.args[1].aux) <= maxSmallLength
}

func (g *graph) removeAllocations() {
	if g.root.Program.Variables != nil {
		return // a debugger may ask for any object
	}
	for range escapeRounds {
		fields := g.findLocalObjects()
		if len(fields) == 0 {
			return
		}
		g.replaceObjects(fields)
		g.simplify()
	}
}

// findLocalObjects returns the allocations that do not escape, with the fields that are used of each.
func (g *graph) findLocalObjects() map[*value][]field {
	local := map[*value][]field{}
	for _, b := range g.blocks {
		for _, v := range b.values {
			if v.op == opBox {
				local[v] = []field{{int32(v.aux), v.args[1].kind}}
			}
			if v.op != opNew && (v.op != opNewArray || !v.isSmallArray()) {
				continue
			}
			if g.class(v.typ.class).Shape <= layout.ShapeRefArray {
				local[v] = nil
			}
		}
	}
	locked := map[*value]bool{}
	for _, b := range g.blocks {
		for v := range b.all {
			for i, arg := range v.args {
				fields, ok := local[arg]
				switch f := (field{int32(v.aux), v.access}); {
				case !ok, v.op == opKeepAlive && v.aux != mustExist:
				case arg.op == opBox && (v.op != opLoad || f != fields[0]):
					delete(local, arg) // it may be shared
				case v.op == opLock, v.op == opUnlock && locked[arg]:
					locked[arg] = true
				case i > 0 || v.op != opLoad && v.op != opStore:
					delete(local, arg)
				case slices.Contains(fields, f):
				case g.hasRoomFor(arg, f) && !slices.ContainsFunc(fields, f.overlaps):
					local[arg] = append(fields, f)
				default:
					delete(local, arg)
				}
			}
		}
	}
	return local
}

// hasRoomFor reports whether f lies within a new object. Behind a cast or a range check that
// always fails it may not, and materializing the object there would write outside it.
func (g *graph) hasRoomFor(allocation *value, f field) bool {
	class := g.class(allocation.typ.class)
	if allocation.op == opNew {
		return f.end() <= class.Size
	}
	return f.offset >= layout.ArrayData && f.end() <= layout.ArrayData+int32(allocation.args[1].aux)<<class.ElementShift
}

func (f field) end() int32 { return f.offset + 1<<f.kind.Shift() }

func (f field) overlaps(other field) bool { return f.offset < other.end() && other.offset < f.end() }

// contents holds, for each virtual object, its fields' values and then its lock count.
type contents map[*value][]*value

func (g *graph) replaceObjects(fields map[*value][]field) {
	atEnd := make([]contents, len(g.blocks))
	type pendingPhi struct {
		phi, object *value
		field       int
	}
	var pending []pendingPhi
	for _, b := range g.blocks {
		g.checkTime()
		now := contents{}
		if len(b.preds) == 1 {
			now = maps.Clone(atEnd[b.preds[0].id])
		} else if b.id > 0 {
			for _, object := range slices.SortedFunc(maps.Keys(atEnd[b.dominator.id]), byID) {
				now[object] = slices.Clone(atEnd[b.preds[0].id][object])
				for i, v := range now[object] {
					if slices.ContainsFunc(b.preds, func(p *block) bool { return p.id >= b.id || atEnd[p.id][object][i] != v }) {
						now[object][i] = g.newPhi(b, v.kind)
						pending = append(pending, pendingPhi{now[object][i], object, i})
					}
				}
			}
		}
		old := b.values
		b.values = nil
		for _, v := range old {
			v.updateArgs()
			if !g.applyToObject(v, fields, now) {
				v.describeVirtuals(fields, now)
				b.values = append(b.values, v)
			}
		}
		b.end.describeVirtuals(fields, now)
		atEnd[b.id] = now
	}
	for _, p := range pending {
		for _, pred := range p.phi.block.preds {
			p.phi.args = append(p.phi.args, atEnd[pred.id][p.object][p.field])
		}
	}
}

func byID(a, b *value) int { return int(a.id - b.id) }

// applyToObject reports whether v allocates or uses a virtual object. If so, it applies v's effect to now.
func (g *graph) applyToObject(v *value, fields map[*value][]field, now contents) bool {
	if used, isLocal := fields[v]; isLocal {
		for _, f := range used {
			now[v] = append(now[v], g.constant(stackKind(f.kind), 0))
		}
		if v.op == opBox {
			now[v][0], v.args = v.args[1].current(), []*value{v.args[0], g.integer(0), v.args[2]}
		}
		now[v] = append(now[v], g.integer(0))
		v.op, v.state, v.virtuals, v.block = opVirtual, nil, nil, nil
		return true
	}
	if len(v.args) == 0 || now[v.args[0]] == nil {
		return false
	}
	object, b := v.args[0], v.block
	values := slices.Clone(now[object])
	at, locks := slices.Index(fields[object], field{int32(v.aux), v.access}), len(values)-1
	compute := func(o op, args ...*value) *value {
		computed := g.newValue(o, layout.Int, 0, args...)
		computed.access, computed.block, b.values = v.access, b, append(b.values, computed)
		return computed
	}
	switch v.op {
	case opLoad:
		v.replacement = values[at]
	case opStore:
		values[at] = v.last()
		if v.access.Shift() < 2 && v.access != layout.Boolean {
			values[at] = compute(opNarrow, v.last())
		}
	case opLock:
		values[locks] = compute(opAdd, values[locks], g.integer(1))
	case opUnlock:
		values[locks] = compute(opAdd, values[locks], g.integer(-1))
	}
	now[object] = values
	return true
}

// describeVirtuals gives v the current contents of the virtual objects that its frame state refers to.
func (v *value) describeVirtuals(fields map[*value][]field, now contents) {
	var found []virtualObject
	for use := range v.stateUses {
		object := (*use).current()
		if values := now[object]; values != nil && !slices.ContainsFunc(found, func(r virtualObject) bool { return r.allocation == object }) {
			found = append(found, virtualObject{object, fields[object], slices.Clone(values)})
		}
	}
	v.virtuals = append(slices.Clip(v.virtuals), found...)
}
