package gc

import (
	"cmp"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Sweeping moves nothing, so a few live objects can keep many pages, and holes can be too small to use. When
// the regions in use hold much more free memory than the heap needs, a cycle empties the emptiest of them.
//
// They are grouped into batches, each small enough to copy in one Mixed pause. That pause must also update every
// reference to what it moves. It visits all roots and survivors, but only the cards of the old space that
// are in the batch's remembered set. Those sets exist only for a cycle that evacuates, and come from two places:
//
//   - A concurrent pass over the marked objects.
//   - Each young collection since the Remark pause, which reports the dirty cards and what it has promoted.
//
// An object belongs to the region in which it starts. A batch that too many cards refer to is given up.

const (
	// A region is evacuated only if less than this much of it is live.
	mostLive = regionSize * 5 / 8
	// Less surplus than this is not worth a pass over the heap.
	leastSurplus = 16 << 20
	// A pause copies about batchBytes, and scans at most batchCards, for each millisecond of its goal.
	batchBytes = 64 << 10
	batchCards = 4 << 10
	// Between two Mixed pauses, the program runs for this many times as long.
	evacuationRest = 4
)

// batch is the regions of one Mixed pause.
type batch struct {
	regions []mem.Region // from one object's start to another's end
	live    int
	cards   []layout.NarrowRef
	dropped bool
}

// member is a region's place in the plan. Its batch is nil if it stays.
type member struct {
	batch *batch
	// Below first is the end of an object of the region before. When that has moved, others can take its place.
	first layout.NarrowRef
}

// evacuation is the plan of one cycle.
type evacuation struct {
	heap      *Heap
	spareRoom int
	goalMs    int

	live     []int32 // the marked bytes in each region, until the plan is made
	byRegion []member
	batches  []*batch // those to come
	changes  []mem.Region
	resumeAt time.Time
}

func newEvacuation(h *Heap, spareRoom int) *evacuation {
	return &evacuation{heap: h, spareRoom: spareRoom, goalMs: max(int(h.sizing.pauseGoal.Milliseconds()), 1)}
}

// measure counts the live bytes of the next regions.
func (e *evacuation) measure(start, end mem.Addr) {
	for ; start < end; start += regionSize {
		e.live = append(e.live, int32(e.heap.tables.markedBytes(start, min(start+regionSize, end))))
	}
}

// plan chooses among the regions below end, and reports whether it has chosen any.
func (e *evacuation) plan(end mem.Addr) bool {
	h := e.heap
	stressed, surplus := h.stressEvery > 0, -e.spareRoom
	var candidates []int
	for i, live := range e.live[:(end-h.old.start)/regionSize] {
		if live > 0 {
			surplus += regionSize - int(live)
		}
		if live > 0 && (live < mostLive || stressed && i%4 == 0) {
			candidates = append(candidates, i)
		}
	}
	if !stressed && surplus < max(e.spareRoom/2, leastSurplus) {
		return false
	}
	slices.SortFunc(candidates, func(a, b int) int { return cmp.Compare(e.live[a], e.live[b]) })
	chosen := 0
	for ; chosen < len(candidates) && (surplus > 0 || stressed); chosen++ {
		surplus -= regionSize - int(e.live[candidates[chosen]])
	}
	slices.Sort(candidates[:chosen]) // neighbours refer to each other, and their memory joins up
	e.byRegion = make([]member, len(e.live))
	for _, i := range candidates[:chosen] {
		e.addRegion(i)
	}
	return len(e.batches) > 0
}

func (e *evacuation) addRegion(i int) {
	walker, first := e.heap.markedWalker(), e.heap.old.start+mem.Addr(i)*regionSize
	start, end := walker.boundary(first), walker.boundary(first+regionSize)
	if start >= first+regionSize || end > first+regionSize+minSpan {
		return // it is part of a large object
	}
	if n := len(e.batches); n == 0 || e.batches[n-1].live >= e.goalMs*batchBytes {
		e.batches = append(e.batches, &batch{})
	}
	b := e.batches[len(e.batches)-1]
	b.regions = append(b.regions, mem.Region{Start: start, Size: int(end - start)})
	b.live += int(e.live[i]) + regionSize/64 // even an empty region takes some time
	e.byRegion[i] = member{b, narrow(start)}
}

// batchOf returns the batch that will move an object, or nil.
func (e *evacuation) batchOf(ref layout.NarrowRef) *batch {
	if i := uint((ref - narrow(e.heap.old.start)) >> (regionShift - layout.RefShift)); i < uint(len(e.byRegion)) && ref >= e.byRegion[i].first {
		return e.byRegion[i].batch
	}
	return nil
}

// remember adds to the remembered sets what some cards refer to.
func (e *evacuation) remember(walker *oldWalker, start, end mem.Addr) {
	var own *batch
	note := func(slot mem.Addr) {
		if b := e.batchOf(*model.NarrowAt(slot)); b != nil && b != own {
			e.rememberSlot(b, slot)
		}
	}
	for object := range walker.objects(start, end) {
		own = e.batchOf(narrow(object))
		e.heap.eachSlotWithin(object, start, end, note)
	}
}

func (e *evacuation) rememberSlot(b *batch, slot mem.Addr) {
	card := narrow(slot &^ (cardSize - 1))
	switch n := len(b.cards); {
	case b.dropped || n > 0 && b.cards[n-1] == card:
	case n == e.goalMs*batchCards:
		b.cards, b.dropped = nil, true
	default:
		b.cards = append(b.cards, card)
	}
}

// rememberChanges deals with what young collections have reported. The world is stopped.
func (e *evacuation) rememberChanges() {
	walker := e.heap.oldWalker()
	for _, changed := range e.changes {
		e.remember(walker, changed.Start&^(cardSize-1), min(changed.End(), e.heap.old.top))
	}
	e.changes = e.changes[:0]
}

func (e *evacuation) hasRested() bool { return time.Now().After(e.resumeAt) }

// evacuateBatch is a Mixed pause. Eden is empty. It reports whether there are more to come.
func (e *evacuation) evacuateBatch(pins []mem.Region) (more bool) {
	h, b, start := e.heap, e.batches[0], time.Now()
	if room := 2*b.live + copyBufferSize; h.edenRoom() < room || !h.commitOld(room) {
		return false
	}
	isPinned := func(r mem.Region) bool { return len(within(pins, r.Start, r.End())) > 0 }
	if !b.dropped && !slices.ContainsFunc(b.regions, isPinned) {
		e.update(b, e.copyOut(b))
		for _, r := range b.regions {
			if h.stressEvery > 0 {
				poison(r.Start, r.End())
			}
			h.free.add(r.Start, r.End())
		}
	}
	for _, r := range b.regions {
		e.byRegion[(r.Start-h.old.start)/regionSize] = member{}
	}
	e.batches[0], e.batches = nil, e.batches[1:]
	e.resumeAt = time.Now().Add(evacuationRest * time.Since(start))
	return len(e.batches) > 0
}

// copyOut copies a batch's objects, forwards them, and returns the copies.
func (e *evacuation) copyOut(b *batch) (copies []mem.Addr) {
	h := e.heap
	walker, to := h.oldWalker(), promoter{heap: h, shared: &scavenge{cardsScanned: true}}
	for _, r := range b.regions {
		for object := walker.next(r.Start, r.End()); object < r.End(); {
			size := sizeOf(object, metadataOf(h.base, object))
			moved := to.allocate(size)
			copy(moved.Bytes(int(size)), object.Bytes(int(size)))
			h.tables.noteStart(moved, moved+size)
			*object.U64() = forwardingHeader(moved)
			copies, object = append(copies, moved), walker.next(object+size, r.End())
		}
	}
	to.end()
	return copies
}

// update makes everything refer to the copies of a batch's objects.
func (e *evacuation) update(b *batch, copies []mem.Addr) {
	h := e.heap
	forward := func(slot *layout.NarrowRef) {
		if e.batchOf(*slot) == b {
			*slot = forwardedTo(*widen(h.base, *slot).U64())
		}
	}
	forwardSlot := func(slot mem.Addr) { forward(model.NarrowAt(slot)) }
	h.VisitRoots(model.AllRoots, forward)
	for object := range h.from.youngObjects(h.base) {
		h.eachSlot(object, forwardSlot)
	}
	walker := h.oldWalker()
	for _, card := range b.cards {
		start := widen(h.base, card)
		end := min(start+cardSize, h.old.top)
		for object := range walker.objects(start, end) {
			h.eachSlotWithin(object, start, end, forwardSlot)
		}
	}
	// A copy is on other cards than its original, for the young collector and for later batches.
	updateCopy := func(slot mem.Addr) {
		forwardSlot(slot)
		if ref := *model.NarrowAt(slot); h.isYoung(ref) {
			model.MarkCard(h.base, slot)
		} else if later := e.batchOf(ref); later != nil {
			e.rememberSlot(later, slot)
		}
	}
	for _, object := range copies {
		h.eachSlot(object, updateCopy)
	}
}
