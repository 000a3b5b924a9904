package frontend

import (
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
)

// Code is what a compiler makes of a body. Calls enter at its first byte.
type Code struct {
	Bytes       []byte
	Relocations []Relocation
	Assumptions []Assumption
	Returns     []PCEntry // each return address that a stack can show, in address order
	Loops       []PCEntry // where an interpreted frame can enter, in index order
	// Frames replaces Returns and Loops in optimized code. Its InRoot sources hold ObjectIDs.
	Frames *framemap.Map
	// HotFields is advice for the collector.
	HotFields []HotField
}

// HotField is a reference field that the code reads, weighted by how often.
type HotField struct {
	Holder         layout.Offset
	Offset, Weight int32
}

// PCEntry pairs an offset in the code with an instruction of the body.
type PCEntry struct {
	Offset int32
	Index  int32
}

// Relocation is a 32-bit field of the code that depends on the VM it runs in.
type Relocation struct {
	At     int32
	Kind   RelocationKind
	Symbol uint32
}

// RelocationKind says what a relocation's Symbol names.
type RelocationKind uint8

// The kinds. A stub's field becomes the distance to it. To each of the others,
// the installer adds the symbol's value.
const (
	ClassOffset RelocationKind = iota
	MethodOffset
	RootOffset
	BodyID
	ProfileOffset
	ObjectRoot   // Symbol is an ObjectID
	StubDistance // Symbol is an abi.Stub
)

// Assumption is a fact without which the code is wrong. It is checked as the code is
// installed, and the code is invalidated if it ceases to hold.
type Assumption struct {
	Kind    AssumptionKind
	Subject layout.Offset // the class or method that it is about
	Field   int32
	Type    layout.Kind
	Value   uint64
}

// AssumptionKind says what an assumption claims.
type AssumptionKind uint8

// The kinds.
const (
	// Initialized: the class is initialized.
	Initialized AssumptionKind = iota
	// StaticValue: the class's static of Type at offset Field holds Value.
	StaticValue
	// Inlined: the method's body is the one whose ID is Value.
	Inlined
	// FinalsKept: native code has not written the class's static finals.
	FinalsKept
	// NotOverridden: no class overrides the method.
	NotOverridden
	// Original: the method has not been redefined, so an intrinsic does what it would.
	Original
)
