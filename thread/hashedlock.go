package thread

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// A lock word has no room for both an owner and an identity hash. So a hashed object's word says only that it
// is held, and the owner keeps the object, with its count, among a few entries in its context.
//
// A contender that inflates such a lock cannot tell whose it is, and gives the monitor to unknownOwner. The real
// owner finds the word inflated the next time that it uses the lock, and claims the monitor.

// unknownOwner is no thread's number.
const unknownOwner = layout.FirstVirtualOwner

// hashedLock returns t's entry for object, or nil. For null it finds a free entry.
func (t *Thread) hashedLock(object model.Ref) *layout.HashedLock {
	for i := range t.Context.HashedLocks {
		if entry := &t.Context.HashedLocks[i]; entry.Object == object.Narrow() {
			return entry
		}
	}
	return nil
}

func isHeldHashed(word uint32) bool {
	return word != 0 && word&layout.LockTagMask == layout.LockHeldHashed
}

// lockHashed changes the word to say that object is held and has hash, if t has a free entry.
func (t *Thread) lockHashed(object model.Ref, word, hash, extra uint32) bool {
	entry := t.hashedLock(model.Null)
	if entry == nil || !lockWord(object).CompareAndSwap(word, hash<<layout.LockHashShift|layout.LockHeldHashed) {
		return false
	}
	*entry = layout.HashedLock{Object: object.Narrow(), Extra: extra}
	return true
}

// ownMonitorOf is monitorOf, after t has claimed the monitor if it was its hashed lock.
func (t *Thread) ownMonitorOf(word uint32) *monitor {
	m := t.Group.monitorOf(word)
	if m != nil && m.State.Load()>>1 == unknownOwner {
		t.claim(m)
	}
	return m
}

func (t *Thread) claim(m *monitor) {
	if entry := t.hashedLock(t.Widen(m.Object)); entry != nil {
		m.Extra, *entry = entry.Extra, layout.HashedLock{}
		m.State.Add((t.Context.ID - unknownOwner) << 1) // which leaves MonitorContended alone
	}
}

// inflateHashedLocks must come before t takes another identity, since its entries would go with that. It is no safepoint.
func (t *Thread) inflateHashedLocks() error {
	for _, entry := range t.Context.HashedLocks {
		if entry.Object != 0 {
			m, err := t.Group.newMonitor(t.Widen(entry.Object))
			if err != nil {
				return err
			}
			t.claim(m)
		}
	}
	return nil
}

// hashedOwner finds who holds object among its entries, and how many times. All threads are at rest.
func (g *Group) hashedOwner(object model.Ref) (owner, holds uint32) {
	for t := range g.All() {
		if entry := t.hashedLock(object); entry != nil {
			return t.Context.ID, entry.Extra + 1
		}
	}
	return 0, 0
}
