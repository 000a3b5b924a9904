package backend

import (
	"io"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// ISA is an instruction set, for one compilation.
type ISA interface {
	Convention() *Convention
	// VectorWidth is the bytes in the widest vector, or 0 if there are none.
	VectorWidth() uint8
	// HasVector reports whether there is an operation on vectors of that width with such lanes.
	// For Convert, from is the kind of the argument's lanes, and for a shift that of the count: Int or Vector.
	HasVector(op Op, lane, from layout.Kind, width uint8) bool
	// Constrain sets the Use of in's operands, and its Clobbers and Needs.
	Constrain(in *Instr)
	// HasRegisterEntry reports whether f can take its arguments in registers.
	HasRegisterEntry(f *Func) bool

	// Begin writes the entries of the code, up to where its frame is made.
	Begin(e *Emitter)
	// Encode writes an instruction that has no successors in the code.
	Encode(in *Instr)
	// Branch writes a jump to a label, which is taken if in's test has that outcome.
	Branch(in *Instr, outcome bool, to Label)
	// Switch writes a Switch, given the label of each successor.
	Switch(in *Instr, successors []Label)
	Jump(to Label)
	// PollAgain writes a second copy of a Poll that has been encoded. It resumes after the first copy.
	PollAgain(in *Instr)
	NewLabel() Label
	Bind(l Label)
	AlignLoop()
	// Len is the offset of the next instruction.
	Len() int
	// Finish writes the slow paths and the constants, and returns all the code.
	Finish() []byte
}

// Label is a place in the code. The zero Label is none.
type Label int32

// Location is a general register, a vector register or a slot of the frame, in that order.
type Location int16

// Where the ranges of locations start.
const (
	Nowhere     Location = -1
	FirstVector Location = 32
	FirstSlot   Location = 64
)

// InFrame reports whether p is a slot.
func (p Location) InFrame() bool { return p >= FirstSlot }

// Registers is a set of registers, with a bit for each Location.
type Registers uint64

func (s Registers) has(p Location) bool { return s>>uint(p)&1 != 0 }

// File is a register file.
type File uint8

// The files. Floats are kept with vectors.
const (
	GeneralFile File = iota
	VectorFile
)

// Convention says how an ISA uses its registers.
type Convention struct {
	// Allocatable lists the registers of each file, in the order of preference.
	Allocatable [2][]Location
	// Scratch is a register of each file that is not allocatable, and that no Move of a Computed value overwrites.
	Scratch [2]Location
	// Arguments has the register for the last slot of a call's arguments, for the one before, and so on.
	Arguments []Location
	// Saved numbers a register as framemap.Map.SavedAt does.
	Saved func(register Location) int
}

// Compile generates code for f. It lists the allocated instructions in dump, if that is not nil.
func Compile(f *Func, isa ISA, dump io.Writer) *frontend.Code {
	f.prepare(isa)
	f.findLiveness()
	f.allocate(isa)
	if dump != nil {
		_, _ = io.WriteString(dump, f.String())
	}
	if f.Check {
		f.check()
	}
	return f.emit(isa)
}

// prepare constrains the instructions, and notes what the allocator asks about each value and each loop.
func (f *Func) prepare(isa ISA) {
	for _, p := range f.Params {
		p.block = f.Blocks[0]
	}
	for _, b := range f.Blocks {
		calls := false
		for _, phi := range b.Phis {
			phi.block, phi.isPhi = b, true
			for _, arg := range phi.Args {
				if arg.feeds == nil || b.isHeader() {
					arg.feeds = phi.VReg
				}
			}
		}
		for _, in := range b.Instrs {
			isa.Constrain(in)
			if in.Result.VReg != nil {
				in.Result.block = b
			}
			for _, arg := range in.Args {
				if arg.VReg != nil && arg.Use == Fixed && arg.prefers == Nowhere {
					arg.prefers = arg.At
				}
			}
			calls = calls || in.Op.Calls()
		}
		for l := b.Loop; l != nil; l = l.Parent {
			if l.blocks++; calls {
				l.calls += b.Frequency / l.Header.Frequency
			}
		}
	}
}
