package model

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Method is a method's identity. Dispatch tables, reflection and JNI point to it;
// frames point to a Body.
type Method struct {
	Class            *Class
	Metadata         *layout.Method
	Name, Descriptor string
	Body             atomic.Pointer[Body] // nil until the first call
	Flags            uint16
	Index            uint16 // in Class.Methods
	Slot             uint32 // reflection's index for it, which no redefinition changes
	Version          uint16 // of its current body
	// Linker is what an instance of invokeBasic or a linkTo method does. Such a
	// method is in no class file.
	Linker ir.Op
	// NotOverridden holds while no class overrides the method.
	NotOverridden Dependency
	// Original holds while the method has the code that its class was defined with.
	Original Dependency
	traits   atomic.Uint32
	// Failure, if not nil, is what each call throws. Such a method has been removed,
	// or stands for a field that has been.
	Failure *Throw

	removedFrom *classfile.File
}

// Offset names m's metadata.
func (m *Method) Offset() layout.Offset { return layout.Offset(mem.Of(m.Metadata)) }

// Is reports whether m has any of the access flags.
func (m *Method) Is(flags uint16) bool { return m.Flags&flags != 0 }

// IsStatic reports whether m is static.
func (m *Method) IsStatic() bool { return m.Is(classfile.AccStatic) }

// IsNative reports whether m is native.
func (m *Method) IsNative() bool { return m.Is(classfile.AccNative) }

// IsAbstract reports whether m is abstract.
func (m *Method) IsAbstract() bool { return m.Is(classfile.AccAbstract) }

// Intrinsic returns what the VM may put in place of a call of m.
func (m *Method) Intrinsic() intrinsic.Intrinsic {
	if !m.Class.Loader.IsBoot() || !m.Original.Holds() {
		return intrinsic.Intrinsic{}
	}
	return intrinsic.Find(m.Class.Name, m.Name, m.Descriptor)
}

// LambdaMaker is the name of the method that the VM adds to the class of a lambda. No program or agent is shown it.
const LambdaMaker = "<make>"

// IsConstructor reports whether m is an instance initializer.
func (m *Method) IsConstructor() bool { return m.Name == "<init>" }

// Member returns m's entry in its class file.
func (m *Method) Member() *classfile.Member { return &m.File().Methods[m.Index] }

// Result is the kind of m's result.
func (m *Method) Result() layout.Kind { return layout.KindOf(classfile.Result(m.Descriptor)) }

// Signature describes m for lowering.
func (m *Method) Signature() ir.Signature {
	return ir.Signature{Descriptor: m.Descriptor, Static: m.IsStatic(), Synchronized: m.Is(classfile.AccSynchronized)}
}

// String returns a name such as java/lang/String.length()I.
func (m *Method) String() string { return m.Class.Name + "." + m.Name + m.Descriptor }

// External returns m as error messages show it: int java.lang.String.length().
func (m *Method) External() string { return ExternalMethod(m.Class.String()+"."+m.Name, m.Descriptor) }
