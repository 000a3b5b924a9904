package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/thread"
)

// The JDK's scheduler of virtual threads allocates after a thread has unmounted: a timer
// for its sleep, a task to run it again, longer queues. An OutOfMemoryError there reaches
// no code of the program's, and the thread never runs again. So when the heap is full,
// the scheduler allocates from a reserve: addresses of the old space beyond -Xmx.
//
// Its tasks are soon garbage, but a timer lives as long as its sleep. So do the frames of a
// thread that unmounts, which also come from the reserve: threads that had to keep all the
// carriers could deadlock with one that holds their lock. Timers and frames stop at half of
// the reserve. A thread then waits on its carrier after all, which needs no memory.

// reserveSize has room, in the half that timers and frames leave, to queue every virtual thread that fits in the heap.
func reserveSize(heap int) int { return min(max(heap/8, 1<<20), 256<<20) }

// excess is how far the spaces reach beyond -Xmx.
func (h *Heap) excess() int { return h.footprint() + h.from.used() + h.eden.committed() - h.sizing.max }

// takeReserve gives nothing unless t runs the scheduler, or is unmounting.
func (h *Heap) takeReserve(t *thread.Thread, size int) block {
	excess, reserve := h.excess()+size, reserveSize(h.sizing.max)
	if entitled := t.Unmounting && excess <= reserve/2 || excess <= reserve && t.RunsScheduler(); !entitled {
		return block{}
	}
	g := h.takeOld(size)
	h.noteReserve()
	return g
}

func (h *Heap) noteReserve() {
	var low uint32
	if h.excess() > reserveSize(h.sizing.max)/2 {
		low = 1
	}
	h.space.At(layout.ReserveLow).Atomic32().Store(low)
}

func (h *Heap) isReserveLow() bool { return h.space.At(layout.ReserveLow).Atomic32().Load() != 0 }

// CheckReserve returns ErrHeapFull if the scheduler may have no room for another timer.
func (h *Heap) CheckReserve(t *thread.Thread) (err error) {
	if !h.isReserveLow() {
		return nil
	}
	h.stopWorld(t, allocationFailure, func(p *pause) {
		if h.isReserveLow() {
			h.collect(lastResort, p)
		}
		if h.isReserveLow() {
			err = ErrHeapFull
		}
	})
	return err
}
