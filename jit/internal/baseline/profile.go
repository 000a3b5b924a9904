package baseline

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// profiled reports whether the current body has counters.
func (c *Compiler) profiled() bool { return c.scope.body.Profile != 0 }

// counter is a field of the current instruction's layout.Counters.
func (c *Compiler) counter(field int32) Address {
	s := c.scope
	return InSymbol(symbol(frontend.ProfileOffset, s.body.Profile), int32(s.index)*layout.CountersSize+field)
}

func (c *Compiler) increment(field int32) {
	if c.profiled() {
		c.asm.Count(c.counter(field))
	}
}

func isConditional(op ir.Op) bool { return op >= ir.IfEq && op <= ir.IfNotNull }

// countArrival counts the current instruction, if the optimizer will want to know.
func (c *Compiler) countArrival() {
	s := c.scope
	switch op := s.body.Program.Code[s.index].Op; {
	case op == ir.Loop, op == ir.Enter && s.depth == 0: // countAndReport does
	case op == ir.Enter, isConditional(op), op.Calls(), s.cases[int32(s.index)]:
		c.increment(layout.CountersCount)
	}
}

// countFallThrough follows an instruction, which may have ended with a branch.
func (c *Compiler) countFallThrough() {
	if s := c.scope; c.state.reachable && isConditional(s.body.Program.Code[s.index].Op) {
		c.increment(layout.CountersSecond)
	}
}

// countAndReport counts an Enter or a Loop, and periodically reports to the runtime.
func (c *Compiler) countAndReport() {
	if !c.profiled() {
		return
	}
	a, count := c.asm, c.counter(layout.CountersCount)
	c.loadWord(Temp0, count)
	a.Unary(Increment, S32, Temp0)
	a.Store(S32, count, Temp0, Plain)
	a.Branch(If(S32, Temp0, NoneSet, Imm(c.reportMask)), c.newExit(ExitHot))
}

// recordReceiver notes the class of the object in slot, which is not null.
func (c *Compiler) recordReceiver(slot int32) {
	if !c.profiled() {
		return
	}
	a, s, counters := c.asm, c.scope, c.counter(0)
	var spare uint64
	before, after := s.body.Program.SpareCounters(s.index)
	for bit, isSpare := range [...]bool{before, after} {
		if isSpare {
			spare |= 1 << bit
		}
	}
	c.loadClass(Temp0, c.use(slot))
	c.detour(If(S32, Temp0, NotEqual, c.counter(layout.CountersClasses)), func() {
		a.MoveSymbol(Temp1, Symbol{Kind: counters.Symbol.Kind, ID: counters.Symbol.ID + uint32(counters.Offset)})
		a.MoveConstant(Temp2, spare)
		a.CallStub(NoteReceiver)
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
