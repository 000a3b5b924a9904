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
	minHeadroom   = 48 << 20  // how far the old space may always grow beyond its live data

	// Without cycles, the old space gets twice the headroom while full pauses take more than this share.
	costlyFullShare = 0.05

	// The heap counts as full when a collection cannot free one part in this
	// many. Going on would mean collecting all the time.
	minFreePart = 64
)

func nurserySize(eden int) int { return eden + 2*eden/survivorRatio }

func edenSize(nursery int) int { return nursery / (survivorRatio + 2) * survivorRatio }

// geometry is the bytes of addresses that each space has.
type geometry struct {
	old, eden, survivor int
	slack               int // how far the top of the old space may go beyond -Xmx
}

func newGeometry(o *options.Options) geometry {
	heap := int(o.MaxHeap)
	old := heap + reserveSize(heap)
	eden := max(min(heap/4, usualMaxEden), heap/16)
	if o.NurserySize > 0 {
		eden = edenSize(int(o.NurserySize))
	}
	// All that follows takes less than four times eden, beyond the old space and some rounding.
	eden = max(min(eden, (model.MaxHeapReserve-old)/4-8*hugePage), hugePage)
	// Promotion leaves gaps at the ends of its buffers, and may be unable to use the spans that make room for eden.
	gaps := nurserySize(eden)/8 + maxWorkers*copyBufferSize
	return geometry{
		old:      mem.AlignUp(old+gaps+nurserySize(eden), hugePage),
		slack:    nurserySize(eden),
		eden:     mem.AlignUp(eden, hugePage),
		survivor: mem.AlignUp(eden/survivorRatio, hugePage),
	}
}

// total includes a last page, for the copiers' root slots.
func (g geometry) total() int { return g.old + g.eden + 2*g.survivor + mem.PageSize }

// sizing decides how large eden is (nursery.go), and how far the old space grows before it is collected.
type sizing struct {
	edenPolicy
	max, softMax, initial, slack int

	live     int // as the last marking found it
	headroom int
	pace     pace
	lastFull time.Time
}

func newSizing(o *options.Options, g geometry) sizing {
	s := sizing{
		max: int(o.MaxHeap), softMax: int(cmp.Or(o.Diagnostics.SoftMaxHeap, o.MaxHeap)), initial: int(o.InitialHeap), slack: g.slack,
		edenPolicy: edenPolicy{maxEden: g.eden, pauseGoal: cmp.Or(o.GC.PauseGoal, defaultPauseGoal), strictGoal: o.GC.PauseGoal > 0},
		headroom:   minHeadroom, pace: pace{cost: firstNanosPerByte, duration: firstNanosPerByte},
	}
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
		PauseGoal: s.pauseGoal,
	}
}

// edenNow is the eden that the live data leaves room for.
func (s *sizing) edenNow() int {
	room := max(s.max-s.live, 0)
	if s.fixedNursery {
		return min(s.eden, edenSize(room-room/8))
	}
	return min(s.eden, room/4, max((s.softMax-s.live)/4, firstEden))
}

// hardLimit is the size beyond which the old space takes room from eden.
func (s *sizing) hardLimit() int { return s.max - nurserySize(s.edenNow()) }

// oldLimit is the size beyond which the old space is due for collection.
func (s *sizing) oldLimit() int {
	nursery := nurserySize(s.edenNow())
	// Live data comes before the soft maximum, and needs some room, or there would be nothing but cycles.
	soft := max(s.softMax-nursery, s.live+s.live/8+firstEden)
	return min(max(s.live+s.headroom, s.initial-nursery), soft, s.max-nursery)
}

// SetSoftMax changes the size that the heap tries to stay within; 0 is its maximum. Any goroutine may call it.
func (h *Heap) SetSoftMax(bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sizing.softMax = min(cmp.Or(int(bytes), h.sizing.max), h.sizing.max)
}

// noteLive takes the live bytes that a marking has found, of those that were occupied.
func (s *sizing) noteLive(live, occupied int) {
	s.promotedDie = 4*(occupied-live) > occupied-s.live
	s.live = live
}

// afterFull follows noteLive.
func (s *sizing) afterFull(start, end time.Time) {
	s.headroom = max(s.live, minHeadroom)
	if float64(end.Sub(start)) > costlyFullShare*float64(end.Sub(s.lastFull)) {
		s.headroom = max(2*s.live, minHeadroom)
	}
	s.lastYoung, s.lastFull = end, end
}

// edenRoom is the most that eden could hold, and have promoted.
func (h *Heap) edenRoom() int {
	s := &h.sizing
	return min(s.max-h.footprint(), s.max+s.slack-h.old.used()) - h.from.used()
}

// commitFor commits an eden, and all that a collection of it could copy into. The old space
// comes first, since it can use later what a smaller eden does not need.
func (h *Heap) commitFor(eden int) bool {
	return h.commitOld(eden) && h.eden.commitTo(h.eden.start+mem.Addr(eden)) && h.to.commitTo(h.to.start+mem.Addr(eden/survivorRatio))
}

// commitOld commits room in the old space for the survivors and some bytes more.
func (h *Heap) commitOld(bytes int) bool {
	for _, a := range h.nursery() {
		for _, pin := range a.obstacles {
			bytes += pin.Size
		}
	}
	bytes += h.from.used()
	return h.old.commitTo(min(h.old.top+mem.Addr(bytes+bytes/8+h.workers*copyBufferSize+2*hugePage), h.old.reserved.End()))
}

// applySizes sets the limits of the spaces while eden is empty, and gives back
// the memory beyond them.
func (h *Heap) applySizes() {
	s := &h.sizing
	eden := max(min(s.edenNow(), h.edenRoom()), 0) &^ (wordSize - 1)
	for eden > 0 && !h.commitFor(eden) {
		if eden = eden / 2 &^ (maxBufferSize - 1); eden < firstEden/4 {
			eden = 0 // the heap is as good as full
		}
	}
	h.eden.end = h.eden.start + mem.Addr(eden)
	for _, pin := range h.eden.obstacles {
		if eden > 0 && pin.Start < h.eden.end {
			h.eden.end += mem.Addr(pin.Size)
		}
	}
	h.eden.end = min(h.eden.end, h.eden.reserved.End())
	h.from.end = h.from.start + mem.Addr(eden/survivorRatio)
	h.to.end = h.to.start + mem.Addr(eden/survivorRatio)
	h.old.end = h.old.start + mem.Addr(max(min(s.oldLimit(), s.max-eden-h.from.used()), 0))
	h.old.releaseAbove(max(h.old.end, h.old.top+4*hugePage)) // what prefault has mapped stays
	for _, a := range h.nursery() {
		a.releaseAbove(a.end)
	}
}
