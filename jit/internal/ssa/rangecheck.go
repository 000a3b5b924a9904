package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Range check elimination, by loop predication.
//
// In a counted loop, an index of the form k*i + invariant is monotonic, so it is in range for every i if it is for the first
// and the last. In
//
//	for (int i = 0; i < n; i++) a[2*i+1] = 0;
//
// i lies in [0, n-1], and the check in the loop is replaced by these guards before it, computed as longs:
//
//	n-1 <= MaxInt32-1            i does not wrap around
//	0 <= 2*0+1                   folded away
//	2*(n-1)+1 <= a.length-1
//
// Each holds trivially if the loop does not run. They are uncommon traps, like any hoisted guard, so a loop that would
// throw half way is run by the interpreter, and is then compiled with its checks in place.

// inductionVar is an int or a long that steps from its first value towards a limit, and is tested at the top of each iteration.
type inductionVar struct {
	phi    *value
	step   int64
	inside *block // where the test has passed
	// It lies between these, as longs, if the loop runs at all.
	low, high *value
}

// removeRangeChecks replaces checks of an induction variable by checks of its first and last values, before the loop.
func (g *graph) removeRangeChecks() {
	for _, l := range g.loops {
		h := g.newHoister(l)
		if h.entry == nil {
			continue
		}
		c := h.findInductionVar()
		for _, b := range l.blocks {
			if c != nil && c.inside.dominates(b) && b.frequency >= hoistShare*l.header.frequency {
				b.values = slices.DeleteFunc(b.values, func(v *value) bool { return h.predicateCheck(c, v) })
			}
		}
	}
}

func (h *hoister) findInductionVar() *inductionVar {
	c, exit, ok := h.staysIf(h.header)
	if !ok || c.x.op != opPhi || c.x.block != h.header {
		return nil
	}
	phi, inside := c.x, h.header.succs[1-slices.Index(h.header.succs, exit)]
	var step int64
	for _, next := range phi.args[1:] {
		if next.op != opAdd || next.args[0] != phi || next.args[1].op != opConst || step != 0 && step != next.args[1].aux {
			return nil
		}
		step = next.args[1].aux
	}
	if step != int64(int32(step)) {
		return nil
	}
	first, limit := h.widen(phi.args[0], 0), c.y
	switch {
	case step > 0 && c.Relation == less:
		return &inductionVar{phi, step, inside, first, h.widen(limit, -1)}
	case step > 0 && c.Relation == lessEqual:
		return &inductionVar{phi, step, inside, first, h.widen(limit, 0)}
	case step < 0 && c.Relation == greater:
		return &inductionVar{phi, step, inside, h.widen(limit, 1), first}
	case step < 0 && c.Relation == greaterEqual:
		return &inductionVar{phi, step, inside, h.widen(limit, 0), first}
	}
	return nil
}

func (h *hoister) widen(v *value, plus int64) *value {
	if v.kind == layout.Int {
		v = h.compute(opConvert, layout.Long, v)
	}
	return h.compute(opAdd, layout.Long, v, h.long(plus))
}

// predicateCheck reports whether it has moved v, if that is a range or alignment check of the induction variable, out of the loop.
func (h *hoister) predicateCheck(c *inductionVar, v *value) bool {
	if v.op != opGuard || v.args[0].isFloat() || v.args[0].kind == layout.Ref {
		return false
	}
	check := v.condition()
	if check.Relation == above {
		check = condition{check.Swapped(), check.y, check.x}
	}
	if check.Relation == equal && check.y.is(0) {
		return h.checkAlignment(c, check.x)
	}
	if check.Relation != below || h.varies(check.y) || h.scaleOf(c, check.x, 0) == 0 {
		return false
	}
	// The variable must not wrap around as it steps past its last value.
	if c.step > 0 || c.phi.kind == layout.Long {
		h.requireIfRuns(c, c.high, h.long(math.MaxInt32-c.step))
	}
	if c.step < 0 || c.phi.kind == layout.Long {
		h.requireIfRuns(c, h.long(math.MinInt32-c.step), c.low)
	}
	least, most := h.ends(c, check.x)
	h.requireIfRuns(c, h.long(0), least)
	if check.x.kind == layout.Long { // its invariant part is not known to be small
		h.requireIfRuns(c, least, most)
		h.requireIfRuns(c, h.long(0), check.y)
	}
	h.requireIfRuns(c, most, h.widen(check.y, -1))
	return true
}

// checkAlignment tests the low bits of an index once, if no step changes them.
func (h *hoister) checkAlignment(c *inductionVar, masked *value) bool {
	if masked.op != opAnd || masked.args[1].op != opConst {
		return false
	}
	index, mask := masked.args[0], masked.args[1].aux
	if scale := h.scaleOf(c, index, 0); scale == 0 || mask&(mask+1) != 0 || mask>>20 != 0 || scale*c.step&mask != 0 {
		return false
	}
	h.requireIfRuns(c, h.compute(opAnd, layout.Long, h.valueAt(c, index, h.widen(c.phi.args[0], 0)), h.long(mask)), h.long(0))
	return true
}

// scaleOf returns the k for which index is k times the induction variable plus an invariant, or else 0.
func (h *hoister) scaleOf(c *inductionVar, index *value, depth int) (scale int64) {
	const deepest, mostBits = 5, 6 // so that no long overflows
	if index == c.phi {
		return 1
	}
	if !h.varies(index) || index.op == opPhi || len(index.args) == 0 || depth == deepest {
		return 0
	}
	x, y := index.args[0], index.last()
	switch {
	case index.op == opConvert && !index.isFloat() && !x.isFloat(),
		(index.op == opAdd || index.op == opSub) && !h.varies(y):
		return h.scaleOf(c, x, depth+1)
	case index.op == opAdd && !h.varies(x):
		return h.scaleOf(c, y, depth+1)
	case index.op == opSub && !h.varies(x):
		return -h.scaleOf(c, y, depth+1)
	case y.op != opConst:
	case index.op == opShl && y.aux <= mostBits:
		scale = h.scaleOf(c, x, depth+1) << y.aux
	case index.op == opMul && y.aux>>mostBits == 0:
		scale = h.scaleOf(c, x, depth+1) * y.aux
	}
	if max(scale, -scale) > 1<<(2*mostBits) {
		return 0
	}
	return scale
}

// ends returns the least and the greatest of an index that has a scale.
func (h *hoister) ends(c *inductionVar, index *value) (least, most *value) {
	low, high := c.low, c.high
	if stride := max(c.step, -c.step); stride > 1 { // the last step may stop short of the limit
		span := h.compute(opSub, layout.Long, high, low)
		short := h.compute(opAnd, layout.Long, span, h.long(stride-1))
		if stride&(stride-1) != 0 {
			short = h.compute(opRem, layout.Long, span, h.long(stride))
		}
		if c.step > 0 {
			high = h.compute(opSub, layout.Long, high, short)
		} else {
			low = h.compute(opAdd, layout.Long, low, short)
		}
	}
	least, most = h.valueAt(c, index, low), h.valueAt(c, index, high)
	if h.scaleOf(c, index, 0) < 0 {
		return most, least
	}
	return least, most
}

// valueAt computes an index, as a long, for one end of the induction variable. An int that is
// widened or cut on the way must fit.
func (h *hoister) valueAt(c *inductionVar, index, end *value) *value {
	switch {
	case index == c.phi:
		return end
	case !h.varies(index):
		return h.widen(index, 0)
	case index.op == opShl:
		return h.compute(opShl, layout.Long, h.valueAt(c, index.args[0], end), index.args[1])
	case index.op != opConvert:
		return h.compute(index.op, layout.Long, h.valueAt(c, index.args[0], end), h.valueAt(c, index.args[1], end))
	}
	exact := h.valueAt(c, index.args[0], end)
	if index.args[0] != c.phi {
		h.requireIfRuns(c, h.long(math.MinInt32), exact)
		h.requireIfRuns(c, exact, h.long(math.MaxInt32))
	}
	return exact
}

// requireIfRuns guards that x <= y, unless the loop runs no iteration.
func (h *hoister) requireIfRuns(c *inductionVar, x, y *value) {
	if holds, known := when(x, lessEqual, y).normal().decide(); known && holds {
		return
	}
	h.require(when(h.choose(when(c.low, lessEqual, c.high), x, y), lessEqual, y))
}
