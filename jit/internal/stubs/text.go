package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
)

// broadcast fills x with the character in r.
func (w *writer) broadcast(x XMM, r Reg, char width) {
	w.vector(VMOVDFromGPR, x, X0, r)
	w.vector([...]VectorOp{VPBROADCASTB, VPBROADCASTW}[char], x, X0, x)
}

var equalChars = [...]VectorOp{VPCMPEQB, VPCMPEQW}

func (w *writer) compareChars(dst, x XMM, at Mem, char width) { w.vector(equalChars[char], dst, x, at) }

func (w *writer) indexOfChar(char width) {
	const text, wanted, at, end = RSI, R10, R8, R9
	inVector, found := w.NewLabel(), w.NewLabel()
	w.args(0, text, wanted, at, end)
	w.span(text, Imm(0), end, char)
	w.Cmp(S32, at, end)
	w.Jcc(Above, w.bailOut)
	w.Cmp(S32, wanted, Imm(1<<(8<<char)))
	w.Jcc(AboveEqual, w.bailOut)
	w.broadcast(X1, wanted, char)
	here := Indexed(text, at, char.bytes(), 0)
	w.ifLong(at, end, char, func(done Label) {
		w.Vector(VPBROADCASTD, X3, X0, X1)
		w.Vector(equalChars[char], X0, X3, here)
		w.Vector(equalChars[char], X2, X3, here.Plus(wideSize))
		w.Vector(VPOR, X0, X0, X2)
		w.Vector(VPTEST, X0, X0, X0)
		w.Jcc(NotZero, done)
	})
	w.inSteps(at, end, vectorSize>>char, func(Label) {
		w.compareChars(X0, X1, here, char)
		w.MoveMask(RCX, X0)
		w.Test(S32, RCX, RCX)
		w.Jcc(NotZero, inVector)
	})
	w.inSteps(at, end, 1, func(Label) {
		w.Cmp(char.size(), wanted, here)
		w.Jcc(Equal, found)
	})
	w.returnInt(Imm(-1))
	w.Bind(inVector)
	w.Bsf(S32, RCX, RCX)
	w.Shr(S32, RCX, Imm(char))
	w.Add(S32, at, RCX)
	w.Bind(found)
	w.returnInt(at)
}

// indexOfString looks, a vector at a time, for places where both ends of the pattern match.
func (w *writer) indexOfString(char, patternChar width) {
	const text, starts, pattern, length, at = RSI, R9, RDI, R10, R8
	const lastChars, candidates, block, candidate, compared = R11, RDX, R12, RBX, R13
	const firstBytes = 0x5555
	w.args(0, text, starts, pattern, length, at)
	w.span(text, Imm(0), starts, char)
	w.span(pattern, Imm(0), length, patternChar)
	w.Dec(S64, length)
	w.Jcc(Less, w.bailOut)
	w.Test(S32, at, at)
	w.Jcc(Less, w.bailOut)
	w.Sub(S64, starts, length)
	w.Lea(S64, lastChars, Indexed(text, length, char.bytes(), 0))
	w.Movzx(patternChar.size(), RAX, At(pattern, 0))
	w.broadcast(X1, RAX, char)
	w.Movzx(patternChar.size(), RAX, Indexed(pattern, length, patternChar.bytes(), 0))
	w.broadcast(X2, RAX, char)

	single, found, absent := w.NewLabel(), w.NewLabel(), w.NewLabel()
	next := w.Here()
	w.Mov(S64, block, at)
	w.Add(S64, at, Imm(vectorSize>>char))
	w.Cmp(S64, at, starts)
	w.Jcc(Greater, single)
	w.compareChars(X0, X1, Indexed(text, block, char.bytes(), 0), char)
	w.compareChars(X3, X2, Indexed(lastChars, block, char.bytes(), 0), char)
	w.vector(VPAND, X0, X0, X3)
	w.MoveMask(candidates, X0)
	if char == twoBytes {
		w.And(S32, candidates, Imm(firstBytes))
	}
	try := w.Here()
	w.Test(S32, candidates, candidates)
	w.Jcc(Zero, next)
	w.Bsf(S32, candidate, candidates)
	w.Btr(S32, candidates, candidate)
	w.Shr(S32, candidate, Imm(char))
	w.Add(S64, candidate, block)
	w.Lea(S64, compared, Indexed(text, candidate, char.bytes(), 0))
	w.Xor(S32, RCX, RCX)
	verify := w.Here()
	w.Movzx(patternChar.size(), RAX, Indexed(pattern, RCX, patternChar.bytes(), 0))
	w.Cmp(char.size(), RAX, Indexed(compared, RCX, char.bytes(), 0))
	w.Jcc(NotEqual, try)
	w.Inc(S32, RCX)
	w.Cmp(S32, RCX, length)
	w.Jcc(BelowEqual, verify)
	w.Bind(found)
	w.returnInt(candidate)

	w.Bind(single)
	w.Cmp(S64, block, starts)
	w.Jcc(GreaterEqual, absent)
	w.Lea(S64, at, At(block, 1))
	w.Mov(S32, candidates, Imm(1))
	w.Jmp(try)
	w.Bind(absent)
	w.returnInt(Imm(-1))
}

// compareWithUTF16 is String.compareTo of two texts. The one in argument wide is UTF-16, and the other has characters of some width.
func (w *writer) compareWithUTF16(wide int, other width) {
	const x, y, at, shorter, result = RSI, RDI, R8, R9, R10
	const allEqual = 1<<vectorSize - 1
	differs := w.NewLabel()
	for _, side := range [...]struct {
		n            int
		text, length Reg
		char         width
	}{{wide, x, shorter, twoBytes}, {1 - wide, y, R11, other}} {
		w.args(side.n, side.text)
		w.span(side.text, Imm(0), Imm(0), oneByte)
		w.Mov(S32, side.length, At(side.text, layout.ArrayLength-layout.ArrayData))
		w.Shr(S32, side.length, Imm(side.char))
	}
	w.Mov(S32, result, shorter)
	w.Sub(S32, result, R11)
	w.Cmov(Greater, S32, shorter, R11)
	w.Xor(S32, at, at)
	inX, inY := Indexed(x, at, 2, 0), Indexed(y, at, other.bytes(), 0)
	w.inSteps(at, shorter, vectorSize/2, func(done Label) {
		same := w.NewLabel()
		w.vector([...]VectorOp{oneByte: VPMOVZXBW, twoBytes: VLOAD}[other], X0, X0, inY)
		w.compareChars(X0, X0, inX, twoBytes)
		w.MoveMask(RCX, X0)
		w.Xor(S32, RCX, Imm(allEqual))
		w.JccShort(Zero, same)
		w.Bsf(S32, RCX, RCX)
		w.Shr(S32, RCX, Imm(1))
		w.Add(S32, at, RCX)
		w.Jmp(done)
		w.Bind(same)
	})
	w.inSteps(at, shorter, 1, func(Label) {
		w.Movzx(S16, RDX, inX)
		w.Movzx(other.size(), RCX, inY)
		w.Sub(S32, RDX, RCX)
		w.Jcc(NotZero, differs)
	})
	w.Mov(S32, RDX, result)
	w.Bind(differs)
	if wide != 0 {
		w.Neg(S32, RDX)
	}
	w.returnInt(RDX)
}

func (w *writer) countPositives() {
	const bytes, at, count = RSI, R8, R9
	w.args(0, bytes, at, count)
	w.span(bytes, at, count, oneByte)
	w.Xor(S32, at, at)
	here := Indexed(bytes, at, 1, 0)
	w.ifLong(at, count, oneByte, func(done Label) {
		w.Vector(VLOAD, X0, X0, here)
		w.Vector(VPOR, X0, X0, here.Plus(wideSize))
		w.Vector(VPMOVMSKB, XMM(RCX), X0, X0)
		w.Test(S32, RCX, RCX)
		w.Jcc(NotZero, done)
	})
	w.inSteps(at, count, vectorSize, func(done Label) {
		w.load(X0, here)
		w.MoveMask(RCX, X0)
		w.Test(S32, RCX, RCX)
		w.Jcc(NotZero, done)
	})
	w.inSteps(at, count, 1, func(done Label) {
		w.Cmp(S8, here, Imm(0))
		w.Jcc(Less, done)
	})
	w.returnInt(at)
}

// The registers of a copy that changes the width of characters.
const copyAt, copyCount = R8, R9

// startCopy takes the arguments (source, index, target, index, count), and returns the current elements.
func (w *writer) startCopy(from, to width) (source, target Mem) {
	w.args(0, RSI, R8, RDI, R10, copyCount)
	w.span(RSI, R8, copyCount, from)
	w.span(RDI, R10, copyCount, to)
	w.Xor(S32, copyAt, copyAt)
	return Indexed(RSI, copyAt, from.bytes(), 0), Indexed(RDI, copyAt, to.bytes(), 0)
}

func (w *writer) inflate() {
	source, target := w.startCopy(oneByte, twoBytes)
	w.ifLong(copyAt, copyCount, twoBytes, func(Label) {
		v := w.widest()
		for at := int32(0); at < 2*wideSize; at += v.bytes(1) {
			v.op(VPMOVZXBW, X0, X0, source.Plus(at/2))
			v.store(target.Plus(at), X0)
		}
	})
	w.inSteps(copyAt, copyCount, vectorSize/2, func(Label) {
		w.vector(VPMOVZXBW, X0, X0, source)
		w.store(target, X0)
	})
	w.inSteps(copyAt, copyCount, 1, func(Label) {
		w.Movzx(S8, RCX, source)
		w.Mov(S16, target, RCX)
	})
	w.Ret()
}

func (w *writer) toLatin1() { w.narrow(0xff) }
func (w *writer) toASCII()  { w.narrow(0x7f) }

// narrow copies chars to bytes until one is above highest, and returns how many.
func (w *writer) narrow(highest Imm) {
	source, target := w.startCopy(twoBytes, oneByte)
	w.Mov(S32, RAX, ^highest)
	w.broadcast(X1, RAX, twoBytes)
	w.ifLong(copyAt, copyCount, twoBytes, func(done Label) {
		const inOrder = 0xd8 // packing interleaves the halves
		w.Vector(VPBROADCASTD, X3, X0, X1)
		w.Vector(VLOAD, X0, X0, source)
		w.Vector(VLOAD, X4, X0, source.Plus(wideSize)) // once, since another thread may write it
		w.Vector(VPOR, X2, X0, X4)
		w.Vector(VPTEST, X2, X0, X3)
		w.Jcc(NotZero, done)
		w.Vector(VPACKUSWB, X0, X0, X4)
		w.Vector(VPERMQ, X0, X0, X0, inOrder)
		w.Vector(VSTORE, X0, X0, target)
	})
	w.inSteps(copyAt, copyCount, vectorSize/2, func(done Label) {
		w.load(X0, source)
		w.vector(VPTEST, X0, X0, X1)
		w.Jcc(NotZero, done)
		w.vector(VPACKUSWB, X0, X0, X0)
		w.vector(VSTOREQ, X0, X0, target)
	})
	w.inSteps(copyAt, copyCount, 1, func(done Label) {
		w.Movzx(S16, RCX, source)
		w.Cmp(S32, RCX, highest)
		w.Jcc(Above, done)
		w.Mov(S8, target, RCX)
	})
	w.returnInt(copyAt)
}
