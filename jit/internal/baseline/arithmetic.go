package baseline

import (
	"math/bits"

	"github.com/troupe-vm/troupe/internal/ir"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
)

// immediateForms gives the two-slot operation for each of IAddImm to LUshrImm.
var immediateForms = [...]ir.Op{
	ir.IAdd, ir.IMul, ir.IDiv, ir.IRem, ir.IAnd, ir.IOr, ir.IXor, ir.IShl, ir.IShr, ir.IUshr,
	ir.LAdd, ir.LMul, ir.LDiv, ir.LRem, ir.LAnd, ir.LShl, ir.LShr, ir.LUshr,
}

var binaryOps = [...]BinaryOp{
	ir.IAdd: Add, ir.ISub: Sub, ir.IMul: Mul, ir.IAnd: And, ir.IOr: Or, ir.IXor: Xor,
	ir.IShl: ShiftLeft, ir.IShr: ShiftRight, ir.IUshr: ShiftRightUnsigned,
}

func (c *Compiler) integerArithmetic(in *ir.Instr) {
	op, size := in.Op, S32
	if op >= ir.IAddImm {
		op = immediateForms[op-ir.IAddImm]
	}
	if op >= ir.LAdd {
		op, size = op-ir.LAdd+ir.IAdd, S64
	}
	right := rightOperand{value: in.C, known: true}
	if in.Op < ir.IAddImm {
		right = c.rightOperand(size, in.C)
	}
	switch op {
	case ir.IDiv:
		c.define(in.A, c.divide(Quotient, size, in, right))
	case ir.IRem:
		c.define(in.A, c.divide(Remainder, size, in, right))
	default:
		c.binary(binaryOps[op], size, in.A, in.B, right)
	}
}

// rightOperand is a value if that is known, and otherwise what a slot holds.
type rightOperand struct {
	slot, value int32
	known       bool
}

func (c *Compiler) rightOperand(size Size, slot int32) rightOperand {
	value, known := c.immediate(size, slot)
	return rightOperand{slot, value, known}
}

// binary defines the slot result as the slot left op right.
func (c *Compiler) binary(op BinaryOp, size Size, result, left int32, right rightOperand) {
	y := Temp1
	switch {
	case right.known:
	case op.Shifts():
		c.useIn(y, right.slot)
	default:
		y = c.use(right.slot)
	}
	r := c.update(result, left)
	if right.known {
		c.asm.BinaryImm(op, size, r, Imm(right.value))
	} else {
		c.asm.Binary(op, size, r, y)
	}
	c.define(result, r)
}

func (c *Compiler) divide(want Division, size Size, in *ir.Instr, right rightOperand) Reg {
	if right.known && right.value > 0 {
		return c.divideByConstant(want, size, c.use(in.B), right.value)
	}
	divisor := c.use(in.C)
	c.slowIf(If(size, divisor, Equal, Imm(0)))
	c.useIn(Temp0, in.B)
	r := c.fresh()
	c.asm.Divide(want, size, r, divisor)
	return r
}

// divideByConstant multiplies by a reciprocal, as Granlund and Montgomery do in
// "Division by Invariant Integers using Multiplication". The divisor is positive, and n is not a temporary.
func (c *Compiler) divideByConstant(want Division, size Size, n Reg, divisor int32) Reg {
	const quotient = Temp2
	a, r := c.asm, c.fresh()
	log := bits.Len32(uint32(divisor - 1)) // rounded up
	roundTowardZero := func() {
		a.Move(size, Temp0, n)
		a.BinaryImm(ShiftRight, size, Temp0, Imm(size.Bits()-1))
		a.Binary(Sub, size, quotient, Temp0)
	}
	switch {
	case divisor&(divisor-1) == 0:
		a.LoadAddress(size, quotient, At(n, divisor-1))
		a.MoveIf(If(size, n, GreaterEqual, Imm(0)), size, quotient, n)
		a.BinaryImm(ShiftRight, size, quotient, Imm(log))
	case size == S32:
		a.SignExtend(S64, S32, quotient, n)
		a.MoveConstant(Temp0, uint64(1)<<(31+log)/uint64(divisor)+1)
		a.Binary(Mul, S64, quotient, Temp0)
		a.BinaryImm(ShiftRight, S64, quotient, Imm(31+log))
		roundTowardZero()
	default:
		reciprocal, _ := bits.Div64(1<<(log-1), 0, uint64(divisor))
		a.MoveConstant(Temp0, reciprocal+1)
		a.MultiplyHigh(Signed, n)
		a.Binary(Add, S64, quotient, n)
		a.BinaryImm(ShiftRight, S64, quotient, Imm(log-1))
		roundTowardZero()
	}
	if want == Remainder {
		a.BinaryImm(Mul, size, quotient, Imm(divisor))
		a.Move(size, r, n)
		a.Binary(Sub, size, r, quotient)
	} else {
		a.Move(size, r, quotient)
	}
	return r
}

// floatOps follows the order of FAdd to FDiv.
var floatOps = [...]FloatOp{FloatAdd, FloatSub, FloatMul, FloatDiv}

func (c *Compiler) floatArithmetic(in *ir.Instr) {
	op, size := in.Op, S32
	if op >= ir.DAdd {
		op, size = op-ir.DAdd+ir.FAdd, S64
	}
	if op == ir.FRem {
		x := c.freshVector()
		c.asm.FloatRemainder(size, x, in.B, in.C, in.A)
		c.define(in.A, x)
		return
	}
	right := c.useVector(in.C)
	x := c.updateVector(in.A, in.B)
	c.asm.BinaryFloat(floatOps[op-ir.FAdd], size, x, right)
	c.define(in.A, x)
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
	a, from, to := c.asm, unarySizes[in.Op].from, unarySizes[in.Op].to
	switch in.Op {
	case ir.INeg, ir.LNeg:
		c.unaryInteger(Negate, to, in.A, in.B)
	case ir.FNeg, ir.DNeg:
		c.unaryFloat(FloatNegate, to, in.A, in.B)
	case ir.I2L, ir.I2B, ir.I2S:
		source, r := c.use(in.B), c.fresh()
		a.SignExtend(to, from, r, source)
		c.define(in.A, r)
	case ir.L2I, ir.I2C:
		source, r := c.use(in.B), c.fresh()
		a.ZeroExtend(from, r, source)
		c.define(in.A, r)
	case ir.I2F, ir.I2D, ir.L2F, ir.L2D:
		source, x := c.use(in.B), c.freshVector()
		a.IntToFloat(to, from, x, source)
		c.define(in.A, x)
	case ir.F2D, ir.D2F:
		source, x := c.useVector(in.B), c.freshVector()
		a.FloatToFloat(to, x, source)
		c.define(in.A, x)
	default:
		source, r := c.useVector(in.B), c.fresh()
		a.FloatToInt(to, from, r, source)
		c.define(in.A, r)
	}
}

func (c *Compiler) unaryInteger(op UnaryOp, size Size, result, source int32) {
	r := c.update(result, source)
	c.asm.Unary(op, size, r)
	c.define(result, r)
}

func (c *Compiler) unaryFloat(op UnaryFloatOp, size Size, result, source int32) {
	x := c.updateVector(result, source)
	c.asm.UnaryFloat(op, size, x)
	c.define(result, x)
}
