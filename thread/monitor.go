package thread

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/futex"
)

// monitor is an inflated lock.
//
// Anyone may take a free monitor with one compare-and-swap, even past threads that
// are queued. An owner that finds MonitorContended set as it leaves wakes the first
// of them, and clears the bit. That thread must then set the bit again,
// when it either takes the monitor or goes back to the queue. So only one thread is
// awake at a time, and meanwhile the owner runs as if there were no contention.
//
// Unmounted virtual threads have a queue of their own, and the first of each queue
// is woken. One of them may never get a carrier until a pinned thread has had the monitor.
type monitor struct {
	*layout.Monitor
	spin  options.Spin
	tries atomic.Int32 // in a round of spinning, as adapted
	// frameless says that it has been entered by LockInflated, so its owner may hold no reference to the object.
	frameless atomic.Bool

	mu                  invariant.Mutex[invariant.Monitor] // never held across a safepoint
	entering, unmounted queue
	waiting             queue
}

// waiter is a thread's entry in one of a monitor's queues.
type waiter struct {
	monitor *monitor
	thread  *Thread      // nil for a virtual thread that has unmounted
	virtual model.Handle // a global one, for such a thread
	extra   uint32       // the recursion count to restore after Object.wait
	// unmounting says that the watcher is yet to hear that the virtual thread is mounted again.
	unmounting bool

	// The monitor's mutex guards these.
	queue          *queue
	previous, next *waiter
	notified       bool

	woken atomic.Bool // it has been taken from the entry queue, to try again
}

// queue is a list from which any waiter can leave at once.
type queue struct{ first, last *waiter }

func (q *queue) insert(w, previous, next *waiter) {
	w.queue, w.previous, w.next = q, previous, next
	*q.after(previous), *q.before(next) = w, w
}

func (q *queue) after(w *waiter) **waiter {
	if w == nil {
		return &q.first
	}
	return &w.next
}

func (q *queue) before(w *waiter) **waiter {
	if w == nil {
		return &q.last
	}
	return &w.previous
}

func (w *waiter) dequeue() {
	if q := w.queue; q != nil {
		if q == &w.monitor.waiting {
			w.monitor.Waiters.Add(-1)
		}
		*q.after(w.previous), *q.before(w.next) = w.next, w.previous
		w.queue, w.previous, w.next = nil, nil, nil
	}
}

// wakeFirst removes the first waiter, if any, so that it can try for the monitor again.
func (q *queue) wakeFirst() (platform *Thread, virtual model.Ref) {
	w := q.first
	if w == nil {
		return nil, model.Null
	}
	w.dequeue()
	w.woken.Store(true)
	if w.thread != nil {
		return w.thread, model.Null
	}
	return nil, w.virtual.Get()
}

// entryQueue is where w waits to enter.
func (m *monitor) entryQueue(w *waiter) *queue {
	if w.thread == nil {
		return &m.unmounted
	}
	return &m.entering
}

func (m *monitor) ownedBy(t *Thread) bool { return m.State.Load()>>1 == t.Context.ID }

// spinToEnter tries for the monitor without blocking.
func (m *monitor) spinToEnter(t *Thread) bool {
	if m.State.CompareAndSwap(0, t.Context.ID<<1) {
		return true
	}
	tries := m.tries.Load()
	for round := range m.spin.Rounds {
		if round > 0 {
			futex.Yield()
		}
		for range tries {
			for range m.spin.Delay {
				futex.Pause()
			}
			if m.State.Load() == 0 && m.State.CompareAndSwap(0, t.Context.ID<<1) {
				m.tries.Store(min(tries*2, int32(m.spin.Tries)))
				return true
			}
		}
	}
	if t.Group.Spinning.Adaptive {
		m.tries.Store((tries + 1) / 2)
	}
	return false
}

// enterOrQueue takes the monitor, or leaves w where the owner will wake it.
func (m *monitor) enterOrQueue(t *Thread, w *waiter) (entered bool) {
	entered = m.spinToEnter(t)
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.entryQueue(w)
	wasFirst := w.woken.Swap(false) || w.queue == q
	w.dequeue()
	for !entered {
		if state := m.State.Load(); state == 0 {
			entered = m.State.CompareAndSwap(0, t.Context.ID<<1)
		} else if m.State.CompareAndSwap(state, state|layout.MonitorContended) {
			if wasFirst {
				q.insert(w, nil, q.first)
			} else {
				q.insert(w, q.last, nil)
			}
			return false
		}
	}
	if m.entering.first != nil || m.unmounted.first != nil {
		m.State.Or(layout.MonitorContended)
	}
	return true
}

// block waits until t has the monitor.
func (m *monitor) block(t *Thread, w *waiter) {
	for !m.enterOrQueue(t, w) {
		t.SetStatus(Blocked)
		t.awaiting = w
		t.Await(w.woken.Load)
	}
	t.awaiting = nil
	t.SetStatus(Runnable)
}

func (m *monitor) exit(t *Thread) {
	if m.Extra > 0 {
		m.Extra--
		return
	}
	if m.State.Swap(0)&layout.MonitorContended != 0 {
		m.wakeNext(t)
	}
}

func (m *monitor) wakeNext(t *Thread) {
	for _, q := range [...]*queue{&m.entering, &m.unmounted} {
		m.mu.Lock()
		platform, virtual := q.wakeFirst()
		m.mu.Unlock()
		if platform != nil {
			platform.Signal()
		} else if virtual != model.Null {
			t.Group.unblock(virtual)
		}
	}
}
