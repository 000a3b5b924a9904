package gc

import (
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

const (
	// Under stress, one collection in stressOldEvery is for the old space, unless a cycle is under way. Of those,
	// every other starts a cycle, and the rest are full. One in stressAbandonEvery is full even during a cycle.
	stressOldEvery     = 4
	stressAbandonEvery = 128
	// stressSteps of a cycle come before each collection, since its workers may have no time between them.
	stressSteps = 16
	// poisonWord is no class, and as a reference or a class word it leads to memory that faults.
	poisonWord = 0x0000dead_0000dead
)

// stress counts an allocation, and collects if it is time.
func (h *Heap) stress(t *thread.Thread) {
	n := h.allocations.Add(1)
	if n%h.stressEvery != 0 {
		return
	}
	for i := 0; i < stressSteps && h.cycle != nil && !t.StopsWorld(); i++ {
		h.cycle.step()
	}
	h.stopWorld(t, "Stress", func(p *pause) {
		round := n / h.stressEvery
		oldDue := round%stressOldEvery == 0 && h.cycle == nil
		if oldDue && h.concurrent && h.stats.Full.Count > h.stats.Cycles.Count {
			oldDue, p.cycle = false, &cycleRequest{cause: p.cause}
		}
		if p.urgent = true; oldDue || round%stressAbandonEvery == 0 || h.fullDue {
			h.collect(full, p)
		} else {
			h.collect(young, p)
		}
	})
}

// poisonNursery comes just before a space is emptied.
func (h *Heap) poisonNursery(a *heapSpace) {
	at := a.start
	for _, pin := range a.obstacles {
		poison(at, pin.Start)
		at = pin.End()
	}
	poison(at, a.top)
	// Eden moves on, so that a stale reference points at poison for a while.
	if a == &h.eden && len(a.obstacles) == 0 {
		if a.start = a.top; a.start > a.reserved.Start+hugePage/2 {
			a.start = a.reserved.Start
		}
	}
}

func poison(start, end mem.Addr) {
	for ; start < end; start += wordSize {
		*start.U64() = poisonWord
	}
}
