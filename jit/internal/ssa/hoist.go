package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// hoister moves loop-invariant values to a loop's preheader. The other loop passes use it to add values there.
//
// A guard is hoisted even if the loop might not have reached it. It becomes an uncommon trap with the frame state of the
// loop's entry, so if it fails, the interpreter runs the loop, and the next compilation leaves that loop's guards in place.
//
// A load has no explicit dependency on the guards that make it safe. So the hoister goes through the loop in order, notes
// which tests have stayed in it, and hoists no load that one of those might protect.
type hoister struct {
	*graph
	*loop
	entry *value // nil if guards must stay

	overwritten classMask // what the loop may write, other than by its stores
	stores      []*value
	calls       bool
	// tested holds the references that the remaining tests so far are about.
	// A load through one may be safe only after its test.
	tested map[*value]bool
	// guarded says that a test of invariant values remains. It may be the range check of an invariant element.
	guarded bool
	// hasFoldedTest says that a test remains whose subject has been folded to a constant, so it could protect any load.
	hasFoldedTest bool
}

// hoistShare is the share of a loop's iterations in which a value must be computed, to be hoisted.
const hoistShare = 0.3

func (g *graph) newHoister(l *loop) *hoister {
	h := &hoister{graph: g, loop: l, tested: map[*value]bool{}}
	for _, v := range slices.Backward(l.preheader().values) {
		if v.op == opLoopEntry && v.aux == 0 {
			h.entry = v
		}
		if v.op >= opStore && v.op != opGuard {
			break
		}
	}
	return h
}

func (g *graph) hoistInvariants() {
	for _, l := range g.loops {
		h := g.newHoister(l)
		h.findEffects()
		loads := g.newNumbering()
		for _, b := range l.blocks {
			b.values = slices.DeleteFunc(b.values, func(v *value) bool {
				v.updateArgs()
				if !h.canHoist(v) {
					h.noteTest(v)
					return false
				}
				v.block = l.preheader()
				if same := loads.find(v); same != v {
					v.replacement = same
				} else {
					h.append(v)
				}
				return true
			})
			b.end.updateArgs()
			h.noteTest(b.end)
		}
	}
	g.applyReplacements()
}

func (h *hoister) findEffects() {
	for _, b := range h.loop.blocks {
		for _, v := range b.values {
			if h.overwritten, h.calls = h.overwritten|v.overwrites(), h.calls || v.op.calls(); v.isStore() {
				h.stores = append(h.stores, v)
			}
		}
	}
}

// conflicts returns the loop's stores that may write what a load reads.
func (h *hoister) conflicts(load *value) (stores []*value) {
	for _, store := range h.stores {
		if store.updateArgs(); addressOf(store).mayBe(addressOf(load)) || load.holder == 0 && !load.element && store.aux == load.aux {
			stores = append(stores, store)
		}
	}
	return stores
}

// canHoistLoad reports whether a load that is safe before the loop gives the same there. It may add values that make it so, or that help otherwise.
func (h *hoister) canHoistLoad(load *value) bool {
	const mostGuards = 2
	stores := h.conflicts(load)
	switch {
	case len(stores) == 0:
		return true
	case !slices.ContainsFunc(stores, func(store *value) bool { return addressOf(store) != addressOf(load) }):
		copier{h.graph, map[*value]*value{}}.copy(load, h.preheader()) // from which "forward loads" can make a phi
		return false
	case !load.element || h.entry == nil || len(stores) > mostGuards || h.iterations() < fewestIterations ||
		slices.ContainsFunc(stores, func(store *value) bool { return h.varies(store.args[0]) || store.args[0] == load.args[0] }):
		return false
	}
	for _, store := range stores { // speculate that they are to other arrays
		h.require(when(store.args[0], notEqual, load.args[0]))
	}
	return true
}

func (h *hoister) canHoist(v *value) bool {
	if slices.ContainsFunc(v.args, h.varies) || v.block.frequency < hoistShare*h.header.frequency {
		return false
	}
	switch v.op {
	case opGuard:
		return h.entry != nil
	case opContext:
		return !h.calls || v.kind == layout.Int
	case opDiv, opRem:
		return v.isFloat() || v.width != 0
	case opClassOf, opLength, opUnbox, opMetadata:
		return !h.hasFoldedTest && !h.tested[subject(v)]
	case opLoad, opLoadElement:
		return !h.hasFoldedTest && !h.tested[v.args[0]] && (!v.element || !h.guarded) && !v.ordered && h.overwritten&exposure(v) == 0 && h.canHoistLoad(v)
	}
	return v.op.isPure()
}

// subject returns the reference that v tells something about, or else v.
func subject(v *value) *value {
	for v.op >= opIsSubtype && v.op <= opMetadata {
		v = v.args[0]
	}
	return v
}

func (h *hoister) noteTest(v *value) {
	if v.op == opGuard || v.op == opIf {
		h.tested[subject(v.args[0])], h.tested[subject(v.args[1])] = true, true
		h.hasFoldedTest = h.hasFoldedTest || subject(v.args[0]).op.isConstant() && subject(v.args[1]).op.isConstant()
		h.guarded = h.guarded || !slices.ContainsFunc(v.args, h.varies)
	}
}

// append adds v to the end of the preheader.
func (h *hoister) append(v *value) *value {
	if v.op == opGuard {
		v.mayTrap = v.args[0].kind == layout.Ref
		v.state, v.virtuals, v.action, v.trapSite = h.entry.state, h.entry.virtuals, framemap.UncommonTrap, h.entry.trapSite
	}
	v.block = h.preheader()
	v.block.values = append(v.block.values, v)
	return v
}

func (h *hoister) require(c condition) {
	guard := h.newValue(opGuard, layout.Void, 0, c.x, c.y)
	guard.test = c.test
	h.append(guard)
}

func (h *hoister) choose(c condition, yes, no *value) *value {
	v := h.newValue(opSelect, yes.kind, 0, c.x, c.y, yes, no)
	v.test = c.test
	return h.add(v)
}

func (h *hoister) compute(o op, kind layout.Kind, args ...*value) *value {
	return h.add(h.newValue(o, kind, 0, args...))
}

func (h *hoister) add(v *value) *value {
	if folded := h.fold(v); folded != v {
		return folded
	}
	return h.append(v)
}
