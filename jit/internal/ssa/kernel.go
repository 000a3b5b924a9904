package ssa

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// kernelWriter writes the body of one vector loop.
type kernelWriter struct {
	*vectors
	kernel         *kernel
	ahead          *vectors // for what does not change in the loop
	to             *block
	first, counter *value // at the start of the strip, and of this iteration
	poll           *value
	skipped        int64             // the iterations that the earlier copies of the body do
	now            map[*value]*value // the vector for each scalar
	fixed          map[laneKey]*value
}

type laneKey struct {
	*value
	lane layout.Kind
}

// startTotals returns a phi for each total's lanes, which has only its first argument.
func (w *kernelWriter) startTotals() map[*value]*value {
	sums := map[*value]*value{}
	w.now = map[*value]*value{}
	for _, phi := range w.kernel.header.phis {
		if o, isTotal := w.kernel.totals[phi]; isTotal {
			sum := w.newPhi(w.to, vector)
			sum.access, sum.width = phi.kind, uint8(w.kernel.lanes*sizeOf(phi.kind))
			sum.args, sums[phi], w.now[phi] = []*value{w.ahead.identity(o, sum)}, sum, sum
		}
	}
	return sums
}

func (w *kernelWriter) writeBody(skipped int64) {
	k := w.kernel
	w.skipped = skipped
	for _, v := range k.work() {
		switch w.building = v.sourcePos; {
		case v.op == opKeepAlive:
			w.to.append(w.newValue(v.op, v.kind, v.aux, v.args...))
		case v.op >= opStore:
			w.access(v, w.as(v.last(), signed(v.access)))
		case k.sizes[v] == 0:
		case v.op.isPure():
			w.now[v] = w.compute(v)
		default:
			w.now[v] = w.access(v, nil)
		}
	}
	for phi := range k.totals {
		w.now[phi] = w.now[phi.args[1]]
	}
}

// signed is the kind of lane that holds a variable of a kind.
func signed(kind layout.Kind) layout.Kind {
	if isFloatLane(kind) {
		return kind
	}
	return integerLane(sizeOf(kind))
}

// laneOf is the kind of the lanes in which v is computed.
func (w *kernelWriter) laneOf(v *value) layout.Kind {
	if v.kind == layout.Int {
		return integerLane(w.kernel.sizes[v])
	}
	return v.kind
}

// as returns v's vector with lanes of a kind, which are no wider than it has been computed with.
func (w *kernelWriter) as(v *value, lane layout.Kind) *value {
	k := w.kernel
	switch key := (laneKey{v, lane}); {
	case v == k.counter.phi:
		numbers := w.ahead.laneNumbers(lane, k.lanes)
		steps := w.ahead.apply(opMul, numbers, w.ahead.filled(numbers, k.direction*k.counter.step))
		steps = w.ahead.apply(opAdd, steps, w.ahead.filled(numbers, w.lowestIteration()*k.counter.step))
		return w.apply(opAdd, w.broadcast(w.counter, lane, k.lanes), steps)
	case k.varies(v):
		return w.convert(w.now[v], w.now[v].access, lane)
	case w.fixed[key] == nil:
		w.fixed[key] = w.ahead.broadcast(v, lane, k.lanes)
	}
	return w.fixed[laneKey{v, lane}]
}

// lowestIteration is the one that the current copy of the body has in its first lane, counted from the counter's.
func (w *kernelWriter) lowestIteration() int64 {
	if w.kernel.direction < 0 {
		return w.skipped + int64(w.kernel.lanes) - 1
	}
	return w.skipped
}

// access writes a load, or a store of a vector.
func (w *kernelWriter) access(scalar, stored *value) *value {
	k, size := w.kernel, sizeOf(scalar.access)
	v := w.newValue(scalar.op, vector, scalar.aux+w.lowestIteration()*k.direction*int64(size), scalar.args[0], k.indexAt(scalar.args[1], w.counter, w.scalar))
	v.access, v.width, v.element, v.inHeap, v.ordered = signed(scalar.access), uint8(k.lanes*size), scalar.element, scalar.inHeap, true
	w.failed = w.failed || !w.has(scalar.op, v.access, 0, v.width)
	if stored != nil {
		v.kind, v.args = layout.Void, append(v.args, stored)
	} else if lane := w.laneOf(scalar); sizeOf(lane) > size {
		v.access, v.from, v.width = lane, scalar.access, uint8(k.lanes*sizeOf(lane))
	}
	if scalar.state != nil {
		v.state, v.virtuals = w.poll.state, w.poll.virtuals
		if len(k.header.phis) == 1 {
			counter := w.scalar(opAdd, w.counter.kind, w.counter, w.constant(w.counter.kind, w.skipped*k.counter.step))
			copier{w.graph, map[*value]*value{w.first: counter}}.update(v)
		}
	}
	return w.to.append(v)
}

func (w *kernelWriter) compute(v *value) *value {
	lane, x := w.laneOf(v), v.args[0]
	switch v.op {
	case opNarrow:
		if sizeOf(lane) <= sizeOf(v.access) {
			return w.as(x, lane)
		}
		return w.convert(w.as(x, signed(v.access)), v.access, lane)
	case opConvert:
		return w.convert(w.as(x, x.kind), x.kind, lane)
	case opBits:
		return w.reinterpret(w.as(x, x.kind), lane, uint8(w.kernel.lanes*sizeOf(lane)))
	case opBitCount:
		return w.convert(w.apply(v.op, w.as(x, x.kind)), x.kind, lane)
	case opSelect:
		if x.kind == layout.Ref {
			w.failed = true
			return w.as(v.args[2], lane)
		}
		return w.blend(w.test(v.test, w.as(x, x.kind), w.as(v.args[1], x.kind)), w.as(v.args[2], lane), w.as(v.args[3], lane))
	case opRound:
		return w.round(w.as(x, lane), backend.Rounding(v.aux))
	case opShl, opShr, opUshr, opRol:
		count, mask := v.args[1], int64(8*sizeOf(v.kind)-1)
		if w.kernel.varies(count) {
			return w.apply(v.op, w.as(x, lane), w.masked(w.convert(w.as(count, layout.Int), layout.Int, lane), mask))
		}
		return w.apply(v.op, w.as(x, lane), w.ahead.masked(count, mask))
	case opCompare, opLeadingZeros, opTrailingZeros:
		w.failed = true
		return w.broadcast(w.integer(0), lane, w.kernel.lanes)
	}
	args := make([]*value, len(v.args))
	for i, arg := range v.args {
		args[i] = w.as(arg, lane)
	}
	return w.apply(v.op, args...)
}
