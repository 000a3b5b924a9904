package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// A branch that goes each way often is likely to be mispredicted. If its sides do
// little, both are computed and the results chosen with conditional moves.
const (
	unpredictableShare = 0.12
	maxSpeculated      = 3
	maxSelects         = 3
)

func (g *graph) makeSelects() {
	changed := false
	for _, b := range slices.Backward(g.blocks) {
		if b.end.op == opIf && (isSmallDiamond(b) || g.isa.VectorWidth() > 0 && keepsFromVectors(b)) {
			g.flatten(b)
			b.absorb(b.succs[0])
			changed = true
		}
	}
	if changed {
		g.order()
		g.simplify()
	}
}

// diamondAt returns where the sides of b's branch meet and how much they compute, or nil unless both could safely be run.
func diamondAt(b *block) (join *block, work int) {
	for _, side := range b.succs {
		if side.end.op != opGoto || slices.ContainsFunc(side.values, func(v *value) bool { return v.op > opReverseBytes || v.op == opDiv || v.op == opRem }) {
			return nil, 0
		}
		work += len(side.values)
	}
	join = b.succs[0].succs[0]
	if join != b.succs[1].succs[0] || len(join.preds) != 2 || join.isHeader() || slices.ContainsFunc(join.phis, func(phi *value) bool { return phi.kind == vector }) {
		return nil, 0
	}
	return join, work
}

func isSmallDiamond(b *block) bool {
	join, work := diamondAt(b)
	return join != nil && work <= maxSpeculated && len(join.phis) <= maxSelects && !slices.ContainsFunc(join.phis, (*value).isFloat) &&
		min(b.succs[0].frequency, b.succs[1].frequency) >= unpredictableShare*b.frequency
}

// keepsFromVectors reports whether b's branch is in a loop that might be vectorized without it, however well it is predicted.
func keepsFromVectors(b *block) bool {
	const mostBlocks = 12
	l := b.loop
	if l == nil || len(l.blocks) > mostBlocks || l.iterations() < fewestIterations {
		return false
	}
	join, _ := diamondAt(b)
	return join != nil && !slices.ContainsFunc(l.blocks[1:], func(inner *block) bool {
		return inner.loop != l || slices.ContainsFunc(inner.succs, inner.leaves) || slices.ContainsFunc(inner.values, func(v *value) bool { return !v.mayVectorize() })
	}) && !slices.ContainsFunc(l.header.phis, func(phi *value) bool { return phi.kind != layout.Int && phi.kind != layout.Long })
}

func (g *graph) flatten(b *block) {
	yes, no, join := b.succs[0], b.succs[1], b.succs[0].succs[0]
	first, second := slices.Index(join.preds, yes), slices.Index(join.preds, no)
	b.values = slices.Concat(b.values, yes.values, no.values, join.phis)
	for _, phi := range join.phis {
		phi.op, phi.test, phi.args = opSelect, b.end.test, []*value{b.end.args[0], b.end.args[1], phi.args[first], phi.args[second]}
	}
	for _, v := range b.values {
		v.block = b
	}
	join.phis, join.preds, yes.succs, no.succs = nil, []*block{b}, nil, nil
	b.succs, b.end.op, b.end.args = []*block{join}, opGoto, nil
}
