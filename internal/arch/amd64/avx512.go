package amd64

// AVX-512 has the instructions of AVX2 for 512 bits, and more for every width. Its encoding, EVEX, also reaches sixteen more
// registers, and can limit an instruction to the lanes that a mask register sets. Assembler.Vector chooses it where it is needed.

// The registers that only EVEX can name. The old encodings never wait for them, so they need no Vzeroupper.
const (
	X16 XMM = 16
	X31 XMM = 31
)

// Opmask is a mask register. One that is an operand is passed as the XMM of that number.
type Opmask uint8

// The mask registers that are used.
const (
	K1 Opmask = 1 + iota
	K2
)

const (
	new38 = integer38 | onlyEVEX
	new3A = in0F3A | with66 | onlyEVEX
)

// The instructions that AVX2 lacks.
const (
	VPMULLQ         = new38 | withW | 0x40
	VPMINSQ         = new38 | withW | 0x39
	VPMAXSQ         = new38 | withW | 0x3d
	VPABSQ          = new38 | withW | 0x1f
	VPSLLVW         = new38 | withW | 0x12
	VPSRLVW         = new38 | withW | 0x10
	VPSRAVW         = new38 | withW | 0x11
	VPSRAVQ         = new38 | withW | 0x46
	VPROLVD         = new38 | 0x15
	VPROLVQ         = VPROLVD | withW
	VPERMB          = new38 | 0x8d         // has the numbers of the lanes in x
	VPMADD52LUQ     = new38 | withW | 0xb4 // adds to dst the low 52 bits of the products of 52 bits
	VPMADD52HUQ     = new38 | withW | 0xb5
	VPTERNLOG       = new3A | 0x25 // takes the truth table for dst, x and y as an immediate
	VALIGNQ         = new3A | withW | 0x03
	VSHUFI128       = new3A | 0x43 // two quarters of x and then two of y, which an immediate numbers
	VEXTRACTI256    = new3A | 0x3b // takes an immediate, and has its source in dst
	VCVTQQ2PD       = in0F | withF3 | withW | onlyEVEX | 0xe6
	VCVTQQ2PS       = in0F | withW | onlyEVEX | 0x5b
	VCVTTPD2QQ      = integer | withW | onlyEVEX | 0x7a
	VPMOVWB         = in0F38 | withF3 | onlyEVEX | 0x30 // has its source in dst. The next five opcodes are DB, QB, DW, QW and QD
	KMOVQFromGPR    = in0F | withF2 | withW | only128 | 0x92
	KMOVQToGPR      = in0F | withF2 | withW | only128 | 0x93
	KXNORW          = in0F | 0x46
	VPBROADCASTQGPR = new38 | withW | 0x7c
)

// Truth tables for VPTERNLOG.
const (
	XorOfThree  = 0x96
	DstChoosesX = 0xca // dst ? x : y
	XChoosesDst = 0xe2 // x ? dst : y
	XChoosesY   = 0xb8 // x ? y : dst
)

// Family is an instruction of AVX-512 that exists for every size of lane: its forms for bytes and for doublewords.
type Family [2]VectorOp

// The families.
var (
	VPCMP      = Family{new3A | 0x3f, new3A | 0x1f} // into a mask register, with a LaneRelation as an immediate
	VPCMPU     = Family{new3A | 0x3e, new3A | 0x1e}
	VPMOVM2    = Family{in0F38 | withF3 | onlyEVEX | 0x28, in0F38 | withF3 | onlyEVEX | 0x38} // lanes of ones from a mask register
	VPMOV2M    = Family{in0F38 | withF3 | onlyEVEX | 0x29, in0F38 | withF3 | onlyEVEX | 0x39} // a mask register from the lanes' signs
	VPOPCNT    = Family{new38 | 0x54, new38 | 0x55}
	VPCOMPRESS = Family{new38 | 0x63, new38 | 0x8b} // has its source in dst
	VPEXPAND   = Family{new38 | 0x62, new38 | 0x89}
	VPERM      = Family{VPERMB, new38 | 0x36}
	VLOADU     = Family{in0F | withF2 | onlyEVEX | 0x6f, in0F | withF3 | onlyEVEX | 0x6f} // for masking
	VSTOREU    = Family{in0F | withF2 | onlyEVEX | 0x7f, in0F | withF3 | onlyEVEX | 0x7f}
)

// The immediates of VPCMP and VPCMPU.
const (
	LanesEqual = iota
	LanesLess
	LanesLessEqual
	_
	LanesNotEqual
	LanesGreaterEqual
	LanesGreater
)

// For returns the instruction for a size of lane.
func (f Family) For(lane Size) VectorOp {
	op := f[0]
	if lane >= S32 {
		op = f[1]
	}
	if lane == S16 || lane == S64 {
		op |= withW
	}
	return op
}

// NeedsAVX512 reports whether op, with its width and mask, is beyond AVX2.
func (op VectorOp) NeedsAVX512() bool { return op&(onlyEVEX|with512|opmaskBits) != 0 }

// Merging returns op for the lanes that k sets. The others keep their values, and their memory is not touched.
func (op VectorOp) Merging(k Opmask) VectorOp { return op | VectorOp(k)<<opmaskShift }

// Zeroing is like Merging, but clears the other lanes.
func (op VectorOp) Zeroing(k Opmask) VectorOp { return op.Merging(k) | zeroing }

// evex emits the prefix. high and extra are the two bits that extend the last operand.
func (a *Assembler) evex(op VectorOp, dst, x XMM, high, extra bool) {
	bit := func(on bool, n uint) byte {
		if on {
			return 1 << n
		}
		return 0
	}
	a.Bytes(0x62,
		bit(dst&8 == 0, 7)|bit(!extra, 6)|bit(!high, 5)|bit(dst < X16, 4)|byte(op>>8&3),
		bit(op&(withW|quadwords) != 0, 7)|byte(^x&15<<3)|1<<2|byte(op>>10&3),
		bit(op&zeroing != 0, 7)|bit(op&with512 != 0, 6)|bit(op&(with512|only128) == 0, 5)|bit(x < X16, 3)|byte(op&opmaskBits>>opmaskShift))
}
