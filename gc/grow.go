package gc

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Redefinition can add fields to a class, so its objects must grow. That is done straight after a
// full collection, with the world still stopped and every live object side by side in the old space.

// growth is an object that becomes larger.
type growth struct {
	end   layout.NarrowRef // the reference just past it
	shift layout.NarrowRef // the words by which the objects after it move
}

// expander is the compactor in reverse: it slides objects up, to make room at the ends of some.
type expander struct {
	tables sideTables // a card's target is the number of growths that end before it
	grown  []growth
}

// Grow pads each object with zeros to the size that newSize gives it. The caller must
// then give the classes their new sizes. If there is no room, nothing changes.
func (h *Heap) Grow(newSize func(object model.Ref) int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	x, added := expander{tables: h.tables}, 0
	for object := range h.Compacted {
		if more := newSize(object) - object.Size(); more > 0 {
			if added += more; !h.hasRoomFor(added) {
				return ErrHeapFull
			}
			x.grown = append(x.grown, growth{narrow(object.At(int32(object.Size()))), layout.NarrowRef(added / wordSize)})
		}
	}
	if added == 0 {
		return nil
	}
	x.index(&h.old)
	update := func(slot *layout.NarrowRef) { *slot = x.target(*slot) }
	h.VisitRoots(model.AllRoots, update)
	for object := h.old.start; object < h.old.top; {
		ref := model.Ref(object)
		size, to := ref.Size(), widen(h.base, x.target(ref.Narrow()))
		h.tables.noteStart(to, to+mem.Addr(newSize(ref)))
		h.eachSlot(object, func(slot mem.Addr) { update(model.NarrowAt(slot)) })
		if ref.ClassMetadata().Shape == layout.ShapeMirror {
			ref.SetInt(layout.MirrorSize, int32(newSize(ref)))
		}
		object += mem.Addr(size)
	}
	x.move(h.base, h.old.top)
	h.old.setTop(h.old.top + mem.Addr(added))
	h.sizing.live += added
	h.applySizes()
	return nil
}

func (x *expander) index(a *heapSpace) {
	before := 0
	for card := a.start; card < a.top; card += cardSize {
		for before < len(x.grown) && x.grown[before].end <= narrow(card) {
			before++
		}
		*x.tables.targetAt(narrow(card)).U32() = uint32(before)
	}
}

// target returns the new reference of an object, or null for null.
func (x *expander) target(ref layout.NarrowRef) layout.NarrowRef {
	if ref < x.grown[0].end {
		return ref
	}
	before := int(*x.tables.targetAt(ref).U32())
	for before < len(x.grown) && x.grown[before].end <= ref {
		before++
	}
	return ref + x.grown[before-1].shift
}

// move works down from top, so that it overwrites nothing that has yet to move.
func (x *expander) move(base, top mem.Addr) {
	for i, g := range slices.Backward(x.grown) {
		from, to := widen(base, g.end), widen(base, g.end+g.shift)
		copy(to.Bytes(int(top-from)), from.Bytes(int(top-from)))
		padding := from
		if i > 0 {
			padding += mem.Addr(x.grown[i-1].shift) * wordSize
		}
		clear(padding.Bytes(int(to - padding)))
		top = from
	}
}
