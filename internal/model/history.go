package model

import (
	"cmp"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
)

// History is what a class keeps of its earlier versions.
type History struct {
	// Obsolete holds the replaced bodies that have not been freed, and Pools the earlier
	// pools. They change only with the world stopped.
	Obsolete []*Body
	Pools    []*Pool
	// Lambdas holds the Constant of each lambda's call site, by its description.
	Lambdas sync.Map

	annotations *classfile.AnnotationPool
	// Every member that the class has ever had, by slot.
	methods []*Method
	fields  []*Field
}

// Redefine makes file the current version of c, with its members in the file's order.
// The members that are left out become removed. The world is stopped.
func (c *Class) Redefine(file *classfile.File, methods []*Method, fields []*Field) {
	invariant.WorldStopped()
	if c.History == nil {
		c.History = &History{annotations: classfile.NewAnnotationPool(c.File), methods: slices.Clip(c.Methods), fields: slices.Clip(c.Fields)}
	}
	for _, m := range c.Methods {
		m.removedFrom = c.File
	}
	for _, f := range c.Fields {
		f.removedFrom = c.File
	}
	for i, m := range methods {
		if m.removedFrom == nil {
			c.AddSlot(m)
		}
		m.Index, m.removedFrom = uint16(i), nil
		m.traits.Store(0)
	}
	for i, f := range fields {
		if f.removedFrom == nil {
			f.Slot, c.History.fields = uint32(len(c.History.fields)), append(c.History.fields, f)
		}
		f.Index, f.removedFrom = uint16(i), nil
	}
	if c.Pool != nil {
		c.History.Pools, c.Pool = append(c.History.Pools, c.Pool), NewPool(c, file)
	}
	c.File, c.Methods, c.Fields = file, methods, fields
	c.methodIndex, c.fieldIndex = memberIndex[Method]{}, memberIndex[Field]{}
}

// AddSlot gives a new method of a redefined class its Slot. The world is stopped.
func (c *Class) AddSlot(m *Method) {
	invariant.WorldStopped()
	m.Slot, c.History.methods = uint32(len(c.History.methods)), append(c.History.methods, m)
}

// MethodSlots returns every method that c has ever had, by Slot.
func (c *Class) MethodSlots() []*Method {
	if c.History != nil {
		return c.History.methods
	}
	return c.Methods
}

// FieldSlots returns every field that c has ever had, by Slot.
func (c *Class) FieldSlots() []*Field {
	if c.History != nil {
		return c.History.fields
	}
	return c.Fields
}

// Removed reports whether a redefinition has taken m out of its class.
func (m *Method) Removed() bool { return m.removedFrom != nil }

// Removed reports whether a redefinition has taken f out of its class.
func (f *Field) Removed() bool { return f.removedFrom != nil }

// Added reports whether m was not in the first version of its class.
func (m *Method) Added() bool { return int(m.Slot) >= len(m.Class.ReflectedPool().Methods) }

// Added reports whether f was not in the first version of its class.
func (f *Field) Added() bool { return int(f.Slot) >= len(f.Class.ReflectedPool().Fields) }

// File returns the last class file that has declared m.
func (m *Method) File() *classfile.File { return cmp.Or(m.removedFrom, m.Class.File) }

// File returns the last class file that has declared f.
func (f *Field) File() *classfile.File { return cmp.Or(f.removedFrom, f.Class.File) }

// NoSuchMethod is the error of a reference that finds no method.
func NoSuchMethod(named *Class, name, descriptor string) *Throw {
	return NoSuchMethodError.With("'%s'", ExternalMethod(named.String()+"."+name, descriptor))
}

// NoSuchField is the error of a reference that finds no field.
func NoSuchField(named *Class, name, descriptor string) *Throw {
	return NoSuchFieldError.With("Class %s does not have member field '%s %s'", named, ExternalType(descriptor), name)
}

// Missing returns the error of using f, if it has been removed.
func (f *Field) Missing() error {
	if f.Removed() {
		return NoSuchField(f.Class, f.Name, f.Descriptor)
	}
	return nil
}

// Annotations returns an annotation attribute of a version of c, or of its member if
// that is not nil. The indexes in it refer to c.ReflectedPool, now and from now on.
func (c *Class) Annotations(file *classfile.File, member *classfile.Member, attribute string) (body []byte) {
	if member == nil {
		body = file.Attribute(attribute)
	} else {
		body = file.MemberAttribute(member, attribute)
	}
	if c.History == nil || body == nil {
		return body
	}
	return c.History.annotations.Adopt(file, attribute, body)
}

// ReflectedPool returns c's first version, with the constant pool that reflection sees.
func (c *Class) ReflectedPool() *classfile.File {
	if c.History == nil {
		return c.File
	}
	return c.History.annotations.File()
}

// Bodies yields the current bodies of c's methods, and then the obsolete ones.
func (c *Class) Bodies(yield func(*Body) bool) {
	for _, m := range c.MethodSlots() {
		if body := m.Body.Load(); body != nil && !yield(body) {
			return
		}
	}
	if c.History != nil {
		slices.Values(c.History.Obsolete)(yield)
	}
}

// Retire makes m's body obsolete, so that its next call makes another. It returns
// that body, or nil if m had none. The world is stopped, and m's class has a History.
func (s *Space) Retire(m *Method) *Body {
	body := m.Body.Swap(nil)
	if body != nil {
		m.Version = (m.Version + 1) % Versions
		m.Metadata.Entry.Store(uint64(s.CallInterpreter))
		m.Metadata.Interpreted.Store(0)
		m.Class.History.Obsolete = append(m.Class.History.Obsolete, body)
	}
	return body
}

// Versions is how many versions of a method have distinct numbers.
const Versions = 1 << 15

// BodyOf returns a version of m for a stack trace. If that version has been
// freed, it returns a body that has no code and no source.
func (m *Method) BodyOf(version uint16) *Body {
	if body := m.Body.Load(); body != nil && body.Version == version {
		return body
	}
	if h := m.Class.History; h != nil {
		for _, body := range slices.Backward(h.Obsolete) {
			if body.Method == m && body.Version == version {
				return body
			}
		}
	}
	return &Body{Method: m}
}
