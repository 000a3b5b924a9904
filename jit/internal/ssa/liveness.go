package ssa

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// liveValue is a value that is still needed, and how many instructions lie before
// the next one that needs it in a register.
type liveValue struct {
	*value
	distance int32
}

const (
	// afterLoop is added to the distance of a use beyond the end of a loop.
	afterLoop = 1 << 14
	// onlyInStates is the distance of a value that no instruction reads.
	onlyInStates = 1 << 28
	liveOut      = math.MaxInt32
)

// liveness holds what is live at the top of each block, its phis included.
type liveness struct {
	in [][]liveValue // by block ID

	distance []int32 // by value ID, plus one; scratch
	members  []*value
	slab     *scratch.Slab[liveValue]
}

func (g *graph) findLiveness() *liveness {
	l := &liveness{in: make([][]liveValue, len(g.blocks)), distance: make([]int32, g.values+1), slab: &g.liveSlab}
	inOrder := slices.SortedFunc(slices.Values(g.blocks), func(a, b *block) int { return b.id - a.id })
	for changed := true; changed; {
		changed = false
		for _, b := range inOrder {
			g.checkTime()
			live := l.liveIn(b)
			changed = changed || len(live) != len(l.in[b.id]) || sumOfDistances(live) != sumOfDistances(l.in[b.id])
			l.in[b.id] = live
		}
	}
	return l
}

func sumOfDistances(live []liveValue) (sum int64) {
	for _, v := range live {
		sum += int64(v.distance)
	}
	return sum
}

func (l *liveness) note(v *value, distance int32) {
	if v.op.isConstant() {
		return
	}
	if known := &l.distance[v.id]; *known == 0 {
		*known, l.members = min(distance, onlyInStates)+1, append(l.members, v)
	} else {
		*known = min(*known, distance+1)
	}
}

func (l *liveness) collect(keep func(*value) bool) []liveValue {
	live := l.slab.Make(len(l.members))[:0]
	for _, v := range l.members {
		if keep(v) {
			live = append(live, liveValue{v, l.distance[v.id] - 1})
		}
		l.distance[v.id] = 0
	}
	l.members = l.members[:0]
	return live
}

func (l *liveness) noteSuccessors(b *block) {
	for _, next := range b.succs {
		from, extra := slices.Index(next.preds, b), int32(len(b.values)+1)
		if b.leaves(next) {
			extra += afterLoop
		}
		for _, v := range l.in[next.id] {
			if v.op == opPhi && v.block == next {
				l.note(v.args[from], v.distance+extra)
			} else {
				l.note(v.value, v.distance+extra)
			}
		}
	}
}

// out returns what is live at the end of b, with distances from its top.
func (l *liveness) out(b *block) []liveValue {
	l.noteSuccessors(b)
	return l.collect(func(*value) bool { return true })
}

func (l *liveness) liveIn(b *block) []liveValue {
	l.noteSuccessors(b)
	for position, v := range b.instructions {
		for _, arg := range v.args {
			l.note(arg, position)
		}
		for use := range v.stateUses {
			l.note(*use, onlyInStates)
		}
	}
	return l.collect(func(v *value) bool { return v.block != b || v.op == opPhi })
}

// instructions yields b's values and end, with their positions.
func (b *block) instructions(yield func(int32, *value) bool) {
	for i, v := range b.values {
		if !yield(int32(i), v) {
			return
		}
	}
	yield(int32(len(b.values)), b.end)
}

// uses lists the positions at which the block being emitted uses a value.
type uses struct {
	last int32   // the position of the last, or liveOut, or -1
	next []int32 // those that need a register, in order
}

// scan fills in table, by value ID, for the values of one block.
func (l *liveness) scan(b *block, table []uses) {
	reset := func(v *value) { table[v.id] = uses{-1, table[v.id].next[:0]} }
	for _, v := range l.in[b.id] {
		reset(v.value)
	}
	for position, v := range b.instructions {
		reset(v)
		for _, arg := range v.args {
			if u := &table[arg.id]; !arg.op.isConstant() {
				u.last, u.next = position, append(u.next, position)
			}
		}
		for use := range v.stateUses {
			table[(*use).id].last = position
		}
	}
	for _, v := range l.out(b) {
		u := &table[v.id]
		u.last, u.next = liveOut, append(u.next, v.distance)
	}
}
