package ssa

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/layout"
)

// relation is how two values compare. Each is next to its opposite.
type relation uint8

const (
	equal relation = iota
	notEqual
	less
	greaterEqual
	greater
	lessEqual
	below // unsigned
	aboveEqual
	above
	belowEqual
)

// test is a comparison of two values of one kind.
type test struct {
	relation  relation
	unordered bool // the outcome if either is NaN
}

func is(r relation) test { return test{relation: r} }

func (t test) not() test { return test{t.relation ^ 1, !t.unordered} }

// swapped is the same test with its operands exchanged.
func (t test) swapped() test {
	t.relation = [...]relation{equal, notEqual, greater, lessEqual, less, greaterEqual, above, belowEqual, below, aboveEqual}[t.relation]
	return t
}

func (r relation) holds(x, y int64) bool {
	order := cmp.Compare(x, y)
	if r >= below {
		order, r = cmp.Compare(uint64(x), uint64(y)), r-below+less
	}
	return [...]bool{order == 0, order != 0, order < 0, order >= 0, order > 0, order <= 0}[r]
}

// condition is a test with its operands.
type condition struct {
	test
	x, y *value
}

func when(x *value, r relation, y *value) condition { return condition{is(r), x, y} }

func (c condition) negated() condition { return condition{c.not(), c.x, c.y} }

func (v *value) condition() condition { return condition{v.test, v.args[0], v.args[1]} }

// normal returns c in its normalized form: any constant is on the right, and a test of the result
// of lcmp, fcmp or a boolean select is replaced by the test that made that result.
func (c condition) normal() condition {
	if c.x.op.isConstant() && !c.y.op.isConstant() {
		c = condition{c.swapped(), c.y, c.x}
	}
	switch x := c.x; {
	case x.op == opCompare && c.y.is(0) && c.relation < below:
		return condition{test{c.relation, c.relation.holds(x.aux, 0)}, x.args[0], x.args[1]}.normal()
	case x.op == opSelect && c.y.op == opConst && x.kind == layout.Int && x.args[2].op == opConst && x.args[3].op == opConst:
		switch yes, no := c.relation.holds(x.args[2].aux, c.y.aux), c.relation.holds(x.args[3].aux, c.y.aux); {
		case yes && !no:
			return x.condition()
		case no && !yes:
			return x.condition().negated()
		}
	}
	if !c.x.isFloat() {
		c.unordered = false
	}
	return c
}

// decide returns the outcome of a normalized condition, if its operands determine it.
func (c condition) decide() (outcome, known bool) {
	x, y := c.x, c.y
	switch {
	case x.isFloat():
	case x == y:
		return c.relation.holds(0, 0), true
	case x.op.isConstant() && y.op.isConstant():
		return c.relation.holds(x.aux, y.aux), true
	case x.kind == layout.Ref:
		isNew := func(v *value) bool { return v.op == opNew || v.op == opNewArray }
		if y.is(0) && x.typ.nonNull || isNew(x) && (isNew(y) || y.op.isConstant()) {
			return c.relation == notEqual, true
		}
	case y.op == opConst:
		low, high := bounds(x, 0)
		sameSign := c.relation < below || low >= 0
		if outcome = c.relation.holds(low, y.aux); sameSign && outcome == c.relation.holds(high, y.aux) {
			return outcome, c.relation > notEqual || y.aux < low || y.aux > high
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
	case depth == deepest:
	case v.op == opAnd && v.args[1].op == opConst && v.args[1].aux >= 0:
		return 0, v.args[1].aux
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
