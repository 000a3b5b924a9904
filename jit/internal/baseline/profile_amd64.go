package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// counter is a field of the layout.Counters of an instruction.
type counter struct {
	profile layout.Offset // 0 if the body has none
	offset  int32
}

func (c *Compiler) counterAt(index int, field int32) counter {
	return counter{c.scope.body.Profile, int32(index)*layout.CountersSize + field}
}

// touch emits one instruction on a counter.
func (c *Compiler) touch(k counter, emit func(Mem)) {
	emit(At(abi.Base, k.offset).Wide())
	c.relocate(c.asm.DispOffset(), frontend.ProfileOffset, uint32(k.profile))
}

func (c *Compiler) increment(k counter) {
	if k.profile != 0 {
		c.touch(k, func(m Mem) { c.asm.Inc(S32, m) })
	}
}

func isConditional(op ir.Op) bool { return op >= ir.IfEq && op <= ir.IfNotNull }

// countArrival counts the current instruction, if the optimizer will want to know.
func (c *Compiler) countArrival() {
	s := c.scope
	switch op := s.body.Program.Code[s.index].Op; {
	case op == ir.Loop, op == ir.Enter && s.depth == 0: // countAndReport does
	case op == ir.Enter, isConditional(op), op.Calls(), s.cases[int32(s.index)]:
		c.increment(c.counterAt(s.index, layout.CountersCount))
	}
}

// countFallThrough follows an instruction, which may have ended with a branch.
func (c *Compiler) countFallThrough() {
	if s := c.scope; c.state.reachable && isConditional(s.body.Program.Code[s.index].Op) {
		c.increment(c.counterAt(s.index, layout.CountersSecond))
	}
}

// countAndReport counts an Enter or a Loop, and periodically reports to the runtime.
func (c *Compiler) countAndReport() {
	a, k := &c.asm, c.counterAt(c.scope.index, layout.CountersCount)
	if k.profile == 0 {
		return
	}
	c.touch(k, func(m Mem) { a.Mov(S32, RAX, m) })
	a.Inc(S32, RAX)
	c.touch(k, func(m Mem) { a.Mov(S32, m, RAX) })
	a.Test(S32, RAX, Imm(c.reportMask))
	c.exits = append(c.exits, exit{a.NewLabel(), c.scope.index, abi.ExitHot})
	a.Jcc(Zero, c.exits[len(c.exits)-1].label)
}

// recordReceiver notes the class of the object in slot, which is not null.
func (c *Compiler) recordReceiver(slot int32) {
	at := func(field int32) counter { return c.counterAt(c.scope.index, field) }
	first, second, seconds, others := at(layout.CountersClasses), at(layout.CountersClasses+4), at(layout.CountersSecond), at(layout.CountersOthers)
	if first.profile == 0 {
		return
	}
	a := &c.asm
	a.Mov(S32, RAX, abi.InObject(c.use(slot), layout.ObjectClass))
	c.touch(first, func(m Mem) { a.Cmp(S32, RAX, m) })
	c.detour(NotEqual, func() {
		hasFirst, isSecond, neither, done := a.NewLabel(), a.NewLabel(), a.NewLabel(), a.NewLabel()
		claim := func(k counter, taken Label) {
			c.touch(k, func(m Mem) { a.Cmp(S32, m, Imm(0)) })
			a.JccShort(NotEqual, taken)
			c.touch(k, func(m Mem) { a.Mov(S32, m, RAX) })
		}
		claim(first, hasFirst)
		a.JmpShort(done)
		a.Bind(hasFirst)
		c.touch(second, func(m Mem) { a.Cmp(S32, RAX, m) })
		a.JccShort(Equal, isSecond)
		claim(second, neither)
		a.Bind(isSecond)
		c.increment(seconds)
		a.JmpShort(done)
		a.Bind(neither)
		c.increment(others)
		a.Bind(done)
	})
}

// casesOf returns the instructions that a Switch leads to.
func casesOf(p *ir.Program) (cases map[int32]bool) {
	for _, table := range p.Switches {
		if cases == nil {
			cases = map[int32]bool{}
		}
		cases[table.Default] = true
		for _, target := range table.Targets {
			cases[target] = true
		}
	}
	return cases
}
