package gc

import (
	"io"
	"time"
)

// Collection describes one collection.
type Collection struct {
	Full          bool
	Number        int64 // among those of its kind, from 1
	Cause         string
	Start, End    time.Time
	Workers       int // that it could call on
	TenuringAge   int
	Before, After Sizes
}

// Sizes is how full each space is at one moment.
type Sizes struct {
	Eden, Survivor, Old Pool
	Max, Metadata       int64
}

// Listen has listener told of each collection from now on, while the world is stopped. It may not call the Heap.
func (h *Heap) Listen(listener func(Collection)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listener = listener
}

// SetLog replaces the log that New was given.
func (h *Heap) SetLog(log io.Writer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = log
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

// report comes after record.
func (h *Heap) report(k kind, p *pause, start time.Time, before Sizes) {
	counts := &h.stats.Young
	if k != young {
		counts = &h.stats.Full
	}
	if h.listener != nil {
		h.listener(Collection{k != young, counts.Count, p.cause, start, counts.LastEnd, h.workers, int(h.tenuring.age), before, h.sizes()})
	}
}
