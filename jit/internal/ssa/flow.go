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

	// A region is a basic block of the lowered code. A call or a type test also ends one, since it can finish on many paths.
	order       []int32 // their starts, in reverse postorder
	starts      []bool
	assigned    map[int32]bitset // for the start of each loop, the slots that the loop writes
	irreducible bool             // a loop has two entries
	handles     bool             // the regions include handlers

	entry int32
	stops []int32 // headers of enclosing loops, which a later stage builds
	// For the start of each loop, the regions that it has.
	members map[int32]map[int32]bool
}

func newFlow(body frontend.Body, details frontend.Details, profile frontend.Profile, entry int32) *flow {
	p := body.Program
	f := &flow{Body: body, Details: details, profile: profile, slots: int(p.ArgSlots+p.FrameSize/layout.SlotSize) + 2}
	f.findLive()
	return f.from(entry, nil)
}

// from returns the same body's flow from another entry.
func (f flow) from(entry int32, stops []int32) *flow {
	f.entry, f.stops, f.handles = entry, stops, f.profile.Catches != nil
	f.findRegions()
	if f.irreducible && f.handles {
		f.handles = false
		f.findRegions()
	}
	return &f
}

// stages splits f into reducible flows to be built in turn, or returns nil if it cannot.
//
// On-stack replacement can make a reducible method irreducible: entering at an inner loop that can exit to several outer
// loops gives those a second entry. So each stage finishes one loop of the nest, from the inside out, and stops at the
// headers of the loops around it.
func (f *flow) stages() []*flow {
	if !f.irreducible {
		return []*flow{f}
	}
	whole := f.from(0, nil)
	if whole.irreducible {
		return nil
	}
	nest := slices.DeleteFunc(slices.Clone(whole.order), func(top int32) bool { return !whole.members[top][f.entry] })
	if len(nest) == 0 || nest[len(nest)-1] != f.entry {
		return nil
	}
	var stages []*flow
	for depth, top := range slices.Backward(nest) {
		if stages = append(stages, f.from(top, nest[:depth])); stages[len(stages)-1].irreducible {
			return nil
		}
	}
	return stages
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
	for changed := true; changed; {
		changed = false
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

func (f *flow) findRegions() {
	p, entry := f.Program, f.entry
	f.starts, f.order, f.irreducible = make([]bool, len(p.Code)), nil, false
	for _, stop := range f.stops {
		f.starts[stop] = true
	}
	f.starts[entry] = true
	for i := range p.Code {
		if op := p.Code[i].Op; op.Branches() || op == ir.Switch || op.Calls() || op == ir.InstanceOf || op == ir.Throw {
			f.successors(i, func(next int) { f.starts[next] = true })
		}
	}
	preds, seen := map[int32][]int32{}, map[int32]bool{}
	var visit func(start int32)
	visit = func(start int32) {
		seen[start] = true
		f.successors(int(f.lastOf(start)), func(next int) {
			preds[int32(next)] = append(preds[int32(next)], start)
			if !seen[int32(next)] && !slices.Contains(f.stops, int32(next)) {
				visit(int32(next))
			}
		})
		f.order = append(f.order, start)
	}
	visit(entry)
	slices.Reverse(f.order)

	f.assigned, f.members = map[int32]bitset{}, map[int32]map[int32]bool{}
	passed := map[int32]bool{}
	for _, header := range f.order {
		if latches := slices.DeleteFunc(slices.Clone(preds[header]), func(pred int32) bool { return passed[pred] }); len(latches) > 0 {
			f.scanLoop(header, latches, preds)
		}
		passed[header] = true
	}
}

func (f *flow) lastOf(start int32) int32 {
	for f.Program.Code[start].Op.FallsThrough() && !f.starts[start+1] {
		start++
	}
	return start
}

func (f *flow) scanLoop(header int32, work []int32, preds map[int32][]int32) {
	assigned, inside := f.newSet(), map[int32]bool{}
	for work = append(work, header); len(work) > 0; {
		start := work[len(work)-1]
		work = work[:len(work)-1]
		if inside[start] {
			continue
		}
		inside[start] = true
		for _, in := range f.Program.Code[start : f.lastOf(start)+1] {
			if in.Op.Defines() {
				assigned.add(f.number(in.A))
			}
		}
		if start != header {
			f.irreducible, work = f.irreducible || start == f.entry, append(work, preds[start]...)
		}
	}
	if f.handles {
		assigned.add(f.number(f.Program.Stack)) // where an exception arrives
	}
	f.assigned[header], f.members[header] = assigned, inside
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
