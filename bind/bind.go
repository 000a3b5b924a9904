// Package bind is what the packages that troupe-bind generates are built on. Programs that use
// those meet [Null] and [Seq]. The rest is for generated code, which stays valid from one release to the next.
package bind

import (
	"context"
	"errors"
	"iter"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

// Null goes to Java as null where a String is wanted. It is known by its identity: no other
// string is null, whatever its text.
var Null = api.NullString

// Type is any generated type. It is a string for an enum, and otherwise a pointer to a type that is
// defined as [troupe.Object]. Those go to Java and come from it in every call and callback, and through [troupe.As].
type Type interface {
	// JavaClass returns the name of the class that the type stands for. It does not use its receiver.
	JavaClass() string
}

// Seq is a handle to a List, a Set, or another Iterable, Iterator or Stream whose class is not
// bound, and whose elements' type is known. A nil *Seq is null.
type Seq[T any] troupe.Object

// All yields the elements. An error is the last thing that it yields.
func (s *Seq[T]) All(ctx context.Context) iter.Seq2[T, error] { return All[T](ctx, s.JavaObject()) }

// Slice returns the elements. For null it returns nil.
func (s *Seq[T]) Slice(ctx context.Context) ([]T, error) {
	if s == nil {
		return nil, nil
	}
	elements := []T{}
	for element, err := range s.All(ctx) {
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	return elements, nil
}

// JavaObject returns the same handle without its type, through which its other methods can be called.
func (s *Seq[T]) JavaObject() *troupe.Object { return (*troupe.Object)(s) }

// JavaClass implements [Type]. The classes that a Seq may hold share no other.
func (*Seq[T]) JavaClass() string { return "java.lang.Object" }

func (s *Seq[T]) String() string { return s.JavaObject().String() }

// All is [troupe.Object.All] with each element as a T.
func All[T any](ctx context.Context, o *troupe.Object) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for value, err := range o.All(ctx) {
			element, fits := value.(T)
			if err == nil && !fits {
				element, err = troupe.As[T](ctx, value)
			}
			if !yield(element, err) || err != nil {
				return
			}
		}
	}
}

// Cast returns the handle in a value of any type, if its object is an instance of a class, and otherwise nil.
func Cast(handle any, class string) *troupe.Object {
	if typed, ok := handle.(interface{ JavaObject() *troupe.Object }); ok && typed.JavaObject().InstanceOf(class) {
		return typed.JavaObject()
	}
	return nil
}

var throw = Member[troupe.Void]{Kind: api.Throw, Class: "java.lang.Throwable"}

// Exception returns a throwable as a [*troupe.Exception]. It copies one that has not reached Go as an
// error before. If that fails, as after Close, the result has only the class's name.
func Exception(o *troupe.Object) error {
	if o == nil {
		return &troupe.Exception{ClassName: "null"}
	}
	h := (*api.Handle)(o)
	if thrown := h.Thrown(); thrown != nil {
		return thrown
	}
	// Error has no context, and its caller may hold the pool's last thread.
	ctx := context.Background()
	if vm := h.VM(); vm != nil {
		if b := vm.BackendIfOpen(); b != nil {
			var release func()
			ctx, release = b.Pin(ctx)
			defer release()
		}
	}
	_, err := throw.CallOn(ctx, o)
	if e, ok := errors.AsType[*troupe.Exception](err); ok && e.ClassName == o.ClassName() {
		h.SetThrown(e)
		return e
	}
	return &troupe.Exception{ClassName: o.ClassName()}
}
