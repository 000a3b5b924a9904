package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// Poly1305 is as in RFC 8439. No branch or address depends on the key or the text.

// The JDK keeps numbers modulo 2¹³⁰-5 as five limbs of 26 bits, which may be negative.
const limbCount, limbBits = 5, 26

// poly1305 works in 64-bit words. The key is clamped, so its high word is a multiple of four, and what overflows comes back times 5/4.
func (w *writer) poly1305() {
	const text, end, sum, key, blockSize = RSI, RBP, RDI, RBX, 16
	const h0, h1, h2, r0, r1, s1 = R8, R9, R10, R11, R12, R13
	w.args(1, text, R8, end, sum, key)
	w.And(S32, end, Imm(-blockSize))
	w.span(text, R8, end, oneByte)
	w.span(sum, Imm(0), Imm(limbCount), eightBytes)
	w.span(key, Imm(0), Imm(limbCount), eightBytes)
	w.Add(S64, end, text)
	w.joinLimbs(key, r0, r1, s1)
	w.Mov(S64, s1, r1)
	w.Shr(S64, s1, Imm(2))
	w.Add(S64, s1, r1)
	w.joinLimbs(sum, h0, h1, h2)
	add := func(x0, x1, x2 Operand) {
		w.Add(S64, h0, x0)
		w.ALU(ADC, S64, h1, x1)
		w.ALU(ADC, S64, h2, x2)
	}
	reduce := func() {
		w.Mov(S64, RAX, h2)
		w.Shr(S64, RAX, Imm(2))
		w.And(S32, h2, Imm(3))
		w.Lea(S64, RAX, Indexed(RAX, RAX, 4, 0))
		add(RAX, Imm(0), Imm(0))
	}
	const margin = 1 << 16 // times the modulus makes the sum positive
	add(Imm(-5*margin), Imm(-1), Imm(4*margin-1))
	reduce()
	if w.target.AVX512 {
		const fewestWide = 512 // bytes that repay finding the key's powers
		short := w.NewLabel()
		w.Lea(S64, RAX, At(text, fewestWide))
		w.Cmp(S64, RAX, end)
		w.Jcc(Above, short)
		w.widest().poly1305Wide(text, end, [...]Reg{h0, h1, h2}, r0, r1)
		reduce()
		w.Bind(short)
	}

	const low, middle, high = RCX, RBX, RDI
	product := func(x, y Reg) {
		w.Mov(S64, RAX, x)
		w.MulWide(S64, y)
	}
	done := w.NewLabel()
	w.Movq(X0, sum)
	next := w.Here()
	w.Cmp(S64, text, end)
	w.Jcc(AboveEqual, done)
	add(At(text, 0), At(text, 8), Imm(1))
	product(h0, r1)
	w.Mov(S64, middle, RAX)
	w.Mov(S64, high, RDX)
	product(h0, r0)
	w.Mov(S64, h0, RAX)
	w.Mov(S64, low, RDX)
	product(h1, r0)
	w.Add(S64, middle, RAX)
	w.ALU(ADC, S64, high, RDX)
	product(h1, s1)
	w.Add(S64, h0, RAX)
	w.ALU(ADC, S64, low, RDX)
	w.Mov(S64, h1, h2)
	w.Imul(S64, h1, s1)
	w.Imul(S64, h2, r0)
	w.Add(S64, h1, middle)
	w.ALU(ADC, S64, h2, high)
	w.Add(S64, h1, low)
	w.ALU(ADC, S64, h2, Imm(0))
	reduce()
	w.Add(S64, text, Imm(blockSize))
	w.Jmp(next)

	w.Bind(done)
	w.Movq(sum, X0)
	for i := range int32(limbCount) {
		w.Mov(S64, RAX, h0)
		if i < limbCount-1 {
			w.And(S32, RAX, Imm(1<<limbBits-1))
		}
		w.Mov(S64, At(sum, 8*i), RAX)
		w.ShiftDouble(SHR, h0, h1, limbBits)
		w.ShiftDouble(SHR, h1, h2, limbBits)
		w.Xor(S32, h2, h2)
	}
	w.Ret()
}

// joinLimbs makes three words of a number, in two's complement.
func (w *writer) joinLimbs(limbs, low, middle, high Reg) {
	for _, r := range [...]Reg{low, middle, high} {
		w.Xor(S32, r, r)
	}
	for i := int32(limbCount - 1); i >= 0; i-- {
		w.ShiftDouble(SHL, high, middle, limbBits)
		w.ShiftDouble(SHL, middle, low, limbBits)
		w.Shl(S64, low, Imm(limbBits))
		w.Mov(S64, RAX, At(limbs, 8*i))
		w.Cdq(S64)
		w.Add(S64, low, RAX)
		w.ALU(ADC, S64, middle, RDX)
		w.ALU(ADC, S64, high, RDX)
	}
}

// wideNumber is a number modulo 2¹³⁰-5 in each of eight lanes, as limbs of 44, 44 and 42 bits.
type wideNumber [3]XMM

var wideLimbBits = [...]uint8{44, 44, 42}

func wideNumberAt(n XMM) wideNumber { return wideNumber{X16 + 3*n, X16 + 3*n + 1, X16 + 3*n + 2} }

// The registers of the wide loop: the masks of the limbs, and the halves of a product's columns.
var limbMasks, lowHalves, highHalves = wideNumberAt(0), wideNumberAt(1), wideNumberAt(2)

// poly1305Wide hashes eight blocks at a time, with the 52-bit multiplications of AVX-512. Each lane has
// every eighth block, and so multiplies by the key's eighth power, until the last step gives each its own.
func (v vectorWriter) poly1305Wide(text, end Reg, sum [3]Reg, keyLow, keyHigh Reg) {
	const step = 2 * Bytes512
	total, factor, powers, next := wideNumberAt(3), wideNumberAt(4), wideNumber{X4, X5, X6}, wideNumber{X7, X8, X9}
	for i, x := range limbMasks {
		v.op(VPBROADCASTQ, x, X0, constant[uint64](v.writer, 1<<wideLimbBits[i]-1))
	}
	v.op(VPBROADCASTQGPR, X1, X0, keyLow)
	v.op(VPBROADCASTQGPR, X2, X0, keyHigh)
	v.split(factor, X1, X2)
	for i, x := range powers {
		v.load(x, factor[i])
	}
	// The lanes have blocks 0, 4, 1, 5, 2, 6, 3 and 7. These are the lanes for each bit of how many blocks follow.
	for _, lanes := range [...]Imm{0x33, 0x0f, 0x55} {
		v.Mov(S32, RAX, lanes)
		v.Vector(KMOVQFromGPR, XMM(K1), X0, RAX)
		v.multiplyWide(next, powers, factor)
		for i, x := range powers {
			v.op(VLOADU.For(S64).Merging(K1), x, X0, next[i])
		}
		v.multiplyWide(factor, factor, factor)
	}
	for i, r := range sum {
		v.vector(VMOVDFromGPR, X1+XMM(i), X0, r)
	}
	v.split(total, X1, X2)
	v.shift(SHL, S64, X3, X3, 40)
	v.op(VPADDQ, total[2], total[2], X3)
	v.op(VPBROADCASTQ, X10, X0, constant[uint64](v.writer, 1<<40))

	last := v.NewLabel()
	top := v.Here()
	v.load(X0, At(text, 0))
	v.op(VPUNPCKLQDQ, X1, X0, At(text, Bytes512))
	v.op(VPUNPCKHQDQ, X2, X0, At(text, Bytes512))
	v.split(next, X1, X2)
	v.op(VPOR, next[2], next[2], X10)
	for i, x := range total {
		v.op(VPADDQ, x, x, next[i])
	}
	v.Add(S64, text, Imm(step))
	v.Lea(S64, RAX, At(text, step))
	v.Cmp(S64, RAX, end)
	v.Jcc(Above, last)
	v.multiplyWide(total, total, factor)
	v.Jmp(top)
	v.Bind(last)
	v.multiplyWide(total, total, powers)

	for i, r := range sum {
		v.load(X1, total[i])
		v.foldQuarters(VPADDQ, X1)
		v.shuffleLanes(X0, X1, swapHalves)
		v.vector(VPADDQ, X1, X1, X0)
		v.vector(VMOVDToGPR, X1, X0, r)
	}
	v.end()
	v.Mov(S64, RAX, sum[1])
	v.Shl(S64, RAX, Imm(44))
	v.Shr(S64, sum[1], Imm(20))
	v.Mov(S64, RDX, sum[2])
	v.Shl(S64, RDX, Imm(24))
	v.Shr(S64, sum[2], Imm(40))
	v.Add(S64, sum[0], RAX)
	v.ALU(ADC, S64, sum[1], RDX)
	v.ALU(ADC, S64, sum[2], Imm(0))
}

// split makes limbs of 128 bits, using X0.
func (v vectorWriter) split(to wideNumber, low, high XMM) {
	v.op(VPAND, to[0], low, limbMasks[0])
	v.shift(SHR, S64, X0, low, 44)
	v.shift(SHL, S64, to[1], high, 20)
	v.op(VPOR, to[1], to[1], X0)
	v.op(VPAND, to[1], to[1], limbMasks[1])
	v.shift(SHR, S64, to[2], high, 24)
}

// multiplyWide uses X0 to X2. What overflows the third column comes back times 20, since 2¹³² is that.
func (v vectorWriter) multiplyWide(to, x, y wideNumber) {
	timesFive := func(dst, x XMM) {
		v.shift(SHL, S64, dst, x, 2)
		v.op(VPADDQ, dst, dst, x)
	}
	wrapped := wideNumber{1: X1, 2: X2}
	for i := 1; i < len(y); i++ {
		timesFive(wrapped[i], y[i])
		v.shift(SHL, S64, wrapped[i], wrapped[i], 2)
	}
	for k := range to {
		v.vector(VPXOR, lowHalves[k], X0, X0)
		v.vector(VPXOR, highHalves[k], X0, X0)
		for i := range x {
			other := y[(k-i+len(y))%len(y)]
			if i > k {
				other = wrapped[k-i+len(y)]
			}
			v.op(VPMADD52LUQ, lowHalves[k], x[i], other)
			v.op(VPMADD52HUQ, highHalves[k], x[i], other)
		}
	}
	// carry leaves in X0 what is above a column's limb.
	carry := func(k int, column XMM) {
		v.shift(SHR, S64, X0, column, wideLimbBits[k])
		v.op(VPAND, to[k], column, limbMasks[k])
	}
	for k, low := range lowHalves {
		if k > 0 {
			v.op(VPADDQ, low, low, X0)
		}
		carry(k, low)
		v.shift(SHL, S64, highHalves[k], highHalves[k], 52-wideLimbBits[k])
		v.op(VPADDQ, X0, X0, highHalves[k])
	}
	timesFive(X1, X0)
	v.op(VPADDQ, X1, X1, to[0])
	carry(0, X1)
	v.op(VPADDQ, to[1], to[1], X0)
}
