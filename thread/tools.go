package thread

import (
	"iter"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// This file is what agents and debuggers can do to threads, and learn of monitors.
// Any thread but the caller must be at rest: in a handshake, or with the world stopped.

// Attention is how closely the interpreter must follow a thread. With any, it runs no compiled code.
type Attention uint32

// The degrees of attention.
const (
	Unwatched   Attention = iota
	WatchFrames           // it reports each method's entry and exit
	WatchSteps            // and each bytecode
)

// Attention returns what SetAttention set.
func (t *Thread) Attention() Attention { return Attention(t.attention.Load() &^ stopping) }

// MustInterpret reports whether t is watched or is stopping.
func (t *Thread) MustInterpret() bool { return t.attention.Load() != 0 }

// SetAttention takes effect when t leaves the safepoint that it is at.
func (t *Thread) SetAttention(a Attention) {
	t.attention.Store(t.attention.Load()&stopping | uint32(a))
	if a != Unwatched {
		t.RaisePoll() // it may be in C, on its way back to compiled code
	}
}

// SetSuspended denies t VM access, or allows it again. A thread that has it stops at its next poll.
func (t *Thread) SetSuspended(suspended bool) {
	if halt := &t.Context.Halt; suspended {
		halt.Or(layout.HaltSuspended)
		t.RaisePoll()
	} else if halt.And(^uint32(layout.HaltSuspended))&layout.HaltSuspended != 0 {
		t.Signal()
	}
}

// AwaitsWorld reports whether t has asked for exclusive access. It will run on with
// that as far as its next poll, even if it has been suspended.
func (t *Thread) AwaitsWorld() bool { return t.asking.Load() }

// wakeSuccessor is for a suspended thread that has been woken to try for a monitor, and would block the threads behind it.
func (t *Thread) wakeSuccessor() {
	if w := t.awaiting; w != nil && w.woken.Load() {
		w.monitor.wakeNext(t)
	}
}

// ResumesAtMonitor reports whether t's top instruction has been started before, by a
// virtual thread that then unmounted.
func (t *Thread) ResumesAtMonitor() bool { return t.virtual() != nil && t.virtual().waiter != nil }

// Locals yields the objects that t's local handles hold.
func (t *Thread) Locals() iter.Seq[model.Ref] {
	return func(yield func(model.Ref) bool) {
		for at := t.handles; at < mem.Addr(t.Context.HandleTop); at += model.HandleSize {
			if object := model.Handle(at).Get(); object != model.Null && !yield(object) {
				return
			}
		}
	}
}

// MonitorWatcher hears of threads that are held up at monitors. Each method is a safepoint.
type MonitorWatcher interface {
	Contending(t *Thread, object model.Ref)
	Contended(t *Thread, object model.Ref)
	Waiting(t *Thread, object model.Ref, timeout time.Duration)
	Waited(t *Thread, object model.Ref, timedOut bool)
	// Unmounting and Mounted bracket a virtual thread's time off its carrier, or its attempt to leave it.
	Unmounting(t *Thread)
	Mounted(t *Thread)
}

// reportUnmount tells the watcher that t is about to unmount at w's monitor.
func (t *Thread) reportUnmount(w *waiter) {
	if t.Group.Watcher != nil && t.Pinning() == NotPinned {
		t.whileAwaiting(w, t.Group.Watcher.Unmounting)
		w.unmounting = true
	}
}

// reportMount ends what reportUnmount began, if it did.
func (t *Thread) reportMount(w *waiter) {
	if w.unmounting && t.Group.Watcher != nil {
		w.unmounting = false
		t.whileAwaiting(w, t.Group.Watcher.Mounted)
	}
}

// whileAwaiting shows during report which monitor t wants. If t is suspended meanwhile, it passes its turn on.
func (t *Thread) whileAwaiting(w *waiter, report func(*Thread)) {
	if !w.monitor.ownedBy(t) {
		t.awaiting = w
	}
	report(t)
	t.awaiting = nil
}

// contend is reenter for a thread that has not been waiting.
func (t *Thread) contend(w *waiter, s Suspender) error {
	err := t.reenter(w, s)
	if watcher := t.Group.Watcher; err == nil && watcher != nil {
		watcher.Contended(t, t.Widen(w.monitor.Object))
	}
	return err
}

// ownerOf returns the number of the thread that holds object's monitor, or 0, and how many times it does. The world is stopped.
func (g *Group) ownerOf(object model.Ref) (owner, holds uint32) {
	if owner, holds = g.ownerInWord(object); owner == unknownOwner {
		return g.hashedOwner(object)
	}
	return owner, holds
}

func (g *Group) ownerInWord(object model.Ref) (owner, holds uint32) {
	word := lockWord(object).Load()
	if m := g.monitorOf(word); isHeldHashed(word) {
		return unknownOwner, 0
	} else if m != nil {
		return m.State.Load() >> 1, m.Extra + 1
	}
	if word&layout.LockTagMask == layout.LockThin {
		return word >> layout.LockOwnerShift, word&layout.LockHoldMask/layout.LockHold + 1
	}
	return 0, 0
}

// Owns reports whether a live java.lang.Thread holds object's monitor. It runs on carrier, which is nil if it is unmounted.
func (t *Thread) Owns(javaThread model.Ref, carrier *Thread, object model.Ref) bool {
	if carrier != nil && carrier.hashedLock(object) != nil {
		return carrier.Object() == javaThread
	}
	owner, _ := t.Group.ownerInWord(object)
	if number := *t.Group.ownerNumber(javaThread); number != 0 {
		return owner == layout.FirstVirtualOwner+number
	}
	platform := t.Group.Of(javaThread)
	return platform != nil && owner == platform.id
}

// Wanted returns the object whose monitor a live java.lang.Thread is queued to enter, or null.
// The thread runs on carrier, which is nil if it is unmounted.
func (t *Thread) Wanted(javaThread model.Ref, carrier *Thread) model.Ref {
	if object, inWaitSet := t.HeldUpAt(javaThread, carrier); !inWaitSet {
		return object
	}
	return model.Null
}

// HeldUpAt is Wanted, but also returns an object that the thread waits to be notified by.
func (t *Thread) HeldUpAt(javaThread model.Ref, carrier *Thread) (object model.Ref, inWaitSet bool) {
	var w *waiter
	if number := *t.Group.ownerNumber(javaThread); number != 0 {
		if v := t.Group.virtuals.table.Get(number); v != nil {
			w = v.waiter
		}
	}
	if w == nil && carrier != nil && carrier.Object() == javaThread {
		w = carrier.awaiting
	}
	if w == nil {
		return model.Null, false
	}
	return t.Widen(w.monitor.Object), w.queue == &w.monitor.waiting
}

// MonitorUsage is the platform threads at one monitor.
type MonitorUsage struct {
	Owner             model.Ref
	Holds             int32
	Entering, Waiting []model.Ref
}

// Usage describes object's monitor.
func (g *Group) Usage(object model.Ref) (usage MonitorUsage) {
	owner, holds := g.ownerOf(object)
	m := g.monitorOf(lockWord(object).Load())
	for t := range g.All() {
		if t.id == owner {
			usage.Owner, usage.Holds = t.Carrier(), int32(holds)
		}
		if w := t.awaiting; w != nil && w.monitor == m && w.queue != &m.waiting && t.virtual() == nil {
			usage.Entering = append(usage.Entering, t.Carrier())
		}
	}
	if m != nil {
		for w := m.waiting.first; w != nil; w = w.next {
			if w.thread != nil && w.thread.virtual() == nil {
				usage.Waiting = append(usage.Waiting, w.thread.Carrier())
			}
		}
	}
	return usage
}
