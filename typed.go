package troupe

import (
	"context"
	"reflect"

	"github.com/troupe-vm/troupe/internal/embed/api"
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
		return api.Unpack[R](p.Call(ctx, api.Words{}))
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
		return api.Unpack[R](p.Call(ctx, api.Words{First: [4]api.Word{api.Pack(a)}}))
	}, nil
}

// Func2 is [Func1] for two arguments.
func Func2[A, B, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A, B) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A](), reflect.TypeFor[B]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A, b B) (R, error) {
		return api.Unpack[R](p.Call(ctx, api.Words{First: [4]api.Word{api.Pack(a), api.Pack(b)}}))
	}, nil
}

// Func3 is [Func1] for three arguments.
func Func3[A, B, C, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A, B, C) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A, b B, c C) (R, error) {
		return api.Unpack[R](p.Call(ctx, api.Words{First: [4]api.Word{api.Pack(a), api.Pack(b), api.Pack(c)}}))
	}, nil
}

// Func4 is [Func1] for four arguments.
func Func4[A, B, C, D, R any](ctx context.Context, vm *VM, class, method string) (func(context.Context, A, B, C, D) (R, error), error) {
	p, err := vm.prepare(ctx, class, method, reflect.TypeFor[R](), reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C](), reflect.TypeFor[D]())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, a A, b B, c C, d D) (R, error) {
		return api.Unpack[R](p.Call(ctx, api.Words{First: [4]api.Word{api.Pack(a), api.Pack(b), api.Pack(c), api.Pack(d)}}))
	}, nil
}

func init() { api.VMOf = func(vm any) *api.VM { return &vm.(*VM).ref } }

// As lets errors.As find an exception by the type that troupe-bind has generated for its class, or for a superclass.
func (e *Exception) As(target any) bool {
	variable := reflect.ValueOf(target)
	if variable.Kind() != reflect.Pointer || variable.IsNil() || e.Throwable() == nil {
		return false
	}
	typ := variable.Type().Elem()
	if class := api.BoundClass(typ); typ.Kind() != reflect.Pointer || class == "" || !e.InstanceOf(class) {
		return false
	}
	e.source.Object.SetThrown(e)
	variable.Elem().Set(reflect.ValueOf(e.Throwable()).Convert(typ))
	return true
}

func (vm *VM) prepare(ctx context.Context, class, method string, result reflect.Type, parameters ...reflect.Type) (api.Prepared, error) {
	b, err := vm.ref.Backend()
	if err != nil {
		return nil, err
	}
	if result == reflect.TypeFor[Void]() {
		result = nil
	}
	return b.Prepare(ctx, class, method, result, parameters)
}
