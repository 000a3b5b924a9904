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
