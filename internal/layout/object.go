// Package layout declares, once, every offset that Go code and generated code
// must agree on: objects, class and method metadata, frames and thread contexts.
// It holds constants and plain structs only, so compilers may import it.
//
// A VM owns one address range, its space, aligned to SpaceSize:
//
//	0          CardTable    Metadata             Heap
//	| no access | card table | classes, methods... | Java objects ...
//
// A reference is stored as 32 bits: the object's offset in the space divided by
// eight. Metadata is named by its plain offset. Neither depends on where the
// space is mapped, and generated code reaches both from one base register.
package layout

// Offsets of the parts of a space.
const (
	CardTable = 1 << 20
	Metadata  = CardTable + SpaceSize>>CardShift
	Heap      = 1 << 30
	SpaceSize = 1 << (32 + RefShift)
)

// A space keeps some addresses among the cards of its unmapped start.
const (
	NullTrap          = CardTable + 8  // the stub for a fault on null
	InterpreterStub   = CardTable + 16 // the stub through which compiled code calls a method that is not
	GoSide            = CardTable + 24 // the model.Space
	ContinuationTable = CardTable + 32 // the Continuations, once there are any
	ReserveLow        = CardTable + 40 // not an address: 1 while a virtual thread must ask the collector before it parks
)

// CFunction is the place, among those, of the address of a function of C's that generated code may call. It starts as 0.
type CFunction int32

// The functions.
const (
	CMalloc CFunction = ReserveLow + 8 + 8*iota
	CFree
	CClockGettime
	CPow
	CExp
	CLog
)

// BoxClasses has, for each letter that is a primitive Kind, the Offset of its box class, once the runtime has made such a box. The value follows the header.
const BoxClasses = CardTable + 512

// PowersOfTen has those that fit in 64 bits, from 1 up.
const (
	PowersOfTen      = CardTable + 1024
	PowersOfTenCount = 20
)

// NullRoot is a root that is always null: the card of the unmapped first page.
const NullRoot = CardTable

// LeastCachedBox is the value of the first Integer, or Long, that valueOf shares.
const LeastCachedBox = -128

// RefShift turns a stored reference into an offset in the space.
const RefShift = 3

// The write barrier: after storing a reference, set the card that covers the
// address of the changed slot to CardDirty.
const (
	CardShift = 9
	CardDirty = 1
)

// Offsets within an object.
const (
	ObjectClass = 0 // Offset of the Class struct
	ObjectLock  = 4 // the lock word
	HeaderSize  = 8
	ObjectAlign = 8

	ArrayLength = 8
	ArrayData   = 16

	// A java.lang.Class object ends with the static fields of the class it
	// stands for, references first, so each has its own size.
	MirrorClass      = 8  // Offset of the Class struct it stands for
	MirrorSize       = 12 // its size in bytes
	MirrorStaticRefs = 16 // how many references follow the instance fields
	MirrorFields     = 20

	// MemberTarget is a hidden field of MemberName and ResolvedMethodName: the
	// Offset of a Method struct, or a field's offset in its object. ClassLoader and
	// Module have one too, for the number of their Go side.
	MemberTarget = 8
	MemberFields = 12
	// A ResolvedMethodName stands for a frame, and so hides the version of its body too.
	ResolvedVersion = 12
	ResolvedFields  = 16

	// A StackChunk hides the frames of a continuation that is not running.
	ChunkWords  = 8  // a long[]: a ChunkHeader, and a copy of the stack
	ChunkRefs   = 12 // an Object[]: the references that were in it
	ChunkFields = 16
)

// The low two bits of a lock word say what the rest holds. Zero is an object
// that is neither locked nor hashed. The word changes only by compare-and-swap,
// because a contender inflates a thin lock on its owner's behalf.
const (
	LockTagMask    = 3
	LockHeldHashed = 0 // identity hash<<LockHashShift; its owner has it in Context.HashedLocks
	LockThin       = 1 // owner<<LockOwnerShift | (holds-1)*LockHold
	LockHashed     = 2 // identity hash<<LockHashShift
	LockInflated   = 3 // Offset of a Monitor struct

	LockHold       = 1 << 2
	LockHoldMask   = 1<<LockOwnerShift - LockHold
	LockOwnerShift = 7
	LockHashShift  = 2
)

// NarrowRef is a reference as it is stored in objects, frames and metadata: the object's
// offset in the space, shifted right by RefShift. Zero is null. model.Widen gives its address.
type NarrowRef uint32

// Offset names a piece of metadata by its distance from the base of the space.
type Offset uint32

// Kind is a JVM type as the first letter of its descriptor, with arrays as Ref.
type Kind byte

// The kinds.
const (
	Boolean Kind = 'Z'
	Byte    Kind = 'B'
	Char    Kind = 'C'
	Short   Kind = 'S'
	Int     Kind = 'I'
	Long    Kind = 'J'
	Float   Kind = 'F'
	Double  Kind = 'D'
	Ref     Kind = 'L'
	Void    Kind = 'V'
)

// KindOf returns the kind of a field descriptor, or of "V".
func KindOf(descriptor string) Kind {
	if descriptor[0] == '[' {
		return Ref
	}
	return Kind(descriptor[0])
}

// Shift is the log2 of the bytes that a k takes in an object.
func (k Kind) Shift() uint8 {
	switch k {
	case Boolean, Byte:
		return 0
	case Char, Short:
		return 1
	case Long, Double:
		return 3
	}
	return 2
}

// Slots is the number of frame slots that a k takes.
func (k Kind) Slots() int {
	switch k {
	case Void:
		return 0
	case Long, Double:
		return 2
	}
	return 1
}
