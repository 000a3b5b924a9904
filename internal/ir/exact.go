package ir

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
)

// For a debugger, lowering is exact: nothing folds. Each bytecode has instructions of its
// own and leaves the operand stack in its slots, so a frame can stop before any of them.
// A variable then lives for as long as it has a value, whether or not that is read again.

// endBytecode flushes the operand stack after a bytecode whose instructions begin at first.
// A bytecode that emitted none gets one with no effect, so that a breakpoint can be set on it.
func (l *lowerer) endBytecode(first int) {
	l.flushAll()
	l.producer = 0
	if len(l.Code) == first { // a nop or a pop
		l.emit(Instr{Op: Const, Aux: uint8(layout.Int), A: l.stackSlot(len(l.stack))})
	}
}

// StackKind returns the kind that a value has in a frame, where booleans, bytes, chars and shorts are ints.
func StackKind(kind layout.Kind) layout.Kind {
	if kind.Shift() < layout.Int.Shift() && kind != layout.Void {
		return layout.Int
	}
	return kind
}

// findVariables fills in Variables. A local is written only by an increment, or by an instruction that is in stores.
func (p *Program) findVariables(s Signature, stores map[int]layout.Kind) {
	first := make([]layout.Kind, 0, p.MaxLocals)
	if !s.Static {
		first = append(first, layout.Ref)
	}
	for parameter := range classfile.Parameters(s.Descriptor) {
		kind := layout.KindOf(parameter)
		first = append(first, []layout.Kind{StackKind(kind), 0}[:kind.Slots()]...)
	}
	p.Variables = make([][]layout.Kind, len(p.Code))
	p.Variables[0] = first[:p.MaxLocals]

	handlers := treeOf(p.Handlers)
	reached, work := make([]bool, len(p.Code)), []int{0}
	reach := func(index int, kinds []layout.Kind) {
		if reached[index] {
			if kinds = intersect(p.Variables[index], kinds); kinds == nil {
				return
			}
		}
		p.Variables[index], reached[index], work = kinds, true, append(work, index)
	}
	for len(work) > 0 {
		index := work[len(work)-1]
		work = work[:len(work)-1]
		kinds := p.Variables[index]
		handlers.overlapping(p.BCI[index], p.BCI[index]+1, func(target int32) { reach(int(target), kinds) })
		if kind := stores[index]; kind != 0 {
			kinds = stored(kinds, p.LocalAt(p.Code[index].A), kind)
		}
		p.Successors(index, func(next int) { reach(next, kinds) })
	}
}

// intersect returns known without the variables on which other differs, or nil if there are none.
func intersect(known, other []layout.Kind) (fewer []layout.Kind) {
	for n, kind := range known {
		if kind != 0 && kind != other[n] {
			if fewer == nil {
				fewer = slices.Clone(known)
			}
			fewer[n] = 0
		}
	}
	return fewer
}

func stored(kinds []layout.Kind, n int32, kind layout.Kind) []layout.Kind {
	if kinds[n] == kind {
		return kinds
	}
	kinds = slices.Clone(kinds)
	kinds[n] = kind
	if kind.Slots() == 2 {
		kinds[n+1] = 0
	}
	if n > 0 && kinds[n-1] != 0 && kinds[n-1].Slots() == 2 {
		kinds[n-1] = 0
	}
	return kinds
}

// VisibleVariables calls visit with each variable that a debugger can see before the instruction at index.
func (p *Program) VisibleVariables(index int, visit func(slot int32, kind layout.Kind)) {
	if p.Variables == nil {
		return
	}
	for n, kind := range p.Variables[index] {
		if kind != 0 {
			visit(p.Local(int32(n)), kind)
		}
	}
}

// Prologue counts the instructions that make the frame and take the method's lock.
func (p *Program) Prologue() (n int32) {
	for int(n) < len(p.BCI) && p.BCI[n] == NoBCI {
		n++
	}
	return n
}

// StartsBytecode reports whether the instruction at index is where a debugger sees its bytecode begin.
func (p *Program) StartsBytecode(index int32) bool {
	return p.BCI[index] != NoBCI && p.Code[index].Op != Loop && (p.BCI[index-1] != p.BCI[index] || p.Code[index-1].Op == Loop)
}

// Restart returns the instruction from which the call at index can be made again, once its
// arguments are restored. It reports false if the call has overwritten an operand that it needs.
func (p *Program) Restart(index int32) (int32, bool) {
	switch in, before := &p.Code[index], &p.Code[index-1]; {
	case in.Op == InvokeLinked:
		return index - 1, true
	case in.Op >= LinkToStatic: // the callee's return word has taken the MemberName's place
		return index - 1, before.Op == Move && before.A == in.B
	}
	return index, true
}
