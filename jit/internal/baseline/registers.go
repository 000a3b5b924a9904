package baseline

import (
	"math/bits"

	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
)

// registerSet has a bit for each register.
type registerSet uint64

func (s registerSet) has(r Reg) bool { return s>>r&1 != 0 }

// allocator knows the registers that can hold copies of slots.
type allocator struct {
	generals, vectors registerSet
	pinned            registerSet // those that the current instruction has asked for
}

func newAllocator(generals, vectors int) allocator {
	if generals > int(FirstVector-FirstGeneral) || vectors > int(RegLimit-FirstVector) {
		panic("BUG: baseline: more registers than a set holds")
	}
	return allocator{generals: (1<<generals - 1) << FirstGeneral, vectors: (1<<vectors - 1) << FirstVector}
}

func (a *allocator) pin(r Reg) { a.pinned |= 1 << r }

// take returns a register of the set that holds nothing, evicting the oldest copy if it must.
// Like everything that changes the state, it must not be called in code that a branch skips.
func (c *Compiler) take(set registerSet) Reg {
	set &^= c.registers.pinned
	free, oldest := set, NoReg
	for _, f := range c.state.facts[:c.state.count] {
		free &^= 1 << f.copy
		if oldest == NoReg && set.has(f.copy) {
			oldest = f.copy
		}
	}
	r := Reg(bits.TrailingZeros64(uint64(free)))
	if free == 0 {
		r = oldest
		c.evict(r)
	}
	c.registers.pin(r)
	return r
}

func (c *Compiler) evict(r Reg) {
	for i := range c.state.facts[:c.state.count] {
		if f := &c.state.facts[i]; f.copy == r {
			f.copy = NoReg
		}
	}
}

func (c *Compiler) fresh() Reg       { return c.take(c.registers.generals) }
func (c *Compiler) freshVector() Reg { return c.take(c.registers.vectors) }

// use returns a register that holds slot's value, and must not be changed.
func (c *Compiler) use(slot int32) Reg {
	f := c.state.about(slot)
	if !f.copy.IsGeneral() {
		r := c.fresh()
		c.fetch(r, f)
		f.copy = r
	}
	c.registers.pin(f.copy)
	c.state.learn(f)
	return f.copy
}

// fetch puts a slot's value in dst.
func (c *Compiler) fetch(dst Reg, f fact) {
	switch {
	case f.constant:
		c.asm.MoveConstant(dst, uint64(uint32(f.value)))
	case f.copy != NoReg:
		c.asm.Move(S64, dst, f.copy)
	default:
		c.asm.LoadSlot(dst, f.slot)
	}
}

// useIn puts slot's value in a temporary.
func (c *Compiler) useIn(dst Reg, slot int32) { c.fetch(dst, c.state.about(slot)) }

// useVector is use for a float or a double.
func (c *Compiler) useVector(slot int32) Reg {
	f := c.state.about(slot)
	if !f.copy.IsVector() {
		x := c.freshVector()
		if f.copy.IsGeneral() {
			c.asm.Move(S64, x, f.copy)
		} else {
			c.asm.LoadSlot(x, slot)
		}
		f.copy = x
	}
	c.registers.pin(f.copy)
	c.state.learn(f)
	return f.copy
}

// useObject is use for a reference that takes the slow path if it is null.
func (c *Compiler) useObject(slot int32) Reg {
	r := c.use(slot)
	if f := c.state.about(slot); !f.nonNull {
		c.slowIf(IfZero(r))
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
	if result == source && f.copy.IsGeneral() {
		c.registers.pin(f.copy)
		c.evict(f.copy)
		return f.copy
	}
	if f.copy == NoReg && result != source && source > c.scope.frame+c.scope.body.Program.Stack {
		c.use(source) // a local is likely to be read again
		f = c.state.about(source)
	}
	c.registers.pin(f.copy)
	r := c.fresh()
	c.fetch(r, f)
	return r
}

// updateVector is update for a float or a double.
func (c *Compiler) updateVector(result, source int32) Reg {
	from := c.useVector(source)
	if result == source {
		c.evict(from)
		return from
	}
	x := c.freshVector()
	c.asm.Move(S64, x, from)
	return x
}

// define stores r, which is not a temporary, in slot.
func (c *Compiler) define(slot int32, r Reg) { c.defineAs(fact{slot: slot, copy: r}) }

// defineObject is define for a reference that is not null.
func (c *Compiler) defineObject(slot int32, r Reg) {
	c.defineAs(fact{slot: slot, copy: r, nonNull: true})
}

// defineFrom stores a temporary in slot.
func (c *Compiler) defineFrom(slot int32, temporary Reg) {
	r := c.fresh()
	c.asm.Move(S64, r, temporary)
	c.define(slot, r)
}

// defineIf sets slot to 1 if cond holds, and else to 0.
func (c *Compiler) defineIf(slot int32, cond Condition) {
	r := c.fresh()
	c.asm.SetIf(cond, r)
	c.define(slot, r)
}

func (c *Compiler) defineAs(f fact) {
	c.asm.StoreSlot(f.slot, f.copy)
	c.state.learn(f)
}

func (c *Compiler) defineConstant(slot int32, value uint64) {
	c.asm.SetSlot(slot, value)
	c.state.learn(fact{slot: slot, value: int32(value), constant: value>>32 == 0})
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
	case f.copy == NoReg:
		f.copy = c.use(from)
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
		if f.copy != NoReg {
			c.asm.LoadSlot(f.copy, f.slot)
		}
	}
}
