package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// expandBoxes replaces the boxes that escape analysis has left by allocations, and unboxing by loads.
func (g *graph) expandBoxes() {
	changed := false
	for _, b := range g.blocks {
		if !slices.ContainsFunc(b.values, func(v *value) bool { return v.op == opBox || v.op == opUnbox }) {
			continue
		}
		values := b.values
		b.values, changed = nil, true
		for _, v := range values {
			switch g.building = v.sourcePos; {
			case v.op == opUnbox:
				v.replacement = g.expandUnbox(b, v)
			case v.boxesVector():
				v.replacement = g.expandVectorBox(b, v)
			case v.op == opBox:
				b = g.expandCachedBox(b, v)
			default:
				b.append(v)
			}
		}
	}
	if g.building = (sourcePos{}); changed {
		g.order()
		g.applyReplacements()
	}
}

// allocateFor appends an allocation that has a box's frame state.
func (g *graph) allocateFor(box *value, b *block, o op, args ...*value) *value {
	v := b.append(g.newValue(o, layout.Ref, 0, args...))
	v.typ, v.state, v.virtuals = refType{layout.Offset(args[0].aux), true, true}, box.state, box.virtuals
	return v
}

func (g *graph) newBox(box *value, b *block, contents *value) *value {
	object := g.allocateFor(box, b, opNew, box.args[0])
	store := b.append(g.accessAt(address{object: object, offset: int32(box.aux), kind: contents.kind}, opStore, layout.Void))
	store.args = append(store.args, contents)
	b.append(g.newValue(opPublish, layout.Void, 0, object))
	return object
}

// expandCachedBox ends b with a test of the JDK's cache, and returns the block in which the code goes on.
func (g *graph) expandCachedBox(b *block, box *value) *block {
	x, cache := box.args[1], box.args[2]
	cached, fresh, rest := g.newBlock(b.frequency/2), g.newBlock(b.frequency/2), g.newBlock(b.frequency)
	rest.takeEndOf(b)
	index := b.append(g.newValue(opAdd, x.kind, 0, x, g.constant(x.kind, -layout.LeastCachedBox)))
	g.branchFrom(b, when(index, below, g.constant(x.kind, int64(cache.object.Length))), cached, fresh)
	g.jumpFrom(cached, rest)
	g.jumpFrom(fresh, rest)
	box.replacement = g.newPhi(rest, layout.Ref)
	box.replacement.typ = box.typ
	box.replacement.args = []*value{cached.append(g.accessAt(elementAt(cache, index, layout.Ref), opLoad, layout.Ref)), g.newBox(box, fresh, x)}
	return rest
}

// unbox returns a value that is in no block yet: the vector in an object that is like a box.
func (g *graph) unbox(object, like *value) *value {
	v := g.newValue(opUnbox, vector, like.aux, object)
	v.access, v.from, v.width = like.args[1].access, like.from, like.args[1].width
	return v
}

func (g *graph) expandUnbox(b *block, v *value) *value {
	array := b.append(g.accessAt(address{object: v.args[0], offset: int32(v.aux), kind: layout.Ref}, opLoad, layout.Ref))
	w := g.vectorsIn(b)
	load := b.append(g.accessAt(address{object: array, offset: layout.ArrayData, kind: v.access, element: true}, opLoad, vector))
	if v.from != layout.Boolean {
		load.width = v.width
		return load
	}
	load.access, load.width = layout.Byte, uint8(max(v.lanes(), leastVectorAccess))
	return w.maskFromBooleans(w.reinterpret(load, layout.Byte, uint8(v.lanes())), v.access)
}

// leastVectorAccess is how many bytes of a mask's array are read or written, however few it has. Objects are padded to more than that.
const leastVectorAccess = 4

func (g *graph) expandVectorBox(b *block, box *value) *value {
	lanes, w := box.args[1].current(), g.vectorsIn(b)
	array := g.allocateFor(box, b, opNewArray, box.args[2], g.integer(int64(lanes.lanes())))
	if box.from == layout.Boolean {
		lanes = w.booleansFromMask(lanes)
		lanes = w.reinterpret(lanes, layout.Byte, max(lanes.width, leastVectorAccess))
	}
	store := b.append(g.accessAt(address{object: array, offset: layout.ArrayData, kind: lanes.access, element: true}, opStore, layout.Void))
	store.args, store.width = append(store.args, lanes), lanes.width
	return g.newBox(box, b, array)
}
