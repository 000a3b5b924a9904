package gc

import (
	"time"
)

// Stats describes a heap at one moment. Sizes are in bytes.
type Stats struct {
	// Max, Committed and Used are Runtime's maxMemory, its totalMemory, and
	// that less its freeMemory. Allocation buffers count as used.
	Max, Committed, Used int64

	Eden, Survivor, Old Pool

	Young, Full, CyclePauses, Cycles Collections
}

// Of returns the figures of one kind of collection.
func (s *Stats) Of(kind Kind) *Collections {
	return [...]*Collections{Young: &s.Young, Full: &s.Full, CyclePause: &s.CyclePauses, Cycle: &s.Cycles}[kind]
}

// Pool describes one space.
type Pool struct {
	Committed, Used, PeakCommitted, PeakUsed int64
	// UsedAfterCollection is Used as the last collection of the space left it.
	UsedAfterCollection int64
}

// Collections sums up the collections of one kind.
type Collections struct {
	Count         int64
	Time, Longest time.Duration
	// LastEnd is when the latest one ended, or zero.
	LastEnd time.Time
}

// Stats returns the heap's figures. Any goroutine may call it.
func (h *Heap) Stats() Stats {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notePeaks()
	return h.stats
}

// ResetPeak makes the peak figures of the pool that choose picks start again from its present ones.
func (h *Heap) ResetPeak(choose func(*Stats) *Pool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	pool := choose(&h.stats)
	pool.PeakCommitted, pool.PeakUsed = 0, 0
	h.notePeaks()
}

// notePeaks brings the sizes in h.stats up to date.
func (h *Heap) notePeaks() {
	s := &h.stats
	s.Max = int64(h.sizing.max)
	s.Eden.note(h.eden.used(), h.eden.committed(), s.Max)
	s.Survivor.note(h.from.used(), h.from.committed(), s.Max)
	s.Old.note(h.occupied, max(h.footprint(), int(h.old.end-h.old.start), h.occupied), s.Max)
	s.Committed = min(s.Eden.Committed+s.Survivor.Committed+s.Old.Committed, s.Max)
	s.Used = min(int64(h.used()), s.Committed)
}

// note leaves out what lies beyond limit, since MemoryUsage rejects a size above the maximum.
func (p *Pool) note(used, committed int, limit int64) {
	p.Committed, p.Used = min(int64(committed), limit), min(int64(used), limit)
	p.PeakCommitted, p.PeakUsed = max(p.PeakCommitted, p.Committed), max(p.PeakUsed, p.Used)
}

// count counts a collection that has just ended.
func (h *Heap) count(kind Kind, start time.Time) Collections {
	h.notePeaks()
	s, now := &h.stats, time.Now()
	s.Survivor.UsedAfterCollection = s.Survivor.Used
	if kind == Full || kind == Cycle {
		s.Old.UsedAfterCollection = s.Old.Used
	}
	counts, took := s.Of(kind), now.Sub(start)
	*counts = Collections{counts.Count + 1, counts.Time + took, max(counts.Longest, took), now}
	return *counts
}
