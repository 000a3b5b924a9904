package baseline

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
)

// conditions follows the order of IfEq to IfLe.
var conditions = [...]Cond{Equal, NotEqual, Less, GreaterEqual, Greater, LessEqual}

func holds(cond Cond, x, y int32) bool {
	switch cond {
	case Equal:
		return x == y
	case Less:
		return x < y
	case Greater:
		return x > y
	}
	return !holds(cond.Not(), x, y)
}

// branchTo jumps to the instruction at index if cond holds.
func (c *Compiler) branchTo(cond Condition, index int) { c.asm.Branch(cond, c.to(index)) }

func (c *Compiler) branch(in *ir.Instr) {
	target := in.Target(c.scope.index)
	var cond Cond
	switch op := in.Op; {
	case op >= ir.IfNull:
		c.branchOnNull(in.A, op == ir.IfNull, target)
		return
	case op >= ir.IfSame:
		cond = conditions[op-ir.IfSame]
	case op >= ir.IfEqImm:
		c.branchOnImmediate(in.A, conditions[op-ir.IfEqImm], in.B, target)
		return
	default:
		cond = conditions[op-ir.IfEq]
	}
	if value, ok := c.immediate(S32, in.B); ok {
		c.branchOnImmediate(in.A, cond, value, target)
		return
	}
	c.branchTo(If(S32, c.use(in.A), cond, c.use(in.B)), target)
}

func (c *Compiler) branchOnImmediate(slot int32, cond Cond, value int32, target int) {
	if known, ok := c.immediate(S32, slot); ok {
		if holds(cond, known, value) {
			c.jump(c.to(target))
		}
		return
	}
	c.branchTo(If(S32, c.use(slot), cond, Imm(value)), target)
}

func (c *Compiler) branchOnNull(slot int32, ifNull bool, target int) {
	if c.state.about(slot).nonNull {
		if !ifNull {
			c.jump(c.to(target))
		}
		return
	}
	r := c.use(slot)
	cond, f := IfNotZero(r), c.state.about(slot)
	if ifNull {
		cond = IfZero(r)
	}
	f.nonNull = !ifNull
	c.state.learn(f)
	c.branchTo(cond, target)
	f.nonNull = ifNull
	c.state.learn(f)
}

// fewCases is how many cases are tested one after another.
const fewCases = 3

func (c *Compiler) switchOn(key Reg, table *ir.SwitchTable) {
	otherwise := c.to(int(table.Default))
	if table.Dense() && len(table.Keys) > fewCases {
		c.jumpTable(key, table, otherwise)
	} else {
		c.search(key, table.Keys, table.Targets, otherwise)
	}
	c.state.reachable = false
}

func (c *Compiler) jumpTable(key Reg, table *ir.SwitchTable, otherwise Label) {
	labels := make([]Label, len(table.Targets))
	for i, target := range table.Targets {
		labels[i] = c.to(int(target))
	}
	c.asm.LoadAddress(S32, Temp0, At(key, -table.Keys[0]))
	c.asm.Branch(If(S32, Temp0, AboveEqual, Imm(len(labels))), otherwise)
	c.asm.JumpTable(labels)
}

func (c *Compiler) search(key Reg, keys, targets []int32, otherwise Label) {
	a := c.asm
	if len(keys) <= fewCases {
		for i, k := range keys {
			c.branchTo(If(S32, key, Equal, Imm(k)), int(targets[i]))
		}
		a.Jump(otherwise)
		return
	}
	middle, above := len(keys)/2, a.NewLabel()
	a.Compare(Comparing(S32, key, Imm(keys[middle])))
	c.branchTo(Outcome(Equal), int(targets[middle]))
	a.Branch(Outcome(Greater), above)
	c.search(key, keys[:middle], targets[:middle], otherwise)
	a.Bind(above)
	c.search(key, keys[middle+1:], targets[middle+1:], otherwise)
}

// takeTest consumes the next instruction if it branches on the result of the
// one-byte comparison in, and nothing else can read that result.
func (c *Compiler) takeTest(in *ir.Instr) (cond Cond, target int, ok bool) {
	s := c.scope
	p, at := s.body.Program, s.index+1
	next := s.instruction(at)
	if next.Op < ir.IfEqImm || next.Op > ir.IfLeImm || next.A != in.A || next.B != 0 || s.joinAt[at] != 0 || p.BCI[at] != p.BCI[s.index]+1 {
		return 0, 0, false
	}
	s.index = at
	c.increment(layout.CountersCount)
	return conditions[next.Op-ir.IfEqImm], next.Target(at), true
}

func (c *Compiler) compare(in *ir.Instr) {
	if in.Op != ir.LCmp {
		c.compareFloats(in)
		return
	}
	var operands Comparison
	if value, ok := c.immediate(S64, in.C); ok {
		operands = Comparing(S64, c.use(in.B), Imm(value))
	} else {
		operands = Comparing(S64, c.use(in.B), c.use(in.C))
	}
	if cond, target, ok := c.takeTest(in); ok {
		c.branchTo(Condition{Comparison: operands, Cond: cond}, target)
		return
	}
	r := c.fresh()
	c.asm.ThreeWay(operands, r)
	c.define(in.A, r)
}

// compareFloats relies on NaN comparing as less, which is what the L forms
// want. A G form is the L form with its operands swapped and its result negated.
func (c *Compiler) compareFloats(in *ir.Instr) {
	a, size := c.asm, S32
	if in.Op >= ir.DCmpL {
		size = S64
	}
	x, y := c.useVector(in.B), c.useVector(in.C)
	swapped := in.Op == ir.FCmpG || in.Op == ir.DCmpG
	if swapped {
		x, y = y, x
	}
	if cond, target, ok := c.takeTest(in); ok {
		if swapped {
			cond = cond.Swapped()
		}
		a.BranchFloat(size, x, cond, y, c.to(target))
		return
	}
	r := c.fresh()
	a.ThreeWayFloat(size, r, x, y)
	if swapped {
		a.Unary(Negate, S32, r)
	}
	c.define(in.A, r)
}
