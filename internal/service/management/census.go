package management

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// census knows the platform threads that are alive. Nobody reaches a safepoint while holding its lock.
type census struct {
	mu          sync.Mutex
	live        map[int64]*member // by Thread.threadId
	stopwatches map[*thread.Thread]*Stopwatch
	tally
	allocatedByEnded int64

	hideCPUTime, hideAllocation atomic.Bool
}

type tally struct{ started, running, daemons, peak int64 }

// member is a live thread.
type member struct {
	thread    *thread.Thread
	daemon    bool
	name      string // that it started with
	born      time.Time
	stopwatch Stopwatch
}

func (b *Beans) idOf(t *thread.Thread) int64 { return b.idOfThread(t.Carrier()) }

func (b *Beans) idOfThread(object model.Ref) int64 {
	return b.Space.Known.Thread.Field("tid").Get(object).Long()
}

func (b *Beans) nameOfThread(object model.Ref) string {
	return b.Heap.Text(b.Space.Known.NameOfThread(object))
}

// ThreadStarted counts t, whose java.lang.Thread is complete. Any thread with access may call it.
func (b *Beans) ThreadStarted(t *thread.Thread, daemon bool) {
	c, m := &b.census, &member{thread: t, daemon: daemon, name: b.nameOfThread(t.Carrier()), born: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live[b.idOf(t)], c.stopwatches[t] = m, &m.stopwatch
	c.started++
	c.running++
	c.peak = max(c.peak, c.running)
	if daemon {
		c.daemons++
	}
}

// ThreadRuns starts t's clocks. It comes after ThreadStarted, on t's own OS thread.
func (b *Beans) ThreadRuns(t *thread.Thread) { b.Stopwatch(t).start() }

// Stopwatch returns t's, or nil if t is not a live thread. Any goroutine may call it.
func (b *Beans) Stopwatch(t *thread.Thread) *Stopwatch {
	b.census.mu.Lock()
	defer b.census.mu.Unlock()
	return b.census.stopwatches[t]
}

// ThreadEnded forgets t, if it was ever counted. It comes before anyone can see that t has ended.
func (b *Beans) ThreadEnded(t *thread.Thread) {
	c, id := &b.census, b.idOf(t)
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.live[id]; m != nil {
		delete(c.live, id)
		delete(c.stopwatches, t)
		c.allocatedByEnded += m.allocated()
		if c.running--; m.daemon {
			c.daemons--
		}
	}
}

func (c *census) read() tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tally
}

// threads returns the live threads, oldest first. They are good until the next safepoint, if the world is stopped.
func (c *census) threads() []*thread.Thread {
	c.mu.Lock()
	defer c.mu.Unlock()
	threads := make([]*thread.Thread, 0, len(c.live))
	for _, id := range slices.Sorted(maps.Keys(c.live)) {
		threads = append(threads, c.live[id].thread)
	}
	return threads
}

// find returns the live thread with an ID, or nil. The world is stopped.
func (c *census) find(id int64) *thread.Thread {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.live[id]; m != nil {
		return m.thread
	}
	return nil
}

// measure returns a figure of the thread with an ID, or -1 if that is not alive.
func (c *census) measure(id int64, figure func(*member) int64) value {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.live[id]; m != nil {
		return model.Long(figure(m))
	}
	return model.Long(undefined)
}

// allocated leaves out what remains of the thread's buffer, which it may be replacing just now.
func (m *member) allocated() int64 {
	taken, context := m.thread.Allocated.Load(), m.thread.Context
	return taken - min(max(int64(context.AllocEnd-context.AllocTop), 0), taken)
}

func (c *census) allocatedByAll() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := c.allocatedByEnded
	for _, m := range c.live {
		total += m.allocated()
	}
	return total
}

// each shows visit the live threads, under the lock.
func (c *census) each(visit func(id int64, m *member)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, m := range c.live {
		visit(id, m)
	}
}

// Identity is what is known of a platform thread without VM access.
type Identity struct {
	ID       int64
	Name     string // that it started with, in modified UTF-8
	OSThread int
}

// Identities returns those of the live threads. Any goroutine may call it.
func (b *Beans) Identities() map[*thread.Thread]Identity {
	all := map[*thread.Thread]Identity{}
	b.census.each(func(id int64, m *member) { all[m.thread] = Identity{id, m.name, m.stopwatch.where()} })
	return all
}

// ThreadCounts returns how many platform threads have started, are alive, are live daemons, and were alive at most.
func (b *Beans) ThreadCounts() (started, live, daemons, peak int64) {
	t := b.census.read()
	return t.started, t.running, t.daemons, t.peak
}

// CPUTime returns the nanoseconds that the thread with an ID has run, or -1 if it is not alive.
func (b *Beans) CPUTime(id int64) int64 { return b.census.measure(id, totalTime.of).Long() }
