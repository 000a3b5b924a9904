package model

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
)

// Known holds the classes and field offsets that the VM uses often.
type Known struct {
	Object, Class, String, Throwable, Error, LinkageError *Class
	Cloneable, Serializable                               *Class
	Thread, ClassLoader, Reference                        *Class
	Primitives                                            [len(PrimitiveKinds)]*Class

	StringValue, StringCoder int32

	ThrowableMessage, ThrowableCause, ThrowableBacktrace, ThrowableDepth, ThrowableStackTrace int32

	ThreadID, ThreadName, ThreadEETop, ThreadInterrupted, ThreadBindings, ThreadHolder, HolderStatus int32

	Referent, Discovered, ReferenceNext int32
	SoftTimestamp                       int32
	SoftClock                           *Field

	HandleForm, FormEntry int32 // MethodHandle.form and LambdaForm.vmentry
}

// NameOfThread returns the String that names a java.lang.Thread. It is null until the constructor has set it.
func (k *Known) NameOfThread(thread Ref) Ref { return thread.Ref(k.ThreadName) }

// Primitive returns the class of a primitive kind, or of void.
func (k *Known) Primitive(kind layout.Kind) *Class {
	return k.Primitives[strings.IndexByte(PrimitiveKinds, byte(kind))]
}

// ArrayOf returns the class of arrays of a primitive kind, or of Object.
func (k *Known) ArrayOf(kind layout.Kind) *Class {
	if kind == layout.Ref {
		return k.Object.Array.Load()
	}
	return k.Primitive(kind).Array.Load()
}

// boxes follows the order of PrimitiveKinds.
var boxes = []string{
	"java/lang/Boolean", "java/lang/Byte", "java/lang/Character", "java/lang/Short",
	"java/lang/Integer", "java/lang/Long", "java/lang/Float", "java/lang/Double",
}

// BoxName returns the name of the class that boxes a primitive kind other than Void.
func BoxName(kind layout.Kind) string { return boxes[strings.IndexByte(PrimitiveKinds, byte(kind))] }

// IsBoxName reports whether BoxName returns name for some kind.
func IsBoxName(name string) bool { return slices.Contains(boxes, name) }
