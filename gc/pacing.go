package gc

import (
	"math"
	"time"

	"github.com/troupe-vm/troupe/thread"
)

// Pacing decides when a cycle starts, and when the program must help with it.
//
// The old space may grow beyond its live data by a headroom. A cycle costs about the same however much garbage
// it finds, so the headroom is what keeps cycles to cycleShare of one processor at the present rate of
// promotion, within bounds. A cycle starts early enough to end as the headroom is used up.
//
// It then has a runway, which reaches half a headroom further. By the time that some share of the runway
// has been used, as large a share of the old space must have been marked. Otherwise the cycle is behind.

const (
	cycleShare = 0.1
	// The rate of promotion is averaged over about this long.
	ratePeriod = 500 * time.Millisecond
	// Until a cycle has been timed, marking is taken to need this long for each byte.
	firstNanosPerByte = 1.0
	// A cycle is started as if it took this much longer than the last.
	durationMargin = 1.5
	// A step marks about as many bytes as a buffer has, so this many outrun any allocation.
	mostAssistSteps = 16
)

// pace is what the collector has measured of the program and of its own cycles.
type pace struct {
	rate  float64 // bytes into the old space in a nanosecond
	added int     // since the rate was last updated
	since time.Time
	// For each live byte, the nanoseconds of work in the last cycle, and from its start to its end.
	cost, duration float64
}

func (p *pace) update(now time.Time) {
	period := float64(ratePeriod)
	p.rate = (p.rate*period + float64(p.added)) / (period + float64(now.Sub(p.since)))
	p.added, p.since = 0, now
}

func (s *sizing) afterCycle(cost, duration time.Duration) {
	live := float64(max(s.live, minHeadroom/4)) // the fixed costs of a small cycle say nothing about a large one
	s.pace.cost, s.pace.duration = float64(cost)/live, float64(duration)/live
}

// adaptHeadroom follows each young collection of a heap that has cycles.
func (s *sizing) adaptHeadroom(now time.Time) {
	s.pace.update(now)
	wanted := int(s.pace.rate * s.pace.cost * float64(s.live) / cycleShare)
	s.headroom = max(min(max(wanted, s.live/2), 2*s.live), minHeadroom)
}

// lead is how much a cycle that started now would see added to the old space.
func (s *sizing) lead() int {
	return int(s.pace.rate * s.pace.duration * float64(max(s.live, minHeadroom/4)) * durationMargin)
}

// trigger is the occupancy at which a cycle is due.
func (s *sizing) trigger() int {
	limit := s.oldLimit()
	return max(limit-s.lead(), (s.live+limit)/2)
}

// isCycleDue is for a heap that has no cycle under way, and is about to take request bytes more.
func (h *Heap) isCycleDue(request int) bool {
	s := &h.sizing
	// Fragments that are too small to use make the room less than the occupancy suggests.
	return h.concurrent && (h.occupied+request >= s.trigger() || h.oldRoom()-request <= min(s.lead(), (s.hardLimit()-s.live)/2))
}

// oldRoom is how much more the old space can take before eden has to shrink.
func (h *Heap) oldRoom() int {
	room := h.sizing.hardLimit() - h.old.used() + h.free.holeBytes + h.free.spanBytes
	if h.cycle != nil && h.cycle.sweep != nil {
		room += h.cycle.sweep.garbage
	}
	return room
}

// isOutOfRoom reports whether young collections alone can no longer keep the program going.
func (h *Heap) isOutOfRoom() bool {
	return h.oldRoom() <= 0 || h.edenRoom() < h.sizing.edenNow()/4 || !h.hasRoomFor(0)
}

// schedule is the runway of one cycle, as occupancies of the old space.
type schedule struct {
	start, limit int
	due          int64 // the bytes that should be marked by the next pause
	steps        int   // how many to do for each buffer, while the cycle is behind
}

func (h *Heap) newSchedule() schedule {
	s := &h.sizing
	limit := max(s.oldLimit(), h.occupied) + min(s.headroom, max(s.softMax-s.live, minHeadroom/4))/2
	return schedule{start: h.occupied, limit: min(limit, h.occupied+h.oldRoom())}
}

// reschedule ends each pause of a cycle. It expects as much promotion in the next as there was in this one.
func (c *cycle) reschedule(promoted int) {
	h, s := c.heap, &c.schedule
	if c.marking == nil {
		// The sweep is behind if the old space would grow while it has garbage, or if the next cycle is waiting.
		lacksRoom := c.sweep.garbage > 0 && h.free.holeBytes+h.free.spanBytes < promoted
		if s.steps = 0; lacksRoom || h.occupied+promoted >= h.sizing.trigger() {
			s.steps = min(1+h.old.used()/max(h.eden.committed(), 1)/2, mostAssistSteps)
		}
		return
	}
	// The workers get a start, since they begin with roots rather than objects.
	used := float64(h.occupied+promoted-s.start) / float64(max(s.limit-s.start, 1))
	s.due = int64(float64(s.start) * (used*1.25 - 0.25))
	if used >= 1 {
		s.due = math.MaxInt64
	}
	debt := min(s.due, int64(h.occupied)) - c.marking.marked.Load()
	s.steps = min(1+2*max(int(debt), 0)/max(h.eden.committed(), 1), mostAssistSteps)
}

// assist is the share of a thread that is about to allocate a buffer.
func (h *Heap) assist(t *thread.Thread) {
	c := h.cycle
	if c == nil || t.StopsWorld() {
		return
	}
	for range c.schedule.steps {
		if c.marking != nil && c.marking.marked.Load() >= c.schedule.due || !c.step() || t.IsDeniedAccess() {
			return
		}
	}
}

// admitsLarge reports whether a large object can be allocated with no collection first.
func (h *Heap) admitsLarge(size int) bool {
	switch {
	case !h.concurrent:
		return h.occupied+size <= h.sizing.oldLimit()
	case h.cycle == nil:
		return !h.isCycleDue(size)
	}
	return h.occupied+size <= h.cycle.schedule.limit
}
