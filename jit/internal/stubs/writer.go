package stubs

import (
	"encoding/binary"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// width is the size of an element, as a shift.
type width uint8

const (
	oneByte width = iota
	twoBytes
	fourBytes
	eightBytes
)

func (x width) size() Size { return 1 << x }
func (x width) bytes() int { return 1 << x }

// Most stubs use 128 bits of a register. Those that use more must end with Vzeroupper.
const vectorSize, wideSize = Bytes128, Bytes256

// writer writes one stub. It may overwrite every register but Base and Context.
type writer struct {
	*Assembler
	vm           frontend.VM
	body         *frontend.Body
	target       *frontend.Target
	bailOut      Label // the start of the compiled bytecode
	pushed       int32 // bytes that the stack pointer has come down by
	data         []datum
	missingField bool // a class lacks a field that the stub expects
}

type datum struct {
	label Label
	bytes []byte
}

// Write emits the stub of a body, if it has one. It must come first in the code.
func Write(a *Assembler, vm frontend.VM, body *frontend.Body, t *frontend.Target) {
	if !Exists(&body.Method, t) {
		return
	}
	w, start := &writer{Assembler: a, vm: vm, body: body, target: t, bailOut: a.NewLabel()}, a.Len()
	stubs[body.Method.Intrinsic().ID].write(w)
	for _, d := range w.data {
		w.Align(vectorSize)
		w.Bind(d.label)
		w.Bytes(d.bytes...)
	}
	w.Bind(w.bailOut)
	if w.missingField {
		w.Rewind(start)
	}
}

// charWidth is the size of a character in the text that the method searches.
func (w *writer) charWidth() width { return width(w.body.Method.Intrinsic().Kind.Shift()) }

// arg is the slot of local variable n.
func (w *writer) arg(n int) Mem { return At(RSP, w.pushed+w.body.Program.Local(int32(n))) }

// args loads the ints or references from local variable first on. They are zero-extended,
// so a negative index or count fails every range check.
func (w *writer) args(first int, registers ...Reg) {
	for i, r := range registers {
		w.Mov(S32, r, w.arg(first+i))
	}
}

// reserve makes room at the stack pointer, below the frame's header. The stub can no longer bail out.
func (w *writer) reserve(bytes int32) {
	w.pushed = bytes + layout.FrameHeader
	w.Sub(S64, RSP, Imm(w.pushed))
}

func (w *writer) release() {
	w.Add(S64, RSP, Imm(w.pushed))
	w.pushed = 0
}

// field is a field of the object in r, which is not null.
func (w *writer) field(r Reg, class, name, descriptor string) Mem {
	offset, ok := w.vm.BootField(class, name, descriptor)
	w.missingField = w.missingField || !ok
	return abi.InObject(r, offset)
}

// span turns the primitive array in r into the address of some elements, or else bails out.
// Their width need not be the array's: a byte array may hold chars. It uses RAX, RCX and RDX.
func (w *writer) span(r Reg, first, count Operand, x width) {
	w.Test(S32, r, r)
	w.Jcc(Zero, w.bailOut)
	w.Mov(S32, RAX, abi.InObject(r, layout.ObjectClass))
	w.Movzx(S8, RCX, abi.InMetadata(RAX, layout.ClassElementShift))
	w.Mov(S32, RDX, abi.InObject(r, layout.ArrayLength))
	w.Shl(S64, RDX, RCX)
	w.Mov(S32, RAX, first)
	w.Mov(S32, RCX, count)
	w.Add(S64, RCX, RAX)
	w.Lea(S64, RCX, Scaled(RCX, x.bytes(), 0))
	w.Cmp(S64, RCX, RDX)
	w.Jcc(Above, w.bailOut)
	w.Lea(S64, r, abi.InObject(r, layout.ArrayData))
	w.Lea(S64, r, Indexed(r, RAX, x.bytes(), 0))
}

// spanOfField loads an array from a field, and is then span for its first count elements.
func (w *writer) spanOfField(r Reg, field Mem, count int, x width) {
	w.Mov(S32, r, field)
	w.span(r, Imm(0), Imm(count), x)
}

// guarded returns the assembler, for one load that bails out on a bus error.
func (w *writer) guarded() *Assembler {
	abi.Guard(w.Assembler, w.bailOut)
	return w.Assembler
}

// vector emits a 128-bit instruction. Those need no Vzeroupper.
func (w *writer) vector(op VectorOp, dst, x XMM, y Operand, imm ...uint8) {
	w.Vector(op.Half(), dst, x, y, imm...)
}

func (w *writer) load(dst XMM, from Operand) { w.vector(VLOAD, dst, X0, from) }
func (w *writer) store(to Mem, x XMM)        { w.vector(VSTORE, x, X0, to) }

func (w *writer) shuffleLanes(dst XMM, from Operand, order uint8) {
	w.vector(VPSHUFD, dst, X0, from, order)
}

// join makes a vector of two words, using X0.
func (w *writer) join(dst XMM, low, high Reg) {
	w.vector(VMOVDFromGPR, dst, X0, low)
	w.vector(VMOVDFromGPR, X0, X0, high)
	w.vector(VPUNPCKLQDQ, dst, dst, X0)
}

// Orders for shuffleLanes.
const (
	swapHalves   = 0x4e
	swapPairs    = 0xb1
	reverseLanes = 0x1b
)

// constant puts a table after the code.
func constant[T uint8 | uint32 | uint64](w *writer, table ...T) Mem {
	bytes, _ := binary.Append(nil, binary.LittleEndian, table)
	w.data = append(w.data, datum{w.NewLabel(), bytes})
	return AtLabel(w.data[len(w.data)-1].label)
}

// eachByte, times a byte, has it four times.
const eachByte = 0x01010101

// splat fills all 256 bits of x with an int.
func (w *writer) splat(x XMM, value uint32) { w.Vector(VPBROADCASTD, x, X0, constant(w, value)) }

// reversal is the shuffle that reverses the bytes within each group.
func (w *writer) reversal(group uint8) Mem {
	order := make([]uint8, vectorSize)
	for i := range order {
		order[i] = uint8(i) ^ (group - 1)
	}
	return constant(w, order...)
}

// inSteps emits a loop that runs body and then adds step to index, while a whole step is left
// before limit. Body may jump to done. The loop uses RAX.
func (w *writer) inSteps(index, limit Reg, step int32, body func(done Label)) {
	done := w.NewLabel()
	top := w.Here()
	w.Lea(S64, RAX, At(index, step))
	w.Cmp(S64, RAX, limit)
	w.Jcc(Greater, done)
	body(done)
	w.Add(S64, index, Imm(step))
	w.Jmp(top)
	w.Bind(done)
}

func (w *writer) returnInt(result Operand) {
	w.Mov(S32, abi.Result, result)
	w.Ret()
}
