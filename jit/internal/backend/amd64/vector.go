package amd64

import (
	"math"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// Vectors need AVX2. One of fewer than 16 bytes lies at the bottom of a register, and the rest is unspecified.
// With AVX-512 they can have 64 bytes, and there are more operations for every width: avx512.go has those.

// laneOps gives an operation for lanes of 1, 2, 4 and 8 bytes, or 0.
type laneOps [4]VectorOp

var (
	integerOps = [backend.OpCount]laneOps{
		backend.Add: {VPADDB, VPADDW, VPADDD, VPADDQ}, backend.Sub: {VPSUBB, VPSUBW, VPSUBD, VPSUBQ}, backend.Mul: {0, VPMULLW, VPMULLD, VPMULLQ},
		backend.Min: {VPMINSB, VPMINSW, VPMINSD, VPMINSQ}, backend.Max: {VPMAXSB, VPMAXSW, VPMAXSD, VPMAXSQ},
		backend.And: {VPAND, VPAND, VPAND, VPAND}, backend.Or: {VPOR, VPOR, VPOR, VPOR}, backend.Xor: {VPXOR, VPXOR, VPXOR, VPXOR},
		backend.Shl: {0, VPSLLVW, VPSLLVD, VPSLLVQ}, backend.Shr: {0, VPSRAVW, VPSRAVD, VPSRAVQ}, backend.Ushr: {0, VPSRLVW, VPSRLVD, VPSRLVQ},
		backend.Rol: {0, 0, VPROLVD, VPROLVQ}, backend.Abs: {VPABSB, VPABSB + 1, VPABSB + 2, VPABSQ},
	}
	equalLanes   = laneOps{VPCMPEQB, VPCMPEQW, VPCMPEQD, VPCMPEQQ}
	greaterLanes = laneOps{VPCMPGTB, VPCMPGTW, VPCMPGTD, VPCMPGTQ}
	broadcasts   = laneOps{VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ}
)

func isFloat(lane layout.Kind) bool { return lane == layout.Float || lane == layout.Double }

// VectorWidth implements backend.ISA.
func (m *Machine) VectorWidth() uint8 {
	return m.target.VectorBytes()
}

// hasForIntegers reports whether one instruction does op on such lanes.
func (m *Machine) hasForIntegers(op backend.Op, lane layout.Kind) bool {
	form := integerOps[op][lane.Shift()]
	return form != 0 && (m.target.AVX512 || !form.NeedsAVX512())
}

// HasVector implements backend.ISA.
func (m *Machine) HasVector(op backend.Op, lane, from layout.Kind, width uint8) bool {
	const least = 4
	if width > m.VectorWidth() || width < least && (op == backend.Load || op == backend.Store) {
		return false
	}
	switch op {
	case backend.Load, backend.Store, backend.Broadcast, backend.LaneTest, backend.Blend, backend.MaskBits, backend.ShiftDown,
		backend.FirstLane, backend.LaneNumber, backend.Bits, backend.Add, backend.Sub, backend.And, backend.Or, backend.Xor:
		return true
	case backend.Mul:
		return lane != layout.Byte
	case backend.Min, backend.Max, backend.Abs:
		return isFloat(lane) || m.hasForIntegers(op, lane)
	case backend.Rol:
		return m.hasForIntegers(op, lane)
	case backend.Div, backend.Sqrt, backend.Round, backend.Neg:
		return isFloat(lane)
	case backend.FMA:
		return isFloat(lane) && m.target.FMA
	case backend.Shl, backend.Shr, backend.Ushr:
		return m.hasForIntegers(op, lane) || lane.Shift() == 1 && from != backend.Vector
	case backend.BitCount, backend.ReverseBytes:
		return !isFloat(lane)
	case backend.LoadMasked, backend.Compress, backend.Gather:
		return width >= Bytes128 && (lane.Shift() >= 2 || m.target.AVX512 && op != backend.Gather)
	case backend.Permute:
		return lane.Shift() == 2 || lane.Shift() == 0 || m.target.AVX512 && (lane.Shift() == 1 || width >= Bytes256)
	case backend.Convert:
		return isFloat(lane) == isFloat(from) || lane == layout.Int || from == layout.Int || m.target.AVX512
	}
	return false
}

func constrainVector(in *backend.Instr) {
	switch in.Op {
	case backend.Shl, backend.Shr, backend.Ushr, backend.Rol, backend.Broadcast:
		if last := &in.Args[len(in.Args)-1]; last.Form == backend.Constant {
			last.Use = backend.Anywhere
		}
	case backend.Compress:
		in.Needs[backend.GeneralFile] = 1
	case backend.BitCount, backend.Permute, backend.Gather:
		in.Result.Use = backend.Apart
	}
}

// packed emits an instruction on vectors of a width.
func (m *Machine) packed(op VectorOp, width uint8, dst, x XMM, y Operand, imm ...uint8) {
	m.Vector(op.Of(width), dst, x, y, imm...)
}

func (m *Machine) loadVector(to XMM, from Mem, width uint8) {
	m.packed([...]VectorOp{VLOADD, VLOADQ, VLOAD}[min(width/8, 2)], width, to, X0, from)
}

func (m *Machine) storeVector(to Mem, x XMM, width uint8) {
	m.packed([...]VectorOp{VSTORED, VSTOREQ, VSTORE}[min(width/8, 2)], width, x, X0, to)
}

// vectorInstr writes one instruction of the IR, which may take several of the processor's.
type vectorInstr struct {
	*Machine
	*backend.Instr
	size    Size // of a lane
	r, x, y XMM
}

func (v vectorInstr) op(op VectorOp, dst, x XMM, y Operand, imm ...uint8) {
	v.packed(op, v.Width, dst, x, y, imm...)
}

func (v vectorInstr) shiftBy(op ShiftOp, size Size, dst, x XMM, count uint8) {
	v.ShiftBy(op, size, v.Width, dst, x, count)
}

func (m *Machine) vector(in *backend.Instr) {
	v := vectorInstr{Machine: m, Instr: in, size: sizeOf(in.Kind), r: xmm(in.Result)}
	if len(in.Args) > 0 {
		v.x, v.y = xmm(in.Args[0]), xmm(in.Args[min(len(in.Args)-1, 1)])
	}
	switch op := in.Op; {
	case m.target.AVX512 && v.withAVX512():
	case op >= backend.Convert:
		v.rearranging()
	case op >= backend.Shl && op <= backend.Rol:
		v.shift()
	case isFloat(in.Kind) && (op < backend.And || op > backend.Xor):
		v.floats()
	case op == backend.Mul && !m.hasForIntegers(op, in.Kind):
		v.multiplyLongs()
	case op == backend.Abs:
		v.op(integerOps[op][in.Kind.Shift()], v.r, X0, v.x)
	default:
		v.op(integerOps[op][in.Kind.Shift()], v.r, v.x, v.y)
	}
}

func (v vectorInstr) shift() {
	switch count := v.Args[1]; {
	case count.Kind == backend.Vector:
		v.op(integerOps[v.Op][v.Kind.Shift()], v.r, v.x, v.y)
	case count.Form == backend.Constant:
		v.shiftBy(shiftOps[v.Op], v.size, v.r, v.x, uint8(count.Bits))
	case v.Op == backend.Rol:
		v.Movd(S32, X0, reg(count))
		v.op(broadcasts[v.Kind.Shift()], X0, X0, X0)
		v.op(integerOps[v.Op][v.Kind.Shift()], v.r, v.x, X0)
	default:
		v.Movd(S32, X0, reg(count))
		v.op(ShiftByRegister(shiftOps[v.Op], v.size), v.r, v.x, X0)
	}
}

// multiplyLongs adds up the products of the halves.
func (v vectorInstr) multiplyLongs() {
	v.shiftBy(SHR, S64, X0, v.x, 32)
	v.op(VPMULUDQ, X0, X0, v.y)
	v.shiftBy(SHR, S64, X15, v.y, 32)
	v.op(VPMULUDQ, X15, X15, v.x)
	v.op(VPADDQ, X0, X0, X15)
	v.shiftBy(SHL, S64, X0, X0, 32)
	v.op(VPMULUDQ, v.r, v.x, v.y)
	v.op(VPADDQ, v.r, v.r, X0)
}

func (v vectorInstr) floats() {
	sign, wide := uint64(1)<<(8*v.size-1), v.size/S64
	switch v.Op {
	case backend.Neg:
		v.op(VPXOR, v.r, v.x, v.literal(v.size, sign))
	case backend.Abs:
		v.op(VPAND, v.r, v.x, v.literal(v.size, sign-1))
	case backend.Sqrt:
		v.op(SQRTS.Packed(v.size), v.r, X0, v.x)
	case backend.Round:
		const quiet = 8
		v.op([...]VectorOp{VROUNDPS, VROUNDPD}[wide], v.r, X0, v.x, uint8(v.Aux)|quiet)
	case backend.FMA:
		v.accumulating(v.Instr, func(sum XMM) { v.op([...]VectorOp{VFMADD231PS, VFMADD231PD}[wide], sum, v.x, v.y) })
	case backend.Min, backend.Max:
		// The processor gives its second operand for NaN and for zeros, so both orders are combined.
		choose, combine := MINS, VPOR
		if v.Op == backend.Max {
			choose, combine = MAXS, VPAND
		}
		v.op(choose.Packed(v.size), X0, v.x, v.y)
		v.op(choose.Packed(v.size), X15, v.y, v.x)
		v.op(combine, X0, X0, X15)
		v.compareLanes(CMPS.Packed(v.size), v.size, v.Width, X15, v.x, v.y, UnorderedPredicate)
		v.op(ADDS.Packed(v.size), v.r, v.x, v.y)
		v.blend(X15, v.r, X0)
	default:
		v.op(floatOps[v.Op].Packed(v.size), v.r, v.x, v.y)
	}
}

// rearranging emits the operations from Convert on.
func (v vectorInstr) rearranging() {
	switch v.Op {
	case backend.Convert:
		v.convert()
	case backend.Bits:
		if from := v.Args[0].Width; from >= v.Width {
			v.op(VLOAD, v.r, X0, v.x)
		} else {
			v.packed(VPAND, from, v.r, v.x, v.lanes(S8, func(n int) uint64 { return uint64(n-int(from)) >> 8 }))
		}
	case backend.BitCount:
		v.countBits()
	case backend.Broadcast:
		v.broadcast()
	case backend.LaneTest:
		v.test()
	case backend.Blend:
		v.blend(v.x, v.y, xmm(v.Args[2]))
	case backend.MaskBits:
		v.maskBits(reg(v.Result))
	case backend.ShiftDown:
		switch v.Aux {
		case Bytes256:
			v.packed(VEXTRACTI256, Bytes512, v.x, X0, v.r, 1)
		case Bytes128:
			v.Vector(VEXTRACTI128, v.x, X0, v.r, 1)
		default:
			v.ShiftBytesDown(v.r, v.x, uint8(v.Aux))
		}
	case backend.FirstLane:
		if v.Result.IsFloat() {
			v.Movaps(v.r, v.x)
		} else if v.Movd(max(v.size, S32), reg(v.Result), v.x); v.size < S32 {
			v.extend(reg(v.Result), reg(v.Result), v.Kind)
		}
	case backend.Permute:
		v.permute()
	case backend.ReverseBytes:
		v.op(VPSHUFB, v.r, v.x, v.lanes(S8, func(n int) uint64 { return uint64(n%Bytes128 ^ int(v.size-1)) }))
	case backend.Compress:
		v.compress()
	case backend.Gather:
		v.Lea(S64, RAX, abi.InObject(reg(v.Args[0]), 0))
		gather := [...]VectorOp{VPGATHERDD, VPGATHERDQ}[v.size/S64]
		if v.Width == Bytes512 {
			v.Vector(KXNORW, XMM(K1), X0, X0)
			gather = gather.Merging(K1)
		} else {
			v.op(VPCMPEQB, X0, X0, X0)
		}
		v.Xorps(v.r, v.r) // or it would wait for the register's last value
		v.op(gather, v.r, X0, Gathered(RAX, v.y, int(v.size), layout.ArrayData))
	default:
		v.op(VLOAD, v.r, X0, v.lanes(v.size, func(n int) uint64 { return uint64(n) }))
	}
}

func (v vectorInstr) broadcast() {
	switch x := v.Args[0]; {
	case x.Is(0):
		v.Xorps(v.r, v.r)
	case x.Form == backend.Constant:
		v.op(VLOAD, v.r, X0, v.literal(v.size, uint64(x.Bits)))
	case x.IsFloat():
		v.op(broadcasts[v.Kind.Shift()], v.r, X0, v.x)
	default:
		v.Movd(S64, X0, reg(x))
		v.op(broadcasts[v.Kind.Shift()], v.r, X0, X0)
	}
}

// blend leaves in the result the lanes of yes where the mask has ones, and of no elsewhere.
func (v vectorInstr) blend(mask, yes, no XMM) {
	switch {
	case v.Width < Bytes512:
		v.op(VPBLENDVB, v.r, no, yes, uint8(mask)<<4)
	case v.r == yes:
		v.op(VPTERNLOG, v.r, mask, no, XChoosesDst)
	case v.r == no:
		v.op(VPTERNLOG, v.r, mask, yes, XChoosesY)
	default:
		if v.r != mask {
			v.op(VLOAD, v.r, X0, mask)
		}
		v.op(VPTERNLOG, v.r, yes, no, DstChoosesX)
	}
}

// compareLanes emits a comparison that gives ones or zeros. One of 512 bits gives a mask register first.
func (m *Machine) compareLanes(compare VectorOp, lane Size, width uint8, r, x XMM, y Operand, predicate uint8) {
	if width < Bytes512 {
		m.packed(compare, width, r, x, y, predicate)
		return
	}
	m.packed(compare, width, XMM(K1), x, y, predicate)
	m.packed(VPMOVM2.For(lane), width, r, X0, XMM(K1))
}

// testFloats is compareLanes for a test of floats. A scalar comparison has a width of 0.
func (m *Machine) testFloats(compare VectorOp, lane Size, width uint8, r, x, y XMM, t backend.Test) {
	const orderedNotEqual = 0x0c
	var opposite uint8
	if t.Unordered {
		t, opposite = t.Not(), NotPredicate
	}
	if t.Relation == backend.Greater || t.Relation == backend.GreaterEqual {
		t, x, y = t.Swapped(), y, x
	}
	predicates := [...]uint8{backend.Equal: EqualPredicate, backend.NotEqual: orderedNotEqual, backend.Less: LessPredicate, backend.LessEqual: LessEqualPredicate}
	m.compareLanes(compare, lane, width, r, x, y, predicates[t.Relation]^opposite)
}

func (v vectorInstr) test() {
	x, y, relation := v.x, v.y, v.Test.Relation
	if isFloat(v.Kind) {
		v.testFloats(CMPS.Packed(v.size), v.size, v.Width, v.r, x, y, v.Test)
		return
	}
	if relation >= backend.Below {
		sign := v.literal(v.size, 1<<(8*v.size-1))
		v.op(VPXOR, X0, x, sign)
		v.op(VPXOR, X15, y, sign)
		x, y, relation = X0, X15, relation-backend.Below+backend.Less
	}
	switch relation &^ 1 {
	case backend.Equal:
		v.op(equalLanes[v.Kind.Shift()], v.r, x, y)
	case backend.Less:
		v.op(greaterLanes[v.Kind.Shift()], v.r, y, x)
	default:
		v.op(greaterLanes[v.Kind.Shift()], v.r, x, y)
	}
	if relation&1 != 0 {
		v.op(VPXOR, v.r, v.r, v.literal(S8, math.MaxUint8))
	}
}

func (v vectorInstr) maskBits(r Reg) {
	switch {
	case v.Width == Bytes512:
		v.toOpmask(v.Instr, v.x)
		v.Vector(KMOVQToGPR, XMM(r), X0, XMM(K1))
	case v.size == S16:
		v.Vector(VEXTRACTI128, v.x, X0, X0, 1)
		v.Vector(VPACKSSWB.Half(), X0, v.x, X0)
		v.MoveMask(r, X0)
	default:
		v.op(laneOps{VPMOVMSKB, 0, VMOVMSKPS, VMOVMSKPD}[v.Kind.Shift()], XMM(r), X0, v.x)
	}
	if v.Width < Bytes128 || v.Width == Bytes128 && v.size == S16 {
		v.And(S32, r, Imm(1<<(v.Width>>v.Kind.Shift())-1))
	}
}

// countBits looks up each half of each byte, and then adds up the bytes of each lane.
func (v vectorInstr) countBits() {
	const counts = 0x4332_3221_3221_2110
	low := v.literal(S8, 0x0f)
	v.op(VLOAD, v.r, X0, v.lanes(S8, func(n int) uint64 { return counts >> (n % 16 * 4) & 0xf }))
	v.shiftBy(SHR, S16, X0, v.x, 4)
	v.op(VPAND, X0, X0, low)
	v.op(VPAND, X15, v.x, low)
	v.op(VPSHUFB, X0, v.r, X0)
	v.op(VPSHUFB, X15, v.r, X15)
	v.op(VPADDB, v.r, X0, X15)
	switch v.size {
	case S16, S32:
		v.op(VPMULLW, v.r, v.r, v.literal(S8, 1))
		if v.shiftBy(SHR, S16, v.r, v.r, 8); v.size == S32 {
			v.op(VPMADDWD, v.r, v.r, v.literal(S16, 1))
		}
	case S64:
		v.op(VPSADBW, v.r, v.r, v.literal(S8, 0))
	}
}

func (v vectorInstr) permute() {
	const lowHalves, highHalves = 0x44, 0xee
	v.op(VPAND, X0, v.y, v.literal(v.size, uint64(v.Width>>v.Kind.Shift()-1)))
	switch {
	case v.size == S32 && v.Width < Bytes256:
		v.op(VPERMILPS, v.r, v.x, X0)
	case v.size == S32:
		v.op(VPERMD, v.r, X0, v.x)
	case v.size == S8 && v.Width < Bytes256:
		v.op(VPSHUFB, v.r, v.x, X0)
	case v.target.AVX512:
		v.op(VPERM.For(v.size), v.r, X0, v.x)
	default: // bytes are shuffled only within halves
		v.op(VPERMQ, v.r, X0, v.x, lowHalves)
		v.op(VPERMQ, X15, X0, v.x, highHalves)
		v.op(VPSHUFB, v.r, v.r, X0)
		v.op(VPSHUFB, X15, X15, X0)
		v.shiftBy(SHL, S16, X0, X0, 3)
		v.op(VPBLENDVB, v.r, v.r, X15, uint8(X0)<<4)
	}
}

// compress works on doublewords. It spreads the mask's bits to bytes, and has PEXT or PDEP move the lanes' numbers
// by those. Each number has its top bit set, so the lanes that get none can be cleared.
func (v vectorInstr) compress() {
	const eachByte, numbers = 0x0101010101010101, 0x8786858483828180
	bits := Reg(v.Temps[0])
	v.op(VMOVMSKPS, XMM(bits), X0, v.y)
	v.Deposit(bits, bits, v.literal(S64, eachByte))
	v.Imul3(S64, bits, bits, Imm(math.MaxUint8))
	if v.Mov(S64, RAX, Imm64(numbers)); v.Aux == 0 {
		v.Extract(RAX, RAX, bits)
	} else {
		v.Deposit(RAX, RAX, bits)
	}
	v.Movd(S64, X0, RAX)
	v.widen(X0, X0, layout.Byte, layout.Int, v.Width)
	if v.Width == Bytes256 {
		v.op(VPERMD, v.r, X0, v.x)
	} else {
		v.op(VPERMILPS, v.r, v.x, X0)
	}
	v.shiftBy(SAR, S32, X0, X0, 31)
	v.op(VPAND, v.r, v.r, X0)
}

// widen extends lanes of integers, in a register or in memory, to a result of that width.
func (m *Machine) widen(r XMM, x Operand, from, to layout.Kind, width uint8) {
	const zeroExtending = 0x10
	op := VPMOVSXBW + [...]VectorOp{0, 3, 5}[from.Shift()] + VectorOp(to.Shift()-from.Shift()-1)
	if from == layout.Char || from == layout.Boolean {
		op += zeroExtending
	}
	m.packed(op, width, r, X0, x)
}

func (v vectorInstr) convert() {
	from, source := v.From, v.Args[0].Width
	switch {
	case !isFloat(from) && !isFloat(v.Kind) && from.Shift() < v.Kind.Shift():
		v.widen(v.r, v.x, from, v.Kind, v.Width)
	case !isFloat(from) && !isFloat(v.Kind):
		v.cut(sizeOf(from), source)
	case from == layout.Int:
		v.op([...]VectorOp{VCVTDQ2PS, VCVTDQ2PD}[v.size/S64], v.r, X0, v.x)
	case from == layout.Long:
		v.packed([...]VectorOp{VCVTQQ2PS, VCVTQQ2PD}[v.size/S64], source, v.r, X0, v.x)
	case v.Kind == layout.Double:
		v.op(VCVTPS2PD, v.r, X0, v.x)
	case v.Kind == layout.Float:
		v.packed(VCVTPD2PS, source, v.r, X0, v.x)
	case v.Kind == layout.Long && from == layout.Float:
		v.op(VCVTPS2PD, v.r, X0, v.x)
		v.truncate(VCVTTPD2QQ, v.r, math.Float64bits(1<<63))
	case v.Kind == layout.Long:
		v.truncate(VCVTTPD2QQ, v.x, math.Float64bits(1<<63))
	case from == layout.Float:
		v.truncate(VCVTTPS2DQ, v.x, uint64(math.Float32bits(1<<31)))
	default:
		v.compareLanes(CMPS.Packed(S64), S64, source, X0, v.x, v.x, EqualPredicate)
		v.packed(VPAND, source, X0, X0, v.x)
		v.packed(MINS.Packed(S64), source, X0, X0, v.literal(S64, math.Float64bits(math.MaxInt32)))
		v.packed(VCVTTPD2DQ, source, v.r, X0, X0)
	}
}

// truncate converts floats to integers of their size. The processor gives the least integer for NaN, and from tooLarge on.
func (v vectorInstr) truncate(convert VectorOp, x XMM, tooLarge uint64) {
	v.compareLanes(CMPS.Packed(v.size), v.size, v.Width, X0, x, x, EqualPredicate)
	v.op(VPAND, X0, X0, x)
	v.op(convert, v.r, X0, X0)
	v.compareLanes(CMPS.Packed(v.size), v.size, v.Width, X0, X0, v.literal(v.size, tooLarge), LessPredicate^NotPredicate)
	v.op(VPXOR, v.r, v.r, X0)
}

// cut keeps the low bytes of each lane. Each half of the source is shuffled so that its bytes fall where the result wants them.
func (v vectorInstr) cut(from Size, source uint8) {
	const none = 0x80
	if v.target.AVX512 && source > Bytes128 {
		v.packed(VPMOVWB+[...]VectorOp{S8: 0, S16: 3, S32: 5}[v.size]+VectorOp(v.From.Shift()-v.Kind.Shift()-1), source, v.x, X0, v.r)
		return
	}
	perHalf := Bytes128 / int(from) * int(v.size)
	v.packed(VPSHUFB, source, v.r, v.x, v.lanes(S8, func(n int) uint64 {
		at := n%Bytes128 - n/Bytes128*perHalf
		if at < 0 || at >= perHalf {
			return none
		}
		return uint64(at/int(v.size)*int(from) + at%int(v.size))
	}))
	if source == Bytes256 {
		v.Vector(VEXTRACTI128, v.r, X0, X0, 1)
		v.Vector(VPOR.Half(), v.r, v.r, X0)
	}
}
