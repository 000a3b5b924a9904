package ssa

import "slices"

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
		if b.end.op == opIf && isSmallDiamond(b) {
			g.flatten(b)
			changed = true
		}
	}
	if changed {
		g.order()
		g.simplify()
	}
}

func isSmallDiamond(b *block) bool {
	work := 0
	for _, side := range b.succs {
		if side.end.op != opGoto || len(side.preds) != 1 || side.frequency < unpredictableShare*b.frequency ||
			slices.ContainsFunc(side.values, func(v *value) bool { return v.op > opReverseBytes || v.op == opDiv || v.op == opRem || v.isFloat() }) {
			return false
		}
		work += len(side.values)
	}
	join := b.succs[0].succs[0]
	return join == b.succs[1].succs[0] && len(join.preds) == 2 && work <= maxSpeculated && !b.end.args[0].isFloat() &&
		len(join.phis) <= maxSelects && !slices.ContainsFunc(join.phis, (*value).isFloat)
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
