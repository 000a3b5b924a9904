package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These stubs start and end continuations, as interp/continuation.go does. continuation.go has their registers.

// findBase changes only base.
func (w *writer) findBase() {
	w.Mov(S32, base, inTable(layout.ContinuationsBaseDistance))
	w.Neg(S64, base)
	w.Add(S64, base, mount)
}

// pushMount makes the frame of enterSpecial the innermost mount, with its call-in. It changes RAX.
func (w *writer) pushMount() {
	w.Mov(S32, RAX, inTable(layout.ContinuationsEnterBody))
	w.Mov(S32, At(mount, layout.FrameBody), RAX)
	w.Mov(S8, At(mount, layout.MountEntered), Imm(1))
	w.Mov(S64, RAX, abi.InContext(layout.ContextMount))
	w.Mov(S64, At(mount, layout.MountOuter), RAX)
	w.Mov(S64, abi.InContext(layout.ContextMount), mount)

	// The layout.CallIn.
	w.Mov(S32, RAX, inTable(layout.ContinuationsBaseDistance))
	w.Mov(S64, At(base, 0), RAX)
	w.Mov(S32, RAX, inTable(layout.ContinuationsEnterPC))
	w.Add(S64, RAX, abi.Base)
	w.Mov(S64, At(base, layout.SlotSize), RAX)
}

func (w *writer) popMount() {
	w.Mov(S64, RAX, At(mount, layout.MountOuter))
	w.Mov(S64, abi.InContext(layout.ContextMount), RAX)
}

func (w *writer) enterContinuation() {
	const resumes = layout.MountOuter
	resume := w.NewLabel()
	w.openTable()
	w.Mov(S64, mount, RSP)
	w.Cmp(S32, At(RSP, resumes), Imm(0))
	w.Jcc(NotEqual, resume)
	w.startContinuation()
	w.Bind(resume)
	w.resumeContinuation()
}

// startContinuation calls Continuation.enter as the runtime would.
func (w *writer) startContinuation() {
	w.findBase()
	w.Lea(S64, frame, At(base, -(layout.FirstArgSlots+1)*layout.SlotSize))
	w.Cmp(S64, frame, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, w.bailOut)
	w.Lea(S64, RSP, At(frame, layout.SlotSize))
	w.pushMount()
	w.Mov(S32, RAX, At(mount, layout.MountContinuation))
	w.Mov(S64, At(frame, 2*layout.SlotSize), RAX)
	w.Mov(S64, At(frame, layout.SlotSize), Imm(0))
	w.Mov(S64, At(frame, layout.FrameCaller), Imm(0))
	w.Mov(S32, abi.Result, inTable(layout.ContinuationsFirst))
	w.Jmp(inTable(layout.ContinuationsCallMethod))
}

// WriteContinuationEnd emits the start of the code that returns to the interpreter. If it is a virtual
// thread's first frame that has returned, it returns from enterSpecial. Otherwise it falls through.
func WriteContinuationEnd(a *Assembler) {
	w := &writer{Assembler: a, bailOut: a.NewLabel()}
	w.Mov(S32, RCX, abi.InContext(layout.ContextID))
	w.Sub(S32, RCX, Imm(layout.FirstVirtualOwner))
	w.Jcc(Below, w.bailOut)
	w.Mov(S64, mount, abi.InContext(layout.ContextMount))
	w.Test(S64, mount, mount)
	w.Jcc(Zero, w.bailOut)
	w.openTable()
	w.findBase()
	w.Sub(S64, base, Imm(layout.FirstArgSlots*layout.SlotSize))
	w.Cmp(S64, RSP, base)
	w.Jcc(NotEqual, w.bailOut)
	w.Cmp(S16, At(mount, layout.MountVirtual), Imm(1<<8|1)) // and MountEntered
	w.Jcc(NotEqual, w.bailOut)
	w.Cmp(S32, abi.InContext(layout.ContextEnded), Imm(0))
	w.Jcc(NotEqual, w.bailOut)
	w.Mov(S32, abi.InContext(layout.ContextEnded), RCX)
	w.popMount()
	w.Mov(S64, RSP, mount)
	w.Ret()
	w.Bind(w.bailOut)
}

// setCurrentThread bails out for a virtual thread that needs a new number, and if the present thread holds a hashed lock.
func (w *writer) setCurrentThread() {
	const thread, owner = RSI, RCX
	known := w.NewLabel()
	w.Xor(S32, RAX, RAX)
	for object := range layout.HashedLocks {
		w.Or(S32, RAX, abi.InContext(object))
	}
	w.Jcc(NotZero, w.bailOut)
	w.args(1, thread)
	w.Mov(S32, owner, abi.InContext(layout.ContextActor))
	w.Cmp(S32, thread, abi.InContext(layout.ContextCarrier))
	w.JccShort(Equal, known)
	number, numbered := w.field(thread, "java/lang/Thread", "eetop", "J").Plus(layout.VirtualNumber), w.NewLabel()
	w.Mov(S32, owner, number)
	w.Test(S32, owner, owner)
	w.JccShort(NotZero, numbered)
	w.Mov(S32, owner, abi.InContext(layout.ContextEnded))
	w.Test(S32, owner, owner)
	w.Jcc(Zero, w.bailOut)
	w.Mov(S32, number, owner)
	w.Mov(S32, abi.InContext(layout.ContextEnded), Imm(0))
	w.Bind(numbered)
	w.Add(S32, owner, Imm(layout.FirstVirtualOwner))
	w.Bind(known)
	w.Mov(S32, abi.InContext(layout.ContextThread), thread)
	w.Mov(S32, abi.InContext(layout.ContextID), owner)
	w.Shl(S32, owner, Imm(layout.LockOwnerShift))
	w.Or(S32, owner, Imm(layout.LockThin))
	w.Mov(S32, abi.InContext(layout.ContextThinLock), owner)
	w.Ret()
}
