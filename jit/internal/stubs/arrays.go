package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// firstDifference compares R9 bytes at RSI and RDI. It falls through if they are
// the same, and otherwise jumps with the first that differs in R8.
func (w *writer) firstDifference(differs Label) {
	const allEqual, word = 1<<vectorSize - 1, 8
	w.Xor(S32, R8, R8)
	w.ifLong(R8, R9, oneByte, func(done Label) {
		for i, x := range [...]XMM{X0, X1} {
			w.guarded().Vector(VLOAD, x, X0, Indexed(RSI, R8, 1, int32(i*wideSize)))
			w.guarded().Vector(VPXOR, x, x, Indexed(RDI, R8, 1, int32(i*wideSize)))
		}
		w.Vector(VPOR, X0, X0, X1)
		w.Vector(VPTEST, X0, X0, X0)
		w.Jcc(NotZero, done)
	})
	w.inSteps(R8, R9, vectorSize, func(done Label) {
		w.guarded().Vector(VLOAD.Half(), X0, X0, Indexed(RSI, R8, 1, 0))
		w.guarded().Vector(VPCMPEQB.Half(), X0, X0, Indexed(RDI, R8, 1, 0))
		w.MoveMask(RCX, X0)
		w.Cmp(S32, RCX, Imm(allEqual))
		w.Jcc(NotEqual, done)
	})
	w.inSteps(R8, R9, word, func(Label) {
		same := w.NewLabel()
		w.guarded().Mov(S64, RCX, Indexed(RSI, R8, 1, 0))
		w.guarded().Xor(S64, RCX, Indexed(RDI, R8, 1, 0))
		w.JccShort(Zero, same)
		w.Bsf(S64, RCX, RCX)
		w.Shr(S32, RCX, Imm(3))
		w.Add(S64, R8, RCX)
		w.Jmp(differs)
		w.Bind(same)
	})
	w.inSteps(R8, R9, 1, func(Label) {
		w.guarded().Movzx(S8, RCX, Indexed(RSI, R8, 1, 0))
		w.guarded().Cmp(S8, RCX, Indexed(RDI, R8, 1, 0))
		w.Jcc(NotEqual, differs)
	})
}

func (w *writer) equalBytes() {
	differs := w.NewLabel()
	for n, array := range [...]Reg{RSI, RDI} {
		w.args(n, array)
		w.span(array, Imm(0), Imm(0), oneByte)
	}
	w.Mov(S32, R9, At(RSI, layout.ArrayLength-layout.ArrayData))
	w.Cmp(S32, R9, At(RDI, layout.ArrayLength-layout.ArrayData))
	w.Jcc(NotEqual, differs)
	w.firstDifference(differs)
	w.returnInt(Imm(1))
	w.Bind(differs)
	w.returnInt(Imm(0))
}

// mismatch compares every element, so it returns -1 if all are equal: that means no tail is left for the caller.
func (w *writer) mismatch() {
	const length, shift = 6, 7
	for n, address := range [...]Reg{RSI, RDI} {
		w.args(3*n, RAX)
		w.Lea(S64, address, abi.InObject(RAX, 0))
		w.Test(S32, RAX, RAX)
		w.Cmov(Zero, S64, address, RAX)
		w.Add(S64, address, w.arg(3*n+1))
	}
	differs := w.NewLabel()
	w.Movsx(S64, S32, R9, w.arg(length))
	w.args(shift, RCX)
	w.Shl(S64, R9, RCX)
	w.firstDifference(differs)
	w.returnInt(Imm(-1))
	w.Bind(differs)
	w.args(shift, RCX)
	w.Shr(S64, R8, RCX)
	w.returnInt(R8)
}

// hashedType is an element type that vectorizedHashCode accepts.
type hashedType struct {
	code   Imm
	width  width
	signed bool
	widen  VectorOp
}

var hashedTypes = [...]hashedType{
	{4, oneByte, false, VPMOVZXBD}, {5, twoBytes, false, VPMOVZXWD},
	{8, oneByte, true, VPMOVSXBD}, {9, twoBytes, true, VPMOVSXWD}, {10, fourBytes, false, VLOAD},
}

const hashLanes, hashSums = 8, 4

func (w *writer) hashCode() {
	const array, first, count, hash, code = RSI, R8, R9, R10, R11
	w.args(0, array, first, count, hash, code)
	w.Test(S32, array, array)
	w.Jcc(Zero, w.bailOut)
	w.Mov(S32, RAX, abi.InObject(array, layout.ObjectClass))
	w.Cmp(S8, abi.InMetadata(RAX, layout.ClassShape), Imm(layout.ShapePrimitiveArray))
	w.Jcc(NotEqual, w.bailOut)

	// The last weight is 1, and each before it is 31 times the next.
	weights, stride := make([]uint32, hashSums*hashLanes), uint32(1)
	for i := range weights {
		weights[len(weights)-1-i], stride = stride, stride*31
	}
	table := constant(w, append(weights, stride)...)
	for _, t := range hashedTypes {
		other, tail := w.NewLabel(), w.NewLabel()
		w.Cmp(S32, code, t.code)
		w.Jcc(NotEqual, other)
		w.span(array, first, count, t.width)
		w.Xor(S32, first, first)
		w.Cmp(S32, count, Imm(hashSums*hashLanes))
		w.Jcc(Below, tail)
		w.hashVectors(t, table)
		w.Bind(tail)
		w.inSteps(first, count, 1, func(Label) {
			if element := Indexed(array, first, t.width.bytes(), 0); t.signed {
				w.Movsx(S32, t.width.size(), RCX, element)
			} else {
				w.Movzx(t.width.size(), RCX, element)
			}
			w.Sub(S32, RCX, hash)
			w.Shl(S32, hash, Imm(5))
			w.Add(S32, hash, RCX)
		})
		w.returnInt(hash)
		w.Bind(other)
	}
	w.Jmp(w.bailOut)
}

// hashVectors keeps a sum in each of 32 lanes, and multiplies each by its power of 31 once, at the end.
func (w *writer) hashVectors(t hashedType, weights Mem) {
	const array, at, count, hash, factor, step = RSI, R8, R9, R10, X5, hashSums * hashLanes
	sums, stride := [hashSums]XMM{X1, X2, X3, X4}, weights.Plus(4*step)
	w.Vector(VPBROADCASTD, factor, X0, stride)
	for _, sum := range sums {
		w.vector(VPXOR, sum, sum, sum)
	}
	w.inSteps(at, count, step, func(Label) {
		w.Imul(S32, hash, stride)
		for i, sum := range sums {
			w.Vector(VPMULLD, sum, sum, factor)
			w.Vector(t.widen, X0, X0, Indexed(array, at, t.width.bytes(), int32(i*hashLanes)<<t.width))
			w.Vector(VPADDD, sum, sum, X0)
		}
	})
	for i, sum := range sums {
		w.Vector(VPMULLD, sum, sum, weights.Plus(int32(4*i*hashLanes)))
		if i > 0 {
			w.Vector(VPADDD, X1, X1, sum)
		}
	}
	w.Vector(VEXTRACTI128, X1, X0, X0, 1)
	w.Vzeroupper()
	for _, order := range [...]uint8{swapHalves, swapPairs} {
		w.vector(VPADDD, X1, X1, X0)
		w.shuffleLanes(X0, X1, order)
	}
	w.vector(VPADDD, X1, X1, X0)
	w.Movd(S32, RAX, X1)
	w.Add(S32, hash, RAX)
}
