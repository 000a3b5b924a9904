package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// ChaCha20 and Poly1305 are as in RFC 8439. No branch or address depends on the key or the text.

// chaCha20 makes the key stream of six blocks. A register holds one row of two blocks.
func (w *writer) chaCha20() {
	const state, stream, rounds, pairs, blockSize = RSI, RDI, RCX, 3, 64
	const by16, by8, spare = X12, X13, X14
	w.args(0, state, stream)
	w.span(state, Imm(0), Imm(blockSize), oneByte)
	w.span(stream, Imm(0), Imm(2*pairs*blockSize), oneByte)
	row := func(pair, n int) XMM { return XMM(4*pair + n) }
	counts := constant[uint32](w, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0, 5, 0, 0, 0)
	loadRow := func(to XMM, pair, n int) {
		if w.Vector(VBROADCASTI128, to, X0, At(state, int32(n*vectorSize))); n == 3 {
			w.Vector(VPADDD, to, to, counts.Plus(int32(pair*wideSize)))
		}
	}
	// step is x += y; z ^= x; z <<<= by, on rows.
	step := func(x, y, z int, by uint8) {
		for pair := range pairs {
			x, y, z := row(pair, x), row(pair, y), row(pair, z)
			w.Vector(VPADDD, x, x, y)
			w.Vector(VPXOR, z, z, x)
			switch by {
			case 16:
				w.Vector(VPSHUFB, z, z, by16)
			case 8:
				w.Vector(VPSHUFB, z, z, by8)
			default:
				w.ShiftLanes(SHR, spare, z, 32-by)
				w.ShiftLanes(SHL, z, z, by)
				w.Vector(VPOR, z, z, spare)
			}
		}
	}
	// round ends by turning the other rows around row 1, which is the last to be ready.
	round := func(turn0, turn2 uint8) {
		step(0, 1, 3, 16)
		step(2, 3, 1, 12)
		step(0, 1, 3, 8)
		step(2, 3, 1, 7)
		for pair := range pairs {
			for n, order := range [...]uint8{0: turn0, 2: turn2, 3: swapHalves} {
				if n != 1 {
					w.Vector(VPSHUFD, row(pair, n), X0, row(pair, n), order)
				}
			}
		}
	}
	const up, down = 0x93, 0x39
	w.Vector(VBROADCASTI128, by16, X0, constant[uint8](w, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13))
	w.Vector(VBROADCASTI128, by8, X0, constant[uint8](w, 3, 0, 1, 2, 7, 4, 5, 6, 11, 8, 9, 10, 15, 12, 13, 14))
	for i := range 4 * pairs {
		loadRow(row(i/4, i%4), i/4, i%4)
	}
	w.Mov(S32, rounds, Imm(10))
	next := w.Here()
	round(up, down)
	round(down, up)
	w.Dec(S32, rounds)
	w.Jcc(NotZero, next)
	for i := range 4 * pairs {
		pair, n := i/4, i%4
		to := At(stream, int32(2*pair*blockSize+n*vectorSize))
		loadRow(spare, pair, n)
		w.Vector(VPADDD, spare, spare, row(pair, n))
		w.store(to, spare)
		w.Vector(VEXTRACTI128, spare, X0, to.Plus(blockSize), 1)
	}
	w.Vzeroupper()
	w.returnInt(Imm(2 * pairs * blockSize))
}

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
