package gc

import (
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// scope is how much a pause collects.
type scope uint8

const (
	young scope = iota
	full
	lastResort // a full collection that clears soft references
)

const (
	allocationFailure = "Allocation Failure"
	largeAllocation   = "Large Allocation"
)

// pause is one stop of the world.
type pause struct {
	by       *thread.Thread
	cause    string
	stopping time.Duration // from the request until every thread had stopped
	// request is the size of the allocation that waits for room in the old space.
	request int
	pins    []mem.Region

	// These are for a young collection.
	cycle     *cycleRequest
	tenureAll bool
	urgent    bool // a thread waits for the cycle to end
}

// Collect runs a full collection.
func (h *Heap) Collect(t *thread.Thread, cause string) {
	h.stopWorld(t, cause, func(p *pause) { h.collect(full, p) })
}

func (h *Heap) stopWorld(t *thread.Thread, cause string, f func(*pause)) {
	asked := time.Now()
	t.StopForCollection(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.emptyInternCache()
		f(&pause{by: t, cause: cause, stopping: time.Since(asked)})
	})
}

// collectAndTake tries in turn a young collection, the rest of the cycle under way, one more cycle, a full collection and
// the last resort. It takes the memory before the world resumes, so that no other thread can get there first.
func (h *Heap) collectAndTake(t *thread.Thread, size, buffer int) (g block) {
	waits := 2
	if t.StopsWorld() || size > h.sizing.max {
		waits = 0
	}
	for {
		var awaited *cycle
		h.stopWorld(t, allocationFailure, func(p *pause) {
			if g = h.take(size, buffer); g.Size > 0 {
				return // another thread has collected meanwhile
			}
			earlier, large := h.cycle, h.isLarge(size)
			if large {
				p.cause, p.request = largeAllocation, size
				h.sizing.noteLarge(size, time.Now())
			}
			if !h.fullDue && (h.concurrent || !large) {
				if g = h.collectYoungAndTake(p, size, buffer); g.Size > 0 {
					return
				}
				if h.cycle != nil && waits > 0 {
					if awaited, waits = h.cycle, waits-1; awaited != earlier {
						waits = 0 // it will find all that is dead now
					}
					return
				}
			}
			g = h.collectFullAndTake(t, p, size, buffer)
		})
		if awaited == nil {
			return g
		}
		awaited.finish(t)
	}
}

func (h *Heap) collectYoungAndTake(p *pause, size, buffer int) block {
	earlier := h.cycle
	h.collect(young, p)
	switch {
	case h.concurrent && h.isOutOfRoom():
		return block{}
	case h.isLarge(size) && h.cycle != earlier:
		return h.takeLarge(size) // a new cycle's runway is too short for a very large object
	}
	g := h.take(size, buffer)
	if g.Size == 0 && !h.isLarge(size) && len(p.pins) > 0 { // it fits between no two of them
		g = h.takeLarge(size)
	}
	return g
}

func (h *Heap) collectFullAndTake(t *thread.Thread, p *pause, size, buffer int) (g block) {
	p.request = size
	for s := full; s <= lastResort; s++ {
		if h.collect(s, p); !h.hasRoomFor(size) || h.eden.committed() == 0 && !h.isLarge(size) {
			continue
		}
		if g = h.take(size, buffer); g.Size == 0 && size <= h.edenRoom() {
			g = h.takeOld(size)
			h.applySizes()
		}
		if g.Size > 0 {
			return g
		}
	}
	return h.takeReserve(t, size)
}

// hasRoomFor reports, after a collection of the old space, whether the heap can take an object.
func (h *Heap) hasRoomFor(size int) bool {
	return h.occupied+size <= h.sizing.max-h.sizing.max/minFreePart
}

// collect runs one collection. The world is stopped.
func (h *Heap) collect(s scope, p *pause) {
	invariant.WorldStopped()
	if s != young {
		h.FullStarting.Publish(p.by)
		defer h.FullEnded.Publish(p.by)
	}
	h.Collecting.Publish(CollectionStart{Old: s != young || h.willStartCycle(p, h.lastPromoted), LastResort: s == lastResort})
	entry := h.logStart(s, p)
	cycle, promoted := h.cycle, 0
	for t := range h.threads.All() {
		h.Retire(t)
		t.AllocatedBefore = t.Allocated.Load()
	}
	for _, a := range h.nursery() {
		for len(a.obstacles) > 0 {
			a.passObstacle()
		}
	}
	p.pins = h.pinned()
	if h.stressEvery > 0 {
		h.verify("before")
	}
	if s == young {
		promoted = h.collectYoung(p, entry)
	} else {
		h.collectFull(p, entry, s == lastResort)
	}
	h.threads.SweepVirtual(h.used(), h.Objects)
	h.applySizes()
	h.exhausted = s != young && !h.hasRoomFor(0)
	h.noteReserve()
	h.prefault(promoted)
	if h.cycle != nil {
		h.cycle.reschedule(promoted)
	}
	if h.stressEvery > 0 {
		h.verify("after")
	}
	h.advanceSoftClock()
	h.pending.wakeWaiters()
	h.watchForIdleness(p.cause)
	entry.end(promoted)
	if entry.addition == cleanupPause {
		cycle.report()
	}
	p.stopping = 0
}

func (h *Heap) collectYoung(p *pause, entry *logEntry) (promoted int) {
	filled := h.eden.used() >= h.eden.committed()/2
	h.threads.DeflateRecentMonitors()
	promoted = h.scavenge(p)
	h.lastPromoted = promoted
	if filled {
		h.sizing.afterYoung(h.sizing.edenNow(), entry.start, time.Now(), h.tenuring.longLived)
	}
	if !h.concurrent {
		h.fullDue = h.occupied >= h.sizing.oldLimit() || h.isOutOfRoom()
		return promoted
	}
	h.sizing.adaptHeadroom(time.Now())
	entry.addition = h.advanceCycle(p)
	return promoted
}

func (h *Heap) collectFull(p *pause, entry *logEntry, clearSoft bool) {
	occupied := h.used()
	h.abandonCycle()
	h.threads.DeflateMonitors()
	entry.phase("Phase 1: Mark live objects", func() { h.mark(p.pins, clearSoft) })
	h.threads.DeflateMonitors() // those whose objects have died
	entry.phase("Phase 2: Compact", func() { h.compact(p.pins) })
	h.interned.shrink(&h.space.Weak)
	live := h.occupied
	if h.hasRoomFor(p.request) {
		live += p.request
	}
	h.sizing.noteLive(live, occupied)
	h.sizing.afterFull(entry.start, time.Now())
	h.fullDue = !h.hasRoomFor(0)
}

// emptyNursery frees eden and the survivor spaces that a collection has copied from, but for the pinned arrays.
func (h *Heap) emptyNursery(pins []mem.Region, survivors ...*heapSpace) {
	for _, a := range append(survivors, &h.eden) {
		a.obstacles = within(pins, a.start, a.top)
		if h.stressEvery > 0 {
			h.poisonNursery(a)
		}
		a.top = a.start
	}
}
