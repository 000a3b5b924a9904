package model

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/classfile"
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
	// KeepsVariables says that a variable keeps its object alive after its last use, as in HotSpot's interpreter.
	// It is for a VM with no compiler, and is set before any code runs.
	KeepsVariables bool

	Base mem.Addr
	// Heap is the part reserved for objects. The collector commits what it uses.
	Heap mem.Region

	// Classes is by the ID in their Metadata.
	Classes     Table[Class]
	Loaders     Table[Loader]
	Modules     Table[Module]    // the named ones
	sides       Table[classSide] // gives out the IDs of classes
	bodyDetails Table[bodyDetails]
	loaderData  Table[LoaderData]
	packages    Table[Package]
	imageFiles  *classfile.Unpacker
	Code        CodeIndex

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

	// CallInterpreter is the Entry of every method that is not compiled.
	CallInterpreter mem.Addr
	// StoreArguments is the RegisterEntry of every method that is not optimized.
	StoreArguments mem.Addr
	// ReturnToInterpreter is the return address that interpreted callers give compiled code. It is zero in a VM with no compiler.
	ReturnToInterpreter mem.Addr
	// CallMethod calls the Method in the result register so that it returns to
	// ReturnToInterpreter. Unlike a jump, it lets the processor predict that return.
	CallMethod mem.Addr
	// ReturnBarrier is the return address of a frame whose caller is still frozen. It is zero in a VM with no compiler.
	ReturnBarrier mem.Addr
	FrameShapes   FrameShapes

	region mem.Region
	recent recentRoots
	taking sync.Mutex // a stored body

	// Unloading is published before classes are freed, so that other parts can forget them.
	// The world is stopped, and listeners must not touch the heap.
	Unloading events.Topic[Unloading]

	charged atomic.Int64 // see Class.Charge

	mu             invariant.Mutex[invariant.Space]
	metadata       mem.Reservation
	metadataTop    layout.Offset
	bodiesEnd      atomic.Uint32 // metadataTop, for those who take no lock
	metadataLimit  int64
	metadataUsed   int64
	populated      mem.Addr
	mappedMetadata int64
	linkers        []*Method
	free           []mem.Region      // in address order
	null           *layout.NarrowRef // a root that is always null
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
	s.null = NarrowAt(s.At(layout.NullRoot))
	s.Heap = mem.Region{Start: s.Base + layout.Heap, Size: region.Size - layout.Heap}
	if maxMetadata > 0 {
		s.metadataLimit = min(maxMetadata, maxMetadataLimit)
	}
	s.metadata.Region = s.MetadataRegion()
	cards := mem.Region{Start: s.At(layout.CardTable), Size: mem.AlignUp(region.Size>>layout.CardShift, mem.PageSize)}
	if err := errors.Join(cards.Commit(), s.Globals.open(), s.Weak.open()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.StoreArguments = abi.StoreArguments()
	s.CallInterpreter, *mem.At[*Space](s.At(layout.GoSide)) = abi.CallInterpreter(), s
	s.bodiesEnd.Store(layout.Metadata)
	for i, power := layout.Offset(0), uint64(1); i < layout.PowersOfTenCount; i, power = i+1, power*10 {
		*s.At(layout.PowersOfTen + 8*i).U64() = power
	}
	return s, nil
}

// Close unmaps the space. No thread may use it any more.
func (s *Space) Close() error {
	return errors.Join(s.region.Unmap(), s.FrameShapes.close(), s.Globals.region.Unmap(), s.Weak.region.Unmap())
}

// At is the address of a piece of metadata.
func (s *Space) At(offset layout.Offset) mem.Addr { return s.Base + mem.Addr(offset) }

// Contains reports whether a lies in the space.
func (s *Space) Contains(a mem.Addr) bool { return s.region.Contains(a) }

// ClassAt returns the class whose metadata is at offset.
func (s *Space) ClassAt(offset layout.Offset) *Class { return classAt(s.Base, offset) }

// MethodAt returns the method whose metadata is at offset.
func (s *Space) MethodAt(offset layout.Offset) *Method { return mem.At[Method](s.At(offset)) }

// BodyAt returns the body that has an ID, or nil. A profiler or a crash report may ask about any number.
func (s *Space) BodyAt(id uint32) *Body {
	if id < layout.Metadata || id >= s.bodiesEnd.Load() || id%metadataAlign != 0 || *s.At(layout.Offset(id)).U32() != id {
		return nil
	}
	return mem.At[Body](s.At(layout.Offset(id)))
}

// ClassOf returns an object's class.
func (s *Space) ClassOf(object Ref) *Class { return classAt(s.Base, object.ClassOffset()) }

// Mirrored returns the class that a java.lang.Class object stands for.
func (s *Space) Mirrored(mirror Ref) *Class {
	return s.ClassAt(layout.Offset(mirror.Int(layout.MirrorClass)))
}
