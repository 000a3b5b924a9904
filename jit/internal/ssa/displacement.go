package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// foldDisplacements moves the constant part of a raw access's offset into its instruction.
// The fields of a struct, and the iterations of an unrolled loop, then share one address.
func (g *graph) foldDisplacements() {
	changed := false
	for _, b := range g.blocks {
		values := b.values
		b.values = make([]*value, 0, len(values))
		for _, v := range values {
			if v.op == opLoadRaw || v.op == opStoreRaw {
				if c := constantPart(v.args[1], b, deepestSum); c != 0 && c+v.aux == int64(int32(c+v.aux)) {
					g.building = v.sourcePos
					whole, rest := v.args[1], g.variablePart(v.args[1], b, deepestSum)
					v.state = copier{g, map[*value]*value{whole: g.appendLong(b, opAdd, rest, g.long(c))}}.state(v.state)
					v.args[1], v.aux, changed = rest, v.aux+c, true
				}
			}
			b.values = append(b.values, v)
		}
	}
	g.building = (sourcePos{})
	if changed {
		g.simplify()
	}
}

const deepestSum = 4

// constantPart looks only at what b computes: taking apart the rest would bring work back into loops.
func constantPart(v *value, b *block, depth int) int64 {
	switch {
	case v.block != b || depth == 0:
	case v.op == opAdd && v.args[1].op == opConst:
		return constantPart(v.args[0], b, depth-1) + v.args[1].aux
	case v.op == opAdd:
		return constantPart(v.args[0], b, depth-1) + constantPart(v.args[1], b, depth-1)
	case v.op == opShl && v.args[1].op == opConst:
		return constantPart(v.args[0], b, depth-1) << (v.args[1].aux & 63)
	}
	return 0
}

// variablePart returns v less its constantPart, and appends to b what computes that.
func (g *graph) variablePart(v *value, b *block, depth int) *value {
	if constantPart(v, b, depth) == 0 {
		return v
	}
	x, y := g.variablePart(v.args[0], b, depth-1), v.args[1]
	if v.op == opAdd {
		if y.op == opConst {
			return x
		}
		y = g.variablePart(y, b, depth-1)
	}
	return g.appendLong(b, v.op, x, y)
}

func (g *graph) appendLong(b *block, o op, args ...*value) *value {
	v := g.newValue(o, layout.Long, 0, args...)
	v.block, b.values = b, append(b.values, v)
	return v
}

// deferSums removes the additions of a constant that only frame states use. Deoptimization computes them instead.
func (g *graph) deferSums() {
	computed := make([]bool, g.values+1)
	for _, b := range g.blocks {
		for v := range b.all {
			for _, arg := range v.args {
				computed[arg.id] = true
			}
		}
	}
	for _, b := range g.blocks {
		b.values = slices.DeleteFunc(b.values, func(v *value) bool {
			v.deferred = v.op == opAdd && !v.isFloat() && v.kind != vector && !computed[v.id] && !v.args[0].op.isConstant() && v.args[1].op == opConst && v.args[1].aux == int64(int32(v.args[1].aux))
			return v.deferred
		})
	}
}
