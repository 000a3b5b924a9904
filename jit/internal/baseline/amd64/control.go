package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
)

var conds = [...]Cond{
	masm.Equal: Equal, masm.NotEqual: NotEqual,
	masm.Less: Less, masm.GreaterEqual: GreaterEqual, masm.Greater: Greater, masm.LessEqual: LessEqual,
	masm.Below: Below, masm.AboveEqual: AboveEqual, masm.Above: Above, masm.BelowEqual: BelowEqual,
	masm.NoneSet: Zero, masm.AnySet: NotZero,
}

// test sets the flags for c, and returns the condition on them.
func (m *macroAssembler) test(c *masm.Condition) Cond {
	switch {
	case c.Cond != masm.NoneSet && c.Cond != masm.AnySet:
		m.compare(&c.Comparison)
	case c.Form == masm.RegImm:
		m.asm.Test(Size(c.Size), reg(c.X), Imm(c.Imm))
	case c.Form == masm.MemoryImm:
		m.asm.Test(Size(c.Size), memory(&c.At), Imm(c.Imm))
		m.relocateAddress(&c.At)
	default:
		panic("BUG: amd64: a mask must be a constant")
	}
	return conds[c.Cond]
}

func (m *macroAssembler) compare(c *masm.Comparison) {
	a, s := &m.asm, Size(c.Size)
	switch c.Form {
	case masm.Earlier: // the flags are set
	case masm.RegReg:
		a.Cmp(s, reg(c.X), reg(c.Y))
	case masm.RegImm:
		if c.Imm == 0 {
			a.Test(s, reg(c.X), reg(c.X)) // the same flags, in fewer bytes
		} else {
			a.Cmp(s, reg(c.X), Imm(c.Imm))
		}
	case masm.RegMemory:
		a.Cmp(s, reg(c.X), memory(&c.At))
	case masm.MemoryImm:
		a.Cmp(s, memory(&c.At), Imm(c.Imm))
	case masm.MemorySymbol:
		a.Cmp(s, memory(&c.At), Imm32(0))
		m.relocate(a.ImmOffset(), c.Symbol)
	}
	m.relocateAddress(&c.At)
}

func (m *macroAssembler) Compare(c masm.Comparison) { m.compare(&c) }
func (m *macroAssembler) Jump(to masm.Label)        { m.asm.Jmp(Label(to)) }
func (m *macroAssembler) JumpNear(to masm.Label)    { m.asm.JmpShort(Label(to)) }
func (m *macroAssembler) SpinWait()                 { m.asm.Pause() }

func (m *macroAssembler) Branch(c masm.Condition, to masm.Label) { m.asm.Jcc(m.test(&c), Label(to)) }

func (m *macroAssembler) BranchNear(c masm.Condition, to masm.Label) {
	m.asm.JccShort(m.test(&c), Label(to))
}

func (m *macroAssembler) JumpTable(targets []masm.Label) {
	const entrySize = 4
	a := &m.asm
	table := a.NewLabel()
	m.later(func() {
		a.Align(entrySize)
		a.Bind(table)
		for _, target := range targets {
			a.TableEntry(Label(target), table)
		}
	})
	a.Lea(S64, RCX, AtLabel(table))
	a.Movsx(S64, S32, RAX, Indexed(RCX, RAX, entrySize, 0))
	a.Add(S64, RAX, RCX)
	a.Jmp(RAX)
}

func (m *macroAssembler) Call(entry masm.Address) {
	m.asm.Call(memory(&entry))
	m.relocateAddress(&entry)
}

// OpenFrame finds the return word already pushed by CALL.
func (m *macroAssembler) OpenFrame() { m.asm.Mov(S64, abi.Frame, RSP) }

func (m *macroAssembler) Return() {
	m.asm.Mov(S64, RSP, abi.Frame)
	m.asm.Ret()
}
