package gc

import (
	"math/bits"
	"sort"
	"sync"
	"sync/atomic"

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
// That computation reads only the tables, so it is right whether or not D has moved yet, and no header is
// touched. A lies in the dense prefix, before the first dead word: references to it need no look-up.
//
// The heap is cut into chunks, which workers take in order of address. A worker updates the slots of a chunk's
// objects, and then moves them while they are still in its cache. Objects only move down, so it need only
// wait, before the move, for the earlier chunks that lie where its own is going.
//
// A pinned array breaks the count: its target is itself. If it is old, the next objects follow it, and the gap
// before it is free. If it is young, they go where they would have gone without it.
//
// The same pass rebuilds the table of object starts. No card leads to a young object afterwards, unless that is pinned.

// A heap of fewer chunks than this is compacted by one worker.
const leastParallelChunks = 16

// compactor is the state of one compaction.
type compactor struct {
	heap   *Heap
	base   mem.Addr
	tables sideTables
	// densePrefixEnd is the first dead word. References below it, null included, do not change.
	densePrefixEnd layout.NarrowRef

	breaks []countBreak // in order of address
	gaps   []mem.Region
	chunks []chunk
}

// countBreak is a word from which the targets are counted anew: the start of a pinned array, or the end of a young one.
type countBreak struct {
	at, target layout.NarrowRef
	resumes    bool
}

// chunk is whole objects, with no break among them.
type chunk struct {
	start, end mem.Addr
	moved      chan struct{}
}

// compact moves all marked objects to the bottom of the old space.
func (h *Heap) compact(pins []mem.Region) {
	c := &compactor{heap: h, base: h.base, tables: h.tables}
	c.densePrefixEnd = narrow(h.tables.nextMark(h.old.start, h.old.top, false))
	for _, pin := range pins {
		if c.breaks = append(c.breaks, countBreak{at: narrow(pin.Start)}); pin.Start >= h.youngStart {
			c.breaks = append(c.breaks, countBreak{at: narrow(pin.End()), resumes: true})
		}
	}
	top := c.plan()
	for _, a := range h.spaces() {
		c.cut(a)
	}
	cards := model.CardAt(h.base, h.old.start)
	zeroPages(mem.Region{Start: cards, Size: int(model.CardAt(h.base, h.old.top+cardSize-1) - cards)})
	h.VisitRoots(model.AllRoots, func(root *layout.NarrowRef) { *root = c.targetAmongBreaks(*root) })
	c.slideAll()

	for _, a := range h.spaces() {
		h.tables.clearMarks(a)
	}
	if h.stressEvery > 0 {
		poison(top, h.old.top)
	}
	h.old.setTop(top)
	h.free.clear()
	h.occupied = h.old.used()
	for _, gap := range c.gaps {
		h.free.add(gap.Start, gap.End())
		h.occupied -= gap.Size
	}
	h.emptyNursery(pins, h.from, h.to)
	h.tenuring.resident = byAge{}
}

// plan fills in the targets, and returns the new top of the old space.
func (c *compactor) plan() mem.Addr {
	target, breaks := narrow(c.heap.old.start), c.breaks
	var skipped layout.NarrowRef // the target before a young array
	pass := func(b *countBreak) {
		switch {
		case b.resumes:
			target = skipped
		case c.heap.isYoung(b.at):
			target, skipped = b.at, target
		default:
			c.gaps = append(c.gaps, mem.Region{Start: widen(c.base, target), Size: int(b.at-target) * wordSize})
			target = b.at
		}
		b.target = target
	}
	for _, a := range c.heap.spaces() {
		for card := narrow(a.start &^ (cardSize - 1)); card < narrow(a.top); card += cardWords {
			marks := *c.tables.marksAt(card).U64()
			if marks != 0 {
				*model.NarrowAt(c.tables.targetAt(card)) = target
			}
			for ; len(breaks) > 0 && breaks[0].at <= card+cardWords; breaks = breaks[1:] {
				before := marks & (1<<(breaks[0].at-card) - 1)
				target, marks = target+layout.NarrowRef(bits.OnesCount64(before)), marks&^before
				if breaks[0].at == card+cardWords && !breaks[0].resumes {
					break // the array starts the next card, which may be another space's
				}
				pass(&breaks[0])
			}
			target += layout.NarrowRef(bits.OnesCount64(marks))
		}
	}
	return widen(c.base, target)
}

// cut makes a space's chunks. It reads objects, so none may have moved.
func (c *compactor) cut(a *heapSpace) {
	walker := c.heap.markedWalker()
	for start := c.tables.nextMark(a.start, a.top, true); start < a.top; {
		end := min((start+regionSize)&^(cardSize-1), a.top)
		if a != &c.heap.old {
			end = c.tables.nextMark(end, a.top, false) // the nursery has no table of starts
		} else if end < a.top {
			end = walker.boundary(end)
		}
		if i := c.breaksUpTo(narrow(start)); i < len(c.breaks) {
			end = min(end, widen(c.base, c.breaks[i].at))
		}
		c.chunks = append(c.chunks, chunk{start, end, make(chan struct{})})
		start = c.tables.nextMark(end, a.top, true)
	}
}

// breaksUpTo returns how many breaks are at or below a word.
func (c *compactor) breaksUpTo(ref layout.NarrowRef) int {
	return sort.Search(len(c.breaks), func(i int) bool { return c.breaks[i].at > ref })
}

// target returns the new reference of a live object, or null for null, if its card has no break.
func (c *compactor) target(ref layout.NarrowRef) layout.NarrowRef {
	if ref < c.densePrefixEnd {
		return ref
	}
	before := *c.tables.marksAt(ref).U64() & (1<<(ref%cardWords) - 1)
	return *model.NarrowAt(c.tables.targetAt(ref)) + layout.NarrowRef(bits.OnesCount64(before))
}

// targetAmongBreaks is target for any card.
func (c *compactor) targetAmongBreaks(ref layout.NarrowRef) layout.NarrowRef {
	i := c.breaksUpTo(ref) - 1
	if i < 0 || c.breaks[i].at/cardWords != ref/cardWords {
		return c.target(ref)
	}
	between := *c.tables.marksAt(ref).U64() & (1<<(ref%cardWords) - 1) >> (c.breaks[i].at % cardWords)
	return c.breaks[i].target + layout.NarrowRef(bits.OnesCount64(between))
}

func (c *compactor) slideAll() {
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)) - 1; i < len(c.chunks); i = int(taken.Add(1)) - 1 {
			c.slide(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(c.heap.workers-1, len(c.chunks)/leastParallelChunks) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// slide updates and moves the live objects of a chunk.
func (c *compactor) slide(i int) {
	own := c.chunks[i]
	runs := func(yield func(start, end mem.Addr) bool) {
		for at := own.start; at < own.end; {
			end := c.tables.nextMark(at, own.end, false)
			if !yield(at, end) {
				return
			}
			at = c.tables.nextMark(end, own.end, true)
		}
	}
	first := widen(c.base, c.targetAmongBreaks(narrow(own.start)))
	to := first
	for start, end := range runs {
		c.updateObjects(start, end, start-to)
		to += end - start
	}
	for j := sort.Search(i, func(j int) bool { return c.chunks[j].end > first }); j < i && c.chunks[j].start < to; j++ {
		<-c.chunks[j].moved
	}
	to = first
	for start, end := range runs {
		if to != start {
			copy(to.Bytes(int(end-start)), start.Bytes(int(end-start)))
		}
		to += end - start
	}
	close(own.moved)
}

// updateObjects updates the slots of the adjacent objects from object to limit, which will move down by distance.
func (c *compactor) updateObjects(object, limit, distance mem.Addr) {
	for base, plain := c.base, len(c.breaks) == 0; object < limit; {
		metadata := metadataOf(base, object)
		end := object + sizeOf(object, metadata)
		c.tables.noteStart(object-distance, end-distance)
		switch {
		case metadata.Shape == layout.ShapePrimitiveArray:
		case metadata.Shape == layout.ShapeInstance && plain:
			offsets := base + mem.Addr(metadata.RefOffsets)
			for i := range mem.Addr(metadata.RefCount) {
				slot := model.NarrowAt(object + mem.Addr(*(offsets + i*4).U32()))
				*slot = c.target(*slot)
			}
		case metadata.Shape == layout.ShapeRefArray && plain: // any padding is null
			for slot := object + layout.ArrayData; slot < end; slot += refSize {
				*model.NarrowAt(slot) = c.target(*model.NarrowAt(slot))
			}
		default:
			c.heap.eachSlot(object, func(slot mem.Addr) {
				ref := c.targetAmongBreaks(*model.NarrowAt(slot))
				if *model.NarrowAt(slot) = ref; c.heap.isYoung(ref) {
					model.MarkCard(base, slot-distance)
				}
			})
		}
		object = end
	}
}
