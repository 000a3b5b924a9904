package model

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Field is the record of a field. A static one lies in its class's mirror.
type Field struct {
	class  layout.Offset
	hash   memberHash
	Offset int32
	Slot   uint32 // reflection's index for it, which no redefinition changes
	Flags  uint16
	Index  uint16 // in Class.Fields
	kind   layout.Kind
	status memberStatus
}

// Class returns the class that declares f.
func (f *Field) Class() *Class { return classAt(BaseOf(mem.Of(f)), f.class) }

func (f *Field) names() (name, descriptor string) {
	side := f.Class().side()
	if f.status&unlisted != 0 {
		member := side.findUnlisted(offsetOf(f))
		return member.name, member.descriptor
	}
	return namesIn(side.first, &side.first.Fields[f.Slot])
}

// Name returns f's name.
func (f *Field) Name() string {
	name, _ := f.names()
	return name
}

// Descriptor returns f's descriptor.
func (f *Field) Descriptor() string {
	_, descriptor := f.names()
	return descriptor
}

// Kind is the kind of f's type.
func (f *Field) Kind() layout.Kind { return f.kind }

// Is reports whether f has any of the access flags.
func (f *Field) Is(flags uint16) bool { return f.Flags&flags != 0 }

// IsStatic reports whether f is static.
func (f *Field) IsStatic() bool { return f.Is(classfile.AccStatic) }

// Member returns f's entry in its class file.
func (f *Field) Member() *classfile.Member { return &f.File().Fields[f.Index] }

// At is f's address in object, which a static field ignores.
func (f *Field) At(object Ref) mem.Addr {
	if f.IsStatic() {
		object = f.Class().Mirror()
	}
	return object.At(f.Offset)
}

// Get reads f from object, which a static field ignores.
func (f *Field) Get(object Ref) Value { return Load(f.At(object), f.Kind()) }

// Set writes f in object, which a static field ignores.
func (f *Field) Set(object Ref, v Value) { Store(f.At(object), f.Kind(), v) }

// TrustedFinal reports whether not even reflection may change f.
func (f *Field) TrustedFinal() bool {
	return f.Is(classfile.AccFinal) && (f.IsStatic() || f.Class().Hidden || f.Class().IsRecord())
}

// Gap is bytes of an object that alignment has left unused.
type Gap struct{ Start, End int32 }

// Size is how many they are.
func (g Gap) Size() int32 { return g.End - g.Start }
