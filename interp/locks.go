package interp

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A method whose monitor instructions cannot be shown to pair up keeps a list of its locks,
// as a chain of Object[]s.
const lockedObject, nextLock, lockEntryLength = 0, 1, 2

var errUnpairedLock = model.IllegalMonitorStateException.New()

// listLocks executes NoteLock, ForgetLock and CheckLocks.
func (a *activation) listLocks(f thread.Frame, in *ir.Instr) (err error) {
	switch {
	case in.Op == ir.CheckLocks:
		err = a.checkLocks(f, in)
	case a.ref(f, in.A) == model.Null: // the monitor instruction that follows throws
	case in.Op == ir.NoteLock:
		err = a.noteLock(f, in)
	default:
		err = a.forgetLock(f, in)
	}
	if err != nil {
		return err
	}
	return a.advance()
}

func (a *activation) noteLock(f thread.Frame, in *ir.Instr) error {
	entry, err := a.Heap.NewArray(a.t, a.Space.Known.ArrayOf(layout.Ref), lockEntryLength)
	if err == nil {
		entry.SetElement(lockedObject, a.ref(f, in.A))
		entry.SetElement(nextLock, a.ref(f, in.B))
		*f.Slot(in.B) = uint64(entry.Narrow())
	}
	return err
}

// forgetLock moves the first entry's object to the entry that it frees.
func (a *activation) forgetLock(f thread.Frame, in *ir.Instr) error {
	first := a.ref(f, in.B)
	for entry := first; entry != model.Null; entry = entry.Element(nextLock) {
		if entry.Element(lockedObject) == a.ref(f, in.A) {
			entry.SetElement(lockedObject, first.Element(lockedObject))
			*f.Slot(in.B) = uint64(first.Element(nextLock).Narrow())
			return nil
		}
	}
	return errUnpairedLock
}

func (a *activation) checkLocks(f thread.Frame, in *ir.Instr) error {
	var count int32
	for entry := a.t.Hold(a.ref(f, in.B)); entry.Get() != model.Null; entry.Set(entry.Get().Element(nextLock)) {
		count++
		if in.Aux != 0 {
			_ = a.t.Unlock(entry.Get().Element(lockedObject)) // native code may have done it
		}
	}
	if count != in.C {
		return errUnpairedLock
	}
	return nil
}

// Locks returns the objects that a frame of any tier has locked, innermost first.
// An object that optimized code has eliminated is null.
func (e *Engine) Locks(f thread.Frame) (objects []model.Ref) {
	if len(f.Body.Handlers()) == 0 { // each lock has one
		return nil
	}
	p := f.Body.Program()
	for _, slot := range p.Locks(f.Index) {
		objects = append(objects, e.ReadSlot(f, slot, layout.Ref).Ref())
	}
	if slot, live := p.LockList(f.Index); live {
		for entry := e.ReadSlot(f, slot, layout.Ref).Ref(); entry != model.Null; entry = entry.Element(nextLock) {
			objects = append(objects, entry.Element(lockedObject))
		}
	}
	return objects
}

// releaseLocks unlocks the monitors of a frame that is dropped without running its handlers.
func (a *activation) releaseLocks(f thread.Frame) {
	for _, object := range a.Locks(f) {
		if object != model.Null {
			_ = a.t.Unlock(object) // hand-written bytecode may not own it
		}
	}
}
