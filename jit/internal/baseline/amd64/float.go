package amd64

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/jit/internal/baseline/masm"
)

var (
	floatOps  = [...]FloatOp{masm.FloatAdd: ADDS, masm.FloatSub: SUBS, masm.FloatMul: MULS, masm.FloatDiv: DIVS}
	roundings = [...]Rounding{masm.Floor: Down, masm.Ceil: Up, masm.Rint: ToNearestEven}
)

func (m *macroAssembler) BinaryFloat(op masm.FloatOp, size masm.Size, dst, src masm.Reg) {
	m.asm.Float(floatOps[op], Size(size), xmm(dst), xmm(src))
}

func (m *macroAssembler) UnaryFloat(op masm.UnaryFloatOp, size masm.Size, r masm.Reg) {
	a, x := &m.asm, xmm(r)
	switch op {
	case masm.FloatNegate:
		m.loadSignBit(size)
		a.Xorps(x, X0)
	case masm.FloatAbs:
		m.loadSignBit(size)
		a.Orps(x, X0)
		a.Xorps(x, X0)
	case masm.Sqrt:
		a.Sqrts(Size(size), x, x)
	default:
		a.Rounds(Size(size), x, x, roundings[op])
	}
}

// loadSignBit puts negative zero in X0.
func (m *macroAssembler) loadSignBit(size masm.Size) {
	m.asm.Mov(S64, RAX, Imm(uint64(1)<<(size.Bits()-1)))
	m.asm.Movq(X0, RAX)
}

func (m *macroAssembler) MultiplyAdd(size masm.Size, sum, x, y masm.Reg) {
	m.asm.Fmadd231s(Size(size), xmm(sum), xmm(x), xmm(y))
}

// FloatRemainder uses the x87, which only memory connects with the vector registers.
func (m *macroAssembler) FloatRemainder(size masm.Size, dst masm.Reg, x, y, spare int32) {
	a, s := &m.asm, Size(size)
	a.Fld(s, inFrame(y))
	a.Fld(s, inFrame(x))
	step := a.Here()
	a.Fprem()
	a.Fnstsw()
	a.Test(S32, RAX, Imm(PartialRemainder))
	a.Jcc(NotZero, step)
	a.Fstp(s, inFrame(spare))
	a.Fpop()
	a.Movs(s, xmm(dst), inFrame(spare))
}

// cleared zeroes a register for a conversion, which writes only its low part.
func (m *macroAssembler) cleared(r masm.Reg) XMM {
	m.asm.Xorps(xmm(r), xmm(r))
	return xmm(r)
}

func (m *macroAssembler) IntToFloat(to, from masm.Size, dst, src masm.Reg) {
	m.asm.Cvtsi2s(Size(to), Size(from), m.cleared(dst), reg(src))
}

func (m *macroAssembler) FloatToFloat(to masm.Size, dst, src masm.Reg) {
	if to == masm.S64 {
		m.asm.Cvtss2sd(m.cleared(dst), xmm(src))
	} else {
		m.asm.Cvtsd2ss(m.cleared(dst), xmm(src))
	}
}

// FloatToInt corrects the least integer, which the processor gives for NaN and for overflow.
func (m *macroAssembler) FloatToInt(to, from masm.Size, dst, src masm.Reg) {
	a, r, x := &m.asm, reg(dst), xmm(src)
	done := a.NewLabel()
	a.Cvtts2si(Size(to), Size(from), r, x)
	a.Cmp(Size(to), r, Imm(1))
	a.Jcc(Overflow, m.later(func() {
		a.Lea(Size(to), RAX, At(r, -1))
		a.Xor(S32, RCX, RCX)
		a.Xorps(X0, X0)
		a.Ucomis(Size(from), x, X0)
		a.Cmov(Above, Size(to), r, RAX)
		a.Cmov(Parity, Size(to), r, RCX)
		a.Jmp(done)
	}))
	a.Bind(done)
}

func (m *macroAssembler) ThreeWayFloat(size masm.Size, dst, x, y masm.Reg) {
	a := &m.asm
	a.Ucomis(Size(size), xmm(x), xmm(y))
	a.Setcc(Above, RAX)
	a.Movzx(S8, reg(dst), RAX)
	a.ALU(SBB, S32, reg(dst), Imm(0))
}

// floatConds has the conditions that follow Ucomis, for which NaN is Below. It is also Equal, unless Parity rules it out.
var floatConds = [...]Cond{masm.Less: Below, masm.LessEqual: BelowEqual, masm.Greater: Above, masm.GreaterEqual: AboveEqual}

func (m *macroAssembler) BranchFloat(size masm.Size, x masm.Reg, cond masm.Cond, y masm.Reg, to masm.Label) {
	a, target := &m.asm, Label(to)
	a.Ucomis(Size(size), xmm(x), xmm(y))
	switch cond {
	case masm.Equal:
		unordered := a.NewLabel()
		a.JccShort(Parity, unordered)
		a.Jcc(Equal, target)
		a.Bind(unordered)
	case masm.NotEqual:
		a.Jcc(Parity, target)
		a.Jcc(NotEqual, target)
	default:
		a.Jcc(floatConds[cond], target)
	}
}
