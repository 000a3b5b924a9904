package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// The JDK's quicksort splits a large array, and this stub sorts each part that is small enough, with no branch on an element.
//
// It partitions a vector at a time. A table gives, for each outcome of the comparison, the permutation that puts the low
// elements first. The vector is then stored twice: where the low ones go, in place, and where the high ones go, in scratch
// space. A short range is sorted by counting, for each element, how many are smaller. Equal elements land on
// one place and leave holes after it, which a running maximum fills.
//
// Floating-point numbers are sorted as integers, with the bits of negative ones reversed. The JDK has taken out NaN and -0.

const (
	longestSorted = 4096 // elements, which bounds the scratch space and the time without a safepoint
	shortVectors  = 6    // are sorted by counting
	mostPending   = 16   // ranges: the longer part waits, so this is above the logarithm of longestSorted
)

// The registers of a sort.
const (
	sortFrom, sortTo, sortPending, sortTable = RSI, RDI, RBX, RBP
	sortPivot, sortAt, sortLow, sortHigh     = R8, R9, R10, R11
)

// sorter is a writer for one width of element.
type sorter struct {
	*writer
	size                         Size
	step                         Imm
	greater, subtract, broadcast VectorOp
	least                        Imm64
	scratch                      Mem // with a vector to spare at each end
}

// partitionOrders has eight lanes for each mask: those that it leaves clear, and then the others.
func partitionOrders() (orders []uint8) {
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
	return orders
}

func (w *writer) sort() {
	const bits, start, end, pendingSize, tried = R8, R9, R10, 16, 44
	kind := w.body.Method.Intrinsic().Kind
	x := width(kind.Shift())
	s := sorter{w, S32, 4, VPCMPGTD, VPSUBD, VPBROADCASTD, 1 << 31, At(RSP, mostPending*pendingSize+wideSize)}
	if x == eightBytes {
		s.size, s.step, s.greater, s.subtract, s.broadcast, s.least = S64, 8, VPCMPGTQ, VPSUBQ, VPBROADCASTQ, 1<<63
	}
	room := int32(mostPending*pendingSize + 2*wideSize + longestSorted<<x)
	later := w.NewLabel()
	w.args(1, sortFrom, bits, start, end)
	w.Sub(S32, end, start)
	w.Cmp(S32, end, Imm(longestSorted))
	w.Jcc(Above, w.bailOut)
	w.Test(S32, bits, bits) // at first the JDK looks for runs that are sorted already
	w.JccShort(NotZero, later)
	w.Cmp(S32, end, Imm(tried))
	w.Jcc(AboveEqual, w.bailOut)
	w.Bind(later)
	w.Lea(S64, RAX, At(RSP, -room))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, w.bailOut)
	w.span(sortFrom, start, end, x)
	w.Lea(S64, sortTo, Indexed(sortFrom, end, x.bytes(), 0))
	w.Mov(S64, R12, sortFrom)
	w.Mov(S64, R13, sortTo)
	w.Lea(S64, sortTable, constant(w, partitionOrders()...))
	w.reserve(room)
	isFloat := kind == layout.Float || kind == layout.Double
	if isFloat {
		s.reverseNegatives()
	}
	s.quicksort(pendingSize)
	if isFloat {
		w.Mov(S64, sortFrom, R12)
		w.Mov(S64, sortTo, R13)
		s.reverseNegatives()
	}
	w.Vzeroupper()
	w.release()
	w.Ret()
}

// each emits a loop that moves sortAt over the range.
func (s sorter) each(body func(element Mem)) {
	s.Mov(S64, sortAt, sortFrom)
	s.inSteps(sortAt, sortTo, int32(s.step), func(Label) { body(At(sortAt, 0)) })
}

func (s sorter) reverseNegatives() {
	s.each(func(element Mem) {
		s.Mov(s.size, RAX, element)
		s.Cdq(s.size)
		s.Shr(s.size, RDX, Imm(1))
		s.Xor(s.size, element, RDX)
	})
}

func (s sorter) quicksort(pendingSize Imm) {
	short, pop, split, lowIsLonger, done := s.NewLabel(), s.NewLabel(), s.NewLabel(), s.NewLabel(), s.NewLabel()
	s.Mov(S64, sortPending, RSP)
	next := s.Here()
	s.Mov(S64, RCX, sortTo)
	s.Sub(S64, RCX, sortFrom)
	s.Cmp(S64, RCX, Imm(shortVectors*wideSize))
	s.Jcc(BelowEqual, short)
	s.choosePivot()
	s.partition()
	s.Cmp(S64, sortLow, sortTo)
	s.Jcc(NotEqual, split)

	// None is above the pivot, so those that equal it can be put last, and are done.
	s.Sub(s.size, sortPivot, Imm(1))
	s.Jcc(Overflow, pop)
	s.partition()
	s.Mov(S64, sortTo, sortLow)
	s.Jmp(next)

	wait := func(from, to, shortened Reg) {
		s.Mov(S64, At(sortPending, 0), from)
		s.Mov(S64, At(sortPending, 8), to)
		s.Add(S64, sortPending, pendingSize)
		s.Mov(S64, shortened, sortLow)
		s.Jmp(next)
	}
	s.Bind(split)
	s.Lea(S64, RAX, Indexed(sortFrom, sortTo, 1, 0))
	s.Shr(S64, RAX, Imm(1))
	s.Cmp(S64, sortLow, RAX)
	s.JccShort(Above, lowIsLonger)
	wait(sortLow, sortTo, sortTo)
	s.Bind(lowIsLonger)
	wait(sortFrom, sortLow, sortFrom)

	s.Bind(short)
	s.sortByCounting()
	s.Bind(pop)
	s.Cmp(S64, sortPending, RSP)
	s.Jcc(Equal, done)
	s.Sub(S64, sortPending, pendingSize)
	s.Mov(S64, sortFrom, At(sortPending, 0))
	s.Mov(S64, sortTo, At(sortPending, 8))
	s.Jmp(next)
	s.Bind(done)
}

// choosePivot takes the median of the elements at the quarters of the range, whose bytes are in RCX.
func (s sorter) choosePivot() {
	s.Shr(S32, RCX, Imm(2))
	s.And(S32, RCX, -s.step)
	s.Mov(s.size, sortPivot, Indexed(sortFrom, RCX, 1, 0))
	s.Mov(s.size, RAX, Indexed(sortFrom, RCX, 2, 0))
	s.Lea(S64, RCX, Indexed(RCX, RCX, 2, 0))
	s.Mov(s.size, RDX, Indexed(sortFrom, RCX, 1, 0))
	s.Mov(s.size, RCX, sortPivot)
	s.Cmp(s.size, sortPivot, RAX)
	s.Cmov(Greater, s.size, sortPivot, RAX)
	s.Cmov(Greater, s.size, RAX, RCX)
	s.Cmp(s.size, RAX, RDX)
	s.Cmov(Greater, s.size, RAX, RDX)
	s.Cmp(s.size, sortPivot, RAX)
	s.Cmov(Less, s.size, sortPivot, RAX)
}

// partition puts the elements that are above the pivot last, and leaves sortLow at the first of them.
func (s sorter) partition() {
	const pivots, laneSize = X3, 4
	s.vector(VMOVDFromGPR, pivots, X0, sortPivot)
	s.Vector(s.broadcast, pivots, X0, pivots)
	s.Lea(S64, sortHigh, s.scratch)
	s.Add(S64, sortHigh, sortTo)
	s.Sub(S64, sortHigh, sortFrom)
	s.Mov(S64, sortAt, sortFrom)
	s.Mov(S64, sortLow, sortFrom)
	s.inSteps(sortAt, sortTo, wideSize, func(Label) {
		s.Vector(VLOAD, X1, X0, At(sortAt, 0))
		s.Vector(s.greater, X2, X1, pivots)
		s.Vector(VMOVMSKPS, XMM(RCX), X0, X2)
		s.Vector(VPMOVZXBD, X2, X0, Indexed(sortTable, RCX, wideSize/laneSize, 0))
		s.Vector(VPERMD, X1, X2, X1)
		s.Vector(VSTORE, X1, X0, At(sortLow, 0))
		s.Vector(VSTORE, X1, X0, At(sortHigh, -wideSize))
		s.Popcnt(S32, RCX, RCX)
		s.Neg(S64, RCX)
		s.Lea(S64, sortLow, Indexed(sortLow, RCX, laneSize, wideSize))
		s.Lea(S64, sortHigh, Indexed(sortHigh, RCX, laneSize, 0))
	})
	s.inSteps(sortAt, sortTo, int32(s.step), func(Label) {
		s.Mov(s.size, RDX, At(sortAt, 0))
		s.Mov(s.size, At(sortLow, 0), RDX)
		s.Mov(s.size, At(sortHigh, -int32(s.step)), RDX)
		s.Xor(S32, RCX, RCX)
		s.Cmp(s.size, RDX, sortPivot)
		s.Setcc(Greater, RCX)
		s.Neg(S64, RCX)
		s.Lea(S64, sortLow, Indexed(sortLow, RCX, int(s.step), int32(s.step)))
		s.Lea(S64, sortHigh, Indexed(sortHigh, RCX, int(s.step), 0))
	})
	s.Mov(S64, sortAt, sortLow)
	s.Sub(S64, sortHigh, sortLow)
	s.inSteps(sortAt, sortTo, wideSize, func(Label) {
		s.Vector(VLOAD, X1, X0, Indexed(sortAt, sortHigh, 1, 0))
		s.Vector(VSTORE, X1, X0, At(sortAt, 0))
	})
	s.inSteps(sortAt, sortTo, int32(s.step), func(Label) {
		s.Mov(s.size, RDX, Indexed(sortAt, sortHigh, 1, 0))
		s.Mov(s.size, At(sortAt, 0), RDX)
	})
}

// sortByCounting works on a copy, so that every count is in range even if another thread changes the array.
func (s sorter) sortByCounting() {
	const part, toCopy, least, value, other = shortVectors * wideSize, sortHigh, sortPivot, X12, X13
	copied, count, sorted := Indexed(sortAt, toCopy, 1, 0), Indexed(sortAt, toCopy, 1, part), Indexed(sortAt, toCopy, 1, 2*part)
	s.Lea(S64, toCopy, s.scratch)
	s.Sub(S64, toCopy, sortFrom)
	s.Mov(S64, least, s.least)
	s.each(func(element Mem) {
		s.Mov(s.size, RDX, element)
		s.Mov(s.size, copied, RDX)
		s.Mov(s.size, sorted, least)
	})
	for i := range XMM(shortVectors) {
		s.Vector(VLOAD, i, X0, s.scratch.Plus(int32(i)*wideSize))
		s.vector(VPXOR, shortVectors+i, shortVectors+i, shortVectors+i)
	}
	s.each(func(Mem) {
		s.Vector(s.broadcast, value, X0, copied)
		for i := range XMM(shortVectors) {
			s.Vector(s.greater, other, i, value)
			s.Vector(s.subtract, shortVectors+i, shortVectors+i, other)
		}
	})
	for i := range XMM(shortVectors) {
		s.Vector(VSTORE, shortVectors+i, X0, s.scratch.Plus(part+int32(i)*wideSize))
	}
	s.Lea(S64, sortLow, s.scratch.Plus(2*part))
	s.each(func(Mem) {
		s.Mov(S32, RCX, count)
		s.Mov(s.size, RDX, copied)
		s.Mov(s.size, Indexed(sortLow, RCX, int(s.step), 0), RDX)
	})
	s.each(func(element Mem) {
		s.Cmp(s.size, least, sorted)
		s.Cmov(Less, s.size, least, sorted)
		s.Mov(s.size, element, least)
	})
}
