package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
)

func (m *macroAssembler) Move(size masm.Size, dst, src masm.Reg) {
	switch {
	case dst.IsVector() && src.IsVector():
		m.asm.Movaps(xmm(dst), xmm(src))
	case dst.IsVector():
		m.asm.Movq(xmm(dst), reg(src))
	case src.IsVector():
		m.asm.Movq(reg(dst), xmm(src))
	default:
		m.asm.Mov(Size(size), reg(dst), reg(src))
	}
}

func (m *macroAssembler) MoveIf(c masm.Condition, size masm.Size, dst, src masm.Reg) {
	m.asm.Cmov(m.test(&c), Size(size), reg(dst), reg(src))
}

func (m *macroAssembler) MoveConstant(dst masm.Reg, value uint64) {
	m.asm.Mov(S64, reg(dst), Imm(value))
}

func (m *macroAssembler) MoveSymbol(dst masm.Reg, s masm.Symbol) {
	m.asm.Mov(S32, reg(dst), Imm32(0))
	m.relocate(m.asm.ImmOffset(), s)
}

func (m *macroAssembler) LoadAddress(size masm.Size, dst masm.Reg, at masm.Address) {
	m.asm.Lea(Size(size), reg(dst), memory(&at))
	m.relocateAddress(&at)
}

func (m *macroAssembler) LoadSlot(dst masm.Reg, slot int32) {
	if dst.IsVector() {
		m.asm.Movs(S64, xmm(dst), inFrame(slot))
	} else {
		m.asm.Mov(S64, reg(dst), inFrame(slot))
	}
}

func (m *macroAssembler) StoreSlot(slot int32, src masm.Reg) {
	if src.IsVector() {
		m.asm.Movs(S64, inFrame(slot), xmm(src))
	} else {
		m.asm.Mov(S64, inFrame(slot), reg(src))
	}
}

func (m *macroAssembler) SetSlot(slot int32, value uint64) {
	if int64(value) == int64(int32(value)) {
		m.asm.Mov(S64, inFrame(slot), Imm(value))
		return
	}
	m.asm.Mov(S64, RAX, Imm(value))
	m.asm.Mov(S64, inFrame(slot), RAX)
}
