package ir

import "github.com/troupe-vm/troupe/internal/layout"

// Place says where one of the bytecode's local variables or stack entries is.
type Place struct {
	Slot int32  // 0 for a constant, for a variable with no value, and for the unused half of a long or a double
	Bits uint64 // of a constant
	// Kind is Ref, Long for any value of 64 bits, or Int. An entry of the stack that is in a slot
	// is never Ref, since the lowerer does not know its type: the frame's map says whether it is one.
	Kind layout.Kind
}

// Inspect returns the local variables and the operand stack that the bytecode has at the instruction at
// index, without that instruction's operands. As on HotSpot, a long or a double is in the second of its two places.
func Inspect(source Source, index int32) (locals, stack []Place) {
	l := lowerers.Get().(*lowerer)
	defer lowerers.Put(l)
	source.KeepsVariables, source.inspected = true, int(index)
	p := l.lowerMethod(source)

	locals = make([]Place, p.MaxLocals)
	for n, kind := range p.Variables[index] {
		switch slot := p.Local(int32(n)); {
		case kind == 0:
		case kind == layout.Ref:
			locals[n] = Place{Slot: slot, Kind: layout.Ref}
		case kind.Slots() == 2:
			locals[n+1] = Place{Slot: slot, Kind: layout.Long}
		default:
			locals[n] = Place{Slot: slot, Kind: layout.Int}
		}
	}
	stack = make([]Place, len(l.savedStack))
	for depth, entry := range l.savedStack {
		switch {
		case entry == filler && depth > 0:
			stack[depth-1], stack[depth] = Place{}, Place{stack[depth-1].Slot, stack[depth-1].Bits, layout.Long}
		case entry.constant == layout.Ref:
			stack[depth].Kind = layout.Ref
		default:
			stack[depth] = Place{entry.slot, entry.bits, layout.Int}
		}
	}
	return locals, stack
}

// SpareCounters reports whether the call at index may record receivers in the counters of the instruction before
// it, and in those of the one after. Only branches and calls need more than a count for themselves.
func (p *Program) SpareCounters(index int) (before, after bool) {
	isSpare := func(i int) bool { return i >= len(p.Code) || !p.Code[i].Op.Calls() && !p.Code[i].Op.Branches() }
	return isSpare(index - 1), isSpare(index+1) && (index+2 >= len(p.Code) || !p.Code[index+2].Op.Calls())
}
