package transition

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// TryEnterJava takes VM access for a call-in, and leaves in RDI the callee's frame
// pointer, for arguments that take the bytes in ECX. In any unusual state it jumps
// to slow, where Go must make the call. Besides RDI it changes only JavaSP and Base.
func (w *Writer) TryEnterJava(slow Label) {
	w.Mov(S64, abi.JavaSP, abi.InContext(layout.ContextJavaSP))
	w.Cmp(S64, abi.JavaSP, Imm(layout.InC))
	w.Jcc(BelowEqual, slow)
	w.Cmp(S64, RSP, abi.InContext(layout.ContextCallInLimit))
	w.Jcc(Below, slow)
	w.Lea(S64, RDI, At(abi.JavaSP, -layout.CallInSize-layout.SlotSize))
	w.Sub(S64, RDI, RCX)
	w.Cmp(S64, RDI, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, slow)
	w.TryAcquire(slow)
	w.Cmp(S32, abi.InContext(layout.ContextException), Imm(0))
	w.Jcc(NotEqual, slow)
	w.Mov(S64, abi.Base, abi.InContext(layout.ContextBase))
}

// CallJava follows TryEnterJava and the storing of the arguments. It calls the
// Method whose Offset is in EAX, and leaves the result in RAX, with access still held.
// If the method needs the interpreter, the slot of resume gets the context and
// RBX, and must finish the call with Engine.Resume.
func (w *Writer) CallJava(table *gate.Table, resume int) {
	vm, bottom := w.stubs.vm, w.NewLabel()
	w.Mov(S64, abi.InContext(layout.ContextJavaSP), Imm(layout.NotInC))
	w.Push(RDI) // twice, for alignment
	w.Push(RDI)
	w.Push(abi.InContext(layout.ContextFP))
	w.Push(abi.InContext(layout.ContextPC))

	// The layout.CallIn.
	w.Lea(S64, RDX, At(abi.JavaSP, -layout.CallInSize))
	w.Mov(S64, RCX, abi.InContext(layout.ContextFP))
	w.Test(S64, RCX, RCX)
	w.JccShort(Zero, bottom)
	w.Sub(S64, RCX, RDX)
	w.Bind(bottom)
	w.Mov(S64, At(RDX, 0), RCX)
	w.Mov(S64, RCX, abi.InContext(layout.ContextPC))
	w.Mov(S64, At(RDX, 8), RCX)

	w.Mov(S64, At(RDI, layout.FrameCaller), Imm(0))
	w.Add(S64, RDI, Imm(layout.SlotSize))
	w.Mov(S64, abi.InContext(layout.ContextResumeSP), RDI)
	w.Mov(S64, abi.InContext(layout.ContextValue), RAX)
	w.Mov(S64, RAX, Imm64(vm.Space.CallMethod))
	w.Mov(S64, abi.InContext(layout.ContextResumePC), RAX)
	w.Mov(S64, RDI, abi.Context)
	w.CallC(vm.Engine.Compiler.EntryStub())
	w.Mov(S64, RAX, abi.InContext(layout.ContextValue))
	// A continuation's frames can return to the interpreter too.
	w.Mov(S64, RCX, abi.InContext(layout.ContextFP))
	w.Sub(S64, RCX, At(RSP, 16))
	w.Or(S64, RCX, abi.InContext(layout.ContextExit)) // ExitReturn is 0
	w.Detour(NotEqual, func() {
		w.Mov(S64, RSI, RBX)
		w.Mov(S64, RDX, At(RSP, 8))
		w.Mov(S64, RCX, At(RSP, 0))
		w.CallGo(table, resume)
	})
	w.Pop(abi.InContext(layout.ContextPC))
	w.Pop(abi.InContext(layout.ContextFP))
	w.Add(S64, RSP, Imm(16))
}

// ReturnToC undoes TryEnterJava. It keeps RAX.
func (w *Writer) ReturnToC() {
	w.Mov(S64, abi.InContext(layout.ContextJavaSP), abi.JavaSP)
	w.Release()
}
