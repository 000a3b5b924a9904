package gc

import (
	"math/bits"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// moveBatch is how many bytes of objects are updated before they are moved,
// while they are still in the processor's cache.
const moveBatch = 8 << 10

// compactor slides marked objects down, keeping their order. An object's new place
// follows from the marks alone: its card's target, plus the live words before it
// on the card. So one pass both updates references and moves objects, and headers
// stay as they are.
type compactor struct {
	heap   *Heap
	base   mem.Addr
	tables sideTables
	// densePrefixEnd is the first reference that changes: all below it is live. Null is below it.
	densePrefixEnd layout.NarrowRef
}

// compact moves all marked objects to the bottom of the old space.
func (h *Heap) compact() {
	c := &compactor{heap: h, base: h.base, tables: h.tables}
	c.densePrefixEnd = narrow(h.tables.nextMark(h.old.start, h.old.top, false))
	c.plan()
	update := func(root *layout.NarrowRef) { *root = c.target(*root) }
	h.VisitRoots(model.AllRoots, update)
	top := h.old.start
	for _, a := range h.inUse() {
		top = c.slide(a, top)
	}

	for _, a := range h.inUse() {
		h.tables.clearMarks(a)
	}
	cards := model.CardAt(h.base, h.old.start)
	zeroPages(mem.Region{Start: cards, Size: int(model.CardAt(h.base, h.old.top+cardSize-1) - cards)})
	if h.stressEvery > 0 {
		poison(top, h.old.top)
	}
	h.old.setTop(top)
	h.emptyNursery()
	h.tenuring.resident = byAge{}
}

// plan fills in the targets.
func (c *compactor) plan() {
	target := narrow(c.heap.old.start)
	for _, a := range c.heap.inUse() {
		for card := a.start &^ (cardSize - 1); card < a.top; card += cardSize {
			if marks := *c.tables.marksAt(narrow(card)).U64(); marks != 0 {
				*model.NarrowAt(c.tables.targetAt(narrow(card))) = target
				target += layout.NarrowRef(bits.OnesCount64(marks))
			}
		}
	}
}

// target returns the new reference of a live object, or null for null.
func (c *compactor) target(ref layout.NarrowRef) layout.NarrowRef {
	if ref < c.densePrefixEnd {
		return ref
	}
	before := *c.tables.marksAt(ref).U64() & (1<<(ref%cardWords) - 1)
	return *model.NarrowAt(c.tables.targetAt(ref)) + layout.NarrowRef(bits.OnesCount64(before))
}

// slide moves an area's live objects to top, and returns the address after them.
func (c *compactor) slide(a *heapSpace, top mem.Addr) mem.Addr {
	for at := c.tables.nextMark(a.start, a.top, true); at < a.top; at = c.tables.nextMark(at, a.top, true) {
		for runEnd := c.tables.nextMark(at, a.top, false); at < runEnd; {
			size := c.updateObjects(at, min(runEnd, at+moveBatch), at-top) - at
			if top != at {
				copy(top.Bytes(int(size)), at.Bytes(int(size)))
			}
			at, top = at+size, top+size
		}
	}
	return top
}

// updateObjects updates the slots of the adjacent objects that start from object
// to limit, and that will move down by distance. It returns where the last one ends.
func (c *compactor) updateObjects(object, limit, distance mem.Addr) mem.Addr {
	for base := c.base; object < limit; {
		metadata := metadataOf(base, object)
		end := object + sizeOf(object, metadata)
		c.tables.noteStart(object-distance, end-distance)
		switch metadata.Shape {
		case layout.ShapePrimitiveArray:
		case layout.ShapeInstance:
			offsets := base + mem.Addr(metadata.RefOffsets)
			for i := range mem.Addr(metadata.RefCount) {
				slot := model.NarrowAt(object + mem.Addr(*(offsets + i*4).U32()))
				*slot = c.target(*slot)
			}
		case layout.ShapeRefArray: // any padding is null
			for slot := object + layout.ArrayData; slot < end; slot += refSize {
				*model.NarrowAt(slot) = c.target(*model.NarrowAt(slot))
			}
		default:
			c.heap.eachSlot(object, func(slot mem.Addr) { *model.NarrowAt(slot) = c.target(*model.NarrowAt(slot)) })
		}
		object = end
	}
	return object
}
