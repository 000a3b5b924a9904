package ssa

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
)

var (
	aluOps     = [opCount]ALUOp{opAdd: ADD, opSub: SUB, opAnd: AND, opOr: OR, opXor: XOR}
	shiftOps   = [opCount]ShiftOp{opShl: SHL, opShr: SAR, opUshr: SHR, opRol: ROL}
	floatOps   = [opCount]FloatOp{opAdd: ADDS, opSub: SUBS, opMul: MULS, opDiv: DIVS}
	conditions = [...]Cond{Equal, NotEqual, Less, GreaterEqual, Greater, LessEqual, Below, AboveEqual, Above, BelowEqual}
)

// operands returns v's two, the one that is cheaper to overwrite first.
func (e *emitter) operands(v *value) (x, y *value) {
	x, y = v.args[0], v.last()
	spent := func(arg *value) bool { return e.at.register(arg) != nowhere && e.dies(arg) }
	if v.op.isCommutative() && spent(y) && (!spent(x) || e.hint(v) == e.at.register(y)) {
		return y, x
	}
	return x, y
}

func (e *emitter) integerArithmetic(v *value) {
	a, size := &e.asm, sizeOf(v.kind)
	x, y := e.operands(v)
	switch v.op {
	case opNeg:
		a.Neg(size, e.update(v, x).reg())
	case opShl, opShr, opUshr, opRol:
		var count Operand = Imm(y.aux & (int64(size)*8 - 1))
		if y.op != opConst {
			e.copyTo(location(RCX), y)
			count = RCX
		}
		a.Shift(shiftOps[v.op], size, e.update(v, x).reg(), count)
	case opMul:
		if fitsImmediate(y) {
			factor := e.reg(x)
			a.Imul3(size, e.result(v).reg(), factor, Imm(y.aux))
		} else {
			factor := e.source(y)
			a.Imul(size, e.update(v, x).reg(), factor)
		}
	case opMin, opMax:
		other, worse := e.reg(y), Greater
		if v.op == opMax {
			worse = Less
		}
		r := e.update(v, x).reg()
		a.Cmp(size, r, other)
		a.Cmov(worse, size, r, other)
	case opDiv, opRem, opMulHigh:
		e.wide(v, x, y)
	default:
		if v.op == opAdd && e.at.register(x) != nowhere && (!e.dies(x) || e.hint(v) != nowhere && e.isFree(e.hint(v))) {
			sum := At(e.reg(x), int32(y.aux))
			if !fitsImmediate(y) {
				sum = Indexed(e.reg(x), e.reg(y), 1, 0)
			}
			a.Lea(size, e.result(v).reg(), sum)
			return
		}
		other := e.source(y)
		a.ALU(aluOps[v.op], size, e.update(v, x).reg(), other)
	}
}

// wide emits the operations that work in RDX and RAX.
func (e *emitter) wide(v, x, y *value) {
	a, size := &e.asm, sizeOf(v.kind)
	e.copyTo(location(RAX), x)
	e.copyTo(location(RCX), y)
	if held := e.at[RDX]; held != nil && e.dies(held) {
		e.at[RDX] = nil
	}
	e.evict(location(RDX))
	if v.op == opMulHigh {
		a.ImulWide(size, RCX)
	} else {
		// The processor traps on the one quotient that overflows.
		divide, done := a.NewLabel(), a.NewLabel()
		a.Cmp(size, RCX, Imm(-1))
		a.JccShort(NotEqual, divide)
		a.Neg(size, RAX)
		a.Xor(S32, RDX, RDX)
		a.JmpShort(done)
		a.Bind(divide)
		a.Cdq(size)
		a.Idiv(size, RCX)
		a.Bind(done)
	}
	if v.op == opDiv {
		a.Mov(size, RDX, RAX)
	}
	e.define(v, location(RDX))
}

func (e *emitter) floatArithmetic(v *value) {
	a, size := &e.asm, sizeOf(v.kind)
	x, y := e.operands(v)
	sign := uint64(1) << (8*size - 1)
	switch v.op {
	case opNeg:
		a.Xorps(e.update(v, x).xmm(), e.literal(sign))
	case opAbs:
		a.Andps(e.update(v, x).xmm(), e.literal(sign-1))
	case opSqrt:
		r := e.update(v, x).xmm()
		a.Sqrts(size, r, r)
	case opRound:
		r := e.update(v, x).xmm()
		a.Rounds(size, r, r, Rounding(v.aux))
	case opFMA:
		factor, other := e.xmm(v.args[0]), e.xmm(v.args[1])
		a.Fmadd231s(size, e.update(v, y).xmm(), factor, other)
	case opMin, opMax:
		e.floatExtreme(v, e.xmm(y), e.update(v, x).xmm(), size)
	case opRem:
		e.floatRemainder(v, size)
	default:
		other := e.source(y)
		a.Float(floatOps[v.op], size, e.update(v, x).xmm(), other)
	}
}

// floatExtreme corrects the processor's min and max for NaN and for signed zeros.
func (e *emitter) floatExtreme(v *value, other, r XMM, size Size) {
	a, choose, combine := &e.asm, MINS, e.asm.Orps
	if v.op == opMax {
		choose, combine = MAXS, a.Andps
	}
	a.Movaps(X0, r)
	a.Float(choose, size, r, other)
	a.Ucomis(size, X0, other)
	e.outOfLine(Equal, func() {
		ordered := a.NewLabel()
		combine(r, X0)
		a.JccShort(NoParity, ordered)
		a.Movaps(r, X0)
		a.Adds(size, r, other)
		a.Bind(ordered)
	})
}

// floatRemainder goes through the red zone to the x87 unit.
func (e *emitter) floatRemainder(v *value, size Size) {
	a, scratch := &e.asm, At(RSP, -layout.SlotSize)
	for _, arg := range [...]*value{v.args[1], v.args[0]} {
		a.Movs(size, scratch, e.xmm(arg))
		a.Fld(size, scratch)
	}
	step := a.Here()
	a.Fprem()
	a.Fnstsw()
	a.Test(S32, RAX, Imm(PartialRemainder))
	a.Jcc(NotZero, step)
	a.Fstp(size, scratch)
	a.Fpop()
	a.Movs(size, e.result(v).xmm(), scratch)
}

// compare sets the flags, and returns what they show if c holds.
func (e *emitter) compare(c condition) Cond {
	a, size := &e.asm, sizeOf(c.x.kind)
	if c.x.isFloat() {
		return e.compareFloats(c, size)
	}
	switch x := e.reg(c.x); {
	case c.y.is(0) && c.relation < below:
		a.Test(size, x, x)
	case c.y.op == opClass || c.y.op == opMethod:
		a.Cmp(size, x, Imm32(0))
		e.relocateMetadata(a.ImmOffset(), c.y)
	default:
		a.Cmp(size, x, e.source(c.y))
	}
	return conditions[c.relation]
}

// compareFloats relies on NaN setting the flags as both Below and Equal do.
func (e *emitter) compareFloats(c condition, size Size) Cond {
	if c.unordered {
		return e.compareFloats(c.negated(), size).Not()
	}
	if c.relation == less || c.relation == lessEqual {
		c = condition{c.swapped(), c.y, c.x}
	}
	a, x := &e.asm, e.xmm(c.x)
	a.Ucomis(size, x, e.source(c.y))
	switch c.relation {
	case greater:
		return Above
	case greaterEqual:
		return AboveEqual
	case equal:
		a.Setcc(NoParity, RAX)
		a.Setcc(Equal, RCX)
		a.Test(S8, RAX, RCX)
	}
	return NotEqual
}

// unary emits the operations from opConvert to opReverseBytes.
func (e *emitter) unary(v *value) {
	a, x := &e.asm, v.args[0]
	size := sizeOf(x.kind)
	switch v.op {
	case opConvert:
		e.convert(v, x)
	case opNarrow:
		from := e.reg(x)
		e.extend(e.result(v).reg(), from, v.access)
	case opBits:
		from := e.operand(e.inRegister(x))
		a.Movd(size, e.operand(e.result(v)), from)
	case opCompare:
		e.threeWay(v)
	case opSelect:
		yes, r := e.reg(v.args[2]), e.take(v)
		e.copyTo(r, v.args[3])
		a.Cmov(e.compare(v.condition()), sizeOf(v.kind), r.reg(), yes)
		e.define(v, r)
	case opBitCount:
		from := e.reg(x)
		a.Popcnt(size, e.result(v).reg(), from)
	case opLeadingZeros, opTrailingZeros:
		e.countZeros(v, e.reg(x), size)
	default:
		a.Bswap(size, e.update(v, x).reg())
	}
}

// extend loads a value of any integer kind.
func (e *emitter) extend(to Reg, from Operand, kind layout.Kind) {
	switch kind {
	case layout.Boolean, layout.Char:
		e.asm.Movzx(sizeOf(kind), to, from)
	case layout.Byte, layout.Short:
		e.asm.Movsx(S32, sizeOf(kind), to, from)
	default:
		e.asm.Mov(sizeOf(kind), to, from)
	}
}

func (e *emitter) threeWay(v *value) {
	a, x, y := &e.asm, v.args[0], v.args[1]
	r := e.take(v).reg()
	a.Setcc(e.compare(condition{test{greater, v.aux > 0}, x, y}), r)
	a.Setcc(e.compare(condition{test{less, v.aux < 0}, x, y}), RAX)
	a.Sub(S8, r, RAX)
	a.Movsx(S32, S8, r, r)
	e.define(v, location(r))
}

func (e *emitter) countZeros(v *value, x Reg, size Size) {
	a, width := &e.asm, Imm(8*size)
	if v.op == opLeadingZeros {
		a.Mov(S32, RCX, 2*width-1)
		a.Bsr(size, RAX, x)
		a.Cmov(Zero, S32, RAX, RCX)
		a.Xor(S32, RAX, width-1)
	} else {
		a.Mov(S32, RCX, width)
		a.Bsf(size, RAX, x)
		a.Cmov(Zero, S32, RAX, RCX)
	}
	a.Mov(S32, e.result(v).reg(), RAX)
}

func (e *emitter) convert(v, x *value) {
	a, from, to := &e.asm, sizeOf(x.kind), sizeOf(v.kind)
	switch {
	case x.isFloat() && v.isFloat():
		if r := e.update(v, x).xmm(); to == S64 {
			a.Cvtss2sd(r, r)
		} else {
			a.Cvtsd2ss(r, r)
		}
	case x.isFloat():
		e.truncate(v, e.xmm(x), from, to)
	case v.isFloat():
		source, r := e.reg(x), e.result(v).xmm()
		a.Xorps(r, r) // or it would wait for the register's last value
		a.Cvtsi2s(to, from, r, source)
	case to == S64:
		source := e.reg(x)
		a.Movsx(S64, S32, e.result(v).reg(), source)
	default:
		source := e.reg(x)
		a.Mov(S32, e.result(v).reg(), source)
	}
}

// truncate converts to an integer, and corrects the minimum value that the processor gives for NaN and overflow.
func (e *emitter) truncate(v *value, x XMM, from, to Size) {
	a, r := &e.asm, e.result(v).reg()
	a.Cvtts2si(to, from, r, x)
	a.Cmp(to, r, Imm(1))
	e.outOfLine(Overflow, func() {
		a.Xorps(X0, X0)
		a.Ucomis(from, x, X0)
		a.Lea(to, RAX, At(r, -1))
		a.Cmov(Above, to, r, RAX)
		a.Mov(S32, RAX, Imm(0))
		a.Cmov(Parity, to, r, RAX)
	})
}
