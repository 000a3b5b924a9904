package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// These multiply in the fields of elliptic curves, on five limbs of 52 bits. They go by
// columns, and a column's sum stays in two registers. No branch or address depends on a value.

const (
	fieldLimbs, fieldLimbBits      = 5, 52
	columnLow, columnHigh, lowBits = R8, R9, RCX
)

// limbRegisters hold a number while it is made.
var limbRegisters = [fieldLimbs]Reg{R10, R11, R12, R13, RBP}

func limbAt(number Reg, n int) Mem { return At(number, int32(n)*limbSize) }

// startColumns takes the factors from local variables 1 and y, into RSI and RDI, and the result from the next, into RBX.
func (w *writer) startColumns(y int, limbs int) {
	for i, r := range [...]Reg{RSI, RDI, RBX} {
		w.args([...]int{1, y, y + 1}[i], r)
		w.span(r, Imm(0), Imm(limbs), eightBytes)
	}
	w.Mov(S64, lowBits, Imm(1<<fieldLimbBits-1))
	w.clearColumn()
}

func (w *writer) clearColumn() {
	w.Xor(S32, columnLow, columnLow)
	w.Xor(S32, columnHigh, columnHigh)
}

// addToColumn adds a signed product.
func (w *writer) addToColumn(x, y Operand) {
	w.Mov(S64, RAX, x)
	w.ImulWide(S64, y)
	w.Add(S64, columnLow, RAX)
	w.ALU(ADC, S64, columnHigh, RDX)
}

// sumColumn adds column k of the product of the numbers at RSI and RDI.
func (w *writer) sumColumn(k int) {
	for i := max(k-fieldLimbs+1, 0); i <= min(k, fieldLimbs-1); i++ {
		w.addToColumn(limbAt(RSI, i), limbAt(RDI, k-i))
	}
}

// endColumn takes a limb from the sum, and leaves what is carried.
func (w *writer) endColumn(limb Reg) {
	w.Mov(S64, limb, columnLow)
	w.And(S64, limb, lowBits)
	w.ShiftDouble(SHR, columnLow, columnHigh, fieldLimbBits)
	w.Sar(S64, columnHigh, Imm(fieldLimbBits))
}

// multiplyP256 is Montgomery's multiplication. The modulus is -1 in its lowest limb, so a column's limb
// is itself the multiple to add. Adding that times the modulus plus one leaves only the carry.
func (w *writer) multiplyP256() {
	modulus := [fieldLimbs]Imm{1<<52 - 1, 1<<44 - 1, 0, 1 << 36, 1<<48 - 1<<16}
	plusOne := [fieldLimbs]Imm{0, 1 << 44, 0, modulus[3], modulus[4]}
	w.startColumns(2, fieldLimbs)
	for k := range 2*fieldLimbs - 1 {
		w.sumColumn(k)
		for i := min(k, fieldLimbs-1); i > 0 && k-i < fieldLimbs; i-- {
			if plusOne[i] != 0 {
				w.addToColumn(plusOne[i], limbRegisters[k-i])
			}
		}
		w.endColumn(limbRegisters[k%fieldLimbs])
	}
	w.Mov(S64, limbRegisters[fieldLimbs-1], columnLow)

	const borrow = RDX
	w.Xor(S32, borrow, borrow)
	for i, limb := range limbRegisters {
		w.Mov(S64, RAX, -modulus[i])
		w.Add(S64, RAX, limb)
		w.Add(S64, RAX, borrow)
		w.Mov(S64, borrow, RAX)
		if w.Sar(S64, borrow, Imm(fieldLimbBits)); i < fieldLimbs-1 {
			w.And(S64, RAX, lowBits)
		}
		w.Mov(S64, limbAt(RBX, i), RAX)
	}
	w.Test(S64, borrow, borrow)
	for i, limb := range limbRegisters {
		w.Cmov(NoSign, S64, limb, limbAt(RBX, i))
		w.Mov(S64, limbAt(RBX, i), limb)
	}
	w.Ret()
}

// multiply25519 works modulo 2²⁵⁵-19, where 2²⁶⁰ is 608. The JDK has ten signed limbs of 26 bits, and counts on a
// product's being at most 2²⁵ in size. So that much is added to each before they are split, and taken off afterwards.
func (w *writer) multiply25519(y int) {
	const wrap, half = 608, fieldLimbBits / 2
	const bias = 1 << (half - 1)
	w.startColumns(y, 2*fieldLimbs)
	w.reserve(2 * fieldLimbs * limbSize)
	for n, factor := range [...]Reg{RSI, RDI} {
		for i := range fieldLimbs {
			w.Mov(S64, RAX, limbAt(factor, 2*i+1))
			w.Shl(S64, RAX, Imm(half))
			w.Add(S64, RAX, limbAt(factor, 2*i))
			w.Mov(S64, limbAt(RSP, n*fieldLimbs+i), RAX)
		}
		w.Lea(S64, factor, limbAt(RSP, n*fieldLimbs))
	}
	for k, limb := range limbRegisters[:fieldLimbs-1] {
		w.sumColumn(fieldLimbs + k)
		w.endColumn(limb)
	}
	w.Mov(S64, limbRegisters[fieldLimbs-1], columnLow)
	w.clearColumn()
	biases := constant[uint64](w, bias<<half|bias)
	for k, limb := range limbRegisters {
		w.sumColumn(k)
		w.addToColumn(Imm(wrap), limb)
		w.Add(S64, columnLow, biases)
		w.ALU(ADC, S64, columnHigh, Imm(0))
		w.endColumn(limb)
	}
	w.Mov(S64, RSI, columnLow)
	w.Mov(S64, columnLow, limbRegisters[0])
	w.Xor(S32, columnHigh, columnHigh)
	w.addToColumn(Imm(wrap), RSI)
	w.endColumn(limbRegisters[0])
	w.Add(S64, limbRegisters[1], columnLow)
	for i, limb := range limbRegisters {
		w.Mov(S32, RAX, limb)
		w.And(S32, RAX, Imm(1<<half-1))
		w.Sar(S64, limb, Imm(half))
		for j, part := range [...]Reg{RAX, limb} {
			w.Sub(S64, part, Imm(bias))
			w.Mov(S64, limbAt(RBX, 2*i+j), part)
		}
	}
	w.release()
	w.Ret()
}
