package thread

import (
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Wait is Object.wait. Like MonitorEnter, it may return ErrSuspend and be called again.
func (t *Thread) Wait(object model.Ref, timeout time.Duration, s Suspender) error {
	w := t.resumedWaiter()
	if w == nil {
		var err error
		if w, err = t.startWaiting(object, timeout, s); err != nil {
			return err
		}
		if w.thread == nil {
			return t.unmountWaiting(w, timeout)
		}
		t.SetStatus(timed(timeout, Waiting, TimedWaiting))
		w.monitor.exit(t)
		t.awaiting = w
		t.waitInterruptibly(timeout, w.woken.Load)
		t.awaiting = nil
	}
	if err := t.reenter(w, s); err != nil {
		return err
	}
	// A notification wins over an interrupt, so that it is never lost.
	interrupted := !w.notified && t.takeInterrupt()
	if watcher := t.Group.Watcher; watcher != nil {
		watcher.Waited(t, t.Widen(w.monitor.Object), !w.notified && !interrupted)
	}
	if interrupted {
		return model.InterruptedException.New()
	}
	return nil
}

// startWaiting joins the wait set, and keeps one hold of the monitor.
func (t *Thread) startWaiting(object model.Ref, timeout time.Duration, s Suspender) (*waiter, error) {
	if !t.Holds(object) {
		return nil, errNotOwner
	}
	watcher := t.Group.Watcher
	if watcher != nil {
		defer t.CloseScope(t.OpenScope())
		held := t.Hold(object)
		watcher.Waiting(t, object, timeout)
		object = held.Get()
	}
	if t.takeInterrupt() {
		if watcher != nil {
			watcher.Waited(t, object, false)
		}
		return nil, model.InterruptedException.New()
	}
	m, err := t.inflate(object)
	if err != nil {
		return nil, err
	}
	w := &waiter{monitor: m, thread: t, extra: m.Extra}
	m.Extra = 0
	m.Users.Add(1)
	t.readyToUnmount(w, s, timeout != Forever)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Waiters.Add(1)
	m.waiting.insert(w, m.waiting.last, nil)
	return w, nil
}

// Notify is Object.notify, or notifyAll. A thread that is notified is not woken
// until it has a chance at the monitor.
func (t *Thread) Notify(object model.Ref, all bool) error {
	if !t.Holds(object) {
		return errNotOwner
	}
	m := t.ownMonitorOf(lockWord(object).Load())
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for more := true; more && m.waiting.first != nil; more = all {
		w := m.waiting.first
		w.dequeue()
		w.notified = true
		q := m.entryQueue(w)
		q.insert(w, q.last, nil)
		m.State.Or(layout.MonitorContended)
		if w.thread != nil {
			w.thread.SetStatus(Blocked)
		} else {
			t.Group.notifyVirtual(w.virtual.Get())
		}
	}
	return nil
}
