package ssa

import (
	"math/bits"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// bitset has a bit for each slot of a frame.
type bitset []uint64

func (s bitset) has(n int) bool { return s[n>>6]>>(n&63)&1 != 0 }
func (s bitset) add(n int)      { s[n>>6] |= 1 << (n & 63) }
func (s bitset) remove(n int)   { s[n>>6] &^= 1 << (n & 63) }

func (s bitset) union(other bitset) (grew bool) {
	for i, word := range other {
		grew = grew || word&^s[i] != 0
		s[i] |= word
	}
	return grew
}

func (s bitset) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s bitset) members(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(i<<6 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// flow is a body, with what is known of its control and data flow.
type flow struct {
	frontend.Body
	frontend.Details
	profile frontend.Profile
	slots   int
	live    []bitset // before each instruction, counting its handlers

	tick              func() // ends the compilation if it has taken too long
	entry             int32
	before            *region                    // it is empty, and leads to the entry
	order             []*region                  // in reverse postorder
	starts            []bool                     // for each instruction, whether a region starts there
	loops, dispatches bool                       // it has a loop; it has a dispatcher
	caseCounts        map[*ir.SwitchTable]uint64 // how often each has run, plus one
	sorts             int
	budget            int // the instructions that may yet be copied to make it reducible
}

func (g *graph) newFlow(body frontend.Body, details frontend.Details, entry int32) *flow {
	p, profile := body.Program, g.oracle.Profile(body.ID)
	f := &flow{Body: body, Details: details, profile: profile, slots: int(p.ArgSlots+p.FrameSize/layout.SlotSize) + 2, entry: entry, tick: g.checkTime}
	f.findLive()
	f.findRegions()
	return f
}

// number counts slots from the first argument.
func (f *flow) number(slot int32) int { return int(f.Program.ArgSlots - slot/layout.SlotSize) }
func (f *flow) slot(number int) int32 { return (f.Program.ArgSlots - int32(number)) * layout.SlotSize }
func (f *flow) newSet() bitset        { return make(bitset, (f.slots+63)/64) }

func (f *flow) descriptor(pool uint16) string { return f.Descriptors[pool] }

func (f *flow) counters(index int32) layout.Counters {
	if f.profile.Counters == nil {
		return layout.Counters{}
	}
	return f.profile.Counters[index]
}

func (f *flow) findLive() {
	p, words := f.Program, len(f.newSet())
	all := make(bitset, words*len(p.Code))
	f.live = slices.Collect(slices.Chunk(all, words))
	now := f.newSet()
	goesBack := slices.ContainsFunc(p.Code, func(in ir.Instr) bool { return in.Op == ir.Loop }) || len(p.Handlers) > 0
	for changed := true; changed; changed = changed && goesBack {
		changed = false
		f.tick()
		for i := range slices.Backward(p.Code) {
			in := &p.Code[i]
			read := f.liveAcross(i, now) || in.Op != ir.Move
			for _, operand := range in.Operands() {
				if read && (operand.Role == ir.UsesValue || operand.Role == ir.UsesRef) {
					now.add(f.number(operand.Value))
				}
			}
			if in.Op.Calls() {
				p.Arguments(in, f.descriptor, func(slot int32, _ layout.Kind) { now.add(f.number(slot)) })
			}
			for n := 0; in.Op == ir.NewMultiArray && n < int(in.Aux); n++ {
				now.add(f.number(in.B) + n)
			}
			p.VisibleVariables(i, func(slot int32, _ layout.Kind) { now.add(f.number(slot)) })
			changed = f.live[i].union(now) || changed
		}
	}
}

// liveAcross fills set with the slots that outlive the instruction at index, and
// reports whether its result is used.
func (f *flow) liveAcross(index int, set bitset) (used bool) {
	p := f.Program
	clear(set)
	p.Successors(index, func(next int) { set.union(f.live[next]) })
	if in := &p.Code[index]; in.Op.Defines() {
		used = set.has(f.number(in.A))
		set.remove(f.number(in.A))
	}
	bottom := f.number(p.Stack)
	for _, h := range p.Handlers {
		if h.Covers(p.BCI[index]) {
			had := set.has(bottom)
			set.union(f.live[h.Target])
			if !had {
				set.remove(bottom)
			}
		}
	}
	return used
}

// MatureCount is how often an instruction must have run for its profile to be trusted.
const MatureCount = 30

// unseen reports whether to speculate that the branch or switch at index never leads to next.
func (f *flow) unseen(index, next int32) bool {
	in, counts := &f.Program.Code[index], f.counters(index)
	switch {
	case counts.Traps > 0:
	case in.Op == ir.Switch:
		return f.counters(next).Count == 0 && f.hasMatureCases(&f.Program.Switches[in.C])
	case in.Op >= ir.IfEq && in.Op <= ir.IfNotNull && counts.Count >= MatureCount && in.Target(int(index)) != int(index)+1:
		return next == index+1 && counts.Second == 0 || next != index+1 && counts.Second >= counts.Count
	}
	return false
}

func (f *flow) hasMatureCases(table *ir.SwitchTable) bool {
	if f.caseCounts[table] == 0 {
		total := uint64(f.counters(table.Default).Count) + 1
		for _, target := range slices.Compact(slices.Sorted(slices.Values(table.Targets))) {
			total += uint64(f.counters(target).Count)
		}
		if f.caseCounts == nil {
			f.caseCounts = map[*ir.SwitchTable]uint64{}
		}
		f.caseCounts[table] = total
	}
	return f.caseCounts[table] > uint64(MatureCount+len(table.Targets))
}

// successors yields where the code may go from the instruction at index: the sides that have been seen, and the handlers that it may jump to.
func (f *flow) successors(index int32, yield func(int32)) {
	if f.mayThrow(index) {
		for _, h := range f.Program.Handlers {
			if f.catches(h, index) {
				yield(h.Target)
			}
		}
	}
	f.Program.Successors(int(index), func(next int) {
		if !f.unseen(index, int32(next)) {
			yield(int32(next))
		}
	})
}

// kindsAt returns the kind of each slot that is live before the instruction at index.
// It follows one path there, since the verifier has shown that all paths agree.
func (f *flow) kindsAt(index int32) []layout.Kind {
	p := f.Program
	type arrival struct {
		index int
		kinds []layout.Kind
	}
	first := make([]layout.Kind, f.slots)
	p.Arguments(&ir.Instr{Op: ir.CallNative}, f.descriptor, func(slot int32, kind layout.Kind) { first[f.number(slot)] = stackKind(kind) })
	seen := make([]bool, len(p.Code))
	for work := []arrival{{0, first}}; ; {
		at := work[len(work)-1]
		work = work[:len(work)-1]
		if at.index == int(index) {
			return at.kinds
		}
		reach := func(next, changed int, kind layout.Kind) {
			if !seen[next] {
				kinds := at.kinds
				if changed >= 0 && kinds[changed] != kind {
					kinds = slices.Clone(kinds)
					kinds[changed] = kind
				}
				seen[next], work = true, append(work, arrival{next, kinds})
			}
		}
		for _, h := range p.Handlers {
			if h.Covers(p.BCI[at.index]) {
				reach(int(h.Target), f.number(p.Stack), layout.Ref)
			}
		}
		in, changed, kind := &p.Code[at.index], -1, layout.Void
		if in.Op == ir.Move {
			changed, kind = f.number(in.A), at.kinds[f.number(in.B)]
		} else if in.Op.Defines() {
			changed, kind = f.number(in.A), f.resultKind(in)
		}
		p.Successors(at.index, func(next int) { reach(next, changed, kind) })
	}
}

func (f *flow) resultKind(in *ir.Instr) layout.Kind {
	switch op := in.Op; {
	case op.Calls():
		return stackKind(layout.KindOf(classfile.Result(f.descriptor(in.Pool))))
	case op >= ir.IAdd && op <= ir.I2S:
		return arithmetics[op].kind
	case op == ir.ArrayLength, op == ir.InstanceOf:
		return layout.Int
	case op == ir.LoadMirror, op >= ir.New:
		return layout.Ref
	}
	return stackKind(in.Kind())
}
