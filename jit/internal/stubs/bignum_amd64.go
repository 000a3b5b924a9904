package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// A BigInteger's digits are ints, most significant first. These stubs work back
// from the end of them, on limbs of two digits. Counts are in bytes.

const (
	digitSize, limbSize = 4, 8

	// The registers of one row of a long multiplication.
	rowDigits, rowSum, rowCount, rowFactor, rowCarry = RSI, RDI, RCX, RBX, RBP
	// The registers of the whole multiplication. The first three point just past their digits.
	endOfX, endOfY, endOfProduct, sizeOfX, sizeOfY = R8, R9, R10, R11, R12
)

func (w *writer) loadLimb(r Reg, from Mem) {
	w.Mov(S64, r, from)
	w.Rol(S64, r, Imm(32))
}

// storeLimb stores a limb as two digits. It overwrites r.
func (w *writer) storeLimb(to Mem, r Reg) {
	w.Rol(S64, r, Imm(32))
	w.Mov(S64, to, r)
}

// digits turns an array in r, and a count, into the address just past that many digits and their size in bytes.
func (w *writer) digits(r, count Reg) {
	w.span(r, count, Imm(0), fourBytes)
	w.Shl(S64, count, Imm(2))
}

// row adds the factor times y to the digits that end at endOfProduct. It leaves rowSum
// at the first of those, and what did not fit in rowCarry. It uses R13 too.
func (w *writer) row() {
	odd, done := w.NewLabel(), w.NewLabel()
	multiplyAndAdd := func() {
		w.MulWide(S64, rowFactor)
		for _, addend := range [...]Reg{R13, rowCarry} {
			w.Add(S64, RAX, addend)
			w.ALU(ADC, S64, RDX, Imm(0))
		}
	}
	w.Mov(S64, rowDigits, endOfY)
	w.Sub(S64, rowDigits, sizeOfY)
	w.Mov(S64, rowSum, endOfProduct)
	w.Sub(S64, rowSum, sizeOfY)
	w.Xor(S32, rowCarry, rowCarry)
	w.Mov(S64, rowCount, sizeOfY)
	w.Sub(S64, rowCount, Imm(limbSize))
	w.Jcc(Less, odd)
	limb := w.Here()
	w.loadLimb(RAX, Indexed(rowDigits, rowCount, 1, 0))
	w.loadLimb(R13, Indexed(rowSum, rowCount, 1, 0))
	multiplyAndAdd()
	w.storeLimb(Indexed(rowSum, rowCount, 1, 0), RAX)
	w.Mov(S64, rowCarry, RDX)
	w.Sub(S64, rowCount, Imm(limbSize))
	w.Jcc(GreaterEqual, limb)
	w.Bind(odd)
	w.Test(S32, rowCount, Imm(digitSize))
	w.JccShort(Zero, done)
	w.Mov(S32, RAX, At(rowDigits, 0))
	w.Mov(S32, R13, At(rowSum, 0))
	multiplyAndAdd()
	w.Mov(S32, At(rowSum, 0), RAX)
	w.Shr(S64, RAX, Imm(32))
	w.Shl(S64, RDX, Imm(32))
	w.Lea(S64, rowCarry, Indexed(RAX, RDX, 1, 0))
	w.Bind(done)
}

// multiply fills in the product. It overwrites x's registers and endOfProduct.
func (w *writer) multiply() {
	odd, done := w.NewLabel(), w.NewLabel()
	w.Mov(S64, rowSum, endOfProduct)
	w.Sub(S64, rowSum, sizeOfY)
	w.inSteps(rowSum, endOfProduct, digitSize, func(Label) { w.Mov(S32, At(rowSum, 0), Imm(0)) })
	next := w.Here()
	w.Sub(S64, sizeOfX, Imm(limbSize))
	w.Jcc(Less, odd)
	w.Sub(S64, endOfX, Imm(limbSize))
	w.loadLimb(rowFactor, At(endOfX, 0))
	w.row()
	w.storeLimb(At(rowSum, -limbSize), rowCarry)
	w.Sub(S64, endOfProduct, Imm(limbSize))
	w.Jmp(next)
	w.Bind(odd)
	w.Test(S32, sizeOfX, Imm(digitSize))
	w.Jcc(Zero, done)
	w.Mov(S32, rowFactor, At(endOfX, -digitSize))
	w.row()
	w.Mov(S32, At(rowSum, -digitSize), rowCarry)
	w.Bind(done)
}

// product writes a multiplication. Its parameters are the numbers of the local variables that hold the operands and the result.
func (w *writer) product(x, xCount, y, yCount, z int) {
	for i, r := range [...]Reg{endOfX, sizeOfX, endOfY, sizeOfY, endOfProduct} {
		w.args([...]int{x, xCount, y, yCount, z}[i], r)
	}
	w.Lea(S32, R13, Indexed(sizeOfX, sizeOfY, 1, 0))
	w.digits(endOfX, sizeOfX)
	w.digits(endOfY, sizeOfY)
	w.digits(endOfProduct, R13)
	w.multiply()
	w.returnInt(w.arg(z))
}

// mulAdd is implMulAdd, whose offset counts from the end of the output array.
func (w *writer) mulAdd() {
	const offset = R11
	w.args(0, endOfProduct, endOfY, offset, sizeOfY, rowFactor)
	w.Test(S32, offset, offset)
	w.Jcc(Less, w.bailOut)
	w.span(endOfProduct, offset, sizeOfY, fourBytes) // as much room is needed from either end
	w.digits(endOfY, sizeOfY)
	w.args(0, endOfProduct)
	w.Mov(S32, RAX, abi.InObject(endOfProduct, layout.ArrayLength))
	w.Sub(S32, RAX, offset)
	w.Lea(S64, endOfProduct, abi.InObject(endOfProduct, layout.ArrayData))
	w.Lea(S64, endOfProduct, Indexed(endOfProduct, RAX, digitSize, 0))
	w.row()
	w.returnInt(rowCarry)
}

// montgomery multiplies local variables 0 and y, and reduces the product by the modulus, which is the next variable.
// As the JDK expects, the result fits the modulus's digits but may be above it.
func (w *writer) montgomery(y int) {
	const mostDigits, scratch, overflow = 512, 2 * 512 * digitSize, R8
	modulus, count, inverse, result := y+1, y+2, y+3, y+5
	w.args(count, sizeOfY)
	w.Lea(S32, RAX, At(sizeOfY, -2))
	w.Test(S32, RAX, Imm(^(mostDigits - 2)))
	w.Jcc(NotZero, w.bailOut)
	w.Lea(S64, RAX, At(RSP, -scratch))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, w.bailOut)
	for i, r := range [...]Reg{R13, R13, endOfX, endOfY} {
		w.args([...]int{result, modulus, 0, y}[i], r)
		w.span(r, sizeOfY, Imm(0), fourBytes)
	}
	endOf := func(r Reg, local int) {
		w.args(local, r)
		w.Lea(S64, r, abi.InObject(r, layout.ArrayData))
		w.Add(S64, r, sizeOfY)
	}
	w.Shl(S32, sizeOfY, Imm(2))
	w.Mov(S32, sizeOfX, sizeOfY)
	w.reserve(scratch)
	w.Lea(S64, endOfProduct, At(RSP, scratch))
	w.multiply()

	// Each row adds the multiple of the modulus that clears the lowest limb.
	endOf(endOfY, modulus)
	w.Lea(S64, endOfProduct, At(RSP, scratch))
	w.Mov(S32, sizeOfX, sizeOfY)
	w.Xor(S32, overflow, overflow)
	reduce := w.Here()
	w.loadLimb(rowFactor, At(endOfProduct, -limbSize))
	w.Imul(S64, rowFactor, w.arg(inverse))
	w.row()
	w.loadLimb(RAX, At(rowSum, -limbSize))
	w.Neg(S64, overflow)
	w.ALU(ADC, S64, RAX, rowCarry)
	w.ALU(SBB, S64, overflow, overflow)
	w.storeLimb(At(rowSum, -limbSize), RAX)
	w.Sub(S64, endOfProduct, Imm(limbSize))
	w.Sub(S32, sizeOfX, Imm(limbSize))
	w.Jcc(NotZero, reduce)

	// The upper half is the result, less the modulus if it has overflowed.
	const borrow = R13
	endOf(rowSum, result)
	w.Xor(S32, borrow, borrow)
	subtract := w.Here()
	for _, r := range [...]Reg{endOfProduct, endOfY, rowSum} {
		w.Sub(S64, r, Imm(limbSize))
	}
	w.loadLimb(RAX, At(endOfProduct, 0))
	w.loadLimb(RDX, At(endOfY, 0))
	w.And(S64, RDX, overflow)
	w.Neg(S64, borrow)
	w.ALU(SBB, S64, RAX, RDX)
	w.ALU(SBB, S64, borrow, borrow)
	w.storeLimb(At(rowSum, 0), RAX)
	w.Sub(S32, sizeOfY, Imm(limbSize))
	w.Jcc(NotZero, subtract)
	w.release()
	w.returnInt(w.arg(result))
}
