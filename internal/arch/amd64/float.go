package amd64

// Scalar instructions drop their last letter here: Adds is ADDSS at S32 and ADDSD at S64.

// vector starts the opcode of an instruction whose ModRM.rm is an XMM or memory.
const vector = escape0F | vectorRM | hasVEX

// scalar picks the float or the double form of op.
func (op opcode) scalar(s Size) opcode {
	require(s >= S32)
	if s == S32 {
		return op | prefixF3
	}
	return op | prefixF2
}

// scalarVEX emits the AVX form of a scalar instruction.
func (a *Assembler) scalarVEX(op opcode, reg XMM, rm Operand, imm immediate) {
	form, first := VectorOp(byte(op))|in0F|only128, X0
	for _, part := range [...]struct {
		legacy opcode
		vex    VectorOp
	}{{escape0F3A, in0F3A}, {prefix66, with66}, {prefixF3, withF3}, {prefixF2, withF2}, {rexW, withW}} {
		if op&part.legacy == part.legacy {
			form |= part.vex
		}
	}
	if op&merging != 0 {
		first = reg
	}
	if imm.size == 0 {
		a.Vector(form, reg, first, rm)
	} else {
		a.Vector(form, reg, first, rm, uint8(imm.value))
	}
}

// FloatOp is one of the scalar operations that share an encoding.
type FloatOp uint8

// The operations, by their encodings. MINS and MAXS treat NaN and -0 otherwise than Java does.
const (
	SQRTS FloatOp = 0x51
	ADDS  FloatOp = 0x58
	MULS  FloatOp = 0x59
	SUBS  FloatOp = 0x5c
	MINS  FloatOp = 0x5d
	DIVS  FloatOp = 0x5e
	MAXS  FloatOp = 0x5f
)

// Float emits dst = dst op src, or dst = op src for SQRTS.
func (a *Assembler) Float(op FloatOp, s Size, dst XMM, src Operand) {
	a.modRM((vector | merging | opcode(op)).scalar(s), Reg(dst), src)
}

// Adds emits dst += src.
func (a *Assembler) Adds(s Size, dst XMM, src Operand) { a.Float(ADDS, s, dst, src) }

// Muls emits dst *= src.
func (a *Assembler) Muls(s Size, dst XMM, src Operand) { a.Float(MULS, s, dst, src) }

// Sqrts puts the square root of src in dst.
func (a *Assembler) Sqrts(s Size, dst XMM, src Operand) { a.Float(SQRTS, s, dst, src) }

// Fmadd231s emits dst += x * y, rounded once. It needs FMA.
func (a *Assembler) Fmadd231s(s Size, dst, x, y XMM) {
	const vex3, map0F38, notX, implied66 = 0xc4, 2, 0x40, 1
	require(s >= S32)
	a.Bytes(vex3, byte(^dst&8<<4|^y&8<<2)|notX|map0F38, byte(s/S64)<<7|byte(^x&15<<3)|implied66, 0xb9, 0xc0|byte(dst&7<<3|y&7))
}

// Rounding is a direction for Rounds.
type Rounding uint8

// The directions, by their encodings.
const (
	ToNearestEven Rounding = iota
	Down
	Up
	TowardZero
)

// Rounds rounds src to a whole number. It needs SSE4.1.
func (a *Assembler) Rounds(s Size, dst XMM, src Operand, direction Rounding) {
	const quiet = 8 // raise no inexact exception
	require(s >= S32)
	a.modRMImm(prefix66|escape0F3A|vector|merging|0x0a|opcode(s/S64), Reg(dst), src, imm8(uint8(direction)|quiet))
}

// Ucomis compares x with y for the unsigned conditions. A NaN sets Parity, Equal and Below.
func (a *Assembler) Ucomis(s Size, x XMM, y Operand) {
	require(s >= S32)
	op := vector | 0x2e
	if s == S64 {
		op |= prefix66
	}
	a.modRM(op, Reg(x), y)
}

// Cvtsi2s converts an integer of size from to a floating-point number of size to.
// It keeps the rest of dst, so clearing dst first breaks a false dependency.
func (a *Assembler) Cvtsi2s(to, from Size, dst XMM, src Operand) {
	require(from >= S32)
	a.modRM((escape0F | hasVEX | merging | 0x2a).scalar(to).widened(from), Reg(dst), src)
}

// Cvtts2si truncates a floating-point number of size from to an integer of size to.
// NaN and overflow give the least integer.
func (a *Assembler) Cvtts2si(to, from Size, dst Reg, src Operand) {
	require(to >= S32)
	a.modRM((vector | 0x2c).scalar(from).widened(to), dst, src)
}

// Cvtss2sd converts a float to a double.
func (a *Assembler) Cvtss2sd(dst XMM, src Operand) {
	a.modRM(prefixF3|vector|merging|0x5a, Reg(dst), src)
}

// Cvtsd2ss converts a double to a float.
func (a *Assembler) Cvtsd2ss(dst XMM, src Operand) {
	a.modRM(prefixF2|vector|merging|0x5a, Reg(dst), src)
}

// Movs loads or stores a float or a double. Between registers Movaps is faster.
func (a *Assembler) Movs(s Size, dst, src Operand) {
	a.loadOrStore((vector | 0x10).scalar(s), dst, src)
}

// Movups copies 128 bits, at any alignment.
func (a *Assembler) Movups(dst, src Operand) { a.loadOrStore(vector|0x10, dst, src) }

// Movaps copies 128 bits. Memory must be aligned to 16 bytes.
func (a *Assembler) Movaps(dst, src Operand) { a.loadOrStore(vector|0x28, dst, src) }

func (a *Assembler) loadOrStore(load opcode, dst, src Operand) {
	if to, ok := dst.(XMM); ok {
		a.modRM(load, Reg(to), src)
	} else {
		a.modRM(load+1, Reg(as[XMM](src)), dst)
	}
}

// Movd copies bits between an XMM and a general register or memory. At S64 it is MOVQ.
func (a *Assembler) Movd(s Size, dst, src Operand) {
	require(s >= S32)
	if to, ok := dst.(XMM); ok {
		a.modRM((prefix66 | escape0F | hasVEX | 0x6e).widened(s), Reg(to), src)
	} else {
		a.modRM((prefix66 | escape0F | hasVEX | 0x7e).widened(s), Reg(as[XMM](src)), dst)
	}
}

// Movq is Movd at S64.
func (a *Assembler) Movq(dst, src Operand) { a.Movd(S64, dst, src) }

// Andps emits dst &= src, on 128 bits. Memory must be aligned to 16 bytes.
func (a *Assembler) Andps(dst XMM, src Operand) { a.modRM(vector|merging|0x54, Reg(dst), src) }

// Orps emits dst |= src, on 128 bits. Memory must be aligned to 16 bytes.
func (a *Assembler) Orps(dst XMM, src Operand) { a.modRM(vector|merging|0x56, Reg(dst), src) }

// Xorps emits dst ^= src, on 128 bits. Memory must be aligned to 16 bytes.
func (a *Assembler) Xorps(dst XMM, src Operand) { a.modRM(vector|merging|0x57, Reg(dst), src) }

// Ldmxcsr loads the floating-point control and status register.
func (a *Assembler) Ldmxcsr(src Mem) { a.modRM(escape0F|0xae, 2, src) }

// Stmxcsr stores it.
func (a *Assembler) Stmxcsr(dst Mem) { a.modRM(escape0F|0xae, 3, dst) }
