package troupe

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// Object is a handle that keeps a Java object alive, until it is released, its scope ends or Go
// drops it. A nil *Object is null. Its methods are safe from any goroutine.
//
// Each call returns a new handle, so == does not tell whether two are the same object.
type Object api.Handle

func (o *Object) handle() *api.Handle { return (*api.Handle)(o) }

func asObject(result any, err error) (*Object, error) {
	object, _ := result.(*Object)
	return object, err
}

var errNullObject = errors.New("troupe: the object is null")

// Call calls an instance method. If the object's class is not public, the method is
// chosen among those of its public supertypes.
func (o *Object) Call(ctx context.Context, method string, args ...any) (any, error) {
	return o.do(ctx, api.Request{Action: api.CallMethod, Member: method, Args: args})
}

// Get reads a field, or an array's length.
func (o *Object) Get(ctx context.Context, field string) (any, error) {
	return o.do(ctx, api.Request{Action: api.GetField, Member: field})
}

// Set writes a field that is not final.
func (o *Object) Set(ctx context.Context, field string, value any) error {
	_, err := o.do(ctx, api.Request{Action: api.SetField, Member: field, Args: []any{value}})
	return err
}

// Value returns what a call that returned the object would: a copy of a string, an
// array or a box, and otherwise another handle.
func (o *Object) Value(ctx context.Context) (any, error) {
	if o == nil {
		return nil, nil
	}
	return o.do(ctx, api.Request{Action: api.CopyOut})
}

func (o *Object) do(ctx context.Context, r api.Request) (any, error) {
	if o == nil || o.handle().VM() == nil {
		return nil, errNullObject
	}
	r.Target = o.handle()
	return r.Target.VM().Do(ctx, r)
}

// ClassName returns the name of the object's class, or "" for null.
func (o *Object) ClassName() string {
	if o == nil {
		return ""
	}
	return o.handle().Class().Name()
}

// InstanceOf reports whether the object's class is, extends or implements the one named.
func (o *Object) InstanceOf(class string) bool { return o != nil && o.handle().Class().Has(class) }

// String returns the name of the object's class, or "null". It runs no Java code.
func (o *Object) String() string { return cmp.Or(o.ClassName(), "null") }

// JavaObject returns o. Any value with this method, such as a struct that embeds an *Object, can be passed for that object.
func (o *Object) JavaObject() *Object { return o }

type wrapper interface{ JavaObject() *Object }

// objectIn returns the handle that a value is, or wraps.
func objectIn(value any) (*Object, bool) {
	switch v := value.(type) {
	case *Object:
		return v, true
	case wrapper:
		if wrapsNil(reflect.ValueOf(v), 0) {
			return nil, true
		}
		return v.JavaObject(), true
	}
	return nil, false
}

// wrapsNil reports whether v is nil, or has its method from an embedded field that is.
func wrapsNil(v reflect.Value, depth int) bool {
	switch kind := v.Kind(); {
	case depth > api.MaxNesting:
	case kind == reflect.Pointer || kind == reflect.Interface:
		return v.IsNil() || wrapsNil(v.Elem(), depth+1)
	case kind == reflect.Struct && !v.Type().ConvertibleTo(reflect.TypeFor[Object]()):
		for field, value := range v.Fields() {
			if field.Anonymous && field.Type.Implements(reflect.TypeFor[wrapper]()) {
				return wrapsNil(value, depth+1)
			}
		}
	}
	return false
}

// Keep lets the handle outlive the [VM.Do] in which it was made, and returns it. If the object
// is a stream or a callback, that keeps working too. Elsewhere, and once the scope has ended, it does nothing.
func (o *Object) Keep() *Object {
	if o != nil {
		o.handle().Keep()
	}
	return o
}

// Release lets Java collect the object. Any later use of the handle is an error.
// Releasing it again, or after Close, does nothing.
func (o *Object) Release() {
	if o != nil {
		o.handle().Release()
	}
}
