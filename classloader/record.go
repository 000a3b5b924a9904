package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
)

// makeRecord writes what generated code and the collector read of c, in one block:
// the record, the virtual table, reference offsets, secondaries and interface tables.
func (r *Registry) makeRecord(c *model.Class, ownRefs []int32) error {
	refs, virtuals, secondaries := ownRefs, c.Virtuals, secondariesOf(c)
	if c.Super != nil {
		inherited := c.Super.Record
		refs = slices.Concat(mem.Slice[int32](r.Space.At(inherited.RefOffsets), int(inherited.RefCount)), ownRefs)
	}
	if c.IsInterface() {
		virtuals = nil
	}
	tableSize := func(super *model.Class) int32 {
		if c.File != nil && c.Is(classfile.AccAbstract|classfile.AccInterface) || !super.IsInterface() {
			return 0
		}
		return int32(len(super.Virtuals)) * tableEntrySize
	}
	refsAt := layout.ClassVirtualTable + int32(len(virtuals))*tableEntrySize
	secondariesAt := refsAt + int32(len(refs))*4
	tablesAt := secondariesAt + int32(len(secondaries)+1)*layout.SecondarySize
	size := int(tablesAt)
	for _, super := range secondaries {
		size += int(tableSize(super))
	}
	at, err := c.Estate.Arena.Allocate(size)
	if err != nil {
		return err
	}

	c.Record = mem.At[layout.Class](at)
	c.Record.ID = r.Space.Classes.Add(c)
	c.Record.Initializer.Store(layout.NoInitializer)
	r.describeInstances(c)
	fillDisplay(c)
	for _, m := range c.Methods {
		m.Record.Holder = c.Offset()
	}
	for i, m := range virtuals {
		*at.Plus(layout.ClassVirtualTable + int32(i)*tableEntrySize).U32() = uint32(m.Offset())
	}
	c.Record.RefOffsets, c.Record.RefCount = layout.Offset(at.Plus(refsAt)), int32(len(refs))
	copy(mem.Slice[int32](at.Plus(refsAt), len(refs)), refs)
	c.Record.Secondaries = layout.Offset(at.Plus(secondariesAt))
	entries := mem.Slice[layout.Secondary](at.Plus(secondariesAt), len(secondaries))
	for i, super := range secondaries {
		entries[i] = layout.Secondary{Class: super.Offset(), Table: layout.Offset(at.Plus(tablesAt))}
		tablesAt += tableSize(super)
	}
	return nil
}

func secondariesOf(c *model.Class) []*model.Class {
	secondaries := slices.Clip(c.AllInterfaces)
	for super := c.Super; super != nil && super.Depth >= layout.DisplaySize; super = super.Super {
		secondaries = append(secondaries, super)
	}
	return secondaries
}

func fillDisplay(c *model.Class) {
	if c.Super != nil {
		c.Record.Display = c.Super.Record.Display
	}
	if c.File != nil && !c.IsInterface() && c.Depth < layout.DisplaySize {
		c.Record.Display[c.Depth] = c.Offset()
		c.Record.DisplayAt = layout.ClassDisplay + int32(c.Depth)*tableEntrySize
	}
}

func (r *Registry) describeInstances(c *model.Class) {
	record := c.Record
	if c.IsInterface() {
		record.Flags |= layout.ClassIsInterface
	}
	if c.Estate.Mortal() {
		record.Flags |= layout.ClassIsMortal
	}
	if slices.Contains(c.AllInterfaces, r.known.Cloneable) {
		record.Flags |= layout.ClassIsCloneable
	}
	if c.IsArray() {
		kind := c.Element.Kind()
		record.Element, record.ElementKind, record.ElementShift = c.Element.Offset(), kind, kind.Shift()
		if record.Shape = layout.ShapePrimitiveArray; kind == layout.Ref {
			record.Shape = layout.ShapeRefArray
		}
		return
	}
	record.Size = mem.AlignUp(c.FieldsEnd, layout.ObjectAlign)
	if c.Super != nil {
		record.Shape = c.Super.Record.Shape
	}
	switch c.Name {
	case "java/lang/Class":
		record.Shape = layout.ShapeMirror
	case "java/lang/ref/SoftReference":
		record.Shape = layout.ShapeSoft
	case "java/lang/ref/WeakReference":
		record.Shape = layout.ShapeWeak
	case "java/lang/ref/FinalReference":
		record.Shape = layout.ShapeFinal
	case "java/lang/ref/PhantomReference":
		record.Shape = layout.ShapePhantom
	}
}
