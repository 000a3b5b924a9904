package thread

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/futex"
)

// Every object can be locked, but few locks are ever contended. So a lock starts thin, in the
// object's 32-bit lock word, and gets a monitor (monitor.go) only when it needs one.
// The word's low bits say which of these it holds:
//
//	0         free, and with no identity hash
//	hashed    free, with the identity hash
//	          or else held, by a thread that keeps a note of it (hashedlock.go)
//	thin      the owner's number, and how many times the owner holds it
//	inflated  the offset of a monitor, which has the owner, the count, the hash and the queues
//
// Entering a free thin lock is one compare-and-swap, and so is leaving it. A lock is inflated when
// it is contended, waited on, or held too many times. Any thread may
// inflate it, even while another owns it, because the owner changes the word only by compare-and-swap:
//
//	A                            B                               word
//	enters                                                       thin(A)
//	                             fails to enter, and spins
//	                             makes a monitor owned by A      inflated
//	                             queues, and sleeps
//	leaves: its swap fails,
//	so it frees the monitor,
//	and wakes B                  takes the monitor
//
// A monitor that is idle at a collection is deflated, and the word is free or hashed again.
// That happens only with the world stopped, so a thread that has read the word can use the
// monitor until its next safepoint. One that must keep it longer counts itself in Users.
//
// Compiled code has its own copy of the thin and hashed paths, and of taking a free monitor.

func lockWord(object model.Ref) *atomic.Uint32 { return object.At(layout.ObjectLock).Atomic32() }

func (t *Thread) ownsThin(word uint32) bool { return word&^layout.LockHoldMask == t.Context.ThinLock }

var errNotOwner = model.IllegalMonitorStateException.With("current thread is not owner")

// Lock enters object's monitor. It is a safepoint, and a virtual thread that has to
// wait keeps its carrier.
func (t *Thread) Lock(object model.Ref) error { return t.MonitorEnter(object, nil) }

// LockInflated is Lock for a lock that no frame will show. Tools find it among the inflated monitors.
func (t *Thread) LockInflated(object model.Ref) error {
	m, err := t.inflate(object)
	if err != nil {
		return err
	}
	m.frameless.Store(true)
	return t.enterMonitor(m, nil)
}

// MonitorEnter is Lock for the monitorenter instruction. If a virtual thread must wait and
// can unmount, it returns ErrSuspend, and calls MonitorEnter again when it is resumed.
func (t *Thread) MonitorEnter(object model.Ref, s Suspender) error {
	t.CheckAccess()
	if w := t.resumedWaiter(); w != nil {
		return t.contend(w, s)
	}
	at := lockWord(object)
	for spin := 0; ; spin++ {
		switch word := at.Load(); {
		case word == 0:
			if at.CompareAndSwap(0, t.Context.ThinLock) {
				return nil
			}
		case t.ownsThin(word) && word&layout.LockHoldMask != layout.LockHoldMask:
			if at.CompareAndSwap(word, word+layout.LockHold) {
				return nil
			}
		case word&layout.LockTagMask == layout.LockHashed && t.lockHashed(object, word, word>>layout.LockHashShift, 0):
			return nil
		case isHeldHashed(word) && t.hashedLock(object) != nil:
			t.hashedLock(object).Extra++
			return nil
		case (word&layout.LockTagMask == layout.LockThin || isHeldHashed(word)) && spin < thinSpins:
			futex.Pause()
		default:
			m, err := t.inflate(object)
			if err != nil {
				return err
			}
			return t.enterMonitor(m, s)
		}
	}
}

// thinSpins is how long a contender waits for a thin lock before it inflates it.
const thinSpins = 16

func (t *Thread) enterMonitor(m *monitor, s Suspender) error {
	if m.ownedBy(t) {
		m.Extra++
		return nil
	}
	if m.spinToEnter(t) {
		return nil
	}
	m.Users.Add(1)
	w := &waiter{monitor: m, thread: t}
	if watcher := t.Group.Watcher; watcher != nil {
		t.whileAwaiting(w, func(t *Thread) { watcher.Contending(t, t.Widen(m.Object)) })
	}
	return t.contend(w, s)
}

// reenter takes the monitor that w is a user of, with the holds that w gave up.
func (t *Thread) reenter(w *waiter, s Suspender) error {
	m := w.monitor
	// A thread that was woken is likely to get in, so it tries that before it copies its frames to unmount.
	if w.thread != nil || !m.enterOrQueue(t, w) {
		if !t.readyToUnmount(w, s, false) {
			m.block(t, w)
		} else if !m.enterOrQueue(t, w) {
			return t.unmount(w, virtualBlocking)
		}
	}
	t.remount(w)
	m.Extra = w.extra
	t.reportMount(w)
	m.Users.Add(-1)
	return nil
}

// Unlock leaves object's monitor.
func (t *Thread) Unlock(object model.Ref) error {
	t.CheckAccess()
	for at := lockWord(object); ; {
		word := at.Load()
		if entry := t.hashedLock(object); entry != nil && isHeldHashed(word) {
			if entry.Extra > 0 {
				entry.Extra--
				return nil
			}
			if at.CompareAndSwap(word, word|layout.LockHashed) {
				entry.Object = 0
				return nil
			}
			continue
		}
		if !t.ownsThin(word) {
			if m := t.ownMonitorOf(word); m != nil && m.ownedBy(t) {
				m.exit(t)
				return nil
			}
			return errNotOwner
		}
		next := word - layout.LockHold
		if word == t.Context.ThinLock {
			next = 0
		}
		if at.CompareAndSwap(word, next) {
			return nil
		}
	}
}

// Holds reports whether t owns object's monitor.
func (t *Thread) Holds(object model.Ref) bool {
	word := lockWord(object).Load()
	m := t.Group.monitorOf(word)
	return t.ownsThin(word) || t.hashedLock(object) != nil || m != nil && m.ownedBy(t)
}

// IdentityHash is System.identityHashCode of an object. It is a safepoint.
func (t *Thread) IdentityHash(object model.Ref) (int32, error) {
	at := lockWord(object)
	if at.Load() == 0 {
		at.CompareAndSwap(0, t.newHash()<<layout.LockHashShift|layout.LockHashed)
	}
	if word := at.Load(); t.ownsThin(word) {
		t.lockHashed(object, word, t.newHash(), word&layout.LockHoldMask/layout.LockHold)
	}
	if word := at.Load(); word&layout.LockTagMask == layout.LockHashed || isHeldHashed(word) {
		return int32(word >> layout.LockHashShift), nil
	}
	m, err := t.inflate(object)
	if err != nil {
		return 0, err
	}
	if m.Hash.Load() == 0 {
		m.Hash.CompareAndSwap(0, t.newHash())
	}
	return int32(m.Hash.Load()), nil
}

// newHash draws 30 bits, not all zero, from a xorshift generator. Compiled code does the same.
func (t *Thread) newHash() uint32 {
	for seed := &t.Context.HashSeed; ; {
		*seed ^= *seed << 13
		*seed ^= *seed >> 17
		*seed ^= *seed << 5
		if hash := *seed >> layout.LockHashShift; hash != 0 {
			return hash
		}
	}
}
