package model

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
)

// classSide is the part of a class that is in Go's heap. A class from a snapshot has none until it is needed.
type classSide struct {
	name, source string
	first, file  *classfile.File // the first version and the current one; nil for arrays and primitives
	pool         atomic.Pointer[Pool]
	history      *History
	stored       atomic.Pointer[storedBodies]

	nameDigest  atomic.Pointer[classfile.Digest]
	declaring   atomic.Pointer[Class]
	nestError   atomic.Pointer[string]
	methodIndex memberIndex[Method]
	fieldIndex  memberIndex[Field]
	init        InitLock

	mu       sync.Mutex
	unlisted map[layout.Offset]unlistedMember
}

// ClassSideSize is the bytes of Go's heap that a class takes beyond its file.
const ClassSideSize = int(unsafe.Sizeof(classSide{}) + unsafe.Sizeof(Pool{}))

func (c *Class) side() *classSide {
	if side := spaceOf(c).sides.Get(c.Metadata.ID); side != nil {
		return side
	}
	return c.restoreSide()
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

// Name is the internal name: "java/lang/String", "[I", or "int". A hidden class has a suffix that begins with '+'.
func (c *Class) Name() string { return c.side().name }

// File is the current version of c. It is nil for arrays and primitives.
func (c *Class) File() *classfile.File { return c.side().file }

// Declaring holds the class that declares c, once reflection has checked that.
func (c *Class) Declaring() *atomic.Pointer[Class] { return &c.side().declaring }

// FirstFile is the file that c was defined from.
func (c *Class) FirstFile() *classfile.File { return c.side().first }

// Source is where c's file came from, if that is known.
func (c *Class) Source() string { return c.side().source }

// Pool is nil until c is linked.
func (c *Class) Pool() *Pool { return c.side().pool.Load() }

// Init returns the lock of c's initialization.
func (c *Class) Init() *InitLock { return &c.side().init }

// NestError holds why the host that c names is not its host.
func (c *Class) NestError() *atomic.Pointer[string] { return &c.side().nestError }

// SetLinked gives c the file that it is to run from, and its pool. The caller holds c.Init.
func (c *Class) SetLinked(file *classfile.File) {
	side := c.side()
	if file != side.file {
		side.file = file
	}
	side.pool.Store(NewPool(c, file))
	c.SetState(Linked)
}
