package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// A counted loop with a short, straight body gets a loop ahead of it that makes
// several turns for each test and poll. The loop itself finishes the rest.

const (
	unrolledSize = 48 // values in the longer body
	mostCopies   = 4
)

func (g *graph) unroll() {
	changed := false
	for _, l := range g.loops {
		if !l.isSimple() || slices.ContainsFunc(l.preheader().values, func(v *value) bool { return v.op == opVectorLoop }) {
			continue
		}
		body, h := l.blocks[1], g.newHoister(l)
		copies := min(unrolledSize/max(len(body.values), 1), mostCopies) &^ 1
		if copies == 0 || slices.ContainsFunc(body.values, func(v *value) bool {
			return v.op >= opPoll && v.op < opKeepAlive || v.op == opNew || v.op == opNewArray || v.op == opBox
		}) {
			continue
		}
		if c := h.findCounter(); c != nil && c.phi.kind == layout.Int {
			h.addUnrolledLoop(c, copies)
			changed = true
		}
	}
	if changed {
		g.order()
		g.simplify()
	}
}

// isSimple reports whether l is a poll, a test and one block, and makes enough turns for a second loop to pay.
func (l *loop) isSimple() bool {
	const fewestTurns = 12
	return len(l.blocks) == 2 && len(l.header.values) == 1 && l.header.values[0].op == opPoll && l.blocks[1].end.op == opGoto &&
		l.header.frequency >= fewestTurns*l.preheader().frequency
}

func (h *hoister) addUnrolledLoop(c *counter, copies int) {
	long, extra := h.long, int64(copies-1)*c.step
	goesOn, limit := less, h.compute(opMax, layout.Long, h.compute(opAdd, layout.Long, c.high, long(1-extra)), long(math.MinInt32))
	if c.step < 0 {
		goesOn, limit = greater, h.compute(opMin, layout.Long, h.compute(opAdd, layout.Long, c.low, long(-1-extra)), long(math.MaxInt32))
	}
	limit = h.compute(opConvert, layout.Int, limit)

	before, turns := h.preheader(), h.header.frequency/float64(copies)
	header, body, after := h.newBlock(turns), h.newBlock(turns), h.newBlock(before.frequency)
	now := copier{h.graph, map[*value]*value{}}
	for _, phi := range h.header.phis {
		twin := h.newPhi(header, phi.kind)
		twin.typ, twin.args, phi.args[0], now.of[phi] = phi.typ, []*value{phi.args[0]}, twin, twin
	}
	now.copy(h.header.values[0], header)
	header.end = h.newValue(opIf, layout.Void, 0, now.of[c.phi], limit)
	header.end.test = is(goesOn)
	wide := h.appendLong(body, opConvert, now.of[c.phi])
	for turn := range int64(copies) {
		for _, v := range c.inside.values {
			if v.op == opConvert && v.kind == layout.Long && v.args[0] == c.phi { // the test has shown that the counter cannot overflow
				now.of[v] = h.appendLong(body, opAdd, wide, long(turn*c.step))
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

// copier repeats values, with their uses of one another.
type copier struct {
	*graph
	of map[*value]*value
}

func (c copier) value(v *value) *value {
	if twin := c.of[v]; twin != nil {
		return twin
	}
	return v
}

func (c copier) all(values []*value) (twins []*value) {
	for _, v := range values {
		twins = append(twins, c.value(v))
	}
	return twins
}

func (c copier) state(s *state) *state {
	if s == nil {
		return nil
	}
	return &state{s.Position, s.slots, c.all(s.values), c.state(s.outer)}
}

func (c copier) copy(v *value, to *block) {
	twin := *v
	c.values++
	twin.id, twin.block, twin.args, twin.state, twin.removed = c.values, to, c.all(v.args), c.state(v.state), slices.Clone(v.removed)
	for i := range twin.removed {
		twin.removed[i].values = c.all(twin.removed[i].values)
	}
	c.of[v], to.values = &twin, append(to.values, &twin)
}
