package gc

import (
	"math/bits"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A full collection marks the live objects of both generations (mark.go), and then slides them to the
// bottom of the old space, keeping their order. That leaves the nursery empty and the free space in one piece.
//
// A sliding collector usually makes three passes, and borrows each object's header for its new address. This
// one computes the address from the mark bitmap instead. Marking sets a bit for every word of a live object, so
// an object's new address is the number of marked words before it. plan stores that count for the start of each card, as
// the card's target. A card's marks are one 64-bit word, so the rest is one population count.
//
// For example, with cards of 8 words, and counting from the start of the old space:
//
//	word     0 1 2 3 4 5 6 7 | 8 9 10 11 12 13 14 15
//	object   A A . . B B B . | . C C  .  D  D  .  .
//	marks    1 1 0 0 1 1 1 0 | 0 1 1  0  1  1  0  0
//	target   0               | 5
//	after    A A B B B C C D | D
//
// D is at word 12. Its card's target is 5, and the card has 2 marks before it, so it moves to word 7.
//
// That computation reads only the tables, so it is right whether or not D has moved yet. One pass in address order can
// therefore update an object's slots and move it, and no header is touched. Objects only move down, so none
// is overwritten before its turn. A lies in the dense prefix, before the first dead word: references to it need no look-up.
//
// The same pass rebuilds the table of object starts. No young object is left, so all cards are then cleaned.

// moveBatch is how many bytes of objects are updated before they are moved,
// while they are still in the processor's cache.
const moveBatch = 8 << 10

// compactor is the state of one compaction.
type compactor struct {
	heap   *Heap
	base   mem.Addr
	tables sideTables
	// densePrefixEnd is the first dead word. References below it, null included, do not change.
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

// slide moves a space's live objects to top, and returns the address after them.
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
