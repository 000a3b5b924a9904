package model

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// This file has the steps by which package classloader builds a class, and package redefine changes one.

// ClassOrigin is what is known of a class before its record is made.
type ClassOrigin struct {
	Name, Source string
	File         *classfile.File
	Loader       *Loader
	Package      *Package

	Super, Element *Class
	// AllInterfaces is left empty if there are no Interfaces. It is then the superclass's.
	Interfaces, AllInterfaces []*Class
	// VirtualRoom is the most entries that the virtual table can need.
	VirtualRoom int
}

func classSize(virtualRoom int) int {
	return mem.SizeOf[Class]() + virtualRoom*mem.SizeOf[layout.Offset]()
}

// NewClass makes a class with no members. Own or Discard must follow before the next safepoint.
func (d *LoaderData) NewClass(o ClassOrigin) (*Class, error) {
	at, err := d.Arena.Allocate(classSize(o.VirtualRoom))
	if err != nil {
		return nil, err
	}
	c := mem.At[Class](at)
	c.Metadata.ID = d.space.sides.Add(&classSide{name: o.Name, source: o.Source, first: o.File, file: o.File})
	c.Metadata.Initializer.Store(layout.NoInitializer)
	c.loader, c.loaderData, c.pkg, c.virtualRoom = o.Loader.ID, d.id, o.Package.id, uint32(o.VirtualRoom)
	c.super.Store(o.Super)
	c.element.Store(o.Element)
	if o.Super != nil {
		c.Depth = o.Super.Depth + 1
	}
	if len(o.Interfaces) > 0 {
		err = errors.Join(c.Interfaces.set(d.Arena, o.Interfaces), c.AllInterfaces.set(d.Arena, o.AllInterfaces))
	} else if o.Super != nil {
		c.AllInterfaces.offsets = o.Super.AllInterfaces.offsets
	}
	if err != nil {
		c.Discard()
		return nil, ErrMetadataFull
	}
	return c, nil
}

// Discard undoes NewClass. A program may ask again and again for a class that cannot be defined.
func (c *Class) Discard() {
	arena := c.LoaderData().Arena
	if c.Interfaces.Len() > 0 {
		c.Interfaces.offsets.free(arena)
		c.AllInterfaces.offsets.free(arena)
	}
	arena.space.sides.Remove(c.Metadata.ID)
	arena.Free(mem.Region{Start: mem.Of(c), Size: classSize(int(c.virtualRoom))})
}

// Own adds c, which may not be complete yet, to the classes that are freed with d.
func (d *LoaderData) Own(c *Class) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.classes = append(d.classes, c)
}

// Publish adds c to Space.Classes, once it has its members and its Metadata.
func (c *Class) Publish() { spaceOf(c).Classes.set(c.Metadata.ID, c) }

// MakeMembers gives c the methods and fields of its file.
func (c *Class) MakeMembers() error {
	arena, file := c.LoaderData().Arena, c.File()
	if err := c.Methods.fill(arena, len(file.Methods)); err != nil {
		return err
	}
	for i, m := range c.Methods.Indexed {
		member := &file.Methods[i]
		m.Index, m.Slot, m.Flags = uint16(i), uint32(i), member.Flags
		m.initialize(c, file.Utf8(member.Name), file.Utf8(member.Descriptor))
	}
	err := c.Fields.fill(arena, len(file.Fields))
	for i, f := range c.Fields.Indexed {
		member := &file.Fields[i]
		f.Index, f.Slot, f.Flags = uint16(i), uint32(i), member.Flags
		f.initialize(c, file.Utf8(member.Name), file.Utf8(member.Descriptor))
	}
	return err
}

func (m *Method) initialize(c *Class, name, descriptor string) {
	m.Metadata.Holder, m.hash = c.Offset(), hashMember(name, descriptor)
	*mem.Of(m).Plus(layout.MethodEntry).U64() = uint64(spaceOf(c).CallInterpreter)
	*mem.Of(m).Plus(layout.MethodRegisterEntry).U64() = uint64(spaceOf(c).StoreArguments)
	switch name {
	case "<init>":
		m.status |= constructor
	case "fillInStackTrace":
		m.status |= fillsTrace
	case "<clinit>":
		m.status, m.Flags = m.status|classInitializer, classfile.AccStatic // its other flags are ignored
	}
}

func (f *Field) initialize(c *Class, name, descriptor string) {
	f.class, f.hash, f.kind = c.Offset(), hashMember(name, descriptor), layout.KindOf(descriptor)
}

// NewMethod makes a method that is not in c's first file, and so far in none of its tables.
// If there is a failure, each call throws that.
func (c *Class) NewMethod(name, descriptor string, flags uint16, failure *Throw) (*Method, error) {
	at, err := c.LoaderData().Arena.Allocate(mem.SizeOf[Method]())
	if err != nil {
		return nil, err
	}
	m := mem.At[Method](at)
	m.Flags, m.status = flags, unlisted
	m.initialize(c, name, descriptor)
	c.side().addUnlisted(m.Offset(), unlistedMember{name, descriptor, failure})
	return m, nil
}

// NewField is NewMethod for a field.
func (c *Class) NewField(name, descriptor string, flags uint16) (*Field, error) {
	at, err := c.LoaderData().Arena.Allocate(mem.SizeOf[Field]())
	if err != nil {
		return nil, err
	}
	f := mem.At[Field](at)
	f.Flags, f.status = flags, unlisted
	f.initialize(c, name, descriptor)
	c.side().addUnlisted(offsetOf(f), unlistedMember{name: name, descriptor: descriptor})
	return f, nil
}

// Discard undoes NewMethod.
func (m *Method) Discard() { discardMember(m.Class(), m) }

// Discard undoes NewField.
func (f *Field) Discard() { discardMember(f.Class(), f) }

func discardMember[M Method | Field](c *Class, member *M) {
	c.side().removeUnlisted(offsetOf(member))
	c.LoaderData().Arena.Free(mem.Region{Start: mem.Of(member), Size: mem.SizeOf[M]()})
}

// SetVirtuals gives c a copy of a virtual table. Only an interface's can outgrow its VirtualRoom.
func (c *Class) SetVirtuals(table []layout.Offset) (err error) {
	inline := Span[layout.Offset]{c.Offset() + layout.Offset(layout.ClassVirtualTable), uint32(len(table))}
	if c.virtuals.start != inline.start {
		c.virtuals.free(c.LoaderData().Arena)
	}
	if inline.length > c.virtualRoom {
		c.virtuals, err = Place(c.LoaderData().Arena, table)
		return err
	}
	c.virtuals = inline
	copy(c.Virtuals(), table)
	return nil
}

// SetVtableOverflow sets what VtableOverflow returns.
func (c *Class) SetVtableOverflow(methods []*Method) error {
	return c.overflow.set(c.LoaderData().Arena, methods)
}

// SetFieldGaps sets what FieldGaps returns.
func (c *Class) SetFieldGaps(gaps []Gap) (err error) {
	c.gaps, err = Place(c.LoaderData().Arena, gaps)
	return err
}

// MoveTables frees the memory to which the last redefinition has moved c's secondaries, and returns that for the next.
func (c *Class) MoveTables(size int) (mem.Addr, error) {
	arena := c.LoaderData().Arena
	tables, err := allocateSpan[byte](arena, size)
	if err == nil {
		c.movedTables.free(arena)
		c.movedTables = tables
	}
	return arena.space.At(tables.start), err
}
