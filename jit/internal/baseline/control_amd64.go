package baseline

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// join is a jump target, with the state that holds on every edge to it.
type join struct {
	label Label
	state state // true of all the jumps so far
	// backward says that jumps may still follow once it is bound. Its state is
	// then only what is true throughout the method.
	backward bool
}

func (c *Compiler) newJoin() int32 {
	c.joins = append(c.joins, join{label: c.asm.NewLabel()})
	return int32(len(c.joins) - 1)
}

// findLoops makes the backward joins, and returns the state at the method's entry.
func (c *Compiler) findLoops() state {
	s := c.scope
	p := s.body.Program
	entry, always := state{reachable: true}, state{reachable: true}
	if !s.body.Method.Static {
		entry.learn(fact{slot: p.Local(0), nonNull: true})
		always = entry
	}
	backward := func(index int) {
		if s.joinAt[index] == 0 {
			s.joinAt[index] = c.newJoin()
		}
	}
	for i := range p.Code {
		switch in := &p.Code[i]; {
		case in.Op == ir.Loop:
			backward(i)
		case in.Op == ir.Switch || in.Op.Branches():
			p.Successors(i, func(next int) {
				if next <= i {
					backward(next)
				}
			})
		case in.A == p.Local(0) && in.Op.Defines():
			always.count = 0
		}
	}
	for i := 1; i < len(c.joins); i++ {
		c.joins[i].state, c.joins[i].backward = always, true
	}
	return entry
}

// toJoin returns the label for a jump that is about to be emitted.
func (c *Compiler) toJoin(n int32) Label {
	j := &c.joins[n]
	if !j.backward {
		j.state.meet(&c.state)
	}
	return j.label
}

// to is toJoin for the instruction at index.
func (c *Compiler) to(index int) Label {
	at := &c.scope.joinAt[index]
	if *at == 0 {
		*at = c.newJoin()
	}
	return c.toJoin(*at)
}

func (c *Compiler) jump(label Label) {
	c.asm.Jmp(label)
	c.state.reachable = false
}

// arrive binds a join at the current position.
func (c *Compiler) arrive(n int32) {
	const loopAlignment = 16
	j := &c.joins[n]
	if j.backward {
		c.asm.Align(loopAlignment)
		c.state = j.state
	} else {
		c.state.meet(&j.state)
	}
	c.asm.Bind(j.label)
}

func (c *Compiler) control(in *ir.Instr) {
	switch in.Op {
	case ir.Enter:
		if !c.inline.active {
			c.enter()
			c.countAndReport()
		}
	case ir.Loop:
		c.loop()
	case ir.Goto:
		c.jump(c.to(in.Target(c.scope.index)))
	case ir.Switch:
		c.switchOn(c.use(in.A), &c.scope.body.Program.Switches[in.C])
	case ir.Throw:
		c.giveUp()
	default:
		c.leave(in)
	}
}

// overshoot is how far RSP may pass the stack's limit before the check.
const overshoot = 2 << 10

func (c *Compiler) enter() {
	a := &c.asm
	a.Mov(S64, abi.Frame, RSP)
	if c.frameSize <= overshoot {
		a.Sub(S64, RSP, Imm(c.frameSize))
		c.poll(RSP)
		return
	}
	a.Lea(S64, RAX, inFrame(-c.frameSize))
	c.poll(RAX)
	a.Mov(S64, RSP, RAX)
}

func (c *Compiler) poll(bottom Reg) {
	c.asm.Cmp(S64, bottom, abi.InContext(layout.ContextLimit))
	c.slowIf(Below)
}

// loop polls. The interpreter enters after the poll, which it has just made itself.
func (c *Compiler) loop() {
	a, index := &c.asm, int32(c.scope.index)
	c.poll(RSP)
	c.countAndReport()
	body := a.Here()
	c.later(func() {
		c.code.Loops = append(c.code.Loops, frontend.PCEntry{Offset: int32(a.Len()), Index: index})
		a.Mov(S64, abi.Frame, RSP)
		a.Sub(S64, RSP, Imm(c.frameSize))
		a.Jmp(body)
	})
}

func (c *Compiler) leave(in *ir.Instr) {
	if c.inline.active {
		c.leaveInlined(in)
		return
	}
	if in.Op != ir.ReturnVoid {
		c.useIn(abi.Result, in.A)
	}
	c.asm.Mov(S64, RSP, abi.Frame)
	c.asm.Ret()
	c.state.reachable = false
}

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
	c.asm.Cmp(S32, c.use(in.A), c.use(in.B))
	c.asm.Jcc(cond, c.to(target))
}

func (c *Compiler) branchOnImmediate(slot int32, cond Cond, value int32, target int) {
	if known, ok := c.immediate(S32, slot); ok {
		if holds(cond, known, value) {
			c.jump(c.to(target))
		}
		return
	}
	if r := c.use(slot); value == 0 {
		c.asm.Test(S32, r, r)
	} else {
		c.asm.Cmp(S32, r, Imm(value))
	}
	c.asm.Jcc(cond, c.to(target))
}

func (c *Compiler) branchOnNull(slot int32, ifNull bool, target int) {
	if c.state.about(slot).nonNull {
		if !ifNull {
			c.jump(c.to(target))
		}
		return
	}
	r := c.use(slot)
	c.asm.Test(S32, r, r)
	cond, f := NotZero, c.state.about(slot)
	if ifNull {
		cond = Zero
	}
	f.nonNull = !ifNull
	c.state.learn(f)
	c.asm.Jcc(cond, c.to(target))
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
	a := &c.asm
	labels := make([]Label, len(table.Targets))
	for i, target := range table.Targets {
		labels[i] = c.to(int(target))
	}
	start := a.NewLabel()
	c.later(func() {
		a.Align(4)
		a.Bind(start)
		for _, label := range labels {
			a.TableEntry(label, start)
		}
	})
	a.Lea(S32, RAX, At(key, -table.Keys[0]))
	a.Cmp(S32, RAX, Imm(len(labels)))
	a.Jcc(AboveEqual, otherwise)
	a.Lea(S64, RCX, AtLabel(start))
	a.Movsx(S64, S32, RAX, Indexed(RCX, RAX, 4, 0))
	a.Add(S64, RAX, RCX)
	a.Jmp(RAX)
}

func (c *Compiler) search(key Reg, keys, targets []int32, otherwise Label) {
	a := &c.asm
	if len(keys) <= fewCases {
		for i, k := range keys {
			a.Cmp(S32, key, Imm(k))
			a.Jcc(Equal, c.to(int(targets[i])))
		}
		a.Jmp(otherwise)
		return
	}
	middle, above := len(keys)/2, a.NewLabel()
	a.Cmp(S32, key, Imm(keys[middle]))
	a.Jcc(Equal, c.to(int(targets[middle])))
	a.Jcc(Greater, above)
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
	if k := c.counterAt(at, layout.CountersCount); k.profile != 0 { // without changing the flags
		c.touch(k, func(m Mem) { c.asm.Mov(S32, RAX, m) })
		c.asm.Lea(S32, RAX, At(RAX, 1))
		c.touch(k, func(m Mem) { c.asm.Mov(S32, m, RAX) })
	}
	return conditions[next.Op-ir.IfEqImm], next.Target(at), true
}

func (c *Compiler) compare(in *ir.Instr) {
	if in.Op != ir.LCmp {
		c.compareFloats(in)
		return
	}
	a := &c.asm
	if value, ok := c.immediate(S64, in.C); ok {
		a.Cmp(S64, c.use(in.B), Imm(value))
	} else {
		a.Cmp(S64, c.use(in.B), c.use(in.C))
	}
	if cond, target, ok := c.takeTest(in); ok {
		a.Jcc(cond, c.to(target))
		return
	}
	r := c.fresh()
	a.Setcc(Greater, RAX)
	a.Setcc(Less, RCX)
	a.Sub(S8, RAX, RCX)
	a.Movsx(S32, S8, r, RAX)
	c.define(in.A, r)
}

// compareFloats relies on NaN comparing as Below, which is what the L forms
// want. A G form is the L form with its operands swapped and its result negated.
func (c *Compiler) compareFloats(in *ir.Instr) {
	a, size := &c.asm, S32
	if in.Op >= ir.DCmpL {
		size = S64
	}
	x, y := c.useVector(in.B), c.useVector(in.C)
	swapped := in.Op == ir.FCmpG || in.Op == ir.DCmpG
	if swapped {
		x, y = y, x
	}
	a.Ucomis(size, x, y)
	cond, target, ok := c.takeTest(in)
	if !ok {
		r := c.fresh()
		a.Setcc(Above, RAX)
		a.Movzx(S8, r, RAX)
		a.ALU(SBB, S32, r, Imm(0))
		if swapped {
			a.Neg(S32, r)
		}
		c.define(in.A, r)
		return
	}
	if swapped {
		cond = cond.Swapped()
	}
	switch label := c.to(target); cond {
	case Equal:
		unordered := a.NewLabel()
		a.JccShort(Parity, unordered)
		a.Jcc(Equal, label)
		a.Bind(unordered)
	case NotEqual:
		a.Jcc(Parity, label)
		a.Jcc(NotEqual, label)
	case Less:
		a.Jcc(Below, label)
	case LessEqual:
		a.Jcc(BelowEqual, label)
	case Greater:
		a.Jcc(Above, label)
	default:
		a.Jcc(AboveEqual, label)
	}
}
