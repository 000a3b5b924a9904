package classloader

import (
	"math/bits"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// makeMetadata writes what generated code and the collector read of c beyond its virtual table: the
// layout.Class, and in one block the reference offsets, secondaries and interface tables.
func (r *Registry) makeMetadata(c *model.Class, ownRefs []int32) error {
	var inherited []int32
	if super := c.Super(); super != nil {
		inherited = mem.Slice[int32](r.Space.At(super.Metadata.RefOffsets), int(super.Metadata.RefCount))
	}
	count, secondaries := len(inherited)+len(ownRefs), secondariesOf(c)
	at, err := c.LoaderData().Arena.Allocate(4*count + secondariesSize(c, secondaries))
	if err != nil {
		return err
	}
	r.describeInstances(c)
	fillDisplay(c)
	c.Metadata.RefOffsets, c.Metadata.RefCount = layout.Offset(at), int32(count)
	refs := mem.Slice[int32](at, count)
	copy(refs[copy(refs, inherited):], ownRefs)
	writeSecondaries(c, secondaries, at+mem.Addr(4*count))
	c.Publish()
	return nil
}

func secondariesOf(c *model.Class) []*model.Class {
	secondaries := c.AllInterfaces.Slice()
	for super := c; super != nil; super = super.Super() {
		if super != c && super.Depth >= layout.DisplaySize || len(super.VtableOverflow()) > 0 {
			secondaries = append(secondaries, super)
		}
	}
	return secondaries
}

// tableSize is the bytes of c's table for one of its secondaries.
func tableSize(c, super *model.Class) int32 {
	switch {
	case c.File() != nil && c.Is(classfile.AccAbstract|classfile.AccInterface):
		return 0
	case super.IsInterface():
		return int32(len(super.Virtuals())) * tableEntrySize
	}
	return int32(len(super.VtableOverflow())) * tableEntrySize
}

func secondariesSize(c *model.Class, secondaries []*model.Class) int {
	size := (len(secondaries) + 1) * int(layout.SecondarySize)
	for _, super := range secondaries {
		size += int(tableSize(c, super))
	}
	return size
}

// writeSecondaries writes the entries, and leaves room after them for their tables.
func writeSecondaries(c *model.Class, secondaries []*model.Class, at mem.Addr) {
	c.Metadata.Secondaries = layout.Offset(at)
	entries, table := mem.Slice[layout.Secondary](at, len(secondaries)), at.Plus(int32(len(secondaries)+1)*layout.SecondarySize)
	var present, placed uint32
	for _, super := range secondaries {
		present |= 1 << super.SecondaryBit()
	}
	c.Metadata.SecondaryBits = present
	spare := bits.OnesCount32(present)
	for _, super := range secondaries {
		bit := uint32(1) << super.SecondaryBit()
		i := bits.OnesCount32(present & (bit - 1))
		if placed&bit != 0 {
			i, spare = spare, spare+1
		}
		placed |= bit
		entries[i] = layout.Secondary{Class: super.Offset(), Table: layout.Offset(table)}
		table = table.Plus(tableSize(c, super))
	}
}

func fillDisplay(c *model.Class) {
	if c.Super() != nil {
		c.Metadata.Display = c.Super().Metadata.Display
	}
	if c.File() != nil && !c.IsInterface() && c.Depth < layout.DisplaySize {
		c.Metadata.Display[c.Depth] = c.Offset()
		c.Metadata.DisplayAt = layout.ClassDisplay + int32(c.Depth)*tableEntrySize
	}
}

func (r *Registry) describeInstances(c *model.Class) {
	metadata := &c.Metadata
	if c.IsInterface() {
		metadata.Flags |= layout.ClassIsInterface
	}
	if c.LoaderData().Unloadable() {
		metadata.Flags |= layout.ClassIsUnloadable
	}
	if c.AllInterfaces.ContainsFunc(func(i *model.Class) bool { return i == r.known.Cloneable }) {
		metadata.Flags |= layout.ClassIsCloneable
	}
	if c.IsArray() {
		kind := c.Element().Kind()
		metadata.Element, metadata.ElementKind, metadata.ElementShift = c.Element().Offset(), kind, kind.Shift()
		metadata.Shape = layout.ShapePrimitiveArray
		if kind == layout.Ref {
			metadata.Shape = layout.ShapeRefArray
		}
		return
	}
	metadata.Size = mem.AlignUp(c.FieldsEnd, layout.ObjectAlign)
	if c.Super() != nil {
		metadata.Shape = c.Super().Metadata.Shape
		metadata.Flags |= c.Super().Metadata.Flags & layout.ClassHasHotField
	}
	switch c.Name() {
	case "java/lang/Class":
		metadata.Shape = layout.ShapeMirror
	case "java/lang/ref/SoftReference":
		metadata.Shape = layout.ShapeSoft
	case "java/lang/ref/WeakReference":
		metadata.Shape = layout.ShapeWeak
	case "java/lang/ref/FinalReference":
		metadata.Shape = layout.ShapeFinal
	case "java/lang/ref/PhantomReference":
		metadata.Shape = layout.ShapePhantom
	}
}
