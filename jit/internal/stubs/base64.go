package stubs

import (
	"bytes"
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Base64 goes 24 bytes at a time, by shuffles and multiplications (Muła and Lemire, 2018). Shuffles
// also stand in for the tables. What is left goes three bytes at a time.

const (
	base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	// A group is three bytes, or their four digits.
	groupBytes, groupDigits, wideGroups = 3, 4, wideSize / groupDigits

	codecIn, codecCount, codecOut, codecAt, codecTables = RSI, R9, RDI, R8, R11
)

// startCodec takes the arguments (source, start, end, target), and leaves the target's index in R10.
func (w *writer) startCodec() {
	w.args(1, codecIn, R8, codecCount, codecOut, R10)
	w.Sub(S32, codecCount, R8)
	w.span(codecIn, R8, codecCount, oneByte)
	w.Xor(S32, codecAt, codecAt)
}

// chooseTables points codecTables to those of the alphabet that the arguments ask for.
func (w *writer) chooseTables(tables func(alphabet string) []uint8) {
	const isURL = 6
	w.Lea(S64, codecTables, constant(w, tables(base64Letters+"+/")...))
	w.Lea(S64, RAX, constant(w, tables(base64Letters+"-_")...))
	w.Cmp(S32, w.arg(isURL), Imm(0))
	w.Cmov(NotEqual, S64, codecTables, RAX)
}

// encodingTables has what to add to a digit's value, by its range, and then the alphabet.
func encodingTables(alphabet string) []uint8 {
	offsets := make([]uint8, vectorSize)
	for value := range uint8(len(alphabet)) {
		place := max(value, 51) - 51
		if value < 26 {
			place = 13
		}
		offsets[place] = alphabet[value] - value
	}
	return append(offsets, alphabet...)
}

func (w *writer) encodeBase64() {
	const order, evenBits, evenShifts, oddBits, oddShifts, lastLetter, capitals, capitalsPlace, offsets = X3, X4, X5, X6, X7, X8, X9, X10, X11
	w.startCodec()
	w.Mov(S32, RAX, codecCount)
	w.Xor(S32, RDX, RDX)
	w.Mov(S32, RCX, Imm(groupBytes))
	w.Div(S32, RCX)
	w.Test(S32, RDX, RDX)
	w.Jcc(NotZero, w.bailOut)
	w.Imul3(S32, RBX, RAX, Imm(groupDigits))
	w.span(codecOut, R10, RBX, oneByte)
	w.chooseTables(encodingTables)
	w.Vector(VBROADCASTI128, order, X0, constant[uint8](w, 1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10))
	w.Vector(VBROADCASTI128, offsets, X0, At(codecTables, 0))
	w.splat(evenBits, 0x0fc0fc00)
	w.splat(evenShifts, 0x04000040)
	w.splat(oddBits, 0x003f03f0)
	w.splat(oddShifts, 0x01000010)
	w.splat(lastLetter, 51*eachByte)
	w.splat(capitals, 26*eachByte)
	w.splat(capitalsPlace, 13*eachByte)
	here := Indexed(codecIn, codecAt, 1, 0)
	w.Lea(S64, RBX, At(codecCount, -groupDigits)) // the second load reads that much more than it uses
	w.inSteps(codecAt, RBX, wideGroups*groupBytes, func(Label) {
		w.load(X1, here)
		w.Vector(VINSERTI128, X1, X1, here.Plus(wideGroups*groupBytes/2), 1)
		w.Vector(VPSHUFB, X1, X1, order)
		w.Vector(VPAND, X2, X1, evenBits)
		w.Vector(VPMULHUW, X2, X2, evenShifts)
		w.Vector(VPAND, X1, X1, oddBits)
		w.Vector(VPMULLW, X1, X1, oddShifts)
		w.Vector(VPOR, X1, X1, X2)
		w.Vector(VPSUBUSB, X2, X1, lastLetter)
		w.Vector(VPCMPGTB, X0, capitals, X1)
		w.Vector(VPAND, X0, X0, capitalsPlace)
		w.Vector(VPOR, X2, X2, X0)
		w.Vector(VPSHUFB, X2, offsets, X2)
		w.Vector(VPADDB, X1, X1, X2)
		w.Vector(VSTORE, X1, X0, At(codecOut, 0))
		w.Add(S64, codecOut, Imm(wideSize))
	})
	w.Vzeroupper()
	w.inSteps(codecAt, codecCount, groupBytes, func(Label) {
		w.Movzx(S16, RDX, here)
		w.Bswap(S32, RDX)
		w.Movzx(S8, RCX, here.Plus(2))
		w.Shl(S32, RCX, Imm(8))
		w.Or(S32, RDX, RCX)
		for digit := range int32(groupDigits) {
			w.Rol(S32, RDX, Imm(6))
			w.Mov(S32, RCX, RDX)
			w.And(S32, RCX, Imm(63))
			w.Movzx(S8, RCX, Indexed(codecTables, RCX, 1, vectorSize))
			w.Mov(S8, At(codecOut, digit), RCX)
		}
		w.Add(S64, codecOut, Imm(groupDigits))
	})
	w.Ret()
}

// The parts of decodingTables.
const (
	validByLowNibble = iota * vectorSize // a bit for each high nibble that makes a digit with it
	offsetByHighNibble
	lastDigit // in every byte. It is the only one whose high nibble does not give its offset
	digitValues
)

func decodingTables(alphabet string) []uint8 {
	tables := slices.Concat(make([]uint8, lastDigit), bytes.Repeat([]uint8{alphabet[63]}, vectorSize), bytes.Repeat([]uint8{0xff}, 256))
	for value, digit := range slices.Backward([]uint8(alphabet)) {
		tables[validByLowNibble+digit&15] |= 1 << (digit >> 4)
		tables[offsetByHighNibble+digit>>4], tables[digitValues+int(digit)] = uint8(value)-digit, uint8(value)
	}
	return tables
}

// decodeBase64 stops before a group that has anything but digits, or that the target has no room for. The JDK's caller deals with that.
func (w *writer) decodeBase64() {
	const nibbles, valid, bits, offsets, last, lastValue, pairs, quads, order, lanes, zeros = X4, X5, X6, X7, X8, X9, X10, X11, X12, X13, X14
	const start, room = RBX, R12
	w.startCodec()
	w.Mov(S32, room, codecOut)
	w.span(codecOut, R10, Imm(0), oneByte)
	w.Mov(S32, RAX, abi.InObject(room, layout.ArrayLength))
	w.Sub(S32, RAX, R10)
	w.Mov(S32, RCX, Imm(-0x55555555)) // 2³³/3, rounded up
	w.Imul(S64, RAX, RCX)
	w.Shr(S64, RAX, Imm(33))
	w.Lea(S64, room, Scaled(RAX, groupDigits, 0))
	w.Cmp(S64, room, codecCount)
	w.Cmov(Less, S64, codecCount, room)
	w.Mov(S64, start, codecOut)
	w.chooseTables(decodingTables)
	w.Vector(VBROADCASTI128, valid, X0, At(codecTables, validByLowNibble))
	w.Vector(VBROADCASTI128, offsets, X0, At(codecTables, offsetByHighNibble))
	w.Vector(VBROADCASTI128, last, X0, At(codecTables, lastDigit))
	w.Vector(VBROADCASTI128, bits, X0, constant[uint8](w, 1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0))
	w.Vector(VBROADCASTI128, order, X0, constant[uint8](w, 2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, 0, 0, 0, 0))
	w.Vector(VLOAD, lanes, X0, constant[uint32](w, 0, 1, 2, 4, 5, 6, 0, 0))
	w.splat(nibbles, 15*eachByte)
	w.splat(lastValue, 63*eachByte)
	w.splat(pairs, 0x01400140)
	w.splat(quads, 0x00011000)
	w.vector(VPXOR, zeros, zeros, zeros)
	here := Indexed(codecIn, codecAt, 1, 0)
	w.inSteps(codecAt, codecCount, wideSize, func(done Label) {
		w.Vector(VLOAD, X1, X0, here)
		w.ShiftLanes(SHR, X2, X1, 4)
		w.Vector(VPAND, X2, X2, nibbles)
		w.Vector(VPAND, X3, X1, nibbles)
		w.Vector(VPSHUFB, X3, valid, X3)
		w.Vector(VPSHUFB, X0, bits, X2)
		w.Vector(VPAND, X0, X0, X3)
		w.Vector(VPCMPEQB, X0, X0, zeros)
		w.Vector(VPTEST, X0, X0, X0)
		w.Jcc(NotZero, done)
		w.Vector(VPCMPEQB, X3, X1, last)
		w.Vector(VPSHUFB, X2, offsets, X2)
		w.Vector(VPADDB, X1, X1, X2)
		w.Vector(VPBLENDVB, X1, X1, lastValue, uint8(X3)<<4)
		w.Vector(VPMADDUBSW, X1, X1, pairs)
		w.Vector(VPMADDWD, X1, X1, quads)
		w.Vector(VPSHUFB, X1, X1, order)
		w.Vector(VPERMD, X1, lanes, X1)
		w.store(At(codecOut, 0), X1)
		w.Vector(VEXTRACTI128, X1, X0, X1, 1)
		w.vector(VSTOREQ, X1, X0, At(codecOut, vectorSize))
		w.Add(S64, codecOut, Imm(wideGroups*groupBytes))
	})
	w.Vzeroupper()
	w.inSteps(codecAt, codecCount, groupDigits, func(done Label) {
		w.Xor(S32, RDX, RDX)
		for digit := range int32(groupDigits) { // one that is no digit leaves the sign set
			w.Movzx(S8, RCX, here.Plus(digit))
			w.Movsx(S32, S8, RCX, Indexed(codecTables, RCX, 1, digitValues))
			w.Shl(S32, RDX, Imm(6))
			w.Or(S32, RDX, RCX)
		}
		w.Jcc(Sign, done)
		w.Mov(S8, At(codecOut, 2), RDX)
		w.Bswap(S32, RDX)
		w.Shr(S32, RDX, Imm(8))
		w.Mov(S16, At(codecOut, 0), RDX)
		w.Add(S64, codecOut, Imm(groupBytes))
	})
	w.Sub(S64, codecOut, start)
	w.returnInt(codecOut)
}
