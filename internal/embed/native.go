package embed

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// bind returns the Go function behind a native method, or nil.
func (b *backend) bind(_ *thread.Thread, m *model.Method) (thread.Native, error) {
	if s := b.shims.of(m.Class()); s != nil {
		return s.native(m), nil
	}
	var mismatch error
	for _, native := range slices.Backward(b.natives) {
		if !matches(native.Method, m) || mutf8.FromGo(native.Class) != m.Class().String() {
			continue
		}
		f, err := b.fit(native.Function, m)
		if err == nil {
			return func(t *thread.Thread, args thread.Args) (model.Value, error) { return b.callHost(t, f, 0, args) }, nil
		}
		mismatch = model.UnsatisfiedLinkError.With("%s", mutf8.FromGo(err.Error()))
	}
	return nil, mismatch
}

// hostFunction is a Go function that fits a Java method.
type hostFunction struct {
	function      reflect.Value
	method        *model.Method
	takesContext  bool
	takesReceiver bool
	kinds         []layout.Kind // of the method's parameters
	returnsError  bool
}

func checkFunction(function any) error {
	if f := reflect.ValueOf(function); f.Kind() != reflect.Func || f.IsNil() {
		return fmt.Errorf("want a function, and have %T", function)
	}
	return nil
}

func (b *backend) fit(function any, m *model.Method) (*hostFunction, error) {
	if err := checkFunction(function); err != nil {
		return nil, err
	}
	return b.fitValue(reflect.ValueOf(function), m)
}

func (b *backend) fitValue(function reflect.Value, m *model.Method) (*hostFunction, error) {
	f := &hostFunction{function: function, method: m}
	in, out := slices.Collect(f.function.Type().Ins()), slices.Collect(f.function.Type().Outs())
	parameters := slices.Collect(classfile.Parameters(m.Descriptor()))
	f.takesContext = len(in) > 0 && in[0] == contextType
	if f.takesContext {
		in = in[1:]
	}
	f.takesReceiver = !m.IsStatic() && len(in) == len(parameters)+1 && in[0] == b.objectType
	if f.takesReceiver {
		in = in[1:]
	}
	f.returnsError = len(out) > 0 && out[len(out)-1] == errorType
	if f.returnsError {
		out = out[:len(out)-1]
	}
	if !slices.EqualFunc(in, parameters, b.canReceive) || len(out) > 1 || (len(out) == 0) != (m.Result() == layout.Void) {
		return nil, fmt.Errorf("a Go %v does not fit %s", f.function.Type(), gohost.GoString(m.External()))
	}
	for _, parameter := range parameters {
		f.kinds = append(f.kinds, layout.KindOf(parameter))
	}
	return f, nil
}

// callHost calls f for a native method. peerID is that of the receiver, or 0 for a function of WithNative.
func (b *backend) callHost(t *thread.Thread, f *hostFunction, peerID int32, args thread.Args) (model.Value, error) {
	in, err := b.hostArguments(t, f, args)
	if errors.Is(err, api.ErrNull) {
		return 0, b.throw(t, b.failureOf(fmt.Errorf("an argument of %s: %w", gohost.GoString(f.method.External()), err)), goNullPointerException)
	} else if err != nil {
		return 0, asCastFailure(err, "an argument of", f.method)
	}
	b.trimHandles(t)
	var result any
	if failure := b.runHost(t, func(ctx context.Context, call *gohost.Call) error {
		if call != nil && !call.Callbacks[peerID] {
			call = nil
		}
		return call.Use(false, func() (err error) {
			result, err = f.call(ctx, in)
			return err
		})
	}); failure != nil {
		return 0, b.throw(t, failure, goException)
	}
	if f.method.Result() == layout.Void {
		return 0, nil
	}
	declared, err := b.Classes.LoadType(t, f.method.Class().Loader(), classfile.Result(f.method.Descriptor()))
	if err != nil {
		return 0, err
	}
	value, err := b.toJavaAs(t, result, resultType(f.method, declared))
	if err != nil {
		return 0, asCastFailure(err, "the result of", f.method)
	}
	return value.get(), nil
}

func (f *hostFunction) call(ctx context.Context, in []reflect.Value) (result any, err error) {
	if f.takesContext {
		in[0] = reflect.ValueOf(ctx)
	}
	call := f.function.Call
	if f.function.Type().IsVariadic() {
		call = f.function.CallSlice
	}
	out := call(in)
	if f.returnsError {
		err, _ = out[len(out)-1].Interface().(error)
	}
	if f.method.Result() != layout.Void {
		result = out[0].Interface()
	}
	return result, err
}

// hostArguments converts a native method's arguments. If f takes a context, it leaves the first empty.
func (b *backend) hostArguments(t *thread.Thread, f *hostFunction, args thread.Args) ([]reflect.Value, error) {
	typ := f.function.Type()
	in := make([]reflect.Value, 0, typ.NumIn())
	if f.takesContext {
		in = append(in, reflect.Value{})
	}
	slot, kinds := 0, f.kinds
	if f.takesReceiver {
		kinds = append([]layout.Kind{layout.Ref}, kinds...)
	} else if !f.method.IsStatic() {
		slot++
	}
	converter := goConverter{backend: b, t: t}
	for _, kind := range kinds {
		to := typ.In(len(in))
		arg, err := converter.convert(args.Value(slot, kind), kind, to)
		if err != nil {
			return nil, err
		} else if !arg.IsValid() {
			arg = reflect.Zero(to)
		}
		in, slot = append(in, arg), slot+kind.Slots()
	}
	return in, nil
}

func asCastFailure(err error, what string, m *model.Method) error {
	if isThrown(err) {
		return err
	}
	return model.ClassCastException.With("%s %s: %s", what, m.External(), mutf8.FromGo(err.Error()))
}

// runHost runs the host's code for Java, and turns a panic or a Goexit into an error.
func (b *backend) runHost(t *thread.Thread, code func(context.Context, *gohost.Call) error) (failure *goFailure) {
	if err := b.host.Callback(t, func(ctx context.Context, call *gohost.Call) { failure = b.failureOf(code(ctx, call)) }); err != nil {
		t.Blocking(func() { failure = b.failureOf(err) })
	}
	return failure
}
