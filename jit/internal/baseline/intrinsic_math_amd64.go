package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

func mathIntrinsic(op intrinsic.Intrinsic, target *frontend.Target) intrinsicEmitter {
	kind := op.Kind
	size, second := sizeOf(kind), int32(kind.Slots())
	integer := kind == layout.Int || kind == layout.Long
	switch id := op.ID; {
	case id == intrinsic.Min && integer:
		return func(c *Compiler, k call) { c.choose(k, size, second, Greater) }
	case id == intrinsic.Max && integer:
		return func(c *Compiler, k call) { c.choose(k, size, second, Less) }
	case id == intrinsic.Abs && integer:
		return func(c *Compiler, k call) { c.absolute(k, size) }
	case id == intrinsic.Abs:
		return func(c *Compiler, k call) { c.clearSign(k, size) }
	case id == intrinsic.Floor && target.Rounding:
		return func(c *Compiler, k call) { c.round(k, Down) }
	case id == intrinsic.Ceil && target.Rounding:
		return func(c *Compiler, k call) { c.round(k, Up) }
	case id == intrinsic.Rint && target.Rounding:
		return func(c *Compiler, k call) { c.round(k, ToNearestEven) }
	case id == intrinsic.FMA && target.FMA:
		return func(c *Compiler, k call) { c.multiplyAdd(k, size, second) }
	case id == intrinsic.MultiplyHigh, id == intrinsic.UnsignedMultiplyHigh:
		return func(c *Compiler, k call) { c.multiplyHigh(k, id == intrinsic.MultiplyHigh) }
	}
	return nil
}

// choose gives the second argument if the first compares with it as cond says.
func (c *Compiler) choose(k call, size Size, second int32, cond Cond) {
	other := c.use(k.arg(second))
	r := c.update(k.result, k.arg(0))
	c.asm.Cmp(size, r, other)
	c.asm.Cmov(cond, size, r, other)
	c.define(k.result, r)
}

func (c *Compiler) absolute(k call, size Size) {
	r := c.update(k.result, k.arg(0))
	c.asm.Mov(size, RAX, r)
	c.asm.Neg(size, r)
	c.asm.Cmov(Sign, size, r, RAX)
	c.define(k.result, r)
}

func (c *Compiler) clearSign(k call, size Size) {
	x := c.updateVector(k.result, k.arg(0))
	c.loadSignBit(size)
	c.asm.Orps(x, X0)
	c.asm.Xorps(x, X0)
	c.defineVector(k.result, x)
}

func (c *Compiler) squareRoot(k call) {
	x := c.updateVector(k.result, k.arg(0))
	c.asm.Sqrts(S64, x, x)
	c.defineVector(k.result, x)
}

func (c *Compiler) round(k call, direction Rounding) {
	x := c.updateVector(k.result, k.arg(0))
	c.asm.Rounds(S64, x, x, direction)
	c.defineVector(k.result, x)
}

func (c *Compiler) multiplyAdd(k call, size Size, second int32) {
	x, y := c.useVector(k.arg(0)), c.useVector(k.arg(second))
	sum := c.updateVector(k.result, k.arg(2*second))
	c.asm.Fmadd231s(size, sum, x, y)
	c.defineVector(k.result, sum)
}

func (c *Compiler) multiplyHigh(k call, signed bool) {
	y := c.use(k.arg(2))
	c.useIn(RAX, k.arg(0))
	if signed {
		c.asm.ImulWide(S64, y)
	} else {
		c.asm.MulWide(S64, y)
	}
	c.defineFrom(k.result, RDX)
}

// bitsIntrinsic serves Integer and Long.
func bitsIntrinsic(op intrinsic.Intrinsic, target *frontend.Target) intrinsicEmitter {
	size := sizeOf(op.Kind)
	switch id := op.ID; {
	case id == intrinsic.BitCount && target.Popcnt:
		return inPlace(func(a *Assembler, r Reg) { a.Popcnt(size, r, r) })
	case id == intrinsic.ReverseBytes:
		return inPlace(func(a *Assembler, r Reg) { a.Bswap(size, r) })
	case id == intrinsic.TrailingZeros:
		return inPlace(func(a *Assembler, r Reg) {
			a.Mov(S32, RAX, Imm(widthOf(size)))
			a.Bsf(size, r, r)
			a.Cmov(Zero, S32, r, RAX)
		})
	case id == intrinsic.LeadingZeros:
		return inPlace(func(a *Assembler, r Reg) {
			a.Mov(S32, RAX, Imm(2*widthOf(size)-1))
			a.Bsr(size, r, r)
			a.Cmov(Zero, S32, r, RAX)
			a.Xor(S32, r, Imm(widthOf(size)-1))
		})
	case id == intrinsic.RotateLeft:
		return func(c *Compiler, k call) { c.rotate(k, ROL, size) }
	case id == intrinsic.RotateRight:
		return func(c *Compiler, k call) { c.rotate(k, ROR, size) }
	}
	return nil
}

// inPlace makes an intrinsic of code that computes the result in the register that holds the argument.
func inPlace(emit func(*Assembler, Reg)) intrinsicEmitter {
	return func(c *Compiler, k call) {
		r := c.update(k.result, k.arg(0))
		emit(&c.asm, r)
		c.define(k.result, r)
	}
}

func (c *Compiler) rotate(k call, op ShiftOp, size Size) {
	countSlot := k.arg(int32(size / S32))
	count, known := c.immediate(S32, countSlot)
	c.shift(op, size, k.result, k.arg(0), countSlot, count, known)
}
