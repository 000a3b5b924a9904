package model

import (
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Method is the record of a method's identity. Dispatch tables, reflection and JNI point to it; frames point to a Body.
type Method struct {
	Metadata layout.Method
	Body     Link[Body] // nil until the first call
	Slot     uint32     // reflection's index for it, which no redefinition changes
	hash     memberHash

	// NotOverridden holds while no class overrides the method.
	NotOverridden Dependency
	// Original holds while the method has the code that its class was defined with.
	Original Dependency
	traits   atomic.Uint32

	Flags   uint16
	Index   uint16 // in Class.Methods
	Version uint16 // of its current body
	// Linker is what an instance of invokeBasic or a linkTo method does. Such a
	// method is in no class file.
	Linker ir.Op
	status memberStatus
}

// Offset names m's metadata.
func (m *Method) Offset() layout.Offset { return offsetOf(m) }

// Class returns the class that declares m.
func (m *Method) Class() *Class { return classAt(BaseOf(mem.Of(m)), m.Metadata.Holder) }

func (m *Method) names() (name, descriptor string) {
	side := m.Class().side()
	if m.status&unlisted != 0 {
		member := side.findUnlisted(m.Offset())
		return member.name, member.descriptor
	}
	return namesIn(side.first, &side.first.Methods[m.Slot])
}

// Name returns m's name.
func (m *Method) Name() string {
	side := m.Class().side()
	if m.status&unlisted != 0 {
		return side.findUnlisted(m.Offset()).name
	}
	return side.first.Utf8(side.first.Methods[m.Slot].Name)
}

// Descriptor returns m's descriptor.
func (m *Method) Descriptor() string {
	side := m.Class().side()
	if m.status&unlisted != 0 {
		return side.findUnlisted(m.Offset()).descriptor
	}
	return side.first.Utf8(side.first.Methods[m.Slot].Descriptor)
}

// Failure is what each call throws, or nil. Such a method has been removed, or stands for a field that has been.
func (m *Method) Failure() *Throw {
	switch {
	case m.Removed():
		return NoSuchMethod(m.Class(), m.Name(), m.Descriptor())
	case m.status&unlisted != 0:
		return m.Class().side().findUnlisted(m.Offset()).failure
	}
	return nil
}

// Is reports whether m has any of the access flags.
func (m *Method) Is(flags uint16) bool { return m.Flags&flags != 0 }

// IsStatic reports whether m is static.
func (m *Method) IsStatic() bool { return m.Is(classfile.AccStatic) }

// IsNative reports whether m is native.
func (m *Method) IsNative() bool { return m.Is(classfile.AccNative) }

// MakeNative has the VM's own code stand in for a method of the JDK's, which has not been called yet.
func (m *Method) MakeNative() {
	m.Flags |= classfile.AccNative
	m.Body.Store(nil) // a snapshot's
	m.Metadata.Interpreted.Store(0)
}

// IsAbstract reports whether m is abstract.
func (m *Method) IsAbstract() bool { return m.Is(classfile.AccAbstract) }

// Intrinsic returns what the VM may put in place of a call of m.
func (m *Method) Intrinsic() intrinsic.Intrinsic {
	if !m.Class().Loader().IsBoot() || !m.Original.Holds() {
		return intrinsic.Intrinsic{}
	}
	return intrinsic.Find(m.Class().Name(), m.Name(), m.Descriptor())
}

// LambdaMaker is the name of the method that the VM adds to the class of a lambda. No program or agent is shown it.
const LambdaMaker = "<make>"

// IsConstructor reports whether m is an instance initializer.
func (m *Method) IsConstructor() bool { return m.status&constructor != 0 }

// MayMakeException reports whether m is a constructor or a fillInStackTrace, which an exception of its class leaves out of its trace.
func (m *Method) MayMakeException() bool { return m.status&(constructor|fillsTrace) != 0 }

// IsInitializer reports whether m is a constructor, or its class's static initializer.
func (m *Method) IsInitializer() bool { return m.status&(constructor|classInitializer) != 0 }

// Member returns m's entry in its class file.
func (m *Method) Member() *classfile.Member { return &m.File().Methods[m.Index] }

// Result is the kind of m's result.
func (m *Method) Result() layout.Kind { return layout.KindOf(classfile.Result(m.Descriptor())) }

// Signature describes m for lowering.
func (m *Method) Signature() ir.Signature {
	return ir.Signature{Descriptor: m.Descriptor(), Static: m.IsStatic(), Synchronized: m.Is(classfile.AccSynchronized)}
}

// String returns a name such as java/lang/String.length()I.
func (m *Method) String() string { return m.Class().Name() + "." + m.Name() + m.Descriptor() }

// External returns m as error messages show it: int java.lang.String.length().
func (m *Method) External() string {
	return ExternalMethod(m.Class().String()+"."+m.Name(), m.Descriptor())
}

// AddLinker lists a method that has a Linker, since its class does not.
func (s *Space) AddLinker(m *Method) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.linkers = append(s.linkers, m)
}

// Linkers returns what AddLinker has listed.
func (s *Space) Linkers() []*Method {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.linkers)
}
