package amd64

// Operand is a Reg, XMM, Mem, Imm, Imm32, Imm64, Label or Rel32.
// Passing one to an Assembler allocates nothing.
type Operand interface{ operand() }

func (Reg) operand()   {}
func (XMM) operand()   {}
func (Mem) operand()   {}
func (Imm) operand()   {}
func (Imm32) operand() {}
func (Imm64) operand() {}
func (Label) operand() {}
func (Rel32) operand() {}

// Size is the width of an operation, in bytes.
type Size uint8

// The widths, named by their bits. In floating-point operations S32 is float and S64 is double.
const (
	S8  Size = 1
	S16 Size = 2
	S32 Size = 4
	S64 Size = 8
)

// Reg is a general register. The operation's Size picks the part of it to use.
type Reg uint8

// The general registers, by their encodings.
const (
	RAX Reg = iota
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
)

// XMM is a vector register.
type XMM uint8

// The vector registers, by their encodings.
const (
	X0 XMM = iota
	X1
	X2
	X3
	X4
	X5
	X6
	X7
	X8
	X9
	X10
	X11
	X12
	X13
	X14
	X15
)

// Imm is an immediate that gets the shortest encoding. Below S64 it may be
// signed or unsigned. At S64 it must fit in an int32, except in Mov to a register.
type Imm int64

// Imm32 is an immediate that always takes four bytes, which ImmOffset locates.
type Imm32 int32

// Imm64 is an immediate that always takes eight bytes, which ImmOffset locates.
// Only Mov to a register accepts it.
type Imm64 uint64

// Rel32 is a branch target outside the code, as a distance from the end of the
// instruction. ImmOffset locates it, and PatchRel32 fills it in later.
type Rel32 int32

// Mem is a memory operand.
type Mem struct {
	disp        int32
	label       Label // if not zero, the address is relative to RIP
	base, index Reg
	form        memForm
}

// memForm holds the scale's logarithm in its top two bits, as a SIB byte does, and flags below.
type memForm uint8

const (
	hasBase memForm = 1 << iota
	hasIndex
	wideDisp
	scaleBits memForm = 3 << 6
)

// At is [base + disp].
func At(base Reg, disp int32) Mem { return Mem{base: base, disp: disp, form: hasBase} }

// Indexed is [base + index*scale + disp], where scale is 1, 2, 4 or 8.
func Indexed(base, index Reg, scale int, disp int32) Mem {
	m := Scaled(index, scale, disp)
	m.base = base
	m.form |= hasBase
	return m
}

// Scaled is [index*scale + disp], where scale is 1, 2, 4 or 8.
func Scaled(index Reg, scale int, disp int32) Mem {
	if index == RSP {
		panic("BUG: amd64: RSP cannot be an index")
	}
	for log := range memForm(4) {
		if scale == 1<<log {
			return Mem{index: index, disp: disp, form: hasIndex | log<<6}
		}
	}
	panic("BUG: amd64: scale is not 1, 2, 4 or 8")
}

// AtLabel is the memory at l, addressed relative to RIP.
func AtLabel(l Label) Mem {
	if l == 0 {
		panic("BUG: amd64: label was never created")
	}
	return Mem{label: l}
}

// Plus returns the operand n bytes above m.
func (m Mem) Plus(n int32) Mem {
	m.disp += n
	return m
}

// Wide returns m with a displacement that always takes four bytes, which DispOffset locates.
func (m Mem) Wide() Mem {
	m.form |= wideDisp
	return m
}

// Cond is a condition on the flags.
type Cond uint8

// The conditions, by their encodings. Below and Above are unsigned; Less and Greater are signed.
const (
	Overflow Cond = iota
	NoOverflow
	Below
	AboveEqual
	Equal
	NotEqual
	BelowEqual
	Above
	Sign
	NoSign
	Parity // after Ucomis: unordered
	NoParity
	Less
	GreaterEqual
	LessEqual
	Greater

	Zero    = Equal
	NotZero = NotEqual
)

// Not returns the condition that holds when c does not.
func (c Cond) Not() Cond { return c ^ 1 }

// Swapped returns the condition to use when a comparison's operands change places.
func (c Cond) Swapped() Cond {
	switch c {
	case Below, Above, AboveEqual, BelowEqual:
		return c ^ (Below ^ Above)
	case Less, Greater, GreaterEqual, LessEqual:
		return c ^ (Less ^ Greater)
	default:
		return c
	}
}
