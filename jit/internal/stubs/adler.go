package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// adler32 keeps both sums in lanes. Within a vector of n bytes, byte i counts n-i times in
// the second sum, and each byte of the vectors before it n times more.
func (w *writer) adler32(locate func(toEnd bool)) {
	const modulus, mostBytes = 65521, 5536 // before the second sum could overflow
	const first, second, at, end = R10, R11, R8, RBX
	const firsts, seconds, earlier, weights, ones, zeros = X1, X2, X3, X4, X5, X6
	locate(false)
	w.args(0, second)
	w.Movzx(S16, first, second)
	w.Shr(S32, second, Imm(16))
	descending := make([]uint8, wideSize)
	for i := range descending {
		descending[i] = uint8(wideSize - i)
	}
	w.Vector(VLOAD, weights, X0, constant(w, descending...))
	w.splat(ones, 0x00010001)
	w.vector(VPXOR, zeros, zeros, zeros)
	w.Xor(S32, at, at)
	here, done := Indexed(crcData, at, 1, 0), w.NewLabel()

	run := w.Here()
	w.Cmp(S64, at, crcCount)
	w.Jcc(GreaterEqual, done)
	w.Lea(S64, end, At(at, mostBytes))
	w.Cmp(S64, end, crcCount)
	w.Cmov(Greater, S64, end, crcCount)
	w.vector(VLOADD, firsts, X0, first)
	w.vector(VLOADD, seconds, X0, second)
	w.vector(VPXOR, earlier, zeros, zeros)
	w.inSteps(at, end, wideSize, func(Label) {
		w.guarded().Vector(VLOAD, X0, X0, here)
		w.Vector(VPADDD, earlier, earlier, firsts)
		w.Vector(VPSADBW, X7, X0, zeros)
		w.Vector(VPADDD, firsts, firsts, X7)
		w.Vector(VPMADDUBSW, X0, X0, weights)
		w.Vector(VPMADDWD, X0, X0, ones)
		w.Vector(VPADDD, seconds, seconds, X0)
	})
	w.ShiftLanes(SHL, earlier, earlier, 5)
	w.Vector(VPADDD, seconds, seconds, earlier)
	w.sumLanes(first, firsts)
	w.sumLanes(second, seconds)
	w.inSteps(at, end, 1, func(Label) {
		w.guarded().Movzx(S8, RCX, here)
		w.Add(S32, first, RCX)
		w.Add(S32, second, first)
	})
	w.Mov(S32, RCX, Imm(modulus))
	for _, sum := range [...]Reg{first, second} {
		w.Mov(S32, RAX, sum)
		w.Xor(S32, RDX, RDX)
		w.Div(S32, RCX)
		w.Mov(S32, sum, RDX)
	}
	w.Jmp(run)

	w.Bind(done)
	w.Vzeroupper()
	w.Shl(S32, second, Imm(16))
	w.Or(S32, second, first)
	w.returnInt(second)
}

// sumLanes adds up the ints of x, which it changes, as it does X0.
func (w *writer) sumLanes(sum Reg, x XMM) {
	w.Vector(VEXTRACTI128, x, X0, X0, 1)
	w.vector(VPADDD, x, x, X0)
	for _, order := range [...]uint8{swapHalves, swapPairs} {
		w.shuffleLanes(X0, x, order)
		w.vector(VPADDD, x, x, X0)
	}
	w.vector(VSTORED, x, X0, sum)
}
