package model

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader/classfile"
)

// History is what a class keeps of its earlier versions. It changes only with the world stopped.
type History struct {
	// Original is the file that the class was defined from.
	Original *classfile.File
	// Obsolete holds the replaced bodies that have not been freed, and Pools the earlier pools.
	Obsolete []*Body
	Pools    []*Pool

	// Every member that the class has ever had, by slot.
	methods []*Method
	fields  []*Field
}

// Redefine makes file the current version of c, with its members in the file's order.
// A member that c has had before must come with its old identity. The world is stopped.
func (c *Class) Redefine(file *classfile.File, methods []*Method, fields []*Field) {
	if c.History == nil {
		c.History = &History{Original: c.File, methods: slices.Clip(c.Methods), fields: slices.Clip(c.Fields)}
	}
	for i, m := range methods {
		m.Index = uint16(i)
		m.traits.Store(0)
	}
	for i, f := range fields {
		f.Index = uint16(i)
	}
	if c.Pool != nil {
		c.History.Pools, c.Pool = append(c.History.Pools, c.Pool), NewPool(c, file)
	}
	c.File, c.Methods, c.Fields = file, methods, fields
	c.methodIndex, c.fieldIndex = memberIndex[Method]{}, memberIndex[Field]{}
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
		m.Record.Entry.Store(uint64(s.CallInterpreter))
		m.Record.Interpreted.Store(0)
		m.Class.History.Obsolete = append(m.Class.History.Obsolete, body)
	}
	return body
}

// Versions is how many versions of a method can be told apart.
const Versions = 1 << 15

// BodyOf returns a version of m for a stack trace. One that has been freed is stood
// in for by a body that has no code and no source.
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
