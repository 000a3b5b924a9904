package thread

import (
	"maps"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
)

// Lifecycle is the events of a platform thread's life, in the order in which they come.
// Each listener is called with VM access.
type Lifecycle struct {
	// Started says that the thread's java.lang.Thread is complete and alive. It is
	// published by the thread's parent, or by the thread itself if it has attached.
	Started events.Topic[*Thread]
	// Running is published by the thread before it does its work. A listener may run Java code.
	Running events.Topic[*Thread]
	// Exiting is published by the thread after Thread.exit. A listener may run Java code.
	Exiting events.Topic[*Thread]
	// Terminated says that the thread's state is TERMINATED. Those who join it have not yet been woken.
	Terminated events.Topic[*Thread]
	// Ended says that no other thread can find this one alive. It also comes for a
	// thread that never got a java.lang.Thread.
	Ended events.Topic[*Thread]
	// Refused is published in place of all these, by a parent for whose child there is no room.
	Refused events.Topic[Refusal]
}

// Refusal is a thread that could not be started.
type Refusal struct {
	Parent *Thread
	Cause  *model.Throw
}

// Run starts t's CPU clock and publishes Running. It follows Live.Add, on t's own OS thread.
func (g *Group) Run(t *Thread) {
	g.Live.Stopwatch(t).start()
	g.Running.Publish(t)
}

// LiveThreads lists the platform threads that Java code can see as alive. Group.All has more:
// those that are still starting or ending, and the VM's own that have no java.lang.Thread.
//
// Any goroutine may call its methods, unless they say otherwise. Nobody reaches a safepoint while holding its lock.
type LiveThreads struct {
	mu       invariant.Mutex[invariant.Threads]
	byID     map[int64]*LiveThread
	byThread map[*Thread]*LiveThread

	started, daemons, peak int64
	allocatedByEnded       int64
}

// LiveThread is an entry of LiveThreads.
type LiveThread struct {
	Stopwatch
	Thread  *Thread
	ID      int64  // Thread.threadId
	Name    string // that it started with
	Daemon  bool
	Started time.Time
}

// JavaID returns the threadId of t's platform java.lang.Thread. The caller has VM access.
func (t *Thread) JavaID() int64 { return t.Space.Known.Thread.Field("tid").Get(t.Carrier()).Long() }

// Add lists t, whose java.lang.Thread is complete. The caller has VM access.
func (l *LiveThreads) Add(t *Thread, name string, daemon bool) {
	entry := &LiveThread{Thread: t, ID: t.JavaID(), Name: name, Daemon: daemon, Started: time.Now()}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID == nil {
		l.byID, l.byThread = map[int64]*LiveThread{}, map[*Thread]*LiveThread{}
	}
	l.byID[entry.ID], l.byThread[t] = entry, entry
	l.started++
	l.peak = max(l.peak, int64(len(l.byID)))
	if daemon {
		l.daemons++
	}
}

// Remove takes t off the list, if it is there. It comes before anyone can see that t has ended.
func (l *LiveThreads) Remove(t *Thread) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := l.byThread[t]
	if entry == nil {
		return
	}
	delete(l.byID, entry.ID)
	delete(l.byThread, t)
	l.allocatedByEnded += entry.Allocated()
	if entry.Daemon {
		l.daemons--
	}
}

// Stopwatch returns t's, or nil if t is not listed.
func (l *LiveThreads) Stopwatch(t *Thread) *Stopwatch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry := l.byThread[t]; entry != nil {
		return &entry.Stopwatch
	}
	return nil
}

// Counts returns how many threads have ever started, are alive, are live daemons, and were alive at the peak.
func (l *LiveThreads) Counts() (started, live, daemons, peak int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.started, int64(len(l.byID)), l.daemons, l.peak
}

// ResetPeak makes the peak the number of threads that are alive now.
func (l *LiveThreads) ResetPeak() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.peak = int64(len(l.byID))
}

// Threads returns the live threads, oldest first. Any of them may end unless the world is stopped.
func (l *LiveThreads) Threads() []*Thread {
	l.mu.Lock()
	defer l.mu.Unlock()
	threads := make([]*Thread, 0, len(l.byID))
	for _, id := range slices.Sorted(maps.Keys(l.byID)) {
		threads = append(threads, l.byID[id].Thread)
	}
	return threads
}

// Find returns the live thread with a threadId, or nil. It may end unless the world is stopped.
func (l *LiveThreads) Find(id int64) *Thread {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry := l.byID[id]; entry != nil {
		return entry.Thread
	}
	return nil
}

// Measure returns a figure of the thread with a threadId, or -1 if that is not alive.
func (l *LiveThreads) Measure(id int64, figure func(*LiveThread) int64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry := l.byID[id]; entry != nil {
		return figure(entry)
	}
	return -1
}

// Each calls visit for every live thread, in no order. It holds the lock, so none can end meanwhile.
func (l *LiveThreads) Each(visit func(*LiveThread)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range l.byID {
		visit(entry)
	}
}

// Allocated returns the bytes of heap that the thread has allocated. The unused part of
// its allocation buffer is clamped, since the thread may be replacing the buffer just now.
func (e *LiveThread) Allocated() int64 {
	taken, context := e.Thread.Allocated.Load(), e.Thread.Context
	return taken - min(max(int64(context.AllocEnd-context.AllocTop), 0), taken)
}

// Allocated returns the bytes of heap that all threads have allocated, including those that have ended.
func (l *LiveThreads) Allocated() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	total := l.allocatedByEnded
	for _, entry := range l.byID {
		total += entry.Allocated()
	}
	return total
}

// Identity is what is known of a platform thread without VM access.
type Identity struct {
	ID       int64
	Name     string // that it started with
	OSThread int
}

// Identities returns those of the live threads.
func (l *LiveThreads) Identities() map[*Thread]Identity {
	all := map[*Thread]Identity{}
	l.Each(func(e *LiveThread) { all[e.Thread] = Identity{e.ID, e.Name, e.OSThread()} })
	return all
}
