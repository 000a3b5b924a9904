package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
)

// A range is partitioned in place, through scratch space. Elements are copied out, which leaves a gap at each end of
// what is unread. Each vector of them is then permuted so that its low elements come first, and is stored twice: at the
// start of the left gap and at the end of the right one. Only the part that belongs there is kept.
//
//	from      low        left          right      high     to
//	| low ones |   gap    |   unread    |   gap    | high ones |
//
// A long range first has a block taken from each end, which is put back last. Every other block comes from the
// side whose gap is smaller, so that both have room for all of it. A shorter range is copied whole.

const (
	sortBlock = 1024
	longRange = 4 * sortBlock

	unreadLeft, unreadRight = R12, R13
	pivots, reversed        = X3, X4
)

// partitionTable has, for AVX2, eight lanes for each mask: those that it leaves clear, and then the others. AVX-512 needs only the lanes in reverse.
func (s sorter) partitionTable() Mem {
	var orders []uint8
	if s.target.AVX512 {
		for i := range s.width {
			orders = append(orders, i^(s.width-uint8(s.size)))
		}
		return constant(s.writer, orders...)
	}
	const lanes = wideSize / 4
	for mask := range 1 << lanes {
		for side := range 2 {
			for lane := range uint8(lanes) {
				if mask>>lane&1 == side {
					orders = append(orders, lane)
				}
			}
		}
	}
	return constant(s.writer, orders...)
}

// partition puts the elements that are above the pivot last, and leaves sortLow at the first of them.
func (s sorter) partition() {
	const copyTo = RDX
	s.vector(VMOVDFromGPR, pivots, X0, sortPivot)
	if s.op(s.broadcast, pivots, X0, pivots); s.target.AVX512 {
		s.load(reversed, At(sortTable, 0))
	}
	s.Mov(S64, sortLow, sortFrom)
	s.Mov(S64, sortHigh, sortTo)
	s.Mov(S64, unreadLeft, sortFrom)
	s.Mov(S64, unreadRight, sortTo)
	s.Lea(S64, copyTo, sortScratch)
	copyUpTo := func(end Reg) { // from sortAt, for at least a vector
		s.Sub(S64, copyTo, sortAt)
		s.inSteps(sortAt, end, s.bytes(1), func(Label) {
			s.load(X0, At(sortAt, 0))
			s.store(Indexed(sortAt, copyTo, 1, 0), X0)
		})
		s.Add(S64, copyTo, end)
		s.load(X0, At(end, -s.bytes(1)))
		s.store(At(copyTo, -s.bytes(1)), X0)
	}
	rest, blocks := s.NewLabel(), s.NewLabel()
	s.Lea(S64, RAX, At(sortFrom, longRange))
	s.Cmp(S64, RAX, sortTo)
	s.Jcc(Above, rest)
	s.Add(S64, unreadLeft, Imm(sortBlock))
	s.Sub(S64, unreadRight, Imm(sortBlock))
	s.Mov(S64, sortAt, sortFrom)
	copyUpTo(unreadLeft)
	s.Mov(S64, sortAt, unreadRight)
	copyUpTo(sortTo)

	s.Bind(blocks)
	fromRight, taken := s.NewLabel(), s.NewLabel()
	s.Lea(S64, RAX, Indexed(unreadLeft, unreadRight, 1, 0))
	s.Lea(S64, RCX, Indexed(sortLow, sortHigh, 1, 0))
	s.Cmp(S64, RAX, RCX)
	s.JccShort(Above, fromRight)
	s.Mov(S64, sortAt, unreadLeft)
	s.Add(S64, unreadLeft, Imm(sortBlock))
	s.Jmp(taken)
	s.Bind(fromRight)
	s.Sub(S64, unreadRight, Imm(sortBlock))
	s.Mov(S64, sortAt, unreadRight)
	s.Bind(taken)
	s.Lea(S64, RCX, At(sortAt, sortBlock))
	copyUpTo(RCX)
	s.Lea(S64, sortAt, sortScratch.Plus(2*sortBlock))
	s.distributeVectors(copyTo)
	s.Sub(S64, copyTo, Imm(sortBlock))
	s.Lea(S64, RAX, At(unreadLeft, 2*sortBlock))
	s.Cmp(S64, RAX, unreadRight)
	s.Jcc(BelowEqual, blocks)

	s.Bind(rest)
	s.Mov(S64, sortAt, unreadLeft)
	copyUpTo(unreadRight)
	s.Lea(S64, sortAt, sortScratch)
	s.distributeOdd(copyTo)
	s.distributeVectors(copyTo)
}

// distributeOdd takes elements from the end until whole vectors are left. Then the last two stores of those meet exactly.
func (s sorter) distributeOdd(end Reg) {
	const odd = unreadLeft
	done := s.NewLabel()
	s.Mov(S64, odd, end)
	s.Sub(S64, odd, sortAt)
	s.And(S32, odd, Imm(s.width-1))
	s.JccShort(Zero, done)
	next := s.Here()
	s.Sub(S64, end, s.step)
	s.Mov(s.size, RAX, At(end, 0))
	s.Mov(s.size, At(sortLow, 0), RAX)
	s.Mov(s.size, At(sortHigh, -int32(s.step)), RAX)
	s.Xor(S32, RCX, RCX)
	s.Cmp(s.size, RAX, sortPivot)
	s.Setcc(Greater, RCX)
	s.advance(int(s.step), int32(s.step))
	s.Sub(S32, odd, s.step)
	s.Jcc(NotZero, next)
	s.Bind(done)
}

// advance moves both ends past so many bytes, of which RCX lanes were high.
func (s sorter) advance(lane int, bytes int32) {
	s.Neg(S64, RCX)
	s.Lea(S64, sortLow, Indexed(sortLow, RCX, lane, bytes))
	s.Lea(S64, sortHigh, Indexed(sortHigh, RCX, lane, 0))
}

func (s sorter) distributeVectors(end Reg) {
	s.inSteps(sortAt, end, s.bytes(1), func(Label) {
		lane := 4
		if s.load(X1, At(sortAt, 0)); s.target.AVX512 {
			lane = int(s.size)
			s.op(VPCMP.For(s.size), XMM(K1), X1, pivots, LanesGreater)
			s.op(VPCMP.For(s.size), XMM(K2), X1, pivots, LanesLessEqual)
			s.Vector(KMOVQToGPR, XMM(RCX), X0, XMM(K1))
			s.load(X2, X1) // or the next instruction would wait for the last vector
			s.op(VPCOMPRESS.For(s.size).Merging(K1), X1, X0, X2)
			s.op(VPERMB, X2, reversed, X2)
			s.op(VPCOMPRESS.For(s.size).Merging(K2), X1, X0, X2)
		} else {
			s.op(s.greater, X2, X1, pivots)
			s.op(VMOVMSKPS, XMM(RCX), X0, X2)
			s.op(VPMOVZXBD, X2, X0, Indexed(sortTable, RCX, wideSize/lane, 0))
			s.op(VPERMD, X2, X2, X1)
		}
		s.store(At(sortLow, 0), X2)
		s.store(At(sortHigh, -s.bytes(1)), X2)
		s.Popcnt(S32, RCX, RCX)
		s.advance(lane, s.bytes(1))
	})
}
