package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// Vectorization handles a counted loop that has no guards left, and does the same to each element of some arrays or segments.
// It puts a loop on vectors before it, which takes as many whole vectors as it can. The original then does the rest.
//
// Every value gets the same number of lanes: as many as fit in a register for the widest. An int gets lanes only as wide as its
// users need, so bytes that are added and stored as bytes stay bytes. A phi other than the counter must be a reduction, whose
// lanes are combined after the loop. A sum of floats is none, since Java fixes its order.
//
// Two accesses conflict if one is a store, and an iteration would see the other's effect sooner or later than it
// should. Their distance is tested before the loop, and if it is too short, the original does all the work.
//
// The vector loop has no safepoint, because deoptimization could not describe its partial sums. It runs for a strip of
// iterations at a time, inside a loop that polls:
//
//	outer  i, sum = phis; if fewer than a vector's worth are left, go on to the original
//	       poll; end = i + min(what is left, strip); sums = zeros
//	inner  j, sums = phis; sums += a[j .. j+8]; j += 8; if j < end goto inner
//	       sum += reduce(sums); goto outer

const (
	stripIterations = 1 << 16
	vectorCopies    = 4 // of the body, in a first loop for long runs
	mostAccesses    = 12
	shortVector     = 32 // bytes. Wider ones are for the first loop only, or short runs would never fill one
)

// kernel is a loop that is being vectorized.
type kernel struct {
	*hoister
	counter   *inductionVar
	body      *block
	accesses  []*value       // in order
	totals    map[*value]op  // the phis that are reductions
	sizes     map[*value]int // the bytes of each lane, for the values that need vectors
	lanes     int
	direction int64 // of the accesses: 1 for upwards, or -1. The lanes are in the order of memory
}

func (g *graph) vectorize() {
	changed := false
	for _, l := range g.loops {
		if g.isa.VectorWidth() == 0 || !l.isSimple() || slices.ContainsFunc(l.work(), func(v *value) bool { return !v.mayVectorize() }) {
			continue
		}
		k := &kernel{hoister: g.newHoister(l), body: l.blocks[1], direction: 1, totals: map[*value]op{}, sizes: map[*value]int{}}
		if k.counter = k.findInductionVar(); k.counter == nil || !isSmallPowerOfTwo(max(k.counter.step, -k.counter.step)) || !k.findTotals() || !k.findAccesses() || !k.findLanes() {
			continue
		}
		if k.addLoops() {
			l.runsAtMost(fewestIterations / 2)
			changed = true
		}
	}
	if g.building = (sourcePos{}); changed {
		g.order()
		g.simplify()
	}
}

// addLoops adds a loop for long runs, if there are any, and one that leaves the original little to do. It reports whether it could.
func (k *kernel) addLoops() bool {
	few, added := k.lanes, false
	if step := vectorCopies * few; k.iterations() >= float64(2*step) {
		k.lanes = few * max(int(k.isa.VectorWidth())/shortVector, 1)
		if k.iterations() >= float64(2*vectorCopies*k.lanes) {
			step = vectorCopies * k.lanes
		}
		added = k.addLoop(step / k.lanes)
	}
	k.lanes = few
	return k.addLoop(1) || added
}

func isSmallPowerOfTwo(n int64) bool { return n <= int64(sizeOf(layout.Long)) && n&(n-1) == 0 }

func (v *value) mayVectorize() bool {
	isAccess := v.op == opLoadElement || v.op == opLoadRaw || v.op == opStoreElement || v.op == opStoreRaw
	return v.width == 0 && v.kind != layout.Ref && (v.op <= opReverseBytes || isAccess && v.access != layout.Ref && v.order == backend.Plain || v.op == opKeepAlive)
}

// findTotals reports whether each phi either only counts, or is only combined with other values, by one operation whose order does not matter.
func (k *kernel) findTotals() bool {
	users := func(v *value) (found []*value) {
		for _, user := range k.body.values {
			for _, arg := range user.args {
				if arg == v {
					found = append(found, user)
				}
			}
		}
		return found
	}
	for _, phi := range k.header.phis {
		keepsStep := k.stepOf(phi) != 0 && k.stepOf(phi)%k.counter.step == 0 && phi.kind == k.counter.phi.kind
		if phi == k.counter.phi || keepsStep && len(users(phi)) == 1 && len(users(phi.args[1])) == 0 && !k.isTaken(phi.args[1], phi) {
			continue
		}
		k.hoistSelect(phi)
		link := phi
		for next := users(link); len(next) > 0; next = users(link) {
			o := next[0].op
			if o == opSub && next[0].args[0] == link {
				o = opAdd
			}
			if len(next) > 1 || o < opAdd || o > opMax || phi.isFloat() && o < opMin || link != phi && o != k.totals[phi] {
				return false
			}
			link, k.totals[phi] = next[0], o
		}
		if link != phi.args[1] || link == phi || k.isTaken(link, phi) {
			return false
		}
	}
	return true
}

// isTaken reports whether a phi other than that one gets v next.
func (k *kernel) isTaken(v, phi *value) bool {
	return slices.ContainsFunc(k.header.phis, func(other *value) bool { return other != phi && other.args[1] == v })
}

// hoistSelect turns "c ? total + x : total" into "total + (c ? x : 0)".
func (k *kernel) hoistSelect(phi *value) {
	chosen := phi.args[1]
	if chosen.op != opSelect || chosen.block != k.body || phi.isFloat() || !slices.Contains(chosen.args[2:], phi) {
		return
	}
	side := 3 - slices.Index(chosen.args[2:], phi)
	sum := chosen.args[side]
	if sum.op != opAdd && sum.op != opOr && sum.op != opXor || sum.block != k.body || !slices.Contains(sum.args, phi) {
		return
	}
	term := k.newValue(opSelect, phi.kind, 0, chosen.args[0], chosen.args[1], k.constant(phi.kind, 0), k.constant(phi.kind, 0))
	term.test, term.block, term.args[side] = chosen.test, k.body, sum.args[1-slices.Index(sum.args, phi)]
	chosen.op, chosen.test, chosen.args = sum.op, test{}, []*value{phi, term}
	k.body.values = slices.Insert(k.body.values, slices.Index(k.body.values, chosen), term)
	uses := func(v *value) bool { return v.uses(sum) }
	if !slices.ContainsFunc(k.body.values, uses) && !slices.ContainsFunc(k.header.phis, uses) {
		k.body.values = slices.DeleteFunc(k.body.values, func(v *value) bool { return v == sum })
	}
}

// findAccesses reports whether each access moves by one element in each iteration, and all in the same direction.
func (k *kernel) findAccesses() bool {
	stores, mayFault := 0, false
	for _, v := range k.work() {
		if v.op.isPure() || v.op == opKeepAlive && !k.varies(v.args[0]) {
			continue
		}
		if v.op == opKeepAlive || k.varies(v.args[0]) {
			return false
		}
		stride, unit := k.scaleOf(k.counter, v.args[1], 0)*k.counter.step, int64(1)
		if v.op == opLoadRaw || v.op == opStoreRaw {
			unit = int64(sizeOf(v.access))
		}
		if len(k.accesses) == 0 && stride < 0 {
			k.direction = -1
		}
		if stride != k.direction*unit {
			return false
		}
		if k.accesses, mayFault = append(k.accesses, v), mayFault || v.state != nil; v.op >= opStore {
			stores++
		}
	}
	// After a fault in a mapped file, the interpreter does the iterations again, so they must have had no effect yet.
	repeatable := stores == 0 || stores == 1 && k.accesses[len(k.accesses)-1].op >= opStore && len(k.header.phis) == 1
	return len(k.accesses) > 0 && len(k.accesses) <= mostAccesses && (!mayFault || repeatable)
}

// findLanes works back from the stores and the totals to how many bytes of each value matter.
func (k *kernel) findLanes() bool {
	widest := 1
	need := func(v *value, size int) {
		if v.kind != layout.Int {
			size = sizeOf(v.kind)
		}
		k.sizes[v], widest = max(k.sizes[v], size), max(widest, size)
	}
	whole := sizeOf(layout.Int)
	for phi := range k.totals {
		need(phi.args[1], whole)
	}
	for _, v := range slices.Backward(k.body.values) {
		size := k.sizes[v]
		switch {
		case v.op == opStoreElement || v.op == opStoreRaw:
			need(v.last(), sizeOf(v.access))
		case size == 0:
		case !v.op.isPure():
			widest = max(widest, sizeOf(v.access))
		case v.op == opNarrow:
			need(v.args[0], min(size, sizeOf(v.access)))
		default:
			if v.op == opShl || v.op == opMul {
				need(v, sizeOf(layout.Short))
			}
			if v.op > opXor && v.op != opSub && v.op != opNeg && v.op != opSelect && (v.op != opShl || v.args[1].op != opConst) {
				need(v, whole) // its high bits reach the low ones
			}
			for i, arg := range v.args {
				if v.op == opSelect && i < 2 || v.kind != layout.Int {
					need(arg, whole)
				} else {
					need(arg, k.sizes[v])
				}
			}
		}
	}
	k.lanes = min(int(k.isa.VectorWidth()), shortVector) / widest
	return k.iterations() >= float64(k.lanes)
}

// safeStop returns, as a long, what the counter may reach in the vector loops, which run nothing if two accesses conflict. It returns nil if they always might.
func (k *kernel) safeStop() *value {
	stop, never := k.compute(opAdd, layout.Long, k.counter.high, k.long(1)), k.long(math.MinInt64)
	if k.counter.step < 0 {
		stop, never = k.compute(opAdd, layout.Long, k.counter.low, k.long(-1)), k.long(math.MaxInt64)
	}
	if k.counter.phi.kind == layout.Int { // so that it does not wrap around
		stop = k.compute(opMax, layout.Long, k.compute(opMin, layout.Long, stop, k.long(math.MaxInt32)), k.long(math.MinInt32))
	}
	for i, later := range k.accesses {
		for _, earlier := range k.accesses[:i] {
			raw := earlier.op == opLoadRaw || earlier.op == opStoreRaw || later.op == opLoadRaw || later.op == opStoreRaw
			same, known := when(earlier.args[0], equal, later.args[0]).normal().decide()
			if earlier.op < opStore && later.op < opStore || !raw && signed(earlier.access) != signed(later.access) || known && !same {
				continue
			}
			conflicts := when(k.long(0), equal, k.long(0))
			if size := sizeOf(earlier.access); size == sizeOf(later.access) { // the later one must not be just ahead
				if earlier.args[1] == later.args[1] && earlier.aux == later.aux {
					continue
				}
				distance := k.compute(opMul, layout.Long, k.compute(opSub, layout.Long, k.firstOffset(later), k.firstOffset(earlier)), k.long(k.direction))
				conflicts = when(k.compute(opAdd, layout.Long, distance, k.long(-1)), below, k.long(int64(k.lanes*size-1)))
			}
			stop = k.choose(when(earlier.args[0], equal, later.args[0]), k.choose(conflicts, never, stop), stop)
		}
	}
	if stop == never {
		return nil
	}
	return stop
}

// firstOffset is the place of an access in its object, in the first iteration.
func (k *kernel) firstOffset(access *value) *value {
	at := k.widen(k.indexAt(access.args[1], k.counter.phi.args[0], k.compute), 0)
	if access.op == opLoadElement || access.op == opStoreElement {
		at = k.compute(opShl, layout.Long, at, k.integer(int64(access.access.Shift())))
	}
	return k.compute(opAdd, layout.Long, at, k.long(access.aux))
}

// indexAt computes an index for some value of the counter.
func (k *kernel) indexAt(index, counter *value, compute func(op, layout.Kind, ...*value) *value) *value {
	switch {
	case index == k.counter.phi:
		return counter
	case !k.varies(index):
		return index
	}
	args := make([]*value, len(index.args))
	for i, arg := range index.args {
		args[i] = k.indexAt(arg, counter, compute)
	}
	return compute(index.op, index.kind, args...)
}

// addLoop puts a vector loop with so many copies of the body before the original. If it reports false, it has changed nothing.
func (k *kernel) addLoop(copies int) bool {
	stop := k.safeStop()
	if stop == nil {
		return false
	}
	before, phis, kind, step := k.preheader(), k.header.phis, k.counter.phi.kind, int64(copies*k.lanes)*k.counter.step
	entries, runs := before.frequency, max(k.header.frequency/float64(copies*k.lanes), before.frequency)
	outer, start, inner, again, done, after := k.newBlock(2*entries), k.newBlock(entries), k.newBlock(runs), k.newBlock(runs), k.newBlock(entries), k.newBlock(entries)
	k.building = k.header.end.sourcePos
	atStrip := copier{k.graph, map[*value]*value{}}
	for _, phi := range phis {
		atStrip.of[phi] = k.newPhi(outer, phi.kind)
	}
	poll := start.append(atStrip.duplicate(k.poll()))
	atStrip.update(poll)
	first, inOuter, inStart := atStrip.of[k.counter.phi], k.vectorsIn(outer), k.vectorsIn(start)
	wide := first
	if kind == layout.Int {
		wide = inOuter.scalar(opConvert, layout.Long, first)
	}
	left, advance, length := inOuter.scalar(opSub, layout.Long, inOuter.scalar(opMax, layout.Long, stop, wide), wide), opAdd, max(step, -step)
	if step < 0 {
		left, advance = inOuter.scalar(opSub, layout.Long, wide, inOuter.scalar(opMin, layout.Long, stop, wide)), opSub
	}
	count := inStart.scalar(opAnd, layout.Long, inStart.scalar(opMin, layout.Long, left, k.long(stripIterations)), k.long(-length))
	if kind == layout.Int {
		count = inStart.scalar(opConvert, layout.Int, count)
	}
	end := inStart.scalar(advance, kind, first, count)

	w := &kernelWriter{kernel: k, vectors: k.vectorsIn(inner), ahead: inStart, to: inner, first: first, counter: k.newPhi(inner, kind), poll: poll, fixed: map[laneKey]*value{}}
	sums := w.startTotals()
	for n := range copies {
		w.writeBody(int64(n * k.lanes))
	}
	next := w.scalar(opAdd, kind, w.counter, k.constant(kind, step))
	w.counter.args = []*value{first, next}
	inDone := k.vectorsIn(done)
	for _, phi := range phis {
		result := end
		if o, isTotal := k.totals[phi]; isTotal {
			sums[phi].args = append(sums[phi].args, w.now[phi])
			result = inDone.scalar(o, phi.kind, atStrip.of[phi], inDone.reduce(o, w.now[phi]))
		} else if phi != k.counter.phi {
			ratio := k.constant(kind, k.stepOf(phi)/k.counter.step)
			result = inDone.scalar(advance, kind, atStrip.of[phi], inDone.scalar(opMul, kind, count, ratio))
		}
		atStrip.of[phi].args = []*value{phi.args[0], result}
	}
	if w.failed || inStart.failed || inDone.failed {
		k.graph.blocks = k.graph.blocks[:outer.id]
		return false
	}
	for _, phi := range phis {
		phi.args[0] = atStrip.of[phi]
	}
	k.jumpFrom(before, outer)
	k.branchFrom(outer, when(left, greaterEqual, k.long(length)), start, after)
	k.jumpFrom(start, inner)
	k.branchFrom(inner, when(next, towards(step), end), again, done)
	k.jumpFrom(again, inner)
	k.jumpFrom(done, outer)
	after.endIn(k.newValue(opGoto, layout.Void, 0))
	after.succs, k.header.preds[0] = []*block{k.header}, after
	return true
}
