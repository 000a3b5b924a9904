package amd64

import (
	"math/bits"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// lookUp emits the searches of classes and strings.
func (m *Machine) lookUp(in *backend.Instr) {
	r := reg(in.Result)
	switch in.Op {
	case backend.IsSubtype:
		m.isSubtype(r, reg(in.Args[0]), reg(in.Args[1]))
	case backend.HasSecondary:
		m.hasSecondary(in)
	case backend.FindInterface:
		done := m.label()
		m.probe(in)
		m.outOfLine(NotEqual, func() {
			m.Xor(S32, r, r)
			m.search(reg(in.Args[0]), in.Args[1], done)
		})
		m.Mov(S32, RAX, abi.InMetadata(RAX, layout.SecondaryTable))
		m.Mov(S32, r, abi.InMetadata(RAX, in.Address.Offset))
		m.bind(done)
	case backend.SelectMethod:
		m.selectMethod(r, reg(in.Args[0]), reg(in.Args[1]))
	case backend.Copy:
		m.copyElements(in)
	default:
		m.mismatch(in)
	}
}

// probe puts in RAX the secondary of a class that is likeliest to be the one wanted, and sets Equal if it is.
func (m *Machine) probe(in *backend.Instr) {
	class := reg(in.Args[0])
	if m.target.Popcnt && in.Aux > 0 {
		m.Mov(S32, RAX, abi.InMetadata(class, layout.ClassSecondaryBits))
		m.Shl(S32, RAX, Imm(32-in.Aux))
		m.Popcnt(S32, RAX, RAX)
		m.Shl(S32, RAX, Imm(3))
		m.Add(S32, RAX, abi.InMetadata(class, layout.ClassSecondaries))
	} else {
		m.Mov(S32, RAX, abi.InMetadata(class, layout.ClassSecondaries))
	}
	m.compareEntry(in.Args[1])
}

func (m *Machine) compareEntry(wanted backend.Operand) {
	if wanted.At != backend.Nowhere {
		m.Cmp(S32, abi.InMetadata(RAX, 0), reg(wanted))
		return
	}
	m.Cmp(S32, abi.InMetadata(RAX, 0), Imm32(0))
	m.relocateMetadata(m.ImmOffset(), wanted.VReg)
}

// search falls through with the entry for wanted in RAX, or else jumps to absent.
func (m *Machine) search(class Reg, wanted backend.Operand, absent Label) {
	m.Mov(S32, RAX, abi.InMetadata(class, layout.ClassSecondaries))
	m.Sub(S32, RAX, Imm(layout.SecondarySize))
	next := m.Here()
	m.Add(S32, RAX, Imm(layout.SecondarySize))
	m.Cmp(S32, abi.InMetadata(RAX, 0), Imm(0))
	m.Jcc(Equal, absent)
	m.compareEntry(wanted)
	m.Jcc(NotEqual, next)
}

// hasSecondary is quick if the answer is yes, as it mostly is for a cast, or once the class's bit has been tested.
func (m *Machine) hasSecondary(in *backend.Instr) {
	r, class, done := reg(in.Result), reg(in.Args[0]), m.label()
	m.probe(in)
	m.outOfLine(NotEqual, func() {
		m.Xor(S32, r, r)
		m.search(class, in.Args[1], done)
	})
	m.Mov(S32, r, Imm(1))
	m.bind(done)
}

func (m *Machine) isSubtype(r, class, super Reg) {
	hard, done := m.label(), m.label()
	m.Mov(S32, RAX, abi.InMetadata(super, layout.ClassDisplayAt))
	m.Test(S32, RAX, RAX)
	m.Jcc(Zero, hard)
	m.Add(S32, RAX, class)
	m.Cmp(S32, super, abi.InMetadata(RAX, 0))
	m.bind(done)
	m.Setcc(Equal, RAX)
	m.Movzx(S8, r, RAX)
	m.later(hard, func() {
		m.aroundStub(func() {
			m.Mov(S32, RAX, class)
			m.Mov(S32, RCX, super)
			m.callStub(abi.IsSubtype)
		})
		m.Jmp(done)
	})
}

func (m *Machine) selectMethod(r, class, method Reg) {
	virtual, absent, done := m.label(), m.label(), m.label()
	m.Mov(S32, r, method)
	m.Mov(S32, RAX, class)
	m.Cmp(S32, abi.InMetadata(method, layout.MethodDispatch), Imm(layout.Virtual))
	m.Jcc(Below, done)
	m.JccShort(Equal, virtual)
	m.Mov(S32, r, abi.InMetadata(method, layout.MethodHolder))
	m.search(class, backend.Operand{At: backend.Location(r)}, absent)
	m.Mov(S32, RAX, abi.InMetadata(RAX, layout.SecondaryTable))
	m.bind(virtual)
	m.Add(S32, RAX, abi.InMetadata(method, layout.MethodTableAt))
	m.Mov(S32, r, abi.InMetadata(RAX, 0))
	m.bind(done)
	m.later(absent, func() {
		m.Xor(S32, r, r)
		m.Jmp(done)
	})
}

// mismatch compares whole words, which the alignment of objects allows.
func (m *Machine) mismatch(in *backend.Instr) {
	const word = 8
	r, x, y, done := reg(in.Result), Reg(in.Temps[0]), Reg(in.Temps[1]), m.label()
	for i, pointer := range [...]Reg{x, y} {
		m.copyTo(pointer, in.Args[i])
		m.Lea(S64, pointer, abi.InObject(pointer, layout.ArrayData-word))
	}
	m.Xor(S32, r, r)
	next := m.Here()
	m.Cmp(S32, r, m.source(in.Args[2]))
	m.JccShort(AboveEqual, done)
	m.Add(S32, r, Imm(word))
	m.Mov(S64, RAX, Indexed(x, r, 1, 0))
	m.Xor(S64, RAX, Indexed(y, r, 1, 0))
	m.Jcc(Zero, next)
	m.Tzcnt(S64, RAX, RAX) // which older processors run as Bsf
	m.Shr(S32, RAX, Imm(3))
	m.Lea(S32, r, Indexed(r, RAX, 1, -word))
	m.bind(done)
}

// shortCopy returns the size of a copy that is short enough, and constant, to need no stub.
func shortCopy(in *backend.Instr) (bytes int32, short bool) {
	const longest = 16
	count := in.Args[4]
	short = in.From != layout.Ref && fitsImmediate(count.VReg) && count.Bits > 0 && count.Bits<<in.From.Shift() <= longest
	return int32(count.Bits << in.From.Shift()), short
}

// copyShort makes one move from each end, which may overlap.
func (m *Machine) copyShort(bytes int32) {
	size := min(Size(1<<(bits.Len32(uint32(bytes))-1)), S64)
	last := bytes - int32(size)
	m.Movzx(size, RCX, At(RSI, 0))
	if last > 0 {
		m.Movzx(size, RDX, At(RSI, last))
		m.Mov(size, At(RDI, last), RDX)
	}
	m.Mov(size, At(RDI, 0), RCX)
}

func (m *Machine) copyElements(in *backend.Instr) {
	unsigned := func(r Reg, arg backend.Operand) {
		m.copyTo(r, arg)
		m.Mov(S32, r, r)
	}
	for i, pointer := range [...]Reg{RSI, RDI} {
		m.copyTo(pointer, in.Args[2*i])
		m.Lea(S64, pointer, abi.InObject(pointer, layout.ArrayData))
		if index := in.Args[2*i+1]; !fitsImmediate(index.VReg) || index.Bits != 0 {
			unsigned(RCX, index)
			m.Lea(S64, pointer, Indexed(pointer, RCX, 1<<in.From.Shift(), 0))
		}
	}
	if bytes, short := shortCopy(in); short {
		m.copyShort(bytes)
		return
	}
	if unsigned(RCX, in.Args[4]); in.From.Shift() != 0 {
		m.Shl(S64, RCX, Imm(in.From.Shift()))
	}
	if in.From == layout.Ref {
		m.Mov(S64, R10, RCX)
		m.callStub(abi.CopyFields)
	} else {
		m.callStub(abi.CopyMemory)
	}
}
