package verify

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// block is a run of instructions with one entry, one exit and one set of handlers.
// A jsr or a ret is a block by itself, so that the frame before it is on record.
type block struct {
	index            int
	start, last, end int    // last is the bci of the final instruction
	entry            *frame // nil until the block is found to be reachable

	// For the first block of a subroutine:
	callers []*block // every jsr to it, reachable or not
	exit    *block   // its ret, if one is reachable

	returnsFrom *block // for a reachable ret, the first block of its subroutine
}

// inference is the state of the dataflow analysis of one method.
type inference struct {
	*method
	blocks  []*block
	blockAt []*block // by the bci at which it starts
	pending bitset   // the blocks whose entry frames have changed
}

// infer verifies the method by type inference (JVMS 4.10.2).
func (m *method) infer() *inference {
	m.findInstructions()
	for range m.instructions(0, len(m.code.Bytecode)) {
		m.checkOperands()
	}
	m.bci = nowhere
	m.prepareHandlers()
	m.prepareFrame()
	in := &inference{method: m}
	in.findBlocks()
	in.flow(&m.frame, 0)
	// Sweeping in code order visits most blocks after all of their predecessors.
	for i := in.pending.next(0); i >= 0; {
		in.pending.remove(i)
		in.run(in.blocks[i])
		if i = in.pending.next(i + 1); i < 0 {
			m.spend(len(in.pending))
			i = in.pending.next(0)
		}
	}
	m.running, m.bci = false, nowhere
	return in
}

func (in *inference) findBlocks() {
	size := len(in.code.Bytecode)
	var leaders bitset
	for _, h := range in.code.Handlers {
		leaders.add(int(h.Target))
	}
	ended := true
	for op := range in.instructions(0, size) {
		if ended || isJsr(op) || in.isRet() || in.startsRegion(in.bci) {
			leaders.add(in.bci)
		}
		for target := range in.targets() {
			leaders.add(target)
		}
		ended = op.IsBranch() || !op.FallsThrough() || in.isRet()
	}

	in.blockAt = make([]*block, size)
	for start := 0; start >= 0; {
		b := &block{index: len(in.blocks), start: start, end: size}
		if start = leaders.next(start + 1); start >= 0 {
			b.end = start
		}
		for b.last = b.end - 1; !in.starts.has(b.last); {
			b.last--
		}
		in.blocks, in.blockAt[b.start] = append(in.blocks, b), b
	}
	for _, b := range in.blocks {
		in.bci = b.last
		if isJsr(in.op()) {
			in.callee().callers = append(in.callee().callers, b)
		}
	}
	in.bci = nowhere
}

// run executes b from its entry frame and passes the result to its successors.
func (in *inference) run(b *block) {
	in.enter(b.entry)
	for range in.instructions(b.start, b.end) {
		in.step(in.flow)
	}
	switch {
	case isJsr(in.op()):
		in.flowIntoSubroutine()
	case in.isRet():
		in.flowOutOfSubroutine(b)
	default:
		if in.op().FallsThrough() {
			in.flow(&in.frame, b.end)
		}
		for target := range in.targets() {
			in.flow(&in.frame, target)
		}
	}
}

// flow widens the entry frame of the block at target to cover f.
func (in *inference) flow(f *frame, target int) {
	if target == len(in.blockAt) {
		in.fail(fallsOff)
	}
	b := in.blockAt[target]
	if b.entry == nil {
		in.keep(f.size())
		b.entry = new(frame)
		b.entry.set(f)
		in.pending.add(b.index)
		return
	}
	in.spend(f.size() + b.entry.size())
	stack, locals, subroutines := in.mergeStack(b, f), in.mergeLocals(b, f), in.mergeSubroutines(b.entry, f)
	if stack || locals || subroutines {
		in.pending.add(b.index)
	}
}

// widen joins two types on entry to b.
func (in *inference) widen(b *block, old, t vtype) vtype {
	joined := in.join(old, t)
	if b.last > b.start && !in.pending.has(b.index) {
		// HotSpot keeps a frame for every instruction. On running b again it
		// compares these two at the second one, which can load a class.
		in.assignable(joined, old)
	}
	return joined
}

func (in *inference) mergeStack(b *block, f *frame) (changed bool) {
	stack := b.entry.stack
	if len(f.stack) != len(stack) {
		problem := fmt.Sprintf("Inconsistent stack height at %d: expected %d, found %d", b.start, len(stack), len(f.stack))
		in.raise(classfile.VerifyError, problem, b.entry)
	}
	for i, old := range stack {
		t := in.widen(b, old, f.stack[i])
		if t == topType && (old != topType || f.stack[i].isWide()) {
			problem := fmt.Sprintf("Mismatched stack types at %d: expected %s in stack slot %d, found %s",
				b.start, in.describe(old), i, in.describe(f.stack[i]))
			in.raise(classfile.VerifyError, problem, b.entry)
		}
		stack[i], changed = t, changed || t != old
	}
	return changed
}

func (in *inference) mergeLocals(b *block, f *frame) (changed bool) {
	into := b.entry
	for i, old := range into.locals {
		if t := f.local(i); t != old {
			into.locals[i] = in.widen(b, old, t)
			changed = changed || into.locals[i] != old
		}
	}
	if f.thisUninitialized && !into.thisUninitialized {
		into.thisUninitialized, changed = true, true
	}
	return changed
}
