package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Unrolling handles a counted loop with a short, straight body. It adds a loop before it that runs
// several iterations for each test and poll. The original loop then does the remaining iterations.

const (
	unrolledSize = 48 // values in the longer body
	mostCopies   = 4
)

func (g *graph) unroll() {
	changed := false
	for _, l := range g.loops {
		if !l.isSimple() {
			continue
		}
		work, h := l.work(), g.newHoister(l)
		copies := min(unrolledSize/max(len(work), 1), mostCopies) &^ 1
		if copies == 0 || slices.ContainsFunc(work, func(v *value) bool {
			return v.op >= opPoll && v.op < opKeepAlive || v.op.allocates() || v.op == opRaise
		}) {
			continue
		}
		if c := h.findInductionVar(); c != nil {
			h.addUnrolledLoop(c, copies)
			changed = true
		}
	}
	if changed {
		g.order()
		g.simplify()
	}
}

// isStraight reports whether l is a test and one block, with a poll just before the test or just after it.
func (l *loop) isStraight() bool {
	return len(l.blocks) == 2 && l.blocks[1].end.op == opGoto && len(l.header.values)+len(l.blocks[1].values) > 0 &&
		len(l.header.values) <= 1 && l.poll().op == opPoll
}

// poll is that of a straight loop. Its frame state holds wherever an iteration is about to run, so a copy must follow a test.
func (l *loop) poll() *value {
	if len(l.header.values) > 0 {
		return l.header.values[0]
	}
	return l.blocks[1].values[0]
}

// work is what a straight loop does in each iteration, besides its test and its poll.
func (l *loop) work() []*value { return l.blocks[1].values[1-len(l.header.values):] }

// isSimple reports whether l is straight, and runs enough iterations to be worth a second loop.
func (l *loop) isSimple() bool { return l.isStraight() && l.iterations() >= fewestIterations }

func (h *hoister) addUnrolledLoop(c *inductionVar, copies int) {
	long, extra := h.long, int64(copies-1)*c.step
	least, most := int64(math.MinInt32), int64(math.MaxInt32)
	if c.phi.kind == layout.Long {
		least, most = math.MinInt64, math.MaxInt64
	}
	// A limit that has wrapped around lets no iteration run here.
	continues, limit := less, h.compute(opAdd, layout.Long, h.compute(opMax, layout.Long, h.compute(opAdd, layout.Long, c.high, long(1)), long(least+extra)), long(-extra))
	if c.step < 0 {
		continues, limit = greater, h.compute(opAdd, layout.Long, h.compute(opMin, layout.Long, h.compute(opAdd, layout.Long, c.low, long(-1)), long(most+extra)), long(-extra))
	}
	if c.phi.kind == layout.Int {
		limit = h.compute(opConvert, layout.Int, limit)
	}

	before, iterations := h.preheader(), h.header.frequency/float64(copies)
	header, body, after := h.newBlock(iterations), h.newBlock(iterations), h.newBlock(before.frequency)
	now := copier{h.graph, map[*value]*value{}}
	for _, phi := range h.header.phis {
		clone := h.newPhi(header, phi.kind)
		clone.access, clone.width = phi.access, phi.width
		clone.typ, clone.args, phi.args[0], now.of[phi] = phi.typ, []*value{phi.args[0]}, clone, clone
	}
	now.copy(h.poll(), body)
	header.end = h.newValue(opIf, layout.Void, 0, now.of[c.phi], limit)
	header.end.test = is(continues)
	wide := now.of[c.phi]
	if c.phi.kind == layout.Int {
		wide = h.appendLong(body, opConvert, wide)
	}
	for iteration := range int64(copies) {
		for _, v := range h.work() {
			if v.op == opConvert && v.kind == layout.Long && v.args[0] == c.phi { // the test has shown that the variable cannot overflow
				now.of[v] = h.appendLong(body, opAdd, wide, long(iteration*c.step))
			} else {
				now.copy(v, body)
			}
		}
		next := map[*value]*value{}
		for _, phi := range h.header.phis {
			next[phi] = now.value(phi.args[1])
		}
		now.of = next
	}
	for i, phi := range h.header.phis {
		header.phis[i].args = append(header.phis[i].args, now.of[phi])
	}
	body.end, after.end = h.newValue(opGoto, layout.Void, 0), h.newValue(opGoto, layout.Void, 0)
	for _, b := range [...]*block{header, body, after} {
		b.end.block = b
	}
	before.succs = nil
	before.linkTo(header)
	header.linkTo(body)
	header.linkTo(after)
	body.linkTo(header)
	after.succs, h.header.preds[0] = []*block{h.header}, after
	h.header.frequency, c.inside.frequency = before.frequency*float64(copies), before.frequency*float64(copies-1)
}
