package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// The loop passes know one form of counted loop: it tests "i < n" or the like at its top. makeCounted brings two others to that form, by
// speculating that the counter starts on the right side of its limit, as it does wherever such a loop is written on purpose.
//
//	for (i = a; i != n; i++) ...           guard a <= n;  for (i = a; i < n; i++) ...
//	i = a; do ... while (++i < n);         guard a < n;   the same
//
// Kotlin's "for (i in a..n)" is both: it leaves at the bottom if i == n, and otherwise steps.

func (g *graph) makeCounted() {
	applying := func(change func(*hoister) bool) func(*loop) bool {
		return func(l *loop) bool {
			h := g.newHoister(l)
			return h.entry != nil && len(l.header.preds) == 2 && l.iterations() >= fewestIterations && change(h)
		}
	}
	for slices.ContainsFunc(g.loops, applying((*hoister).testAtTop)) {
		g.checkTime()
		g.order()
		g.tidyBlocks()
	}
	for _, l := range g.loops {
		applying((*hoister).orderTest)(l)
		applying((*hoister).deriveIndexes)(l)
	}
}

// staysIf returns the condition on which b's branch stays in the loop, with an invariant on the right, and the side that leaves.
func (l *loop) staysIf(b *block) (c condition, exit *block, ok bool) {
	if b.end.op != opIf || l.contains(b.succs[0]) == l.contains(b.succs[1]) {
		return c, nil, false
	}
	if c, exit = b.end.condition(), b.succs[1]; l.contains(exit) {
		c, exit = c.negated(), b.succs[0]
	}
	if l.varies(c.y) {
		c = condition{c.Swapped(), c.y, c.x}
	}
	return c, exit, !l.varies(c.y) && (c.x.kind == layout.Int || c.x.kind == layout.Long)
}

// stepOf returns the constant that a loop adds to one of its phis, or 0.
func (l *loop) stepOf(phi *value) int64 {
	if phi.op != opPhi || phi.block != l.header {
		return 0
	}
	if stride := l.strideOf(phi); stride != nil && stride.op == opConst {
		return stride.aux
	}
	return 0
}

// towards is the relation of a counter to a limit that it has not reached.
func towards(step int64) relation {
	if step < 0 {
		return greater
	}
	return less
}

// orderTest replaces "!=" at the top of a loop.
func (h *hoister) orderTest() bool {
	c, exit, ok := h.staysIf(h.header)
	if !ok || c.Relation != notEqual || max(h.stepOf(c.x), -h.stepOf(c.x)) != 1 {
		return false
	}
	r, end := towards(h.stepOf(c.x)), h.header.end
	h.require(when(c.y, r, c.x.args[0]).negated())
	if end.test, end.args = is(r), []*value{c.x, c.y}; exit == h.header.succs[0] {
		end.test = end.test.Not()
	}
	return true
}

// deriveIndexes has the body compute its other indexes from the counter, so that their checks can be moved out too. In
// "while (n-- > 0) a[j++] = 0" it uses (j₀ + n₀) - n for j. The phi stays, for frame states and for what follows the loop.
func (h *hoister) deriveIndexes() (changed bool) {
	if !slices.ContainsFunc(h.header.phis, h.isOtherIndex) {
		return false
	}
	c := h.findInductionVar()
	for _, phi := range h.header.phis {
		step := h.stepOf(phi)
		if c == nil || phi.kind != c.phi.kind || step%c.step != 0 || !h.isOtherIndex(phi) {
			continue
		}
		forwards, backwards, ratio := opAdd, opSub, step/c.step
		if ratio < 0 {
			forwards, backwards, ratio = opSub, opAdd, -ratio
		}
		var made []*value
		inBody := func(o op, x, y *value) *value {
			made = append(made, h.newValue(o, phi.kind, 0, x, y))
			made[len(made)-1].block = c.inside
			return made[len(made)-1]
		}
		scaled, factor := c.phi, h.constant(phi.kind, ratio)
		if ratio != 1 {
			scaled = inBody(opMul, c.phi, factor)
		}
		derived := inBody(forwards, h.compute(backwards, phi.kind, phi.args[0], h.compute(opMul, phi.kind, c.phi.args[0], factor)), scaled)
		for _, b := range h.loop.blocks[1:] {
			for _, v := range b.values {
				for i, arg := range v.args {
					if arg == phi {
						v.args[i] = derived
					}
				}
			}
		}
		first := 0
		if len(c.inside.values) > 0 && c.inside.values[0].op == opPoll {
			first++
		}
		c.inside.values = slices.Insert(c.inside.values, first, made...)
		phi.args[1], changed = h.header.preds[1].append(h.newValue(opAdd, phi.kind, 0, phi, h.constant(phi.kind, step))), true
	}
	return changed
}

// isOtherIndex reports whether a phi steps by a constant and has a range check, but is not what the loop tests.
func (h *hoister) isOtherIndex(phi *value) bool {
	if h.stepOf(phi) == 0 || h.header.end.uses(phi) {
		return false
	}
	checks := func(v *value) bool {
		return v.op == opGuard && v.test.Relation == below && !h.varies(v.args[1]) && h.scaleOf(&inductionVar{phi: phi}, v.args[0], 0) != 0
	}
	return slices.ContainsFunc(h.loop.blocks[1:], func(b *block) bool { return slices.ContainsFunc(b.values, checks) })
}

// testAtTop moves the test of an innermost loop that has no other exit from its bottom. What is used after it must then come from phis.
func (h *hoister) testAtTop() bool {
	latch := h.header.preds[1]
	bottom := latch.preds[0]
	c, exit, ok := h.staysIf(bottom)
	if !ok || len(latch.preds) != 1 || latch == h.header || slices.ContainsFunc(latch.values, func(v *value) bool { return v.op != opAdd }) ||
		slices.ContainsFunc(h.loop.blocks, func(b *block) bool { return b.loop != h.loop || b != bottom && slices.ContainsFunc(b.succs, b.leaves) }) ||
		len(h.header.values) == 0 || h.header.values[0].op != opPoll || bottom == h.header && len(h.header.values) == 1 {
		return false
	}
	i := slices.IndexFunc(h.header.phis, func(phi *value) bool { return h.stepOf(phi) != 0 && phi.args[1] == c.x && c.x.block != latch })
	var stays condition
	switch {
	case i >= 0 && c.Relation >= notEqual && c.Relation <= lessEqual:
		stays = condition{c.test, h.header.phis[i], c.y}
	case h.stepOf(c.x) == 1 && c.Relation == notEqual:
		stays = when(c.x, lessEqual, c.y)
		h.require(when(c.y, less, h.constant(c.y.kind, math.MaxInt64>>(64-8*sizeOf(c.y.kind)))))
	default:
		return false
	}
	h.require(condition{stays.test, stays.x.args[0], stays.y})
	h.carryOut()

	// The header keeps only its phis. The poll follows the test, since the interpreter would go on from there without testing.
	body, leaving := h.newBlock(h.header.frequency), h.newBlock(exit.frequency)
	for _, v := range h.header.values {
		body.append(v)
	}
	bottom.keepOnly(1 - slices.Index(bottom.succs, exit))
	body.takeEndOf(h.header)
	body.loop, h.header.values = h.loop, nil
	h.branchFrom(h.header, stays, body, leaving)
	h.jumpFrom(leaving, exit)
	return true
}

// carryOut has the code after the loop use phis in place of the loop's values, as those were at the end of the last iteration.
func (h *hoister) carryOut() {
	c := copier{h.graph, map[*value]*value{}}
	carry := func(v *value) {
		if !h.varies(v) || c.of[v] != nil {
			return
		}
		if i := slices.IndexFunc(h.header.phis, func(phi *value) bool { return phi.args[1] == v }); i >= 0 {
			c.of[v] = h.header.phis[i]
			return
		}
		phi, unused := h.newPhi(h.header, v.kind), h.constant(v.kind, 0)
		if v.kind == vector {
			phi.access, phi.width = v.access, v.width
			unused = h.vectorsIn(h.preheader()).filled(v, 0)
		}
		phi.args, c.of[v] = []*value{unused, v}, phi
	}
	for _, b := range h.graph.blocks {
		if h.contains(b) {
			continue
		}
		for v := range b.all {
			for _, arg := range v.args {
				carry(arg)
			}
			for use := range v.stateUses {
				carry(*use)
			}
			if len(c.of) > 0 {
				c.update(v)
			}
		}
	}
}
