package ssa

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// simplify removes trivial phis, folds and numbers values again, removes dead code and merges blocks.
// The builder cannot do all that itself, since it sees a loop's back edges only after its body.
func (g *graph) simplify() {
	g.removeTrivialPhis()
	g.inferPhiTypes()
	if g.refold() {
		g.order()
		g.removeTrivialPhis()
	}
	g.applyReplacements()
	g.removeDead()
	g.tidyBlocks()
}

func (g *graph) removeTrivialPhis() {
	for changed := true; changed; {
		changed = false
		for _, b := range g.blocks {
			b.phis = slices.DeleteFunc(b.phis, func(phi *value) bool {
				var only *value
				for _, arg := range phi.args {
					if arg = arg.current(); arg != phi && arg != only {
						if only != nil {
							return false
						}
						only = arg
					}
				}
				phi.replacement, changed = only, true
				return true
			})
		}
	}
}

// inferPhiTypes finds the phis that are never null, or always of one class. It assumes the best of each until an argument says otherwise.
func (g *graph) inferPhiTypes() {
	var phis []*value
	for _, b := range g.blocks {
		for _, phi := range b.phis {
			if phi.kind == layout.Ref && (!phi.typ.exact || !phi.typ.nonNull) {
				phis = append(phis, phi)
			}
		}
	}
	if len(phis) == 0 {
		return
	}
	unknown := refType{exact: true, nonNull: true}
	types := make(map[*value]refType, len(phis))
	for _, phi := range phis {
		types[phi] = unknown
	}
	for changed := true; changed; {
		changed = false
		for _, phi := range phis {
			t := types[phi]
			for _, arg := range phi.args {
				other, inferred := types[arg.current()]
				if !inferred {
					other = arg.current().typ
				}
				if t.class = cmp.Or(t.class, other.class); !other.exact || other.class != 0 && other.class != t.class {
					t.exact = false
				}
				t.nonNull = t.nonNull && other.nonNull
			}
			changed, types[phi] = changed || t != types[phi], t
		}
	}
	for _, phi := range phis {
		t := types[phi]
		if phi.typ.nonNull = phi.typ.nonNull || t.nonNull; t.exact && t.class != 0 {
			phi.typ.class, phi.typ.exact = t.class, true
		}
	}
}

func (v *value) updateArgs() {
	for i, arg := range v.args {
		v.args[i] = arg.current()
	}
}

func (g *graph) applyReplacements() {
	walk := g.newWalk()
	for _, b := range g.blocks {
		for v := range b.all {
			v.updateArgs()
			for use := range v.stateUsesIn(walk) {
				*use = (*use).current()
			}
		}
	}
}

// refold folds and numbers each value, guard and branch again. It reports whether it has removed an edge.
func (g *graph) refold() (cut bool) {
	numbered := g.newNumbering()
	for _, b := range g.blocks {
		b.values = slices.DeleteFunc(b.values, func(v *value) bool {
			v.updateArgs()
			if v.op == opGuard {
				holds, known := v.normalize().decide()
				return known && holds || numbered.find(v) != v
			}
			same := v
			if v.op.isPure() {
				same = g.fold(v)
			}
			if same == v && v.op.isPure() {
				same = numbered.find(v)
			}
			if same != v {
				v.replacement = same
			}
			return same != v
		})
		b.end.updateArgs()
		if b.end.op == opIf {
			if holds, known := b.end.normalize().decide(); known {
				b.keepOnly(1 - int(g.boolean(holds).aux))
				cut = true
			}
		}
	}
	return cut
}

func (v *value) normalize() condition {
	c := v.condition().normal()
	v.test, v.args[0], v.args[1] = c.test, c.x, c.y
	return c
}

// keepOnly turns a branch into a jump to one of its successors.
func (b *block) keepOnly(successor int) {
	b.succs[1-successor].unlinkFrom(b)
	b.succs = []*block{b.succs[successor]}
	b.end.op, b.end.args = opGoto, nil
}

func (g *graph) removeDead() {
	used, walk := make([]bool, g.values+1), g.newWalk()
	work := g.listSlab.Make(int(g.values))[:0]
	use := func(v *value) {
		if !used[v.id] {
			used[v.id], work = true, append(work, v)
		}
	}
	for _, b := range g.blocks {
		for v := range b.all {
			// A volatile load that is not used still orders those after it.
			if !v.op.isRemovable() || v.order != backend.Plain || v.op == opNewArray && !v.isSmallArray() {
				use(v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, arg := range v.args {
			use(arg)
		}
		for held := range v.stateUsesIn(walk) {
			use(*held)
		}
	}
	for _, b := range g.blocks {
		unused := func(v *value) bool { return !used[v.id] }
		b.phis, b.values = slices.DeleteFunc(b.phis, unused), slices.DeleteFunc(b.values, unused)
	}
}

// tidyBlocks turns branches to exits into guards, and joins blocks that always run together.
func (g *graph) tidyBlocks() {
	for _, b := range slices.Backward(g.blocks) {
		if b.end.op == opIf {
			b.guardAgainstExit()
		}
		if next := b.succs; b.end.op == opGoto && len(next[0].preds) == 1 && len(next[0].phis) == 0 {
			b.absorb(next[0])
		}
	}
	g.order()
}

func (b *block) guardAgainstExit() {
	for i, side := range b.succs {
		if exit := side.end; exit.op == opExit && len(side.phis) == 0 && side.isEmpty() {
			guard := exit
			guard.op, guard.block, guard.args, guard.test = opGuard, b, b.end.args, b.end.test
			if i == 0 {
				guard.test = guard.test.Not()
			}
			b.values = append(b.values, guard)
			b.keepOnly(1 - i)
			return
		}
	}
}

func (b *block) absorb(next *block) {
	for v := range next.all {
		v.block = b
	}
	b.values = append(b.values, next.values...)
	b.takeEndOf(next)
}

func (b *block) isEmpty() bool {
	return !slices.ContainsFunc(b.values, func(v *value) bool { return v.op != opSideEntry })
}

// dropMarkers removes the markers, whose frame states would keep values alive.
func (g *graph) dropMarkers() {
	for _, b := range g.blocks {
		b.values = slices.DeleteFunc(b.values, func(v *value) bool { return v.op.isMarker() })
	}
}
