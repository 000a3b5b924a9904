package gc

import (
	"cmp"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const (
	firstEden     = 4 << 20
	usualMaxEden  = 256 << 20 // only a very large heap, or -Xmn, gives more
	survivorRatio = 4         // of eden to each survivor space
	minHeadroom   = 48 << 20  // how far the old space may always grow between full collections

	// Eden doubles or halves to keep young pauses between these shares of the time.
	growShare, shrinkShare = 0.02, 0.002
	// From this size on it outgrows the processor's cache, and takes a higher share to double.
	cachedEden, growShareUncached = 16 << 20, 0.05
	// The old space gets twice the headroom while full pauses take more than this share.
	costlyFullShare = 0.05

	// The heap counts as full when a collection cannot free one part in this
	// many. Going on would mean collecting all the time.
	minFreePart = 64

	idleAfter = 5 * time.Second
)

func nurserySize(eden int) int { return eden + 2*eden/survivorRatio }

func edenSize(nursery int) int { return nursery / (survivorRatio + 2) * survivorRatio }

// geometry is the bytes of addresses that each space has.
type geometry struct{ old, eden, survivor int }

func newGeometry(o *options.Options) geometry {
	heap := int(o.MaxHeap)
	old := heap + reserveSize(heap)
	eden := max(min(heap/4, usualMaxEden), heap/16)
	if o.NurserySize > 0 {
		eden = edenSize(int(o.NurserySize))
	}
	// All that follows takes less than twice eden, beyond the old space and some rounding.
	eden = max(min(eden, (model.MaxHeapReserve-old)/2-8*hugePage), hugePage)
	// Promotion leaves gaps at the ends of its buffers.
	gaps := nurserySize(eden)/8 + maxWorkers*copyBufferSize
	return geometry{
		old:      mem.AlignUp(old+gaps, hugePage),
		eden:     mem.AlignUp(eden, hugePage),
		survivor: mem.AlignUp(eden/survivorRatio, hugePage),
	}
}

// total includes a last page, for the copiers' root slots.
func (g geometry) total() int { return g.old + g.eden + 2*g.survivor + mem.PageSize }

// sizing decides how large eden is, and how far the old space grows before it is collected.
type sizing struct {
	max, initial     int
	minEden, maxEden int
	fixedNursery     bool

	eden     int // the size that the young pauses suggest
	live     int // after the last full collection
	headroom int

	youngShare          float64 // a moving average
	lastYoung, lastFull time.Time
}

func newSizing(o *options.Options, g geometry) sizing {
	s := sizing{max: int(o.MaxHeap), initial: int(o.InitialHeap), maxEden: g.eden, headroom: minHeadroom}
	s.minEden = min(max(firstEden, s.initial/8), g.eden)
	if o.NurserySize > 0 {
		s.minEden = min(max(edenSize(int(o.NurserySize)), maxBufferSize), g.eden)
		s.maxEden, s.fixedNursery = s.minEden, true
	}
	s.eden = s.minEden
	return s
}

// StartingSizes returns the sizes that a heap with the options o starts with.
func StartingSizes(o *options.Options) options.Sizes {
	s := newSizing(o, newGeometry(o))
	nursery := nurserySize(s.edenNow())
	return options.Sizes{
		InitialHeap: cmp.Or(o.InitialHeap, int64(nursery)), InitialNursery: int64(nursery), MaxNursery: int64(nurserySize(s.maxEden)),
	}
}

// edenNow is the eden that the live data leaves room for.
func (s *sizing) edenNow() int {
	room := max(s.max-s.live, 0)
	if s.fixedNursery {
		return min(s.eden, edenSize(room-room/8))
	}
	return min(s.eden, room/4)
}

// oldLimit is the size beyond which the old space is due for collection.
func (s *sizing) oldLimit() int {
	nursery := nurserySize(s.edenNow())
	return min(max(s.live+s.headroom, s.initial-nursery), s.max-nursery)
}

func (s *sizing) afterYoung(start, end time.Time) {
	share := float64(end.Sub(start)) / float64(end.Sub(s.lastYoung)+1)
	s.youngShare, s.lastYoung = (s.youngShare+share)/2, end
	busy := growShare
	if s.eden >= cachedEden {
		busy = growShareUncached
	}
	switch {
	case min(share, s.youngShare) > busy:
		s.eden = min(max(s.edenNow()*2, s.eden), s.maxEden)
	case s.youngShare < shrinkShare:
		s.eden = max(s.eden/2, s.minEden)
		s.youngShare *= 2
	}
}

// afterFull takes the live bytes, and the size of the allocation that brought the collection about.
func (s *sizing) afterFull(live, request int, start, end time.Time) {
	s.live, s.headroom = live, max(live, minHeadroom)
	if float64(end.Sub(start)) > costlyFullShare*float64(end.Sub(s.lastFull)) {
		s.headroom = max(2*live, minHeadroom)
		// Large objects that come this often may well die young, if eden is large enough to take them.
		if eden := mem.AlignUp(2*largeObjectPart*request, hugePage); eden <= s.maxEden {
			s.eden = max(s.eden, eden)
		}
	}
	s.lastYoung, s.lastFull = end, end
}

// applySizes sets the limits of the spaces while eden is empty, and gives back
// the memory beyond them.
func (h *Heap) applySizes() {
	s := &h.sizing
	eden := max(min(s.edenNow(), s.max-h.old.used()-h.from.used()), 0) &^ (wordSize - 1)
	h.eden.end = min(h.eden.start+mem.Addr(eden), h.eden.reserved.End())
	h.from.end = h.from.start + mem.Addr(eden/survivorRatio)
	h.to.end = h.to.start + mem.Addr(eden/survivorRatio)
	h.old.end = h.old.start + mem.Addr(min(s.oldLimit(), s.max-eden-h.from.used()))
	for _, a := range h.spaces() {
		a.releaseAbove(a.end)
	}
}

func (h *Heap) spaces() [4]*heapSpace { return [...]*heapSpace{&h.old, &h.eden, h.from, h.to} }

// watchForIdleness arranges to give back all free pages unless a collection comes soon.
func (h *Heap) watchForIdleness() {
	if h.idle == nil {
		h.idle = time.AfterFunc(idleAfter, h.releaseFreePages)
	} else {
		h.idle.Reset(idleAfter)
	}
}

func (h *Heap) releaseFreePages() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		for _, a := range h.spaces() {
			a.releaseAbove(a.top)
		}
		h.tables.releaseMarks()
	}
}
