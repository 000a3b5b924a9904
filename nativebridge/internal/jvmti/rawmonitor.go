package jvmti

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// rawMonitor is an agent's lock, which any OS thread may use at any time.
//
// A Java thread tries to enter one only while it holds VM access. So a thread that is
// suspended, or stopped for a collection, never acquires one meanwhile.
// An exit wakes every contender, as any one of them may be held up in that way.
type rawMonitor struct {
	mu                invariant.Mutex[invariant.AgentTable]
	owner             mem.Addr // a pthread
	holds             int
	entering, waiting []*rawWaiter
}

// rawWaiter is a thread that waits for a raw monitor, or on one.
type rawWaiter struct {
	thread *thread.Thread // nil for one that waits on the channel
	woken  atomic.Bool
	awake  chan struct{}
}

func newRawWaiter(t *thread.Thread) *rawWaiter {
	if t == nil {
		return &rawWaiter{awake: make(chan struct{})}
	}
	return &rawWaiter{thread: t}
}

func wake(sleepers []*rawWaiter) {
	for _, s := range sleepers {
		s.woken.Store(true)
		if s.thread != nil {
			s.thread.Signal()
		} else {
			close(s.awake)
		}
	}
}

func (c *call) rawMonitor(i int) *rawMonitor {
	value, _ := c.rawMonitors.Load(c.addr(i))
	m, _ := value.(*rawMonitor)
	return m
}

// createRawMonitor uses the address of a copy of the name as the monitor's ID.
func (c *call) createRawMonitor() status {
	id := newText(c.text(1))
	c.rawMonitors.Store(id, new(rawMonitor))
	return put(c, 2, id)
}

func (c *call) destroyRawMonitor() status {
	m := c.rawMonitor(1)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.owner != 0 && m.owner != gate.Self() {
		return notMonitorOwner
	}
	c.pin(-m.holds)
	m.release()
	if _, first := c.rawMonitors.LoadAndDelete(c.addr(1)); first {
		gate.Free(c.addr(1))
	}
	return ok
}

// asJavaThread runs f with VM access. If the caller is no Java thread, or has
// access already and must keep it, f gets nil.
func (c *call) asJavaThread(f func(t *thread.Thread)) {
	caller := c.JNI.Current()
	if caller == nil || caller.Thread().HasAccess() || c.now() == onLoad || c.now() == dead {
		f(nil)
		return
	}
	t := caller.Thread()
	t.AcquireAccess()
	f(t)
	t.ReleaseAccess()
}

func (c *call) rawMonitorEnter() status {
	m := c.rawMonitor(1)
	if !m.reenter() {
		c.asJavaThread(func(t *thread.Thread) { m.enter(t, 1) })
	}
	c.pin(1)
	return ok
}

// pin keeps the caller's continuation on its carrier for as long as it has holds, since the owner is the OS thread.
func (c *call) pin(holds int) {
	if caller := c.JNI.Current(); caller != nil && caller.Thread().Mount() != 0 {
		pins := caller.Thread().Mount().Pins()
		*pins = max(*pins+int32(holds), 0)
	}
}

func (m *rawMonitor) reenter() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.owner == gate.Self() {
		m.holds++
	}
	return m.owner == gate.Self()
}

func (m *rawMonitor) enter(t *thread.Thread, holds int) {
	for {
		m.mu.Lock()
		if m.owner == 0 {
			m.owner, m.holds = gate.Self(), holds
			m.mu.Unlock()
			return
		}
		s := newRawWaiter(t)
		m.entering = append(m.entering, s)
		m.mu.Unlock()
		if t != nil {
			t.Await(s.woken.Load)
		} else {
			<-s.awake
		}
	}
}

func (m *rawMonitor) release() {
	wake(m.entering)
	m.owner, m.holds, m.entering = 0, 0, nil
}

// asOwner runs f under the mutex, if the caller owns the monitor.
func (m *rawMonitor) asOwner(f func()) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.owner != gate.Self() {
		return notMonitorOwner
	}
	f()
	return ok
}

func (c *call) rawMonitorExit() status {
	m := c.rawMonitor(1)
	return m.asOwner(func() {
		c.pin(-1)
		m.holds--
		if m.holds == 0 {
			m.release()
		}
	})
}

func (c *call) rawMonitorWait() status {
	m, timeout := c.rawMonitor(1), thread.Forever
	if millis := c.long(2); millis > 0 && millis < math.MaxInt64/int64(time.Millisecond) {
		timeout = time.Duration(millis) * time.Millisecond
	}
	// Release the monitor before asking for VM access, since a suspended thread would wait for access while owning it.
	s, holds := newRawWaiter(nil), 0
	if caller := c.JNI.Current(); caller != nil && !caller.Thread().HasAccess() && started.allows(c.now()) {
		s = newRawWaiter(caller.Thread())
	}
	result := m.asOwner(func() {
		holds, m.waiting = m.holds, append(m.waiting, s)
		m.release()
	})
	if result != ok {
		return result
	}
	t := s.thread
	if t == nil {
		s.sleep(timeout)
	} else {
		t.AcquireAccess()
		defer t.ReleaseAccess()
		if t.Pause(timeout, s.woken.Load) {
			result = interrupt
		}
	}
	m.mu.Lock()
	m.waiting = slices.DeleteFunc(m.waiting, func(other *rawWaiter) bool { return other == s })
	m.mu.Unlock()
	m.enter(t, holds)
	return result
}

func (s *rawWaiter) sleep(timeout time.Duration) {
	var expired <-chan time.Time
	if timeout != thread.Forever {
		expired = time.After(timeout)
	}
	select {
	case <-s.awake:
	case <-expired:
	}
}

func (m *rawMonitor) notify(most int) status {
	return m.asOwner(func() {
		n := min(most, len(m.waiting))
		wake(m.waiting[:n])
		m.waiting = slices.Delete(m.waiting, 0, n)
	})
}

func (c *call) rawMonitorNotify() status    { return c.rawMonitor(1).notify(1) }
func (c *call) rawMonitorNotifyAll() status { return c.rawMonitor(1).notify(math.MaxInt) }
