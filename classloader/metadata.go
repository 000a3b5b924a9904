package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// makeMetadata writes what generated code and the collector read of c, in one block:
// the layout.Class, the virtual table, reference offsets, secondaries and interface tables.
func (r *Registry) makeMetadata(c *model.Class, ownRefs []int32) error {
	refs, virtuals, secondaries := ownRefs, c.Virtuals, secondariesOf(c)
	if c.Super != nil {
		inherited := c.Super.Metadata
		refs = slices.Concat(mem.Slice[int32](r.Space.At(inherited.RefOffsets), int(inherited.RefCount)), ownRefs)
	}
	if c.IsInterface() {
		virtuals = nil
	}
	refsAt := layout.ClassVirtualTable + int32(len(virtuals))*tableEntrySize
	secondariesAt := refsAt + int32(len(refs))*4
	at, err := c.LoaderData.Arena.Allocate(int(secondariesAt) + secondariesSize(c, secondaries))
	if err != nil {
		return err
	}

	c.Metadata = mem.At[layout.Class](at)
	c.Metadata.ID = r.Space.Classes.Add(c)
	c.Metadata.Initializer.Store(layout.NoInitializer)
	r.describeInstances(c)
	fillDisplay(c)
	for _, m := range c.Methods {
		m.Metadata.Holder = c.Offset()
	}
	if !c.IsInterface() {
		writeVirtualTable(c)
	}
	c.Metadata.RefOffsets, c.Metadata.RefCount = layout.Offset(at.Plus(refsAt)), int32(len(refs))
	copy(mem.Slice[int32](at.Plus(refsAt), len(refs)), refs)
	writeSecondaries(c, secondaries, at.Plus(secondariesAt))
	return nil
}

// writeVirtualTable moves c.Virtuals to its place in c's metadata.
func writeVirtualTable(c *model.Class) {
	table := mem.Slice[layout.Offset](mem.Of(c.Metadata).Plus(layout.ClassVirtualTable), len(c.Virtuals))
	copy(table, c.Virtuals)
	c.Virtuals = table
}

func secondariesOf(c *model.Class) []*model.Class {
	secondaries := slices.Clip(c.AllInterfaces)
	for super := c; super != nil; super = super.Super {
		if super != c && super.Depth >= layout.DisplaySize || len(super.VtableOverflow) > 0 {
			secondaries = append(secondaries, super)
		}
	}
	return secondaries
}

// tableSize is the bytes of c's table for one of its secondaries.
func tableSize(c, super *model.Class) int32 {
	switch {
	case c.File != nil && c.Is(classfile.AccAbstract|classfile.AccInterface):
		return 0
	case super.IsInterface():
		return int32(len(super.Virtuals)) * tableEntrySize
	}
	return int32(len(super.VtableOverflow)) * tableEntrySize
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
	for i, super := range secondaries {
		entries[i] = layout.Secondary{Class: super.Offset(), Table: layout.Offset(table)}
		table = table.Plus(tableSize(c, super))
	}
}

func fillDisplay(c *model.Class) {
	if c.Super != nil {
		c.Metadata.Display = c.Super.Metadata.Display
	}
	if c.File != nil && !c.IsInterface() && c.Depth < layout.DisplaySize {
		c.Metadata.Display[c.Depth] = c.Offset()
		c.Metadata.DisplayAt = layout.ClassDisplay + int32(c.Depth)*tableEntrySize
	}
}

func (r *Registry) describeInstances(c *model.Class) {
	metadata := c.Metadata
	if c.IsInterface() {
		metadata.Flags |= layout.ClassIsInterface
	}
	if c.LoaderData.Unloadable() {
		metadata.Flags |= layout.ClassIsUnloadable
	}
	if slices.Contains(c.AllInterfaces, r.known.Cloneable) {
		metadata.Flags |= layout.ClassIsCloneable
	}
	if c.IsArray() {
		kind := c.Element.Kind()
		metadata.Element, metadata.ElementKind, metadata.ElementShift = c.Element.Offset(), kind, kind.Shift()
		metadata.Shape = layout.ShapePrimitiveArray
		if kind == layout.Ref {
			metadata.Shape = layout.ShapeRefArray
		}
		return
	}
	metadata.Size = mem.AlignUp(c.FieldsEnd, layout.ObjectAlign)
	if c.Super != nil {
		metadata.Shape = c.Super.Metadata.Shape
		metadata.Flags |= c.Super.Metadata.Flags & layout.ClassHasHotField
	}
	switch c.Name {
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
