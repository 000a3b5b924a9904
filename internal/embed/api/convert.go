package api

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"
)

// This file has the conversions that need no VM.

// MaxNesting bounds values within one another, which may contain themselves.
const MaxNesting = 100

var basicTypes = [reflect.UnsafePointer + 1]reflect.Type{
	reflect.Bool: reflect.TypeFor[bool](), reflect.String: reflect.TypeFor[string](),
	reflect.Int: reflect.TypeFor[int](), reflect.Int8: reflect.TypeFor[int8](), reflect.Int16: reflect.TypeFor[int16](),
	reflect.Int32: reflect.TypeFor[int32](), reflect.Int64: reflect.TypeFor[int64](),
	reflect.Uint8: reflect.TypeFor[uint8](), reflect.Uint16: reflect.TypeFor[uint16](),
	reflect.Float32: reflect.TypeFor[float32](), reflect.Float64: reflect.TypeFor[float64](),
}

var durationType = reflect.TypeFor[time.Duration]()

// Underlying returns the number, bool or string that a named type is. Any other type, and time.Duration, is its own.
func Underlying(typ reflect.Type) reflect.Type {
	if basic := basicTypes[typ.Kind()]; basic != nil && typ != durationType {
		return basic
	}
	return typ
}

// Scalar converts a number, a bool or a string to another type of its kind, if that loses nothing.
// An integer may also become a float or a *big.Int, and anything a pointer to it.
func Scalar(v reflect.Value, to reflect.Type) (reflect.Value, error) {
	result := reflect.New(to).Elem()
	whole, isWhole := int64(0), v.CanInt() || v.CanUint()
	if isWhole {
		whole = v.Convert(basicTypes[reflect.Int64]).Int()
	}
	switch {
	case v.Type().AssignableTo(to):
		result.Set(v)
	case to == durationType:
		return v, fmt.Errorf("cannot use %v %v as a time.Duration", v.Type(), v)
	case isWhole && to == reflect.TypeFor[*big.Int]():
		result.Set(reflect.ValueOf(big.NewInt(whole)))
	case to.Kind() == reflect.Pointer && to.Elem().Kind() != reflect.Pointer:
		element, err := Scalar(v, to.Elem())
		if err != nil {
			return v, err
		}
		result.Set(element.Addr())
	case v.Kind() == to.Kind() && basicTypes[to.Kind()] != nil,
		v.Kind() == reflect.Int8 && to.Kind() == reflect.Uint8, // Java's byte is either
		isWhole && result.CanInt() && !result.OverflowInt(whole),
		isWhole && result.CanUint() && whole >= 0 && !result.OverflowUint(uint64(whole)),
		isWhole && result.CanFloat() && v.Convert(to).Convert(v.Type()).Equal(v),
		v.CanFloat() && result.CanFloat() && (v.Convert(to).Float() == v.Float() || math.IsNaN(v.Float())):
		result.Set(v.Convert(to))
	case v.Kind() == reflect.String || basicTypes[v.Kind()] == nil:
		return v, fmt.Errorf("cannot use a %v as Go's %v", v.Type(), to)
	default:
		return v, fmt.Errorf("cannot use %v %v as Go's %v", v.Type(), v, to)
	}
	return result, nil
}

// CheckNull says why a type cannot hold null, or returns nil.
func CheckNull(to reflect.Type) error {
	switch to.Kind() {
	case reflect.String:
		if BoundClass(to) != "" {
			return nil // no constant has an empty name
		}
		return ErrNull
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func:
		return nil
	}
	if IsHandle(to) {
		return nil
	}
	return fmt.Errorf("cannot use null as Go's %v", to)
}

// IsHandle reports whether typ is *troupe.Object, or has one to give.
func IsHandle(typ reflect.Type) bool {
	_, ok := typ.MethodByName("JavaObject")
	return ok
}

// PathError says where in a value a conversion has failed.
type PathError struct {
	Path string
	Err  error
}

func (e *PathError) Error() string { return fmt.Sprintf("at %s: %v", e.Path, e.Err) }

func (e *PathError) Unwrap() error { return e.Err }

// At adds a step, such as ".Name" or "[2]", to the front of an error's path.
func At(err error, step string) error {
	const longest = 200
	inner, ok := errors.AsType[*PathError](err)
	if !ok {
		return &PathError{step, err}
	}
	path := []rune(step + inner.Path)
	if len(path) > longest {
		path = append(path[:longest], '…')
	}
	return &PathError{string(path), inner.Err}
}
