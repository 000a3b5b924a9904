package baseline

import (
	"math/bits"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
)

// registerSet has a bit for each register.
type registerSet uint64

const firstGeneral, firstVector register = 1, 17

// The registers that hold copies of slots. RAX, RCX, RDX and X0 are scratch.
const (
	generals registerSet = (1<<RBX | 1<<RSI | 1<<RDI | 1<<R8 | 1<<R9 | 1<<R10 | 1<<R11 | 1<<R12 | 1<<R13) << firstGeneral
	vectors  registerSet = (1<<16 - 1<<X1) << firstVector
)

func general(r Reg) register { return firstGeneral + register(r) }
func vector(x XMM) register  { return firstVector + register(x) }

func (r register) in(set registerSet) bool { return set>>r&1 != 0 }
func (r register) general() Reg            { return Reg(r - firstGeneral) }
func (r register) vector() XMM             { return XMM(r - firstVector) }

// allocator protects the registers that the current instruction has asked for.
type allocator struct{ pinned registerSet }

func (a *allocator) pin(r register) { a.pinned |= 1 << r }

func inFrame(slot int32) Mem { return At(abi.Frame, slot) }

// take returns a register of the set that holds nothing, evicting the oldest copy if it must.
// Like everything that changes the state, it must not be called in code that a branch skips.
func (c *Compiler) take(set registerSet) register {
	set &^= c.registers.pinned
	free, oldest := set, noRegister
	for _, f := range c.state.facts[:c.state.count] {
		free &^= 1 << f.copy
		if oldest == noRegister && f.copy.in(set) {
			oldest = f.copy
		}
	}
	r := register(bits.TrailingZeros64(uint64(free)))
	if free == 0 {
		r = oldest
		c.evict(r)
	}
	c.registers.pin(r)
	return r
}

func (c *Compiler) evict(r register) {
	for i := range c.state.facts[:c.state.count] {
		if f := &c.state.facts[i]; f.copy == r {
			f.copy = noRegister
		}
	}
}

func (c *Compiler) fresh() Reg       { return c.take(generals).general() }
func (c *Compiler) freshVector() XMM { return c.take(vectors).vector() }

// use returns a register that holds slot's value, and must not be changed.
func (c *Compiler) use(slot int32) Reg {
	f := c.state.about(slot)
	if !f.copy.in(generals) {
		r := c.fresh()
		c.fetch(r, f)
		f.copy = general(r)
	}
	c.registers.pin(f.copy)
	c.state.learn(f)
	return f.copy.general()
}

// fetch puts a slot's value in dst.
func (c *Compiler) fetch(dst Reg, f fact) {
	switch {
	case f.constant:
		c.asm.Mov(S32, dst, Imm(f.value))
	case f.copy.in(generals):
		c.asm.Mov(S64, dst, f.copy.general())
	case f.copy.in(vectors):
		c.asm.Movq(dst, f.copy.vector())
	default:
		c.asm.Mov(S64, dst, inFrame(f.slot))
	}
}

// useIn puts slot's value in a scratch register.
func (c *Compiler) useIn(dst Reg, slot int32) { c.fetch(dst, c.state.about(slot)) }

// useVector is use for a float or a double.
func (c *Compiler) useVector(slot int32) XMM {
	f := c.state.about(slot)
	if !f.copy.in(vectors) {
		x := c.freshVector()
		if f.copy.in(generals) {
			c.asm.Movq(x, f.copy.general())
		} else {
			c.asm.Movs(S64, x, inFrame(slot))
		}
		f.copy = vector(x)
	}
	c.registers.pin(f.copy)
	c.state.learn(f)
	return f.copy.vector()
}

// useObject is use for a reference that takes the slow path if it is null.
func (c *Compiler) useObject(slot int32) Reg {
	r := c.use(slot)
	if f := c.state.about(slot); !f.nonNull {
		c.asm.Test(S32, r, r)
		c.slowIf(Zero)
		f.nonNull = true
		c.state.learn(f)
	}
	return r
}

// checkNotNull is useObject, where the value is not needed.
func (c *Compiler) checkNotNull(slot int32) {
	if !c.state.about(slot).nonNull {
		c.useObject(slot)
	}
}

// update returns a register that holds source's value and may become result's.
func (c *Compiler) update(result, source int32) Reg {
	f := c.state.about(source)
	if result == source && f.copy.in(generals) {
		c.registers.pin(f.copy)
		c.evict(f.copy)
		return f.copy.general()
	}
	if f.copy == noRegister && result != source && source > c.scope.frame+c.scope.body.Program.Stack {
		c.use(source) // a local is likely to be read again
		f = c.state.about(source)
	}
	c.registers.pin(f.copy)
	r := c.fresh()
	c.fetch(r, f)
	return r
}

// updateVector is update for a float or a double.
func (c *Compiler) updateVector(result, source int32) XMM {
	from := c.useVector(source)
	if result == source {
		c.evict(vector(from))
		return from
	}
	x := c.freshVector()
	c.asm.Movaps(x, from)
	return x
}

// define stores r, which is not scratch, in slot.
func (c *Compiler) define(slot int32, r Reg) { c.defineAs(fact{slot: slot, copy: general(r)}) }

// defineObject is define for a reference that is not null.
func (c *Compiler) defineObject(slot int32, r Reg) {
	c.defineAs(fact{slot: slot, copy: general(r), nonNull: true})
}

// defineVector stores x in slot. Above a float, x holds zeros.
func (c *Compiler) defineVector(slot int32, x XMM) { c.defineAs(fact{slot: slot, copy: vector(x)}) }

// defineFrom stores a scratch register in slot.
func (c *Compiler) defineFrom(slot int32, scratch Reg) {
	r := c.fresh()
	c.asm.Mov(S64, r, scratch)
	c.define(slot, r)
}

func (c *Compiler) defineAs(f fact) {
	if f.copy.in(vectors) {
		c.asm.Movs(S64, inFrame(f.slot), f.copy.vector())
	} else {
		c.asm.Mov(S64, inFrame(f.slot), f.copy.general())
	}
	c.state.learn(f)
}

func (c *Compiler) defineConstant(slot int32, value uint64) {
	f := fact{slot: slot, value: int32(value), constant: value>>32 == 0}
	if int64(value) == int64(int32(value)) {
		c.asm.Mov(S64, inFrame(slot), Imm(value))
	} else {
		c.asm.Mov(S64, RAX, Imm(value))
		c.asm.Mov(S64, inFrame(slot), RAX)
	}
	c.state.learn(f)
}

// copySlot makes two slots hold the same value.
func (c *Compiler) copySlot(to, from int32) {
	f := c.state.about(from)
	switch {
	case to == from:
		return
	case f.constant:
		c.defineConstant(to, uint64(uint32(f.value)))
		return
	case f.copy == noRegister:
		f.copy = general(c.use(from))
	}
	f.slot = to
	c.defineAs(f)
}

// immediate returns slot's value if it is known, and can be an immediate of that size.
func (c *Compiler) immediate(size Size, slot int32) (int32, bool) {
	f := c.state.about(slot)
	return f.value, f.constant && (size == S32 || f.value >= 0)
}

// reloadRegisters loads the registers that s says hold copies.
func (c *Compiler) reloadRegisters(s *state) {
	for _, f := range s.facts[:s.count] {
		switch {
		case f.copy.in(generals):
			c.asm.Mov(S64, f.copy.general(), inFrame(f.slot))
		case f.copy.in(vectors):
			c.asm.Movs(S64, f.copy.vector(), inFrame(f.slot))
		}
	}
}
