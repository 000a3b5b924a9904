package troupe

import (
	"context"
	"math"
	"reflect"
)

// Void is the result of a typed call whose method is void, or whose result is not wanted.
type Void struct{}

// Func0 is [Func1] for a static method or a constructor that has no parameters.
func Func0[R any](ctx context.Context, vm *VM, class, method string) (func(context.Context) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (R, error) {
		return unpack[R](p.call(ctx, words{}))
	}, nil
}

// Func1 finds a method once, and returns a Go function that calls it. That function
// uses no reflection. With a context that cannot end, it allocates nothing for
// primitives, nor for arguments that are handles.
//
//	parse, err := troupe.Func1[string, int32](ctx, vm, "java.lang.Integer", "parseInt")
//	n, err := parse(ctx, "42")
//
// The types are those of the parameters and then of the result, and choose among
// overloads. If no static method fits, and the first is *Object, it is the receiver of
// an instance method. The method "<init>" is a constructor.
//
// A result of type *Object is a handle even for a string or an array.
// A null for a string is an [ErrNull]; *string and []*string take nulls.
func Func1[A, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A) (R, error) {
		return unpack[R](p.call(ctx, words{pack(a)}))
	}, nil
}

// Func2 is [Func1] for two arguments.
func Func2[A, B, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A, B) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A](), reflect.TypeFor[B]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A, b B) (R, error) {
		return unpack[R](p.call(ctx, words{pack(a), pack(b)}))
	}, nil
}

// Func3 is [Func1] for three arguments.
func Func3[A, B, C, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A, B, C) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A, b B, c C) (R, error) {
		return unpack[R](p.call(ctx, words{pack(a), pack(b), pack(c)}))
	}, nil
}

// Func4 is [Func1] for four arguments.
func Func4[A, B, C, D, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A, B, C, D) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C](), reflect.TypeFor[D]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A, b B, c C, d D) (R, error) {
		return unpack[R](p.call(ctx, words{pack(a), pack(b), pack(c), pack(d)}))
	}, nil
}

// prepared is a method that has been resolved for Go types.
type prepared interface {
	call(ctx context.Context, args words) (word, error)
}

func (vm *VM) prepare(ctx context.Context, class, method string, types ...reflect.Type) (prepared, error) {
	b, err := vm.backend()
	if err != nil {
		return nil, err
	}
	return b.prepare(ctx, class, method, types)
}

// word carries a value of any type past an interface, with no allocation for a
// primitive or a handle. An integer is sign-extended, and Go's int is a long.
type word struct {
	bits  uint64
	other any
}

type words [4]word

func pack[T any](value T) word {
	switch v := any(&value).(type) {
	case *bool:
		if *v {
			return word{bits: 1}
		}
		return word{}
	case *int8:
		return word{bits: uint64(*v)}
	case *byte:
		return word{bits: uint64(int8(*v))}
	case *uint16:
		return word{bits: uint64(*v)}
	case *int16:
		return word{bits: uint64(*v)}
	case *int32:
		return word{bits: uint64(*v)}
	case *int64:
		return word{bits: uint64(*v)}
	case *int:
		return word{bits: uint64(*v)}
	case *float32:
		return word{bits: uint64(math.Float32bits(*v))}
	case *float64:
		return word{bits: math.Float64bits(*v)}
	}
	return word{other: value}
}

func unpack[T any](w word, err error) (value T, _ error) {
	switch v := any(&value).(type) {
	case *bool:
		*v = byte(w.bits) != 0
	case *int8:
		*v = int8(w.bits)
	case *byte:
		*v = byte(w.bits)
	case *uint16:
		*v = uint16(w.bits)
	case *int16:
		*v = int16(w.bits)
	case *int32:
		*v = int32(w.bits)
	case *int64:
		*v = int64(w.bits)
	case *int:
		*v = int(w.bits)
	case *float32:
		*v = math.Float32frombits(uint32(w.bits))
	case *float64:
		*v = math.Float64frombits(w.bits)
	default:
		value, _ = w.other.(T) // it is nil, or the backend has made it a T
	}
	return value, err
}
