package ir

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// A frame must exit exactly the monitors that it has entered (JVMS 2.11.10). For nearly every method,
// and all that javac compiles, hasBalancedLocks proves this, and the frame keeps no record of its locks.
//
// Any other method is lowered a second time, with a list of the locks that it holds. This one returns with a lock held:
//
//	aload_0         NoteLock v0 list
//	monitorenter    MonitorEnter v0
//	return          CheckLocks list      throws IllegalMonitorStateException
//	                ReturnVoid
//
// A handler for the whole method unlocks what is on the list when an exception leaves the frame.

const (
	lockListSlot = lockSlot - layout.SlotSize
	releasing    = 1 // the Aux of the CheckLocks in that handler
)

// ListsLocks reports whether p's frames keep a list of their locks.
func (p *Program) ListsLocks() bool { return p.Locals < lockListSlot }

func (b *builder) monitor(op Op, object int32) {
	if b.listsLocks {
		b.emit(Instr{Op: NoteLock + op - MonitorEnter, A: object, B: lockListSlot})
	}
	b.emit(Instr{Op: op, A: object})
	b.locks = b.locks || !b.signature.Synchronized || object != lockSlot
}

func (b *builder) checkLocks(aux uint8) {
	in := Instr{Op: CheckLocks, Aux: aux, B: lockListSlot}
	if b.signature.Synchronized {
		in.C = 1
	}
	b.emit(in)
}

// hasBalancedLocks reports whether all paths to an instruction hold equally many locks, apart
// from the method's own, and all ways out hold none.
func (p *Program) hasBalancedLocks(source Source) bool {
	const maxWork = 1 << 24
	if len(p.Code)*len(p.Handlers) > maxWork {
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
				reach(int(h.Target), held[index])
				if h.CatchType == 0 || source.File.ClassName(h.CatchType) == "java/lang/Throwable" {
					return false
				}
			}
		}
		return true
	}
	reach(0, 0)
	for paired && len(work) > 0 {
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

// LockList returns the slot of a frame's list of locks, if it has one at index.
func (p *Program) LockList(index int32) (slot int32, live bool) {
	return lockListSlot, p.ListsLocks() && (p.BCI[index] != NoBCI || p.Code[index].Op == CheckLocks)
}

// Locks returns the slots of the objects that a frame has locked at index, innermost first.
// It returns nil for a frame that keeps a list of its locks.
// Each synchronized block or method has a handler that catches everything, and starts by unlocking.
func (p *Program) Locks(index int32) (slots []int32) {
	switch op := p.Code[index].Op; {
	case op >= Return && op <= ReturnVoid, p.ListsLocks():
		return nil
	case op == MonitorExit && p.BCI[index] == NoBCI:
		return []int32{lockSlot}
	}
	for _, h := range p.Handlers {
		if h.CatchType != 0 || !h.Covers(p.BCI[index]) {
			continue
		}
		end := h.Target
		for p.Code[end].Op == Move {
			end++
		}
		slot := p.Code[end].A
		for _, move := range slices.Backward(p.Code[h.Target:end]) {
			if move.A == slot {
				slot = move.B
			}
		}
		if p.Code[end].Op == MonitorExit && slot != p.Stack {
			slots = append(slots, slot)
		}
	}
	return slots
}
