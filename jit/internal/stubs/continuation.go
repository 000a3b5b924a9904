package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These stubs switch continuations as thread/freeze.go does, which explains how.

// The registers of a switch.
const (
	table  = R8  // the layout.Continuations
	mount  = R9  // the frame pointer of enterSpecial
	frozen = R10 // the address of StackChunk.bottom
	base   = R11
	header = RBX // the layout.ChunkHeader
	// The stack's word at address a is at a + toWords in the chunk, and its reference at (a + toRefs) / 2.
	toWords, toRefs = R12, R13

	frame     = RBP
	frameEnd  = RSI
	frameRefs = RDI // the reference of the word at frame
	shape     = RDX
)

const refSize = layout.SlotSize / 2

func inTable(offset int32) Mem { return At(table, offset) }

// openTable bails out while only Go may switch.
func (w *writer) openTable() {
	w.Mov(S64, table, At(abi.Base, layout.ContinuationTable))
	w.Cmp(S32, inTable(layout.ContinuationsThawBytes), Imm(0))
	w.Jcc(Equal, w.bailOut)
}

// openChunk sets the registers for mount's chunk, and leaves its capacity, in words, in RCX. It bails out if there is none.
func (w *writer) openChunk() {
	field := func(to, object Reg, offset int32) {
		w.Mov(S32, RCX, inTable(offset))
		w.Lea(S64, to, abi.InObject(object, 0))
		w.Add(S64, to, RCX)
	}
	present := func(r Reg, from Mem) {
		w.Mov(S32, r, from)
		w.Test(S32, r, r)
		w.Jcc(Zero, w.bailOut)
	}
	w.Mov(S32, RAX, At(mount, layout.MountContinuation))
	field(RAX, RAX, layout.ContinuationsTail)
	present(RAX, At(RAX, 0))
	field(frozen, RAX, layout.ContinuationsBottom)
	present(toRefs, abi.InObject(RAX, layout.ChunkRefs))
	w.Mov(S32, header, abi.InObject(RAX, layout.ChunkWords))
	w.Lea(S64, header, abi.InObject(header, layout.ArrayData))
	w.findBase()
	w.Mov(S32, RCX, abi.InObject(toRefs, layout.ArrayLength))
	w.Lea(S64, toWords, Indexed(header, RCX, layout.SlotSize, layout.ChunkHeaderSize))
	w.Sub(S64, toWords, base)
	w.Lea(S64, toRefs, abi.InObject(toRefs, layout.ArrayData))
	w.Lea(S64, toRefs, Indexed(toRefs, RCX, refSize, 0))
	w.Add(S64, toRefs, toRefs)
	w.Sub(S64, toRefs, base)
}

func inChunk(address Reg, offset int32) Mem { return Indexed(address, toWords, 1, offset) }

// refOf sets r to the address of the reference for the stack's word at address.
func (w *writer) refOf(r, address Reg, offset int32) {
	w.Lea(S64, r, Indexed(address, toRefs, 1, offset))
	w.Shr(S64, r, Imm(1))
}

// findShape sets shape for the caller of the frame whose return word is at link. It changes RAX and RCX.
func (w *writer) findShape(link Mem, missing Label) {
	interpreted, hash := w.NewLabel(), w.NewLabel()
	w.Mov(S64, RAX, link)
	w.Test(S64, RAX, RAX)
	w.JccShort(Zero, interpreted)
	w.Cmp(S64, RAX, inTable(layout.ContinuationsReturnToInterpreter))
	w.JccShort(NotEqual, hash)
	w.Bind(interpreted)
	w.Mov(S32, RAX, link.Plus(layout.FrameCaller))
	w.Bind(hash)
	w.Imul3(S32, RCX, RAX, Imm(layout.ShapeHash))
	w.Shr(S32, RCX, Imm(32-layout.ShapeBits))
	probe := w.Here()
	w.Mov(S32, shape, Indexed(table, RCX, 4, layout.ContinuationsShapes))
	w.Test(S32, shape, shape)
	w.Jcc(Zero, missing)
	w.Add(S64, shape, table)
	w.Inc(S32, RCX)
	w.Cmp(S64, RAX, At(shape, layout.ShapeKey))
	w.JccShort(NotEqual, probe)
}

// stepToCaller moves frame and frameRefs up by shape, and sets end to the end of the frame's arguments.
func (w *writer) stepToCaller(end Reg) {
	w.Mov(S32, RAX, At(shape, layout.ShapeDistance))
	w.Add(S64, frame, RAX)
	w.Mov(S32, end, At(shape, layout.ShapeEnd))
	w.Add(S64, end, frame)
	w.refOf(frameRefs, frame, 0)
}

// eachRef emits a loop over the references of frame, with their places on the stack and in the chunk.
func (w *writer) eachRef(body func(slot, ref Mem)) {
	test := w.NewLabel()
	w.Mov(S32, RCX, At(shape, layout.ShapeRefCount))
	w.JmpShort(test)
	next := w.Here()
	w.Movsx(S64, S32, RAX, Indexed(shape, RCX, 4, layout.ShapeRefs))
	body(Indexed(frame, RAX, 2, 0), Indexed(frameRefs, RAX, 1, 0))
	w.Bind(test)
	w.Dec(S32, RCX)
	w.JccShort(NoSign, next)
}

// eachWord emits a loop that moves at up to end, which is above it.
func (w *writer) eachWord(at, end Reg, body func()) {
	next := w.Here()
	body()
	w.Add(S64, at, Imm(layout.SlotSize))
	w.Cmp(S64, at, end)
	w.JccShort(Below, next)
}

// depthOf stores how far address is below the base. It changes RAX.
func (w *writer) depthOf(to Mem, address Reg) {
	w.Mov(S64, RAX, base)
	w.Sub(S64, RAX, address)
	w.Mov(S32, to, RAX)
}

// yieldContinuation freezes its own frame as the interpreter would have left it, and its callers. Then it returns from enterSpecial.
func (w *writer) yieldContinuation() {
	program, barrier, done, undo := w.body.Program, w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.openTable()
	w.Mov(S64, mount, abi.InContext(layout.ContextMount))
	w.Mov(S32, RAX, At(mount, layout.MountPins))
	w.Or(S32, RAX, At(abi.Base, layout.ReserveLow))
	w.Jcc(NotZero, w.bailOut)
	w.openChunk()
	w.Lea(S64, RAX, At(base, program.FrameSize))
	w.Sub(S64, RAX, RSP)
	w.Shr(S64, RAX, Imm(3))
	w.Cmp(S64, RAX, RCX)
	w.Jcc(Above, w.bailOut)
	w.Lea(S64, RAX, Scaled(RAX, layout.ChunkSlack, layout.ChunkSpare))
	w.Cmp(S64, RAX, RCX)
	w.Jcc(Below, w.bailOut)

	w.Mov(S64, frame, RSP)
	w.Lea(S64, frameEnd, At(RSP, layout.SlotSize))
	next := w.Here()
	w.Mov(S64, RAX, At(frame, layout.FrameReturn))
	w.Cmp(S64, RAX, inTable(layout.ContinuationsReturnBarrier))
	w.Jcc(Equal, barrier)
	w.findShape(At(frame, layout.FrameReturn), undo)
	w.stepToCaller(frameEnd)
	for i := range int32(len(layout.FrameShape{}.Mirrors)) {
		w.Mov(S32, RAX, At(shape, layout.ShapeMirrors+4*i))
		w.Mov(S32, RAX, abi.InMetadata(RAX, 0))
		w.Mov(S32, At(frameRefs, -refSize*i), RAX)
	}
	w.eachRef(func(slot, ref Mem) {
		w.Movs(S32, X0, slot)
		w.Movs(S32, ref, X0)
	})
	w.Cmp(S64, frameEnd, base)
	w.Jcc(NotEqual, next)
	w.JmpShort(done)
	w.Bind(barrier)
	w.Mov(S64, RAX, inChunk(frame, layout.FrameReturn))
	w.Mov(S64, At(frame, layout.FrameReturn), RAX)

	w.Bind(done)
	w.Mov(S32, RAX, inTable(layout.ContinuationsYieldBody))
	w.Mov(S32, At(RSP, layout.FrameBody), RAX)
	w.Mov(S64, At(RSP, program.Code[ir.CallsNative].A), Imm(0))
	w.depthOf(At(header, layout.ChunkTop), RSP)
	w.Mov(S32, RAX, inTable(layout.ContinuationsYieldPC))
	w.Mov(S32, At(header, layout.ChunkPC), RAX)
	w.Lea(S64, RCX, At(RSP, -program.FrameSize))
	w.depthOf(At(frozen, 0), RCX)
	w.eachWord(RCX, frameEnd, func() {
		w.Mov(S64, RAX, At(RCX, 0))
		w.Mov(S64, inChunk(RCX, 0), RAX)
	})
	w.Mov(S64, RAX, RSP)
	w.refOf(RAX, RAX, 0)
	w.refOf(RCX, frameEnd, -layout.SlotSize)
	w.Sub(S64, RAX, abi.Base)
	w.Sub(S64, RCX, abi.Base)
	abi.MarkCards(w.Assembler, RAX, RCX)
	w.popMount()
	w.Lea(S64, RSP, At(mount, layout.SlotSize))
	w.Jmp(At(mount, layout.FrameReturn))

	w.Bind(undo)
	w.Mov(S64, RCX, RSP)
	w.eachWord(RCX, frameEnd, func() {
		w.refOf(RAX, RCX, 0)
		w.Mov(S32, At(RAX, 0), Imm(0))
	})
}

// resumeContinuation returns from the doYield of one that has yielded, through the barrier.
func (w *writer) resumeContinuation() {
	w.openChunk()
	w.Mov(S32, RAX, inTable(layout.ContinuationsYieldPC))
	w.Cmp(S32, RAX, At(header, layout.ChunkPC))
	w.Jcc(NotEqual, w.bailOut)
	w.Mov(S32, RCX, At(header, layout.ChunkTop))
	w.Mov(S64, frame, base)
	w.Sub(S64, frame, RCX)
	w.Cmp(S64, frame, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, w.bailOut)

	w.Lea(S64, RSP, At(frame, layout.SlotSize))
	w.Sub(S32, RCX, Imm(layout.SlotSize))
	w.Mov(S32, At(frozen, 0), RCX)
	w.Mov(S32, At(header, layout.ChunkPC), Imm(0))
	w.pushMount()
	w.Mov(S64, RAX, inTable(layout.ContinuationsReturnBarrier))
	w.Mov(S64, At(frame, layout.FrameReturn), RAX)
	w.Mov(S64, RAX, inChunk(frame, layout.FrameCaller))
	w.Mov(S64, At(frame, layout.FrameCaller), RAX)
	w.Xorps(X1, X1)
	w.thawAndReturn()
}

// WriteReturnBarrier emits the code that a frame returns to if its caller is still frozen.
func WriteReturnBarrier(a *Assembler) {
	w := &writer{Assembler: a, bailOut: a.NewLabel()}
	w.Movd(S64, X1, abi.Result)
	w.Lea(S64, frame, At(RSP, -layout.SlotSize))
	w.Mov(S64, table, At(abi.Base, layout.ContinuationTable))
	w.Mov(S64, mount, abi.InContext(layout.ContextMount))
	w.openChunk()
	w.thawAndReturn()
	w.Bind(w.bailOut)
	w.Ud2()
}

// thawAndReturn thaws the callers of frame, which has just returned the result in X1.
func (w *writer) thawAndReturn() {
	const enough = mount
	inGo, cut, compiled, done := w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.findShape(inChunk(frame, layout.FrameReturn), inGo)
	w.Mov(S64, RAX, inChunk(frame, layout.FrameReturn))
	w.Mov(S64, At(frame, layout.FrameReturn), RAX)
	w.Mov(S32, RAX, At(frozen, 0))
	w.Mov(S64, frameEnd, base)
	w.Sub(S64, frameEnd, RAX)
	w.Mov(S32, enough, inTable(layout.ContinuationsThawBytes))
	w.Add(S64, enough, frameEnd)

	next := w.Here()
	w.stepToCaller(RCX)
	w.eachWord(frameEnd, RCX, func() {
		w.Mov(S64, RAX, inChunk(frameEnd, 0))
		w.Mov(S64, At(frameEnd, 0), RAX)
	})
	w.eachRef(func(slot, ref Mem) {
		w.Movs(S32, X0, ref)
		w.Movs(S64, slot, X0)
		w.Mov(S32, ref, Imm(0))
	})
	w.Mov(S64, At(frameRefs, -refSize), Imm(0)) // the mirrors
	w.Cmp(S64, frameEnd, base)
	w.Jcc(Equal, done)
	w.Cmp(S64, frameEnd, enough)
	w.Jcc(AboveEqual, cut)
	w.findShape(inChunk(frame, layout.FrameReturn), cut)
	w.Jmp(next)

	w.Bind(cut)
	w.Cmp(S64, inChunk(frame, layout.FrameReturn), Imm(0))
	w.JccShort(NotEqual, compiled)
	w.Mov(S64, RAX, inTable(layout.ContinuationsReturnToInterpreter))
	w.Mov(S64, inChunk(frame, layout.FrameReturn), RAX)
	w.Bind(compiled)
	w.Mov(S64, RAX, inTable(layout.ContinuationsReturnBarrier))
	w.Mov(S64, At(frame, layout.FrameReturn), RAX)
	w.depthOf(At(header, layout.ChunkTop), frame)
	w.Bind(done)
	w.depthOf(At(frozen, 0), frameEnd)
	w.Movd(S64, abi.Result, X1)
	w.Jmp(At(RSP, -layout.SlotSize))

	w.Bind(inGo) // it finds the barrier still in place
	w.Movd(S64, abi.Result, X1)
	w.Jmp(inTable(layout.ContinuationsReturnToInterpreter))
}
