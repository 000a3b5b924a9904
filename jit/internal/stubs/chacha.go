package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// chaCha20 makes the key stream of RFC 8439, for as many blocks as the registers hold. Each has one row of a group
// of blocks, a block to a quarter. No branch or address depends on the key.
func (w *writer) chaCha20() {
	const state, stream, rounds, blockSize = RSI, RDI, RCX, 64
	const by16, by8 = X12, X13
	v, groups, spare := w.widest(), 3, X14
	if w.target.AVX512 { // it can rotate, and has more registers
		groups, spare = 4, X16
	}
	blocks := groups * v.quarters()
	w.args(0, state, stream)
	w.span(state, Imm(0), Imm(blockSize), oneByte)
	w.span(stream, Imm(0), Imm(blocks*blockSize), oneByte)
	row := func(group, n int) XMM { return XMM(4*group + n) }
	numbers := make([]uint32, 4*blocks)
	for i := range blocks {
		numbers[4*i] = uint32(i)
	}
	counts := constant(w, numbers...)
	loadRow := func(to XMM, group, n int) {
		if v.loadRepeated(to, At(state, int32(n*vectorSize))); n == 3 {
			v.op(VPADDD, to, to, counts.Plus(v.bytes(group)))
		}
	}
	// step is x += y; z ^= x; z <<<= by, on rows.
	step := func(x, y, z int, by uint8) {
		for group := range groups {
			x, y, z := row(group, x), row(group, y), row(group, z)
			v.op(VPADDD, x, x, y)
			v.op(VPXOR, z, z, x)
			switch {
			case w.target.AVX512:
				v.shift(ROL, S32, z, z, by)
			case by == 16:
				v.op(VPSHUFB, z, z, by16)
			case by == 8:
				v.op(VPSHUFB, z, z, by8)
			default:
				v.shift(SHR, S32, spare, z, 32-by)
				v.shift(SHL, S32, z, z, by)
				v.op(VPOR, z, z, spare)
			}
		}
	}
	// round ends by turning the other rows around row 1, which is the last to be ready.
	round := func(turn0, turn2 uint8) {
		step(0, 1, 3, 16)
		step(2, 3, 1, 12)
		step(0, 1, 3, 8)
		step(2, 3, 1, 7)
		for group := range groups {
			for n, order := range [...]uint8{0: turn0, 2: turn2, 3: swapHalves} {
				if n != 1 {
					v.op(VPSHUFD, row(group, n), X0, row(group, n), order)
				}
			}
		}
	}
	const up, down = 0x93, 0x39
	if !w.target.AVX512 {
		v.loadRepeated(by16, constant[uint8](w, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13))
		v.loadRepeated(by8, constant[uint8](w, 3, 0, 1, 2, 7, 4, 5, 6, 11, 8, 9, 10, 15, 12, 13, 14))
	}
	for i := range 4 * groups {
		loadRow(row(i/4, i%4), i/4, i%4)
	}
	w.Mov(S32, rounds, Imm(10))
	next := w.Here()
	round(up, down)
	round(down, up)
	w.Dec(S32, rounds)
	w.Jcc(NotZero, next)
	for i := range 4 * groups {
		group, n := i/4, i%4
		loadRow(spare, group, n)
		v.op(VPADDD, spare, spare, row(group, n))
		for quarter := range v.quarters() {
			v.op(VEXTRACTI128, spare, X0, At(stream, int32((group*v.quarters()+quarter)*blockSize+n*vectorSize)), uint8(quarter))
		}
	}
	v.end()
	w.returnInt(Imm(blocks * blockSize))
}
