package api

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/actors"
)

// PublicTypes makes and recognizes the root package's types. They are declared there so that go doc
// shows their fields and methods, and the backend cannot import them, since the root imports it.
type PublicTypes interface {
	// Object returns h as a *troupe.Object.
	Object(h *Handle) any
	// Handle is the inverse of Object. It reports false for a value of any other type.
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

// Released reports whether Release has been called.
func (h *Handle) Released() bool { return h.released.Load() }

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

// Prepared is a method that has been resolved for Go types.
type Prepared interface {
	Call(ctx context.Context, args Words) (Word, error)
}

// Word carries a value of any type through an interface method, with no allocation for
// a primitive or a handle. An integer is sign-extended, and Go's int is a long.
type Word struct {
	Bits  uint64
	Other any
}

// Words holds the arguments of a typed call.
type Words [4]Word

// Pack makes a Word of an argument.
func Pack[T any](value T) Word {
	switch v := any(&value).(type) {
	case *bool:
		if *v {
			return Word{Bits: 1}
		}
		return Word{}
	case *int8:
		return Word{Bits: uint64(*v)}
	case *byte:
		return Word{Bits: uint64(int8(*v))}
	case *uint16:
		return Word{Bits: uint64(*v)}
	case *int16:
		return Word{Bits: uint64(*v)}
	case *int32:
		return Word{Bits: uint64(*v)}
	case *int64:
		return Word{Bits: uint64(*v)}
	case *int:
		return Word{Bits: uint64(*v)}
	case *float32:
		return Word{Bits: uint64(math.Float32bits(*v))}
	case *float64:
		return Word{Bits: math.Float64bits(*v)}
	}
	return Word{Other: value}
}

// Unpack takes the result of Prepared.Call apart.
func Unpack[T any](w Word, err error) (value T, _ error) {
	switch v := any(&value).(type) {
	case *bool:
		*v = byte(w.Bits) != 0
	case *int8:
		*v = int8(w.Bits)
	case *byte:
		*v = byte(w.Bits)
	case *uint16:
		*v = uint16(w.Bits)
	case *int16:
		*v = int16(w.Bits)
	case *int32:
		*v = int32(w.Bits)
	case *int64:
		*v = int64(w.Bits)
	case *int:
		*v = int(w.Bits)
	case *float32:
		*v = math.Float32frombits(uint32(w.Bits))
	case *float64:
		*v = math.Float64frombits(w.Bits)
	default:
		value, _ = w.Other.(T) // it is nil, or the backend has made it a T
	}
	return value, err
}
