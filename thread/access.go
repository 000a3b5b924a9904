package thread

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/layout"
)

// VM access is the right to touch the heap. Two words of the context carry the
// protocol: the thread writes Access and the supervisor writes Halt. Each writes
// its own and then reads the other's, so at least one of them notices.
//
// To stop the world, the supervisor sets Halt in every thread. Those that show
// Access are sent a message that raises their poll; the rest count as stopped,
// and stop for real if they try to take access. A thread that finds Halt set as
// it gives up access tells the supervisor, which may be waiting for just that.

// Supervisor is what a thread asks of its supervisor. Each call posts a message
// and returns; answers come through Signal and Grant.
type Supervisor interface {
	// Halted says that t found Halt set, and has no access. If waiting, t must
	// be signalled when it may try again.
	Halted(t *Thread, waiting bool)
	RequestExclusive(t *Thread)
	ReleaseExclusive(t *Thread)
}

// AcquireAccess waits until the world runs. Objects may have moved.
func (t *Thread) AcquireAccess() {
	c := t.Context
	for {
		c.Access.Store(1)
		halt := c.Halt.Load()
		if t.Group.order(); halt == 0 {
			return
		}
		if halt == layout.HaltSuspended {
			t.passTurn()
		}
		c.Access.Store(0)
		t.Group.supervisor.Halted(t, halt&layout.HaltSuspended == 0) // otherwise whoever resumes it signals
		t.awaitSignal()
	}
}

// ReleaseAccess lets the world stop without waiting for t. It must come before
// any wait, and any call into C.
func (t *Thread) ReleaseAccess() {
	t.Group.order()
	t.Context.Access.Store(0)
	if t.Context.Halt.Load() != 0 {
		t.Group.supervisor.Halted(t, false)
	}
}

// HasAccess reports whether t holds VM access. Any goroutine may ask.
func (t *Thread) HasAccess() bool { return t.Context.Access.Load() != 0 }

// Blocking runs f, which must not touch the heap, without VM access.
func (t *Thread) Blocking(f func()) {
	t.ReleaseAccess()
	f()
	t.AcquireAccess()
}

// Await waits, without access, until done. Whoever makes done true calls Signal.
func (t *Thread) Await(done func() bool) {
	if done() {
		return
	}
	t.ReleaseAccess()
	for !done() {
		t.awaitSignal()
	}
	t.AcquireAccess()
}

// ErrStopped is the panic that takes a thread out of a VM that has ended.
var ErrStopped = errors.New("the VM has ended")

// Close makes each thread panic with ErrStopped where it would wait for access or
// for a signal. The supervisor then sets every Halt for good, and interrupts every thread.
func (g *Group) Close() { g.closed.Store(true) }

// Closed reports whether Close has been called. Any goroutine may ask.
func (g *Group) Closed() bool { return g.closed.Load() }

// awaitSignal sleeps, without access, and may return early.
func (t *Thread) awaitSignal() {
	if t.Group.Closed() {
		panic(ErrStopped)
	}
	t.signal.wait(Forever)
}

// Signal makes t look again at what it waits for. Any goroutine may call it.
func (t *Thread) Signal() { t.signal.set() }

// RaisePoll brings t to a safepoint at its next call or loop. Any goroutine may call it.
func (t *Thread) RaisePoll() { t.Context.Limit.Store(layout.PollLimit) }

// Poll is a safepoint.
func (t *Thread) Poll() {
	t.Context.Limit.Store(uint64(t.limit))
	if t.Context.Halt.Load() != 0 {
		t.AcquireAccess()
	}
}

// StopTheWorld runs f while every other thread is stopped. Other requests may be
// granted first, so objects may move before f starts. f must not run Java code.
func (t *Thread) StopTheWorld(f func()) {
	if t.exclusive == 0 {
		t.asking.Store(true)
		t.ReleaseAccess()
		t.Group.supervisor.RequestExclusive(t)
		for !t.granted.Swap(false) {
			t.awaitSignal()
		}
		t.Context.Access.Store(1)
		t.asking.Store(false)
		t.Group.order()
	}
	t.exclusive++
	f()
	if t.exclusive--; t.exclusive == 0 {
		t.Group.order()
		t.Group.supervisor.ReleaseExclusive(t)
	}
}

// Grant answers t's request for exclusive access. Any goroutine may call it.
func (t *Thread) Grant() {
	t.granted.Store(true)
	t.Signal()
}

// StopsWorld reports whether t is inside StopTheWorld.
func (t *Thread) StopsWorld() bool { return t.exclusive > 0 }
