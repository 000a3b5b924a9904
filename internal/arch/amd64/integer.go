package amd64

// ALUOp is one of the two-operand operations that share an encoding.
type ALUOp uint8

// The operations, by their encodings.
const (
	ADD ALUOp = iota
	OR
	ADC
	SBB
	AND
	SUB
	XOR
	CMP
)

// ALU emits dst = dst op src.
func (a *Assembler) ALU(op ALUOp, s Size, dst, src Operand) {
	switch from := src.(type) {
	case Reg:
		a.modRM(opcode(op<<3).sized(s), from, dst)
	case Mem:
		a.modRM(opcode(op<<3|2).sized(s), as[Reg](dst), src)
	default:
		if imm := immediateFor(s, src); imm.shrink() {
			a.modRMImm(opcode(0x83).widened(s), Reg(op), dst, imm)
		} else {
			a.modRMImm(opcode(0x80).extended(s), Reg(op), dst, imm)
		}
	}
}

// Add emits dst += src.
func (a *Assembler) Add(s Size, dst, src Operand) { a.ALU(ADD, s, dst, src) }

// Sub emits dst -= src.
func (a *Assembler) Sub(s Size, dst, src Operand) { a.ALU(SUB, s, dst, src) }

// And emits dst &= src.
func (a *Assembler) And(s Size, dst, src Operand) { a.ALU(AND, s, dst, src) }

// Or emits dst |= src.
func (a *Assembler) Or(s Size, dst, src Operand) { a.ALU(OR, s, dst, src) }

// Xor emits dst ^= src.
func (a *Assembler) Xor(s Size, dst, src Operand) { a.ALU(XOR, s, dst, src) }

// Cmp sets the flags from x - y.
func (a *Assembler) Cmp(s Size, x, y Operand) { a.ALU(CMP, s, x, y) }

// Test sets the flags from x & y, where y is a register or an immediate.
func (a *Assembler) Test(s Size, x, y Operand) {
	if r, ok := y.(Reg); ok {
		a.modRM(opcode(0x84).sized(s), r, x)
	} else {
		a.modRMImm(opcode(0xf6).extended(s), 0, x, immediateFor(s, y))
	}
}

// Inc adds 1 to dst, and leaves the carry flag alone.
func (a *Assembler) Inc(s Size, dst Operand) { a.modRM(opcode(0xfe).extended(s), 0, dst) }

// Dec subtracts 1 from dst, and leaves the carry flag alone.
func (a *Assembler) Dec(s Size, dst Operand) { a.modRM(opcode(0xfe).extended(s), 1, dst) }

// Not emits dst = ^dst.
func (a *Assembler) Not(s Size, dst Operand) { a.unary(2, s, dst) }

// Neg emits dst = -dst.
func (a *Assembler) Neg(s Size, dst Operand) { a.unary(3, s, dst) }

// MulWide emits the unsigned RDX:RAX = RAX * src.
func (a *Assembler) MulWide(s Size, src Operand) { a.unary(4, s, src) }

// ImulWide emits the signed RDX:RAX = RAX * src.
func (a *Assembler) ImulWide(s Size, src Operand) { a.unary(5, s, src) }

// Div divides the unsigned RDX:RAX by src: the quotient goes to RAX, the remainder to RDX.
func (a *Assembler) Div(s Size, src Operand) { a.unary(6, s, src) }

// Idiv is the signed Div. It faults on zero, and on the least integer divided by -1.
func (a *Assembler) Idiv(s Size, src Operand) { a.unary(7, s, src) }

func (a *Assembler) unary(extension Reg, s Size, rm Operand) {
	a.modRM(opcode(0xf6).extended(s), extension, rm)
}

// Cdq fills RDX with the sign of RAX. At S64 it is CQO.
func (a *Assembler) Cdq(s Size) { a.head(opcode(0x99).widened(s), 0) }

// Imul emits dst *= src.
func (a *Assembler) Imul(s Size, dst Reg, src Operand) {
	switch src.(type) {
	case Imm, Imm32:
		a.Imul3(s, dst, dst, src)
	default:
		a.modRM((escape0F | 0xaf).widened(s), dst, src)
	}
}

// Imul3 emits dst = src * factor, where factor is an immediate.
func (a *Assembler) Imul3(s Size, dst Reg, src, factor Operand) {
	if imm := immediateFor(s, factor); imm.shrink() {
		a.modRMImm(opcode(0x6b).widened(s), dst, src, imm)
	} else {
		a.modRMImm(opcode(0x69).widened(s), dst, src, imm)
	}
}

// ShiftOp is a shift or a rotation.
type ShiftOp uint8

// The shifts, by their encodings.
const (
	ROL ShiftOp = 0
	ROR ShiftOp = 1
	SHL ShiftOp = 4
	SHR ShiftOp = 5
	SAR ShiftOp = 7
)

// Shift shifts dst by count, which is RCX or an Imm. Like Java, the processor
// uses the count's low five bits, or six at S64.
func (a *Assembler) Shift(op ShiftOp, s Size, dst, count Operand) {
	n, constant := count.(Imm)
	switch {
	case !constant:
		require(as[Reg](count) == RCX)
		a.modRM(opcode(0xd2).extended(s), Reg(op), dst)
	case n == 1:
		a.modRM(opcode(0xd0).extended(s), Reg(op), dst)
	default:
		a.modRMImm(opcode(0xc0).extended(s), Reg(op), dst, imm8(uint8(n)))
	}
}

// Shl shifts dst left.
func (a *Assembler) Shl(s Size, dst, count Operand) { a.Shift(SHL, s, dst, count) }

// Shr shifts dst right, bringing in zeros.
func (a *Assembler) Shr(s Size, dst, count Operand) { a.Shift(SHR, s, dst, count) }

// Sar shifts dst right, keeping its sign.
func (a *Assembler) Sar(s Size, dst, count Operand) { a.Shift(SAR, s, dst, count) }

// Rol rotates dst left.
func (a *Assembler) Rol(s Size, dst, count Operand) { a.Shift(ROL, s, dst, count) }

// Ror rotates dst right.
func (a *Assembler) Ror(s Size, dst, count Operand) { a.Shift(ROR, s, dst, count) }

// Bts copies a bit of dst, numbered by a register or an Imm, to the carry flag, and then sets it.
func (a *Assembler) Bts(s Size, dst, bit Operand) { a.bitTest(5, s, dst, bit) }

// Btr is like Bts, but clears the bit.
func (a *Assembler) Btr(s Size, dst, bit Operand) { a.bitTest(6, s, dst, bit) }

func (a *Assembler) bitTest(extension Reg, s Size, rm, bit Operand) {
	if n, ok := bit.(Imm); ok {
		a.modRMImm((escape0F | 0xba).widened(s), extension, rm, imm8(uint8(n)))
	} else {
		a.modRM((escape0F | 0x83 | opcode(extension)<<3).widened(s), as[Reg](bit), rm)
	}
}

// ShiftDouble shifts dst by SHL or SHR, and fills it from the other end of src.
func (a *Assembler) ShiftDouble(op ShiftOp, dst, src Reg, count uint8) {
	a.modRMImm((escape0F | [...]opcode{SHL: 0xa4, SHR: 0xac}[op]).widened(S64), src, dst, imm8(count))
}

// Bswap reverses the bytes of r, at S32 or S64.
func (a *Assembler) Bswap(s Size, r Reg) {
	require(s >= S32)
	a.inOpcode((escape0F | 0xc8).widened(s), r)
}

// Bsf finds the lowest set bit of src. If there is none it sets Zero.
func (a *Assembler) Bsf(s Size, dst Reg, src Operand) {
	a.modRM((escape0F | 0xbc).widened(s), dst, src)
}

// Bsr finds the highest set bit of src. If there is none it sets Zero.
func (a *Assembler) Bsr(s Size, dst Reg, src Operand) {
	a.modRM((escape0F | 0xbd).widened(s), dst, src)
}

// Popcnt counts the set bits of src. It needs the POPCNT feature.
func (a *Assembler) Popcnt(s Size, dst Reg, src Operand) {
	a.modRM((prefixF3 | escape0F | 0xb8).widened(s), dst, src)
}

// Tzcnt counts the trailing zeros of src. Without BMI1 it runs as Bsf.
func (a *Assembler) Tzcnt(s Size, dst Reg, src Operand) {
	a.modRM((prefixF3 | escape0F | 0xbc).widened(s), dst, src)
}

// Lzcnt counts leading zeros. A processor without it runs Bsr instead.
func (a *Assembler) Lzcnt(s Size, dst Reg, src Operand) {
	a.modRM((prefixF3 | escape0F | 0xbd).widened(s), dst, src)
}
