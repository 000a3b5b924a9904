// Package model is the object and class model that all of a VM's packages share.
//
// Objects and classes lie in the VM's Space, outside Go's heap. Package layout says what generated
// code reads of them, and record.go how Go code reaches the rest.
package model

import (
	"unsafe"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Ref is the address of an object. It is good only until the next safepoint: any
// allocation, call into Java, class load or wait may move the object. To keep an
// object across one, hold a Handle.
type Ref mem.Addr

// Null is the null reference.
const Null Ref = 0

// BaseOf returns the base of the space that contains a.
func BaseOf(a mem.Addr) mem.Addr { return a &^ (layout.SpaceSize - 1) }

// Widen turns a stored reference into a Ref.
func Widen(base mem.Addr, stored layout.NarrowRef) Ref {
	if stored == 0 {
		return Null
	}
	return Ref(base + mem.Addr(stored)<<layout.RefShift)
}

// Narrow returns r as it is stored.
func (r Ref) Narrow() layout.NarrowRef { return layout.NarrowRef(r >> layout.RefShift) }

// NarrowAt points to the stored reference at slot. A store through it marks no card.
// It does not go through mem.Addr.U32, since each level of inlining can leave a no-op in hot loops.
func NarrowAt(slot mem.Addr) *layout.NarrowRef { return (*layout.NarrowRef)(unsafe.Add(nil, slot)) }

// At is the address at an offset in the object.
func (r Ref) At(offset int32) mem.Addr { return mem.Addr(r).Plus(offset) }

// ClassOffset names the object's class metadata.
func (r Ref) ClassOffset() layout.Offset { return layout.Offset(*r.At(layout.ObjectClass).U32()) }

// ClassMetadata returns the object's class metadata.
func (r Ref) ClassMetadata() *layout.Class {
	return mem.At[layout.Class](BaseOf(mem.Addr(r)) + mem.Addr(r.ClassOffset()))
}

// Size is the bytes that the object takes in the heap.
func (r Ref) Size() int {
	switch metadata := r.ClassMetadata(); metadata.Shape {
	case layout.ShapePrimitiveArray, layout.ShapeRefArray:
		return ArraySize(r.Len(), metadata.ElementShift)
	case layout.ShapeMirror:
		return int(r.Int(layout.MirrorSize))
	default:
		return int(metadata.Size)
	}
}

// FieldRefs returns the offsets of the fields that hold references, other than a
// Reference's referent and the statics that a mirror was made with.
func (r Ref) FieldRefs() []int32 {
	base, metadata := BaseOf(mem.Addr(r)), r.ClassMetadata()
	if metadata.Shape == layout.ShapeMirror && r.Int(layout.MirrorClass) != 0 {
		if list := mem.At[layout.Class](base.Plus(r.Int(layout.MirrorClass))).MirrorRefs; list != 0 {
			return mem.Slice[int32](base+mem.Addr(list)+4, int(*(base + mem.Addr(list)).U32()))
		}
	}
	return mem.Slice[int32](base+mem.Addr(metadata.RefOffsets), int(metadata.RefCount))
}

// ArraySize is the bytes that an array takes in the heap.
func ArraySize(length int32, elementShift uint8) int {
	return mem.AlignUp(layout.ArrayData+int(length)<<elementShift, layout.ObjectAlign)
}

// Bool reads a boolean field.
func (r Ref) Bool(offset int32) bool { return *r.At(offset).U8() != 0 }

// Int reads an int field.
func (r Ref) Int(offset int32) int32 { return int32(*r.At(offset).U32()) }

// SetInt writes an int field.
func (r Ref) SetInt(offset, value int32) { *r.At(offset).U32() = uint32(value) }

// Long reads a long field.
func (r Ref) Long(offset int32) int64 { return int64(*r.At(offset).U64()) }

// SetLong writes a long field.
func (r Ref) SetLong(offset int32, value int64) { *r.At(offset).U64() = uint64(value) }

// Ref reads a reference field.
func (r Ref) Ref(offset int32) Ref { return LoadRef(r.At(offset)) }

// SetRef writes a reference field.
func (r Ref) SetRef(offset int32, value Ref) { StoreRef(r.At(offset), value) }

// Len is the length of an array.
func (r Ref) Len() int32 { return r.Int(layout.ArrayLength) }

// ElementAt is the address of an element of an array whose elements take 1<<shift bytes.
func (r Ref) ElementAt(index int32, shift uint8) mem.Addr {
	return r.At(layout.ArrayData) + mem.Addr(index)<<shift
}

// Element reads from an array of references.
func (r Ref) Element(index int32) Ref { return LoadRef(r.ElementAt(index, 2)) }

// SetElement writes to an array of references, with no check of the value's type.
func (r Ref) SetElement(index int32, value Ref) { StoreRef(r.ElementAt(index, 2), value) }

// Elements views a primitive array. The slice is valid only until the next safepoint.
func Elements[T byte | uint16 | int32 | int64](array Ref) []T {
	return mem.Slice[T](array.At(layout.ArrayData), int(array.Len()))
}

// LoadRef reads the reference stored at an address in a space.
func LoadRef(slot mem.Addr) Ref { return Widen(BaseOf(slot), *NarrowAt(slot)) }

// StoreRef writes a reference into an object.
func StoreRef(slot mem.Addr, value Ref) {
	*NarrowAt(slot) = value.Narrow()
	MarkCard(BaseOf(slot), slot)
}
