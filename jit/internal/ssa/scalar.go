package ssa

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Scalar replacement.
//
// replaceObjects turns what escape analysis has found into virtual objects. It walks the blocks in order, and tracks the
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

// contents holds, for each virtual object, its fields' values and then its lock count.
type contents map[*value][]*value

// pendingPhi is a field's phi, whose arguments are that field of an object on each edge.
type pendingPhi struct {
	phi     *value
	objects []*value
	shape   *value
	field   int
}

func (g *graph) replaceObjects(fields map[*value][]field) {
	atEnd := make([]contents, len(g.blocks))
	var pending []pendingPhi
	addPhi := func(b *block, like, shape *value, objects []*value, field int) *value {
		phi := g.newPhi(b, like.kind)
		if pending = append(pending, pendingPhi{phi, objects, shape, field}); like.kind == vector {
			phi.access, phi.width = like.access, like.width
		}
		return phi
	}
	for _, b := range g.blocks {
		g.checkTime()
		now := contents{}
		for _, object := range slices.Clone(b.phis) {
			if used, isVirtual := fields[object]; isVirtual {
				shape := g.shapes[object]
				for i, like := range g.initially(shape, used)[:len(used)] {
					now[object] = append(now[object], addPhi(b, like, shape, object.args, i))
				}
				now[object], b.phis = append(now[object], g.integer(0)), slices.DeleteFunc(b.phis, func(phi *value) bool { return phi == object })
				object.args, object.aux, object.from = shape.args, shape.aux, shape.from
				object.makeVirtual()
			}
		}
		if len(b.preds) == 1 {
			maps.Copy(now, atEnd[b.preds[0].id])
		} else if b.id > 0 {
			for _, object := range slices.SortedFunc(maps.Keys(atEnd[b.dominator.id]), byID) {
				now[object] = slices.Clone(atEnd[b.preds[0].id][object])
				for i, v := range now[object] {
					// A box never changes, so it needs no phis even in a loop.
					if !object.isVirtualBox() && slices.ContainsFunc(b.preds, func(p *block) bool { return p.id >= b.id || atEnd[p.id][object][i] != v }) {
						now[object][i] = addPhi(b, v, object, slices.Repeat([]*value{object}, len(b.preds)), i)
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
		for i, pred := range p.phi.block.preds {
			p.phi.args = append(p.phi.args, g.fieldAtEnd(pred, atEnd[pred.id], p, p.objects[i].current()))
		}
	}
	clear(g.shapes)
}

// fieldAtEnd returns the argument of a pending phi for one edge, on which a box may be a real one.
func (g *graph) fieldAtEnd(pred *block, known contents, p pendingPhi, object *value) *value {
	switch {
	case known[object] != nil:
		return known[object][p.field]
	case p.phi.kind != vector:
		return g.boxed[object]
	}
	return pred.append(g.unbox(object, p.shape))
}

func (v *value) isVirtualBox() bool { return len(v.args) == 3 }

// makeVirtual keeps of an allocation only what its description needs.
func (v *value) makeVirtual() { v.op, v.state, v.virtuals, v.block = opVirtual, nil, nil, nil }

// initially returns the contents of a new object.
func (g *graph) initially(allocation *value, fields []field) (values []*value) {
	if allocation.isVirtualBox() {
		return []*value{allocation.args[1].current(), g.integer(0)}
	}
	for _, f := range fields {
		values = append(values, g.constant(stackKind(f.kind), 0))
	}
	return append(values, g.integer(0))
}

func byID(a, b *value) int { return int(a.id - b.id) }

// applyToObject reports whether v allocates or uses a virtual object. If so, it applies v's effect to now.
func (g *graph) applyToObject(v *value, fields map[*value][]field, now contents) bool {
	if used, isLocal := fields[v]; isLocal {
		now[v] = g.initially(v, used)
		v.makeVirtual()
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
	case opUnbox:
		v.replacement = values[0]
	case opLoad:
		v.replacement = values[at]
	case opStore:
		values[at] = v.last()
		if v.access.Shift() < 2 && v.access != layout.Boolean {
			values[at] = compute(opNarrow, v.last())
		}
	case opFillTrace:
		values[slices.Index(fields[object], g.traceFields[0])] = g.integer(1)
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
	if len(now) == 0 || v.state == nil {
		return
	}
	var found []virtualObject
	for use := range v.stateUses {
		object := (*use).current()
		if object.op != opVirtual {
			continue
		}
		if values := now[object]; values != nil && !slices.ContainsFunc(found, func(r virtualObject) bool { return r.allocation == object }) {
			found = append(found, virtualObject{object, fields[object], slices.Clone(values)})
		}
	}
	v.virtuals = append(slices.Clip(v.virtuals), found...)
}
