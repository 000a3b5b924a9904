package stubs

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
)

// These stubs are the usual cases of the native methods of Class and Array.

// lacks answers a query of Class's with null or false, if the runtime has done so before.
func (w *writer) lacks(trait layout.Trait) {
	w.args(0, RAX)
	w.Mov(S32, RAX, abi.InObject(RAX, layout.MirrorClass))
	w.Test(S8, abi.InMetadata(RAX, layout.ClassLacks), Imm(trait))
	w.Jcc(Zero, w.bailOut)
	w.returnInt(Imm(0))
}

// getSuperclass reads the entry before the class's own in its display.
func (w *writer) getSuperclass() {
	none := w.NewLabel()
	w.args(0, RAX)
	w.Mov(S32, RAX, abi.InObject(RAX, layout.MirrorClass))
	w.Mov(S32, RCX, abi.InMetadata(RAX, layout.ClassDisplayAt))
	w.Cmp(S32, RCX, Imm(layout.ClassDisplay))
	w.JccShort(BelowEqual, none)
	w.Add(S32, RCX, RAX)
	w.Mov(S32, RCX, abi.InMetadata(RCX, -layout.DisplayEntrySize))
	w.returnInt(abi.InMetadata(RCX, layout.ClassMirror))
	w.Bind(none)
	w.lacks(layout.TraitSuperclass)
}

// The registers of Array.get and Array.set.
const reflected, reflectedIndex, reflectedClass = RSI, RDI, R8

// startAccess takes an array and an index, and leaves the flags Equal for an array of references, and Below for any other.
func (w *writer) startAccess() {
	w.args(0, reflected, reflectedIndex)
	w.Test(S32, reflected, reflected)
	w.Jcc(Zero, w.bailOut)
	w.Mov(S32, reflectedClass, abi.InObject(reflected, layout.ObjectClass))
	w.Movzx(S8, RDX, abi.InMetadata(reflectedClass, layout.ClassShape))
	w.Sub(S32, RDX, Imm(layout.ShapePrimitiveArray))
	w.Cmp(S32, RDX, Imm(layout.ShapeRefArray-layout.ShapePrimitiveArray))
	w.Jcc(Above, w.bailOut)
	w.Cmp(S32, reflectedIndex, abi.InObject(reflected, layout.ArrayLength))
	w.Jcc(AboveEqual, w.bailOut)
	w.Lea(S64, reflected, abi.InObject(reflected, layout.ArrayData))
	w.Cmp(S32, RDX, Imm(layout.ShapeRefArray-layout.ShapePrimitiveArray))
}

// getElement makes a new box for a primitive, as the runtime does.
func (w *writer) getElement() {
	const box, boxClass, boxSize = R9, R10, layout.HeaderSize + layout.ObjectAlign
	primitive, boxed := w.NewLabel(), w.NewLabel()
	w.startAccess()
	w.JccShort(Below, primitive)
	w.returnInt(Indexed(reflected, reflectedIndex, fourBytes.bytes(), 0))

	w.Bind(primitive)
	w.Movzx(S8, RAX, abi.InMetadata(reflectedClass, layout.ClassElementKind))
	w.Mov(S32, boxClass, Indexed(abi.Base, RAX, 4, layout.BoxClasses))
	w.Test(S32, boxClass, boxClass)
	w.Jcc(Zero, w.bailOut)
	abi.Allocate(w.Assembler, box, Imm(boxSize), w.bailOut)
	w.Mov(S32, At(box, layout.ObjectClass), boxClass)
	for x := range eightBytes + 1 {
		other := w.NewLabel()
		w.Cmp(S8, abi.InMetadata(reflectedClass, layout.ClassElementShift), Imm(x))
		w.JccShort(NotEqual, other)
		w.Mov(x.size(), RAX, Indexed(reflected, reflectedIndex, x.bytes(), 0))
		w.Mov(x.size(), At(box, layout.HeaderSize), RAX)
		w.Jmp(boxed)
		w.Bind(other)
	}
	w.Bind(boxed)
	w.Shr(S64, box, Imm(layout.RefShift))
	w.returnInt(box)
}

// setElement is for an array of references.
func (w *writer) setElement() {
	const value = R9
	fits := w.NewLabel()
	w.startAccess()
	w.Jcc(Below, w.bailOut)
	w.args(2, value)
	w.Test(S32, value, value)
	w.Jcc(Zero, fits)
	w.Mov(S32, RCX, abi.InMetadata(reflectedClass, layout.ClassElement))
	w.Mov(S32, RAX, abi.InObject(value, layout.ObjectClass))
	abi.TestSubtype(w.Assembler)
	w.Jcc(NotEqual, w.bailOut)
	w.Bind(fits)
	w.Lea(S64, RAX, Indexed(reflected, reflectedIndex, fourBytes.bytes(), 0))
	w.Mov(S32, At(RAX, 0), value)
	w.Sub(S64, RAX, abi.Base)
	abi.MarkCard(w.Assembler, abi.Base, RAX)
	w.Ret()
}
