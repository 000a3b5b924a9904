package stubs

import (
	"hash/crc32"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// Long input is folded, by carry-less multiplication, into 16 bytes that have the same
// remainder (Gopal and others, 2009). Those bytes, and the tail, then go through a table.

const crcData, crcCount, crcValue, crcTable = RSI, R9, R10, R11

// checksummedArray and checksummedMemory load crcData and crcCount. The method's last argument is an end index if toEnd, and else a count.
func (w *writer) checksummedArray(toEnd bool) {
	w.args(1, crcData, R8, crcCount)
	if toEnd {
		w.Sub(S32, crcCount, R8)
	}
	w.span(crcData, R8, crcCount, oneByte)
}

func (w *writer) checksummedMemory(toEnd bool) {
	w.Movsx(S64, S32, crcData, w.arg(3))
	w.Movsx(S64, S32, crcCount, w.arg(4))
	if toEnd {
		w.Sub(S64, crcCount, crcData)
	}
	w.Add(S64, crcData, w.arg(1))
}

func (w *writer) startCRC(polynomial uint32) {
	w.args(0, crcValue)
	w.Lea(S64, crcTable, constant(w, crc32.MakeTable(polynomial)[:]...))
}

// crcStep updates the checksum with the low byte of RCX.
func (w *writer) crcStep() {
	w.Xor(S32, RCX, crcValue)
	w.Movzx(S8, RCX, RCX)
	w.Shr(S32, crcValue, Imm(8))
	w.Xor(S32, crcValue, Indexed(crcTable, RCX, 4, 0))
}

func (w *writer) crc32OfByte() {
	w.startCRC(crc32.IEEE)
	w.args(1, RCX)
	w.Not(S32, crcValue)
	w.crcStep()
	w.Not(S32, crcValue)
	w.returnInt(crcValue)
}

func (w *writer) crc32(locate func(toEnd bool)) {
	locate(false)
	w.startCRC(crc32.IEEE)
	w.Not(S32, crcValue)
	w.crc(crc32.IEEE)
	w.Not(S32, crcValue)
	w.returnInt(crcValue)
}

func (w *writer) crc32c(locate func(toEnd bool)) {
	locate(true)
	w.startCRC(crc32.Castagnoli)
	w.crc(crc32.Castagnoli)
	w.returnInt(crcValue)
}

// foldFactors returns the multipliers that fold the two halves of a vector forward by a number of bytes.
func (w *writer) foldFactors(polynomial uint32, distance int) Mem {
	power := func(n int) uint64 {
		remainder := uint32(1 << 31) // the bits run backwards
		for range n {
			remainder = remainder>>1 ^ polynomial*(remainder&1)
		}
		return uint64(remainder) << 1
	}
	return constant(w, power(8*distance+32), power(8*distance-32))
}

func (w *writer) crc(polynomial uint32) {
	const at, factors, incoming = R8, X5, X6
	lanes, here := [...]XMM{X1, X2, X3, X4}, Indexed(crcData, at, 1, 0)
	fetch := func(v vectorWriter, x XMM, lane int) {
		w.guarded().Vector(VLOAD.Of(v.width), x, X0, here.Plus(v.bytes(lane)))
	}
	fold := func(v vectorWriter, x, next XMM) {
		v.op(VPCLMULQDQ, X0, x, factors, LowByLow)
		v.op(VPCLMULQDQ, x, x, factors, HighByHigh)
		v.xorWith(x, X0, next)
	}
	// inSteps folds what is left into so many vectors.
	inSteps := func(v vectorWriter, sums []XMM) {
		w.inSteps(at, crcCount, v.bytes(len(sums)), func(Label) {
			for i, x := range sums {
				fetch(v, incoming, i)
				fold(v, x, incoming)
			}
		})
	}
	// start goes to tooShort, or folds most of the data into the lanes, which merge then folds into the first.
	start := func(v vectorWriter, tooShort Label) {
		w.Cmp(S64, crcCount, Imm(v.bytes(len(lanes))))
		w.Jcc(Less, tooShort)
		for i, x := range lanes {
			fetch(v, x, i)
		}
		w.vector(VMOVDFromGPR, X0, X0, crcValue)
		v.op(VPXOR, X1, X1, X0)
		w.Mov(S32, at, Imm(v.bytes(len(lanes))))
		v.loadRepeated(factors, w.foldFactors(polynomial, int(v.bytes(len(lanes)))))
		inSteps(v, lanes[:])
	}
	merge := func(v vectorWriter) {
		v.loadRepeated(factors, w.foldFactors(polynomial, int(v.width)))
		for _, x := range lanes[1:] {
			fold(v, X1, x)
		}
		inSteps(v, lanes[:1])
	}
	narrow, inLanes, tail := w.ofWidth(Bytes128), w.NewLabel(), w.NewLabel()
	w.Xor(S32, at, at)
	if wide := w.widestCrypto(); wide != narrow {
		medium := w.NewLabel()
		start(wide, medium)
		merge(wide)
		for i, x := range lanes[1:] {
			wide.op(VEXTRACTI128, X1, X0, x, uint8(i+1))
		}
		wide.end()
		w.Jmp(inLanes)
		w.Bind(medium)
	}
	start(narrow, tail)
	w.Bind(inLanes)
	merge(narrow)
	w.Xor(S32, crcValue, crcValue)
	for range 2 {
		w.Movq(RDX, X1)
		w.shuffleLanes(X1, X1, swapHalves)
		for range 8 {
			w.Mov(S32, RCX, RDX)
			w.Shr(S64, RDX, Imm(8))
			w.crcStep()
		}
	}
	w.Bind(tail)
	w.inSteps(at, crcCount, 1, func(Label) {
		w.guarded().Movzx(S8, RCX, here)
		w.crcStep()
	})
}
