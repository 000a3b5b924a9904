// Package framemap holds the safepoint maps and PC maps of compiled code, as plain data.
//
// An optimized frame starts with the same return and caller words as any other, and the rest is laid out by its compiler.
// The runtime sees such a frame only at a safepoint: a call, a poll, a slow path or a failed guard. Each is a return
// address in the code, and its Safepoint answers two questions:
//
//   - For the collector: which locations hold references? That is Refs.
//   - For deoptimization and stack traces: what would the interpreter's frames hold? That is Scope, one for the method
//     and one for each method that is inlined at this point, with Objects for those that escape analysis has removed.
//
// A location is an offset from the frame pointer. No register survives a call, and at every other safepoint the Runtime
// stub saves them all below the frame, so a register has an offset too:
//
//	fp + 8, 16, ...              arguments
//	fp                           return address, then the caller word
//	fp - 16, -24, ...            spill slots, then outgoing arguments
//	fp - FrameSize - SaveArea    saved registers, except at a Call
//
// For example, take
//
//	static int m(Q q, int i) { P p = new P(); p.x = i; opaque(); return p.x + q.y; }
//
// in which p is never allocated. The safepoint of the call is
//
//	Action   Call
//	Refs     16                                   q, still in its argument slot
//	Scope    slot 16 = InFrame 16, slot -16 = Virtual 0
//	Objects  0: class P, field 8 = InFrame 8      p.x is i, in its argument slot
//
// A collection during the call updates the word at fp+16. If the code is invalidated meanwhile, then on return the
// runtime reads all these sources, materializes a P, and writes an interpreter frame over the optimized one.
// The Scope leaves out i's own slot, which is dead. Package interp describes that step.
//
// Nearby safepoints mostly have the same outer frames, so they share Scopes.
package framemap

import (
	"github.com/troupe-vm/troupe/internal/layout"
)

// Map describes one piece of optimized code, as a compiler makes it. The runtime keeps it [Packed].
type Map struct {
	FrameSize int32 // from the frame pointer down to the stack pointer
	// Room is the stack that the code needs below its frame pointer, before or after deoptimization.
	Room int32
	// Entry is 0 for code that is called. For on-stack replacement, it is the index of the Loop instruction to enter at.
	Entry int32
	// RegisterEntry is the offset at which calls enter with arguments in registers, or NoEntry.
	RegisterEntry int32
	Safepoints    []Safepoint // in address order
	PCMap         PCMap
}

// NoEntry is the RegisterEntry of code that takes its arguments only in the stack.
const NoEntry = -1

// SaveArea is the size of the area below a frame that holds a return address and the
// registers, while the runtime serves any Action but a call.
const SaveArea = layout.SlotSize + Registers*layout.SlotSize

// Registers is how many are saved.
const Registers = 32

// SavedAt is where a register is saved, from the frame pointer.
func (m *Map) SavedAt(register int) int32 {
	return -m.FrameSize - SaveArea + int32(register)*layout.SlotSize
}

// Action is what the runtime must do at a safepoint.
type Action uint8

// The actions. After those from Poll on, the code resumes.
const (
	// Call: a callee is running, and its own frame covers the arguments.
	Call Action = iota
	// CatchingCall: the same, and the code that follows is ready for the callee to throw.
	CatchingCall
	// Deoptimize: continue in the interpreter, as for an exception. The code stays valid.
	Deoptimize
	// UncommonTrap: the same, because a speculation about TrapSite has failed. The code is discarded.
	UncommonTrap
	// Throw: find the handler for the exception in the first operand.
	Throw
	Poll
	// Allocate: make an instance of the class in the first operand, or an array with
	// the lengths in the others, and put it in Result.
	Allocate
	// Raise: make the exception that the instruction throws, of the class in the first operand, and put it in Result.
	// The other operands are the index and the length of an array access, or the object of a cast.
	Raise
	// FillTrace: record the stack in the exception in the first operand.
	FillTrace
	Lock
	Unlock
)

// IsCall reports whether the safepoint is the return address of a call.
func (a Action) IsCall() bool { return a <= CatchingCall }

// Collects reports whether a collection can see a frame at the safepoint, which must then have Refs.
func (a Action) Collects() bool { return a != Deoptimize && a != UncommonTrap }

// Resumes reports whether the code goes on after the runtime has served the safepoint.
func (a Action) Resumes() bool { return a >= Poll }

// HasOperands reports whether the safepoint has Operands.
func (a Action) HasOperands() bool { return a >= Throw }

// NamesClass reports whether the first operand is a class.
func (a Action) NamesClass() bool { return a == Allocate || a == Raise }

// Safepoint is a return address in optimized code.
type Safepoint struct {
	Offset   int32
	Action   Action
	Result   int32
	TrapSite Position
	Scope    *Scope // the innermost

	Refs     []int32 // the locations that hold references
	Operands []Source
	Objects  []VirtualObject
}

// Sources yields every Source of p. Safepoints share scopes, so another may yield the same ones.
func (p *Safepoint) Sources(yield func(*Source) bool) {
	all := func(values []Value) bool {
		for i := range values {
			if !yield(&values[i].Source) {
				return false
			}
		}
		return true
	}
	for s := p.Scope; s != nil; s = s.Outer {
		if !all(s.Values) {
			return
		}
	}
	for i := range p.Operands {
		if !yield(&p.Operands[i]) {
			return
		}
	}
	for i := range p.Objects {
		if !yield(&p.Objects[i].Cache) || !all(p.Objects[i].Fields) {
			return
		}
	}
}

// Position is an instruction of a body.
type Position struct {
	Body  uint32
	Index int32
}

// Scope is one interpreter frame. Every scope but the innermost is at a call instruction.
type Scope struct {
	Position
	Values []Value
	Outer  *Scope
}

// Value is what a slot of a frame, or a field of an object, must hold.
type Value struct {
	At int32
	Source
}

// Source says where a value is.
type Source struct {
	Where Where
	Kind  layout.Kind
	N     int32
	High  int32 // the rest of a constant, or what to add to a number in the frame
}

// Where is the meaning of Source.N.
type Where uint8

// The kinds of Source.
const (
	InFrame  Where = iota // at that offset from the frame pointer
	Constant              // the value's low half
	InRoot                // the Offset of a root
	Virtual               // an index in Safepoint.Objects
)

// VirtualObject is an object that escape analysis has removed, and deoptimization must materialize.
type VirtualObject struct {
	Class  layout.Offset
	Length int32 // of an array
	Locks  int32
	Fields []Value
	// Cache is InRoot for a box. It is the JDK's cache of small boxes, so that they keep their identity.
	Cache Source
}
