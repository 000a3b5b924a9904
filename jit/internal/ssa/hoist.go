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

	clobbers       bool // the loop may write any memory
	writesElements bool // it may write any element
	calls          bool
	written        map[aliasClass]bool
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
	h := &hoister{graph: g, loop: l, written: map[aliasClass]bool{}, tested: map[*value]bool{}}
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
			switch v.op {
			case opStore, opStoreElement:
				h.written[addressOf(v).aliasClass()] = true
			case opStoreRaw:
				h.clobbers, h.writesElements = h.clobbers || !v.element && !v.args[0].is(0), h.writesElements || v.element
			case opExchange, opFence, opLock:
				h.clobbers = true
			case opCall, opDowncall:
				h.clobbers, h.calls = true, true
			case opLoad:
				h.clobbers = h.clobbers || v.ordered
			}
		}
	}
}

func (h *hoister) canHoist(v *value) bool {
	if slices.ContainsFunc(v.args, h.varies) || v.block.frequency < hoistShare*h.header.frequency {
		return false
	}
	switch v.op {
	case opGuard:
		return h.entry != nil
	case opContext:
		return !h.calls
	case opDiv, opRem:
		return v.isFloat()
	case opClassOf, opLength, opMetadata:
		return !h.hasFoldedTest && !h.tested[subject(v)]
	case opLoad, opLoadElement:
		return !h.hasFoldedTest && !h.tested[v.args[0]] && (!v.element || !h.guarded && !h.writesElements) && !v.ordered && (v.fixed || !h.clobbers) && !h.written[addressOf(v).aliasClass()]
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

func (h *hoister) compute(o op, kind layout.Kind, args ...*value) *value {
	v := h.newValue(o, kind, 0, args...)
	if folded := h.fold(v); folded != v {
		return folded
	}
	return h.append(v)
}
