package ir

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// A frame must leave exactly the monitors that it has entered (JVMS 2.11.10). Nearly
// every method is seen to, and keeps no record. Any other lists the locks that it holds.

const (
	heldSlot  = lockSlot - layout.SlotSize
	releasing = 1 // the Aux of a CheckLocks that an exception has led to
)

// ListsLocks reports whether p's frames keep a list of their locks.
func (p *Program) ListsLocks() bool { return p.Locals < heldSlot }

func (b *builder) monitor(op Op, object int32) {
	if b.listsLocks {
		b.emit(Instr{Op: NoteLock + op - MonitorEnter, A: object, B: heldSlot})
	}
	b.emit(Instr{Op: op, A: object})
	b.locks = b.locks || !b.signature.Synchronized || object != lockSlot
}

func (b *builder) checkLocks(aux uint8) {
	in := Instr{Op: CheckLocks, Aux: aux, B: heldSlot}
	if b.signature.Synchronized {
		in.C = 1
	}
	b.emit(in)
}

// pairsLocks reports whether all paths to an instruction hold equally many locks, apart
// from the method's own, and all ways out hold none.
func (p *Program) pairsLocks(source Source) bool {
	const mostWork = 1 << 24
	if len(p.Code)*len(p.Handlers) > mostWork {
		return false
	}
	held, work, paired := slices.Repeat([]int32{-1}, len(p.Code)), []int{}, true
	reach := func(index int, count int32) {
		if held[index] < 0 {
			held[index], work = count, append(work, index)
		}
		paired = paired && held[index] == count && count >= 0
	}
	escapes := func(index int) bool {
		for _, h := range p.Handlers {
			if h.Covers(p.BCI[index]) {
				if reach(int(h.Target), held[index]); h.CatchType == 0 || source.File.ClassName(h.CatchType) == "java/lang/Throwable" {
					return false
				}
			}
		}
		return true
	}
	for reach(0, 0); paired && len(work) > 0; {
		index := work[len(work)-1]
		work = work[:len(work)-1]
		count := held[index]
		switch in := &p.Code[index]; {
		case in.Op >= Return && in.Op <= ReturnVoid:
			paired = count == 0
		case (in.Op == MonitorEnter || in.Op == MonitorExit) && source.Synchronized && in.A == lockSlot:
		case in.Op == MonitorExit:
			count--
		case in.Op.mayThrow() && escapes(index) && count > 0:
			return false
		case in.Op == MonitorEnter:
			count++
		}
		p.Successors(index, func(next int) { reach(next, count) })
	}
	return paired
}

func (op Op) mayThrow() bool {
	return op >= LoadByte || op == Throw || op == LoadConstant || op == IDiv || op == IRem || op == LDiv || op == LRem
}
