package jit

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These stubs take and leave the locks that thread/lockword.go explains, unless a thread must wait or be woken.

// unlessThinOwner jumps to other unless the lock word in EAX is a thin lock of this thread.
func (w *stubWriter) unlessThinOwner(other Label) {
	w.Mov(S32, RCX, RAX)
	w.And(S32, RCX, Imm(^layout.LockHoldMask))
	w.Cmp(S32, RCX, abi.InContext(layout.ContextThinLock))
	w.Jcc(NotEqual, other)
}

// findMonitor turns an inflated lock word in EAX into the monitor's address in RDX.
// It leaves the state that means "this thread" in ECX, and sets Equal if the thread is the owner.
func (w *stubWriter) findMonitor(notInflated Label) {
	w.Sub(S32, RAX, Imm(layout.LockInflated))
	w.Test(S8, RAX, Imm(layout.LockTagMask))
	w.Jcc(NotZero, notInflated)
	w.Lea(S64, RDX, abi.InMetadata(RAX, 0))
	w.Mov(S32, RCX, abi.InContext(layout.ContextID))
	w.Add(S32, RCX, RCX)
	w.Mov(S32, RAX, At(RDX, layout.MonitorState))
	w.And(S32, RAX, Imm(^layout.MonitorContended))
	w.Cmp(S32, RAX, RCX)
}

func (w *stubWriter) lock() {
	notThin, hashed, heldHashed, notOwner, no := w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.begin(abi.Lock)
	w.unlessThinOwner(notThin)
	w.Lea(S32, RCX, At(RAX, layout.LockHold))
	w.Test(S32, RCX, Imm(layout.LockHoldMask))
	w.Jcc(Zero, no) // the count is full
	w.LockCmpxchg(S32, At(RDX, 0), RCX)
	w.Ret()

	w.Bind(notThin)
	w.Test(S8, RAX, Imm(layout.LockThin))
	w.Jcc(Zero, hashed)
	w.findMonitor(no)
	w.JccShort(NotEqual, notOwner)
	w.Inc(S32, At(RDX, layout.MonitorExtra))
	w.succeed()
	w.Bind(notOwner)
	w.Xor(S32, RAX, RAX)
	w.LockCmpxchg(S32, At(RDX, layout.MonitorState), RCX)
	w.Ret()

	w.Bind(hashed)
	w.objectOfLock()
	w.Test(S8, RAX, Imm(layout.LockHashed))
	w.Jcc(Zero, heldHashed)
	w.withHashedLock(Imm(0), no, func(object, _ Mem) {
		w.Mov(S32, object, RCX)
		w.Lea(S32, RCX, At(RAX, layout.LockHeldHashed-layout.LockHashed))
		w.swapHashedLock(object, NotEqual)
	})
	w.Bind(heldHashed)
	w.withHashedLock(RCX, no, func(_, extra Mem) {
		w.Inc(S32, extra)
		w.succeed()
	})
	w.refuse(no)
}

// objectOfLock sets ECX to the object whose lock word is at RDX.
func (w *stubWriter) objectOfLock() {
	w.Mov(S64, RCX, RDX)
	w.Shr(S64, RCX, Imm(layout.RefShift)) // the space is aligned, so its address is all above bit 32
}

// withHashedLock emits use, which must return, for the first of the thread's hashed locks that has that object.
func (w *stubWriter) withHashedLock(wanted Operand, absent Label, use func(object, extra Mem)) {
	for object, extra := range layout.HashedLocks {
		other := w.NewLabel()
		w.Cmp(S32, abi.InContext(object), wanted)
		w.JccShort(NotEqual, other)
		use(abi.InContext(object), abi.InContext(extra))
		w.Bind(other)
	}
	w.Jmp(absent)
}

// swapHashedLock changes the lock word from EAX to ECX, frees the entry if the outcome is as given, and returns.
func (w *stubWriter) swapHashedLock(object Mem, frees Cond) {
	kept := w.NewLabel()
	w.LockCmpxchg(S32, At(RDX, 0), RCX)
	w.JccShort(frees^1, kept)
	w.Mov(S32, object, Imm(0))
	w.Bind(kept)
	w.Ret()
}

func (w *stubWriter) unlock() {
	notThin, hashed, last, no := w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.begin(abi.Unlock)
	w.unlessThinOwner(notThin)
	w.Lea(S32, RCX, At(RAX, -layout.LockHold))
	w.LockCmpxchg(S32, At(RDX, 0), RCX)
	w.Ret()

	w.Bind(notThin)
	w.Test(S8, RAX, Imm(layout.LockTagMask))
	w.Jcc(Zero, hashed)
	w.findMonitor(no)
	w.Jcc(NotEqual, no)
	w.Cmp(S32, At(RDX, layout.MonitorExtra), Imm(0))
	w.JccShort(Equal, last)
	w.Dec(S32, At(RDX, layout.MonitorExtra))
	w.succeed()
	w.Bind(last) // fails if a thread has to be woken
	w.Xor(S32, RCX, RCX)
	w.LockCmpxchg(S32, At(RDX, layout.MonitorState), RCX)
	w.Ret()

	w.Bind(hashed)
	w.objectOfLock()
	w.withHashedLock(RCX, no, func(object, extra Mem) {
		once := w.NewLabel()
		w.Cmp(S32, extra, Imm(0))
		w.JccShort(Equal, once)
		w.Dec(S32, extra)
		w.succeed()
		w.Bind(once)
		w.Lea(S32, RCX, At(RAX, layout.LockHashed-layout.LockHeldHashed))
		w.swapHashedLock(object, Equal)
	})
	w.refuse(no)
}
