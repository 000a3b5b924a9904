package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
)

var (
	aluOps   = [...]ALUOp{masm.Add: ADD, masm.Sub: SUB, masm.And: AND, masm.Or: OR, masm.Xor: XOR}
	shiftOps = [...]ShiftOp{masm.ShiftLeft: SHL, masm.ShiftRight: SAR, masm.ShiftRightUnsigned: SHR, masm.RotateLeft: ROL, masm.RotateRight: ROR}
)

func (m *macroAssembler) Clear(dst masm.Reg) { m.asm.Xor(S32, reg(dst), reg(dst)) }

func (m *macroAssembler) Binary(op masm.BinaryOp, size masm.Size, dst, src masm.Reg) {
	a, s, x, y := &m.asm, Size(size), reg(dst), reg(src)
	switch {
	case op.Shifts():
		a.Shift(shiftOps[op], s, x, y)
	case op == masm.Mul:
		a.Imul(s, x, y)
	case op == masm.Min:
		a.Cmp(s, x, y)
		a.Cmov(Greater, s, x, y)
	case op == masm.Max:
		a.Cmp(s, x, y)
		a.Cmov(Less, s, x, y)
	default:
		a.ALU(aluOps[op], s, x, y)
	}
}

func (m *macroAssembler) BinaryImm(op masm.BinaryOp, size masm.Size, dst masm.Reg, value masm.Imm) {
	switch {
	case op.Shifts():
		m.asm.Shift(shiftOps[op], Size(size), reg(dst), Imm(int32(value)&(size.Bits()-1)))
	case op == masm.Mul:
		m.asm.Imul(Size(size), reg(dst), Imm(value))
	default:
		m.asm.ALU(aluOps[op], Size(size), reg(dst), Imm(value))
	}
}

func (m *macroAssembler) Unary(op masm.UnaryOp, size masm.Size, operand masm.Reg) {
	a, s, r := &m.asm, Size(size), reg(operand)
	switch op {
	case masm.Increment:
		a.Inc(s, r)
	case masm.Negate:
		a.Neg(s, r)
	case masm.Abs:
		a.Mov(s, RAX, r)
		a.Neg(s, r)
		a.Cmov(Sign, s, r, RAX)
	case masm.BitCount:
		a.Popcnt(s, r, r)
	case masm.LeadingZeros: // LZCNT and TZCNT are not on every processor
		a.Mov(S32, RAX, Imm(2*size.Bits()-1))
		a.Bsr(s, r, r)
		a.Cmov(Zero, S32, r, RAX)
		a.Xor(S32, r, Imm(size.Bits()-1))
	case masm.TrailingZeros:
		a.Mov(S32, RAX, Imm(size.Bits()))
		a.Bsf(s, r, r)
		a.Cmov(Zero, S32, r, RAX)
	case masm.ReverseBytes:
		a.Bswap(s, r)
	}
}

func (m *macroAssembler) Divide(want masm.Division, size masm.Size, dst, divisor masm.Reg) {
	a, s := &m.asm, Size(size)
	done := a.NewLabel()
	a.Cmp(s, reg(divisor), Imm(-1))
	a.Jcc(Equal, m.later(func() { // the processor faults on the least integer over -1
		a.Neg(s, RAX)
		a.Xor(S32, RDX, RDX)
		a.Jmp(done)
	}))
	a.Cdq(s)
	a.Idiv(s, reg(divisor))
	a.Bind(done)
	if want == masm.Remainder {
		a.Mov(s, reg(dst), RDX)
	} else {
		a.Mov(s, reg(dst), RAX)
	}
}

func (m *macroAssembler) MultiplyHigh(s masm.Signedness, y masm.Reg) {
	if s == masm.Signed {
		m.asm.ImulWide(S64, reg(y))
	} else {
		m.asm.MulWide(S64, reg(y))
	}
}

func (m *macroAssembler) SignExtend(to, from masm.Size, dst, src masm.Reg) {
	m.asm.Movsx(Size(to), Size(from), reg(dst), reg(src))
}

func (m *macroAssembler) ZeroExtend(from masm.Size, dst, src masm.Reg) {
	m.asm.Movzx(Size(from), reg(dst), reg(src))
}

func (m *macroAssembler) SetIf(c masm.Condition, dst masm.Reg) {
	m.asm.Setcc(m.test(&c), RAX)
	m.asm.Movzx(S8, reg(dst), RAX)
}

func (m *macroAssembler) ThreeWay(c masm.Comparison, dst masm.Reg) {
	a := &m.asm
	m.compare(&c)
	a.Setcc(Greater, RAX)
	a.Setcc(Less, RCX)
	a.Sub(S8, RAX, RCX)
	a.Movsx(S32, S8, reg(dst), RAX)
}
