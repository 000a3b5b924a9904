package gc

import (
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/thread"
)

// kind is a kind of collection.
type kind uint8

const (
	young kind = iota
	full
	lastResort // a full collection that clears soft references
)

const allocationFailure = "Allocation Failure"

// pause is one stop of the world.
type pause struct {
	cause    string
	stopping time.Duration // from the request until every thread had stopped
	// request is the size of the allocation that waits, for which sizing leaves room.
	request int
}

// Collect runs a full collection.
func (h *Heap) Collect(t *thread.Thread, cause string) {
	h.stopWorld(t, cause, func(p *pause) { h.collect(full, p) })
}

func (h *Heap) stopWorld(t *thread.Thread, cause string, f func(*pause)) {
	asked := time.Now()
	t.StopTheWorld(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		f(&pause{cause: cause, stopping: time.Since(asked)})
	})
}

// collectAndTake tries a young, a full and a last-resort collection in turn. It takes the memory before
// the world resumes, so that no other thread can get there first.
func (h *Heap) collectAndTake(t *thread.Thread, size, buffer int) (g block) {
	h.stopWorld(t, allocationFailure, func(p *pause) {
		if g = h.take(size, buffer); g.Size > 0 {
			return // another thread has collected meanwhile
		}
		if h.isLarge(size) {
			p.cause = "Large Allocation"
		} else if h.old.free() > 0 {
			h.collect(young, p)
			if g = h.take(size, buffer); g.Size > 0 {
				return
			}
		}
		p.request = size
		for k := full; k <= lastResort; k++ {
			h.collect(k, p)
			if h.hasRoomFor(size) {
				if g = h.take(size, buffer); g.Size == 0 {
					g = h.takeOld(size)
				}
				return
			}
		}
		g = h.takeReserve(t, size)
	})
	return g
}

// hasRoomFor reports, after a full collection, whether the heap can take an object.
func (h *Heap) hasRoomFor(size int) bool {
	return h.old.used()+size <= h.sizing.max-h.sizing.max/minFreePart
}

// collect runs one collection. The world is stopped.
func (h *Heap) collect(k kind, p *pause) {
	invariant.WorldStopped()
	h.Collecting.Publish(CollectionStart{Full: k != young, LastResort: k == lastResort})
	entry := h.logStart(k, p)
	start := time.Now()
	for t := range h.threads.All() {
		h.Retire(t)
	}
	h.threads.DeflateMonitors()
	h.notePeaks()
	before, sizes := h.occupancy(), h.sizes()
	if h.stressEvery > 0 {
		h.verify("before")
	}
	if k == young {
		h.scavenge()
		h.sizing.afterYoung(start, time.Now())
	} else {
		entry.phase("Phase 1: Mark live objects", func() { h.mark(k == lastResort) })
		entry.phase("Phase 2: Compact", h.compact)
		h.interned.shrink(&h.space.Weak)
		live := h.old.used()
		if h.hasRoomFor(p.request) {
			live += p.request
		}
		h.sizing.afterFull(live, p.request, start, time.Now())
	}
	h.threads.SweepVirtual(h.used(), h.Objects)
	h.applySizes()
	h.exhausted = k != young && !h.hasRoomFor(0)
	h.noteReserve()
	if k == young {
		h.prefault(h.old.used() - before.old)
	}
	if h.stressEvery > 0 {
		h.verify("after")
	}
	h.advanceSoftClock()
	h.pending.wakeWaiters()
	h.watchForIdleness()
	took := time.Since(start)
	h.count(k, took)
	entry.end(before, sizes, took)
	h.report(k, p, start, sizes, int64(before.young+before.old))
	p.stopping = 0
}

// emptyNursery frees eden and the survivor space that a collection has copied from.
func (h *Heap) emptyNursery() {
	if h.stressEvery > 0 {
		poison(h.from.start, h.from.top)
		poison(h.eden.start, h.eden.top)
		// Eden moves on, so that a stale reference points at poison for a while.
		h.eden.start = h.eden.top
		if h.eden.start > h.eden.reserved.Start+hugePage/2 {
			h.eden.start = h.eden.reserved.Start
		}
	}
	h.eden.top, h.from.top = h.eden.start, h.from.start
}
