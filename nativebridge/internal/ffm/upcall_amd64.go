package ffm

import (
	"encoding/binary"
	"slices"
	"unsafe"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// upcallFrame is the shared routine's frame. C's stack arguments follow it.
type upcallFrame struct {
	results [4]uint64 // the return buffer, or else the result
	ints    [len(transition.IntArguments)]uint64
	floats  [transition.FloatArguments]uint64
	buffer  mem.Addr // the address of results, as an argument

	// The stub may be freed, and even used again, while its target runs.
	stub    mem.Addr
	movesAt mem.Addr
	creator int64
	mode    [2]uint32 // C's floating-point mode, and padding
	saved   [len(transition.CalleeSaved)]uint64
	_       mem.Addr // the return address
}

func (f *upcallFrame) moves() *upcallMoves { return mem.At[upcallMoves](f.movesAt) }

// target returns the stub's method handle, or null if the stub has been freed.
func (f *upcallFrame) target() model.Ref {
	return model.Handle(mem.At[upcallStub](f.stub).target.Load()).Get()
}

const (
	frameResults = int32(unsafe.Offsetof(upcallFrame{}.results))
	frameInts    = int32(unsafe.Offsetof(upcallFrame{}.ints))
	frameFloats  = int32(unsafe.Offsetof(upcallFrame{}.floats))
	frameBuffer  = int32(unsafe.Offsetof(upcallFrame{}.buffer))
	frameStub    = int32(unsafe.Offsetof(upcallFrame{}.stub))
	frameMoves   = int32(unsafe.Offsetof(upcallFrame{}.movesAt))
	frameCreator = int32(unsafe.Offsetof(upcallFrame{}.creator))
	frameMode    = int32(unsafe.Offsetof(upcallFrame{}.mode))
	frameSaved   = int32(unsafe.Offsetof(upcallFrame{}.saved))
	frameEnd     = int32(unsafe.Sizeof(upcallFrame{}))

	stubTarget   = int32(unsafe.Offsetof(upcallStub{}.target))
	stubMoves    = int32(unsafe.Offsetof(upcallStub{}.moves))
	stubUntilHot = int32(unsafe.Offsetof(upcallStub{}.untilHot))
	stubCreator  = int32(unsafe.Offsetof(upcallStub{}.creator))

	movesArgumentBytes = int32(unsafe.Offsetof(upcallMoves{}.argumentBytes))
	movesCount         = int32(unsafe.Offsetof(upcallMoves{}.count))
	movesBuffered      = int32(unsafe.Offsetof(upcallMoves{}.buffered))
	movesTraits        = int32(unsafe.Offsetof(upcallMoves{}.traits))
	movesResults       = int32(unsafe.Offsetof(upcallMoves{}.results))
	movesArguments     = int32(unsafe.Sizeof(upcallMoves{}))

	moveFrom  = int32(unsafe.Offsetof(argumentMove{}.from))
	moveSlots = int32(unsafe.Offsetof(argumentMove{}.slots))
	moveSize  = int32(unsafe.Sizeof(argumentMove{}))
)

// inUpcallFrame is the offset at which the shared routine finds an argument.
func (s storage) inUpcallFrame() int32 {
	switch s.class {
	case integerRegister:
		return frameInts + 8*int32(slices.Index(transition.IntArguments[:], Reg(s.index)))
	case vectorRegister:
		return frameFloats + 8*s.index
	case stackWord:
		return frameEnd + s.index
	}
	return frameBuffer
}

const (
	thunkSize    = 16
	stubRegister = R11 // in which a thunk passes its upcallStub
)

// writeThunk fills code, which runs at the given address, with a stub's entry.
func writeThunk(code []byte, at mem.Addr, stub *upcallStub, routine mem.Addr) {
	var a Assembler
	a.Mov(S64, stubRegister, Imm64(mem.Of(stub)))
	a.Jmp(Rel32(0))
	distance := a.ImmOffset()
	copy(code, a.Finish())
	PatchRel32(code, distance, at, routine)
}

// disarmThunk replaces a thunk's first instruction, in one store, as C may be running it.
func disarmThunk(code []byte) {
	var a Assembler
	a.Xor(S32, RAX, RAX)
	a.Xor(S32, RDX, RDX)
	a.Xorps(X0, X0)
	a.Ret()
	mem.Of(&code[0]).Atomic64().Store(binary.LittleEndian.Uint64(a.Finish()))
}

// The shared routine keeps these across its calls.
const (
	frameRegister = RBX
	movesRegister = R12
)

type upcallWriter struct {
	*transition.Writer
	l *Linker
}

// installUpcallRoutine makes the code that every upcall stub jumps to.
func (l *Linker) installUpcallRoutine() (mem.Addr, error) {
	w := upcallWriter{l.stubs.NewWriter(), l}
	done := w.NewLabel()
	deferCall := w.Later(func() { w.deferCall(done) })
	inHandler := w.Later(func() { w.deferOrDiagnose(deferCall) })
	slow := w.Later(func() {
		w.Mov(S64, RSI, frameRegister)
		w.CallGo(l.services, upcallService)
		w.Jmp(done)
	})
	unattached := w.Later(func() {
		w.ifOnSignalStack(inHandler)
		w.Jmp(slow)
	})

	w.buildFrame()
	w.ifSignalReturn(deferCall)
	w.Mov(S32, RDI, Imm(l.bridge.ThreadKey()))
	w.CallC(gate.Symbol("pthread_getspecific"))
	w.Test(S64, RAX, RAX)
	w.Jcc(Zero, unattached)
	w.Lea(S64, abi.Context, At(RAX, -layout.ContextNative))
	w.Cmp(S64, abi.InContext(layout.ContextJavaSP), Imm(layout.NotInC))
	w.Jcc(Equal, inHandler) // nothing else can make a thread that runs Java or Go call C
	w.Mov(S64, RAX, RSP)
	w.Sub(S64, RAX, abi.InContext(layout.ContextCallInLimit))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextCallInRange))
	w.Detour(AboveEqual, func() { w.ifOnSignalStack(inHandler) })
	if !l.stubs.CanCallJava() {
		w.Jmp(slow)
	} else {
		mode := At(RSP, frameMode)
		w.EnterJavaMode(mode)
		w.callTarget(w.Later(func() {
			w.LeaveJavaMode(mode)
			w.Jmp(slow)
		}))
		w.LeaveJavaMode(mode)
	}
	w.Bind(done)
	w.returnResults()
	code, err := w.Install()
	return code.Start, err
}

// buildFrame pushes an upcallFrame, with all of C's argument registers in it.
func (w upcallWriter) buildFrame() {
	for _, r := range transition.CalleeSaved {
		w.Push(r)
	}
	w.Sub(S64, RSP, Imm(frameSaved))
	w.Mov(S64, frameRegister, RSP)
	for i, r := range transition.IntArguments {
		w.Mov(S64, At(RSP, frameInts+8*int32(i)), r)
	}
	for i := range int32(transition.FloatArguments) {
		w.Movs(S64, At(RSP, frameFloats+8*i), XMM(i))
	}
	w.Xorps(X0, X0)
	w.Movups(At(RSP, frameResults), X0)
	w.Movups(At(RSP, frameResults+16), X0)
	w.Lea(S64, RAX, At(RSP, frameResults))
	w.Mov(S64, At(RSP, frameBuffer), RAX)
	w.Mov(S64, At(RSP, frameStub), stubRegister)
	w.Mov(S64, movesRegister, At(stubRegister, stubMoves))
	w.Mov(S64, At(RSP, frameMoves), movesRegister)
	w.Mov(S64, RAX, At(stubRegister, stubCreator))
	w.Mov(S64, At(RSP, frameCreator), RAX)
}

// callTarget is MethodHandle.invokeBasic on the stub's target.
func (w upcallWriter) callTarget(slow Label) {
	const handle, slot = RAX, RSI
	known := &w.l.vm.Space.Known
	w.Mov(S32, RCX, At(movesRegister, movesArgumentBytes))
	w.TryEnterJava(slow)
	w.Mov(S64, handle, At(RSP, frameStub))
	w.Cmp(S32, At(handle, stubUntilHot), Imm(0))
	w.Detour(Greater, func() {
		w.Dec(S32, At(handle, stubUntilHot))
		w.Jcc(LessEqual, slow)
	})
	w.Mov(S64, handle, At(handle, stubTarget))
	w.Unwrap(handle)
	w.Test(S32, handle, handle)
	w.Jcc(Zero, slow)
	w.Lea(S64, slot, Indexed(RDI, RCX, 1, -layout.SlotSize))
	w.Mov(S64, At(slot, layout.SlotSize), handle)

	w.copyArguments(slot)

	w.Mov(S32, RAX, abi.InObject(handle, known.HandleForm))
	w.Mov(S32, RAX, abi.InObject(RAX, known.FormEntry))
	w.Mov(S32, RAX, abi.InObject(RAX, layout.MemberTarget))
	w.CallJava(w.l.services, resumeService)
	w.ReturnToC()

	buffered := w.NewLabel()
	w.Cmp(S32, At(movesRegister, movesBuffered), Imm(0))
	w.JccShort(NotEqual, buffered)
	w.Mov(S64, At(RSP, frameResults), RAX)
	w.Bind(buffered)
}

// copyArguments is upcallFrame.appendArguments in machine code. It stores the first argument at
// the address in slot, and the others below it. It keeps RAX and RDI.
func (w upcallWriter) copyArguments(slot Reg) {
	const move, left = R8, R9
	test := w.NewLabel()
	w.Lea(S64, move, At(movesRegister, movesArguments))
	w.Mov(S32, left, At(movesRegister, movesCount))
	w.JmpShort(test)
	next := w.Here()
	w.Mov(S32, RDX, At(move, moveFrom))
	w.Mov(S64, RDX, Indexed(frameRegister, RDX, 1, 0))
	w.Mov(S32, RCX, At(move, moveSlots))
	w.Mov(S32, R10, RDX)
	w.Cmp(S32, RCX, Imm(1))
	w.Cmov(Equal, S64, RDX, R10)
	w.Mov(S64, At(slot, 0), RDX)
	w.Neg(S64, RCX)
	w.Lea(S64, slot, Indexed(slot, RCX, layout.SlotSize, 0))
	w.Add(S64, move, Imm(moveSize))
	w.Bind(test)
	w.Dec(S32, left)
	w.JccShort(NoSign, next)
}

// returnResults loads every result register, since C ignores those that the signature does not use.
func (w upcallWriter) returnResults() {
	for i, register := range resultRegisters {
		w.Mov(S32, RCX, At(movesRegister, movesResults+4*int32(i)))
		if from := Indexed(RSP, RCX, 1, frameResults); register.class == vectorRegister {
			w.Movs(S64, XMM(register.index), from)
		} else {
			w.Mov(S64, Reg(register.index), from)
		}
	}
	w.Add(S64, RSP, Imm(frameSaved))
	for _, r := range slices.Backward(transition.CalleeSaved[:]) {
		w.Pop(r)
	}
	w.Ret()
}
