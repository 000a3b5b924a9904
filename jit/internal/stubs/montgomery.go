package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Montgomery multiplication adds to x*y the multiple m*n of the modulus that clears its lower half, and keeps the upper.
// It goes by columns (Koç, Acar and Kaliski, 1996), so that a sum stays in registers: column k is the sum of
// x[j]*y[k-j] + m[j]*n[k-j], and decides m[k]. The limbs are first copied to the stack in pairs, with x and m
// ascending and y and n descending, so that one index runs through all four.

const (
	mostDigits = 512
	pairSize   = 2 * limbSize
	pairsSize  = mostDigits / 2 * pairSize // of each of the two tables

	// A column's sum, least significant limb first.
	sum0, sum1, sum2 = R8, R9, R10
	// These count in pairs' bytes.
	pairsEnd, column = R12, R11
)

// inX and inY are a limb of the pair at an offset in the ascending and in the descending table.
func inX(at Reg, limb int32) Mem { return Indexed(RSP, at, 1, limb*limbSize) }
func inY(at Reg, limb int32) Mem { return Indexed(RSP, at, 1, pairsSize+limb*limbSize) }

// montgomery multiplies local variables 0 and y, and reduces the product by the modulus, which is the next variable.
// As the JDK expects, the result fits the modulus's digits but may be above it.
func (w *writer) montgomery(y int) {
	modulus, count, inverse, result := y+1, y+2, y+3, y+5
	w.args(count, pairsEnd)
	w.Lea(S32, RAX, At(pairsEnd, -2))
	w.Test(S32, RAX, Imm(^(mostDigits - 2)))
	w.Jcc(NotZero, w.bailOut)
	w.Lea(S64, RAX, At(RSP, -2*pairsSize))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, w.bailOut)
	for i, r := range [...]Reg{R13, RSI, RDI, RBX} { // each is left just past its digits
		w.args([...]int{result, 0, y, modulus}[i], r)
		w.span(r, pairsEnd, Imm(0), fourBytes)
	}
	w.Imul3(S32, pairsEnd, pairsEnd, Imm(pairSize/2))
	w.reserve(2 * pairsSize)
	w.makePairs(RSI, RDI, RBX)
	w.sumColumns(w.arg(inverse))
	w.storeUpperHalf(R13)
	w.release()
	w.returnInt(w.arg(result))
}

func (w *writer) makePairs(x, y, modulus Reg) {
	w.Xor(S32, RCX, RCX)
	w.Mov(S64, RDX, pairsEnd)
	next := w.Here()
	w.Sub(S64, RDX, Imm(pairSize))
	for i, from := range [...]Reg{x, y, modulus} {
		w.Sub(S64, from, Imm(limbSize))
		w.loadLimb(RAX, At(from, 0))
		w.Mov(S64, [...]Mem{inX(RCX, 0), inY(RDX, 0), inY(RDX, 1)}[i], RAX)
	}
	w.Mov(S64, inX(RCX, 1), Imm(0))
	w.Add(S64, RCX, Imm(pairSize))
	w.Test(S64, RDX, RDX)
	w.Jcc(NotZero, next)
}

// addProduct adds RAX times a limb to the column's sum.
func (w *writer) addProduct(limb Mem) {
	w.MulWide(S64, limb)
	w.Add(S64, sum0, RAX)
	w.ALU(ADC, S64, sum1, RDX)
	w.ALU(ADC, S64, sum2, Imm(0))
}

// addPairs adds the products of the RCX bytes of pairs that end at RSI and RDI. RCX is negated, and not zero.
func (w *writer) addPairs() {
	next := w.Here()
	for limb := range int32(2) {
		w.Mov(S64, RAX, Indexed(RSI, RCX, 1, limb*limbSize))
		w.addProduct(Indexed(RDI, RCX, 1, limb*limbSize))
	}
	w.Add(S64, RCX, Imm(pairSize))
	w.Jcc(NotZero, next)
}

func (w *writer) nextColumn() {
	w.Mov(S64, sum0, sum1)
	w.Mov(S64, sum1, sum2)
	w.Xor(S32, sum2, sum2)
	w.Add(S64, column, Imm(pairSize))
	w.Cmp(S64, column, pairsEnd)
}

// sumColumns leaves the upper half in place of m, and what does not fit there in sum0.
func (w *writer) sumColumns(inverse Mem) {
	for _, r := range [...]Reg{sum0, sum1, sum2, column} {
		w.Xor(S32, r, r)
	}
	w.Lea(S64, RDI, inY(pairsEnd, 0))
	lower := w.Here()
	w.Lea(S64, RSI, inX(column, 2))
	w.Mov(S64, RCX, Imm(-pairSize))
	w.Sub(S64, RCX, column)
	w.addPairs()
	w.Mov(S64, RAX, sum0)
	w.Imul(S64, RAX, inverse)
	w.Mov(S64, inX(column, 1), RAX)
	w.addProduct(At(RDI, -limbSize))
	w.nextColumn()
	w.Jcc(Below, lower)

	summed := w.NewLabel()
	w.Xor(S32, column, column)
	w.Lea(S64, RSI, inX(pairsEnd, 0))
	upper := w.Here()
	w.Sub(S64, RDI, Imm(pairSize))
	w.Lea(S64, RCX, At(column, pairSize))
	w.Sub(S64, RCX, pairsEnd)
	w.JccShort(Zero, summed)
	w.addPairs()
	w.Bind(summed)
	w.Mov(S64, inX(column, 1), sum0)
	w.nextColumn()
	w.Jcc(Below, upper)
}

// storeUpperHalf stores the digits that end at result, less the modulus if they have overflowed. It has no branch on that.
func (w *writer) storeUpperHalf(result Reg) {
	const borrow = RBX
	w.Neg(S64, sum0)
	w.Xor(S32, borrow, borrow)
	w.Xor(S32, column, column)
	next := w.Here()
	w.Mov(S64, RAX, inX(column, 1))
	w.Mov(S64, RDX, inY(pairsEnd, -1))
	w.And(S64, RDX, sum0)
	w.Neg(S64, borrow)
	w.ALU(SBB, S64, RAX, RDX)
	w.ALU(SBB, S64, borrow, borrow)
	w.Sub(S64, result, Imm(limbSize))
	w.storeLimb(At(result, 0), RAX)
	w.Add(S64, column, Imm(pairSize))
	w.Sub(S64, pairsEnd, Imm(pairSize))
	w.Jcc(NotZero, next)
}
