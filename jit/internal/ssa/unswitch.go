package ssa

import "slices"

// These two passes copy a small inner loop to be rid of a test that gives the same answer in every iteration.

const (
	largestCloned = 120 // values in a loop
	mostClones    = 6   // in one pass
	// fewestIterations is how often a loop must run, each time that it is entered, to be worth a second one.
	fewestIterations = 12
)

// cloneEach offers transform each loop that is worth copying, until it has changed enough of them.
func (g *graph) cloneEach(transform func(*loop) bool) (changed bool) {
	for range mostClones {
		if !slices.ContainsFunc(g.loops, func(l *loop) bool { return l.isWorthCloning() && transform(l) }) {
			break
		}
		changed = true
		g.order()
		g.simplify()
	}
	return changed
}

func (l *loop) isWorthCloning() bool {
	size := 0
	for _, b := range l.blocks {
		if size += len(b.values) + 1; b.loop != l {
			return false
		}
	}
	return size <= largestCloned && l.iterations() >= fewestIterations && l.header.frequency >= 1 && l.callShare() < hoistShare
}

// unswitch makes a copy of a loop for each side of a branch on invariants, and branches before them.
func (g *graph) unswitch() {
	if g.cloneEach(g.unswitchLoop) {
		g.hoistInvariants()
	}
}

func (g *graph) unswitchLoop(l *loop) bool {
	i := slices.IndexFunc(l.blocks, func(b *block) bool {
		return b.end.op == opIf && !slices.ContainsFunc(b.end.args, l.varies) && b.frequency >= hoistShare*l.header.frequency
	})
	if i < 0 {
		return false
	}
	branch, before, marker := l.blocks[i], l.preheader(), g.newHoister(l).entry
	test, sides := branch.end.condition(), slices.Clone(branch.succs)
	chance := sides[0].frequency / branch.frequency
	_, cloneOf := g.cloneLoop(l)
	var entries [2]*block
	for side, version := range [...]func(*block) *block{func(b *block) *block { return b }, func(b *block) *block { return cloneOf[b] }} {
		share := max([...]float64{chance, 1 - chance}[side], rarely)
		entry, header := g.newBlock(before.frequency*share), version(l.header)
		if marker != nil {
			copier{g, map[*value]*value{}}.copy(marker, entry)
		}
		entry.endIn(g.newValue(opGoto, before.end.kind, 0))
		entries[side], entry.succs, header.preds[0] = entry, []*block{header}, entry
		version(branch).keepOnly(side)
	}
	for _, b := range l.blocks {
		for side, version := range [...]*block{b, cloneOf[b]} {
			if !sides[side].dominates(b) {
				version.frequency *= entries[side].frequency / before.frequency
			}
		}
	}
	g.branchFrom(before, test, entries[0], entries[1])
	return true
}

// peel runs the first iteration of a loop before it, if that makes a guard in the loop redundant. It is for a
// guard that could not be hoisted, because the loop does not always come to it, or it does not always hold.
func (g *graph) peel() {
	peeled := map[*block]bool{}
	g.cloneEach(func(l *loop) bool {
		repeats := func(v *value) bool {
			return v.op == opGuard && !slices.ContainsFunc(v.args, l.varies) && !slices.ContainsFunc(l.header.preds[1:], func(latch *block) bool { return !v.block.dominates(latch) })
		}
		if peeled[l.header] || !slices.ContainsFunc(l.blocks, func(b *block) bool { return slices.ContainsFunc(b.values, repeats) }) {
			return false
		}
		peeled[l.header] = true
		g.peelLoop(l)
		return true
	})
}

func (g *graph) peelLoop(l *loop) {
	before, share := l.preheader(), 1/l.iterations()
	_, cloneOf := g.cloneLoop(l)
	first, join := cloneOf[l.header], g.newBlock(before.frequency)
	for _, b := range l.blocks {
		cloneOf[b].frequency *= share
	}
	join.preds = first.preds[1:]
	for _, latch := range join.preds {
		latch.succs[0] = join
	}
	for i, phi := range first.phis {
		second := g.newPhi(join, phi.kind)
		second.access, second.width, second.args, phi.args = phi.access, phi.width, phi.args[1:], phi.args[:1:1]
		l.header.phis[i].args[0] = second
	}
	join.endIn(g.newValue(opGoto, before.end.kind, 0))
	before.succs[0], first.preds, join.succs, l.header.preds[0] = first, []*block{before}, []*block{l.header}, join
}
