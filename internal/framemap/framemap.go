// Package framemap describes the frames of optimized code, as plain data.
//
// An optimized frame has the common return and caller words, and below them
// whatever its compiler chose. At each point where the runtime can see it, a map
// says where the references are, and how to rebuild the interpreter's frames for
// the method and for those that were inlined into it.
package framemap

import (
	"sort"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Map describes one piece of optimized code.
type Map struct {
	FrameSize int32 // from the frame pointer down to the stack pointer
	// Room is the stack that the code needs below its frame pointer, rebuilt or not.
	Room int32
	// Entry is the index of the Loop at which the code takes over a frame, or 0 if it is called.
	Entry      int32
	Safepoints []Safepoint // in address order
	PCMap      PCMap
}

// SaveArea is the bytes below a frame that hold a return address and then the
// registers, while the runtime serves any Action but Call. So a register, too, is
// a place in the frame.
const SaveArea = layout.SlotSize + Registers*layout.SlotSize

// Registers is how many are saved.
const Registers = 32

// SavedAt is where a register is saved, from the frame pointer.
func (m *Map) SavedAt(register int) int32 {
	return -m.FrameSize - SaveArea + int32(register)*layout.SlotSize
}

// At returns the point whose return address is at offset.
func (m *Map) At(offset int32) *Safepoint {
	return &m.Safepoints[sort.Search(len(m.Safepoints), func(i int) bool { return m.Safepoints[i].Offset >= offset })]
}

// Action is what optimized code wants at a point.
type Action uint8

// The actions. After those from Poll on, the code resumes.
const (
	// Call: a callee is running, and answers for its arguments.
	Call Action = iota
	// Deoptimize: the interpreter is to go on, as for an exception. The code is still good.
	Deoptimize
	// UncommonTrap: the same, because a guess about the Blamed instruction was wrong.
	UncommonTrap
	Poll
	// Allocate: make an instance of the class in the first operand, or an array with
	// the lengths in the others, and put it in Result.
	Allocate
	Lock
	Unlock
)

// Safepoint is a return address in optimized code.
type Safepoint struct {
	Offset   int32
	Action   Action
	Result   int32
	TrapSite Position
	Scope    *Scope // the innermost

	Refs     []int32 // the places that hold references
	Operands []Source
	Objects  []VirtualObject
}

// Sources yields every Source of p. Points share scopes, so some are also those of others.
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

// Scope is one interpreter frame. Every scope but the innermost is in its call.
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

// The places.
const (
	InFrame  Where = iota // at that offset from the frame pointer
	Constant              // the value's low half
	InRoot                // the Offset of a root
	Virtual               // an index in Point.Objects
)

// VirtualObject is one that the code did without.
type VirtualObject struct {
	Class  layout.Offset
	Length int32 // of an array
	Locks  int32
	Fields []Value
	// Cache is InRoot for a box. It is the array of those that are shared.
	Cache Source
}
