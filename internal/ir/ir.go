// Package ir lowers bytecode to the three-address form that every tier runs.
//
// The depth of the operand stack is known at each bytecode, so an operand is a
// fixed place in the frame, like a local. Loads and constants fold into their
// users and stores into their producers: "c = a + b" is one instruction, not
// four. The interpreter runs these instructions, compilers translate
// them, and reference maps are computed from them, so all agree on what each
// slot holds at each index.
package ir

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Instr is one instruction. The comment on each Op says what its fields mean.
// Unless it says otherwise A, B and C are slots: byte offsets from the frame
// pointer. A branch target is a distance in bytes from the branch.
type Instr struct {
	Op      Op
	Aux     uint8  // the layout.Kind of the value moved, or a count
	Pool    uint16 // constant pool index
	A, B, C int32
}

// InstrSize is the size of an Instr.
const InstrSize = 16

// Kind is the type of the value that a constant, field or array instruction moves.
func (in *Instr) Kind() layout.Kind { return layout.Kind(in.Aux) }

// Bits is the value of a Const.
func (in *Instr) Bits() uint64 { return uint64(uint32(in.B)) | uint64(in.C)<<32 }

// Receiver is the slot of a call's first argument.
func (in *Instr) Receiver() int32 { return in.B + int32(in.Aux)*layout.SlotSize }

// Target is the index that the branch at index leads to.
func (in *Instr) Target(index int) int { return index + int(in.C/InstrSize) }

// NoBCI is the bytecode index of instructions that no bytecode gave rise to.
const NoBCI = -1

// Frame says where a method's variables and operand stack lie.
type Frame struct {
	ArgSlots  int32
	MaxLocals int32
	Locals    int32 // the slot of the first local that is no argument
	Stack     int32 // the slot at the bottom of the operand stack
	FrameSize int32 // bytes below the frame pointer
}

// Program is the lowered body of a method. It is plain, immutable data.
type Program struct {
	Frame
	Code     []Instr
	BCI      []int32 // for each instruction
	Handlers []Handler
	Switches []SwitchTable

	// Variables is nil unless lowering was exact or kept them. It has, before each instruction, the kind
	// of each local variable, or zero for one that has no value on some path.
	Variables [][]layout.Kind
}

// Clone returns a copy of p that shares no buffer with the lowerer.
func (p *Program) Clone() *Program {
	clone := *p
	clone.Code, clone.BCI = slices.Clone(p.Code), slices.Clone(p.BCI)
	return &clone
}

// Handler catches exceptions thrown by instructions whose BCI is in [Start, End).
// The unwinder puts the exception in slot Program.Stack.
type Handler struct {
	Start, End int32
	Target     int32  // instruction index
	CatchType  uint16 // pool index; 0 catches everything
}

// Covers reports whether h covers the bytecode at bci.
func (h Handler) Covers(bci int32) bool { return h.Start <= bci && bci < h.End }

// SwitchTable holds the cases of a Switch. Targets are instruction indexes.
type SwitchTable struct {
	Keys    []int32 // ascending
	Targets []int32
	Default int32
}

// Dense reports whether the keys are consecutive.
func (s *SwitchTable) Dense() bool {
	n := len(s.Keys)
	return n > 0 && int64(s.Keys[n-1])-int64(s.Keys[0]) == int64(n-1)
}

// Local returns the slot of local variable n. Arguments are the first locals.
func (f *Frame) Local(n int32) int32 {
	if n < f.ArgSlots {
		return (f.ArgSlots - n) * layout.SlotSize
	}
	return f.Locals - (n-f.ArgSlots)*layout.SlotSize
}

// LocalAt is the inverse of Local. The operand stack is numbered on from the last variable.
func (f *Frame) LocalAt(slot int32) int32 {
	if slot > 0 {
		return f.ArgSlots - slot/layout.SlotSize
	}
	return f.ArgSlots + (f.Locals-slot)/layout.SlotSize
}

// Successors calls visit with each index that can follow index, exceptions aside.
func (p *Program) Successors(index int, visit func(int)) {
	in := &p.Code[index]
	if in.Op == Switch {
		table := &p.Switches[in.C]
		for _, target := range table.Targets {
			visit(int(target))
		}
		visit(int(table.Default))
	}
	if in.Op.Branches() {
		visit(in.Target(index))
	}
	if in.Op.FallsThrough() {
		visit(index + 1)
	}
}
