package model

import (
	"strings"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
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

// Class is a class, interface, array class or primitive type of one VM.
type Class struct {
	Metadata *layout.Class
	// Name is the internal name: "java/lang/String", "[I", or "int". A hidden
	// class has a suffix that begins with '+'.
	Name       string
	File       *classfile.File // nil for arrays and primitives
	Source     string          // where File came from, if that is known
	Flags      uint16
	Loader     *Loader
	LoaderData *LoaderData // its loader's, except for a hidden class that can be unloaded by itself
	Package    *Package
	Super      *Class
	Interfaces []*Class // the direct ones
	// AllInterfaces holds each superinterface once, direct or not.
	AllInterfaces []*Class
	Depth         int // of superclasses

	// Fields and Methods are in the order of File's.
	Fields  []*Field
	Methods []*Method
	// Virtuals is the virtual table, in Metadata once there is that. An interface numbers its own methods here.
	// A slot is 0 if a redefinition has left it unused.
	Virtuals []layout.Offset
	// VtableOverflow are the virtual methods that a redefinition has found no slot for.
	VtableOverflow []*Method
	FieldsEnd      int32 // where a subclass's fields may start
	FieldGaps      []Gap // before that, which they may fill
	Padded         bool  // by @Contended, in this class or a superclass

	Element   *Class      // of an array
	Primitive layout.Kind // zero for other classes
	Array     atomic.Pointer[Class]

	Hidden     bool
	Trusted    bool // from the JDK's image, or made by it: not verified
	Privileged bool // the JDK's internal annotations count
	Finalizes  bool
	Extended   atomic.Bool            // some class or interface has named it as a direct supertype
	NestHost   atomic.Pointer[Class]  // nil until it is asked for
	NestError  atomic.Pointer[string] // why the host that it names is not its host
	// FinalsKept holds until native code writes one of the static finals.
	FinalsKept Dependency
	Hot        HotField

	Pool    *Pool    // made at link time
	History *History // nil until the class is redefined
	// MovedTables holds the secondaries, once a redefinition has moved them out of the class's metadata block.
	MovedTables mem.Region

	methodIndex memberIndex[Method]
	fieldIndex  memberIndex[Field]

	state atomic.Uint32
	Init  InitLock
}

// InitLock is the lock of JVMS 5.5, which is not the class's monitor.
type InitLock struct {
	invariant.Mutex[invariant.ClassInit]
	Waiters []interface{ Signal() }
	// Notifier is the Context.ID of a thread that is telling agents that the class is linked, or 0.
	// No other may initialize it meanwhile, so a debugger can set its breakpoints in time.
	Notifier atomic.Uint32
	Failure  Root // an ExceptionInInitializerError that describes why the class is Failed
}

// State returns how far c has come.
func (c *Class) State() State { return State(c.state.Load()) }

// SetState records progress. The caller holds c.Init, or has not published c.
func (c *Class) SetState(s State) { c.state.Store(uint32(s)) }

// Offset names c's metadata.
func (c *Class) Offset() layout.Offset { return layout.Offset(mem.Of(c.Metadata)) }

// Mirror returns c's java.lang.Class object, which also holds its static fields.
func (c *Class) Mirror() Ref { return c.MirrorRoot().Get() }

// MirrorRoot is where c's metadata keeps its mirror.
func (c *Class) MirrorRoot() Root { return Root(mem.Of(&c.Metadata.Mirror)) }

// Virtual returns the method in a slot of Virtuals, or nil.
func (c *Class) Virtual(slot int) *Method {
	if c.Virtuals[slot] == 0 {
		return nil
	}
	return c.LoaderData.space.MethodAt(c.Virtuals[slot])
}

// IsInterface reports whether c is an interface.
func (c *Class) IsInterface() bool { return c.Flags&classfile.AccInterface != 0 }

// IsArray reports whether c is an array class.
func (c *Class) IsArray() bool { return c.Element != nil }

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
		c = c.Element
	}
	return c
}

// Module returns the module that c belongs to.
func (c *Class) Module() *Module { return c.Package.Module() }

// Descriptor returns the field descriptor of c.
func (c *Class) Descriptor() string {
	switch {
	case c.Primitive != 0:
		return string(rune(c.Primitive))
	case c.IsArray():
		return c.Name
	}
	return "L" + c.Name + ";"
}

// String returns the name that Class.getName gives.
func (c *Class) String() string {
	name := Dotted(c.Name)
	if c.Innermost().Hidden {
		suffix := strings.LastIndexByte(name, '+')
		return name[:suffix] + "/" + name[suffix+1:]
	}
	return name
}

// Identity is the same for two classes, in VMs on one JDK, if they have the same bytes.
// It leaves out what makes a hidden class's name unique.
func (c *Class) Identity() classfile.Digest {
	if c.File != nil && c.Trusted && !c.Hidden && c.History == nil {
		return classfile.DigestOf([]byte(c.Name)) // there is no need to read it
	}
	return c.ContentDigest()
}

// ContentDigest is Identity for VMs whose JDKs may differ.
func (c *Class) ContentDigest() classfile.Digest {
	switch {
	case c.IsArray():
		element := c.Element.ContentDigest()
		return classfile.DigestOf(element[:])
	case c.File == nil:
		return classfile.DigestOf([]byte(c.Name))
	}
	return c.File.Digest()
}

// IsSubtypeOf reports whether a c can be assigned to a variable of type super.
func (c *Class) IsSubtypeOf(super *Class) bool {
	return IsSubtype(BaseOf(mem.Of(c.Metadata)), c.Offset(), super.Offset())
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

// FindSecondary returns class's entry for super, or nil.
func FindSecondary(base mem.Addr, class *layout.Class, super layout.Offset) *layout.Secondary {
	for at := base + mem.Addr(class.Secondaries); *at.U32() != 0; at += mem.Addr(layout.SecondarySize) {
		if layout.Offset(*at.U32()) == super {
			return mem.At[layout.Secondary](at)
		}
	}
	return nil
}

// DeclaredMethod returns c's own method of that name and descriptor, or nil.
func (c *Class) DeclaredMethod(name, descriptor string) *Method {
	if len(c.Methods) > maxScanned {
		return c.methodIndex.find(c.Methods, memberKey{name, descriptor}, func(m *Method) memberKey { return memberKey{m.Name, m.Descriptor} })
	}
	for _, m := range c.Methods {
		if m.Name == name && m.Descriptor == descriptor {
			return m
		}
	}
	return nil
}

// DeclaredField returns c's own field of that name and descriptor, or nil.
func (c *Class) DeclaredField(name, descriptor string) *Field {
	if len(c.Fields) > maxScanned {
		return c.fieldIndex.find(c.Fields, memberKey{name, descriptor}, func(f *Field) memberKey { return memberKey{f.Name, f.Descriptor} })
	}
	for _, f := range c.Fields {
		if f.Name == name && f.Descriptor == descriptor {
			return f
		}
	}
	return nil
}

// maxScanned is how many members are quicker to scan than to index.
const maxScanned = 400

type memberKey struct{ name, descriptor string }

type memberIndex[M Method | Field] struct {
	members atomic.Pointer[map[memberKey]*M]
}

func (x *memberIndex[M]) find(members []*M, key memberKey, keyOf func(*M) memberKey) *M {
	if x.members.Load() == nil {
		index := make(map[memberKey]*M, len(members))
		for _, member := range members {
			index[keyOf(member)] = member
		}
		x.members.Store(&index)
	}
	return (*x.members.Load())[key]
}

// InheritedMethod is DeclaredMethod for c and then its superclasses.
func (c *Class) InheritedMethod(name, descriptor string) *Method {
	for ; c != nil; c = c.Super {
		if m := c.DeclaredMethod(name, descriptor); m != nil {
			return m
		}
	}
	return nil
}

// Method returns a method that the JDK is known to have.
func (c *Class) Method(name, descriptor string) *Method {
	m := c.InheritedMethod(name, descriptor)
	if m == nil {
		panic("this JDK has no method " + c.Name + "." + name + descriptor)
	}
	return m
}

// Field returns a field of c or a superclass that the JDK is known to have.
func (c *Class) Field(name string) *Field {
	for holder := c; holder != nil; holder = holder.Super {
		for _, f := range holder.Fields {
			if f.Name == name {
				return f
			}
		}
	}
	panic("this JDK has no field " + c.Name + "." + name)
}

// IsRecord reports whether c is a record class.
func (c *Class) IsRecord() bool {
	if c.File == nil || c.Super == nil || c.Super.Name != "java/lang/Record" || !c.Is(classfile.AccFinal) {
		return false
	}
	_, ok := c.File.RecordComponents()
	return ok
}
