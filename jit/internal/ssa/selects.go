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
		if b.end.op == opIf && b.end.block == b && (isSmallDiamond(b) || g.isa.VectorWidth() > 0 && keepsFromVectors(b)) {
			g.flatten(b)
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
	if join != b.succs[1].succs[0] || join.isHeader() || slices.ContainsFunc(join.phis, func(phi *value) bool { return phi.kind == vector }) {
		return nil, 0
	}
	return join, work
}

func isSmallDiamond(b *block) bool {
	join, work := diamondAt(b)
	return join != nil && len(join.preds) == 2 && work <= maxSpeculated && len(join.phis) <= maxSelects && !slices.ContainsFunc(join.phis, (*value).isFloat) &&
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

// flatten replaces a branch by selects. If other paths join its sides, as with "&&", their phis stay.
func (g *graph) flatten(b *block) {
	yes, no, join := b.succs[0], b.succs[1], b.succs[0].succs[0]
	first, second := slices.Index(join.preds, yes), slices.Index(join.preds, no)
	for _, v := range slices.Concat(yes.values, no.values) {
		b.append(v)
	}
	for _, phi := range join.phis {
		if phi.args[first] != phi.args[second] {
			chosen := b.append(g.newValue(opSelect, phi.kind, 0, b.end.args[0], b.end.args[1], phi.args[first], phi.args[second]))
			chosen.test, phi.args[first] = b.end.test, chosen
		}
	}
	join.unlinkFrom(no)
	join.preds[slices.Index(join.preds, yes)], yes.succs, no.succs = b, nil, nil
	yes.values, no.values = nil, nil
	if b.succs, b.end.op, b.end.args = []*block{join}, opGoto, nil; len(join.preds) == 1 {
		for _, phi := range join.phis {
			phi.replacement = phi.args[0]
		}
		join.phis = nil
		b.absorb(join)
		join.values = nil
	}
}
