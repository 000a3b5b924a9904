package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const (
	wordSize = layout.ObjectAlign
	refSize  = 4
)

// Class metadata is aligned, so two small values of the class word can mean
// something else. The lock word then holds what goes with them.
const (
	// forwarded marks an object that has been copied, with the copy's reference.
	forwarded = 1
	// filler marks a gap between objects, with its length in words.
	filler = 2
)

func forwardingHeader(to mem.Addr) uint64 { return uint64(narrow(to))<<32 | forwarded }

func forwardedTo(header uint64) layout.NarrowRef { return layout.NarrowRef(header >> 32) }

func narrow(at mem.Addr) layout.NarrowRef { return layout.NarrowRef(at >> layout.RefShift) }

// widen is model.Widen for a reference that is not null.
func widen(base mem.Addr, ref layout.NarrowRef) mem.Addr {
	return base + mem.Addr(ref)<<layout.RefShift
}

func metadataOf(base, object mem.Addr) *layout.Class {
	return mem.At[layout.Class](base + mem.Addr(*object.U32()))
}

// sizeOf is model.Ref.Size in a form that inlines.
func sizeOf(object mem.Addr, metadata *layout.Class) mem.Addr {
	if metadata.Shape-layout.ShapePrimitiveArray <= layout.ShapeRefArray-layout.ShapePrimitiveArray {
		length := mem.Addr(*(object + layout.ArrayLength).U32())
		return (length<<(metadata.ElementShift&3) + layout.ArrayData + wordSize - 1) &^ (wordSize - 1)
	}
	if metadata.Shape == layout.ShapeMirror {
		return mem.Addr(*(object + layout.MirrorSize).U32())
	}
	return mem.Addr(metadata.Size)
}

func isReference(metadata *layout.Class) bool { return metadata.Shape >= layout.ShapeSoft }

// slots is where an object holds references, apart from a Reference's referent:
// in fields, and in a run of array elements or static fields.
type slots struct {
	fields      []int32
	run, runEnd mem.Addr
}

func slotsOf(base, object mem.Addr, metadata *layout.Class) (s slots) {
	switch metadata.Shape {
	case layout.ShapePrimitiveArray:
		return s
	case layout.ShapeRefArray:
		s.run = object + layout.ArrayData
		s.runEnd = s.run + mem.Addr(model.Ref(object).Len())*refSize
		return s
	case layout.ShapeMirror:
		s.run = object.Plus(metadata.Size)
		s.runEnd = s.run + mem.Addr(model.Ref(object).Int(layout.MirrorStaticRefs))*refSize
		s.fields = model.Ref(object).FieldRefs()
		return s
	}
	s.fields = mem.Slice[int32](base+mem.Addr(metadata.RefOffsets), int(metadata.RefCount))
	return s
}

// eachSlot shows visit every slot of an object, its referent too.
func (h *Heap) eachSlot(object mem.Addr, visit func(slot mem.Addr)) {
	h.eachSlotWithin(object, object, ^mem.Addr(0), visit)
}

// eachSlotWithin is eachSlot for those from start to end.
func (h *Heap) eachSlotWithin(object, start, end mem.Addr, visit func(slot mem.Addr)) {
	metadata := metadataOf(h.base, object)
	s := slotsOf(h.base, object, metadata)
	for _, offset := range s.fields {
		if slot := object.Plus(offset); slot-start < end-start {
			visit(slot)
		}
	}
	for slot := max(s.run, start); slot < min(s.runEnd, end); slot += refSize {
		visit(slot)
	}
	if isReference(metadata) && h.referentSlot(object)-start < end-start {
		visit(h.referentSlot(object))
	}
}

// markGap makes unused memory a filler, which a walk can step over.
func markGap(start, end mem.Addr) {
	if start < end {
		*start.U64() = uint64(end-start)/wordSize<<32 | filler
	}
}

// fillerSize returns the size of the gap at an address, or 0 if an object is there.
func fillerSize(at mem.Addr) mem.Addr {
	if header := *at.U64(); uint32(header) == filler {
		return mem.Addr(header>>32) * wordSize
	}
	return 0
}
