package baseline

import (
	"math/bits"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/ir"
)

// immediateForms gives the two-slot operation for each of IAddImm to LUshrImm.
var immediateForms = [...]ir.Op{
	ir.IAdd, ir.IMul, ir.IDiv, ir.IRem, ir.IAnd, ir.IOr, ir.IXor, ir.IShl, ir.IShr, ir.IUshr,
	ir.LAdd, ir.LMul, ir.LDiv, ir.LRem, ir.LAnd, ir.LShl, ir.LShr, ir.LUshr,
}

var (
	aluOps   = [...]ALUOp{ir.IAdd: ADD, ir.ISub: SUB, ir.IAnd: AND, ir.IOr: OR, ir.IXor: XOR}
	shiftOps = [...]ShiftOp{ir.IShl: SHL, ir.IShr: SAR, ir.IUshr: SHR}
)

func widthOf(size Size) int { return int(size) * 8 }

func (c *Compiler) integerArithmetic(in *ir.Instr) {
	a, op, size := &c.asm, in.Op, S32
	if op >= ir.IAddImm {
		op = immediateForms[op-ir.IAddImm]
	}
	if op >= ir.LAdd {
		op, size = op-ir.LAdd+ir.IAdd, S64
	}
	value, known := in.C, true
	if in.Op < ir.IAddImm {
		value, known = c.immediate(size, in.C)
	}
	var r Reg
	switch divides := op == ir.IDiv || op == ir.IRem; {
	case divides && known && value > 0:
		r = c.divideByConstant(size, c.use(in.B), value, op == ir.IRem)
	case divides:
		r = c.divide(size, in, op == ir.IRem)
	case op >= ir.IShl:
		c.shift(shiftOps[op], size, in.A, in.B, in.C, value, known)
		return
	case known:
		r = c.update(in.A, in.B)
		if op == ir.IMul {
			a.Imul(size, r, Imm(value))
		} else {
			a.ALU(aluOps[op], size, r, Imm(value))
		}
	default:
		right := c.use(in.C)
		r = c.update(in.A, in.B)
		if op == ir.IMul {
			a.Imul(size, r, right)
		} else {
			a.ALU(aluOps[op], size, r, right)
		}
	}
	c.define(in.A, r)
}

// shift shifts by count if that is known, and otherwise by what countSlot holds.
func (c *Compiler) shift(op ShiftOp, size Size, result, source, countSlot, count int32, known bool) {
	if !known {
		c.useIn(RCX, countSlot)
	}
	r := c.update(result, source)
	if known {
		c.asm.Shift(op, size, r, Imm(int(count)&(widthOf(size)-1)))
	} else {
		c.asm.Shift(op, size, r, RCX)
	}
	c.define(result, r)
}

func (c *Compiler) divide(size Size, in *ir.Instr, remainder bool) Reg {
	a := &c.asm
	divisor, r := c.use(in.C), RAX
	a.Test(size, divisor, divisor)
	c.slowIf(Zero)
	c.useIn(RAX, in.B)
	done := a.NewLabel()
	a.Cmp(size, divisor, Imm(-1))
	a.Jcc(Equal, c.later(func() { // the processor faults on the least integer over -1
		a.Neg(size, RAX)
		a.Xor(S32, RDX, RDX)
		a.Jmp(done)
	}))
	a.Cdq(size)
	a.Idiv(size, divisor)
	a.Bind(done)
	if remainder {
		r = RDX
	}
	result := c.fresh()
	a.Mov(size, result, r)
	return result
}

// divideByConstant multiplies by a reciprocal, as Granlund and Montgomery do in
// "Division by Invariant Integers using Multiplication".
func (c *Compiler) divideByConstant(size Size, n Reg, divisor int32, remainder bool) Reg {
	a, r := &c.asm, c.fresh()
	log := bits.Len32(uint32(divisor - 1)) // rounded up
	roundTowardZero := func() {
		a.Mov(size, RAX, n)
		a.Sar(size, RAX, Imm(widthOf(size)-1))
		a.Sub(size, RDX, RAX)
	}
	switch {
	case divisor&(divisor-1) == 0:
		a.Lea(size, RDX, At(n, divisor-1))
		a.Test(size, n, n)
		a.Cmov(NoSign, size, RDX, n)
		a.Sar(size, RDX, Imm(log))
	case size == S32:
		a.Movsx(S64, S32, RDX, n)
		a.Mov(S64, RAX, Imm(uint64(1)<<(31+log)/uint64(divisor)+1))
		a.Imul(S64, RDX, RAX)
		a.Sar(S64, RDX, Imm(31+log))
		roundTowardZero()
	default:
		reciprocal, _ := bits.Div64(1<<(log-1), 0, uint64(divisor))
		a.Mov(S64, RAX, Imm(reciprocal+1))
		a.ImulWide(S64, n)
		a.Add(S64, RDX, n)
		a.Sar(S64, RDX, Imm(log-1))
		roundTowardZero()
	}
	if remainder {
		a.Imul(size, RDX, Imm(divisor))
		a.Mov(size, r, n)
		a.Sub(size, r, RDX)
	} else {
		a.Mov(size, r, RDX)
	}
	return r
}

// floatOps follows the order of FAdd to FDiv.
var floatOps = [...]FloatOp{ADDS, SUBS, MULS, DIVS}

func (c *Compiler) floatArithmetic(in *ir.Instr) {
	op, size := in.Op, S32
	if op >= ir.DAdd {
		op, size = op-ir.DAdd+ir.FAdd, S64
	}
	if op == ir.FRem {
		c.floatRemainder(size, in)
		return
	}
	right := c.useVector(in.C)
	x := c.updateVector(in.A, in.B)
	c.asm.Float(floatOps[op-ir.FAdd], size, x, right)
	c.defineVector(in.A, x)
}

func (c *Compiler) floatRemainder(size Size, in *ir.Instr) {
	a, result, x := &c.asm, inFrame(in.A), c.freshVector()
	a.Fld(size, inFrame(in.C))
	a.Fld(size, inFrame(in.B))
	step := a.Here()
	a.Fprem()
	a.Fnstsw()
	a.Test(S32, RAX, Imm(PartialRemainder))
	a.Jcc(NotZero, step)
	a.Fstp(size, result)
	a.Fpop()
	a.Movs(size, x, result)
	c.defineVector(in.A, x)
}

// unarySizes gives the sizes of each unary operation's operand and result.
var unarySizes = [...]struct{ from, to Size }{
	ir.INeg: {S32, S32}, ir.LNeg: {S64, S64}, ir.FNeg: {S32, S32}, ir.DNeg: {S64, S64},
	ir.I2L: {S32, S64}, ir.I2F: {S32, S32}, ir.I2D: {S32, S64},
	ir.L2I: {S32, S32}, ir.L2F: {S64, S32}, ir.L2D: {S64, S64},
	ir.F2I: {S32, S32}, ir.F2L: {S32, S64}, ir.F2D: {S32, S64},
	ir.D2I: {S64, S32}, ir.D2L: {S64, S64}, ir.D2F: {S64, S32},
	ir.I2B: {S8, S32}, ir.I2C: {S16, S32}, ir.I2S: {S16, S32},
}

func (c *Compiler) unary(in *ir.Instr) {
	a, from, to := &c.asm, unarySizes[in.Op].from, unarySizes[in.Op].to
	switch in.Op {
	case ir.INeg, ir.LNeg:
		r := c.update(in.A, in.B)
		a.Neg(to, r)
		c.define(in.A, r)
	case ir.FNeg, ir.DNeg:
		x := c.updateVector(in.A, in.B)
		c.loadSignBit(to)
		a.Xorps(x, X0)
		c.defineVector(in.A, x)
	case ir.I2L, ir.I2B, ir.I2S:
		source, r := c.use(in.B), c.fresh()
		a.Movsx(to, from, r, source)
		c.define(in.A, r)
	case ir.L2I, ir.I2C:
		source, r := c.use(in.B), c.fresh()
		a.Movzx(from, r, source)
		c.define(in.A, r)
	case ir.I2F, ir.I2D, ir.L2F, ir.L2D:
		source, x := c.use(in.B), c.zeroVector()
		a.Cvtsi2s(to, from, x, source)
		c.defineVector(in.A, x)
	case ir.F2D:
		source, x := c.useVector(in.B), c.zeroVector()
		a.Cvtss2sd(x, source)
		c.defineVector(in.A, x)
	case ir.D2F:
		source, x := c.useVector(in.B), c.zeroVector()
		a.Cvtsd2ss(x, source)
		c.defineVector(in.A, x)
	default:
		c.truncate(from, to, in)
	}
}

// loadSignBit puts negative zero in X0.
func (c *Compiler) loadSignBit(size Size) {
	c.asm.Mov(S64, RAX, Imm(uint64(1)<<(widthOf(size)-1)))
	c.asm.Movq(X0, RAX)
}

func (c *Compiler) zeroVector() XMM {
	x := c.freshVector()
	c.asm.Xorps(x, x)
	return x
}

// truncate converts to an integer. The processor gives the least one for NaN and for overflow.
func (c *Compiler) truncate(from, to Size, in *ir.Instr) {
	a, x, r := &c.asm, c.useVector(in.B), c.fresh()
	a.Cvtts2si(to, from, r, x)
	a.Cmp(to, r, Imm(1))
	c.detour(Overflow, func() {
		a.Lea(to, RAX, At(r, -1))
		a.Xor(S32, RCX, RCX)
		a.Xorps(X0, X0)
		a.Ucomis(from, x, X0)
		a.Cmov(Above, to, r, RAX)
		a.Cmov(Parity, to, r, RCX)
	})
	c.define(in.A, r)
}
