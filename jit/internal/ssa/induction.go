package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// These passes work on phis that change by the same amount in every iteration.

// strideOf returns what a loop with one back edge adds to one of its phis each time, or nil.
func (l *loop) strideOf(phi *value) *value {
	if len(phi.args) != 2 || phi.kind != layout.Int && phi.kind != layout.Long || phi.args[1].op != opAdd {
		return nil
	}
	sum := phi.args[1].args
	if i := slices.Index(sum, phi); i >= 0 && !l.varies(sum[1-i]) {
		return sum[1-i]
	}
	return nil
}

// foldLoops skips all but the last iteration of a loop that does nothing but count. That one finds whether the counter wraps around.
func (g *graph) foldLoops() {
	for _, l := range g.loops {
		if !l.isStraight() || slices.ContainsFunc(l.work(), func(v *value) bool { return !v.op.isPure() }) ||
			slices.ContainsFunc(l.header.phis, func(phi *value) bool { return l.strideOf(phi) == nil }) {
			continue
		}
		h := g.newHoister(l)
		c := h.findInductionVar()
		if c == nil || c.phi.kind == layout.Long && c.step != 1 && c.step != -1 {
			continue
		}
		runs, _, _ := l.staysIf(l.header)
		runs.x = c.phi.args[0]
		skipped := h.choose(runs, h.compute(opDiv, layout.Long, h.compute(opSub, layout.Long, c.high, c.low), h.long(max(c.step, -c.step))), h.long(0))
		for _, phi := range l.header.phis {
			count := skipped
			if phi.kind == layout.Int {
				count = h.compute(opConvert, layout.Int, skipped)
			}
			phi.args[0] = h.compute(opAdd, phi.kind, phi.args[0], h.compute(opMul, phi.kind, count, l.strideOf(phi)))
		}
		l.runsAtMost(2)
	}
}

// runsAtMost corrects the frequencies of a straight loop that a pass has left only a few iterations to.
func (l *loop) runsAtMost(iterations float64) {
	for _, b := range l.blocks {
		b.frequency = l.preheader().frequency * iterations
	}
}

// reduceStrength replaces the product of a counter and an invariant by a counter of its own, in a loop that has registers to spare.
func (g *graph) reduceStrength() {
	const mostPhis = 3
	changed := false
	for _, l := range g.loops {
		if !l.isSimple() {
			continue
		}
		h, body := g.newHoister(l), l.blocks[1]
		for _, v := range body.values {
			if v.op != opMul || v.width != 0 || len(l.header.phis) >= mostPhis {
				continue
			}
			counter, factor := v.args[0], v.args[1]
			if l.varies(factor) {
				counter, factor = factor, counter
			}
			if counter.op != opPhi || counter.block != l.header || l.varies(factor) || l.strideOf(counter) == nil {
				continue
			}
			product := g.newPhi(l.header, v.kind)
			next := body.append(g.newValue(opAdd, v.kind, 0, product, h.compute(opMul, v.kind, l.strideOf(counter), factor)))
			product.args, v.replacement, changed = []*value{h.compute(opMul, v.kind, counter.args[0], factor), next}, product, true
		}
	}
	if changed {
		g.applyReplacements()
		g.removeDead()
	}
}
