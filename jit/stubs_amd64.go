package jit

import (
	"slices"
	"time"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/codecache"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	intrinsics "github.com/troupe-vm/troupe/jit/internal/stubs"
)

// stubs holds the addresses of the code that all compiled methods share.
type stubs struct {
	entry, resume, callInterpreter, callMethod, returnToInterpreter, returnBarrier, returned mem.Addr
	shared                                                                                   [abi.StubCount]mem.Addr
}

// stubWriter assembles the stubs.
type stubWriter struct {
	Assembler
	shared [abi.StubCount]Label
}

func installStubs(cache *codecache.Cache) (stubs, error) {
	var w stubWriter
	for i := range w.shared {
		w.shared[i] = w.NewLabel()
	}
	entry := w.entry()
	call, method, back, returned := w.exits()
	resume := w.resume()
	w.isSubtype()
	w.lock()
	w.unlock()
	w.copyArray()
	w.copyMemory()
	w.clock()
	w.downcall()
	w.noteReceiver()
	barrier := w.Here()
	intrinsics.WriteReturnBarrier(&w.Assembler)

	start, err := cache.Install(w.Finish())
	address := func(l Label) mem.Addr { return start + mem.Addr(w.Offset(l)) }
	s := stubs{
		entry: address(entry), resume: address(resume), returned: address(returned), returnBarrier: address(barrier),
		callInterpreter: address(call), callMethod: address(method), returnToInterpreter: address(back),
	}
	for i, l := range w.shared {
		s.shared[i] = address(l)
	}
	return s, err
}

func (w *stubWriter) begin(stub abi.Stub) {
	w.Align(codecache.Alignment)
	w.Bind(w.shared[stub])
}

// calleeSaved are the registers that a C function must keep.
var calleeSaved = [...]Reg{RBP, RBX, R12, R13, R14, R15}

// entry is the C function void(Context *). Its seven pushes leave SystemSP aligned for a C call.
func (w *stubWriter) entry() Label {
	start := w.Here()
	for _, r := range calleeSaved {
		w.Push(r)
	}
	w.Mov(S64, abi.Context, RDI)
	w.Push(abi.InContext(layout.ContextSystemSP))
	w.Mov(S64, abi.InContext(layout.ContextSystemSP), RSP)
	w.Mov(S64, abi.Base, abi.InContext(layout.ContextBase))
	w.Mov(S64, abi.Result, abi.InContext(layout.ContextValue))
	w.Mov(S64, RSP, abi.InContext(layout.ContextResumeSP))
	w.Jmp(abi.InContext(layout.ContextResumePC))
	return start
}

// exits writes the ways back to Go, which all end by returning from the entry stub.
func (w *stubWriter) exits() (callInterpreter, callMethod, returnToInterpreter, returned Label) {
	leave := w.NewLabel()
	because := func(reason layout.Exit) {
		w.Mov(S32, RCX, Imm(reason))
		w.Jmp(leave)
	}
	atInstruction := func(stub abi.Stub, reason layout.Exit) {
		w.begin(stub)
		w.Shl(S64, RDX, Imm(32))
		w.Or(S64, RAX, RDX)
		because(reason)
	}
	atInstruction(abi.ExitInterpret, layout.ExitInterpret)
	atInstruction(abi.ExitStale, layout.ExitStale)
	atInstruction(abi.ExitHot, layout.ExitHot)

	w.begin(abi.Runtime)
	w.Sub(S64, RSP, Imm(savedRegisters))
	eachSaved(func(r Reg, at Mem) { w.Mov(S64, at, r) }, func(x XMM, at Mem) { w.Movs(S64, at, x) })
	w.Mov(S64, RAX, At(RSP, savedRegisters))
	w.Mov(S64, abi.Frame, RSP)
	because(layout.ExitSafepoint)

	returned = w.Here() // see divertReturn
	w.Pop(RCX)
	w.Sub(S64, RCX, Imm(callSize))
	w.Mov(S64, abi.InContext(layout.ContextResumePC), RCX)
	w.Mov(S64, abi.InContext(layout.ContextResumeSP), RSP)
	because(layout.ExitInvalid)

	callInterpreter = w.Here()
	w.Mov(S64, abi.Frame, RSP)
	because(layout.ExitCall)

	callMethod = w.Here()
	w.Call(abi.InMetadata(RAX, layout.MethodEntry))
	returnToInterpreter = w.Here()
	intrinsics.WriteContinuationEnd(&w.Assembler)
	w.Lea(S64, abi.Frame, At(RSP, -layout.SlotSize))
	because(layout.ExitReturn)

	w.Bind(leave)
	w.Mov(S64, RSP, abi.InContext(layout.ContextSystemSP))
	w.Mov(S64, abi.InContext(layout.ContextExit), RCX)
	w.Mov(S64, abi.InContext(layout.ContextFP), abi.Frame)
	w.Mov(S64, abi.InContext(layout.ContextValue), RAX)
	w.Pop(abi.InContext(layout.ContextSystemSP))
	for _, r := range slices.Backward(calleeSaved[:]) {
		w.Pop(r)
	}
	w.Ret()
	return callInterpreter, callMethod, returnToInterpreter, returned
}

// downcall keeps its return address in a register, as a call-in may overwrite all below the frame.
func (w *stubWriter) downcall() {
	w.begin(abi.Downcall)
	w.Pop(R12)
	abi.CallDowncallStub(&w.Assembler, R12)
	w.Push(R12)
	w.Ret()
}

const savedRegisters = framemap.Registers * layout.SlotSize

// eachSaved visits the registers that optimized code keeps values in, with their addresses in the save area.
func eachSaved(general func(Reg, Mem), vector func(XMM, Mem)) {
	const each = framemap.Registers / 2
	for n := range int32(each) {
		if r := Reg(n); r != RSP && r != abi.Base && r != abi.Context {
			general(r, At(RSP, n*layout.SlotSize))
		}
		vector(XMM(n), At(RSP, (each+n)*layout.SlotSize))
	}
}

// resume returns from the Runtime stub. It is entered with RSP at the save area.
func (w *stubWriter) resume() Label {
	start := w.Here()
	eachSaved(func(r Reg, at Mem) { w.Mov(S64, r, at) }, func(x XMM, at Mem) { w.Movs(S64, x, at) })
	w.Add(S64, RSP, Imm(savedRegisters))
	w.Ret()
	return start
}

// refuse ends a stub that has failed.
func (w *stubWriter) refuse(at Label) {
	w.Bind(at)
	w.Test(S64, RSP, RSP)
	w.Ret()
}

// succeed ends a stub that has done its work.
func (w *stubWriter) succeed() {
	w.Cmp(S32, RAX, RAX)
	w.Ret()
}

func (w *stubWriter) isSubtype() {
	w.begin(abi.IsSubtype)
	abi.TestSubtype(&w.Assembler)
	w.Ret()
}

// noteReceiver counts a class in the first place of a call's profile that has it, or that is empty.
func (w *stubWriter) noteReceiver() {
	const classSize, uncounted = 4, -1
	w.begin(abi.NoteReceiver)
	try := func(counters, n, count int32) {
		class, taken, mine := abi.InMetadata(RCX, counters+layout.CountersClasses+n*classSize), w.NewLabel(), w.NewLabel()
		w.Cmp(S32, RAX, class)
		w.JccShort(Equal, mine)
		w.Cmp(S32, class, Imm(0))
		w.JccShort(NotEqual, taken)
		w.Mov(S32, class, RAX)
		if w.Bind(mine); count != uncounted {
			w.Inc(S32, abi.InMetadata(RCX, counters+count))
		}
		w.Ret()
		w.Bind(taken)
	}
	try(0, 0, uncounted)
	try(0, 1, layout.CountersSecond)
	w.Inc(S32, abi.InMetadata(RCX, layout.CountersOthers))
	for bit, spare := range [...]int32{-layout.CountersSize, layout.CountersSize} {
		inUse := w.NewLabel()
		w.Test(S8, RDX, Imm(1<<bit))
		w.JccShort(Zero, inUse)
		try(spare, 0, layout.CountersOthers)
		try(spare, 1, layout.CountersSecond)
		w.Bind(inUse)
	}
	w.Ret()
}

// clock calls C on the Java stack. The function is a leaf that seldom enters the kernel.
func (w *stubWriter) clock() {
	const timespecSize, nanoseconds = 16, 8
	w.begin(abi.Clock)
	w.Mov(S64, RBX, RSP)
	w.Sub(S64, RSP, Imm(timespecSize))
	w.And(S64, RSP, Imm(-timespecSize))
	w.Mov(S64, RSI, RSP)
	w.Mov(S64, RAX, Imm64(gate.Symbol("clock_gettime")))
	w.Call(RAX)
	w.Imul3(S64, RAX, At(RSP, 0), Imm(time.Second))
	w.Add(S64, RAX, At(RSP, nanoseconds))
	w.Mov(S64, RSP, RBX)
	w.Ret()
}
