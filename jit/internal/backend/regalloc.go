package backend

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Register allocation.
//
// The allocator walks the blocks once, with a table of the value in each location. liveness.go gives it the distance to
// each value's next use (Braun and Hack, 2009). For each instruction:
//
//  1. An operand that must be in a register is loaded if it is not. The register is pinned until the instruction ends.
//  2. If no register is free, the value whose next use is farthest away is evicted. It is stored to a slot then, unless it
//     is in one already. SSA values never change, so a slot stays valid after a reload.
//  3. The result takes the register that its next use wants, or else that of an operand that dies.
//  4. The locations of the values that have died are freed.
//
// With two registers, and a and b in them:
//
//	                             r1  r2  frame
//	c = a + 1    store b         a   c   b       both a and b are live, and b's next use is farther
//	d = c * a                    -   d   b       a and c die
//	e = d + b    add r2, [b]     -   e   -       b dies, so it is used straight from its slot
//
// So a live range is split wherever registers run out or a call is made, and each part has a location of its own.
// A use after the end of a loop or on a cold path counts as far away, so a loop first evicts what it does not use. A use by
// a safepoint counts as farthest: it keeps a value alive, but any location will do. A constant or a derived address is
// never stored. It is computed again when it is next needed.
//
// Since a value is spilled only where it is evicted, a path without pressure or calls has no spills. Paths therefore
// reach a join with different tables. The first edge to be walked fixes the join's table, and each later edge moves its
// values to match (edges.go). To keep those moves few, a value prefers the register of the phi that it feeds, and
// the slot that it had before. At a loop's header, planLoop spills ahead of the loop what would be spilled in it.

// locations says which value each location holds. A value may be in a register and in a slot.
type locations []*VReg

func (ps locations) at(p Location) *VReg {
	if int(p) < len(ps) {
		return ps[p]
	}
	return nil
}

func (ps *locations) put(p Location, v *VReg) {
	for int(p) >= len(*ps) {
		*ps = append(*ps, nil)
	}
	(*ps)[p] = v
}

func (ps locations) register(v *VReg) Location { return Location(slices.Index(ps[:FirstSlot], v)) }

// best returns v's register, or else its slot, or else Nowhere.
func (ps locations) best(v *VReg) Location { return Location(slices.Index(ps, v)) }

// slot is a part of the frame.
type slot struct {
	offset int32 // from the frame pointer. Unless it is a parameter's, it is 0 until the frame is laid out
	wide   bool  // it holds a vector
}

// vregState is what the allocator knows of a value in the current block.
type vregState struct {
	register, slot Location
	block          int32 // in which the rest is valid, plus one
	last           int32 // the position of its last use
	next           int32 // its next use in a register, as an index in allocator.uses, or 0
}

// use is a position at which a value is needed in a register.
type use struct{ position, next int32 }

type allocator struct {
	*Func
	*Convention
	set *liveSet

	block    *Block
	position int32
	out      []*Instr // the block's instructions so far, with moves
	at       locations
	states   []vregState // by ID
	uses     []use
	pinned   Registers
	done     []bool // by block ID
}

func (f *Func) allocate(isa ISA) {
	a := &allocator{Func: f, Convention: isa.Convention(), set: f.newLiveSet(), states: f.slabs.states.Make(int(f.vregs) + 1), done: make([]bool, len(f.Blocks))}
	a.placeParams(isa.HasRegisterEntry(f))
	for _, b := range f.Blocks {
		f.Tick()
		a.allocateBlock(b)
		// A side that only jumps on costs nothing if it is the first to reach the join.
		for _, side := range b.Succs {
			if len(b.Succs) > 1 && len(side.Instrs) == 1 && side.end().Op == Jump && !side.Cold && !side.Succs[0].isHeader() {
				a.allocateBlock(side)
			}
		}
	}
}

// placeParams makes the first block's table. A parameter that comes in a register is spilled to its own slot.
func (a *allocator) placeParams(inRegisters bool) {
	entry := locations(a.NewList(int(FirstSlot)))
	var floats []*Instr
	for _, p := range a.Params {
		p.lastSlot, a.slots = FirstSlot+Location(len(a.slots)), append(a.slots, slot{offset: p.Slot})
		n := int(p.Slot/layout.SlotSize) - 1
		switch {
		case !inRegisters || n >= len(a.Arguments):
			entry.put(p.lastSlot, p.VReg)
		case p.IsFloat():
			to := a.Allocatable[VectorFile][len(floats)]
			entry[to], floats = p.VReg, append(floats, a.newMove(to, a.Arguments[n], p.VReg))
		default:
			entry[a.Arguments[n]] = p.VReg
		}
	}
	a.Blocks[0].entry, a.out = entry, floats
}

func (a *allocator) allocateBlock(b *Block) {
	if a.done[b.id] {
		return
	}
	a.done[b.id], a.block = true, b
	a.scan()
	for position, in := range b.Instrs {
		a.position, a.pinned = int32(position), 0
		switch {
		case in.Op == Jump:
			a.jump()
		case in.Op.Calls():
			a.call(in)
		default:
			a.instruction(in)
		}
		if in.Op != Materialize && in.Op != KeepAlive {
			a.out = append(a.out, in)
		}
		in.eachUse(func(v *VReg, _ bool) { a.freeIfDead(v) })
		a.freeIfDead(in.Result.VReg)
	}
	if b.end().Op != Jump {
		for _, side := range b.Succs {
			side.entry = a.keeping(side.liveIn)
		}
	}
	b.Instrs, a.out = a.slabs.sequences.Clone(a.out), a.out[:0]
}

// state returns what is known of v, which is nothing if the current block has not mentioned it.
func (a *allocator) state(v *VReg) *vregState {
	s := &a.states[v.id]
	if s.block != int32(a.block.id)+1 {
		*s = vregState{register: Nowhere, slot: Nowhere, block: int32(a.block.id) + 1, last: -1}
	}
	return s
}

// scan finds the uses in the current block, and takes over the locations at its top.
func (a *allocator) scan() {
	b := a.block
	a.uses = append(a.uses[:0], use{})
	note := func(v *VReg, position int32, inRegister bool) {
		s := a.state(v)
		if s.last = max(s.last, position); inRegister {
			a.uses, s.next = append(a.uses, use{position, s.next}), int32(len(a.uses))
		}
	}
	a.set.noteSuccessors(b)
	for _, v := range a.set.members {
		note(v, a.set.distance[v.id]-1, true)
		a.state(v).last = math.MaxInt32
	}
	a.set.clear()
	for position, in := range slices.Backward(b.Instrs) {
		in.eachUse(func(v *VReg, inRegister bool) { note(v, int32(position), inRegister) })
	}
	a.at = append(a.at[:0], b.entry...)
	for p, v := range b.entry {
		switch {
		case v == nil:
		case a.state(v).last < 0:
			a.at[p] = nil
		default:
			a.place(v, Location(p))
		}
	}
}

func (a *allocator) place(v *VReg, p Location) {
	if a.at.put(p, v); p.InFrame() {
		a.state(v).slot = p
	} else {
		a.state(v).register = p
	}
}

func (a *allocator) register(v *VReg) Location { return a.state(v).register }

// best returns v's register, or else its slot, or else Nowhere.
func (a *allocator) best(v *VReg) Location {
	if s := a.state(v); s.register == Nowhere {
		return s.slot
	}
	return a.register(v)
}

func (a *allocator) nextUse(v *VReg) int32 {
	s := a.state(v)
	for s.next != 0 && a.uses[s.next].position < a.position {
		s.next = a.uses[s.next].next
	}
	if s.next == 0 {
		return onlyInStates
	}
	return a.uses[s.next].position
}

func (a *allocator) dies(v *VReg) bool { return a.state(v).last <= a.position }

func (a *allocator) freeIfDead(v *VReg) {
	if v.tracked() && a.dies(v) {
		s := a.state(v)
		a.vacate(v)
		if s.slot != Nowhere {
			a.at[s.slot], s.slot = nil, Nowhere
		}
	}
}

// vacate takes v out of its register.
func (a *allocator) vacate(v *VReg) {
	if s := a.state(v); s.register != Nowhere {
		a.at[s.register], s.register = nil, Nowhere
	}
}

func (a *allocator) isFree(p Location) bool { return a.at[p] == nil && !a.pinned.has(p) }

func (a *allocator) pin(p Location) Location {
	a.pinned |= 1 << p
	return p
}

// freeSlot returns a slot for v that is free in ps: the one it had before if possible, so that paths agree.
func (a *allocator) freeSlot(ps locations, v *VReg) Location {
	for _, p := range [...]Location{v.lastSlot, v.feeds.slotSoFar()} {
		if p != Nowhere && ps.at(p) == nil {
			v.lastSlot = p
			return p
		}
	}
	n := len(a.Params)
	for n < len(a.slots) && (ps.at(FirstSlot+Location(n)) != nil || a.slots[n].wide != (v.Kind == Vector)) {
		n++
	}
	if n == len(a.slots) {
		a.slots = append(a.slots, slot{wide: v.Kind == Vector})
	}
	v.lastSlot = FirstSlot + Location(n)
	return v.lastSlot
}

func (v *VReg) slotSoFar() Location {
	if v == nil {
		return Nowhere
	}
	return v.lastSlot
}

func (f *Func) newMove(to, from Location, v *VReg) *Instr {
	in := f.NewInstr(Move, v.Kind, v, v, nil)
	in.Width, in.Result.At, in.Args[0].At = v.Width, to, from
	return in
}

// recompute returns a move that computes v, which is not of the form Computed, with its base found by locate.
func (f *Func) recompute(to Location, v *VReg, locate func(*VReg) Location) *Instr {
	in := f.newMove(to, Nowhere, v)
	if in.Args[1].VReg = v.Base; v.Base.tracked() {
		in.Args[1].At = locate(v.Base)
	}
	return in
}

// load puts a copy of v in a register.
func (a *allocator) load(to Location, v *VReg) {
	if from := a.best(v); from != Nowhere {
		a.out = append(a.out, a.newMove(to, from, v))
	} else {
		a.out = append(a.out, a.recompute(to, v, a.best))
	}
}

// evict frees a register, and keeps its value in the frame if that cannot be computed again.
func (a *allocator) evict(p Location) {
	v := a.at[p]
	if v == nil {
		return
	}
	if v.Form == Computed && a.state(v).slot == Nowhere {
		to := a.freeSlot(a.at, v)
		a.out = append(a.out, a.newMove(to, p, v))
		a.place(v, to)
	}
	a.vacate(v)
}

// take pins a register of a file and returns it, evicting a value if none is free.
func (a *allocator) take(file File, wanted Location) Location {
	if wanted != Nowhere && a.isFree(wanted) {
		return a.pin(wanted)
	}
	victim := Nowhere
	for _, p := range a.Allocatable[file] {
		switch {
		case a.isFree(p):
			return a.pin(p)
		case a.pinned.has(p):
		case victim == Nowhere || a.nextUse(a.at[p]) > a.nextUse(a.at[victim]):
			victim = p
		}
	}
	a.evict(victim)
	return a.pin(victim)
}

// hint is the register in which v is wanted at the top of its loop, where paths join, or by a call.
func (a *allocator) hint(v *VReg) Location {
	if !v.tracked() {
		return Nowhere
	}
	const farthest = 3
	for phi, n := v.feeds, 0; phi != nil && n < farthest; phi, n = phi.feeds, n+1 {
		if phi.block.entry != nil {
			return phi.block.entry.register(phi)
		}
	}
	if l := a.block.Loop; l != nil && !l.contains(v.block) {
		if p := l.Header.entry.register(v); p != Nowhere {
			return p
		}
	}
	if slices.Contains(a.Allocatable[v.file()], v.prefers) {
		return v.prefers
	}
	return Nowhere
}

// inRegister returns a register that holds v throughout the current instruction.
func (a *allocator) inRegister(v *VReg) Location {
	if p := a.register(v); p != Nowhere {
		return a.pin(p)
	}
	p := a.take(v.file(), a.hint(v))
	if a.load(p, v); v.tracked() {
		a.place(v, p)
	}
	return p
}

// clobber clears the registers that an instruction overwrites. Their values move to free ones if there are any.
func (a *allocator) clobber(registers Registers) {
	a.pinned |= registers
	for p := range FirstSlot {
		v := a.at[p]
		if v == nil || !registers.has(p) {
			continue
		}
		if i := slices.IndexFunc(a.Allocatable[v.file()], a.isFree); i >= 0 {
			to := a.Allocatable[v.file()][i]
			a.load(to, v)
			a.vacate(v)
			a.place(v, to)
		} else {
			a.evict(p)
		}
	}
}

func (a *allocator) instruction(in *Instr) {
	if in.Op == Materialize {
		if slices.ContainsFunc(a.Allocatable[in.Result.file()], a.isFree) {
			a.inRegister(in.Result.VReg)
		}
		return
	}
	if in.Clobbers != 0 {
		a.clobber(in.Clobbers)
	}
	a.placeArguments(in)
	if needs := in.Needs[GeneralFile] + in.Needs[VectorFile]; needs > 0 {
		in.Temps = a.slabs.locations.Make(int(needs))[:0]
		for file, count := range in.Needs {
			for range count {
				in.Temps = append(in.Temps, a.take(File(file), Nowhere))
			}
		}
	}
	if in.Result.VReg != nil {
		in.Result.At = a.resultRegister(in)
	}
	if in.Safepoint != nil {
		a.recordSafepoint(in)
	}
	if in.Result.VReg != nil {
		if dead := a.at[in.Result.At]; dead != nil {
			a.vacate(dead)
		}
		a.place(in.Result.VReg, in.Result.At)
	}
}

func (a *allocator) placeArguments(in *Instr) {
	for _, arg := range in.Args { // so that loading one does not evict another
		if arg.tracked() && a.register(arg.VReg) != Nowhere && arg.Use != Anywhere {
			a.pin(a.register(arg.VReg))
		}
	}
	for i := range in.Args {
		if arg := &in.Args[i]; arg.VReg != nil && a.wantsRegister(arg) {
			arg.At = a.inRegister(arg.VReg)
		}
	}
	for i := range in.Args {
		if arg := &in.Args[i]; arg.tracked() && arg.At == Nowhere {
			if arg.At = a.best(arg.VReg); arg.At != Nowhere && !arg.At.InFrame() && len(in.Args) <= mostPinned {
				a.pin(arg.At)
			} else if arg.At != Nowhere && !arg.At.InFrame() {
				a.evict(arg.At)
				arg.At = a.best(arg.VReg)
			}
		}
	}
}

// mostPinned is how many arguments of one instruction may be in registers. The lengths of a new array can be more.
const mostPinned = 6

func (a *allocator) wantsRegister(arg *Operand) bool {
	if arg.Use == InRegister || arg.Use == Anywhere {
		return arg.Use == InRegister
	}
	return a.best(arg.VReg) == Nowhere || !a.dies(arg.VReg) && a.nextUseAfter(arg.VReg) < onColdPath && slices.ContainsFunc(a.Allocatable[arg.file()], a.isFree)
}

// nextUseAfter is the distance from this instruction to the next one that needs v in a register.
func (a *allocator) nextUseAfter(v *VReg) int32 {
	for n := a.state(v).next; n != 0; n = a.uses[n].next {
		if a.uses[n].position > a.position {
			return a.uses[n].position - a.position
		}
	}
	return onlyInStates
}

// resultRegister returns a register that is free, or that has an argument which dies here.
func (a *allocator) resultRegister(in *Instr) Location {
	v, wanted := in.Result.VReg, a.hint(in.Result.VReg)
	reusable := Nowhere
	for _, arg := range in.Args {
		if in.Result.Use != Apart && arg.VReg != nil && arg.file() == v.file() && arg.At != Nowhere && !arg.At.InFrame() && (!arg.tracked() || a.dies(arg.VReg)) &&
			(reusable == Nowhere || arg.At == wanted) {
			reusable = arg.At
		}
	}
	if reusable != Nowhere && (wanted == Nowhere || !a.isFree(wanted)) {
		return reusable
	}
	return a.take(v.file(), wanted)
}

// call spills what outlives a call, and moves the arguments to their registers.
func (a *allocator) call(in *Instr) {
	var moves []transfer
	for _, arg := range in.Args {
		if arg.VReg != nil && arg.Use == Fixed {
			moves = append(moves, transfer{arg.At, a.best(arg.VReg), arg.VReg})
		}
	}
	for v := range in.Safepoint.uses {
		if p := a.register(v); p != Nowhere {
			a.evict(p)
		}
	}
	for p := range FirstSlot {
		if v := a.at[p]; v != nil && a.dies(v) {
			a.vacate(v)
		} else {
			a.evict(p)
		}
	}
	a.parallelMove(moves, nil)
	a.recordSafepoint(in)
	if v := in.Result.VReg; v != nil {
		in.Result.At = a.take(v.file(), a.hint(v))
		a.place(v, in.Result.At)
	}
}
