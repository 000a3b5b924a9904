package model

import (
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// State is how far linking and initialization have come (JVMS 5.5).
type State uint32

// The states, in order.
const (
	Loaded State = iota
	Linked
	Initializing
	Failed
	Initialized
)

// Class is the record of a class, interface, array class or primitive type. record.go has the rules for using one.
type Class struct {
	Interfaces List[Class] // the direct ones
	// AllInterfaces holds each superinterface once, direct or not.
	AllInterfaces List[Class]
	// Fields and Methods are in the order of File's.
	Fields  List[Field]
	Methods List[Method]

	overflow    List[Method]
	virtuals    Span[layout.Offset]
	gaps        Span[Gap]
	movedTables Span[byte] // holds the secondaries, once a redefinition has rebuilt them

	Depth     int   // of superclasses
	FieldsEnd int32 // where a subclass's fields may start

	super, element Link[Class]
	Array          Link[Class]
	NestHost       Link[Class] // nil until it is asked for
	image          Link[classImage]

	loader, loaderData, pkg uint32 // their IDs
	virtualRoom             uint32

	Flags      uint16
	Primitive  layout.Kind // zero for other classes
	Padded     bool        // by @Contended, in this class or a superclass
	Hidden     bool
	Trusted    bool // from the JDK's image, or made by it: not verified
	Privileged bool // the JDK's internal annotations count
	Finalizes  bool
	redefined  bool
	Extended   atomic.Bool // some class or interface has named it as a direct supertype
	// FinalsKept holds until native code writes one of the static finals.
	FinalsKept Dependency
	Hot        HotField
	state      atomic.Uint32

	// Metadata comes last, since the virtual table follows it.
	Metadata layout.Class
}

const metadataInClass = layout.Offset(unsafe.Offsetof(Class{}.Metadata))

// classAt returns the class whose Metadata is at offset.
func classAt(base mem.Addr, offset layout.Offset) *Class {
	return mem.At[Class](base + mem.Addr(offset-metadataInClass))
}

// Super returns the superclass, which is Object for an interface or an array, and nil for Object and the primitives.
func (c *Class) Super() *Class { return c.super.Load() }

// Element returns the type of an array's elements, or nil.
func (c *Class) Element() *Class { return c.element.Load() }

// Loader returns the defining loader.
func (c *Class) Loader() *Loader { return spaceOf(c).Loaders.Get(c.loader) }

// LoaderData is that of c's loader, except for a hidden class that can be unloaded by itself.
func (c *Class) LoaderData() *LoaderData { return spaceOf(c).loaderData.Get(c.loaderData) }

// Package returns the run-time package.
func (c *Class) Package() *Package { return spaceOf(c).packages.Get(c.pkg) }

// Virtuals is the virtual table. An interface numbers its own methods here. A slot is 0 if a redefinition has left it unused.
func (c *Class) Virtuals() []layout.Offset { return c.virtuals.from(BaseOf(mem.Of(c))) }

// VtableOverflow returns the virtual methods that a redefinition has found no slot for.
func (c *Class) VtableOverflow() []*Method { return c.overflow.Slice() }

// FieldGaps returns the gaps before FieldsEnd, which a subclass's fields may fill.
func (c *Class) FieldGaps() []Gap { return c.gaps.from(BaseOf(mem.Of(c))) }

// State returns how far c has come.
func (c *Class) State() State { return State(c.state.Load()) }

// SetState records progress. The caller holds c.Init, or has not published c.
func (c *Class) SetState(s State) { c.state.Store(uint32(s)) }

// Offset names c's metadata.
func (c *Class) Offset() layout.Offset { return offsetOf(c) + metadataInClass }

// Mirror returns c's java.lang.Class object, which also holds its static fields.
func (c *Class) Mirror() Ref { return c.MirrorRoot().Get() }

// MirrorRoot is where c's metadata keeps its mirror.
func (c *Class) MirrorRoot() Root { return Root(mem.Of(&c.Metadata.Mirror)) }

// Virtual returns the method in a slot of Virtuals, or nil.
func (c *Class) Virtual(slot int) *Method {
	if c.Virtuals()[slot] == 0 {
		return nil
	}
	return spaceOf(c).MethodAt(c.Virtuals()[slot])
}

// IsInterface reports whether c is an interface.
func (c *Class) IsInterface() bool { return c.Flags&classfile.AccInterface != 0 }

// IsArray reports whether c is an array class.
func (c *Class) IsArray() bool { return c.Element() != nil }

// Is reports whether c has any of the access flags.
func (c *Class) Is(flags uint16) bool { return c.Flags&flags != 0 }

// Kind is the kind of a variable of type c.
func (c *Class) Kind() layout.Kind {
	if c.Primitive != 0 {
		return c.Primitive
	}
	return layout.Ref
}

// Innermost returns the element type of an array's last dimension, or else c.
func (c *Class) Innermost() *Class {
	for c.IsArray() {
		c = c.Element()
	}
	return c
}

// Module returns the module that c belongs to.
func (c *Class) Module() *Module { return c.Package().Module() }

// Descriptor returns the field descriptor of c.
func (c *Class) Descriptor() string {
	switch {
	case c.Primitive != 0:
		return string(rune(c.Primitive))
	case c.IsArray():
		return c.Name()
	}
	return "L" + c.Name() + ";"
}

// String returns the name that Class.getName gives.
func (c *Class) String() string { return ExternalName(c.Name(), c.Innermost().Hidden) }

// ExternalName is Class.String for an internal name.
func ExternalName(internal string, hidden bool) string {
	name := Dotted(internal)
	if hidden {
		suffix := strings.LastIndexByte(name, '+')
		return name[:suffix] + "/" + name[suffix+1:]
	}
	return name
}

// Identity is the same for two classes, in VMs on one JDK, if they have the same bytes.
// It leaves out what makes a hidden class's name unique.
func (c *Class) Identity() classfile.Digest {
	if image := c.image.Load(); image != nil && !c.Innermost().redefined {
		return image.identity // which spares the class its side, and its file's pages
	}
	if c.IsArray() {
		element := c.Element().Identity()
		return classfile.DigestOf(element[:])
	}
	if side := c.side(); side.file != nil && c.Trusted && !c.Hidden && !c.redefined {
		if side.nameDigest.Load() == nil {
			side.nameDigest.Store(new(classfile.DigestOf([]byte(side.name)))) // there is no need to read it
		}
		return *side.nameDigest.Load()
	}
	return c.ContentDigest()
}

// ContentDigest is Identity for VMs whose JDKs may differ.
func (c *Class) ContentDigest() classfile.Digest {
	switch {
	case c.IsArray():
		element := c.Element().ContentDigest()
		return classfile.DigestOf(element[:])
	case c.File() == nil:
		return classfile.DigestOf([]byte(c.Name()))
	}
	return c.File().Digest()
}

// IsSubtypeOf reports whether a c can be assigned to a variable of type super.
func (c *Class) IsSubtypeOf(super *Class) bool {
	return IsSubtype(BaseOf(mem.Of(c)), c.Offset(), super.Offset())
}

// IsInstance reports whether object, which may be null, is an instance of c.
func (c *Class) IsInstance(object Ref) bool {
	return object != Null && IsSubtype(BaseOf(mem.Addr(object)), object.ClassOffset(), c.Offset())
}

// IsSubtype is the subtype test that layout.Class describes.
func IsSubtype(base mem.Addr, sub, super layout.Offset) bool {
	for sub != super {
		s, t := mem.At[layout.Class](base+mem.Addr(sub)), mem.At[layout.Class](base+mem.Addr(super))
		switch {
		case t.DisplayAt != 0:
			return layout.Offset(*mem.Of(s).Plus(t.DisplayAt).U32()) == super
		case t.Shape != layout.ShapeRefArray:
			return FindSecondary(base, s, super) != nil
		case s.Shape != layout.ShapeRefArray:
			return false
		}
		sub, super = s.Element, t.Element
	}
	return true
}

// SecondaryBit is c's number in the layout.Class.SecondaryBits of its subtypes. It is the same in every VM.
func (c *Class) SecondaryBit() uint8 {
	if c.Hidden { // whose name has a number in it
		return 0
	}
	return uint8(quickHash(c.Name()) % 31)
}

// FindSecondary returns class's entry for super, or nil.
func FindSecondary(base mem.Addr, class *layout.Class, super layout.Offset) *layout.Secondary {
	for at := base + mem.Addr(class.Secondaries); *at.U32() != 0; at += mem.Addr(layout.SecondarySize) {
		if layout.Offset(*at.U32()) == super {
			return mem.At[layout.Secondary](at)
		}
	}
	return nil
}

// IsRecord reports whether c is a record class.
func (c *Class) IsRecord() bool {
	if c.File() == nil || c.Super() == nil || c.Super().Name() != "java/lang/Record" || !c.Is(classfile.AccFinal) {
		return false
	}
	_, ok := c.File().RecordComponents()
	return ok
}
