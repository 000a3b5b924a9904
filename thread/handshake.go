package thread

import (
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/futex"
)

// A handshake runs an operation on one thread's state, such as walking its stack, while
// all other threads go on. Stopping the world for that would cost time for each thread.
//
// The sender sends the operation to the target's actor, which queues it and sets the
// HaltHandshake bit. The target cannot take VM access past that bit, nor pass a poll,
// without first emptying its queue. Then one of two things happens.
//
// If the target is running Java, it runs the operation itself:
//
//	sender                       target
//	sends the handshake
//	sees that target has access
//	gives up access, and waits   polls, finds the bit, and runs the operation
//	                             clears the bit, and signals
//	takes access, and returns
//
// If the target has no access, because it is parked, blocked or in C, its stack is at rest,
// and the sender runs the operation:
//
//	sender                       target
//	sends the handshake
//	sees that target has none
//	locks the queue, and runs    returns from C, finds the bit, and waits for the lock
//	clears the bit, and unlocks
//	                             goes on
//
// Either way the operation runs once, under the queue's lock, on a thread that has VM access.
// So no collection can start meanwhile. In return the operation must not reach a safepoint:
// it may not allocate a Java object, run Java code or wait. The sender is at rest too, so the
// operation of a single handshake may make handles in the sender's scope.
//
// A sender waits without access, so two threads can handshake with each other, and
// the world can be stopped while a handshake is pending.

// Handshake is an operation on its way to a thread.
type Handshake struct {
	Sender, Target *Thread
	Purpose        string // for the trace of messages

	run   func(target *Thread)
	state atomic.Uint32
}

// The states of a handshake.
const (
	handshakeSent = iota
	handshakeQueued
	handshakeDone
	handshakeCancelled // the target has ended, or the VM has
)

// handshakeQueue lies in Go's heap, so it can be used after its thread is freed.
type handshakeQueue struct {
	mu      invariant.Mutex[invariant.Handshakes]
	pending []*Handshake
	closed  bool // the thread has retired, and its context may be unmapped
}

// Handshake runs an operation while target is at rest, and reports whether target was still
// alive for it. It is a safepoint, and the operation must not reach one.
func (t *Thread) Handshake(target *Thread, purpose string, run func(target *Thread)) (alive bool) {
	return t.HandshakeAll([]*Thread{target}, purpose, run) == 1
}

// SendsHandshake reports whether t, which is at rest, waits for a handshake of its own.
func (t *Thread) SendsHandshake() bool { return t.sendsHandshake }

// mostHandshakes is about where two messages for each target cost more than stopping the world.
const mostHandshakes = 16

// HandshakeAll is Handshake for several threads, which may run the operation at the same time.
// It returns for how many it has run.
func (t *Thread) HandshakeAll(targets []*Thread, purpose string, run func(target *Thread)) (count int) {
	if len(targets) > mostHandshakes {
		return t.runWithWorldStopped(targets, run)
	}
	handshakes := make([]*Handshake, 0, len(targets))
	t.sendsHandshake = true
	defer func() {
		t.sendsHandshake = false
		for _, h := range handshakes {
			h.withdraw()
		}
	}()
	for _, target := range targets {
		if target == t {
			run(t)
			count++
			continue
		}
		h := &Handshake{Sender: t, Target: target, Purpose: purpose, run: run}
		handshakes = append(handshakes, h)
		t.Group.supervisor.SendHandshake(h)
	}
	for _, h := range handshakes {
		t.Await(func() bool { return h.state.Load() != handshakeSent })
	}
	// Generated code takes access with no fence, so it might not yet see the bit. A thread that is asleep wakes through one.
	if slices.ContainsFunc(handshakes, func(h *Handshake) bool { return !h.Target.isAsleep() }) {
		futex.Barrier()
	}
	for _, h := range handshakes {
		for !h.tryForTarget() {
			t.Blocking(t.awaitSignal)
		}
		if h.state.Load() == handshakeDone {
			count++
		}
	}
	return count
}

func (t *Thread) runWithWorldStopped(targets []*Thread, run func(target *Thread)) (count int) {
	t.StopTheWorld(func() {
		for _, target := range targets {
			if t.Group.ByID(target.id) == target {
				run(target)
				count++
			}
		}
	})
	return count
}

// withdraw keeps h from running after its sender has been unwound, as happens when an embedded VM ends.
func (h *Handshake) withdraw() {
	if h.state.Load() < handshakeDone {
		q := &h.Target.handshakes
		q.mu.Lock()
		defer q.mu.Unlock()
		h.state.Store(handshakeCancelled)
		q.remove(h)
	}
}

func (q *handshakeQueue) remove(h *Handshake) {
	q.pending = slices.DeleteFunc(q.pending, func(other *Handshake) bool { return other == h })
}

// Deliver queues h at its target. It is for the target's actor.
func (h *Handshake) Deliver() {
	target, q := h.Target, &h.Target.handshakes
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || h.state.Load() == handshakeCancelled {
		h.Cancel()
		return
	}
	q.pending = append(q.pending, h)
	target.Context.Halt.Or(layout.HaltHandshake)
	target.RaisePoll()
	h.advance(handshakeQueued)
}

// Cancel tells the sender that the target has ended.
func (h *Handshake) Cancel() { h.advance(handshakeCancelled) }

func (h *Handshake) advance(state uint32) {
	h.state.Store(state)
	h.Sender.Signal()
}

// tryForTarget runs h on the sender, unless the target has VM access. It reports whether h is over.
func (h *Handshake) tryForTarget() bool {
	target, q := h.Target, &h.Target.handshakes
	q.mu.Lock()
	defer q.mu.Unlock()
	if h.state.Load() != handshakeQueued {
		return true
	}
	if target.HasAccess() {
		return false
	}
	target.Group.order()
	target.forgetScan()
	h.run(target)
	h.state.Store(handshakeDone)
	q.remove(h)
	if len(q.pending) == 0 {
		target.Context.Halt.And(^uint32(layout.HaltHandshake))
	}
	target.Group.order()
	return true
}

// runHandshakes empties t's queue. t has VM access.
func (t *Thread) runHandshakes() {
	q := &t.handshakes
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, h := range q.pending {
		h.Sender.forgetScan()
		h.run(t)
		h.advance(handshakeDone)
	}
	q.pending = nil
	t.Context.Halt.And(^uint32(layout.HaltHandshake))
}

// wakeSenders follows t's giving up VM access, since they can now run their operations themselves.
func (t *Thread) wakeSenders() {
	q := &t.handshakes
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, h := range q.pending {
		h.Sender.Signal()
	}
}

// refuseHandshakes cancels those that wait for t, and all that come later.
func (t *Thread) refuseHandshakes() {
	q := &t.handshakes
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, h := range q.pending {
		h.Cancel()
	}
	q.pending, q.closed = nil, true
}
