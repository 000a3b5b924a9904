package thread

import (
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/clock"
)

// Stalls counts the times that a thread has blocked on a monitor, and that it has
// waited, parked or slept. While Group.TimeStalls is set, it also times them.
type Stalls struct {
	Blocks, Waits atomic.Int64

	since           atomic.Int64 // when the present stall began, or 0 if that is not timed
	blocked, waited atomic.Int64
}

func (s *Stalls) note(from, to Status, timed bool) {
	if from == to {
		return
	}
	if s.since.Load() != 0 {
		if since := s.since.Swap(0); since != 0 { // a notifier may be here too
			s.clock(from).Add(clock.Now() - since)
		}
	}
	switch to {
	case Runnable, Terminated:
		return
	case Blocked:
		s.Blocks.Add(1)
	default:
		s.Waits.Add(1)
	}
	if timed {
		s.since.Store(clock.Now())
	}
}

func (s *Stalls) clock(status Status) *atomic.Int64 {
	if status == Blocked {
		return &s.blocked
	}
	return &s.waited
}

// Times returns how long a thread that now has status has been blocked, and has waited.
func (s *Stalls) Times(status Status) (blocked, waited time.Duration) {
	blocked, waited = time.Duration(s.blocked.Load()), time.Duration(s.waited.Load())
	if since := s.since.Load(); since != 0 && status == Blocked {
		blocked += time.Duration(clock.Now() - since)
	} else if since != 0 {
		waited += time.Duration(clock.Now() - since)
	}
	return blocked, waited
}

// ResetTimes makes Times start again from zero.
func (s *Stalls) ResetTimes() {
	s.since.Store(0)
	s.blocked.Store(0)
	s.waited.Store(0)
}

// Inflated yields the objects whose monitors are inflated, and have owners. The world is stopped.
func (g *Group) Inflated(yield func(model.Ref) bool) {
	invariant.WorldStopped()
	for _, m := range g.monitors.used() {
		if m.State.Load() != 0 && !yield(model.Widen(g.Space.Base, m.Object)) {
			return
		}
	}
}

// Awaited is a monitor that a thread is queued to enter, or is waiting on.
type Awaited struct {
	Object model.Ref
	Owner  *Thread // nil if it is free, or an unmounted virtual thread holds it
}

// Contention returns what each thread that is held up at a monitor awaits. The world is stopped.
func (g *Group) Contention() map[*Thread]Awaited {
	invariant.WorldStopped()
	owners, contention := map[uint32]*Thread{}, map[*Thread]Awaited{}
	for t := range g.All() {
		owners[t.id], owners[t.Context.ID] = t, t
	}
	for _, m := range g.monitors.used() {
		for _, first := range [...]*waiter{m.entering.first, m.waiting.first} {
			for w := first; w != nil; w = w.next {
				if w.thread != nil {
					object := model.Widen(g.Space.Base, m.Object)
					owner, _ := g.ownerOf(object)
					contention[w.thread] = Awaited{object, owners[owner]}
				}
			}
		}
	}
	return contention
}
