package gohost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// Subscribe has enqueue called for each event, on the thread concerned. It must not block.
func (h *Host) Subscribe(enqueue func(actors.Event)) (cancel func()) {
	stream := h.vm.Actors.EventStream()
	subscription := stream.Subscribe(func(message any) {
		if event, ok := message.(actors.Event); ok {
			enqueue(event)
		}
	})
	h.subscribers.Add(1)
	return func() {
		stream.Unsubscribe(subscription)
		h.subscribers.Add(-1)
	}
}

func (h *Host) hasSubscribers() bool { return h.subscribers.Load() > 0 }

func (h *Host) publish(event actors.Event) {
	h.vm.Actors.EventStream().Publish(event)
}

// GoString turns modified UTF-8 into a string that outlives the VM. The names of
// classes and members may be views of mapped files.
func GoString(text string) string { return strings.Clone(mutf8.ToGo(text)) }

// listen passes the VM's events on to the host.
func (h *Host) listen() {
	m := h.vm
	m.Classes.Defined.Listen(h.classDefined)
	m.Classes.Restored.Listen(func(struct{}) { h.watchBuffers(m.Classes.Boot.Find(segmentImpl)) })
	m.Heap.Collecting.Listen(func(c gc.CollectionStart) { h.config.Handles.Collecting(c.Old, c.LastResort) })
	m.Heap.Collected.Listen(h.collected)
	m.Heap.CycleEnded.Listen(h.cycleEnded)
	m.Threads.Started.Listen(func(t *thread.Thread) { h.publishThread(t, true) })
	m.Threads.Terminated.Listen(func(t *thread.Thread) { h.publishThread(t, false) })
}

func (h *Host) classDefined(d classloader.DefinedClass) {
	h.watchBuffers(d.Class)
	if h.hasSubscribers() {
		h.publish(&actors.ClassLoaded{Name: GoString(d.Class.String()), Source: GoString(d.Source)})
	}
}

func (h *Host) collected(c gc.Collection) {
	h.config.Handles.Collected(c.Kind == gc.Full, c.UsedBefore, c.UsedAfter)
	if h.hasSubscribers() {
		h.publish(&actors.Collected{Full: c.Kind == gc.Full, Cause: c.Cause, Before: c.UsedBefore, After: c.UsedAfter, Pause: c.End.Sub(c.Start)})
	}
}

func (h *Host) cycleEnded(c gc.Collection) {
	h.config.Handles.Collected(true, c.UsedAfter, c.UsedAfter) // its pauses have counted what was allocated
	if h.hasSubscribers() {
		h.publish(&actors.CycleEnded{Cause: c.Cause, Before: c.UsedBefore, After: c.UsedAfter, Duration: c.End.Sub(c.Start)})
	}
}

// publishThread publishes that t has come or is going. The caller has VM access.
func (h *Host) publishThread(t *thread.Thread, starting bool) {
	if !h.hasSubscribers() {
		return
	}
	h.mu.Lock()
	o := h.threads[t]
	started := o == nil || o.kind == startedByJava // one that is starting may not be registered yet
	h.mu.Unlock()
	switch described, ok := h.describeThread(t); {
	case !ok:
	case started && starting:
		h.publish(&actors.ThreadStarted{Thread: described})
	case started:
		h.publish(&actors.ThreadEnded{Thread: described})
	case starting:
		h.publish(&actors.ThreadAttached{Thread: described})
	default:
		h.publish(&actors.ThreadDetached{Thread: described})
	}
}

// describeThread reports false for a thread whose java.lang.Thread is not complete.
func (h *Host) describeThread(t *thread.Thread) (_ actors.Thread, ok bool) {
	m, known, object := h.vm, &h.vm.Space.Known, t.Carrier()
	if object == model.Null || object.Ref(known.ThreadHolder) == model.Null {
		return actors.Thread{}, false
	}
	holder := object.Ref(known.ThreadHolder)
	return actors.Thread{
		ID: known.Thread.Field("tid").Get(object).Long(), Name: GoString(m.Heap.Text(known.NameOfThread(object))),
		Daemon: m.Get(holder, "daemon").Bool(), State: stateName(thread.Status(holder.Int(known.HolderStatus))),
	}, true
}

func stateName(status thread.Status) string {
	switch status {
	case thread.Runnable:
		return "RUNNABLE"
	case thread.Blocked:
		return "BLOCKED"
	case thread.Waiting, thread.Parked:
		return "WAITING"
	case thread.Sleeping, thread.TimedWaiting, thread.TimedParked:
		return "TIMED_WAITING"
	case thread.Terminated:
		return "TERMINATED"
	}
	return "NEW"
}

// Threads describes every platform thread at one moment, in the order of their IDs.
func (h *Host) Threads(t *thread.Thread) (all []actors.Thread) {
	m := h.vm
	t.StopTheWorld(func() {
		for other := range m.Threads.All() {
			described, ok := h.describeThread(other)
			if !ok {
				continue
			}
			for _, packed := range m.Engine.Backtrace(nil, other, true, nil, m.Options.MaxTraceDepth) {
				entry := m.Engine.Entry(packed)
				m := entry.Body.Method()
				described.Stack = append(described.Stack, actors.Frame{
					Class: GoString(m.Class().String()), Method: GoString(m.Name()),
					File: GoString(entry.Body.SourceFile()), Line: int(entry.Body.Line(entry.BCI)),
				})
			}
			all = append(all, described)
		}
	})
	slices.SortFunc(all, func(a, b actors.Thread) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// DumpThreads returns the launcher's thread dump.
func (h *Host) DumpThreads(t *thread.Thread) string { return h.vm.Tools.ThreadDump(t) }

// Stats reads only Go's memory, so it needs no thread of the VM's, and is safe while that is being freed.
func (h *Host) Stats() actors.Stats {
	m := h.vm
	heap, metadata := m.Heap.Stats(), m.Space.MetadataUsed()
	pool := func(p gc.Pool) actors.Memory { return actors.Memory{Used: p.Used, Committed: p.Committed} }
	effort := func(c gc.Collections) actors.Effort { return actors.Effort{Count: c.Count, Time: c.Time} }
	s := actors.Stats{
		Heap: actors.Memory{Used: heap.Used, Committed: heap.Committed, Max: heap.Max},
		Eden: pool(heap.Eden), Survivor: pool(heap.Survivor), Old: pool(heap.Old),
		Metadata: actors.Memory{Used: metadata, Committed: metadata, Max: m.Options.MaxMetaspace},

		Young: effort(heap.Young), Full: effort(heap.Full), Cycles: effort(heap.Cycles), CyclePauses: effort(heap.CyclePauses),

		ClassesUnloaded: m.Classes.UnloadedCount(), ClassesLoaded: m.Classes.LoadedCount(), AbandonedCalls: int64(h.Abandoned()),
	}
	s.StartedThreads, s.Threads, s.DaemonThreads, s.PeakThreads = m.Threads.Live.Counts()
	if m.Compiler != nil {
		s.Compilations.Count, s.Compilations.Time = m.Compiler.Effort()
		s.Code.Used, s.Code.Max = m.Compiler.CacheUsage()
		s.Code.Committed = s.Code.Used
	}
	return s
}

// Redefine replaces classes for the host, after agents have transformed them. It returns nil or a *redefine.Refusal.
func (h *Host) Redefine(t *thread.Thread, changes []redefine.Change) error {
	return h.vm.Bridge.Redefine(t, changes)
}
