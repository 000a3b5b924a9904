package gc

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// The second half of a cycle turns the mark bits into free memory. It goes through the old space a region
// at a time, once for each stage, and one thread at a time does a step. The sweep itself reads no object: every
// word of a live one is marked, so each run of unmarked words is free, and joins the free list at once.

const (
	regionShift = 18
	regionSize  = 1 << regionShift
	// Reading or clearing mark bits, and releasing pages, get through this much in a step.
	quickStep = 16 * regionSize
)

type stage int32

const (
	planning    stage = iota // which regions to evacuate
	sweeping                 // dead objects into the free list
	remembering              // the references into those regions
	unmarking                // for the next cycle
	evacuating               // in pauses
	releasing                // free pages that the heap will not need soon
	finished
)

// sweep is the second phase of a cycle.
type sweep struct {
	*cycle
	// The marks hold below end. Dead objects remain from swept to there.
	swept, end mem.Addr
	garbage    int // the bytes of those; Heap.mu guards it

	stage atomic.Int32
	mu    invariant.Mutex[invariant.Sweeping] // held for a step
	at    mem.Addr                            // how far the stage has come
	holes holeSet
	// evacuation is nil once it is known that no more regions will be evacuated.
	evacuation *evacuation
}

func newSweep(c *cycle) *sweep {
	h := c.heap
	h.free.clear() // it is all unmarked, so it will be found again, with its dead neighbours
	return &sweep{
		cycle: c, swept: h.old.start, end: h.old.top, at: h.old.start, garbage: h.old.used() - h.occupied,
		evacuation: newEvacuation(h, h.spareRoom(c.shrink)),
	}
}

func (s *sweep) now() stage { return stage(s.stage.Load()) }

func (s *sweep) begin(next stage) {
	h := s.heap
	if s.evacuation == nil && (next == remembering || next == evacuating) {
		next++
	}
	s.at = h.old.start
	if next == releasing {
		s.at = h.firstSurplusPage(s.shrink)
	}
	s.stage.Store(int32(next))
}

// step reports whether there was anything that it could do.
func (s *sweep) step() bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	h, now := s.heap, s.now()
	switch now {
	case planning:
		s.evacuation.measure(s.next(quickStep))
	case sweeping:
		s.sweepRegion(s.next(regionSize))
	case remembering:
		start, end := s.next(regionSize / 2)
		s.evacuation.remember(h.markedWalker(), start, end)
	case unmarking:
		h.tables.releaseMarks(s.next(16 * quickStep))
	case releasing:
		s.at = h.releaseSpan(s.at, s.end)
	case evacuating, finished:
		return false
	}
	if s.at >= s.end {
		if now == planning && !s.evacuation.plan(s.end) {
			s.evacuation = nil
		}
		s.begin(now + 1)
	}
	return true
}

func (s *sweep) next(size mem.Addr) (start, end mem.Addr) {
	start, s.at = s.at, min(s.at+size, s.end)
	return start, s.at
}

func (s *sweep) sweepRegion(start, end mem.Addr) {
	h := s.heap
	// Nothing new may go into a region that is to be evacuated.
	closed := s.evacuation != nil && s.evacuation.batchOf(narrow(end)-1) != nil
	var spans []mem.Region
	dead := 0
	for at := h.tables.nextMark(start, end, false); at < end; {
		live := h.tables.nextMark(at, end, true)
		if h.stressEvery > 0 {
			poison(at, live)
		}
		if !closed && (at == start || live-at >= minSpan) { // the first may continue a span
			spans = append(spans, mem.Region{Start: at, Size: int(live - at)})
		} else if h.tables.fill(at, live); !closed {
			s.holes.add(at, live)
		}
		dead += int(live - at)
		at = h.tables.nextMark(live, end, false)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, span := range spans {
		h.free.add(span.Start, span.End())
	}
	h.free.adopt(&s.holes)
	s.swept, s.garbage = end, s.garbage-dead
}

func (s *sweep) wantsPause(urgent bool) bool {
	return s.now() == finished || s.now() == evacuating && (urgent || s.evacuation.hasRested())
}

// advance is the sweep's part in a young collection. It returns the name of what it has done, if anything.
func (s *sweep) advance(p *pause) string {
	h := s.heap
	if s.evacuation != nil && s.now() != planning {
		s.evacuation.rememberChanges()
	}
	if !s.wantsPause(p.urgent) {
		return ""
	}
	if s.now() == finished {
		s.cycle.end()
		return cleanupPause
	}
	if more := s.evacuation.evacuateBatch(p.pins); !more || h.occupied >= h.sizing.trigger() && h.stressEvery == 0 {
		s.evacuation, s.at = nil, h.surplusStart(s.shrink)
		s.stage.Store(int32(releasing))
	}
	return evacuatePause
}

// spareRoom is how much free memory the old space should keep.
func (h *Heap) spareRoom(shrink bool) int {
	if shrink {
		return max(h.sizing.initial-h.occupied, 0)
	}
	return max(h.sizing.oldLimit()-h.occupied, 0)
}

func (h *Heap) firstSurplusPage(shrink bool) mem.Addr {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.surplusStart(shrink)
}

// surplusStart returns the address above which the spans are beyond the spare room. Allocation takes the lowest first.
func (h *Heap) surplusStart(shrink bool) mem.Addr {
	wanted := max(h.spareRoom(shrink)-h.free.holeBytes, 0)
	for _, span := range h.free.spans {
		if span.Size > wanted {
			return span.Start + mem.Addr(wanted)
		}
		wanted -= span.Size
	}
	return h.old.top
}

// releaseSpan gives the system some pages of the first span that reaches above an address. It returns where to go on, or end.
func (h *Heap) releaseSpan(at, end mem.Addr) mem.Addr {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := h.free.spansBelow(at)
	if i > 0 && h.free.spans[i-1].End() > at {
		i--
	}
	if i == len(h.free.spans) {
		return end
	}
	span := h.free.spans[i]
	at = max(at, span.Start+wordSize) // the filler's header stays
	stop := min((at+quickStep)&^(hugePage-1), span.End())
	if first, last := mem.AlignUp(at, mem.PageSize), stop&^(mem.PageSize-1); first < last {
		h.old.release(mem.Region{Start: first, Size: int(last - first)})
	}
	return stop
}
