package gc

import (
	"time"
)

// CollectionStart describes a pause that is about to run.
type CollectionStart struct {
	// Old says that it is a full collection, or starts a cycle.
	Old bool
	// LastResort says that OutOfMemoryError follows if this one does not make room.
	LastResort bool
}

// Kind is a kind of collection. Each pause is of exactly one of the first three.
type Kind uint8

// The kinds of collection.
const (
	Young Kind = iota
	Full
	// CyclePause is a young collection that also starts, advances or ends a cycle.
	CyclePause
	// Cycle is a whole concurrent collection of the old space, which is no pause.
	Cycle
)

// Collection describes one collection.
type Collection struct {
	Kind          Kind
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

func (s *Sizes) young() int64 { return s.Eden.Used + s.Survivor.Used }

// Sizes returns the present ones. Any goroutine may call it.
func (h *Heap) Sizes() Sizes {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sizes()
}

func (h *Heap) sizes() Sizes {
	h.notePeaks()
	return Sizes{h.stats.Eden, h.stats.Survivor, h.stats.Old, h.stats.Max, h.space.MetadataUsed()}
}

// finished counts a collection that has just ended, and describes it.
func (h *Heap) finished(kind Kind, cause string, start time.Time, before Sizes) Collection {
	counts, workers := h.count(kind, start), h.workers
	if kind == Cycle {
		workers = h.concurrentWorkers
	}
	after := h.sizes()
	return Collection{
		Kind: kind, Number: counts.Count, Cause: cause, Start: start, End: counts.LastEnd,
		Workers: workers, TenuringAge: int(h.tenuring.age),
		Before: before, After: after, UsedBefore: before.young() + before.Old.Used, UsedAfter: after.young() + after.Old.Used,
	}
}

// report follows the Cleanup pause's own.
func (c *cycle) report() {
	done := c.heap.finished(Cycle, c.cause, c.started, c.before)
	c.log(&done)
	c.heap.CycleEnded.Publish(done)
}

// Workers returns how many threads a pause can call on.
func (h *Heap) Workers() int { return h.workers }

// ConcurrentWorkers returns how many threads a cycle has, or 0 if there are no cycles.
func (h *Heap) ConcurrentWorkers() int { return h.concurrentWorkers }
