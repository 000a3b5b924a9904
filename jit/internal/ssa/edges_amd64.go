package ssa

import (
	"cmp"
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// The first edge to reach a block decides where its values are. Later edges move
// theirs to match.

// transfer is one part of an edge's parallel move.
type transfer struct {
	to, from location
	value    *value
}

// transfers returns the moves from the current locations to those of next, on the edge from pred.
func (e *emitter) transfers(pred, next *block) (moves []transfer) {
	edge := slices.Index(next.preds, pred)
	if e.entries[next.id] == nil {
		e.entries[next.id] = e.chooseEntry(next, edge)
	}
	for p, v := range e.entries[next.id] {
		if v != nil && v.op == opPhi && v.block == next {
			v = v.args[edge]
		}
		if v != nil && e.at.at(location(p)) != v {
			moves = append(moves, transfer{location(p), e.at.best(v), v})
		}
	}
	return moves
}

func (e *emitter) chooseEntry(b *block, edge int) locations {
	live, entry := e.live.in[b.id], locations(e.listSlab.Make(len(e.at)))
	for _, v := range live {
		for _, p := range [...]location{e.at.register(v.value), e.at.slot(v.value)} {
			if p != nowhere {
				entry[p] = v.value
			}
		}
	}
	live = e.liveSlab.Clone(live)
	slices.SortStableFunc(live, func(a, b liveValue) int { return cmp.Compare(a.distance, b.distance) })
	wanted := func(v liveValue) bool { return v.op == opPhi && v.block == b && v.distance < onlyInStates }
	if b.isHeader() {
		wanted = e.planLoop(b.loop, live, &entry)
	}
	for _, v := range live {
		if v.op == opPhi && v.block == b && wanted(v) {
			if p := e.at.register(v.args[edge]); p != nowhere && entry[p] == nil {
				entry[p] = v.value
			}
		}
	}
	for _, v := range live {
		registers := registersFor(v.value)
		if i := slices.IndexFunc(registers, func(p location) bool { return entry[p] == nil }); i >= 0 && wanted(v) && entry.register(v.value) == nowhere {
			entry[registers[i]] = v.value
		}
		if entry.best(v.value) == nowhere {
			e.newSlot(&entry, v.value)
		}
	}
	return entry
}

// planLoop spills before a loop the values that it would otherwise spill in every iteration. It returns
// which values should be in registers at the header.
func (e *emitter) planLoop(l *loop, live []liveValue, entry *locations) func(liveValue) bool {
	const temporaries = 3
	var calls float64
	for _, b := range l.blocks {
		if slices.ContainsFunc(b.values, func(v *value) bool { return v.op.calls() }) {
			calls += b.frequency / l.header.frequency
		}
	}
	chosen, taken := map[*value]bool{}, map[bool]int{}
	for _, v := range live {
		used := v.distance < afterLoop && (calls < 0.5 || l.varies(v.value))
		if used && taken[v.isFloat()] < len(registersFor(v.value))-temporaries+1 {
			chosen[v.value] = true
			taken[v.isFloat()]++
		}
	}
	crowded := calls > 0 || len(live) > len(generalRegisters)-temporaries || len(l.blocks) > 4
	for _, v := range live {
		if l.varies(v.value) || !crowded {
			continue
		}
		if entry.slot(v.value) == nowhere {
			e.newSlot(entry, v.value)
		}
		if p := entry.register(v.value); p != nowhere && !chosen[v.value] {
			(*entry)[p] = nil
		}
	}
	return func(v liveValue) bool { return chosen[v.value] }
}

// emitTransfers orders the moves so that none overwrites what another reads.
func (e *emitter) emitTransfers(moves []transfer) {
	for len(moves) > 0 {
		i := slices.IndexFunc(moves, func(m transfer) bool {
			return !slices.ContainsFunc(moves, func(other transfer) bool { return other.from == m.to })
		})
		if i >= 0 {
			e.move(moves[i].to, moves[i].from, moves[i].value)
			moves = slices.Delete(moves, i, i+1)
			continue
		}
		// Only cycles are left, so each location is read once.
		scratch := location(RAX)
		if moves[0].value.isFloat() {
			scratch = firstVector
		}
		e.move(scratch, moves[0].from, moves[0].value)
		moves[0].from = scratch
	}
}

// labelFor returns where a branch goes for one of its successors, which has no
// other predecessor. If that only jumps on, with nothing to move, it is left out.
func (e *emitter) labelFor(side *block) Label {
	if len(side.values) == 0 && side.end.op == opGoto {
		next := side.succs[0]
		mayDecide := !next.isHeader() && !side.cold
		if (mayDecide || e.entries[next.id] != nil) && len(e.transfers(side, next)) == 0 {
			e.skipped[side.id] = true
			return e.labels[next.id]
		}
	}
	e.entries[side.id] = e.listSlab.Make(len(e.at))
	for _, v := range e.live.in[side.id] {
		for _, p := range [...]location{e.at.register(v.value), e.at.slot(v.value)} {
			if p != nowhere {
				e.entries[side.id][p] = v.value
			}
		}
	}
	return e.labels[side.id]
}

// following is the label of the block that is emitted next, or 0.
func (e *emitter) following() Label {
	for _, b := range e.blocks[e.emitted+1:] {
		if !e.skipped[b.id] {
			return e.labels[b.id]
		}
	}
	return 0
}

func (e *emitter) jump(to Label) {
	if to != e.following() {
		e.asm.Jmp(to)
	}
}

func (e *emitter) branch(v *value) {
	cond := e.compare(v.condition())
	yes, no := e.labelFor(e.block.succs[0]), e.labelFor(e.block.succs[1])
	if yes == e.following() || no != e.following() && e.block.succs[1].frequency > e.block.succs[0].frequency {
		cond, yes, no = cond.Not(), no, yes
	}
	e.asm.Jcc(cond, yes)
	e.jump(no)
	if b := e.block; b.isHeader() && len(b.values) == 1 && b.values[0].op == opPoll {
		e.rotate(v.condition(), cond, yes, no)
	}
}

// rotate lets a loop that begins with a plain test repeat it at its end, and so save a jump.
func (e *emitter) rotate(c condition, cond Cond, yes, no Label) {
	b, a, poll := e.block, &e.asm, e.lastPoll
	entry := e.entries[b.id]
	x, y := entry.register(c.x), entry.best(c.y)
	unchanged := !slices.ContainsFunc(e.live.in[b.id], func(v liveValue) bool {
		p, q := e.at.register(v.value), e.at.slot(v.value)
		return p != nowhere && entry.at(p) != v.value || q != nowhere && entry.at(q) != v.value
	})
	if !unchanged || c.x.isFloat() || x == nowhere || y == nowhere && !fitsImmediate(c.y) {
		return
	}
	var limit Operand = Imm(c.y.aux)
	if y != nowhere {
		limit = e.operand(y)
	}
	if no == e.following() {
		cond, yes, no = cond.Not(), no, yes
	}
	e.bottomTests[b] = func() {
		a.Cmp(S64, RSP, abi.InContext(layout.ContextLimit))
		a.Jcc(Below, poll)
		a.Cmp(sizeOf(c.x.kind), x.reg(), limit)
		a.Jcc(cond, yes)
		e.jump(no)
	}
}

func (e *emitter) switchOn(v *value) {
	const fewCases, sparsest = 3, 4
	a, key, cases := &e.asm, e.reg(v.args[0]), v.cases
	labels := make([]Label, len(e.block.succs))
	for i, side := range e.block.succs {
		labels[i] = e.labelFor(side)
	}
	if len(cases) <= fewCases || int64(cases[len(cases)-1].key)-int64(cases[0].key) >= sparsest*int64(len(cases)) {
		e.search(key, cases, labels)
		return
	}
	low, table := cases[0].key, a.NewLabel()
	a.Lea(S32, RAX, At(key, -low))
	a.Cmp(S32, RAX, Imm(cases[len(cases)-1].key-low))
	a.Jcc(Above, labels[0])
	a.Lea(S64, RCX, AtLabel(table))
	a.Movsx(S64, S32, RAX, Indexed(RCX, RAX, 4, 0))
	a.Add(S64, RAX, RCX)
	a.Jmp(RAX)
	e.later(func() {
		a.Align(4)
		a.Bind(table)
		next := low
		for _, c := range cases {
			for ; next != c.key; next++ {
				a.TableEntry(labels[0], table)
			}
			a.TableEntry(labels[c.successor], table)
			next++
		}
	})
}

func (e *emitter) search(key Reg, cases []switchCase, labels []Label) {
	a := &e.asm
	if len(cases) == 0 {
		a.Jmp(labels[0])
		return
	}
	middle := len(cases) / 2
	a.Cmp(S32, key, Imm(cases[middle].key))
	a.Jcc(Equal, labels[cases[middle].successor])
	if higher := cases[middle+1:]; len(higher) > 0 {
		lower := a.NewLabel()
		a.Jcc(Less, lower)
		e.search(key, higher, labels)
		a.Bind(lower)
	}
	e.search(key, cases[:middle], labels)
}
