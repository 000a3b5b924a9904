package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// This is a quicksort with no branch on an element. partition.go splits a range. A short one is sorted by counting, for
// each element, how many are smaller. Equal elements land on one place and leave holes after it, which a running maximum fills.
//
// The stub only ever permutes the array, so it may bail out at any time. It does so if the pivots have been poor, or
// if a safepoint is wanted during a long sort. The JDK then splits the range, and the stub gets the parts.
//
// Floating-point numbers are sorted as integers, with the bits of negative ones reversed. The JDK has taken out NaN and -0.

const (
	longestSorted   = 1 << 22 // elements, which bounds the time of one partition
	longestParallel = 1 << 14 // so that a parallel sort still forks
	shortVectors    = 6       // are sorted by counting
	mostPasses      = 32      // over the array, in partitions of long ranges
	mostPending     = 24      // ranges: the longer part waits, so this is above the logarithm of longestSorted
	pendingSize     = 16
)

// The registers of a sort.
const (
	sortFrom, sortTo, sortPending, sortTable = RSI, RDI, RBX, RBP
	sortPivot, sortAt, sortLow, sortHigh     = R8, R9, R10, R11
)

// Its frame has the pending ranges, then these, and then scratch space.
var (
	wholeFrom   = At(RSP, mostPending*pendingSize)
	wholeTo     = wholeFrom.Plus(8)
	sortBudget  = wholeFrom.Plus(16) // bytes that may still be partitioned
	sortScratch = wholeFrom.Plus(24)
)

const sortFrame = mostPending*pendingSize + 24 + longRange

// sorter is a writer for one width of element.
type sorter struct {
	vectorWriter
	size                         Size
	step                         Imm
	greater, subtract, broadcast VectorOp
	least                        Imm64
}

func (w *writer) sort() {
	const forks, bits, start, end = R11, R8, R9, R10
	kind := w.body.Method.Intrinsic().Kind
	x := width(kind.Shift())
	s := sorter{w.widest(), S32, 4, VPCMPGTD, VPSUBD, VPBROADCASTD, 1 << 31}
	if x == eightBytes {
		s = sorter{w.widest(), S64, 8, VPCMPGTQ, VPSUBQ, VPBROADCASTQ, 1 << 63}
	}
	w.args(0, forks, sortFrom, bits, start, end)
	w.Sub(S32, end, start)
	w.Mov(S32, RAX, Imm(longestSorted))
	w.Mov(S32, RCX, Imm(longestParallel))
	w.Test(S32, forks, forks)
	w.Cmov(NotZero, S32, RAX, RCX)
	w.Cmp(S32, end, RAX)
	w.Jcc(Above, w.bailOut)
	w.Lea(S64, RAX, At(RSP, -sortFrame))
	w.Cmp(S64, RAX, abi.InContext(layout.ContextLimit))
	w.Jcc(Below, w.bailOut)
	w.span(sortFrom, start, end, x)
	s.leaveRuns(bits, end)
	w.Lea(S64, sortTo, Indexed(sortFrom, end, x.bytes(), 0))
	w.reserve(sortFrame)
	w.Mov(S64, wholeFrom, sortFrom)
	w.Mov(S64, wholeTo, sortTo)
	w.Imul3(S64, end, end, mostPasses*s.step)
	w.Mov(S64, sortBudget, end)
	isFloat := kind == layout.Float || kind == layout.Double
	if isFloat {
		s.reverseNegatives()
	}
	s.quicksort()
	if isFloat {
		s.reverseNegatives()
	}
	s.end()
	w.release()
	w.Test(S64, sortPending, sortPending)
	w.Jcc(NotZero, w.bailOut)
	w.Ret()
}

// leaveRuns bails out of the outermost call if the array starts with a run, since the JDK may then sort it by merging.
func (s sorter) leaveRuns(bits, count Reg) {
	const tried, firstRun, rises, falls = 44, 16, RCX, RDX
	disordered := s.NewLabel()
	s.Test(S32, bits, bits)
	s.Jcc(NotZero, disordered)
	s.Cmp(S32, count, Imm(tried))
	s.Jcc(Below, disordered)
	s.Xor(S32, rises, rises)
	s.Xor(S32, falls, falls)
	for i := range int32(firstRun - 1) {
		s.Mov(s.size, RAX, At(sortFrom, i*int32(s.step)))
		s.Cmp(s.size, RAX, At(sortFrom, (i+1)*int32(s.step)))
		s.Cmov(Less, S32, rises, count)
		s.Cmov(Greater, S32, falls, count)
	}
	s.Test(S32, rises, falls)
	s.Jcc(Zero, s.bailOut)
	s.Bind(disordered)
}

// each emits a loop that moves sortAt over the range.
func (s sorter) each(body func(element Mem)) {
	s.Mov(S64, sortAt, sortFrom)
	s.inSteps(sortAt, sortTo, int32(s.step), func(Label) { body(At(sortAt, 0)) })
}

func (s sorter) reverseNegatives() {
	element := At(sortAt, 0)
	s.Mov(S64, sortAt, wholeFrom)
	s.Mov(S64, sortTo, wholeTo)
	s.vector(VPXOR, X2, X2, X2)
	s.inSteps(sortAt, sortTo, s.bytes(1), func(Label) {
		if s.load(X0, element); s.target.AVX512 {
			s.shift(SAR, s.size, X1, X0, 8*uint8(s.size)-1)
		} else {
			s.op(s.greater, X1, X2, X0)
		}
		s.shift(SHR, s.size, X1, X1, 1)
		s.op(VPXOR, X0, X0, X1)
		s.store(element, X0)
	})
	s.inSteps(sortAt, sortTo, int32(s.step), func(Label) {
		s.Mov(s.size, RAX, element)
		s.Cdq(s.size)
		s.Shr(s.size, RDX, Imm(1))
		s.Xor(s.size, element, RDX)
	})
}

// quicksort leaves zero in sortPending, unless it has given up.
func (s sorter) quicksort() {
	const pollFrom = 64 << 10 // bytes. A shorter sort ends sooner than it could start again
	short, pop, split, lowIsLonger, goOn, sorted, done := s.NewLabel(), s.NewLabel(), s.NewLabel(), s.NewLabel(), s.NewLabel(), s.NewLabel(), s.NewLabel()
	s.Mov(S64, sortPending, RSP)
	s.Lea(S64, sortTable, s.partitionTable())
	next := s.Here()
	s.Mov(S64, RCX, sortTo)
	s.Sub(S64, RCX, sortFrom)
	s.Cmp(S64, RCX, Imm(s.bytes(shortVectors)))
	s.Jcc(BelowEqual, short)
	s.Cmp(S64, RCX, Imm(longRange))
	s.Jcc(Below, goOn)
	s.Sub(S64, sortBudget, RCX)
	s.Jcc(Less, done)
	s.Cmp(S64, RCX, Imm(pollFrom))
	s.Jcc(Below, goOn)
	s.Cmp(S64, RSP, abi.InContext(layout.ContextLimit))
	s.Jcc(Below, done)
	s.Bind(goOn)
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
		s.Add(S64, sortPending, Imm(pendingSize))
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
	s.Jcc(Equal, sorted)
	s.Sub(S64, sortPending, Imm(pendingSize))
	s.Mov(S64, sortFrom, At(sortPending, 0))
	s.Mov(S64, sortTo, At(sortPending, 8))
	s.Jmp(next)
	s.Bind(sorted)
	s.Xor(S32, sortPending, sortPending)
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

// sortByCounting works on a copy, so that every count is in range even if another thread changes the array.
func (s sorter) sortByCounting() {
	const toCopy, least, value, other = sortHigh, sortPivot, X12, X13
	part := s.bytes(shortVectors)
	copied, count, sorted := Indexed(sortAt, toCopy, 1, 0), Indexed(sortAt, toCopy, 1, part), Indexed(sortAt, toCopy, 1, 2*part)
	s.Lea(S64, toCopy, sortScratch)
	s.Sub(S64, toCopy, sortFrom)
	s.Mov(S64, least, s.least)
	s.each(func(element Mem) {
		s.Mov(s.size, RDX, element)
		s.Mov(s.size, copied, RDX)
		s.Mov(s.size, sorted, least)
	})
	for i := range XMM(shortVectors) {
		s.load(i, sortScratch.Plus(s.bytes(int(i))))
		s.vector(VPXOR, shortVectors+i, shortVectors+i, shortVectors+i)
	}
	s.op(VPBROADCASTD, other, X0, constant[uint32](s.writer, 1<<32-1))
	s.each(func(Mem) {
		s.op(s.broadcast, value, X0, copied)
		for i := range XMM(shortVectors) {
			if s.target.AVX512 {
				s.op(VPCMP.For(s.size), XMM(K1), i, value, LanesGreater)
				s.op(s.subtract.Merging(K1), shortVectors+i, shortVectors+i, other)
			} else {
				s.op(s.greater, other, i, value)
				s.op(s.subtract, shortVectors+i, shortVectors+i, other)
			}
		}
	})
	for i := range XMM(shortVectors) {
		s.store(sortScratch.Plus(part+s.bytes(int(i))), shortVectors+i)
	}
	s.Lea(S64, sortLow, sortScratch.Plus(2*part))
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
