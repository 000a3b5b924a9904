package ssa

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// fold returns a value that already equals the pure v, or else v, perhaps made cheaper.
func (g *graph) fold(v *value) *value {
	if v.op.isCommutative() && v.args[0].op.isConstant() {
		v.args[0], v.args[1] = v.args[1], v.args[0]
	}
	if v.width != 0 {
		return g.foldVector(v)
	}
	switch x := v.args[0]; v.op {
	case opClassOf:
		if x.typ.exact {
			return g.metadata(opClass, x.typ.class)
		}
	case opLength:
		switch x.op {
		case opObject:
			return g.integer(int64(x.object.Length))
		case opNewArray:
			return x.args[1]
		}
	case opIsSubtype:
		if super := v.args[1]; x == super || x.op == opClass && super.op == opClass {
			return g.boolean(x == super || g.oracle.IsSubtype(layout.Offset(x.aux), layout.Offset(super.aux)))
		}
	case opSelect:
		c := v.condition().normal()
		if outcome, known := c.decide(); known && outcome || v.args[2] == v.args[3] {
			return v.args[2]
		} else if known {
			return v.args[3]
		}
		v.test, v.args[0], v.args[1] = c.test, c.x, c.y
		asExtreme(v)
	case opBits:
		switch x.op {
		case opConst:
			return g.constant(v.kind, x.aux)
		case opBits:
			return x.args[0]
		}
	case opConvert:
		return g.foldConversion(v, x)
	case opNarrow:
		low, high := bounds(v, 0)
		if least, most := bounds(x, 0); least >= low && most <= high {
			return x
		} else if x.op == opConst {
			return g.integer((x.aux-low)&(high-low) + low)
		}
	default:
		if v.op <= opNeg && !v.isFloat() || v.op == opCompare && !x.isFloat() {
			return g.foldInteger(v, x, v.last())
		}
	}
	return v
}

// asExtreme turns a select of the lesser or the greater of two integers into a minimum or a maximum.
func asExtreme(v *value) {
	x, y, r := v.args[0], v.args[1], v.test.Relation
	if v.args[2] == y {
		x, y, r = y, x, r.Swapped()
	}
	if v.args[2] == x && v.args[3] == y && r >= less && r <= lessEqual && (v.kind == layout.Int || v.kind == layout.Long) {
		v.op, v.args, v.test = opMax, v.args[:2], test{}
		if r == less || r == lessEqual {
			v.op = opMin
		}
	}
}

func (g *graph) foldConversion(v, x *value) *value {
	switch {
	case x.isFloat():
	case x.op == opConst && v.kind == layout.Double:
		return g.constant(v.kind, int64(math.Float64bits(float64(x.aux))))
	case x.op == opConst && !v.isFloat():
		return g.constant(v.kind, x.aux)
	case x.op == opConst:
		return g.constant(v.kind, int64(math.Float32bits(float32(x.aux))))
	case v.kind == layout.Int && x.op == opConvert && x.args[0].kind == layout.Int:
		return x.args[0]
	}
	return v
}

func (g *graph) foldInteger(v, x, y *value) *value {
	width := int64(8) << v.kind.Shift()
	if y.op != opConst {
		if x == y && (v.op == opSub || v.op == opXor) {
			return g.constant(v.kind, 0)
		}
		return asRotation(v, width)
	}
	c := y.aux
	if v.op >= opShl && v.op <= opRol {
		c &= width - 1
		v.args[1] = g.integer(c)
	}
	if x.op == opConst && (c != 0 || v.op != opDiv && v.op != opRem) {
		return g.constant(v.kind, evaluate(v.op, x.aux, c, width))
	}
	low, high := bounds(x, 0)
	switch {
	case v.op == opSub:
		v.op, v.args[1] = opAdd, g.constant(v.kind, -c)
		return g.fold(v)
	case c == 0 && (v.op == opMul || v.op == opAnd):
		return y
	case c == 0 && (v.op == opAdd || v.op == opOr || v.op == opXor || v.op >= opShl && v.op <= opRol),
		c == 1 && (v.op == opMul || v.op == opDiv),
		v.op == opAnd && (c == -1 || c&(c+1) == 0 && low >= 0 && high <= c):
		return x
	case v.op == opMul && c > 0 && c&(c-1) == 0:
		v.op, v.args[1] = opShl, g.integer(int64(bits.TrailingZeros64(uint64(c))))
	case v.op == opAnd && x.op == opOr && x.args[1].op == opConst && x.args[1].aux&c == 0:
		v.args[0] = x.args[0]
		return g.fold(v)
	case v.op == opAdd && x.op == opAdd && x.args[1].op == opConst:
		v.args[0], v.args[1] = x.args[0], g.constant(v.kind, x.args[1].aux+c)
		return g.fold(v)
	}
	return v
}

// asRotation recognizes x<<n | x>>>-n.
func asRotation(v *value, width int64) *value {
	if v.op != opOr {
		return v
	}
	left, right := v.args[0], v.args[1]
	if left.op == opUshr {
		left, right = right, left
	}
	if left.op == opShl && right.op == opUshr && left.args[0] == right.args[0] &&
		left.args[1].op == opConst && right.args[1].is(width-left.args[1].aux) {
		v.op, v.args = opRol, []*value{left.args[0], left.args[1]}
	}
	return v
}

func evaluate(o op, x, y, width int64) int64 {
	unsigned := uint64(x) << (64 - width) >> (64 - width)
	switch o {
	case opAdd:
		return x + y
	case opSub:
		return x - y
	case opMul:
		return x * y
	case opDiv:
		return x / y
	case opRem:
		return x % y
	case opAnd:
		return x & y
	case opOr:
		return x | y
	case opXor:
		return x ^ y
	case opMin:
		return min(x, y)
	case opMax:
		return max(x, y)
	case opShl:
		return x << y
	case opShr:
		return x >> y
	case opUshr:
		return int64(unsigned >> y)
	case opRol:
		return int64(unsigned<<y | unsigned>>(width-y))
	case opNeg:
		return -x
	case opUnsignedMulHigh:
		high, _ := bits.Mul64(uint64(x), uint64(y))
		return int64(high)
	case opMulHigh:
		high, _ := bits.Mul64(uint64(x), uint64(y))
		return int64(high) - x>>63&y - y>>63&x
	}
	return int64(cmp.Compare(x, y))
}

// valueKey is equal for pure values that compute the same.
type valueKey struct {
	op                 op
	kind, access, from layout.Kind
	width              uint8
	test               test
	holder             layout.Offset
	aux                int64
	args               [4]int32
}

func keyOf(v *value) valueKey {
	key := valueKey{op: v.op, kind: v.kind, access: v.access, from: v.from, width: v.width, test: v.test, holder: v.holder, aux: v.aux}
	for i, arg := range v.args {
		key.args[i] = arg.id
	}
	return key
}

// numbering finds values that have been computed on every path to a block.
type numbering struct{ *workspace }

// equalValue is one of the values that have a key, which are listed newest first.
type equalValue struct {
	*value
	earlier *equalValue
}

// newNumbering ends the use of any earlier one.
func (w *workspace) newNumbering() numbering {
	w.numbers = scratch.Emptied(w.numbers)
	return numbering{w}
}

// find returns an earlier equal of v, which is in its block, or else notes v.
func (n numbering) find(v *value) *value {
	key := keyOf(v)
	newest := n.numbers[key]
	for equal := newest; equal != nil; equal = equal.earlier {
		if equal.block.dominates(v.block) {
			return equal.value
		}
	}
	n.numbers[key] = n.equalSlab.New(equalValue{v, newest})
	return v
}
