package stubs

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// vectorWriter is a writer for one width of vector, so that an algorithm is written once for all.
// A quarter is 128 bits, the unit within which most instructions shuffle.
type vectorWriter struct {
	*writer
	width uint8
}

func (w *writer) ofWidth(width uint8) vectorWriter { return vectorWriter{w, width} }

// widest is for algorithms that need only AVX2.
func (w *writer) widest() vectorWriter { return w.ofWidth(w.target.VectorBytes()) }

// widestCrypto is for AES and carry-less multiplication, which AVX2 has only for 128 bits.
func (w *writer) widestCrypto() vectorWriter {
	if w.target.AVX512 {
		return w.ofWidth(Bytes512)
	}
	return w.ofWidth(Bytes128)
}

func (v vectorWriter) quarters() int     { return int(v.width) / vectorSize }
func (v vectorWriter) bytes(n int) int32 { return int32(n) * int32(v.width) }

func (v vectorWriter) op(op VectorOp, dst, x XMM, y Operand, imm ...uint8) {
	v.Vector(op.Of(v.width), dst, x, y, imm...)
}

func (v vectorWriter) load(dst XMM, from Operand) { v.op(VLOAD, dst, X0, from) }
func (v vectorWriter) store(to Mem, x XMM)        { v.op(VSTORE, x, X0, to) }

func (v vectorWriter) shift(op ShiftOp, lane Size, dst, x XMM, count uint8) {
	v.ShiftBy(op, lane, v.width, dst, x, count)
}

// loadRepeated puts 128 bits of memory in every quarter.
func (v vectorWriter) loadRepeated(dst XMM, from Mem) {
	if v.width == Bytes128 {
		v.load(dst, from)
	} else {
		v.op(VBROADCASTI128, dst, X0, from)
	}
}

// repeatQuarter puts one quarter of x in all of dst's. It is for the widths of widestCrypto.
func (v vectorWriter) repeatQuarter(dst, x XMM, n int) {
	if v.width == Bytes128 {
		v.load(dst, x)
	} else {
		v.op(VSHUFI128, dst, x, x, uint8(n*0x55))
	}
}

// repeated is a constant that has 128 bits in every quarter.
func repeated[T uint8 | uint32 | uint64](v vectorWriter, quarter ...T) Mem {
	return constant(v.writer, slices.Repeat(quarter, v.quarters())...)
}

// xorWith emits dst ^= x ^ y.
func (v vectorWriter) xorWith(dst, x XMM, y Operand) {
	if v.target.AVX512 {
		v.op(VPTERNLOG, dst, x, y, XorOfThree)
	} else {
		v.op(VPXOR, dst, dst, y)
		v.op(VPXOR, dst, dst, x)
	}
}

// foldQuarters combines the quarters of x into the lowest, and clears the others. It uses X0.
func (v vectorWriter) foldQuarters(combine VectorOp, x XMM) {
	for half := v.width / 2; half >= Bytes128; half /= 2 {
		v.Vector([...]VectorOp{VEXTRACTI128, VEXTRACTI256}[half/Bytes256].Of(2*half), x, X0, X0, 1)
		v.Vector(combine.Of(half), x, x, X0)
	}
}

// end must come before the stub returns.
func (v vectorWriter) end() {
	if v.width > Bytes128 {
		v.Vzeroupper()
	}
}

// ifLong emits a loop on steps of 64 bytes, for as many elements as are left before limit, if that is two steps or more.
// Body may jump to done, and a slower loop then goes on from index.
func (w *writer) ifLong(index, limit Reg, element width, body func(done Label)) {
	step, short := int32(2*wideSize)>>element, w.NewLabel()
	w.Lea(S64, RAX, At(index, 2*step))
	w.Cmp(S64, RAX, limit)
	w.Jcc(Greater, short)
	w.inSteps(index, limit, step, body)
	w.Vzeroupper()
	w.Bind(short)
}
