package thread

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
)

// VM access is the right to touch the heap. A thread holds it while it runs Java, and gives it up
// before it waits or calls C. The collector can then move objects without waiting for that thread.
//
// Two words of the thread's context carry the protocol. The thread writes Access, and others
// write Halt. Each side writes its own word and then reads the other's, so at least one of
// them notices the other. Taking and giving up access is thus a store and a compare.
//
// Here the supervisor stops the world for R, while J runs Java and C is in native code:
//
//	supervisor                 J                          C
//	sets Halt in J and C
//	reads Access: J 1, C 0
//	sends halt to J            its poll is raised         returns from C, sets Access
//	                           polls, and finds Halt      finds Halt
//	                           clears Access              clears Access
//	gets halted from J         sends halted, and sleeps   sends halted, and sleeps
//	sends grant to R
//	   ... R collects, and sends releaseExclusive ...
//	clears Halt, sends resume  sets Access, goes on       sets Access, goes on
//
// The supervisor never waits for C, which counts as stopped from the start. A thread that
// finds Halt set as it gives up access reports that too, since the supervisor may be waiting for it.
//
// A poll is the stack check that each method entry and loop makes anyway: raising the limit
// fails it. Generated code does not fence between its store and its compare. Instead the
// supervisor makes every thread pass a fence, once, after it has set Halt (futex.Barrier).
//
// Halt has a bit for each reason: a stop of the world, a debugger, a handshake (handshake.go), and
// a collector that wants to know whether the thread has run (roots.go).

// Supervisor is what a thread asks of its supervisor. Each call posts a message
// and returns; answers come through Signal and Grant.
type Supervisor interface {
	// Halted says that t found Halt set, and has no access. If waiting, t must
	// be signalled once it is no longer stopped.
	Halted(t *Thread, waiting bool)
	RequestExclusive(t *Thread)
	ReleaseExclusive(t *Thread)
	// SendHandshake leads to h.Deliver, or to h.Cancel if the target has ended.
	SendHandshake(h *Handshake)
}

// AcquireAccess waits until the world runs. Objects may have moved.
func (t *Thread) AcquireAccess() {
	invariant.Safepoint()
	c := t.Context
	for {
		c.Access.Store(1)
		halt := c.Halt.Load()
		t.Group.order()
		if halt&layout.HaltScanned != 0 {
			t.forgetScan()
			halt &^= layout.HaltScanned
		}
		if halt == 0 {
			return
		}
		if halt == layout.HaltHandshake {
			t.runHandshakes()
			continue
		}
		if halt&^layout.HaltHandshake == layout.HaltSuspended {
			t.wakeSuccessor()
		}
		c.Access.Store(0)
		t.wakeSenders()
		// A suspended thread too must hear when the world runs again, since it may have a successor to wake.
		t.Group.supervisor.Halted(t, halt&layout.HaltStopped != 0)
		t.awaitSignal()
	}
}

// ReleaseAccess lets the world stop without waiting for t. It must come before
// any wait, and any call into C.
func (t *Thread) ReleaseAccess() {
	t.Group.order()
	t.Context.Access.Store(0)
	if t.Context.Halt.Load() != 0 {
		t.reportRelease()
	}
}

func (t *Thread) reportRelease() {
	t.wakeSenders()
	if t.IsDeniedAccess() {
		t.Group.supervisor.Halted(t, false)
	}
}

// DenyAccess keeps t from taking VM access until AllowAccess. Both are for the supervisor.
func (t *Thread) DenyAccess() { t.Context.Halt.Or(layout.HaltStopped) }

// AllowAccess undoes DenyAccess. A new thread needs it too.
func (t *Thread) AllowAccess() { t.Context.Halt.And(^uint32(layout.HaltStopped)) }

// IsStopped reports whether DenyAccess is in force. Any goroutine may ask.
func (t *Thread) IsStopped() bool { return t.Context.Halt.Load()&layout.HaltStopped != 0 }

// IsDeniedAccess reports whether the world is stopped for t, or t is suspended. Any goroutine may ask.
func (t *Thread) IsDeniedAccess() bool {
	return t.Context.Halt.Load()&(layout.HaltStopped|layout.HaltSuspended) != 0
}

// HasAccess reports whether t holds VM access. Any goroutine may ask.
func (t *Thread) HasAccess() bool { return t.Context.Access.Load() != 0 }

// CheckAccess checks the invariant that t may touch the heap. While it waits for
// a handshake, its target may do so in its name.
func (t *Thread) CheckAccess() {
	if invariant.Enabled {
		invariant.Check(t.HasAccess() || t.sendsHandshake, "the heap is used without VM access")
	}
}

// checkNoAccess comes before a wait.
func (t *Thread) checkNoAccess() {
	if invariant.Enabled {
		invariant.Check(!t.HasAccess(), "a thread waits while it has VM access")
	}
}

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
	t.checkNoAccess()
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
	t.CheckAccess()
	invariant.Safepoint()
	t.Context.Limit.Store(uint64(t.limit))
	if t.Context.Halt.Load() != 0 {
		t.AcquireAccess()
	}
}

// StopTheWorld runs f while every other thread is stopped. Other requests may be
// granted first, so objects may move before f starts. f must not run Java code.
func (t *Thread) StopTheWorld(f func()) {
	t.stopTheWorld(func() {
		t.Group.scanEpoch++
		f()
		t.Group.scanEpoch++
	})
}

// StopForCollection is StopTheWorld for an f that gives no thread a reference that it did not have.
func (t *Thread) StopForCollection(f func()) { t.stopTheWorld(f) }

func (t *Thread) stopTheWorld(f func()) {
	t.CheckAccess()
	if t.exclusive == 0 {
		invariant.Safepoint()
		t.asking.Store(true)
		t.ReleaseAccess()
		t.Group.supervisor.RequestExclusive(t)
		for !t.granted.Swap(false) {
			t.awaitSignal()
		}
		t.Context.Access.Store(1)
		t.asking.Store(false)
		t.forgetScan()
		t.Group.order()
		invariant.NoteStop(true)
	}
	t.exclusive++
	f()
	t.exclusive--
	if t.exclusive == 0 {
		invariant.NoteStop(false)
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
