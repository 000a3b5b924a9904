package model

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Space is one VM's address range, and the tables that lead from it to Go values.
type Space struct {
	// Debugged says that an agent may follow threads. Every exception, and every call between
	// Java and C but a downcall, must then go through the runtime. It is set before any code runs.
	Debugged bool

	Base mem.Addr
	// Heap is the part reserved for objects. The collector commits what it uses.
	Heap mem.Region

	Classes    Table[Class]
	Methods    Table[Method]
	Bodies     Table[Body]
	Loaders    Table[Loader]
	loaderData Table[LoaderData]
	Code       CodeIndex

	// Globals are strong roots. The collector clears Weak handles whose objects die.
	Globals, Weak HandlePool

	// Unloaded counts the classes that have been unloaded.
	Unloaded atomic.Int64

	// Outdated says that a new class has broken a Dependency, and that code is yet to be invalidated.
	Outdated atomic.Bool

	// Overridden counts the methods whose NotOverridden has been broken.
	Overridden atomic.Int64

	// HotFieldsChanged says that some class has a new Hot field since the collector last looked.
	HotFieldsChanged atomic.Bool

	// Reshapes counts the redefinitions that have changed which members classes have.
	// What was resolved before one may be wrong after it. It changes with the world stopped.
	Reshapes int

	// Known is filled in as the VM boots.
	Known Known

	// CallInterpreter is the Entry of every method that is not compiled, and
	// ReturnToInterpreter the return address that interpreted callers give
	// compiled code. Both are zero in a VM with no compiler.
	CallInterpreter, ReturnToInterpreter mem.Addr
	// CallMethod calls the Method in the result register so that it returns to
	// ReturnToInterpreter. Unlike a jump, it lets the processor predict that return.
	CallMethod mem.Addr

	region mem.Region
	recent recentRoots

	// Unloading is published before classes are freed, so that other parts can forget them.
	// The world is stopped, and listeners must not touch the heap.
	Unloading events.Topic[Unloading]

	charged atomic.Int64 // see Class.Charge

	mu            invariant.Mutex[invariant.Space]
	metadata      mem.Reservation
	metadataTop   layout.Offset
	metadataLimit int64
	metadataUsed  int64
	free          []mem.Region      // in address order
	null          *layout.NarrowRef // a root that is always null
}

// MaxHeapReserve is the most that a space has room for.
const MaxHeapReserve = layout.SpaceSize - layout.Heap

// NewSpace reserves a space with heapReserve bytes for objects. Metadata may take
// maxMetadata bytes, or as much as there is room for if that is zero.
func NewSpace(heapReserve, maxMetadata int64) (*Space, error) {
	if heapReserve > MaxHeapReserve {
		return nil, fmt.Errorf("a heap of %d MiB is above the limit of %d MiB", heapReserve>>20, MaxHeapReserve>>20)
	}
	region, err := mem.ReserveAligned(layout.Heap+int(heapReserve), layout.SpaceSize)
	if err != nil {
		return nil, fmt.Errorf("could not reserve enough space for the object heap: %w", err)
	}
	s := &Space{Base: region.Start, region: region, metadataTop: layout.Metadata, metadataLimit: maxMetadataLimit}
	s.null = NarrowAt(s.At(layout.CardTable)) // the card of the unmapped first page
	s.Heap = mem.Region{Start: s.Base + layout.Heap, Size: region.Size - layout.Heap}
	if maxMetadata > 0 {
		s.metadataLimit = min(maxMetadata, maxMetadataLimit)
	}
	s.metadata.Region = s.MetadataRegion()
	cards := mem.Region{Start: s.At(layout.CardTable), Size: mem.AlignUp(region.Size>>layout.CardShift, mem.PageSize)}
	if err := errors.Join(cards.Commit(), s.Globals.open(), s.Weak.open()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close unmaps the space. No thread may use it any more.
func (s *Space) Close() error {
	return errors.Join(s.region.Unmap(), s.Globals.region.Unmap(), s.Weak.region.Unmap())
}

// At is the address of a piece of metadata.
func (s *Space) At(offset layout.Offset) mem.Addr { return s.Base + mem.Addr(offset) }

// Contains reports whether a lies in the space.
func (s *Space) Contains(a mem.Addr) bool { return s.region.Contains(a) }

// ClassAt returns the class whose metadata is at offset.
func (s *Space) ClassAt(offset layout.Offset) *Class {
	return s.Classes.Get(mem.At[layout.Class](s.At(offset)).ID)
}

// MethodAt returns the method whose metadata is at offset.
func (s *Space) MethodAt(offset layout.Offset) *Method {
	return s.Methods.Get(mem.At[layout.Method](s.At(offset)).ID)
}

// ClassOf returns an object's class.
func (s *Space) ClassOf(object Ref) *Class { return s.Classes.Get(object.ClassMetadata().ID) }

// Mirrored returns the class that a java.lang.Class object stands for.
func (s *Space) Mirrored(mirror Ref) *Class {
	return s.ClassAt(layout.Offset(mirror.Int(layout.MirrorClass)))
}
