package ssa

import (
	"math"
	"math/bits"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// vectors builds operations on vectors, for the vectorizer and for the Vector API. One that the
// processor lacks is made of others if it can be. Otherwise the result means nothing, and failed is set.
type vectors struct {
	*graph
	add    func(*value) *value // puts a pure value in the graph, and returns it or an equal one
	failed bool
}

func (g *graph) vectorsIn(b *block) *vectors {
	return &vectors{graph: g, add: func(v *value) *value {
		if folded := g.fold(v); folded != v {
			return folded
		}
		return b.append(v)
	}}
}

// integerLane is the kind of the integers that have that many bytes.
func integerLane(size int) layout.Kind {
	return [...]layout.Kind{layout.Byte, layout.Short, layout.Int, layout.Long}[bits.TrailingZeros(uint(size))]
}

func sizeOf(lane layout.Kind) int       { return 1 << lane.Shift() }
func isFloatLane(lane layout.Kind) bool { return lane == layout.Float || lane == layout.Double }

func (g *graph) foldVector(v *value) *value {
	switch x := v.args[0]; {
	case v.op == opUnbox && x.op == opBox:
		v.op, v.aux, v.from, v.args[0] = opBits, 0, 0, x.args[1]
		return g.foldVector(v)
	case v.op == opBits && x.op == opBits && x.width >= v.width && x.args[0].width >= v.width:
		v.args[0] = x.args[0]
		return g.foldVector(v)
	case v.op == opBits && x.access == v.access && x.width == v.width:
		return x
	}
	return v
}

func (w *vectors) has(o op, lane, from layout.Kind, width uint8) bool {
	return w.isa.HasVector(ops[o].machine, lane, from, width)
}

// shaped returns a vector that is in no block yet.
func (w *vectors) shaped(o op, lane layout.Kind, width uint8, args ...*value) *value {
	v := w.newValue(o, vector, 0, args...)
	v.access, v.width, w.failed = lane, width, w.failed || int(width) < sizeOf(lane)
	return v
}

// like returns an operation that the processor must have, on vectors of x's shape.
func (w *vectors) like(x *value, o op, args ...*value) *value {
	w.failed = w.failed || !w.has(o, x.access, args[len(args)-1].kind, x.width)
	return w.shaped(o, x.access, x.width, args...)
}

func (w *vectors) scalar(o op, kind layout.Kind, args ...*value) *value {
	return w.add(w.newValue(o, kind, 0, args...))
}

func (w *vectors) broadcast(x *value, lane layout.Kind, lanes int) *value {
	return w.add(w.shaped(opBroadcast, lane, uint8(lanes*sizeOf(lane)), x))
}

// filled returns a vector of x's shape, with those bits in every lane.
func (w *vectors) filled(x *value, bits int64) *value {
	return w.broadcast(w.constant(stackKind(x.access), bits), x.access, x.lanes())
}

func (w *vectors) laneNumbers(lane layout.Kind, lanes int) *value {
	return w.add(w.shaped(opLaneNumber, lane, uint8(lanes*sizeOf(lane)), w.integer(0)))
}

func (w *vectors) reinterpret(x *value, lane layout.Kind, width uint8) *value {
	return w.add(w.shaped(opBits, lane, width, x))
}

// test returns a mask, whose lanes are integers.
func (w *vectors) test(t test, x, y *value) *value {
	v := w.like(x, opLaneTest, x, y)
	v.test = t
	return w.reinterpret(w.add(v), integerLane(sizeOf(x.access)), x.width)
}

func (w *vectors) blend(mask, yes, no *value) *value {
	return w.add(w.like(yes, opBlend, w.convert(mask, mask.access, integerLane(sizeOf(yes.access))), yes, no))
}

func (w *vectors) maskFromBooleans(bytes *value, lane layout.Kind) *value {
	return w.convert(w.test(is(notEqual), bytes, w.filled(bytes, 0)), layout.Byte, lane)
}

func (w *vectors) booleansFromMask(mask *value) *value {
	bytes := w.convert(mask, mask.access, layout.Byte)
	return w.apply(opAnd, bytes, w.filled(bytes, 1))
}

// scalarOf returns an operation that makes a scalar of a vector.
func (w *vectors) scalarOf(o op, kind layout.Kind, x *value) *value {
	v := w.like(x, o, x)
	v.kind = kind
	return w.add(v)
}

// apply returns an operation on each lane. The count of a shift is a vector or an int, and is within the lane's width.
func (w *vectors) apply(o op, args ...*value) *value {
	x, y := args[0], args[len(args)-1]
	if o == opNeg && !isFloatLane(x.access) {
		return w.apply(opSub, w.filled(x, 0), x)
	}
	if w.has(o, x.access, y.kind, x.width) || isFloatLane(x.access) {
		return w.add(w.like(x, o, args...))
	}
	bitWidth := int64(8 * sizeOf(x.access))
	switch {
	case o == opMin:
		return w.blend(w.test(is(less), x, y), x, y)
	case o == opMax:
		return w.blend(w.test(is(greater), x, y), x, y)
	case o == opAbs:
		return w.apply(opMax, x, w.apply(opNeg, x))
	case o == opRol:
		return w.apply(opOr, w.apply(opShl, x, y), w.apply(opUshr, x, w.masked(w.negated(y), bitWidth-1)))
	case o == opShr: // the sign is shifted as any other bit, and then spread by a subtraction
		sign := w.apply(opUshr, w.filled(x, -1<<(bitWidth-1)), y)
		return w.apply(opSub, w.apply(opXor, w.apply(opUshr, x, y), sign), sign)
	case o == opMul && x.access == layout.Byte:
		return w.inShorts(o, x, y)
	case (o == opShl || o == opUshr) && x.access == layout.Byte && y.kind != vector:
		shifted := w.reinterpret(w.apply(o, w.asShorts(x), y), layout.Byte, x.width)
		return w.apply(opAnd, shifted, w.broadcast(w.scalar(o, layout.Int, w.integer(0xff), y), layout.Byte, x.lanes()))
	}
	w.failed = true
	return x
}

func (w *vectors) negated(count *value) *value {
	if count.kind == vector {
		return w.apply(opNeg, count)
	}
	return w.scalar(opNeg, count.kind, count)
}

func (w *vectors) masked(count *value, mask int64) *value {
	if count.kind == vector {
		return w.apply(opAnd, count, w.filled(count, mask))
	}
	return w.scalar(opAnd, count.kind, count, w.constant(count.kind, mask))
}

// inShorts does an operation on bytes once for the even ones, and once for the odd ones.
func (w *vectors) inShorts(o op, x, y *value) *value {
	eight, width := w.integer(8), x.width
	x, y = w.asShorts(x), w.asShorts(y)
	even, odd := w.masked(w.apply(o, x, y), 0xff), w.apply(o, w.apply(opUshr, x, eight), w.apply(opUshr, y, eight))
	return w.reinterpret(w.apply(opOr, even, w.apply(opShl, odd, eight)), layout.Byte, width)
}

// asShorts pairs up bytes. The last step of a reduction has only one.
func (w *vectors) asShorts(x *value) *value { return w.reinterpret(x, layout.Short, max(x.width, 2)) }

// convert converts each lane as the bytecodes do. from is the kind of x's lanes, or the unsigned kind of their size.
func (w *vectors) convert(x *value, from, to layout.Kind) *value {
	width := x.lanes() * sizeOf(to)
	switch mixed := isFloatLane(from) != isFloatLane(to); {
	case width > int(w.isa.VectorWidth()):
		w.failed = true
		return w.shaped(opBits, to, x.width, x)
	case !mixed && sizeOf(from) == sizeOf(to):
		return w.reinterpret(x, to, x.width)
	case mixed && (sizeOf(from) < sizeOf(layout.Int) || sizeOf(to) < sizeOf(layout.Int)):
		return w.convert(w.convert(x, from, layout.Int), layout.Int, to)
	}
	w.failed = w.failed || !w.has(opConvert, to, from, uint8(width))
	v := w.shaped(opConvert, to, uint8(width), x)
	v.from = from
	return w.add(v)
}

// reduce combines all of x's lanes into a scalar, in no particular order.
func (w *vectors) reduce(o op, x *value) *value {
	for half := x.width / 2; int(half) >= sizeOf(x.access); half /= 2 {
		upper := w.shaped(opShiftDown, x.access, half, x)
		upper.aux = int64(half)
		x = w.apply(o, w.add(upper), w.reinterpret(x, x.access, half))
	}
	return w.scalarOf(opFirstLane, stackKind(x.access), x)
}

// identity returns a vector of x's shape that does not change the outcome of a reduction.
func (w *vectors) identity(o op, x *value) *value {
	if isFloatLane(x.access) {
		return w.broadcast(w.float(x.access, floatIdentities[o]), x.access, x.lanes())
	}
	least := int64(-1) << (8*sizeOf(x.access) - 1)
	return w.filled(x, [opCount]int64{opMul: 1, opAnd: -1, opMin: ^least, opMax: least}[o])
}

var floatIdentities = map[op]float64{opAdd: 0, opMul: 1, opMin: math.Inf(1), opMax: math.Inf(-1)}

// round rounds each lane to a whole number.
func (w *vectors) round(x *value, direction backend.Rounding) *value {
	v := w.like(x, opRound, x)
	v.aux = int64(direction)
	return w.add(v)
}
