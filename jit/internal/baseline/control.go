package baseline

import (
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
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
	c.asm.Jump(label)
	c.state.reachable = false
}

// arrive binds a join at the current position.
func (c *Compiler) arrive(n int32) {
	j := &c.joins[n]
	if j.backward {
		c.asm.AlignLoop()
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

// overshoot is how far Stack may pass the stack's limit before the check.
const overshoot = 2 << 10

func (c *Compiler) enter() {
	a := c.asm
	a.OpenFrame()
	if c.frameSize <= overshoot {
		a.BinaryImm(Sub, S64, Stack, Imm(c.frameSize))
		c.poll(Stack)
		return
	}
	a.LoadAddress(S64, Temp0, InFrame(-c.frameSize))
	c.poll(Temp0)
	a.Move(S64, Stack, Temp0)
}

func (c *Compiler) poll(bottom Reg) {
	c.slowIf(If(S64, bottom, Below, InContext(layout.ContextLimit)))
}

// loop polls. The interpreter enters after the poll, which it has just made itself.
func (c *Compiler) loop() {
	c.poll(Stack)
	c.countAndReport()
	c.addEntry(int32(c.scope.index))
}

// giveUpAndReenter has the interpreter run one instruction, and come back for the next.
func (c *Compiler) giveUpAndReenter() {
	if c.giveUp(); c.scope.depth == 0 {
		c.state = state{reachable: true}
		c.addEntry(int32(c.scope.index) + 1)
	}
}

// addEntry lets an interpreted frame that is at index go on from here, where no register holds a slot.
func (c *Compiler) addEntry(index int32) {
	a, body := c.asm, c.here()
	c.later(func() {
		c.code.Loops = append(c.code.Loops, frontend.PCEntry{Offset: int32(a.Len()), Index: index})
		a.Move(S64, Frame, Stack)
		a.BinaryImm(Sub, S64, Stack, Imm(c.frameSize))
		a.Jump(body)
	})
}

func (c *Compiler) leave(in *ir.Instr) {
	if m := &c.scope.body.Method; m.Name == "<init>" && m.ClassName != "java/lang/Object" {
		c.asm.Fence(PublishFence) // it may have set final fields
	}
	if c.inline.active {
		c.leaveInlined(in)
		return
	}
	if in.Op != ir.ReturnVoid {
		c.useIn(Temp0, in.A)
	}
	c.asm.Return()
	c.state.reachable = false
}
