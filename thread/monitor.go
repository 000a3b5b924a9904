package thread

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/futex"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
)

// monitor is an inflated lock: a futex mutex that knows its owner, and a wait set.
type monitor struct {
	*layout.Monitor
	waiters []*waiter // guarded by the monitor itself
}

type waiter struct {
	thread   *Thread
	notified atomic.Bool
}

func (m *monitor) ownedBy(t *Thread) bool { return m.State.Load()>>1 == t.Context.ID }

func (m *monitor) enter(t *Thread) {
	if m.ownedBy(t) {
		m.Extra++
		return
	}
	owned := t.Context.ID << 1
	for range spins {
		if m.State.Load() == 0 && m.State.CompareAndSwap(0, owned) {
			return
		}
		futex.Pause()
	}
	m.Users.Add(1)
	t.SetStatus(Blocked)
	t.ReleaseAccess()
	// A thread that has slept cannot know whether others still do, so it says that they might.
	for !m.State.CompareAndSwap(0, owned|layout.MonitorContended) {
		if state := m.State.Load(); state != 0 && m.State.CompareAndSwap(state, state|layout.MonitorContended) {
			futex.Wait(&m.State, state|layout.MonitorContended, Forever)
		}
	}
	t.AcquireAccess()
	t.SetStatus(Runnable)
	m.Users.Add(-1)
}

func (m *monitor) exit() {
	if m.Extra > 0 {
		m.Extra--
	} else if m.State.Swap(0)&layout.MonitorContended != 0 {
		futex.Wake(&m.State, 1)
	}
}

// Wait is Object.wait.
func (t *Thread) Wait(object model.Ref, timeout time.Duration) error {
	if !t.Holds(object) {
		return errNotOwner
	}
	m, err := t.Group.inflate(object)
	if err != nil {
		return err
	}
	if t.takeInterrupt() {
		return model.InterruptedException.New()
	}
	w, extra := &waiter{thread: t}, m.Extra
	m.waiters, m.Extra = append(m.waiters, w), 0
	m.Users.Add(1)
	t.SetStatus(timed(timeout, Waiting, TimedWaiting))
	m.exit()
	t.waitInterruptibly(timeout, w.notified.Load)
	m.enter(t)
	t.SetStatus(Runnable)
	m.Extra = extra
	m.Users.Add(-1)
	// A notification wins over an interrupt, so that it is never lost.
	if w.notified.Load() {
		return nil
	}
	m.waiters = slices.DeleteFunc(m.waiters, func(other *waiter) bool { return other == w })
	if t.takeInterrupt() {
		return model.InterruptedException.New()
	}
	return nil
}

// Notify is Object.notify, or notifyAll.
func (t *Thread) Notify(object model.Ref, all bool) error {
	if !t.Holds(object) {
		return errNotOwner
	}
	m := t.Group.monitorOf(lockWord(object).Load())
	for more := m != nil; more && len(m.waiters) > 0; more = all {
		w := m.waiters[0]
		m.waiters = m.waiters[1:]
		w.thread.SetStatus(Blocked)
		w.notified.Store(true)
		w.thread.Signal()
	}
	return nil
}

// monitorTable holds a VM's monitors.
type monitorTable struct {
	byID       model.Table[monitor]
	arena      *model.Arena
	mu         sync.Mutex
	used, free []*monitor
}

// monitorOf returns the monitor that a lock word names, or nil if it is not inflated.
func (g *Group) monitorOf(word uint32) *monitor {
	if word&layout.LockTagMask != layout.LockInflated {
		return nil
	}
	return g.monitors.byID.Get(mem.At[layout.Monitor](g.Space.At(layout.Offset(word &^ layout.LockTagMask))).ID)
}

// inflate returns object's monitor, which takes over whatever the lock word held.
func (g *Group) inflate(object model.Ref) (*monitor, error) {
	at, table := lockWord(object), &g.monitors
	if m := g.monitorOf(at.Load()); m != nil {
		return m, nil
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	if len(table.free) == 0 {
		record, err := table.arena.Allocate(int(layout.MonitorSize))
		if err != nil {
			return nil, err
		}
		m := &monitor{Monitor: mem.At[layout.Monitor](record)}
		m.ID = table.byID.Add(m)
		table.free = append(table.free, m)
	}
	m := table.free[len(table.free)-1]
	for {
		word := at.Load()
		if rival := g.monitorOf(word); rival != nil {
			return rival, nil
		}
		m.adopt(object, word)
		if at.CompareAndSwap(word, uint32(mem.Of(m.Monitor))|layout.LockInflated) {
			table.free, table.used = table.free[:len(table.free)-1], append(table.used, m)
			return m, nil
		}
	}
}

func (m *monitor) adopt(object model.Ref, word uint32) {
	var state, extra, hash uint32
	if word&layout.LockTagMask == layout.LockThin {
		state, extra = word>>layout.LockOwnerShift<<1, word&layout.LockHoldMask/layout.LockHold
	} else {
		hash = word >> layout.LockHashShift
	}
	m.Object, m.Extra = object.Narrow(), extra
	m.State.Store(state)
	m.Hash.Store(hash)
}

// DeflateMonitors gives idle monitors' objects their lock words back. A collection
// begins with this, since the monitors that remain are roots. The world is stopped.
func (g *Group) DeflateMonitors() {
	table := &g.monitors
	table.used = slices.DeleteFunc(table.used, func(m *monitor) bool {
		if m.Users.Load() != 0 || m.State.Load() != 0 {
			return false
		}
		var word uint32
		if hash := m.Hash.Load(); hash != 0 {
			word = hash<<layout.LockHashShift | layout.LockHashed
		}
		lockWord(model.Widen(g.Space.Base, m.Object)).Store(word)
		table.free = append(table.free, m)
		return true
	})
}

func (table *monitorTable) visitRoots(visit model.Visitor) {
	for _, m := range table.used {
		visit(&m.Object)
	}
}
