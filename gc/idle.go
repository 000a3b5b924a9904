package gc

import (
	"time"

	"github.com/troupe-vm/troupe/thread"
)

// A VM that stops allocating would keep its garbage for ever. So a timer, which every collection puts
// off, gives back the free pages, and runs a cycle that keeps no headroom.

const (
	idleAfter = 5 * time.Second
	// The VM is idle if it has allocated less than this in that time.
	idleAllocation = 1 << 20
	// A heap that is smaller than this is left alone.
	leastIdleHeap = 16 << 20
	// Cycles of an idle VM take at most one part in this many of a processor.
	idleCyclePart = 50
	idleCause     = "Idle"
)

// idleWatch is guarded by Heap.mu.
type idleWatch struct {
	timer     *time.Timer
	used      int  // when the timer was set
	collected bool // there has been no collection since an idle one
	lastCycle time.Time
}

// watchForIdleness ends each pause.
func (h *Heap) watchForIdleness(cause string) {
	h.idle.collected = cause == idleCause
	h.setIdleTimer()
}

func (h *Heap) setIdleTimer() {
	w := &h.idle
	if w.used = h.used(); w.timer == nil {
		w.timer = time.AfterFunc(idleAfter, h.checkIdleness)
	} else {
		w.timer.Reset(idleAfter)
	}
}

func (h *Heap) checkIdleness() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return
	}
	h.releaseFreePages()
	s, w := &h.sizing, &h.idle
	cost := time.Duration(s.pace.cost * float64(s.live))
	switch {
	case w.collected || h.StartWorker == nil || !h.concurrent || h.footprint()+h.eden.used() < max(leastIdleHeap, s.initial):
	case h.used()-w.used > idleAllocation || time.Since(w.lastCycle) < idleCyclePart*cost:
		h.setIdleTimer()
	default:
		w.lastCycle = time.Now()
		h.StartWorker(h.collectIdle)
	}
}

func (h *Heap) collectIdle(t *thread.Thread) {
	c := h.requestCycle(t, cycleRequest{cause: idleCause, shrink: true})
	for !c.over {
		c.advance(t, false)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.releaseFreePages()
}

func (h *Heap) releaseFreePages() {
	for _, a := range h.spaces() {
		a.releaseAbove(a.top)
	}
	if h.cycle == nil {
		h.tables.releaseMarksAndTargets()
	}
}
