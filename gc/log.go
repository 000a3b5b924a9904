package gc

import (
	"fmt"
	"time"

	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// A logEntry counts and reports one pause. It writes lines in HotSpot's forms where Troupe has the same facts.
type logEntry struct {
	*Heap
	scope    scope
	number   int64
	cause    string
	addition string // what it has done for a cycle
	start    time.Time
	stopping time.Duration
	before   Sizes

	timed        bool // the next two have been read
	user, system time.Duration
}

// nextNumber numbers pauses and cycles together, from 0.
func (h *Heap) nextNumber() int64 {
	h.numbered++
	return h.numbered - 1
}

func (h *Heap) logStart(s scope, p *pause) *logEntry {
	e := &logEntry{Heap: h, scope: s, number: h.nextNumber(), cause: p.cause, start: time.Now(), stopping: p.stopping, before: h.sizes()}
	if h.log.On(logging.GCStart, logging.Info) {
		e.printf(logging.GCStart, logging.Info, "%s", e.title())
	}
	if e.timed = h.log.On(logging.GCCPU, logging.Info); e.timed {
		e.user, e.system = proc.CPUTimes()
	}
	return e
}

func (e *logEntry) printf(topic logging.Topic, level logging.Level, format string, args ...any) {
	e.log.Printf(topic, level, "GC(%d) %s", e.number, fmt.Sprintf(format, args...))
}

func (e *logEntry) title() string {
	switch {
	case e.addition != "":
		return "Pause Young (" + e.addition + ") (" + e.cause + ")"
	case e.scope == young:
		return "Pause Young (" + e.cause + ")"
	case e.scope == lastResort:
		return "Pause Full (" + e.cause + ", Clearing Soft References)"
	}
	return "Pause Full (" + e.cause + ")"
}

func (e *logEntry) kind() Kind {
	switch {
	case e.scope != young:
		return Full
	case e.addition != "":
		return CyclePause
	}
	return Young
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

func (e *logEntry) phase(name string, run func()) {
	start := time.Now()
	run()
	if e.log.On(logging.GCPhases, logging.Info) {
		e.printf(logging.GCPhases, logging.Info, "%s %.3fms", name, milliseconds(time.Since(start)))
	}
}

func (e *logEntry) end(promoted int) {
	done := e.finished(e.kind(), e.cause, e.start, e.before)
	s, sizes, took := &e.stats, &e.before, done.End.Sub(done.Start)
	if e.scope == young {
		e.logTenuring(promoted)
	}
	if e.log.On(logging.GCHeap, logging.Info) {
		change := func(from, to Pool) string {
			return fmt.Sprintf("%dK(%dK)->%dK(%dK)", from.Used>>10, from.Committed>>10, to.Used>>10, to.Committed>>10)
		}
		e.printf(logging.GCHeap, logging.Info, "Eden: %s Survivor: %s", change(sizes.Eden, s.Eden), change(sizes.Survivor, s.Survivor))
		e.printf(logging.GCHeap, logging.Info, "Tenured: %s", change(sizes.Old, s.Old))
	}
	if e.log.On(logging.GCMetaspace, logging.Info) {
		committed := e.space.MetadataCommitted() >> 10 // which a collection does not change
		e.printf(logging.GCMetaspace, logging.Info, "Metaspace: %dK(%dK)->%dK(%dK)", sizes.Metadata>>10, committed, e.space.MetadataUsed()>>10, committed)
	}
	if e.log.On(logging.GC, logging.Info) {
		e.printf(logging.GC, logging.Info, "%s young %dK->%dK(%dK) old %dK->%dK(%dK) tenure %d stop %.3fms %dM->%dM(%dM) %.3fms", e.title(),
			sizes.young()>>10, done.After.young()>>10, (s.Eden.Committed+s.Survivor.Committed)>>10,
			sizes.Old.Used>>10, s.Old.Used>>10, s.Old.Committed>>10, e.tenuring.age, milliseconds(e.stopping),
			done.UsedBefore>>20, s.Used>>20, s.Committed>>20, milliseconds(took))
	}
	if e.timed {
		user, system := proc.CPUTimes()
		e.printf(logging.GCCPU, logging.Info, "User=%.2fs Sys=%.2fs Real=%.2fs", (user - e.user).Seconds(), (system - e.system).Seconds(), took.Seconds())
	}
	e.Collected.Publish(done)
}

func (c *cycle) log(done *Collection) {
	if h := c.heap; h.log.On(logging.GC, logging.Info) {
		h.log.Printf(logging.GC, logging.Info, "GC(%d) Concurrent Cycle (%s) live %dK work %.3fms %dM->%dM(%dM) %.3fms", c.number, c.cause, h.sizing.live>>10,
			milliseconds(time.Duration(c.cost.Load())), done.UsedBefore>>20, done.UsedAfter>>20, h.stats.Committed>>20, milliseconds(done.End.Sub(done.Start)))
	}
}

func (c *cycle) logAbandoned() {
	if h := c.heap; h.log.On(logging.GC, logging.Info) {
		h.log.Printf(logging.GC, logging.Info, "GC(%d) Concurrent Cycle (%s) Abandoned", c.number, c.cause)
	}
}

func (e *logEntry) logTenuring(promoted int) {
	if e.log.On(logging.GCPromotion, logging.Debug) {
		e.printf(logging.GCPromotion, logging.Debug, "Promoted %d bytes, with %d bytes left in the old space", promoted, max(e.sizing.oldLimit()-e.occupied, 0))
	}
	if !e.log.On(logging.GCAge, logging.Debug) {
		return
	}
	e.printf(logging.GCAge, logging.Debug, "Desired survivor size %d bytes, new threshold %d (max threshold %d)", e.from.committed()/2, e.tenuring.age, maxAge)
	e.printf(logging.GCAge, logging.Trace, "Age table:")
	total := 0
	for age, bytes := range e.tenuring.resident {
		if total += bytes; bytes > 0 {
			e.printf(logging.GCAge, logging.Trace, "- age %3d: %10d bytes, %10d total", age, bytes, total)
		}
	}
}
