package jit

import (
	. "github.com/troupe-vm/troupe/internal/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/abi"
)

const vectorSize = 16

// copyArray refuses whatever throws, and copies that must check each element.
func (w *stubWriter) copyArray() {
	const source, sourceAt, target, targetAt, length, class = RSI, R8, RDI, R9, R10, R11
	no, compatible, done, copyBytes := w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.begin(abi.CopyArray)
	for _, array := range [...]Reg{source, target} {
		w.Test(S32, array, array)
		w.Jcc(Zero, no)
	}
	w.Mov(S32, class, abi.InObject(target, layout.ObjectClass))
	w.Movzx(S8, RAX, abi.InRecord(class, layout.ClassShape))
	w.Sub(S32, RAX, Imm(layout.ShapePrimitiveArray))
	w.Cmp(S32, RAX, Imm(layout.ShapeRefArray-layout.ShapePrimitiveArray))
	w.Jcc(Above, no)
	w.Mov(S32, RAX, abi.InObject(source, layout.ObjectClass))
	w.Cmp(S32, RAX, class)
	w.JccShort(Equal, compatible)
	w.Mov(S32, RCX, class)
	w.Call(w.shared[abi.IsSubtype])
	w.Jcc(NotEqual, no)

	w.Bind(compatible)
	w.Movzx(S8, RCX, abi.InRecord(class, layout.ClassElementShift))
	for _, side := range [...]struct{ array, at Reg }{{source, sourceAt}, {target, targetAt}} {
		// A negative operand is zero-extended, so the sum is above any length.
		w.Lea(S64, RAX, Indexed(side.at, length, 1, 0))
		w.Mov(S32, RDX, abi.InObject(side.array, layout.ArrayLength))
		w.Cmp(S64, RAX, RDX)
		w.Jcc(Above, no)
		w.Shl(S64, side.at, RCX)
		w.Lea(S64, side.array, abi.InObject(side.array, layout.ArrayData))
		w.Add(S64, side.array, side.at)
	}
	w.Test(S32, length, length)
	w.Jcc(Zero, done)
	w.Shl(S64, length, RCX)
	w.Mov(S64, RCX, length)
	w.Call(copyBytes)
	w.Cmp(S8, abi.InRecord(class, layout.ClassShape), Imm(layout.ShapeRefArray))
	w.JccShort(NotEqual, done)

	w.Sub(S64, target, abi.Base)
	w.Lea(S64, RAX, Indexed(target, length, 1, -1))
	w.Shr(S64, target, Imm(layout.CardShift))
	w.Shr(S64, RAX, Imm(layout.CardShift))
	card := w.Here()
	w.Mov(S8, abi.InRecord(target, layout.CardTable), Imm(layout.CardDirty))
	w.Inc(S64, target)
	w.Cmp(S64, target, RAX)
	w.Jcc(BelowEqual, card)
	w.Bind(done)
	w.succeed()
	w.refuse(no)

	w.Bind(copyBytes)
	w.copyBytes(func() *Assembler { return &w.Assembler })
}

func (w *stubWriter) copyMemory() {
	no := w.NewLabel()
	w.begin(abi.CopyMemory)
	w.copyBytes(func() *Assembler { return w.guarded(no) })
	w.refuse(no)
}

// guarded returns the assembler, for one instruction that goes to no on a bus error.
func (w *stubWriter) guarded(no Label) *Assembler {
	abi.Guard(&w.Assembler, no)
	return &w.Assembler
}

// copyBytes changes only RAX, RCX, RDX and vector registers. Every move starts a
// whole number of elements from one end, so that none is torn. Access gives the
// assembler for each instruction that touches memory.
func (w *stubWriter) copyBytes(access func() *Assembler) {
	const step = 2 * vectorSize
	long, backward := w.NewLabel(), w.NewLabel()
	w.Cmp(S64, RCX, Imm(step))
	w.Jcc(Above, long)

	// A short copy is two moves, one from each end, which may overlap.
	for size := int32(vectorSize); size > 0; size /= 2 {
		shorter := w.NewLabel()
		w.Cmp(S32, RCX, Imm(size))
		w.JccShort(Below, shorter)
		if size == vectorSize {
			access().Movups(X0, At(RSI, 0))
			access().Movups(X1, Indexed(RSI, RCX, 1, -size))
			access().Movups(At(RDI, 0), X0)
			access().Movups(Indexed(RDI, RCX, 1, -size), X1)
		} else {
			access().Movzx(Size(size), RAX, At(RSI, 0))
			access().Movzx(Size(size), RDX, Indexed(RSI, RCX, 1, -size))
			access().Mov(Size(size), At(RDI, 0), RAX)
			access().Mov(Size(size), Indexed(RDI, RCX, 1, -size), RDX)
		}
		w.succeed()
		w.Bind(shorter)
	}
	w.succeed()

	// A long one holds the far end in registers while a loop moves the rest.
	load := func(low, high XMM, at Mem) {
		access().Movups(low, at)
		access().Movups(high, at.Plus(vectorSize))
	}
	store := func(at Mem, low, high XMM) {
		access().Movups(at, low)
		access().Movups(at.Plus(vectorSize), high)
	}
	w.Bind(long)
	w.Mov(S64, RAX, RDI)
	w.Sub(S64, RAX, RSI)
	w.Cmp(S64, RAX, RCX)
	w.Lea(S64, RCX, At(RCX, -step))
	w.Jcc(Below, backward)
	load(X2, X3, Indexed(RSI, RCX, 1, 0))
	w.Xor(S32, RAX, RAX)
	up := w.Here()
	load(X0, X1, Indexed(RSI, RAX, 1, 0))
	store(Indexed(RDI, RAX, 1, 0), X0, X1)
	w.Add(S64, RAX, Imm(step))
	w.Cmp(S64, RAX, RCX)
	w.Jcc(Below, up)
	store(Indexed(RDI, RCX, 1, 0), X2, X3)
	w.succeed()

	w.Bind(backward)
	load(X2, X3, At(RSI, 0))
	down := w.Here()
	load(X0, X1, Indexed(RSI, RCX, 1, 0))
	store(Indexed(RDI, RCX, 1, 0), X0, X1)
	w.Sub(S64, RCX, Imm(step))
	w.Jcc(Above, down)
	store(At(RDI, 0), X2, X3)
	w.succeed()
}

func (w *stubWriter) mismatch() {
	const word = 8
	tail, same, no := w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.begin(abi.Mismatch)
	w.Mov(S64, RAX, Imm(-word))
	words := w.Here()
	w.Add(S64, RAX, Imm(word))
	w.Lea(S64, RDX, At(RAX, word))
	w.Cmp(S64, RDX, RCX)
	w.JccShort(Above, tail)
	w.guarded(no).Mov(S64, RDX, Indexed(RSI, RAX, 1, 0))
	w.guarded(no).Xor(S64, RDX, Indexed(RDI, RAX, 1, 0))
	w.Jcc(Zero, words)
	w.Bsf(S64, RDX, RDX)
	w.Shr(S32, RDX, Imm(3))
	w.Add(S64, RAX, RDX)
	w.succeed()

	next := w.Here()
	w.Inc(S64, RAX)
	w.Bind(tail)
	w.Cmp(S64, RAX, RCX)
	w.JccShort(AboveEqual, same)
	w.guarded(no).Movzx(S8, RDX, Indexed(RSI, RAX, 1, 0))
	w.guarded(no).Cmp(S8, RDX, Indexed(RDI, RAX, 1, 0))
	w.Jcc(Equal, next)
	w.succeed()
	w.Bind(same)
	w.Mov(S64, RAX, Imm(-1))
	w.succeed()
	w.refuse(no)
}
