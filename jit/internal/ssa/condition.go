package ssa

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

type (
	relation = backend.Relation
	test     = backend.Test
)

const (
	equal, notEqual, less, greaterEqual, greater, lessEqual = backend.Equal, backend.NotEqual, backend.Less, backend.GreaterEqual, backend.Greater, backend.LessEqual
	below, aboveEqual, above, belowEqual                    = backend.Below, backend.AboveEqual, backend.Above, backend.BelowEqual
)

func is(r relation) test { return test{Relation: r} }

// condition is a test with its operands.
type condition struct {
	test
	x, y *value
}

func when(x *value, r relation, y *value) condition { return condition{is(r), x, y} }

func (c condition) negated() condition { return condition{c.Not(), c.x, c.y} }

func (v *value) condition() condition { return condition{v.test, v.args[0], v.args[1]} }

// normal returns c in its normalized form: any constant is on the right, and a test of the result
// of lcmp, fcmp or a boolean select is replaced by the test that made that result.
func (c condition) normal() condition {
	if c.x.op.isConstant() && !c.y.op.isConstant() {
		c = condition{c.Swapped(), c.y, c.x}
	}
	switch x := c.x; {
	case x.op == opCompare && c.y.is(0) && c.Relation < below:
		return condition{test{Relation: c.Relation, Unordered: c.Relation.Holds(x.aux, 0)}, x.args[0], x.args[1]}.normal()
	case x.op == opSelect && c.y.op == opConst && x.kind == layout.Int && x.args[2].op == opConst && x.args[3].op == opConst:
		switch yes, no := c.Relation.Holds(x.args[2].aux, c.y.aux), c.Relation.Holds(x.args[3].aux, c.y.aux); {
		case yes && !no:
			return x.condition()
		case no && !yes:
			return x.condition().negated()
		}
	}
	if !c.x.isFloat() {
		c.Unordered = false
	}
	return c
}

// decide returns the outcome of a normalized condition, if its operands determine it.
func (c condition) decide() (outcome, known bool) {
	x, y := c.x, c.y
	switch {
	case x.isFloat():
	case x == y:
		return c.Relation.Holds(0, 0), true
	case x.op.isConstant() && y.op.isConstant():
		return c.Relation.Holds(x.aux, y.aux), true
	case x.kind == layout.Ref:
		isNew := func(v *value) bool { return v.op == opNew || v.op == opNewArray }
		if y.is(0) && x.typ.nonNull || isNew(x) && (isNew(y) || y.op.isConstant()) {
			return c.Relation == notEqual, true
		}
	case y.op == opConst:
		low, high := bounds(x, 0)
		sameSign := c.Relation < below || low >= 0
		if outcome = c.Relation.Holds(low, y.aux); sameSign && outcome == c.Relation.Holds(high, y.aux) {
			return outcome, c.Relation > notEqual || y.aux < low || y.aux > high
		}
	}
	return false, false
}

// bounds returns the least and greatest that an int or long can be, by how it is computed.
func bounds(v *value, depth int) (low, high int64) {
	const deepest = 3
	width := int64(8) << v.kind.Shift()
	low, high = -1<<(width-1), 1<<(width-1)-1
	switch {
	case v.op == opConst:
		return v.aux, v.aux
	case v.op == opLength:
		return 0, high
	case v.op == opNarrow || v.op >= opLoad && v.op <= opLoadRaw:
		switch v.access {
		case layout.Char:
			return 0, 1<<16 - 1
		case layout.Byte, layout.Short:
			return -1 << (8<<v.access.Shift() - 1), 1<<(8<<v.access.Shift()-1) - 1
		case layout.Boolean:
			return 0, 1
		}
	case v.op >= opBitCount && v.op <= opTrailingZeros:
		return 0, 64
	case depth == deepest:
	case v.op == opMin || v.op == opMax:
		low, high = bounds(v.args[0], depth+1)
		otherLow, otherHigh := bounds(v.args[1], depth+1)
		return evaluate(v.op, low, otherLow, width), evaluate(v.op, high, otherHigh, width)
	case v.op == opShr && v.args[1].op == opConst:
		low, high = bounds(v.args[0], depth+1)
		return low >> (v.args[1].aux & (width - 1)), high >> (v.args[1].aux & (width - 1))
	case v.op == opAnd:
		for _, arg := range v.args {
			if least, most := bounds(arg, depth+1); least >= 0 {
				low, high = 0, min(high, most)
			}
		}
	case v.op == opUshr && v.args[1].op == opConst && v.args[1].aux > 0:
		return 0, high >> (v.args[1].aux - 1)
	case v.op == opConvert && v.kind == layout.Long && v.args[0].kind == layout.Int:
		return bounds(v.args[0], depth+1)
	case v.op == opSelect:
		low, high = bounds(v.args[2], depth+1)
		otherLow, otherHigh := bounds(v.args[3], depth+1)
		return min(low, otherLow), max(high, otherHigh)
	}
	return low, high
}
