package opt

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// hoister moves work from a loop to its preheader.
//
// A guard moves even if the loop might not have reached it. If it then fails, that
// counts as a wrong guess about the loop, and the next compilation leaves it in place.
type hoister struct {
	*graph
	*loop
	entry *value // nil if guards must stay

	clobbers bool // the loop may write any memory
	calls    bool
	written  map[aliasClass]bool
	// tested holds the references that a test in the loop has been about so far.
	// What is read through them may only be safe after that test.
	tested map[*value]bool
	// guarded says that some test of invariants has stayed, which may be an element's range check.
	guarded bool
	// blind says that some test has stayed which folding has cut off from the reference that it was about.
	blind bool
}

// usualShare is the share of a loop's turns in which a guard must run, to be moved.
const usualShare = 0.3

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
		loads := numbering{}
		for _, b := range l.blocks {
			b.values = slices.DeleteFunc(b.values, func(v *value) bool {
				if v.updateArgs(); !h.canHoist(v) {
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
				h.clobbers = h.clobbers || !v.args[0].is(0)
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
	if slices.ContainsFunc(v.args, h.varies) || v.block.frequency < usualShare*h.header.frequency {
		return false
	}
	switch v.op {
	case opGuard:
		return h.entry != nil
	case opContext:
		return !h.calls
	case opDiv, opRem:
		return v.isFloat()
	case opClassOf, opLength, opRecord:
		return !h.blind && !h.tested[subject(v)]
	case opLoad, opLoadElement:
		return !h.blind && !h.tested[v.args[0]] && (!v.element || !h.guarded) && !v.ordered && (v.fixed || !h.clobbers) && !h.written[addressOf(v).aliasClass()]
	}
	return v.op.isPure()
}

// subject returns the reference that v tells something about, or else v.
func subject(v *value) *value {
	for v.op >= opIsSubtype && v.op <= opRecord {
		v = v.args[0]
	}
	return v
}

func (h *hoister) noteTest(v *value) {
	if v.op == opGuard || v.op == opIf {
		h.tested[subject(v.args[0])], h.tested[subject(v.args[1])] = true, true
		h.blind = h.blind || subject(v.args[0]).op.isConstant() && subject(v.args[1]).op.isConstant()
		h.guarded = h.guarded || !slices.ContainsFunc(v.args, h.varies)
	}
}

// append adds v to the end of the preheader.
func (h *hoister) append(v *value) *value {
	if v.op == opGuard {
		v.state, v.removed, v.action, v.blamed = h.entry.state, h.entry.removed, framemap.Misguess, h.entry.blamed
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

// counter is an int that steps from first towards a limit, and is tested at the top of each turn.
type counter struct {
	phi    *value
	step   int64
	inside *block // where the test has passed
	// The counter lies between these, as longs, if the loop runs at all.
	low, high *value
}

// removeRangeChecks replaces checks of a counter by checks of its ends, before the loop.
func (g *graph) removeRangeChecks() {
	for _, l := range g.loops {
		h := g.newHoister(l)
		if h.entry == nil {
			continue
		}
		c := h.findCounter()
		for _, b := range l.blocks {
			if c != nil && c.inside.dominates(b) && b.frequency >= usualShare*l.header.frequency {
				b.values = slices.DeleteFunc(b.values, func(v *value) bool { return h.checkEnds(c, v) })
			}
		}
	}
}

func (h *hoister) findCounter() *counter {
	end := h.header.end
	if end.op != opIf || h.contains(h.header.succs[0]) == h.contains(h.header.succs[1]) {
		return nil
	}
	c, inside := end.condition(), h.header.succs[0]
	if !h.contains(inside) {
		c, inside = c.negated(), h.header.succs[1]
	}
	if h.varies(c.y) {
		c = condition{c.swapped(), c.y, c.x}
	}
	phi := c.x
	if phi.op != opPhi || phi.block != h.header || phi.kind != layout.Int || h.varies(c.y) || len(inside.preds) != 1 {
		return nil
	}
	var step int64
	for _, next := range phi.args[1:] {
		if next.op != opAdd || next.args[0] != phi || next.args[1].op != opConst || step != 0 && step != next.args[1].aux {
			return nil
		}
		step = next.args[1].aux
	}
	first, limit := h.widen(phi.args[0], 0), c.y
	switch {
	case step > 0 && c.relation == less:
		return &counter{phi, step, inside, first, h.widen(limit, -1)}
	case step > 0 && c.relation == lessEqual:
		return &counter{phi, step, inside, first, h.widen(limit, 0)}
	case step < 0 && c.relation == greater:
		return &counter{phi, step, inside, h.widen(limit, 1), first}
	case step < 0 && c.relation == greaterEqual:
		return &counter{phi, step, inside, h.widen(limit, 0), first}
	}
	return nil
}

func (h *hoister) widen(v *value, plus int64) *value {
	return h.compute(opAdd, layout.Long, h.compute(opConvert, layout.Long, v), h.constant(layout.Long, plus))
}

// checkEnds reports whether it has moved v, if that is a range check of the counter, out of the loop.
func (h *hoister) checkEnds(c *counter, v *value) bool {
	if v.op != opGuard || v.args[0].kind != layout.Int {
		return false
	}
	check := v.condition()
	if check.relation == above {
		check = condition{check.swapped(), check.y, check.x}
	}
	offset := h.offsetFrom(c.phi, check.x)
	if check.relation != below || h.varies(check.y) || offset == nil {
		return false
	}
	long := func(n int64) *value { return h.constant(layout.Long, n) }
	// The counter must not wrap around as it steps past its last value.
	if c.step > 0 {
		h.requireIfRuns(c, c.high, long(math.MaxInt32-c.step))
	} else {
		h.requireIfRuns(c, long(math.MinInt32-c.step), c.low)
	}
	h.requireIfRuns(c, long(0), h.compute(opAdd, layout.Long, c.low, offset))
	h.requireIfRuns(c, h.compute(opAdd, layout.Long, c.high, offset), h.widen(check.y, -1))
	return true
}

// offsetFrom returns index less the counter, as a long, if that is the same in each turn.
func (h *hoister) offsetFrom(phi, index *value) *value {
	if index == phi {
		return h.constant(layout.Long, 0)
	}
	if index.op != opAdd && index.op != opSub {
		return nil
	}
	x, y := index.args[0], index.args[1]
	if index.op == opAdd && h.varies(y) {
		x, y = y, x
	}
	if rest := h.offsetFrom(phi, x); rest != nil && !h.varies(y) {
		return h.compute(index.op, layout.Long, rest, h.widen(y, 0))
	}
	return nil
}

// requireIfRuns guards that x <= y, unless the loop makes no turn.
func (h *hoister) requireIfRuns(c *counter, x, y *value) {
	if holds, known := when(x, lessEqual, y).normal().decide(); known && holds {
		return
	}
	tested := h.newValue(opSelect, layout.Long, 0, c.low, c.high, x, y)
	tested.test = is(lessEqual)
	guard := h.newValue(opGuard, layout.Void, 0, h.append(tested), y)
	guard.test = is(lessEqual)
	h.append(guard)
}
