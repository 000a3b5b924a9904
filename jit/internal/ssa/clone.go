package ssa

import "slices"

// copier clones values. Where one uses another that has been cloned, its clone uses that clone.
type copier struct {
	*graph
	of map[*value]*value
}

func (c copier) value(v *value) *value {
	if clone := c.of[v]; clone != nil {
		return clone
	}
	return v
}

// all returns values itself if none has a clone.
func (c copier) all(values []*value) []*value {
	if !slices.ContainsFunc(values, func(v *value) bool { return c.of[v] != nil }) {
		return values
	}
	clones := c.listSlab.Make(len(values))
	for i, v := range values {
		clones[i] = c.value(v)
	}
	return clones
}

// state leaves s as it is, since other values share it.
func (c copier) state(s *frameState) *frameState {
	if s == nil {
		return nil
	}
	values, outer := c.all(s.values), c.state(s.outer)
	if outer == s.outer && slices.Equal(values, s.values) {
		return s
	}
	return c.stateSlab.New(frameState{Position: s.Position, slots: s.slots, values: values, outer: outer})
}

// update has v use the clones.
func (c copier) update(v *value) {
	v.args, v.state, v.virtuals = c.listSlab.Clone(c.all(v.args)), c.state(v.state), slices.Clone(v.virtuals)
	for i := range v.virtuals {
		v.virtuals[i].values = c.all(v.virtuals[i].values)
	}
}

// duplicate returns a clone of v that is in no block, and whose uses are not yet updated.
func (c copier) duplicate(v *value) *value {
	clone := c.valueSlab.New(*v)
	c.values++
	clone.id, c.of[v] = c.values, clone
	return clone
}

func (c copier) copy(v *value, to *block) { c.update(to.append(c.duplicate(v))) }

// cloneLoop adds a copy of a loop that has no inner one, and returns the copies of its blocks. Both leave to the same
// places. The copy's header has no first predecessor yet, and the caller must call order when it has.
func (g *graph) cloneLoop(l *loop) (copier, map[*block]*block) {
	c, cloneOf := copier{g, map[*value]*value{}}, map[*block]*block{}
	outside := slices.DeleteFunc(slices.Clone(g.blocks), l.contains)
	for _, b := range l.blocks {
		clone := g.newBlock(b.frequency)
		cloneOf[b], clone.end = clone, c.duplicate(b.end)
		for _, phi := range b.phis {
			clone.phis = append(clone.phis, c.duplicate(phi))
		}
		for _, v := range b.values {
			clone.values = append(clone.values, c.duplicate(v))
		}
	}
	exits := exitValues{graph: g, loop: l, clones: c, joins: map[*block]bool{}, known: map[exitKey]*value{}}
	for _, b := range l.blocks {
		clone := cloneOf[b]
		for v := range clone.all {
			v.block = clone
			c.update(v)
		}
		for _, pred := range b.preds {
			clone.preds = append(clone.preds, cloneOf[pred])
		}
		for i, next := range b.succs {
			if l.contains(next) {
				clone.succs = append(clone.succs, cloneOf[next])
				continue
			}
			next.preds, exits.joins[next] = nil, true
			for _, from := range [...]*block{b, clone} {
				side := g.newBlock(next.frequency / 2)
				g.jumpFrom(side, next)
				if side.preds = []*block{from}; from == b {
					b.succs[i] = side
				} else {
					clone.succs = append(clone.succs, side)
				}
			}
		}
	}
	exits.repair(outside)
	return c, cloneOf
}

// exitValues restores SSA form after a loop that has been cloned. A value from it may now come from either copy.
type exitValues struct {
	*graph
	loop   *loop
	clones copier
	joins  map[*block]bool // where the two copies of an exit meet, the original's first
	known  map[exitKey]*value
}

type exitKey struct {
	*value
	*block
}

func (x exitValues) repair(outside []*block) {
	type phiArg struct {
		phi   *value
		index int
	}
	var later []phiArg // since more phis are added meanwhile
	for _, b := range outside {
		for _, phi := range b.phis {
			for i, arg := range phi.args {
				if x.loop.varies(arg) {
					later = append(later, phiArg{phi, i})
				}
			}
		}
	}
	for _, b := range outside {
		c := copier{x.graph, map[*value]*value{}}
		note := func(used *value) {
			if x.loop.varies(used) {
				c.of[used] = x.at(used, b)
			}
		}
		for _, v := range append(slices.Clip(b.values), b.end) {
			for _, arg := range v.args {
				note(arg)
			}
			for use := range v.stateUses {
				note(*use)
			}
			if len(c.of) > 0 {
				c.update(v)
			}
		}
	}
	for _, use := range later {
		use.phi.args[use.index] = x.at(use.phi.args[use.index], use.phi.block.preds[use.index])
	}
}

// at returns what stands for the loop's v in a block after it.
func (x exitValues) at(v *value, b *block) *value {
	for len(b.preds) == 1 {
		b = b.preds[0]
	}
	key := exitKey{v, b}
	if x.known[key] != nil {
		return x.known[key]
	}
	phi := x.newPhi(b, v.kind)
	phi.access, phi.width, phi.typ, x.known[key] = v.access, v.width, v.typ, phi
	if v.kind != vector {
		phi.access, phi.width = 0, 0
	}
	if x.joins[b] {
		phi.args = []*value{v, x.clones.of[v]}
		return phi
	}
	for _, pred := range b.preds {
		phi.args = append(phi.args, x.at(v, pred))
	}
	return phi
}
