package frontend

import "github.com/troupe-vm/troupe/internal/layout"

// Oracle answers the further questions of the optimizer, for one compilation.
type Oracle interface {
	VM
	// Details describes a body that VM.Body, or the request, gave.
	Details(body uint32) Details
	Profile(body uint32) Profile
	Class(class layout.Offset) ClassDetails
	// Declared returns the class that a descriptor names in holder, or 0 if its loader has not loaded that.
	Declared(holder layout.Offset, descriptor string) layout.Offset
	IsSubtype(sub, super layout.Offset) bool
	// Select returns what a call of method runs on an instance of class. It reports
	// false if that would throw.
	Select(class, method layout.Offset) (Method, bool)
	// Trust says whether the field of a resolved instruction may be treated as a constant.
	Trust(body uint32, index int32) Trust

	ObjectIn(root layout.Offset) Object
	MirrorOf(class layout.Offset) Object
	// Read returns a field or element of a known object: its bits, or the object it refers to.
	// Unless it is final, it reports false for zero and null, which may yet be replaced.
	Read(object ObjectID, offset int32, kind layout.Kind, final bool) (uint64, Object, bool)
	// TargetOf returns the method that a MemberName names.
	TargetOf(memberName ObjectID) (Method, bool)
}

// Details is what the optimizer needs to know of a body beyond its code. It never changes.
type Details struct {
	Descriptors map[uint16]string // of its calls, by pool index; its own is at 0

	ForceInline, DontInline, LambdaForm bool
	// The arguments of a Blackhole count as used, whatever its code does with them.
	Blackhole bool
	// A CallerSensitive method asks who called it. One that Forwards is skipped in that search.
	CallerSensitive, Forwards bool
}

// Profile is what baseline code has recorded about a body so far.
type Profile struct {
	Counters []layout.Counters // for each instruction; nil if there are none
	// Catches has the class of each handler, or 0.
	Catches []layout.Offset
	// Watched says that every exception must go through the runtime, for a debugger.
	Watched bool
	// OptimizedSize is the bytes of the body's own optimized code, or 0.
	OptimizedSize int
}

// ClassDetails is Class, with what only the optimizer asks.
type ClassDetails struct {
	Class
	Leaf     bool // it has no subtypes
	Root     bool // it is java.lang.Object
	Abstract bool
	Kind     layout.Kind // of a variable of this type
	Element  layout.Offset
	Array    layout.Offset // the class of arrays of it, if there is one yet
}

// Trust says when a field's value will not change.
type Trust struct {
	Final bool
	// Stable is not zero if the field is constant once it is not zero. The same holds
	// for the elements of Stable-1 dimensions of arrays under it.
	Stable uint8
	// Steady says that it seldom changes, as with the target of a call site.
	Steady bool
}

// ObjectID names an object for the length of a compilation. Equal objects have
// equal IDs, and null has 0. In a Code, it is the Symbol of an ObjectRoot.
type ObjectID uint32

// Object describes a known object.
type Object struct {
	ID       ObjectID
	Class    layout.Offset
	Length   int32         // of an array
	Mirrored layout.Offset // what a java.lang.Class stands for
}
