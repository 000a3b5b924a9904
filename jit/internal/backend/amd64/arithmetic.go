package amd64

import (
	"math"
	"math/bits"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

var (
	aluOps     = [backend.OpCount]ALUOp{backend.Add: ADD, backend.Sub: SUB, backend.And: AND, backend.Or: OR, backend.Xor: XOR}
	shiftOps   = [backend.OpCount]ShiftOp{backend.Shl: SHL, backend.Shr: SAR, backend.Ushr: SHR, backend.Rol: ROL}
	floatOps   = [backend.OpCount]FloatOp{backend.Add: ADDS, backend.Sub: SUBS, backend.Mul: MULS, backend.Div: DIVS}
	conditions = [...]Cond{Equal, NotEqual, Less, GreaterEqual, Greater, LessEqual, Below, AboveEqual, Above, BelowEqual}
)

// twoAddress puts the first argument in the result's register, and returns the second, which that has not overwritten.
func (m *Machine) twoAddress(in *backend.Instr) (y backend.Operand) {
	x, y := in.Args[0], in.Args[len(in.Args)-1]
	if y.At == in.Result.At && x.At != y.At {
		if in.Op.Commutes() {
			return x
		}
		scratch := convention.Scratch[backend.GeneralFile]
		if y.IsFloat() {
			scratch = convention.Scratch[backend.VectorFile]
		}
		m.move(scratch, y, backend.Operand{})
		y.At = scratch
	}
	m.move(in.Result.At, x, backend.Operand{})
	return y
}

func (m *Machine) integerArithmetic(in *backend.Instr) {
	r, size, x, y := reg(in.Result), sizeOf(in.Kind), in.Args[0], in.Args[len(in.Args)-1]
	switch op := in.Op; {
	case op == backend.Neg:
		m.twoAddress(in)
		m.Neg(size, r)
	case op == backend.Div, op == backend.Rem, op == backend.MulHigh, op == backend.UnsignedMulHigh:
		m.wide(in)
	case op >= backend.Shl:
		m.shift(in)
	case op == backend.Mul && y.At == backend.Nowhere:
		m.multiplyBy(size, r, reg(x), y.Bits)
	case op == backend.Mul:
		m.Imul(size, r, m.source(m.twoAddress(in)))
	case op == backend.Min, op == backend.Max:
		other, worse := reg(m.twoAddress(in)), Greater
		if op == backend.Max {
			worse = Less
		}
		m.Cmp(size, r, other)
		m.Cmov(worse, size, r, other)
	case op == backend.Add && r != reg(x) && y.At == backend.Nowhere:
		m.Lea(size, r, At(reg(x), int32(y.Bits)))
	case op == backend.Add && r != reg(x) && r != reg(y) && !y.At.InFrame():
		m.Lea(size, r, Indexed(reg(x), reg(y), 1, 0))
	case op == backend.And && y.Is(0xff):
		m.Movzx(S8, r, reg(x))
	case op == backend.And && y.Is(0xffff):
		m.Movzx(S16, r, reg(x))
	default:
		m.ALU(aluOps[op], size, r, m.source(m.twoAddress(in)))
	}
}

// multiplyBy uses one or two quick instructions where they will do, since a multiplication takes three cycles.
func (m *Machine) multiplyBy(size Size, r, x Reg, factor int64) {
	switch {
	case factor == 3, factor == 5, factor == 9:
		m.Lea(size, r, Indexed(x, x, int(factor-1), 0))
	case factor > 3 && factor&(factor+1) == 0:
		if r == x {
			m.Mov(size, RAX, x)
			x = RAX
		} else {
			m.Mov(size, r, x)
		}
		m.Shl(size, r, Imm(bits.Len64(uint64(factor))))
		m.Sub(size, r, x)
	default:
		m.Imul3(size, r, x, Imm(factor))
	}
}

func (m *Machine) shift(in *backend.Instr) {
	r, size, op, x, y := reg(in.Result), sizeOf(in.Kind), shiftOps[in.Op], in.Args[0], in.Args[1]
	switch {
	case y.Form == backend.Constant:
		m.copyTo(r, x)
		m.Shift(op, size, r, Imm(y.Bits&(int64(size)*8-1)))
	case in.Clobbers == 0:
		m.Shiftx(op, size, r, reg(x), reg(y))
	default:
		m.copyTo(RCX, y)
		m.copyTo(r, x)
		m.Shift(op, size, r, RCX)
	}
}

// wide emits the operations that work in RDX and RAX.
func (m *Machine) wide(in *backend.Instr) {
	size, y, result := sizeOf(in.Kind), m.at(in.Args[1].At), RDX
	m.copyTo(RAX, in.Args[0])
	switch in.Op {
	case backend.MulHigh:
		m.ImulWide(size, y)
	case backend.UnsignedMulHigh:
		m.MulWide(size, y)
	default: // the processor traps on the one quotient that overflows
		minusOne, done := m.label(), m.label()
		m.Cmp(size, y, Imm(-1))
		m.Jcc(Equal, minusOne)
		m.Cdq(size)
		m.Idiv(size, y)
		m.bind(done)
		m.later(minusOne, func() {
			m.Neg(size, RAX)
			m.Xor(S32, RDX, RDX)
			m.Jmp(done)
		})
	}
	if in.Op == backend.Div {
		result = RAX
	}
	m.Mov(size, reg(in.Result), result)
}

func (m *Machine) floatArithmetic(in *backend.Instr) {
	r, size, x := xmm(in.Result), sizeOf(in.Kind), in.Args[0]
	sign := uint64(1) << (8*size - 1)
	switch in.Op {
	case backend.Neg:
		m.twoAddress(in)
		m.Xorps(r, m.literal(size, sign))
	case backend.Abs:
		m.twoAddress(in)
		m.Andps(r, m.literal(size, sign-1))
	case backend.Sqrt:
		m.twoAddress(in)
		m.Sqrts(size, r, r)
	case backend.Round:
		m.twoAddress(in)
		m.Rounds(size, r, r, Rounding(in.Aux))
	case backend.FMA:
		m.accumulating(in, func(sum XMM) { m.Fmadd231s(size, sum, xmm(x), xmm(in.Args[1])) })
	case backend.Min, backend.Max:
		m.floatExtreme(in.Op, r, xmm(m.twoAddress(in)), size)
	case backend.Rem:
		m.floatRemainder(in, size)
	default:
		if m.VEX {
			m.Vector(floatOps[in.Op].Scalar(size), r, xmm(x), m.source(in.Args[1]))
		} else {
			m.Float(floatOps[in.Op], size, r, m.source(m.twoAddress(in)))
		}
	}
}

// accumulating has emit add to a copy of the third argument, which then becomes the result.
func (m *Machine) accumulating(in *backend.Instr, emit func(sum XMM)) {
	sum := in.Result
	if sum.At != in.Args[2].At && (sum.At == in.Args[0].At || sum.At == in.Args[1].At) {
		sum.At = convention.Scratch[backend.VectorFile]
	}
	m.move(sum.At, in.Args[2], backend.Operand{})
	emit(xmm(sum))
	m.move(in.Result.At, sum, backend.Operand{})
}

// floatExtreme corrects the processor's min and max for NaN and for signed zeros.
func (m *Machine) floatExtreme(op backend.Op, r, other XMM, size Size) {
	choose, combine := MINS, m.Orps
	if op == backend.Max {
		choose, combine = MAXS, m.Andps
	}
	m.Movaps(X0, r)
	m.Float(choose, size, r, other)
	m.Ucomis(size, X0, other)
	m.outOfLine(Equal, func() {
		ordered := m.label()
		combine(r, X0)
		m.JccShort(NoParity, ordered)
		m.Adds(size, X0, other)
		m.Movaps(r, X0)
		m.bind(ordered)
	})
}

// floatRemainder takes the quotient times y from x, which FMA does exactly. That is the answer unless the quotient is too large
// to be exact, was rounded up to a whole number, or has no value. The difference then has the wrong sign or is NaN.
func (m *Machine) floatRemainder(in *backend.Instr, size Size) {
	if !m.target.FMA || !m.VEX {
		m.remainderByX87(in, size)
		return
	}
	x, y, slow, done := xmm(in.Args[0]), xmm(in.Args[1]), m.label(), m.label()
	sign, inexact := uint64(1)<<(8*size-1), math.Float64bits(1<<53)
	if size == S32 {
		inexact = uint64(math.Float32bits(1 << 24))
	}
	signs, magnitudes := m.literal(size, sign), m.literal(size, sign-1)
	m.Vector(DIVS.Scalar(size), X0, x, y)
	m.Rounds(size, X0, X0, TowardZero)
	m.Xorps(X0, signs)
	m.Movaps(X15, x)
	m.Fmadd231s(size, X15, X0, y)
	m.Andps(X0, magnitudes)
	m.Ucomis(size, X0, m.literal(size, inexact))
	m.Jcc(AboveEqual, slow)
	m.Vector(VPAND.Half(), X0, x, signs)
	m.Xorps(X15, X0)
	m.Ucomis(size, X15, m.literal(size, 0))
	m.Jcc(Below, slow)
	m.Andps(X15, magnitudes)
	m.Vector(VPOR.Half(), xmm(in.Result), X15, X0)
	m.bind(done)
	m.later(slow, func() {
		m.remainderByX87(in, size)
		m.Jmp(done)
	})
}

// remainderByX87 goes through the red zone.
func (m *Machine) remainderByX87(in *backend.Instr, size Size) {
	scratch := At(RSP, -layout.SlotSize)
	for _, arg := range [...]backend.Operand{in.Args[1], in.Args[0]} {
		m.Movs(size, scratch, xmm(arg))
		m.Fld(size, scratch)
	}
	step := m.Here()
	m.Fprem()
	m.Fnstsw()
	m.Test(S32, RAX, Imm(PartialRemainder))
	m.Jcc(NotZero, step)
	m.Fstp(size, scratch)
	m.Fpop()
	m.Movs(size, xmm(in.Result), scratch)
}

// compare sets the flags, and returns what they show if a test of in's first two arguments holds.
func (m *Machine) compare(in *backend.Instr, t backend.Test) Cond {
	x, y := in.Args[0], in.Args[1]
	switch size := sizeOf(x.Kind); {
	case x.IsFloat():
		return m.compareFloats(xmm(x), xmm(y), t, size)
	case y.Is(0) && t.Relation < backend.Below:
		m.Test(size, reg(x), reg(x))
	case y.At == backend.Nowhere && isMetadata(y.VReg):
		m.Cmp(size, reg(x), Imm32(0))
		m.relocateMetadata(m.ImmOffset(), y.VReg)
	case y.At == backend.Nowhere && y.Form == backend.Object:
		m.withRoot(y.VReg, func(root Mem) { m.Cmp(size, reg(x), root) })
	default:
		m.Cmp(size, reg(x), m.source(y))
	}
	return conditions[t.Relation]
}

// compareFloats relies on NaN setting the flags as both Below and Equal do.
func (m *Machine) compareFloats(x, y XMM, t backend.Test, size Size) Cond {
	switch {
	case t.Unordered:
		return m.compareFloats(x, y, t.Not(), size).Not()
	case t.Relation == backend.Less, t.Relation == backend.LessEqual:
		return m.compareFloats(y, x, t.Swapped(), size)
	}
	m.Ucomis(size, x, y)
	switch t.Relation {
	case backend.Greater:
		return Above
	case backend.GreaterEqual:
		return AboveEqual
	case backend.Equal:
		m.outOfLine(Parity, func() { m.Test(S64, RSP, RSP) })
		return Equal
	}
	return NotEqual
}

// unary emits the scalar operations from Convert on.
func (m *Machine) unary(in *backend.Instr) {
	r, x := reg(in.Result), in.Args[0]
	switch size := sizeOf(x.Kind); in.Op {
	case backend.Convert:
		m.convert(in)
	case backend.Narrow:
		m.extend(r, reg(x), in.From)
	case backend.Bits:
		m.Movd(size, m.at(in.Result.At), m.at(x.At))
	case backend.Compare:
		m.Setcc(m.compare(in, backend.Test{Relation: backend.Greater, Unordered: in.Aux > 0}), r)
		m.Setcc(m.compare(in, backend.Test{Relation: backend.Less, Unordered: in.Aux < 0}), RAX)
		m.Sub(S8, r, RAX)
		m.Movsx(S32, S8, r, r)
	case backend.Select:
		m.choose(in)
	case backend.BitCount:
		m.Popcnt(size, r, reg(x))
	case backend.LeadingZeros, backend.TrailingZeros:
		m.countZeros(in.Op, r, reg(x), size)
	default:
		m.twoAddress(in)
		m.Bswap(size, r)
	}
}

func (m *Machine) choose(in *backend.Instr) {
	r, yes, no := in.Result, in.Args[2], in.Args[3]
	if r.IsFloat() && in.Args[0].Kind == r.Kind && m.VEX {
		size, blend := sizeOf(r.Kind), VBLENDVPS
		if size == S64 {
			blend = VBLENDVPD
		}
		m.testFloats(CMPS.Scalar(size), 0, 0, X0, xmm(in.Args[0]), xmm(in.Args[1]), in.Test)
		m.Vector(blend.Half(), xmm(r), xmm(no), xmm(yes), uint8(X0)<<4)
		return
	}
	cond := m.compare(in, in.Test)
	if r.At == yes.At {
		cond, yes, no = cond.Not(), no, yes
	}
	m.move(r.At, no, backend.Operand{})
	if !r.IsFloat() {
		m.Cmov(cond, sizeOf(r.Kind), reg(r), reg(yes))
		return
	}
	chosen := m.label()
	m.JccShort(cond.Not(), chosen)
	m.Movaps(xmm(r), xmm(yes))
	m.bind(chosen)
}

// extend loads a value of any integer kind.
func (m *Machine) extend(to Reg, from Operand, kind layout.Kind) {
	switch kind {
	case layout.Boolean, layout.Char:
		m.Movzx(sizeOf(kind), to, from)
	case layout.Byte, layout.Short:
		m.Movsx(S32, sizeOf(kind), to, from)
	default:
		m.Mov(sizeOf(kind), to, from)
	}
}

func (m *Machine) countZeros(op backend.Op, r, x Reg, size Size) {
	switch width := Imm(8 * size); {
	case op == backend.LeadingZeros && m.target.AVX2:
		m.Lzcnt(size, r, x)
	case op == backend.LeadingZeros:
		m.Mov(S32, RAX, 2*width-1)
		m.Bsr(size, r, x)
		m.Cmov(Zero, S32, r, RAX)
		m.Xor(S32, r, width-1)
	case m.target.AVX2:
		m.Tzcnt(size, r, x)
	default:
		m.Mov(S32, RAX, width)
		m.Bsf(size, r, x)
		m.Cmov(Zero, S32, r, RAX)
	}
}

func (m *Machine) convert(in *backend.Instr) {
	r, x := in.Result, in.Args[0]
	switch from, to := sizeOf(x.Kind), sizeOf(r.Kind); {
	case x.IsFloat() && r.IsFloat():
		if m.Movaps(xmm(r), xmm(x)); to == S64 {
			m.Cvtss2sd(xmm(r), xmm(r))
		} else {
			m.Cvtsd2ss(xmm(r), xmm(r))
		}
	case x.IsFloat():
		m.truncate(reg(r), xmm(x), from, to)
	case r.IsFloat():
		m.Xorps(xmm(r), xmm(r)) // or it would wait for the register's last value
		m.Cvtsi2s(to, from, xmm(r), reg(x))
	case to == S64:
		m.Movsx(S64, S32, reg(r), reg(x))
	default:
		m.Mov(S32, reg(r), reg(x))
	}
}

// truncate converts to an integer, and corrects the minimum value that the processor gives for NaN and overflow.
func (m *Machine) truncate(r Reg, x XMM, from, to Size) {
	m.Cvtts2si(to, from, r, x)
	m.Cmp(to, r, Imm(1))
	m.outOfLine(Overflow, func() {
		m.Xorps(X0, X0)
		m.Ucomis(from, x, X0)
		m.Lea(to, RAX, At(r, -1))
		m.Cmov(Above, to, r, RAX)
		m.Mov(S32, RAX, Imm(0))
		m.Cmov(Parity, to, r, RAX)
	})
}
