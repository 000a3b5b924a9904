package thread

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
)

// Stalls counts the times that a thread has blocked on a monitor, and that it has
// waited, parked or slept.
type Stalls struct{ Blocks, Waits atomic.Int64 }

func (s *Stalls) note(from, to Status) {
	switch to {
	case from, Runnable, Terminated:
	case Blocked:
		s.Blocks.Add(1)
	default:
		s.Waits.Add(1)
	}
}

// Awaited is a monitor that a thread is queued to enter, or is waiting on.
type Awaited struct {
	Object model.Ref
	Owner  *Thread // nil if it is free, or an unmounted virtual thread holds it
}

// Contention returns what each thread that is held up at a monitor awaits. The world is stopped.
func (g *Group) Contention() map[*Thread]Awaited {
	owners, contention := map[uint32]*Thread{}, map[*Thread]Awaited{}
	for t := range g.All() {
		owners[t.Context.ID] = t
	}
	for _, m := range g.monitors.used {
		for _, first := range [...]*waiter{m.entering.first, m.waiting.first} {
			for w := first; w != nil; w = w.next {
				if w.thread != nil {
					contention[w.thread] = Awaited{model.Widen(g.Space.Base, m.Object), owners[m.State.Load()>>1]}
				}
			}
		}
	}
	return contention
}
