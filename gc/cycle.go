package gc

import (
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// A cycle collects the old space while the program runs. It needs no barrier beyond the card mark that
// young collections already use, and objects move only in pauses.
//
//	pause        Concurrent Start      Remark                   Mixed  Mixed            Cleanup
//	             |                     |                        |      |                |
//	concurrent   | mark .............. | plan, sweep, remember  |      | release pages  |
//	             concurrentmark.go     remark.go    sweep.go    evacuate.go
//
// Each of those pauses is a young collection with some work added. Ordinary young collections
// go on between them. Most cycles have no Mixed pause, since promotion refills the holes that the sweep finds.
//
// The concurrent work is cut into steps of about a tenth of a millisecond. Whoever does a step holds VM access
// and polls afterwards, like a Java thread. So no pause ever sees half a step, and a cycle changes phase only
// in a pause, which lets a step read the phase without a lock.
//
// Workers, which are threads that live for one cycle, do the steps. When they fall behind the schedule
// (pacing.go), a thread does a few for each buffer that it allocates. If the old space still runs out, the
// threads that need memory do nothing else until the cycle is over. Only if that does not make room is there
// a full collection, which abandons any cycle.

// cycleRequest asks a young collection to start a cycle.
type cycleRequest struct {
	cause string
	// shrink says that the VM is idle, and should keep little free memory.
	shrink bool
}

// cycle is one concurrent collection. It is marking, then sweeping, and then over.
type cycle struct {
	cycleRequest
	heap    *Heap
	number  int64 // in the log
	started time.Time
	before  Sizes

	marking *concurrentMark
	sweep   *sweep
	over    bool

	schedule schedule
	cost     atomic.Int64 // the nanoseconds that all steps have taken
}

// The additions that a cycle makes to young collections, by their names in the log.
const (
	startPause    = "Concurrent Start"
	remarkPause   = "Remark"
	evacuatePause = "Mixed"
	cleanupPause  = "Cleanup"
)

// marking returns the concurrent marking that is under way, or nil. The caller has VM access.
func (h *Heap) marking() *concurrentMark {
	if h.cycle == nil {
		return nil
	}
	return h.cycle.marking
}

// evacuation returns that of the present cycle, or nil. The world is stopped.
func (h *Heap) evacuation() *evacuation {
	if h.cycle == nil || h.cycle.sweep == nil {
		return nil
	}
	return h.cycle.sweep.evacuation
}

// noteChange tells the cycle, in a pause, of old memory in which references have been stored.
func (h *Heap) noteChange(start, end mem.Addr) {
	if k := h.marking(); k != nil {
		k.addCards(start, end)
	} else if e := h.evacuation(); e != nil {
		e.changes = append(e.changes, mem.Region{Start: start, Size: int(end - start)})
	}
}

// CollectConcurrently runs a whole cycle, and helps with it. Other threads go on.
func (h *Heap) CollectConcurrently(t *thread.Thread, cause string) {
	if c := h.requestCycle(t, cycleRequest{cause: cause}); c != nil {
		c.finish(t)
	}
}

// StartCycle is CollectConcurrently, but waits only for a cycle that is already under way.
func (h *Heap) StartCycle(t *thread.Thread, cause string) {
	h.requestCycle(t, cycleRequest{cause: cause})
}

// requestCycle returns a cycle that has started since the call. If there can be none, it runs a full collection instead.
func (h *Heap) requestCycle(t *thread.Thread, request cycleRequest) (c *cycle) {
	if !h.concurrent || t.StopsWorld() {
		h.Collect(t, request.cause)
		return nil
	}
	if h.cycle != nil {
		h.cycle.finish(t) // it keeps what has died since it began
	}
	h.stopWorld(t, request.cause, func(p *pause) {
		if h.cycle == nil {
			// A cycle takes the nursery and the monitors' objects for live, so those go first.
			p.cycle, p.tenureAll = &request, true
			h.threads.DeflateMonitors()
			h.collect(young, p)
		}
		c = h.cycle
	})
	return c
}

// willStartCycle decides that, given what the pause has yet to promote. It is asked before
// the scavenge too, since listeners may then release roots.
func (h *Heap) willStartCycle(p *pause, toPromote int) bool {
	if h.cycle == nil && p.cycle == nil && h.isCycleDue(p.request+toPromote) {
		p.cycle = &cycleRequest{cause: p.cause}
	}
	return p.cycle != nil
}

// advanceCycle follows each scavenge, in its pause. It returns the name of what it has done, if anything.
func (h *Heap) advanceCycle(p *pause) string {
	c := h.cycle
	switch {
	case h.willStartCycle(p, 0):
		h.startCycle(*p.cycle)
		p.cycle = nil
		return startPause
	case c == nil:
		return ""
	case c.marking != nil && !c.marking.ready.Load():
		c.marking.queueRoots()
		return ""
	case c.marking != nil:
		c.remark()
		return remarkPause
	}
	return c.sweep.advance(p)
}

func (h *Heap) startCycle(request cycleRequest) {
	c := &cycle{cycleRequest: request, heap: h, number: h.nextNumber(), started: time.Now(), before: h.sizes()}
	c.marking, c.schedule = newConcurrentMark(h, c.number+1), h.newSchedule()
	h.cycle = c
	if h.StartWorker == nil {
		return
	}
	h.StartWorker(c.lead)
	for range h.concurrentWorkers - 1 {
		h.StartWorker(c.helpToMark)
	}
}

// lead is the first worker, which sees the cycle through.
func (c *cycle) lead(t *thread.Thread) {
	if c.marking != nil {
		c.marking.scanThreads(t)
	}
	for !c.over {
		c.advance(t, false)
	}
}

func (c *cycle) helpToMark(t *thread.Thread) {
	for c.marking != nil {
		c.advance(t, false)
	}
}

// finish works on the cycle until it is over.
func (c *cycle) finish(t *thread.Thread) {
	for !c.over {
		c.advance(t, true)
	}
}

// advance does a step, or the pause that the cycle waits for, or else waits a little for other threads' steps.
func (c *cycle) advance(t *thread.Thread, urgent bool) {
	const nap = 200 * time.Microsecond
	h := c.heap
	switch {
	case c.step():
		t.Poll()
	case c.wantsPause(urgent):
		h.stopWorld(t, c.cause, func(p *pause) {
			if p.urgent = urgent; c.wantsPause(urgent) {
				h.collect(young, p)
			}
		})
	default:
		t.Blocking(func() { time.Sleep(nap) })
	}
}

// step does a little of the concurrent work, and reports whether there was any.
func (c *cycle) step() (worked bool) {
	start := time.Now()
	if c.marking != nil {
		worked = c.marking.step()
	} else if c.sweep != nil {
		worked = c.sweep.step()
	}
	c.cost.Add(int64(time.Since(start)))
	return worked
}

func (c *cycle) wantsPause(urgent bool) bool {
	return c.marking != nil && c.marking.ready.Load() || c.sweep != nil && c.sweep.wantsPause(urgent)
}

// end is the Cleanup pause.
func (c *cycle) end() {
	h := c.heap
	c.sweep, c.over, h.cycle = nil, true, nil
	h.old.top = h.free.trim(h.old.top)
	if c.shrink {
		h.sizing.eden = h.sizing.minEden
	}
	h.sizing.afterCycle(time.Duration(c.cost.Load()), time.Since(c.started))
	h.fullDue = h.isOutOfRoom()
}

// abandonCycle comes before a full collection, which needs nothing that a cycle has done.
func (h *Heap) abandonCycle() {
	c := h.cycle
	if c == nil {
		return
	}
	c.marking, c.sweep, c.over, h.cycle = nil, nil, true, nil
	h.tables.clearMarks(&h.old)
	h.tables.clearQueued(&h.old)
	c.logAbandoned()
}
