package layout

import (
	"sync/atomic"
	"unsafe"
)

// Shape tells the collector how to size and scan an object.
type Shape uint8

// The shapes. The four kinds of java.lang.ref.Reference come last.
const (
	ShapeInstance Shape = iota
	ShapePrimitiveArray
	ShapeRefArray
	ShapeMirror
	ShapeSoft
	ShapeWeak
	ShapeFinal
	ShapePhantom
)

// DisplaySize is how many levels of superclass are checked with one load.
const DisplaySize = 8

// NoInitializer is Class.Initializer while no thread runs the initializer and
// none has finished it.
const NoInitializer = ^uint32(0)

// Class is the part of a class that generated code and the collector read. The
// virtual table follows it: one Method Offset for each entry.
//
// S is a subtype of T when they are equal, or else:
//   - T.DisplayAt is not zero: the Offset at that place in S's metadata is T;
//   - T is an array of references: so is S, and their Elements are subtypes;
//   - otherwise: T is among S's Secondaries.
type Class struct {
	ID           uint32    // a small number, which is used again after the class is unloaded
	Mirror       NarrowRef // reference to the java.lang.Class object
	Size         int32     // bytes in an instance
	Shape        Shape
	ElementShift uint8
	ElementKind  Kind
	Flags        uint8
	Initializer  atomic.Uint32 // 0 once initialized, else the initializing thread's Context.ID
	Element      Offset
	Array        Offset // the class of arrays of this one; 0 until it is needed
	Secondaries  Offset // Secondary entries, ending with a zero Class
	RefOffsets   Offset // RefCount int32s: where an instance holds references
	RefCount     int32
	DisplayAt    int32
	// MirrorRefs is 0 until a redefinition adds a static reference. It is then a count,
	// and that many int32s: where the mirror holds references, outside its first run of statics.
	MirrorRefs Offset
	// SecondaryBits has the bit of each of the Secondaries. Those start with one for each bit that is set, lowest first,
	// so counting the bits below a supertype's finds its entry, unless another has the same bit.
	SecondaryBits uint32
	// Lacks has the bit of each Trait that the class has been asked for, and does not have.
	Lacks   atomic.Uint32
	Display [DisplaySize]Offset
}

// Bits of Class.Flags.
const (
	ClassIsInterface = 1 << iota
	ClassIsCloneable
	ClassIsUnloadable // an instance keeps the mirror alive, and so the class
	ClassHasHotField  // the first of RefOffsets is one
	ClassIsStackChunk // an instance holds the frames of a parked continuation
)

// Trait is something that reflection asks of a class.
type Trait uint32

// The traits.
const (
	TraitHidden Trait = 1 << iota
	TraitRecord
	TraitSuperclass
	TraitDeclaringClass
	TraitEnclosingMethod
)

// Secondary is an interface of a class, a superclass too deep for its display, or the
// class or a superclass if some of its methods have found no room in the virtual table.
type Secondary struct {
	Class Offset
	// Table holds the Method Offset selected for each of the interface's
	// methods. An entry is zero until the interpreter has made that call.
	Table Offset
}

// Dispatch says how a call on a receiver finds its target.
type Dispatch uint32

// The kinds of dispatch.
const (
	Direct    Dispatch = iota // the method itself
	Virtual                   // the Offset at Method.TableAt in the receiver's Class struct
	Interface                 // the Offset at Method.TableAt in the Secondary.Table for Method.Holder
)

// Method is the part of a method that calls go through. It outlives any one body.
type Method struct {
	// Entry is the machine code to call, with the Method's Offset in the result
	// register. Until the method is compiled it leads to the interpreter.
	Entry atomic.Uint64
	// RegisterEntry is the same for optimized code, which passes arguments in registers.
	RegisterEntry atomic.Uint64
	// Interpreted is the Offset of the first instruction while the interpreter
	// is the best way to run the method, and otherwise zero.
	Interpreted atomic.Uint32
	Holder      Offset
	Dispatch    Dispatch
	TableAt     int32
}

// Monitor is an inflated lock.
type Monitor struct {
	State   atomic.Uint32 // 0, or owner<<1 with MonitorContended
	Extra   uint32        // holds beyond the first; the owner's alone to touch
	Hash    atomic.Uint32 // the identity hash that the lock word had no room for
	Object  NarrowRef
	ID      uint32
	Users   atomic.Int32 // threads that are blocked or waiting here
	Waiters atomic.Int32 // those of them that are in Object.wait, and have not been notified
}

// MonitorContended is set in Monitor.State when the owner must wake a thread as it leaves.
const MonitorContended = 1

// Offsets of fields in the structs above.
const (
	ClassMirror        = int32(unsafe.Offsetof(Class{}.Mirror))
	ClassSize          = int32(unsafe.Offsetof(Class{}.Size))
	ClassShape         = int32(unsafe.Offsetof(Class{}.Shape))
	ClassElementShift  = int32(unsafe.Offsetof(Class{}.ElementShift))
	ClassElementKind   = int32(unsafe.Offsetof(Class{}.ElementKind))
	ClassFlags         = int32(unsafe.Offsetof(Class{}.Flags))
	ClassLacks         = int32(unsafe.Offsetof(Class{}.Lacks))
	ClassInitializer   = int32(unsafe.Offsetof(Class{}.Initializer))
	ClassElement       = int32(unsafe.Offsetof(Class{}.Element))
	ClassArray         = int32(unsafe.Offsetof(Class{}.Array))
	ClassSecondaries   = int32(unsafe.Offsetof(Class{}.Secondaries))
	ClassSecondaryBits = int32(unsafe.Offsetof(Class{}.SecondaryBits))
	ClassDisplayAt     = int32(unsafe.Offsetof(Class{}.DisplayAt))
	ClassDisplay       = int32(unsafe.Offsetof(Class{}.Display))
	DisplayEntrySize   = int32(unsafe.Sizeof(Offset(0)))
	ClassVirtualTable  = int32(unsafe.Sizeof(Class{}))

	SecondaryTable = int32(unsafe.Offsetof(Secondary{}.Table))
	SecondarySize  = int32(unsafe.Sizeof(Secondary{}))

	MethodEntry         = int32(unsafe.Offsetof(Method{}.Entry))
	MethodRegisterEntry = int32(unsafe.Offsetof(Method{}.RegisterEntry))
	MethodHolder        = int32(unsafe.Offsetof(Method{}.Holder))
	MethodDispatch      = int32(unsafe.Offsetof(Method{}.Dispatch))
	MethodTableAt       = int32(unsafe.Offsetof(Method{}.TableAt))

	MonitorState   = int32(unsafe.Offsetof(Monitor{}.State))
	MonitorExtra   = int32(unsafe.Offsetof(Monitor{}.Extra))
	MonitorWaiters = int32(unsafe.Offsetof(Monitor{}.Waiters))
	MonitorHash    = int32(unsafe.Offsetof(Monitor{}.Hash))
	MonitorSize    = int32(unsafe.Sizeof(Monitor{}))
)
