package amd64

// An opcode is an instruction up to its ModRM byte: the last byte, the escape
// before it, a mandatory prefix, and what it needs of the other prefixes.
type opcode uint32

const (
	escape0F   opcode = 1 << 8
	escape0F3A opcode = escape0F | 1<<9
	escape0F38 opcode = escape0F | 1<<17

	prefix66 opcode = 1 << 10 // also the operand-size prefix
	prefixF2 opcode = 1 << 11
	prefixF3 opcode = 1 << 12

	rexW     opcode = 1 << 13
	byteReg  opcode = 1 << 14 // ModRM.reg names a byte register
	byteRM   opcode = 1 << 15 // ModRM.rm names a byte register
	vectorRM opcode = 1 << 16 // ModRM.rm names a vector register
	hasVEX   opcode = 1 << 18 // AVX has the same instruction
	merging  opcode = 1 << 19 // in which the first source, here the destination, is an operand of its own
)

const badOperands = "BUG: amd64: no instruction takes these operands"

// widened gives op, which has no byte form, an operand size.
func (op opcode) widened(s Size) opcode {
	switch s {
	case S16:
		return op | prefix66
	case S32:
		return op
	case S64:
		return op | rexW
	default:
		panic(badOperands)
	}
}

// sized gives op an operand size. It is the byte form, and the next opcode serves the others.
func (op opcode) sized(s Size) opcode {
	if s == S8 {
		return op | byteReg | byteRM
	}
	return (op + 1).widened(s)
}

// extended is sized for an opcode whose ModRM.reg selects the operation.
func (op opcode) extended(s Size) opcode { return op.sized(s) &^ byteReg }

// Bits of the REX prefix.
const (
	rex  = 0x40
	rexB = 0x41
	rexX = 0x42
	rexR = 0x44
)

// rexFor returns the REX bits that register r needs in the field that `high` extends.
// Without any REX, byte registers 4 to 7 would be AH to BH.
func rexFor(r Reg, high byte, asByte bool) byte {
	switch {
	case r >= R8:
		return high
	case asByte && r >= RSP:
		return rex
	default:
		return 0
	}
}

// head emits the prefixes and the opcode.
func (a *Assembler) head(op opcode, rexBits byte) {
	code := a.code
	if op&prefix66 != 0 {
		code = append(code, 0x66)
	}
	if op&prefixF2 != 0 {
		code = append(code, 0xf2)
	}
	if op&prefixF3 != 0 {
		code = append(code, 0xf3)
	}
	if op&rexW != 0 {
		rexBits |= rex | 8
	}
	if rexBits != 0 {
		code = append(code, rexBits)
	}
	if op&escape0F != 0 {
		code = append(code, 0x0f)
	}
	if op&escape0F3A == escape0F3A {
		code = append(code, 0x3a)
	} else if op&escape0F38 == escape0F38 {
		code = append(code, 0x38)
	}
	code = append(code, byte(op))
	a.code = code
}

// inOpcode emits an instruction whose opcode holds its register.
func (a *Assembler) inOpcode(op opcode, r Reg) {
	a.head(op+opcode(r&7), rexFor(r, rexB, op&byteRM != 0))
}

// modRM emits an instruction with a ModRM byte and no immediate.
func (a *Assembler) modRM(op opcode, reg Reg, rm Operand) { a.modRMImm(op, reg, rm, immediate{}) }

// modRMImm emits an instruction with a ModRM byte. reg may also be an XMM or an opcode extension.
func (a *Assembler) modRMImm(op opcode, reg Reg, rm Operand, imm immediate) {
	if a.VEX && op&hasVEX != 0 {
		a.scalarVEX(op, XMM(reg), rm, imm)
		return
	}
	rexBits := rexFor(reg, rexR, op&byteReg != 0)
	switch rm := rm.(type) {
	case Reg:
		require(op&vectorRM == 0)
		a.head(op, rexBits|rexFor(rm, rexB, op&byteRM != 0))
		a.code = append(a.code, 0xc0|byte(reg&7<<3|rm&7))
	case XMM:
		require(op&vectorRM != 0)
		a.head(op, rexBits|rexFor(Reg(rm), rexB, false))
		a.code = append(a.code, 0xc0|byte(reg&7<<3)|byte(rm&7))
	case Mem:
		a.head(op, rexBits|rexFor(rm.base, rexB, false)|rexFor(rm.index, rexX, false))
		a.address(byte(reg&7<<3), rm, imm.size)
	default:
		panic(badOperands)
	}
	a.immediate(imm)
}

// address emits the ModRM byte, SIB byte and displacement of m. An immediate of immSize follows.
func (a *Assembler) address(regField byte, m Mem, immSize Size) {
	const useSIB, noIndex, noBase = 4, 4 << 3, 5
	if m.label != 0 {
		a.code = append(a.code, regField|noBase)
		a.reference(S32, m.label, int32(immSize)-m.disp)
		return
	}
	mod, dispSize, base := byte(0x80), S32, byte(m.base&7)
	switch {
	case m.form&hasBase == 0:
		mod, base = 0, noBase
	case m.form&wideDisp != 0:
	case m.disp == 0 && base != noBase: // RBP and R13 have no form without a displacement
		mod, dispSize = 0, 0
	case fitsInt8(int64(m.disp)):
		mod, dispSize = 0x40, S8
	}
	switch {
	case m.form&hasIndex != 0:
		a.code = append(a.code, mod|regField|useSIB, byte(m.form&scaleBits)|byte(m.index&7<<3)|base)
	case base == useSIB || m.form&hasBase == 0:
		a.code = append(a.code, mod|regField|useSIB, noIndex|base)
	default:
		a.code = append(a.code, mod|regField|base)
	}
	if m.form&wideDisp != 0 {
		a.dispOffset = len(a.code)
	}
	a.value(dispSize, int64(m.disp))
}

// An immediate is the last field of an instruction. Size 0 means that there is none.
type immediate struct {
	value  int64
	size   Size
	forced bool
}

func imm8(v uint8) immediate { return immediate{value: int64(v), size: S8} }

// immediateFor returns src in the full-width field of an operation of size s.
func immediateFor(s Size, src Operand) immediate {
	switch v := src.(type) {
	case Imm:
		unused := 64 - 8*min(s, S32)
		signed := int64(v) << unused >> unused
		require(signed == int64(v) || s < S64 && uint64(v)>>(8*s) == 0)
		return immediate{value: signed, size: min(s, S32)}
	case Imm32:
		require(s >= S32)
		return immediate{value: int64(v), size: S32, forced: true}
	default:
		panic(badOperands)
	}
}

// shrink narrows a wider i to one sign-extended byte if it can, and reports whether it did.
func (i *immediate) shrink() bool {
	if i.forced || i.size == S8 || !fitsInt8(i.value) {
		return false
	}
	i.size = S8
	return true
}

func (a *Assembler) immediate(i immediate) {
	if i.forced {
		a.immOffset = len(a.code)
	}
	a.value(i.size, i.value)
}

// value emits the low bytes of v.
func (a *Assembler) value(size Size, v int64) {
	switch size {
	case S8:
		a.code = append(a.code, byte(v))
	case S16:
		a.code = append(a.code, byte(v), byte(v>>8))
	case S32:
		a.Word32(uint32(v))
	case S64:
		a.Word64(uint64(v))
	}
}

func require(encodable bool) {
	if !encodable {
		panic(badOperands)
	}
}

// as returns o, which must be a T.
func as[T Reg | XMM | Mem](o Operand) T {
	v, ok := o.(T)
	require(ok)
	return v
}
