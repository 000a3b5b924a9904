package amd64

// VectorOp is a vector instruction: its opcode, opcode map, implied prefix, width and mask.
type VectorOp uint32

// The widths of vectors, in bytes.
const (
	Bytes128 = 16
	Bytes256 = 32
	Bytes512 = 64
)

const (
	in0F        VectorOp = 1 << 8
	in0F38      VectorOp = 2 << 8
	in0F3A      VectorOp = 3 << 8
	with66      VectorOp = 1 << 10
	withF3      VectorOp = 2 << 10
	withF2      VectorOp = 3 << 10
	withW       VectorOp = 1 << 12
	only128     VectorOp = 1 << 13
	with512     VectorOp = 1 << 14
	onlyEVEX    VectorOp = 1 << 15
	quadwords   VectorOp = 1 << 16 // EVEX needs W, and VEX does not
	zeroing     VectorOp = 1 << 17
	opmaskShift          = 18
	opmaskBits  VectorOp = 7 << opmaskShift

	integer   = in0F | with66
	integer38 = in0F38 | with66
)

// The instructions of AVX2. They work on 256 bits, except as noted. A store has its source in dst.
const (
	VLOAD        = in0F | 0x10
	VSTORE       = in0F | 0x11
	VSTOREQ      = integer | only128 | 0xd6
	VMOVDFromGPR = integer | only128 | withW | 0x6e
	VMOVDToGPR   = integer | only128 | withW | 0x7e
	VPBROADCASTD = integer38 | 0x58
	VPBROADCASTQ = integer38 | quadwords | 0x59
	VPMOVSXBD    = integer38 | 0x21
	VPMOVSXWD    = integer38 | 0x23
	VPMOVZXWD    = integer38 | 0x33
	VEXTRACTI128 = in0F3A | with66 | 0x39 // takes an immediate, and has its source in dst
	VPSHUFD      = integer | 0x70         // takes an immediate
	VPACKUSDW    = integer38 | 0x2b
	VPACKUSWB    = integer | 0x67
	VPADDD       = integer | 0xfe
	VPADDQ       = integer | quadwords | 0xd4
	VPSUBD       = integer | 0xfa
	VPSUBQ       = integer | quadwords | 0xfb
	VPMULLD      = integer38 | 0x40
	VPMINSD      = integer38 | 0x39
	VPMAXSD      = integer38 | 0x3d
	VPAND        = integer | 0xdb
	VPOR         = integer | 0xeb
	VPXOR        = integer | 0xef
	VPSLLVD      = integer38 | 0x47
	VPSRLVD      = integer38 | 0x45
	VPSRAVD      = integer38 | 0x46
	VPSLLVQ      = VPSLLVD | withW
	VPSRLVQ      = VPSRLVD | withW
	VCVTDQ2PS    = in0F | 0x5b
	VPADDB       = integer | 0xfc
	VPADDW       = integer | 0xfd
	VPSUBB       = integer | 0xf8
	VPSUBW       = integer | 0xf9
	VPBROADCASTB = integer38 | 0x78
	VPBROADCASTW = integer38 | 0x79
	VPMOVZXBW    = integer38 | 0x30
	VPMOVZXBD    = integer38 | 0x31
	VPCMPEQB     = integer | 0x74
	VPCMPEQW     = integer | 0x75
	VPTEST       = integer38 | 0x17
	VPSHUFB      = integer38              // its opcode is zero
	VPALIGNR     = in0F3A | with66 | 0x0f // takes an immediate
	VROUNDPS     = in0F3A | with66 | 0x08 // takes an immediate
	VPUNPCKLQDQ  = integer | quadwords | 0x6c
	VPUNPCKHQDQ  = integer | quadwords | 0x6d
	VPCLMULQDQ   = in0F3A | with66 | 0x44 // takes an immediate. This and the next four need VAES for more than 128 bits
	VAESENC      = integer38 | 0xdc
	VAESENCLAST  = integer38 | 0xdd
	VAESDEC      = integer38 | 0xde
	VAESDECLAST  = integer38 | 0xdf

	VLOADD         = integer | only128 | 0x6e
	VLOADQ         = in0F | withF3 | only128 | 0x7e
	VSTORED        = integer | only128 | 0x7e
	VPMULLW        = integer | 0xd5
	VPMULUDQ       = integer | quadwords | 0xf4
	VPMADDWD       = integer | 0xf5
	VPMINSB        = integer38 | 0x38
	VPMINSW        = integer | 0xea
	VPMAXSB        = integer38 | 0x3c
	VPMAXSW        = integer | 0xee
	VPABSB         = integer38 | 0x1c // and the next two opcodes are for words and doublewords
	VPANDN         = integer | 0xdf
	VPCMPEQD       = integer | 0x76
	VPCMPEQQ       = integer38 | 0x29
	VPCMPGTB       = integer | 0x64
	VPCMPGTW       = integer | 0x65
	VPCMPGTD       = integer | 0x66
	VPCMPGTQ       = integer38 | 0x37
	VPMOVSXBW      = integer38 | 0x20 // the next five opcodes are BD, BQ, WD, WQ and DQ, and sixteen more extends with zeros
	VPACKSSWB      = integer | 0x63
	VPMOVMSKB      = integer | 0xd7
	VMOVMSKPS      = in0F | 0x50
	VMOVMSKPD      = integer | 0x50
	VPSADBW        = integer | 0xf6
	VPERMD         = integer38 | 0x36
	VPERMILPS      = integer38 | 0x0c
	VPERMQ         = in0F3A | with66 | withW // its opcode is zero; takes an immediate
	VINSERTI128    = in0F3A | with66 | 0x38  // takes an immediate
	VPBLENDVB      = in0F3A | with66 | 0x4c  // takes the mask's register, times 16, as an immediate
	VBLENDVPS      = in0F3A | with66 | 0x4a  // likewise
	VBLENDVPD      = in0F3A | with66 | 0x4b
	VROUNDPD       = in0F3A | with66 | quadwords | 0x09 // takes an immediate
	VFMADD231PS    = integer38 | 0xb8
	VFMADD231PD    = VFMADD231PS | withW
	VCVTDQ2PD      = in0F | withF3 | 0xe6
	VCVTPS2PD      = in0F | 0x5a
	VCVTPD2PS      = integer | quadwords | 0x5a
	VCVTTPS2DQ     = in0F | withF3 | 0x5b
	VMASKLOAD      = integer38 | 0x8c // of doublewords, with the mask in x
	VMASKSTORE     = integer38 | 0x8e
	VPGATHERDD     = integer38 | 0x90 // from a Gathered, with a mask in x that it clears
	VPGATHERDQ     = VPGATHERDD | withW
	VPMADDUBSW     = integer38 | 0x04
	VPMULHUW       = integer | 0xe4
	VPSUBUSB       = integer | 0xd8
	VBROADCASTI128 = integer38 | 0x5a
	VCVTTPD2DQ     = integer | quadwords | 0xe6
)

// CMPS compares, with a Predicate as its immediate, and gives ones or zeros.
const CMPS FloatOp = 0xc2

// The predicates of CMPS. They are false for NaN, and adding NotPredicate gives the opposite.
const (
	EqualPredicate     = 0x00
	LessPredicate      = 0x11
	LessEqualPredicate = 0x12
	UnorderedPredicate = 0x03
	NotPredicate       = 0x04
)

// Scalar returns the AVX form of a scalar operation, which has two sources.
func (op FloatOp) Scalar(s Size) VectorOp {
	if s == S64 {
		return in0F | withF2 | only128 | VectorOp(op)
	}
	return in0F | withF3 | only128 | VectorOp(op)
}

// Shiftx is a shift by a count in any register, which leaves the flags alone. It needs BMI2.
func (a *Assembler) Shiftx(op ShiftOp, s Size, dst, src, count Reg) {
	form := in0F38 | only128 | 0xf7 | [...]VectorOp{SHL: with66, SHR: withF2, SAR: withF3}[op]
	if s == S64 {
		form |= withW
	}
	a.Vector(form, XMM(dst), XMM(count), src)
}

// Deposit is PDEP, which spreads the low bits of src to where mask has ones. It needs BMI2.
func (a *Assembler) Deposit(dst, src Reg, mask Operand) {
	a.Vector(in0F38|withF2|withW|only128|0xf5, XMM(dst), XMM(src), mask)
}

// Extract is PEXT, which does the reverse.
func (a *Assembler) Extract(dst, src Reg, mask Operand) {
	a.Vector(in0F38|withF3|withW|only128|0xf5, XMM(dst), XMM(src), mask)
}

// Gathered is [base + each lane of index*scale + disp].
func Gathered(base Reg, index XMM, scale int, disp int32) Mem {
	m := Indexed(base, RAX, scale, disp)
	m.index = Reg(index)
	return m
}

// shiftForm returns the opcode of a shift of lanes, given that for words.
func shiftForm(op ShiftOp, lane Size, words VectorOp) VectorOp {
	switch {
	case op == ROL && lane == S32:
		return integer | onlyEVEX | (words + 1)
	case (op == ROL || op == SAR) && lane == S64:
		return integer | onlyEVEX | withW | (words + 1)
	case lane == S64:
		return integer | quadwords | (words + 2)
	}
	return integer | (words + VectorOp(lane/4))
}

// ShiftBy shifts each lane of x, which is not a byte, into dst. op is SHL, SHR or SAR. ROL, and SAR of quadwords, need AVX-512.
func (a *Assembler) ShiftBy(op ShiftOp, lane Size, width uint8, dst, x XMM, count uint8) {
	a.Vector(shiftForm(op, lane, 0x71).Of(width), [...]XMM{ROL: 1, SHL: 6, SHR: 2, SAR: 4}[op], dst, x, count)
}

// ShiftByRegister returns the instruction that shifts each lane of x by the count at the bottom of y. op is SHL, SHR or SAR.
func ShiftByRegister(op ShiftOp, lane Size) VectorOp {
	return shiftForm(op, lane, [...]VectorOp{SHL: 0xf1, SHR: 0xd1, SAR: 0xe1}[op])
}

// ShiftBytesDown shifts the low 128 bits of x right by whole bytes.
func (a *Assembler) ShiftBytesDown(dst, x XMM, count uint8) {
	a.Vector(integer|only128|0x73, 3, dst, x, count)
}

// The immediates of VPCLMULQDQ: which half of x is multiplied by which of y.
const (
	LowByLow   = 0x00
	HighByLow  = 0x01
	LowByHigh  = 0x10
	HighByHigh = 0x11
)

// Packed returns the form of a scalar operation that works on a vector of floats or doubles.
func (op FloatOp) Packed(s Size) VectorOp {
	if s == S64 {
		return in0F | with66 | quadwords | VectorOp(op)
	}
	return in0F | VectorOp(op)
}

// Half returns op for the low 128 bits.
func (op VectorOp) Half() VectorOp { return op | only128 }

// Of returns op for the narrowest register that holds so many bytes.
func (op VectorOp) Of(width uint8) VectorOp {
	switch {
	case width < Bytes256 || op&only128 != 0:
		return op | only128
	case width == Bytes512:
		return op | with512
	}
	return op
}

// Vector emits dst = op(x, y). An instruction with one source takes it in y, and X0 for x.
func (a *Assembler) Vector(op VectorOp, dst, x XMM, y Operand, imm ...uint8) {
	const vex3 = 0xc4
	var base, index Reg
	m, inMemory := y.(Mem)
	switch y := y.(type) {
	case Mem:
		base, index = y.base, y.index
	case XMM:
		base = Reg(y)
	default:
		base = as[Reg](y)
	}
	if op.NeedsAVX512() || dst|x|XMM(base) >= X16 {
		a.evex(op, dst, x, base&8 != 0, index&8 != 0 || XMM(base) >= X16)
		if m.disp != 0 { // EVEX would multiply a short one by a size that depends on the instruction
			m = m.Wide()
		}
	} else {
		wide := byte(4)
		if op&only128 != 0 {
			wide = 0
		}
		a.Bytes(vex3, byte(^dst&8<<4)|byte(^index&8<<3|^base&8<<2)|byte(op>>8&3), byte(op&withW>>5)|byte(^x&15<<3)|wide|byte(op>>10&3))
	}
	if a.Bytes(byte(op)); inMemory {
		a.address(byte(dst&7<<3), m, Size(len(imm)))
	} else {
		a.Bytes(0xc0 | byte(dst&7<<3) | byte(base&7))
	}
	a.Bytes(imm...)
}

// Vzeroupper must follow the use of more than 128 bits of a register, or scalar instructions become slow.
func (a *Assembler) Vzeroupper() { a.Bytes(0xc5, 0xf8, 0x77) }

// ShiftLanes shifts each 32 bits of x, into dst. op is SHL, SHR or SAR.
func (a *Assembler) ShiftLanes(op ShiftOp, dst, x XMM, count uint8) {
	a.ShiftBy(op, S32, Bytes256, dst, x, count)
}

// MoveMask gathers the top bits of the low 16 bytes of x.
func (a *Assembler) MoveMask(dst Reg, x XMM) { a.Vector(integer|only128|0xd7, XMM(dst), X0, x) }

// SHAOp is an instruction of the SHA extensions.
type SHAOp uint8

// The instructions, by their encodings. SHA256RNDS2 also reads X0.
const (
	SHA1NEXTE SHAOp = 0xc8 + iota
	SHA1MSG1
	SHA1MSG2
	SHA256RNDS2
	SHA256MSG1
	SHA256MSG2
)

// SHA emits dst = op(dst, src).
func (a *Assembler) SHA(op SHAOp, dst, src XMM) {
	a.modRM(escape0F38|vectorRM|opcode(op), Reg(dst), src)
}

// SHA1Rounds emits four rounds of one of SHA-1's four stages.
func (a *Assembler) SHA1Rounds(dst, src XMM, stage uint8) {
	a.modRMImm(escape0F3A|vectorRM|0xcc, Reg(dst), src, imm8(stage))
}
