package api

import (
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/actors"
)

// PublicTypes makes and recognizes the root package's types. They are declared there so that go doc
// shows their fields and methods, and the backend cannot import them, since the root imports it.
type PublicTypes interface {
	// Object returns h as a *troupe.Object.
	Object(h *Handle) any
	// Handle is the inverse of Object, also for a value that wraps one. It reports false for any other.
	Handle(value any) (h *Handle, ok bool)
	// Exception returns a new *troupe.Exception that shows t.
	Exception(t *Throwable) error
	// Throwable returns what the first *troupe.Exception in err's chain was made from, or nil.
	Throwable(err error) *Throwable
	ExitError(status int) error
	InternalError(report string) error
}

// Handle is a troupe.Object: a global root that the host holds. Its fields are
// private so that they are not also fields of that type.
type Handle struct {
	vm       *VM
	class    *Supertypes
	root     uintptr
	released atomic.Bool
	thrown   atomic.Pointer[error] // see Thrown
	scope    atomic.Pointer[Scope] // that will release it, or nil
	peer     int32                 // the ID of the Go value behind the object, if it is in a scope and has one
}

// NewHandle returns a handle for the object that vm keeps in root.
func NewHandle(vm *VM, class *Supertypes, root uintptr) *Handle {
	return &Handle{vm: vm, class: class, root: root}
}

// VM returns the VM that the object is in.
func (h *Handle) VM() *VM { return h.vm }

// Class returns the names of the object's types.
func (h *Handle) Class() *Supertypes { return h.class }

// Root returns the address at which the VM keeps the reference.
func (h *Handle) Root() uintptr { return h.root }

// Release lets the next sweep delete the root.
func (h *Handle) Release() { h.released.Store(true) }

// Released reports whether Release has been called, or the handle's scope has ended.
func (h *Handle) Released() bool {
	s := h.scope.Load()
	return h.released.Load() || s != nil && s.ended.Load()
}

// Loan is what troupe.Lend returns.
type Loan struct{ Bytes []byte }

// Supertypes is the name of a class, followed by those of all its supertypes.
// With it, InstanceOf needs no call into the VM, and works after Close.
type Supertypes []string

// Name returns the name of the class itself, or "" if s is nil.
func (s *Supertypes) Name() string {
	if s == nil {
		return ""
	}
	return (*s)[0]
}

// Has reports whether the class is, extends or implements the one named.
func (s *Supertypes) Has(class string) bool { return s != nil && slices.Contains(*s, class) }

// Throwable is a copy of a Java exception.
type Throwable struct {
	Class      *Supertypes
	Message    string
	Stack      []actors.Frame
	Suppressed []*Throwable
	Cause      error
	Object     *Handle // nil if there was no memory for a handle
	// Err is the *troupe.Exception that was made from this.
	Err error
}
