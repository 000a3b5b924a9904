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

// upcallFrame is a routine's frame. C's stack arguments follow it.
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
	stubUntilHot = int32(unsafe.Offsetof(upcallStub{}.untilHot))
	stubCreator  = int32(unsafe.Offsetof(upcallStub{}.creator))
)

// inUpcallFrame is the offset at which a routine finds an argument.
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

// frameRegister keeps the address of the upcallFrame across a routine's calls.
const frameRegister = RBX

type upcallWriter struct {
	*transition.Writer
	*signature
	l     *Linker
	moves *upcallMoves
}

// installUpcallRoutine makes the code that every upcall stub of a signature jumps to.
func (l *Linker) installUpcallRoutine(s *signature, moves *upcallMoves) (mem.Addr, error) {
	w := upcallWriter{l.stubs.NewWriter(), s, l, moves}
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
		if !s.buffered {
			w.Movd(S64, X0, RAX)
			w.leave()
		}
	}
	w.Bind(done)
	w.loadResults()
	w.leave()
	code, err := w.Install()
	return code.Start, err
}

// handlerArguments is how many the kernel passes to a signal handler, whatever its signature.
const handlerArguments = 3

// buildFrame pushes an upcallFrame, with the signature's argument registers in it.
func (w upcallWriter) buildFrame() {
	for _, r := range transition.CalleeSaved {
		w.Push(r)
	}
	w.Sub(S64, RSP, Imm(frameSaved))
	w.Mov(S64, frameRegister, RSP)
	for i, r := range transition.IntArguments {
		if at := (storage{integerRegister, int32(r)}); i < handlerArguments || slices.Contains(w.arguments, at) {
			w.Mov(S64, At(RSP, at.inUpcallFrame()), r)
		}
	}
	for _, at := range w.arguments {
		if at.class == vectorRegister {
			w.Movs(S64, At(RSP, at.inUpcallFrame()), XMM(at.index))
		}
	}
	w.Xorps(X0, X0)
	w.Movups(At(RSP, frameResults), X0)
	if w.buffered {
		w.Movups(At(RSP, frameResults+16), X0)
		w.Lea(S64, RAX, At(RSP, frameResults))
		w.Mov(S64, At(RSP, frameBuffer), RAX)
	}
	w.Mov(S64, At(RSP, frameStub), stubRegister)
	w.Mov(S64, RAX, Imm64(mem.Of(w.moves)))
	w.Mov(S64, At(RSP, frameMoves), RAX)
	w.Mov(S64, RAX, At(stubRegister, stubCreator))
	w.Mov(S64, At(RSP, frameCreator), RAX)
}

// callTarget is MethodHandle.invokeBasic on the stub's target.
func (w upcallWriter) callTarget(slow Label) {
	const handle, calleeFrame = RAX, RDI
	known := &w.l.vm.Space.Known
	w.Mov(S32, RCX, Imm(w.moves.argumentBytes))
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
	w.Mov(S64, At(calleeFrame, w.moves.argumentBytes), handle)
	w.copyArguments(At(calleeFrame, w.moves.argumentBytes-layout.SlotSize))
	w.Mov(S32, RAX, abi.InObject(handle, known.HandleForm))
	w.Mov(S32, RAX, abi.InObject(RAX, known.FormEntry))
	w.Mov(S32, RAX, abi.InObject(RAX, layout.MemberTarget))
	w.CallJava(w.l.services, resumeService)
	w.ReturnToC()
}

// copyArguments is upcallFrame.appendArguments in machine code. It stores the first argument
// in slot, and the others below it. It changes only RDX.
func (w upcallWriter) copyArguments(slot Mem) {
	for _, move := range w.moves.arguments() {
		size := S64
		if move.slots == 1 {
			size = S32 // C leaves the upper half undefined
		}
		w.Mov(size, RDX, At(RSP, move.from))
		w.Mov(S64, slot, RDX)
		slot = slot.Plus(-move.slots * layout.SlotSize)
	}
}

// loadResults fills the result registers from the frame.
func (w upcallWriter) loadResults() {
	from := At(RSP, frameResults)
	for _, at := range w.results {
		if at.class == vectorRegister {
			w.Movs(S64, XMM(at.index), from)
		} else {
			w.Mov(S64, Reg(at.index), from)
		}
		from = from.Plus(at.bufferSize())
	}
}

func (w upcallWriter) leave() {
	w.Add(S64, RSP, Imm(frameSaved))
	for _, r := range slices.Backward(transition.CalleeSaved[:]) {
		w.Pop(r)
	}
	w.Ret()
}
