package model

import (
	"cmp"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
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
	// removedFrom has the last file that has declared each removed member.
	removedFrom map[layout.Offset]*classfile.File
	// freed has, for each method, the record of one of its bodies that have been freed. It stands for them all in stack traces.
	freed map[*Method]*Body
}

// History is nil until c is redefined.
func (c *Class) History() *History {
	if !c.redefined {
		return nil
	}
	return c.side().history
}

// Redefine makes file the current version of c, with its members in the file's order.
// The members that are left out become removed. The world is stopped.
func (c *Class) Redefine(file *classfile.File, methods []*Method, fields []*Field) error {
	invariant.WorldStopped()
	side := c.side()
	if !c.redefined {
		c.redefined, side.history = true, &History{
			annotations: classfile.NewAnnotationPool(side.file), methods: c.Methods.Slice(), fields: c.Fields.Slice(),
			removedFrom: map[layout.Offset]*classfile.File{}, freed: map[*Method]*Body{},
		}
	}
	h := side.history
	for body := range c.Bodies {
		if d := body.detailed(); d.pool == nil {
			d.pool, d.poolMember = side.pool.Load(), body.Method().Index
			body.ReadSource()
		}
	}
	for m := range c.Methods.All {
		m.status, h.removedFrom[m.Offset()] = m.status|removed, side.file
	}
	for f := range c.Fields.All {
		f.status, h.removedFrom[offsetOf(f)] = f.status|removed, side.file
	}
	for i, m := range methods {
		if !m.Removed() {
			c.AddSlot(m)
		}
		m.Index, m.status = uint16(i), m.status&^removed
		m.traits.Store(0)
		delete(h.removedFrom, m.Offset())
	}
	for i, f := range fields {
		if !f.Removed() {
			f.Slot, h.fields = uint32(len(h.fields)), append(h.fields, f)
		}
		f.Index, f.status = uint16(i), f.status&^removed
		delete(h.removedFrom, offsetOf(f))
	}
	if side.pool.Load() != nil {
		h.Pools = append(h.Pools, side.pool.Swap(NewPool(c, file)))
	}
	side.file, side.methodIndex, side.fieldIndex = file, memberIndex[Method]{}, memberIndex[Field]{}
	side.declaring.Store(nil)
	c.Metadata.Lacks.Store(0)
	arena := c.LoaderData().Arena
	return cmp.Or(c.Methods.set(arena, methods), c.Fields.set(arena, fields))
}

// ReadSource takes b's bytecode and debugging information from the current version of its class. The world is stopped.
func (b *Body) ReadSource() {
	d, m := b.detailed(), b.Method()
	d.file, d.member = m.Class().File(), m.Index
}

// AddSlot gives a new method of a redefined class its Slot. The world is stopped.
func (c *Class) AddSlot(m *Method) {
	invariant.WorldStopped()
	h := c.History()
	m.Slot, h.methods = uint32(len(h.methods)), append(h.methods, m)
}

// MethodSlots yields every method that c has ever had, by Slot.
func (c *Class) MethodSlots(yield func(*Method) bool) {
	if c.redefined {
		slices.Values(c.History().methods)(yield)
	} else {
		c.Methods.All(yield)
	}
}

// FieldSlots yields every field that c has ever had, by Slot.
func (c *Class) FieldSlots(yield func(*Field) bool) {
	if c.redefined {
		slices.Values(c.History().fields)(yield)
	} else {
		c.Fields.All(yield)
	}
}

// SlotCounts returns how many methods and fields c has ever had.
func (c *Class) SlotCounts() (methods, fields int) {
	if h := c.History(); h != nil {
		return len(h.methods), len(h.fields)
	}
	return c.Methods.Len(), c.Fields.Len()
}

// MethodInSlot returns the method that has a Slot.
func (c *Class) MethodInSlot(slot int) *Method {
	if h := c.History(); h != nil {
		return h.methods[slot]
	}
	return c.Methods.At(slot)
}

// FieldInSlot returns the field that has a Slot.
func (c *Class) FieldInSlot(slot int) *Field {
	if h := c.History(); h != nil {
		return h.fields[slot]
	}
	return c.Fields.At(slot)
}

// Removed reports whether a redefinition has taken m out of its class.
func (m *Method) Removed() bool { return m.status&removed != 0 }

// Removed reports whether a redefinition has taken f out of its class.
func (f *Field) Removed() bool { return f.status&removed != 0 }

// Added reports whether m was not in the first version of its class.
func (m *Method) Added() bool { return m.status&unlisted != 0 }

// Added reports whether f was not in the first version of its class.
func (f *Field) Added() bool { return f.status&unlisted != 0 }

// File returns the last class file that has declared m.
func (m *Method) File() *classfile.File { return m.Class().fileOf(m.Offset(), m.status) }

// File returns the last class file that has declared f.
func (f *Field) File() *classfile.File { return f.Class().fileOf(offsetOf(f), f.status) }

func (c *Class) fileOf(member layout.Offset, status memberStatus) *classfile.File {
	if status&removed != 0 {
		return c.History().removedFrom[member]
	}
	return c.File()
}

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
		return NoSuchField(f.Class(), f.Name(), f.Descriptor())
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
	if c.History() == nil || body == nil {
		return body
	}
	return c.History().annotations.Adopt(file, attribute, body)
}

// ReflectedPool returns c's first version, with the constant pool that reflection sees.
func (c *Class) ReflectedPool() *classfile.File {
	if c.History() == nil {
		return c.File()
	}
	return c.History().annotations.File()
}

// Bodies yields the current bodies of c's methods, and then the obsolete ones.
func (c *Class) Bodies(yield func(*Body) bool) {
	for m := range c.MethodSlots {
		if body := m.Body.Load(); body != nil && !yield(body) {
			return
		}
	}
	if c.History() != nil {
		slices.Values(c.History().Obsolete)(yield)
	}
}

// Retire makes m's body obsolete, so that its next call makes another. It returns
// that body, or nil if m had none. The world is stopped, and m's class has a History.
func (s *Space) Retire(m *Method) *Body {
	body := m.Body.Swap(nil)
	if body != nil {
		m.Version = (m.Version + 1) % Versions
		m.Metadata.Entry.Store(uint64(s.CallInterpreter))
		m.Metadata.RegisterEntry.Store(uint64(s.StoreArguments))
		m.Metadata.Interpreted.Store(0)
		m.Class().History().Obsolete = append(m.Class().History().Obsolete, body)
	}
	return body
}

// Free frees an obsolete body that no frame runs. The world is stopped.
func (b *Body) Free() {
	invariant.WorldStopped()
	m := b.Method()
	h, arena := m.Class().History(), m.Class().LoaderData().Arena
	spaceOf(m).FrameShapes.Clear()
	b.forgetSites(func(*linkedSite) bool { return true })
	b.siteTable().free(arena)
	b.sites.Store(0)
	b.forget()
	if h.freed[m] == nil {
		h.freed[m], b.status, b.Flags = b, b.status|sourceless, 0
	} else if b.status&inStore == 0 {
		arena.Free(b.Region())
	}
}

// Bodies yields the bodies of all linkers and classes.
func (s *Space) Bodies(yield func(*Body) bool) {
	for _, m := range s.Linkers() {
		if body := m.Body.Load(); body != nil && !yield(body) {
			return
		}
	}
	for c := range s.Classes.All() {
		for body := range c.Bodies {
			if !yield(body) {
				return
			}
		}
	}
}

// Versions is how many versions of a method have distinct numbers.
const Versions = 1 << 15

// BodyOf returns a version of m for a stack trace. If that version has been
// freed, it returns a body that has no source, and whose code must not be used.
func (m *Method) BodyOf(version uint16) *Body {
	if body := m.Body.Load(); body != nil && body.Version == version {
		return body
	}
	h := m.Class().History()
	for _, body := range slices.Backward(h.Obsolete) {
		if body.Method() == m && body.Version == version {
			return body
		}
	}
	return h.freed[m]
}
