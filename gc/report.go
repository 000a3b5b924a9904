package gc

import (
	"time"
)

// CollectionStart describes a collection that is about to run.
type CollectionStart struct {
	Full bool
	// LastResort says that OutOfMemoryError follows if this one does not make room.
	LastResort bool
}

// Collection describes one collection.
type Collection struct {
	Full          bool
	Number        int64 // among those of its kind, from 1
	Cause         string
	Start, End    time.Time
	Workers       int // that it could call on
	TenuringAge   int
	Before, After Sizes
	// UsedBefore and UsedAfter are the bytes in use in the whole heap.
	UsedBefore, UsedAfter int64
}

// Sizes is how full each space is at one moment.
type Sizes struct {
	Eden, Survivor, Old Pool
	Max, Metadata       int64
}

// Sizes returns the present ones. Any goroutine may call it.
func (h *Heap) Sizes() Sizes {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notePeaks()
	return h.sizes()
}

// sizes comes after notePeaks.
func (h *Heap) sizes() Sizes {
	return Sizes{h.stats.Eden, h.stats.Survivor, h.stats.Old, h.stats.Max, h.space.MetadataUsed()}
}

// report comes after count.
func (h *Heap) report(k kind, p *pause, start time.Time, before Sizes, usedBefore int64) {
	counts := &h.stats.Young
	if k != young {
		counts = &h.stats.Full
	}
	h.Collected.Publish(Collection{
		Full: k != young, Number: counts.Count, Cause: p.cause, Start: start, End: counts.LastEnd,
		Workers: h.workers, TenuringAge: int(h.tenuring.age),
		Before: before, After: h.sizes(), UsedBefore: usedBefore, UsedAfter: int64(h.used()),
	})
}

// Workers returns how many threads a collection can call on.
func (h *Heap) Workers() int { return h.workers }
