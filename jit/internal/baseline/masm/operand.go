package masm

import (
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// Size is the width of an operation, in bytes.
type Size uint8

// The widths, named by their bits. In floating-point operations S32 is float and S64 is double.
const (
	S8  Size = 1
	S16 Size = 2
	S32 Size = 4
	S64 Size = 8
)

// Bits is the width in bits.
func (s Size) Bits() int32 { return int32(s) * 8 }

// Reg names a register by its role. Each Assembler maps these to the processor's.
type Reg uint8

// The registers. Only Base and Context survive a Java call.
const (
	NoReg Reg = iota

	// The temporaries hold values within one Java instruction, and the operands of stubs.
	Temp0 // also the callee's Offset on entry, and a result of any kind on return
	Temp1
	Temp2

	Base    // of the space
	Context // the thread's layout.Context
	Frame   // the frame pointer
	Stack   // the bottom of the frame, which is aligned only to a slot

	// The registers from FirstGeneral and from FirstVector hold copies of slots.
	// Assembler.Registers says how many there are.
	FirstGeneral
	FirstVector Reg = 32
	RegLimit    Reg = 64
)

// IsGeneral reports whether r holds integers and references.
func (r Reg) IsGeneral() bool { return r != NoReg && r < FirstVector }

// IsVector reports whether r holds floats and doubles.
func (r Reg) IsVector() bool { return r >= FirstVector }

// Imm is a constant. At S64 it is sign-extended.
type Imm int32

// Symbol is a 32-bit value that the installer supplies, such as the Offset of a class.
type Symbol struct {
	Kind frontend.RelocationKind
	ID   uint32
}

// Address is Base + Index<<Shift + Offset + Symbol. Either register may be NoReg.
type Address struct {
	Base, Index Reg
	Shift       uint8 // at most 3
	Offset      int32
	Symbol      Symbol // there is none if its ID is 0; an address with one has no Index
}

// At is base + offset.
func At(base Reg, offset int32) Address { return Address{Base: base, Offset: offset} }

// Indexed is base + index<<shift + offset.
func Indexed(base, index Reg, shift uint8, offset int32) Address {
	return Address{Base: base, Index: index, Shift: shift, Offset: offset}
}

// InFrame is a slot.
func InFrame(slot int32) Address { return At(Frame, slot) }

// InContext is a field of the thread's layout.Context.
func InContext(offset int32) Address { return At(Context, offset) }

// InObject is a field of the object whose stored reference is in ref.
func InObject(ref Reg, offset int32) Address { return Indexed(Base, ref, layout.RefShift, offset) }

// InMetadata is a field of the metadata whose Offset is in a register.
func InMetadata(metadata Reg, offset int32) Address { return Indexed(Base, metadata, 0, offset) }

// InSymbol is a field of the metadata whose Offset is a symbol.
func InSymbol(metadata Symbol, offset int32) Address {
	return Address{Base: Base, Offset: offset, Symbol: metadata}
}

// Order is how an access is ordered against the thread's other accesses.
type Order = intrinsic.Order

// The orders, as VarHandle defines them. Every access is emitted as it is asked for, so an opaque one is a plain one.
const (
	Plain    = intrinsic.Plain
	Acquire  = intrinsic.Acquire
	Release  = intrinsic.Release
	Volatile = intrinsic.Volatile
)

// Fence says which accesses may not cross a point in the code.
type Fence uint8

// The fences.
const (
	AcquireFence Fence = iota // earlier loads stay before all later accesses
	ReleaseFence              // all earlier accesses stay before later stores
	PublishFence              // earlier stores stay before later stores, so no thread sees an object half made
	FullFence                 // all earlier accesses stay before all later ones
)
