package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// A dispatcher is the header of a loop that has several entries (regions.go). The entries differ in which slots are live,
// and even in their kinds, so it has a phi for each slot and kind that any of them needs, after one for the entry's number.

// variable is a slot, while it holds one kind.
type variable struct {
	slot int
	kind layout.Kind
}

// startDispatcher builds the current region, which paths lead to.
func (b *builder) startDispatcher(paths []path) {
	const assumedIterations = 64
	s, r := b.scope, b.region
	before := b.newBlock(0)
	h := &header{block: before}
	kinds := make([][]layout.Kind, len(r.edges))
	for i, e := range r.edges {
		kinds[i] = s.kindsAt(e.target)
		for n := range s.live[e.target].members {
			if v := (variable{n, kinds[i][n]}); !slices.Contains(h.variables, v) {
				h.variables = append(h.variables, v)
			}
		}
	}
	addPhis := func(to *block) {
		b.newPhi(to, layout.Int)
		for _, v := range h.variables {
			b.newPhi(to, v.kind)
		}
	}
	addPhis(before)
	dominator := paths[0].block
	for _, b.path = range paths {
		before.frequency, dominator = before.frequency+b.block.frequency, commonDominator(dominator, b.block)
		b.enterDispatcher(h, b.key)
	}
	before.setDominator(dominator)

	h.block, b.block = b.newBlock(before.frequency*assumedIterations), before
	h.block.setDominator(before)
	addPhis(h.block)
	for i, phi := range h.block.phis {
		phi.args = []*value{before.phis[i]}
	}
	b.endWith(b.newValue(opGoto, layout.Void, 0)).linkTo(h.block)
	s.headers[r.number], b.path = h, path{block: h.block, slots: make([]*value, s.slots)}

	end, shares := b.newValue(opSwitch, layout.Void, 0, h.block.phis[0]), make([]float64, len(r.edges))
	for i := range r.edges {
		if shares[i] = 1 / float64(len(shares)); i > 0 {
			end.cases = append(end.cases, backend.Case{Key: int32(i), Successor: i})
		}
	}
	b.split(end, shares, func(i int) {
		for n, v := range h.variables { // a dead slot keeps its value too, so that one which never changes needs no phi
			if b.slots[v.slot] == nil || kinds[i][v.slot] == v.kind {
				b.slots[v.slot] = h.block.phis[1+n]
			}
		}
		b.follow(r.edges[i])
	})
}

// enterDispatcher ends the current path at a dispatcher, on its way to an entry.
func (b *builder) enterDispatcher(h *header, key int) {
	phis := h.block.phis
	phis[0].args = append(phis[0].args, b.integer(int64(key)))
	for n, v := range h.variables {
		arg := b.slots[v.slot]
		if arg == nil || arg.kind != v.kind {
			arg = b.constant(v.kind, 0)
		}
		phis[1+n].args = append(phis[1+n].args, arg)
	}
	b.endWith(b.newValue(opGoto, layout.Void, 0)).linkTo(h.block)
}
