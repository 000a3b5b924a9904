package ssa

import (
	"slices"

	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Register allocation.
//
// Registers are allocated while the code is written, in one walk over the blocks. There are no live intervals. The
// emitter has a table, e.at, of the value in each location, and liveness.go gives the distance to each value's next use
// (Braun and Hack, 2009). For each instruction:
//
//  1. An operand that must be in a register is loaded if it is not. The register is pinned until the instruction ends.
//  2. If no register is free, the value whose next use is farthest away is evicted. It is stored to a slot then, unless it
//     is in one already. SSA values never change, so a slot stays valid after a reload.
//  3. The result reuses the register of an operand that dies, if there is one.
//  4. release frees the locations of the values that have died.
//
// With two registers, and a and b in them:
//
//	                             r1  r2  frame
//	c = a + 1    store b         a   c   b       both a and b are live, and b's next use is farther
//	d = c * a                    -   d   b       a and c die
//	e = d + b    add r2, [b]     -   e   -       b dies, so it is used straight from its slot
//
// A use after the end of a loop counts as far away, so a loop first evicts what it does not use. A use by a frame
// state counts as farthest: it keeps a value alive, but any location will do. Constants take no location, and are loaded
// again for each use. No register survives a call.
//
// Since a value is spilled only where it is evicted, a path without pressure or calls has no spills. Paths therefore
// reach a join with different tables. The first edge to be emitted fixes the join's table, and each later edge moves its
// values to match (edges_amd64.go). To keep those moves few, a value prefers the register of the phi that it feeds, and
// the slot that it had before. At a loop's header, planLoop spills ahead of the loop what would be spilled in it.
//
// Slots are addressed from the stack pointer, so the frame's size must be known first. emit runs the walk twice, and
// the first run only measures.

// location is a general register, then a vector register, then a slot of the frame.
type location int

const (
	nowhere     location = -1
	firstVector location = 16
	firstSlot   location = 32
)

// RAX, RCX and X0 are scratch registers. RDX comes last, as division needs it.
var (
	generalRegisters = []location{location(RBX), location(RSI), location(RDI), location(RBP), 8, 9, 10, 11, 12, 13, location(RDX)}
	vectorRegisters  = []location{17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}
)

func registersFor(v *value) []location {
	if v.isFloat() {
		return vectorRegisters
	}
	return generalRegisters
}

func (p location) reg() Reg { return Reg(p) }
func (p location) xmm() XMM { return XMM(p - firstVector) }

// locations says which value each location holds. A value may be in a register and in a slot.
type locations []*value

func (ps locations) register(v *value) location { return location(slices.Index(ps[:firstSlot], v)) }

func (ps locations) slot(v *value) location {
	if i := slices.Index(ps[firstSlot:], v); i >= 0 {
		return firstSlot + location(i)
	}
	return nowhere
}

func (ps locations) best(v *value) location { return location(slices.Index(ps, v)) }

func (ps locations) at(p location) *value {
	if int(p) < len(ps) {
		return ps[p]
	}
	return nil
}

func (ps *locations) put(p location, v *value) {
	for int(p) >= len(*ps) {
		*ps = append(*ps, nil)
	}
	(*ps)[p] = v
}

// offsetOf is a slot's distance from the frame pointer. Slots are numbered from the first argument.
func (e *emitter) offsetOf(p location) int32 {
	return (e.root.Program.ArgSlots - int32(p-firstSlot)) * layout.SlotSize
}

func (e *emitter) slotAt(offset int32) location {
	return firstSlot + location(e.root.Program.ArgSlots-offset/layout.SlotSize)
}

func (e *emitter) inFrame(p location) Mem { return At(RSP, e.frameSize+e.offsetOf(p)) }

// newSlot gives v a slot in ps: the one it had before if possible, so that paths agree.
func (e *emitter) newSlot(ps *locations, v *value) location {
	p := e.lastSlots[v.id]
	if p == 0 || ps.at(p) != nil {
		for p = e.slotAt(-layout.FrameHeader - layout.SlotSize); ps.at(p) != nil; {
			p++
		}
	}
	e.occupy(ps, p, v)
	return p
}

func (e *emitter) occupy(ps *locations, slot location, v *value) {
	ps.put(slot, v)
	e.lastSlots[v.id], e.deepest = slot, max(e.deepest, -e.offsetOf(slot))
}

func (e *emitter) operand(p location) Operand {
	switch {
	case p >= firstSlot:
		return e.inFrame(p)
	case p >= firstVector:
		return p.xmm()
	}
	return p.reg()
}

func sizeOf(kind layout.Kind) Size { return Size(1) << kind.Shift() }

// move copies v, from a location or as a constant. It leaves the flags alone.
func (e *emitter) move(to, from location, v *value) {
	a := &e.asm
	switch {
	case to == from:
	case to >= firstSlot && (from == nowhere || from >= firstSlot):
		e.move(location(RCX), from, v)
		a.Mov(S64, e.inFrame(to), RCX)
	case to >= firstSlot && from >= firstVector:
		a.Movs(S64, e.inFrame(to), from.xmm())
	case to >= firstSlot:
		a.Mov(S64, e.inFrame(to), from.reg())
	case to < firstVector && from == nowhere:
		e.loadConstant(to.reg(), v)
	case to < firstVector && from >= firstVector && from < firstSlot:
		a.Movd(sizeOf(v.kind), to.reg(), from.xmm())
	case to < firstVector:
		a.Mov(sizeOf(v.kind), to.reg(), e.operand(from))
	case from == nowhere && v.aux == 0:
		a.Xorps(to.xmm(), to.xmm())
	case from == nowhere:
		a.Movs(sizeOf(v.kind), to.xmm(), e.literal(uint64(v.aux)))
	case from >= firstSlot:
		a.Movs(sizeOf(v.kind), to.xmm(), e.inFrame(from))
	default:
		a.Movaps(to.xmm(), from.xmm())
	}
}

func (e *emitter) loadConstant(r Reg, v *value) {
	a := &e.asm
	switch {
	case v.op == opObject:
		a.Mov(S32, r, At(abi.Base, 0).Wide())
		e.relocate(a.DispOffset(), frontend.ObjectRoot, uint32(v.aux))
	case v.op == opClass || v.op == opMethod:
		a.Mov(S32, r, Imm32(0))
		e.relocateMetadata(a.ImmOffset(), v)
	case v.op != opConst:
		panic("BUG: " + v.describe() + " is nowhere")
	case sizeOf(v.kind) == S32 || v.aux == int64(uint32(v.aux)):
		a.Mov(S32, r, Imm(int32(v.aux)))
	case v.aux == int64(int32(v.aux)):
		a.Mov(S64, r, Imm(v.aux))
	default:
		a.Mov(S64, r, Imm64(v.aux))
	}
}

// copyTo puts v in a location, from wherever it is.
func (e *emitter) copyTo(p location, v *value) { e.move(p, e.at.best(v), v) }

func (e *emitter) nextUse(v *value) int32 {
	u := &e.uses[v.id]
	for len(u.next) > 0 && u.next[0] < e.position {
		u.next = u.next[1:]
	}
	if len(u.next) == 0 {
		return onlyInStates
	}
	return u.next[0]
}

func (e *emitter) dies(v *value) bool { return e.uses[v.id].last <= e.position }

func (e *emitter) pin(p location) location {
	e.pinned |= 1 << p
	return p
}

func (e *emitter) isFree(p location) bool { return e.at[p] == nil && e.pinned&(1<<p) == 0 }

// save makes sure that v is in the frame.
func (e *emitter) save(v *value) {
	if e.at.slot(v) == nowhere {
		from := e.at.register(v)
		e.move(e.newSlot(&e.at, v), from, v)
	}
}

// take returns a register for v's kind and pins it, evicting a value if none is free.
func (e *emitter) take(v *value) location {
	if p := e.hint(v); p != nowhere && e.isFree(p) {
		return e.pin(p)
	}
	victim := nowhere
	for _, p := range registersFor(v) {
		switch {
		case e.isFree(p):
			return e.pin(p)
		case e.pinned&(1<<p) != 0:
		case victim == nowhere || e.nextUse(e.at[p]) > e.nextUse(e.at[victim]):
			victim = p
		}
	}
	e.evict(victim)
	return e.pin(victim)
}

func (e *emitter) evict(p location) {
	if v := e.at[p]; v != nil {
		e.save(v)
		e.at[p] = nil
	}
}

// hint is the register in which v is wanted at the top of its loop, or where paths join.
func (e *emitter) hint(v *value) location {
	if phi := e.phiOf[v]; phi != nil && e.entries[phi.block.id] != nil {
		return e.entries[phi.block.id].register(phi)
	}
	if l := e.block.loop; l != nil && e.entries[l.header.id] != nil && !v.op.isConstant() {
		return e.entries[l.header.id].register(v)
	}
	return nowhere
}

// inRegister returns a register that holds v throughout the current instruction.
func (e *emitter) inRegister(v *value) location {
	if p := e.at.register(v); p != nowhere {
		return e.pin(p)
	}
	p := e.take(v)
	e.copyTo(p, v)
	if !v.op.isConstant() {
		e.at[p] = v
	}
	return p
}

func (e *emitter) reg(v *value) Reg { return e.inRegister(v).reg() }
func (e *emitter) xmm(v *value) XMM { return e.inRegister(v).xmm() }

func fitsImmediate(v *value) bool { return v.op == opConst && v.aux == int64(int32(v.aux)) }

// source returns v as the second operand of an instruction, which may be in memory.
func (e *emitter) source(v *value) Operand {
	switch {
	case v.isFloat() && v.op == opConst:
		return e.literal(uint64(v.aux))
	case fitsImmediate(v):
		return Imm(v.aux)
	case !v.op.isConstant() && e.at.register(v) == nowhere && (e.dies(v) || !slices.ContainsFunc(registersFor(v), e.isFree)):
		return e.inFrame(e.at.slot(v))
	}
	return e.operand(e.inRegister(v))
}

// define says that v is in a register from now on.
func (e *emitter) define(v *value, p location) location {
	e.at[p] = v
	return p
}

// result returns a register for v, which may be that of an argument that dies here.
func (e *emitter) result(v *value) location {
	for _, arg := range v.args {
		if p := e.at.register(arg); p != nowhere && e.dies(arg) {
			e.at[p], e.pinned = nil, e.pinned&^(1<<p)
		}
	}
	return e.define(v, e.take(v))
}

// update returns a register for v that starts with a copy of x.
func (e *emitter) update(v, x *value) location {
	from := e.at.register(x)
	if from != nowhere && e.dies(x) {
		return e.define(v, e.pin(from))
	}
	if from != nowhere {
		e.pin(from)
	}
	p := e.take(v)
	e.copyTo(p, x)
	return e.define(v, p)
}

// release frees the locations of dead values, and unpins every register.
func (e *emitter) release() {
	for p, v := range e.at {
		if v != nil && e.dies(v) {
			e.at[p] = nil
		}
	}
	e.pinned = 0
}
