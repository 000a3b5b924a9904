package baseline

import (
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// exit hands the instruction at index to the interpreter.
type exit struct {
	label Label
	index int
	stub  Stub
}

// newExit returns the label of an exit at the current instruction.
func (c *Compiler) newExit(stub Stub) Label {
	label := c.asm.NewLabel()
	c.exits = append(c.exits, exit{label, c.scope.index, stub})
	return label
}

// unresolved is the slow path of an instruction that the interpreter must resolve.
func (c *Compiler) unresolved() Label {
	if c.inline.active {
		return c.bailOut()
	}
	return c.newExit(ExitStale)
}

// slow returns where to jump if the current instruction cannot finish. It must have had no effect.
func (c *Compiler) slow() Label {
	if c.inline.active {
		return c.bailOut()
	}
	if n := len(c.exits); n > 0 && c.exits[n-1].index == c.scope.index && c.exits[n-1].stub != ExitHot {
		return c.exits[n-1].label
	}
	return c.newExit(ExitInterpret)
}

// slowIf takes the slow path if cond holds.
func (c *Compiler) slowIf(cond Condition) { c.asm.Branch(cond, c.slow()) }

// giveUp always takes the slow path.
func (c *Compiler) giveUp() { c.jump(c.slow()) }

// later returns the label of code that emit will write after all the instructions.
func (c *Compiler) later(emit func()) Label {
	label := c.asm.NewLabel()
	c.out.Defer(label, emit)
	return label
}

// detour runs the code that emit writes if cond holds, and then goes on from here.
// Emit is called when all else is compiled, so it must not consult the state.
func (c *Compiler) detour(cond Condition, emit func()) {
	back := c.asm.NewLabel()
	c.asm.Branch(cond, c.later(func() {
		emit()
		c.asm.Jump(back)
	}))
	c.asm.Bind(back)
}

func (c *Compiler) emitColdPaths() {
	for i := 0; i < len(c.out.Cold); i++ { // a path may add others
		path := c.out.Cold[i]
		c.asm.Bind(path.Label)
		path.Emit()
	}
}

func (c *Compiler) emitExits() {
	a := c.asm
	for _, stub := range [...]Stub{ExitInterpret, ExitStale, ExitHot} {
		var shared Label
		for _, e := range c.exits {
			if e.stub != stub {
				continue
			}
			a.Bind(e.label)
			a.MoveConstant(Temp0, uint64(e.index))
			if shared != 0 {
				a.Jump(shared)
				continue
			}
			shared = c.here()
			a.MoveSymbol(Temp2, Symbol{Kind: frontend.BodyID, ID: c.scope.body.ID})
			a.JumpToStub(stub)
		}
	}
}
