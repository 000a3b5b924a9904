package api

import (
	"context"
	"errors"
	"reflect"
)

// Request is an untyped call.
type Request struct {
	Action Action
	// Target is the object to act on. If it is nil, the request is about Class.
	Target        *Handle
	Class, Member string
	Args          []any
	Methods       map[string]any // for Implement
	ClassFiles    [][]byte       // for Redefine
	// Result is the Go type that the result is converted to as troupe.As would, or nil for the natural one.
	Result reflect.Type
	Body   func(context.Context) error // for RunScope
	// Starting, if not nil, is called just before the Java method is, and prevents that with an
	// error. Otherwise Ended is called when the method is over, even if the call has been abandoned.
	Starting func() error
	Ended    func()
	// Listed, if not nil, limits a call to the methods of the classes that it accepts.
	Listed func(class string) bool
}

// Action is what a Request asks for.
type Action uint8

// The actions that take a thread of the pool.
const (
	CallStatic Action = iota
	CallMethod
	Construct
	GetField
	SetField
	RunMain
	Implement
	CopyIn
	CopyOut
	// CopyElements returns an array as a []any.
	CopyElements
	// NextElement returns an iterator's next element, or End.
	NextElement
	RunScope
	Redefine
)

// The actions that must work even when the pool is full.
const (
	ListThreads Action = Redefine + 1 + iota
	DumpThreads
	Collect
)

// End is the result of NextElement when there is no element left.
type End struct{}

// IsCall reports whether the action passes its arguments to a method.
func (a Action) IsCall() bool { return a == CallStatic || a == CallMethod || a == Construct }

// UsesPool reports whether the action waits for a thread of the pool.
func (a Action) UsesPool() bool { return a < ListThreads }

// The root package documents these errors.
var (
	ErrClosed  = errors.New("troupe: the VM is closed")
	ErrBusy    = errors.New("troupe: the VM is busy")
	ErrNull    = errors.New("a Go string cannot hold null: use *string or []*string, with As, a typed call (Func0 to Func4) or a callback")
	ErrRefused = errors.New("troupe: the redefinition is refused")
)

// ErrInBubble prevents a crash. A VM's goroutines, channels and timers serve all of its callers,
// and Go ends the process when one that was made inside a bubble is used outside it.
var ErrInBubble = errors.New("troupe: a VM cannot be used inside a testing/synctest bubble")
