package boot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// Subscribe has enqueue called for each event, on the thread concerned. It must not block.
func (e *Embedded) Subscribe(enqueue func(actors.Event)) (cancel func()) {
	stream := e.vm.actors.EventStream()
	subscription := stream.Subscribe(func(message any) {
		if event, ok := message.(actors.Event); ok {
			enqueue(event)
		}
	})
	e.subscribers.Add(1)
	return func() {
		stream.Unsubscribe(subscription)
		e.subscribers.Add(-1)
	}
}

func (e *Embedded) isWatched() bool { return e != nil && e.subscribers.Load() > 0 }

func (e *Embedded) publish(event actors.Event) {
	e.vm.actors.EventStream().Publish(event)
}

// HostText turns modified UTF-8 into a string that outlives the VM. The names of the
// JDK's classes and members are views of its image.
func HostText(text string) string { return strings.Clone(mutf8.ToGo(text)) }

// listen passes the VM's events on to the host.
func (e *Embedded) listen() {
	m := e.vm
	m.Classes.Defined.Listen(e.classDefined)
	m.Heap.Collecting.Listen(func(c gc.CollectionStart) { e.config.Handles.Collecting(c.Full, c.LastResort) })
	m.Heap.Collected.Listen(e.collected)
	m.Threads.Started.Listen(func(t *thread.Thread) { e.announce(t, true) })
	m.Threads.Terminated.Listen(func(t *thread.Thread) { e.announce(t, false) })
}

func (e *Embedded) classDefined(d classloader.DefinedClass) {
	e.watchBuffers(d.Class)
	if e.isWatched() {
		e.publish(&actors.ClassLoaded{Name: HostText(d.Class.String()), Source: HostText(d.Source)})
	}
}

func (e *Embedded) collected(c gc.Collection) {
	e.config.Handles.Collected(c.Full, c.UsedBefore, c.UsedAfter)
	if e.isWatched() {
		e.publish(&actors.Collected{Full: c.Full, Cause: c.Cause, Before: c.UsedBefore, After: c.UsedAfter, Pause: c.End.Sub(c.Start)})
	}
}

// announce publishes that t has come or is going. The caller has VM access.
func (e *Embedded) announce(t *thread.Thread, coming bool) {
	if !e.isWatched() {
		return
	}
	e.mu.Lock()
	o := e.occupants[t]
	started := o == nil || o.origin == fromJava // one that is starting is not listed yet
	e.mu.Unlock()
	switch described, ok := e.describeThread(t); {
	case !ok:
	case started && coming:
		e.publish(&actors.ThreadStarted{Thread: described})
	case started:
		e.publish(&actors.ThreadEnded{Thread: described})
	case coming:
		e.publish(&actors.ThreadAttached{Thread: described})
	default:
		e.publish(&actors.ThreadDetached{Thread: described})
	}
}

// describeThread reports false for a thread whose java.lang.Thread is not complete.
func (e *Embedded) describeThread(t *thread.Thread) (_ actors.Thread, ok bool) {
	m, known, object := e.vm, &e.vm.Space.Known, t.Carrier()
	if object == model.Null || object.Ref(known.ThreadHolder) == model.Null {
		return actors.Thread{}, false
	}
	holder := object.Ref(known.ThreadHolder)
	return actors.Thread{
		ID: known.Thread.Field("tid").Get(object).Long(), Name: HostText(m.Heap.Text(known.NameOfThread(object))),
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
func (e *Embedded) Threads(t *thread.Thread) (all []actors.Thread) {
	m := e.vm
	t.StopTheWorld(func() {
		for other := range m.Threads.All() {
			described, ok := e.describeThread(other)
			if !ok {
				continue
			}
			for _, packed := range m.Engine.Backtrace(nil, other, true, nil, m.Options.MaxTraceDepth) {
				entry := m.Engine.Entry(packed)
				m := entry.Body.Method
				described.Stack = append(described.Stack, actors.Frame{
					Class: HostText(m.Class.String()), Method: HostText(m.Name),
					File: HostText(entry.Body.SourceFile()), Line: int(entry.Body.Line(entry.BCI)),
				})
			}
			all = append(all, described)
		}
	})
	slices.SortFunc(all, func(a, b actors.Thread) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// DumpThreads returns the launcher's thread dump.
func (e *Embedded) DumpThreads(t *thread.Thread) string { return e.vm.tools.ThreadDump(t) }
