package gc

import (
	"math/rand/v2"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Sampling picks allocated bytes at random, and reports the objects that they fall in.
// A thread's buffer is cut short at the next such byte, so the fast paths need no test.
type Sampling struct {
	// Interval is the mean distance between those bytes, or 0 for none.
	Interval int64
	// Sampled is called before the object has a header. It must not reach a safepoint.
	Sampled func(t *thread.Thread, class layout.Offset, size int)
}

// sample follows each slow allocation.
func (h *Heap) sample(t *thread.Thread, class layout.Offset, size int) {
	c := t.Context
	distance := func() int64 { return int64(rand.ExpFloat64()*float64(h.Sampling.Interval)) + 1 }
	allocated := t.Allocated.Load() - int64(c.AllocEnd-c.AllocTop)
	if t.NextSample == 0 {
		t.NextSample = allocated - int64(size) + distance()
	}
	if t.NextSample <= allocated {
		h.Sampling.Sampled(t, class, size)
		t.NextSample = allocated + distance()
	}
	if excess := t.Allocated.Load() - (t.NextSample-1)&^(wordSize-1); excess > 0 {
		c.AllocEnd -= uint64(excess)
		t.AllocLimit = mem.Addr(c.AllocEnd)
		t.Allocated.Add(-excess)
		h.giveBack(c.AllocEnd, excess)
	}
}

// giveBack returns the end of a buffer to eden, if nothing has been taken since.
func (h *Heap) giveBack(start uint64, size int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if uint64(h.eden.top) == start+uint64(size) {
		h.eden.top -= mem.Addr(size)
	}
}
