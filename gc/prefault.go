package gc

import (
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// prefaulter has another processor take the page faults of a growing heap. In a
// virtual machine, the first touch of a page can cost several times as much as
// copying objects into it.
type prefaulter struct {
	running sync.Mutex
	closing atomic.Bool
}

// An old space below this size maps no more than it is about to use.
const leastPrefaulted = 64 << 20

// prefault starts to map what eden and the next young collection are likely to
// need, given the bytes that the last one promoted.
func (h *Heap) prefault(promoted int) {
	if h.workers == 1 || !h.prefaulter.running.TryLock() {
		return
	}
	growth := max(promoted+promoted/2-h.free.holeBytes-h.free.spanBytes, 0)
	if growth > 0 && h.old.used() > leastPrefaulted {
		growth += 2 * hugePage // one fault can take longer than the whole of a short pause
	}
	regions := [...]mem.Region{
		h.old.unmappedBelow(h.old.top + mem.Addr(min(growth, max(h.edenRoom(), 0)))),
		h.to.unmappedBelow(h.to.start + mem.Addr(h.from.used())),
		h.eden.unmappedBelow(h.eden.end),
	}
	if regions[0].Size+regions[1].Size+regions[2].Size == 0 {
		h.prefaulter.running.Unlock()
		return
	}
	go func() {
		defer h.prefaulter.running.Unlock()
		for _, r := range regions {
			h.prefaulter.populate(r)
		}
	}()
}

// populate writes to each page, in a way that changes nothing. It goes down, to meet
// the threads that are filling r only once. MADV_POPULATE_WRITE would do the same,
// but holds up every mmap in the process meanwhile.
func (p *prefaulter) populate(r mem.Region) {
	for page := r.End() - mem.PageSize; r.Contains(page) && !p.closing.Load(); page -= mem.PageSize {
		page.Atomic32().Add(0)
	}
}

func (p *prefaulter) close() {
	p.closing.Store(true)
	p.running.Lock()
}
