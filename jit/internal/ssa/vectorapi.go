package ssa

import (
	"math"

	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// The Vector API is Java code that is inlined down to calls of VectorSupport. Those are given the vector's class, the class of
// its lanes and their number, which have folded to constants by then, and a lambda that does the same in Java. Each
// call becomes operations on vectors: its arguments are unboxed, and its result is boxed. Folding and escape analysis then remove
// the boxes. A call that cannot be built runs its lambda. A mask is a vector of integers whose lanes are ones or zeros.

// The operations of VectorSupport, by their numbers there.
var laneOps = map[int64]op{
	0: opAbs, 1: opNeg, 2: opSqrt, 3: opBitCount, 4: opAdd, 5: opSub, 6: opMul, 7: opDiv, 8: opMin, 9: opMax, 10: opAnd, 11: opOr, 12: opXor, 13: opFMA,
	14: opShl, 15: opShr, 16: opUshr, 24: opRol, 32: opReverseBytes,
}

const (
	vectorCast, vectorUnsignedCast, vectorReinterpret = 17, 18, 19
	maskTrueCount, maskFirstTrue, maskLastTrue        = 20, 21, 22
	rotateRight, unsignedMin, unsignedMax             = 25, 123, 124
	anyLaneSet, unsignedCompare                       = 4, 16
)

var laneRelations = map[int64]relation{0: equal, 4: notEqual, 5: lessEqual, 7: greaterEqual, 3: less, 1: greater}

// species is a class of vectors or of masks.
type species struct {
	class, array layout.Offset
	lane         layout.Kind
	lanes        int
	isMask       bool
}

// vectorCall builds one call of VectorSupport.
type vectorCall struct {
	*vectors
	b       *builder
	payload int32
}

// vectorSupport returns the result of a call, or nil if it must be made.
func (b *builder) vectorSupport(id intrinsic.ID, args []*value) *value {
	if id == intrinsic.VectorRebox { // the fence in it is for a compiler that boxes late
		return args[0]
	}
	payload, ok := b.oracle.BootField("jdk/internal/vm/vector/VectorSupport$VectorPayload", "payload", "Ljava/lang/Object;")
	if !ok || b.isa.VectorWidth() == 0 {
		return nil
	}
	c := &vectorCall{vectors: &vectors{graph: b.graph}, b: b, payload: payload}
	c.add = func(v *value) *value {
		if c.failed {
			return v
		}
		return b.pure(v)
	}
	if result := c.build(id, args); !c.failed {
		return result
	}
	return nil
}

func (c *vectorCall) fail() *value {
	c.failed = true
	return nil
}

func (c *vectorCall) constant32(v *value) int64 {
	c.failed = c.failed || v.op != opConst
	return v.aux
}

// species describes a class from three arguments. If they are not all constant, the call fails, and the result is only harmless.
func (c *vectorCall) species(class, element, length *value) species {
	s := species{lane: layout.Int, lanes: 1}
	boxes, lanes := c.b.mirrored(class), c.b.mirrored(element)
	if boxes == nil || lanes == nil || length.op != opConst || !boxes.Initialized || boxes.Abstract || length.aux*int64(sizeOf(lanes.Kind)) > int64(c.isa.VectorWidth()) {
		c.failed = true
		return s
	}
	s = species{class: boxes.Offset, array: lanes.Array, lane: lanes.Kind, lanes: int(length.aux)}
	masks := c.oracle.Declared(s.class, "Ljdk/incubator/vector/VectorMask;")
	if s.isMask = masks != 0 && c.oracle.IsSubtype(s.class, masks); s.isMask {
		s.array, s.lane = c.target.BooleanArray, integerLane(sizeOf(s.lane))
	}
	c.failed = c.failed || masks == 0 || s.array == 0 || !c.b.initialized(boxes.Class)
	return s
}

func (s species) width() uint8 { return uint8(s.lanes * sizeOf(s.lane)) }

// stored is the kind of the elements of the array in a box.
func (s species) stored() layout.Kind {
	if s.isMask {
		return layout.Boolean
	}
	return s.lane
}

func (c *vectorCall) unbox(object *value, s species) *value {
	v := c.shaped(opUnbox, s.lane, s.width(), object)
	if v.aux, v.from = int64(c.payload), s.stored(); c.failed {
		return v
	}
	c.b.check(when(c.b.classOf(c.b.notNull(object)), equal, c.metadata(opClass, s.class)))
	return c.add(v)
}

func (c *vectorCall) box(x *value, s species) *value {
	if c.failed {
		return nil
	}
	v := c.newValue(opBox, layout.Ref, int64(c.payload), c.metadata(opClass, s.class), x, c.metadata(opClass, s.array))
	v.typ, v.from, c.b.hasAllocated = refType{s.class, true, true}, s.stored(), true
	return c.b.addWithState(v)
}

// where returns x in the lanes that a mask sets, and otherwise in the others. The mask may be null.
func (c *vectorCall) where(maskClass, mask *value, s species, x, otherwise *value) *value {
	if mask.is(0) {
		return x
	}
	return c.blend(c.maskFor(maskClass, mask, s), x, otherwise)
}

func (c *vectorCall) maskFor(class, mask *value, s species) *value {
	masks := c.b.mirrored(class)
	if s.lane, s.isMask = integerLane(sizeOf(s.lane)), true; masks == nil {
		c.failed = true
	} else {
		s.class = masks.Offset
	}
	return c.unbox(mask, s)
}

// fromBits and toBits convert a lane from and to the long that stands for it.
func (c *vectorCall) fromBits(bits *value, lane layout.Kind) *value {
	if sizeOf(lane) < sizeOf(layout.Long) {
		bits = c.scalar(opConvert, layout.Int, bits)
	}
	if isFloatLane(lane) {
		return c.scalar(opBits, lane, bits)
	}
	return bits
}

func (c *vectorCall) toBits(x *value) *value {
	if x.isFloat() {
		x = c.scalar(opBits, integerLane(sizeOf(x.kind)), x)
	}
	if x.kind == layout.Int {
		return c.scalar(opConvert, layout.Long, x)
	}
	return x
}

func (c *vectorCall) build(id intrinsic.ID, a []*value) *value {
	switch id {
	case intrinsic.VectorBroadcast:
		s := c.species(a[0], a[1], a[2])
		if c.constant32(a[4]) != 0 {
			return c.box(c.maskFromBits(a[3], s), s)
		}
		return c.box(c.broadcast(c.fromBits(a[3], s.lane), s.lane, s.lanes), s)
	case intrinsic.VectorUnary:
		return c.lanewise(a, a[5:6])
	case intrinsic.VectorBinary, intrinsic.VectorShift:
		return c.lanewise(a, a[5:7])
	case intrinsic.VectorTernary:
		return c.lanewise(a, a[5:8])
	case intrinsic.VectorReduce:
		s, o := c.species(a[1], a[3], a[4]), laneOps[c.constant32(a[0])]
		if x := c.unbox(a[5], s); o >= opAdd && o <= opMax {
			return c.toBits(c.reduce(o, c.where(a[2], a[6], s, x, c.identity(o, x))))
		}
	case intrinsic.VectorCompare:
		return c.compare(a)
	case intrinsic.VectorBlend:
		s := c.species(a[0], a[2], a[3])
		return c.box(c.where(a[1], a[6], s, c.unbox(a[5], s), c.unbox(a[4], s)), s)
	case intrinsic.VectorTest:
		s := c.species(a[1], a[2], a[3])
		bits := c.scalarOf(opMaskBits, layout.Long, c.unbox(a[4], s))
		holds := when(bits, equal, c.long(1<<s.lanes-1))
		if c.constant32(a[0]) == anyLaneSet {
			holds = when(bits, notEqual, c.long(0))
		}
		if !c.failed {
			return c.b.choose(holds, c.integer(1), c.integer(0))
		}
	case intrinsic.VectorMaskQuery:
		s := c.species(a[1], a[2], a[3])
		return c.queryMask(c.constant32(a[0]), c.scalarOf(opMaskBits, layout.Long, c.unbox(a[4], s)), s)
	case intrinsic.VectorLoad, intrinsic.VectorStore:
		return c.access(id, a)
	case intrinsic.VectorLoadMasked, intrinsic.VectorStoreMasked:
		return c.maskedAccess(id, a)
	case intrinsic.VectorGather:
		return c.gather(a)
	case intrinsic.VectorCompress:
		return c.compress(a)
	case intrinsic.VectorConvert:
		return c.conversion(a)
	default:
		return c.moveLanes(id, a)
	}
	return c.fail()
}

// lanewise builds a call whose arguments are the operation, the species, the operands and then a mask.
func (c *vectorCall) lanewise(a, operands []*value) *value {
	s, code := c.species(a[1], a[3], a[4]), c.constant32(a[0])
	args := make([]*value, len(operands))
	for i, operand := range operands {
		if args[i] = operand; operand.kind == layout.Ref {
			args[i] = c.unbox(operand, s)
		}
	}
	x, y, countMask := args[0], args[len(args)-1], int64(8*sizeOf(s.lane)-1)
	var result *value
	switch o, known := laneOps[code]; {
	case code == rotateRight:
		result = c.apply(opRol, x, c.masked(c.negated(y), countMask))
	case code == unsignedMin:
		result = c.blend(c.test(is(below), x, y), x, y)
	case code == unsignedMax:
		result = c.blend(c.test(is(above), x, y), x, y)
	case !known:
		return c.fail()
	case o >= opShl && o <= opRol:
		result = c.apply(o, x, c.masked(y, countMask))
	default:
		result = c.apply(o, args...)
	}
	return c.box(c.where(a[2], a[5+len(operands)], s, result, x), s)
}

func (c *vectorCall) compare(a []*value) *value {
	s, masks, code := c.species(a[1], a[3], a[4]), c.species(a[2], a[3], a[4]), c.constant32(a[0])
	r, known := laneRelations[code&^unsignedCompare]
	if c.failed = c.failed || !known; code&unsignedCompare != 0 {
		r += below - less
	}
	result := c.test(test{Relation: r, Unordered: r == notEqual}, c.unbox(a[5], s), c.unbox(a[6], s))
	if !a[7].is(0) {
		result = c.apply(opAnd, result, c.unbox(a[7], masks))
	}
	return c.box(result, masks)
}

func (c *vectorCall) queryMask(code int64, bits *value, s species) *value {
	switch code {
	case maskTrueCount:
		c.failed = c.failed || !c.target.Popcnt
		return c.toBits(c.scalar(opBitCount, layout.Int, bits))
	case maskFirstTrue:
		return c.toBits(c.scalar(opTrailingZeros, layout.Int, c.scalar(opOr, layout.Long, bits, c.long(1<<s.lanes))))
	case maskLastTrue:
		return c.toBits(c.scalar(opSub, layout.Int, c.integer(63), c.scalar(opLeadingZeros, layout.Int, bits)))
	}
	return bits
}

// maskFromBits gives each byte the byte of bits that has its lane's, and tests that.
func (c *vectorCall) maskFromBits(bits *value, s species) *value {
	const eachBit, least = 0x8040201008040201 - 1<<64, 8
	width := uint8(max(s.lanes, least))
	longs := func(x *value) *value {
		return c.reinterpret(c.broadcast(x, layout.Long, int(width)/least), layout.Byte, width)
	}
	numbers := c.apply(opUshr, c.laneNumbers(layout.Byte, int(width)), c.integer(3))
	spread := c.apply(opAnd, c.add(c.like(numbers, opPermute, longs(bits), numbers)), longs(c.long(eachBit)))
	return c.maskFromBooleans(c.reinterpret(spread, layout.Byte, uint8(s.lanes)), s.lane)
}

// access builds a load or a store, whose bounds the caller has checked.
func (c *vectorCall) access(id intrinsic.ID, a []*value) *value {
	s, base, offset := c.species(a[0], a[1], a[2]), a[3], a[4]
	lane, width := signed(s.stored()), uint8(s.lanes*sizeOf(s.stored()))
	if c.failed = c.failed || !c.has(opLoadRaw, lane, 0, width); id == intrinsic.VectorStore {
		x := c.unbox(a[6], s)
		if s.isMask {
			x = c.booleansFromMask(x)
		}
		if c.failed {
			return nil
		}
		store := c.b.addRaw(opStoreRaw, lane, base, offset, x)
		store.width = width
		return store
	}
	if c.failed {
		return nil
	}
	x := c.b.addRaw(opLoadRaw, lane, base, offset)
	if x.kind, x.width = vector, width; s.isMask {
		x = c.maskFromBooleans(x, s.lane)
	}
	return c.box(x, s)
}

// maskedAccess builds a load or a store of the lanes that a mask sets. Only those are known to be within bounds, unless the caller says so.
func (c *vectorCall) maskedAccess(id intrinsic.ID, a []*value) *value {
	s, base, offset := c.species(a[0], a[2], a[3]), a[4], a[5]
	hasMasked := c.isa.HasVector(backend.LoadMasked, s.lane, 0, s.width())
	if id == intrinsic.VectorStoreMasked {
		x, mask := c.unbox(a[7], s), c.maskFor(a[1], a[8], s)
		if c.failed || !hasMasked {
			return c.fail()
		}
		store := c.b.addRaw(opStoreRaw, s.lane, base, offset, mask, x)
		store.width = s.width()
		return store
	}
	mask, inRange := c.maskFor(a[1], a[7], s), a[8].is(1) && c.has(opLoadRaw, s.lane, 0, s.width())
	if c.failed || !inRange && !hasMasked {
		return c.fail()
	}
	x := c.b.addRaw(opLoadRaw, s.lane, base, offset)
	if x.kind, x.width = vector, s.width(); inRange {
		return c.box(c.blend(mask, x, c.filled(x, 0)), s)
	}
	x.args = append(x.args, mask)
	return c.box(x, s)
}

// gather builds a load of each lane from its own index in an array, which the caller has checked.
func (c *vectorCall) gather(a []*value) *value {
	s, indexClass := c.species(a[0], a[2], a[3]), c.b.mirrored(a[4])
	if c.failed || indexClass == nil || !a[8].is(0) || !a[6].is(layout.ArrayData) || !c.b.typeOf(a[5]).nonNull || !c.isa.HasVector(backend.Gather, s.lane, 0, s.width()) {
		return c.fail()
	}
	indexes := c.unbox(a[7], species{class: indexClass.Offset, lane: layout.Int, lanes: s.lanes})
	x := c.b.add(c.shaped(opGather, s.lane, s.width(), a[5], indexes))
	return c.box(x, s)
}

func (c *vectorCall) compress(a []*value) *value {
	const compressing, expanding = 26, 27
	s, code := c.species(a[1], a[3], a[4]), c.constant32(a[0])
	if c.failed || code != compressing && code != expanding {
		return c.fail()
	}
	x := c.unbox(a[5], s)
	v := c.like(x, opCompress, x, c.maskFor(a[2], a[6], s))
	v.aux = code - compressing
	return c.box(c.add(v), s)
}

func (c *vectorCall) conversion(a []*value) *value {
	from, to, code := c.species(a[1], a[2], a[3]), c.species(a[4], a[5], a[6]), c.constant32(a[0])
	x := c.unbox(a[7], from)
	if code == vectorReinterpret {
		c.failed = c.failed || from.isMask || to.isMask
		return c.box(c.reinterpret(x, to.lane, to.width()), to)
	}
	x = c.reinterpret(x, from.lane, uint8(min(from.lanes, to.lanes)*sizeOf(from.lane)))
	switch {
	case from.isMask != to.isMask:
		return c.fail()
	case code == vectorCast || sizeOf(to.lane) <= sizeOf(from.lane):
		x = c.convert(x, from.lane, to.lane)
	case from.lane == layout.Int:
		x = c.masked(c.convert(x, from.lane, to.lane), math.MaxUint32)
	default:
		x = c.convert(x, map[layout.Kind]layout.Kind{layout.Byte: layout.Boolean, layout.Short: layout.Char}[from.lane], to.lane)
	}
	return c.box(c.reinterpret(x, to.lane, to.width()), to)
}

// moveLanes builds the calls that go by the numbers of lanes.
func (c *vectorCall) moveLanes(id intrinsic.ID, a []*value) *value {
	if id == intrinsic.VectorRearrange {
		s, shuffles := c.species(a[0], a[3], a[4]), c.b.mirrored(a[1])
		if shuffles == nil {
			return c.fail()
		}
		x := c.unbox(a[5], s)
		moved := c.add(c.like(x, opPermute, x, c.unbox(a[6], species{class: shuffles.Offset, lane: integerLane(sizeOf(s.lane)), lanes: s.lanes})))
		return c.box(c.where(a[2], a[7], s, moved, c.filled(x, 0)), s)
	}
	s := c.species(a[0], a[1], a[2])
	number := integerLane(sizeOf(s.lane))
	lanesWhere := func(r relation, n *value) *value {
		return c.test(is(r), c.laneNumbers(number, s.lanes), c.broadcast(c.fromBits(c.toBits(n), number), number, s.lanes))
	}
	switch id {
	case intrinsic.VectorExtract:
		x := c.unbox(a[3], s)
		if s.isMask {
			return c.scalar(opAnd, layout.Long, c.scalar(opUshr, layout.Long, c.scalarOf(opMaskBits, layout.Long, x), a[4]), c.long(1))
		}
		bits := c.reinterpret(x, number, x.width)
		if a[4].is(0) {
			return c.toBits(c.scalarOf(opFirstLane, stackKind(number), bits))
		}
		return c.toBits(c.reduce(opOr, c.apply(opAnd, bits, lanesWhere(equal, a[4]))))
	case intrinsic.VectorInsert:
		return c.box(c.blend(lanesWhere(equal, a[4]), c.broadcast(c.fromBits(a[5], s.lane), s.lane, s.lanes), c.unbox(a[3], s)), s)
	case intrinsic.VectorUpperRange: // the caller has seen that the limit is within the vector
		return c.box(lanesWhere(less, c.scalar(opSub, layout.Long, a[4], a[3])), s)
	}
	steps := c.apply(opMul, c.convert(c.laneNumbers(number, s.lanes), number, s.lane), c.broadcast(c.stepAs(a[4], s.lane), s.lane, s.lanes))
	return c.box(c.apply(opAdd, c.unbox(a[3], s), steps), s)
}

func (c *vectorCall) stepAs(step *value, lane layout.Kind) *value {
	if stackKind(lane) == layout.Int {
		return step
	}
	return c.scalar(opConvert, lane, step)
}
