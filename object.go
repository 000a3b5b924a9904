package troupe

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// Object is a handle that keeps a Java object alive, until it is released or Go
// drops it. A nil *Object is null. Its methods are safe from any goroutine.
//
// Each call returns a new handle, so == does not tell whether two are the same object.
type Object struct {
	vm       *VM
	class    *lineage
	root     uintptr // where the VM keeps the reference
	released atomic.Bool
}

// lineage is the name of a class, followed by those of all its supertypes.
type lineage []string

func (l *lineage) has(class string) bool { return l != nil && slices.Contains(*l, class) }

var errNullObject = errors.New("troupe: the object is null")

// Call calls an instance method. If the object's class is not public, the method is
// chosen among those of its public supertypes.
func (o *Object) Call(ctx context.Context, method string, args ...any) (any, error) {
	return o.do(ctx, request{action: callMethod, member: method, args: args})
}

// Get reads a field, or an array's length.
func (o *Object) Get(ctx context.Context, field string) (any, error) {
	return o.do(ctx, request{action: getField, member: field})
}

// Set writes a field that is not final.
func (o *Object) Set(ctx context.Context, field string, value any) error {
	_, err := o.do(ctx, request{action: setField, member: field, args: []any{value}})
	return err
}

// Value returns what a call that returned the object would: a copy of a string, an
// array or a box, and otherwise another handle.
func (o *Object) Value(ctx context.Context) (any, error) {
	if o == nil {
		return nil, nil
	}
	return o.do(ctx, request{action: copyOut})
}

func (o *Object) do(ctx context.Context, r request) (any, error) {
	if o == nil || o.vm == nil {
		return nil, errNullObject
	}
	r.target = o
	return o.vm.do(ctx, r)
}

// ClassName returns the name of the object's class, or "" for null.
func (o *Object) ClassName() string {
	if o == nil || o.class == nil {
		return ""
	}
	return (*o.class)[0]
}

// InstanceOf reports whether the object's class is, extends or implements the one named.
func (o *Object) InstanceOf(class string) bool { return o != nil && o.class.has(class) }

// Release lets Java collect the object. Any later use of the handle is an error.
// Releasing it again, or after Close, does nothing.
func (o *Object) Release() {
	if o != nil {
		o.released.Store(true)
	}
}
