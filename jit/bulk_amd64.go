package jit

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

const vectorSize = 16

// The registers of CopyArray and CopyFields.
const source, sourceAt, target, targetAt, length, targetClass = RSI, R8, RDI, R9, R10, R11

// copyArray fails for any copy that would throw, and leaves that to the runtime.
func (w *stubWriter) copyArray() {
	no, compatible, checked, done, copyBytes := w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel(), w.NewLabel()
	w.begin(abi.CopyArray)
	for _, array := range [...]Reg{source, target} {
		w.Test(S32, array, array)
		w.Jcc(Zero, no)
	}
	w.Mov(S32, targetClass, abi.InObject(target, layout.ObjectClass))
	w.Movzx(S8, RAX, abi.InMetadata(targetClass, layout.ClassShape))
	w.Sub(S32, RAX, Imm(layout.ShapePrimitiveArray))
	w.Cmp(S32, RAX, Imm(layout.ShapeRefArray-layout.ShapePrimitiveArray))
	w.Jcc(Above, no)
	w.Mov(S32, RAX, abi.InObject(source, layout.ObjectClass))
	w.Cmp(S32, RAX, targetClass)
	w.JccShort(Equal, compatible)
	w.Mov(S32, RCX, targetClass)
	w.Call(w.shared[abi.IsSubtype])
	w.Jcc(NotEqual, checked)

	w.Bind(compatible)
	w.locateRanges(no)
	w.Cmp(S8, abi.InMetadata(targetClass, layout.ClassShape), Imm(layout.ShapeRefArray))
	w.Mov(S64, RCX, length)
	w.Jcc(NotEqual, copyBytes)
	w.Bind(w.shared[abi.CopyFields])
	w.markCards(done)
	w.Mov(S64, RCX, length)
	w.Bind(copyBytes)
	w.copyBytes(func() *Assembler { return &w.Assembler })

	w.Bind(checked)
	w.copyEachElement(no, done)
	w.Bind(done)
	w.succeed()
	w.refuse(no)
}

// locateRanges turns the two arrays into the addresses of their ranges, and the length into bytes.
func (w *stubWriter) locateRanges(outOfBounds Label) {
	w.Movzx(S8, RCX, abi.InMetadata(targetClass, layout.ClassElementShift))
	for _, side := range [...]struct{ array, at Reg }{{source, sourceAt}, {target, targetAt}} {
		// A negative operand is zero-extended, so the sum is above any length.
		w.Lea(S64, RAX, Indexed(side.at, length, 1, 0))
		w.Mov(S32, RDX, abi.InObject(side.array, layout.ArrayLength))
		w.Cmp(S64, RAX, RDX)
		w.Jcc(Above, outOfBounds)
		w.Shl(S64, side.at, RCX)
		w.Lea(S64, side.array, abi.InObject(side.array, layout.ArrayData))
		w.Add(S64, side.array, side.at)
	}
	w.Shl(S64, length, RCX)
}

// markCards covers the target range. It may come before the stores, as no collection can come between.
func (w *stubWriter) markCards(empty Label) {
	w.Test(S64, length, length)
	w.Jcc(Zero, empty)
	w.Mov(S64, RDX, target)
	w.Sub(S64, RDX, abi.Base)
	w.Lea(S64, RAX, Indexed(RDX, length, 1, -1))
	abi.MarkCards(&w.Assembler, RDX, RAX)
}

// copyEachElement checks the type of each reference. The arrays differ, so if one
// does not fit, the runtime can copy the same elements again before it throws.
func (w *stubWriter) copyEachElement(no, empty Label) {
	const at, element, referenceSize = sourceAt, targetAt, 4
	w.Mov(S32, RAX, abi.InObject(source, layout.ObjectClass))
	for _, class := range [...]Reg{RAX, targetClass} {
		w.Cmp(S8, abi.InMetadata(class, layout.ClassShape), Imm(layout.ShapeRefArray))
		w.Jcc(NotEqual, no)
	}
	w.locateRanges(no)
	w.markCards(empty)
	w.Xor(S32, at, at)
	next, fits := w.Here(), w.NewLabel()
	w.Mov(S32, element, Indexed(source, at, 1, 0))
	w.Test(S32, element, element)
	w.JccShort(Zero, fits)
	w.Mov(S32, RAX, abi.InObject(element, layout.ObjectClass))
	w.Mov(S32, RCX, abi.InMetadata(targetClass, layout.ClassElement))
	w.Call(w.shared[abi.IsSubtype])
	w.Jcc(NotEqual, no)
	w.Bind(fits)
	w.Mov(S32, Indexed(target, at, 1, 0), element)
	w.Add(S64, at, Imm(referenceSize))
	w.Cmp(S64, at, length)
	w.Jcc(Below, next)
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
	long := w.NewLabel()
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

	w.Bind(long)
	if processor().AVX2 {
		medium := w.NewLabel()
		w.Cmp(S64, RCX, Imm(8*step))
		w.Jcc(Below, medium)
		w.copyInSteps(2*vectorSize, w.Vzeroupper,
			func(to XMM, from Mem) { access().Vector(VLOAD, to, X0, from) }, func(to Mem, from XMM) { access().Vector(VSTORE, from, X0, to) })
		w.Bind(medium)
	}
	w.copyInSteps(vectorSize, func() {}, func(to XMM, from Mem) { access().Movups(to, from) }, func(to Mem, from XMM) { access().Movups(to, from) })
}

// copyInSteps copies more than two vectors of that size. It holds the far end in registers while a loop moves the rest.
func (w *stubWriter) copyInSteps(size int32, end func(), loadOne func(XMM, Mem), storeOne func(Mem, XMM)) {
	step, backward := 2*size, w.NewLabel()
	load := func(low, high XMM, at Mem) {
		loadOne(low, at)
		loadOne(high, at.Plus(size))
	}
	store := func(at Mem, low, high XMM) {
		storeOne(at, low)
		storeOne(at.Plus(size), high)
	}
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
	end()
	w.succeed()

	w.Bind(backward)
	load(X2, X3, At(RSI, 0))
	down := w.Here()
	load(X0, X1, Indexed(RSI, RCX, 1, 0))
	store(Indexed(RDI, RCX, 1, 0), X0, X1)
	w.Sub(S64, RCX, Imm(step))
	w.Jcc(Above, down)
	store(At(RDI, 0), X2, X3)
	end()
	w.succeed()
}
