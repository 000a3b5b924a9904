package backend

import (
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// Vector is the kind of a value that has lanes.
const Vector layout.Kind = 'W'

// VReg is a virtual register: a value that is defined once.
type VReg struct {
	Kind  layout.Kind // Int, Long, Float, Double, Ref or Vector
	Width uint8       // the bytes of a vector
	Form  Form
	Bits  int64
	Base  *VReg

	id       int32
	block    *Block // that defines it; nil for a constant
	isPhi    bool
	feeds    *VReg    // a phi that it is an argument of
	prefers  Location // the register in which a call wants it
	lastSlot Location
}

// Form says how a value comes about.
type Form uint8

// The forms. A value of any but the first is never spilled, since it can be computed again wherever it is needed.
const (
	Computed Form = iota
	Constant      // Bits; a reference is null
	Class         // Bits is the Offset of its metadata
	Method
	Object  // Bits is its frontend.ObjectID
	Derived // the address of the object Base, which a collection makes stale

	// Only safepoints refer to these.

	Sum     // Base plus Bits
	Virtual // one of the safepoint's Objects
)

// IsFloat reports whether v is a scalar float or double.
func (v *VReg) IsFloat() bool { return v.Kind == layout.Float || v.Kind == layout.Double }

// Is reports whether v is that constant.
func (v *VReg) Is(bits int64) bool { return v.Form == Constant && v.Bits == bits }

// tracked reports whether the allocator gives v a location that lasts beyond one instruction.
func (v *VReg) tracked() bool { return v != nil && v.block != nil }

func (v *VReg) file() File {
	if v.IsFloat() || v.Kind == Vector {
		return VectorFile
	}
	return GeneralFile
}

// Operand is a use or a definition of a value.
type Operand struct {
	*VReg // nil if the instruction does without this operand
	// Use is set by the ISA, and At by the allocator, or by the ISA if Use is Fixed.
	Use Use
	At  Location
}

// Use says where an operand may be.
type Use uint8

// The uses.
const (
	InRegister Use = iota // a result may have the register of an argument that dies
	InMemory              // or in a register
	Anywhere              // or nowhere, if it is a constant
	Fixed                 // an argument of a call, in the register At
	Apart                 // a result in a register that no argument has
)

// Instr is one instruction.
type Instr struct {
	Op    Op
	Kind  layout.Kind // of the operands, of their lanes, or of what is in memory
	From  layout.Kind // for Convert and Narrow
	Width uint8       // the bytes of a vector operation's result or stored value, and otherwise of its arguments
	Test  Test
	Order Order
	Aux   int64

	Result  Operand
	Args    []Operand
	Address Address
	Cases   []Case
	// A Load or Store with a Safepoint may fault: on null, or in a mapped file if its Address is not in the heap.
	Safepoint *Safepoint
	Origin    Origin

	// These are set by the ISA: which registers the instruction overwrites, and how many others it needs from each file.
	Clobbers Registers
	Needs    [2]uint8
	Temps    []Location // which the allocator has given it, the general ones first
}

// Address is a place in memory, with an instruction's first two arguments as its base and index:
// base + index<<Shift + Offset. An index of kind Int is not negative.
type Address struct {
	Space  Space
	Shift  uint8
	Offset int32
}

// Space says what the base of an address is.
type Space uint8

// The spaces.
const (
	InObject   Space = iota // a reference
	InDerived               // a value of the form Derived
	InMetadata              // a layout.Offset
	InContext               // there is none: it is the thread's layout.Context
	InNative                // an address outside the heap
	InEither                // a reference, or null, in which case the index is an address outside the heap
)

// Case is one case of a Switch. They are sorted by Key.
type Case struct {
	Key       int32
	Successor int
}

// Origin is the instruction of a body that code is attributed to. If it is zero, that is the same as for the code before.
type Origin struct {
	framemap.Position
	Call *Scope // the caller's, if the body is inlined
}

// Safepoint is a framemap.Safepoint whose values have no locations yet.
type Safepoint struct {
	Action   framemap.Action
	TrapSite framemap.Position
	Scope    *Scope
	Objects  []VirtualObject

	// Save and Restore are moves that the allocator wants around the call of the runtime. That keeps only scalars
	// in registers, and a collection does not update derived values.
	Save, Restore []*Instr

	locations []Location // of what uses yields
	refs      []Location
}

// Scope is one interpreter frame.
type Scope struct {
	framemap.Position
	Slots  []int32
	Values []*VReg
	Outer  *Scope

	last *framemap.Scope // its description at the latest safepoint
}

// VirtualObject is an object that deoptimization must make.
type VirtualObject struct {
	Name          *VReg // of the form Virtual
	Class         layout.Offset
	Length, Locks int32
	Cache         *VReg // for a box
	Fields        []Field
}

// Field is a part of a virtual object. It holds Value, or if that is a vector, the bytes of it that start at From.
type Field struct {
	Offset int32
	Kind   layout.Kind
	From   uint8
	Value  *VReg
}

// uses yields the values that p needs to have a location, always in the same order.
func (p *Safepoint) uses(yield func(*VReg) bool) {
	each := func(v *VReg) bool {
		if v.Form == Sum {
			v = v.Base
		}
		return v.Form != Computed || yield(v)
	}
	for s := p.Scope; s != nil; s = s.Outer {
		for _, v := range s.Values {
			if !each(v) {
				return
			}
		}
	}
	for i := range p.Objects {
		for _, f := range p.Objects[i].Fields {
			if !each(f.Value) {
				return
			}
		}
	}
}

// Phi is a value that depends on the edge by which its block is entered.
type Phi struct {
	*VReg
	Args []*VReg // for each predecessor
}

// Block is a basic block. A block with several successors is the only predecessor of each.
type Block struct {
	Phis         []Phi
	Instrs       []*Instr
	Preds, Succs []*Block
	Frequency    float64
	Loop         *Loop // the innermost
	Cold         bool

	id     int
	liveIn []liveValue // with its phis
	entry  locations
	label  Label
}

// Loop is a natural loop.
type Loop struct {
	Header *Block
	Parent *Loop

	blocks int
	calls  float64 // for each iteration
}

func (l *Loop) contains(b *Block) bool {
	inner := b.Loop
	for inner != nil && inner != l {
		inner = inner.Parent
	}
	return inner == l
}

func (b *Block) isHeader() bool { return b.Loop != nil && b.Loop.Header == b }
func (b *Block) end() *Instr    { return b.Instrs[len(b.Instrs)-1] }

// Param is a value that the code is entered with, in that slot of an interpreter's frame.
type Param struct {
	*VReg
	Slot int32
}

// Func is a method in the machine IR. Reset makes it ready, and it uses the memory of one compilation for the next.
type Func struct {
	Body   *frontend.Body
	Entry  int32 // as in framemap.Map
	Room   int32 // the stack that its deepest deoptimized frames take
	Params []Param
	// Blocks are in the order of their code. Each but the first comes after one of its predecessors.
	Blocks []*Block
	// Check has the allocation checked, and Tick is called regularly during long work.
	Check bool
	Tick  func()

	vregs int32
	slots []slot
	slabs slabs
}

type slabs struct {
	vregs      scratch.Slab[VReg]
	lists      scratch.Slab[*VReg]
	instrs     scratch.Slab[Instr]
	sequences  scratch.Slab[*Instr]
	operands   scratch.Slab[Operand]
	blocks     scratch.Slab[Block]
	safepoints scratch.Slab[Safepoint]
	scopes     scratch.Slab[Scope]
	locations  scratch.Slab[Location]
	live       scratch.Slab[liveValue]
	states     scratch.Slab[vregState]
	numbers    scratch.Slab[int32]
}

// Reset discards all that f has. No part of the code that was compiled from it is lost.
func (f *Func) Reset() {
	s := &f.slabs
	for _, slab := range [...]interface{ Reset() }{
		&s.vregs, &s.lists, &s.instrs, &s.sequences, &s.operands, &s.blocks, &s.safepoints, &s.scopes, &s.locations, &s.live, &s.states, &s.numbers,
	} {
		slab.Reset()
	}
	*f = Func{slabs: *s}
}

// NewVReg returns a copy of v that has a number of its own.
func (f *Func) NewVReg(v VReg) *VReg {
	f.vregs++
	v.id, v.block, v.prefers, v.lastSlot = f.vregs, nil, Nowhere, Nowhere
	return f.slabs.vregs.New(v)
}

// NewBlock adds a block after the others, with room for about that many instructions.
func (f *Func) NewBlock(frequency float64, size int) *Block {
	b := f.slabs.blocks.New(Block{id: len(f.Blocks), Frequency: frequency, Instrs: f.slabs.sequences.Make(size)[:0]})
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewInstr returns an instruction that is in no block yet. The result and any argument may be nil.
func (f *Func) NewInstr(op Op, kind layout.Kind, result *VReg, args ...*VReg) *Instr {
	in := &f.slabs.instrs.Make(1)[0]
	in.Op, in.Kind, in.Result, in.Args = op, kind, Operand{VReg: result, At: Nowhere}, f.slabs.operands.Make(len(args))
	for i, arg := range args {
		in.Args[i] = Operand{VReg: arg, At: Nowhere}
	}
	return in
}

// NewSafepoint returns a copy of p.
func (f *Func) NewSafepoint(p Safepoint) *Safepoint { return f.slabs.safepoints.New(p) }

// NewScope returns a scope with room for a value in each of the slots.
func (f *Func) NewScope(at framemap.Position, slots []int32, outer *Scope) *Scope {
	return f.slabs.scopes.New(Scope{Position: at, Slots: slots, Values: f.slabs.lists.Make(len(slots)), Outer: outer})
}

// NewList returns room for n values.
func (f *Func) NewList(n int) []*VReg { return f.slabs.lists.Make(n) }
