package baseline

import (
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func mathIntrinsic(op intrinsic.Intrinsic, target *frontend.Target) intrinsicEmitter {
	kind := op.Kind
	size, second := sizeOf(kind), int32(kind.Slots())
	integer := kind == layout.Int || kind == layout.Long
	switch id := op.ID; {
	case id == intrinsic.Min && integer:
		return func(c *Compiler, k call) { c.choose(k, Min, size, second) }
	case id == intrinsic.Max && integer:
		return func(c *Compiler, k call) { c.choose(k, Max, size, second) }
	case id == intrinsic.Abs && integer:
		return unaryIntrinsic(Abs, size)
	case id == intrinsic.Abs:
		return func(c *Compiler, k call) { c.unaryFloat(FloatAbs, size, k.result, k.arg(0)) }
	case id == intrinsic.Floor && target.Rounding:
		return func(c *Compiler, k call) { c.unaryFloat(Floor, S64, k.result, k.arg(0)) }
	case id == intrinsic.Ceil && target.Rounding:
		return func(c *Compiler, k call) { c.unaryFloat(Ceil, S64, k.result, k.arg(0)) }
	case id == intrinsic.Rint && target.Rounding:
		return func(c *Compiler, k call) { c.unaryFloat(Rint, S64, k.result, k.arg(0)) }
	case id == intrinsic.FMA && target.FMA:
		return func(c *Compiler, k call) { c.multiplyAdd(k, size, second) }
	case id == intrinsic.MultiplyHigh:
		return func(c *Compiler, k call) { c.multiplyHigh(k, Signed) }
	case id == intrinsic.UnsignedMultiplyHigh:
		return func(c *Compiler, k call) { c.multiplyHigh(k, Unsigned) }
	}
	return nil
}

// choose serves Min and Max. The second argument is the local variable second.
func (c *Compiler) choose(k call, op BinaryOp, size Size, second int32) {
	c.binary(op, size, k.result, k.arg(0), rightOperand{slot: k.arg(second)})
}

func (c *Compiler) squareRoot(k call) { c.unaryFloat(Sqrt, S64, k.result, k.arg(0)) }

func (c *Compiler) multiplyAdd(k call, size Size, second int32) {
	x, y := c.useVector(k.arg(0)), c.useVector(k.arg(second))
	sum := c.updateVector(k.result, k.arg(2*second))
	c.asm.MultiplyAdd(size, sum, x, y)
	c.define(k.result, sum)
}

func (c *Compiler) multiplyHigh(k call, s Signedness) {
	y := c.use(k.arg(2))
	c.useIn(Temp0, k.arg(0))
	c.asm.MultiplyHigh(s, y)
	c.defineFrom(k.result, Temp2)
}

// bitsIntrinsic serves Integer and Long.
func bitsIntrinsic(op intrinsic.Intrinsic, target *frontend.Target) intrinsicEmitter {
	size := sizeOf(op.Kind)
	switch id := op.ID; {
	case id == intrinsic.BitCount && target.Popcnt:
		return unaryIntrinsic(BitCount, size)
	case id == intrinsic.ReverseBytes:
		return unaryIntrinsic(ReverseBytes, size)
	case id == intrinsic.TrailingZeros:
		return unaryIntrinsic(TrailingZeros, size)
	case id == intrinsic.LeadingZeros:
		return unaryIntrinsic(LeadingZeros, size)
	case id == intrinsic.RotateLeft:
		return func(c *Compiler, k call) { c.rotate(k, RotateLeft, size) }
	case id == intrinsic.RotateRight:
		return func(c *Compiler, k call) { c.rotate(k, RotateRight, size) }
	}
	return nil
}

func unaryIntrinsic(op UnaryOp, size Size) intrinsicEmitter {
	return func(c *Compiler, k call) { c.unaryInteger(op, size, k.result, k.arg(0)) }
}

func (c *Compiler) rotate(k call, op BinaryOp, size Size) {
	c.binary(op, size, k.result, k.arg(0), c.rightOperand(S32, k.arg(int32(size/S32))))
}
