package ssa

import (
	"cmp"
	"slices"
)

// loop is a natural loop. Its header's first predecessor is outside it, and leads nowhere else.
type loop struct {
	header *block
	parent *loop
	blocks []*block // in order, with those of inner loops
}

func (l *loop) contains(b *block) bool {
	inner := b.loop
	for inner != nil && inner != l {
		inner = inner.parent
	}
	return inner == l
}

// varies reports whether v is computed in the loop.
func (l *loop) varies(v *value) bool { return v.block != nil && l.contains(v.block) }

// callShare is how many calls an iteration makes.
func (l *loop) callShare() (share float64) {
	for _, b := range l.blocks {
		if slices.ContainsFunc(b.values, func(v *value) bool { return v.op.calls() }) {
			share += b.frequency / l.header.frequency
		}
	}
	return share
}

// iterations is how many times the loop runs when it is entered.
func (l *loop) iterations() float64 { return l.header.frequency / l.preheader().frequency }

func (l *loop) preheader() *block { return l.header.preds[0] }

// order drops unreachable blocks, sorts the rest, and finds dominators and loops.
func (g *graph) order() {
	g.sortBlocks(func(a, b *block) int { return 0 })
	g.findLoops()
}

// sortBlocks puts the blocks in a reverse postorder. Of a block's successors, the
// one that compares greatest tends to come straight after it.
func (g *graph) sortBlocks(compare func(a, b *block) int) {
	walk := g.newWalk()
	sorted := make([]*block, 0, len(g.blocks))
	var visit func(b *block)
	visit = func(b *block) {
		b.visited = walk
		succs := append(make([]*block, 0, 2), b.succs...)
		slices.SortStableFunc(succs, compare)
		for _, next := range succs {
			if next.visited != walk {
				visit(next)
			}
		}
		sorted = append(sorted, b)
	}
	visit(g.blocks[0])
	for _, b := range g.blocks {
		for _, next := range b.succs {
			if b.visited != walk {
				next.unlinkFrom(b)
			}
		}
	}
	slices.Reverse(sorted)
	g.blocks = sorted
	for i, b := range sorted {
		b.id = i
	}
	for _, b := range sorted[1:] {
		var dominator *block
		for _, pred := range b.preds {
			if pred.id < b.id {
				dominator = commonDominator(cmp.Or(dominator, pred), pred)
			}
		}
		b.setDominator(dominator)
	}
}

func (g *graph) findLoops() {
	g.loops = nil
	for _, b := range g.blocks {
		b.loop = nil
	}
	for _, header := range slices.Backward(g.blocks) {
		work := slices.DeleteFunc(slices.Clone(header.preds), func(pred *block) bool { return pred.id < header.id })
		if len(work) == 0 {
			continue
		}
		l := &loop{header: header}
		header.loop, g.loops = l, append(g.loops, l)
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if b.loop == nil {
				b.loop, work = l, append(work, b.preds...)
			} else if inner := b.loop.outermost(); inner != l {
				inner.parent, work = l, append(work, inner.preheader())
			}
		}
	}
	for _, b := range g.blocks {
		for l := b.loop; l != nil; l = l.parent {
			l.blocks = append(l.blocks, b)
		}
	}
}

func (l *loop) outermost() *loop {
	for l.parent != nil {
		l = l.parent
	}
	return l
}

func (b *block) isHeader() bool { return b.loop != nil && b.loop.header == b }

// leaves reports whether the edge to next leaves b's loop.
func (b *block) leaves(next *block) bool { return b.loop != nil && !b.loop.contains(next) }

func (b *block) loopDepth() (depth int) {
	for l := b.loop; l != nil; l = l.parent {
		depth++
	}
	return depth
}

// coldShare is the share of a branch's runs below which a side is moved to the end of the code.
const coldShare = 0.02

// layOut orders the blocks as they are emitted: loops together, likely paths
// straight, and rare ones last. Each block still follows one of its predecessors.
func (g *graph) layOut() {
	g.sortBlocks(func(a, b *block) int {
		return cmp.Or(cmp.Compare(a.loopDepth(), b.loopDepth()), cmp.Compare(a.frequency, b.frequency))
	})
	g.findLoops()
	var hot, cold []*block
	for _, b := range g.blocks {
		b.cold = b.id > 0 && !slices.ContainsFunc(b.preds, func(pred *block) bool {
			return pred.id < b.id && !pred.cold && (b.frequency >= coldShare*pred.frequency || pred.leaves(b) || len(pred.succs) == 1)
		})
		if b.cold {
			cold = append(cold, b)
		} else {
			hot = append(hot, b)
		}
	}
	g.blocks = append(hot, cold...)
}
