//go:build linux && amd64

package troupe

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// bind returns the Go function behind a native method, or nil.
func (g *guest) bind(_ *thread.Thread, m *model.Method) (thread.Native, error) {
	if s := g.shims.of(m.Class); s != nil {
		return s.native(m), nil
	}
	var misfit error
	for _, b := range slices.Backward(g.natives) {
		if !matches(b.method, m) || mutf8.FromGo(b.class) != m.Class.String() {
			continue
		}
		f, err := fit(b.function, m)
		if err == nil {
			return func(t *thread.Thread, args thread.Args) (model.Value, error) { return g.callHost(t, f, 0, args) }, nil
		}
		misfit = model.UnsatisfiedLinkError.With("%s", mutf8.FromGo(err.Error()))
	}
	return nil, misfit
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

func fit(function any, m *model.Method) (*hostFunction, error) {
	if err := checkFunction(function); err != nil {
		return nil, err
	}
	f := &hostFunction{function: reflect.ValueOf(function), method: m}
	in, out := slices.Collect(f.function.Type().Ins()), slices.Collect(f.function.Type().Outs())
	parameters := slices.Collect(classfile.Parameters(m.Descriptor))
	if f.takesContext = len(in) > 0 && in[0] == reflect.TypeFor[context.Context](); f.takesContext {
		in = in[1:]
	}
	if f.takesReceiver = !m.IsStatic() && len(in) == len(parameters)+1 && in[0] == objectType; f.takesReceiver {
		in = in[1:]
	}
	if f.returnsError = len(out) > 0 && out[len(out)-1] == reflect.TypeFor[error](); f.returnsError {
		out = out[:len(out)-1]
	}
	if !slices.EqualFunc(in, parameters, canReceive) || len(out) > 1 || (len(out) == 0) != (m.Result() == layout.Void) {
		return nil, fmt.Errorf("a Go %v does not fit %s", f.function.Type(), boot.HostText(m.External()))
	}
	for _, parameter := range parameters {
		f.kinds = append(f.kinds, layout.KindOf(parameter))
	}
	return f, nil
}

// callHost takes the number of the receiver's Go side, or 0 for a function of WithNative.
func (g *guest) callHost(t *thread.Thread, f *hostFunction, peerID int32, args thread.Args) (model.Value, error) {
	in, err := g.hostArguments(f, args)
	if errors.Is(err, ErrNull) {
		return 0, g.throw(t, failureOf(fmt.Errorf("an argument of %s: %w", boot.HostText(f.method.External()), err)), goNullPointerException)
	} else if err != nil {
		return 0, asCastFailure(err, "an argument of", f.method)
	}
	g.trimHandles(t)
	var result any
	if failure := g.runHost(t, func(ctx context.Context, call *boot.Call) error {
		if call != nil && !call.Callbacks[peerID] {
			call = nil
		}
		return call.Use(false, func() (err error) {
			result, err = f.call(ctx, in)
			return err
		})
	}); failure != nil {
		return 0, g.throw(t, failure, goException)
	}
	if f.method.Result() == layout.Void {
		return 0, nil
	}
	declared, err := g.Classes.LoadType(t, f.method.Class.Loader, classfile.Result(f.method.Descriptor))
	if err != nil {
		return 0, err
	}
	value, err := g.toJava(t, result, declared, 0)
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

// hostArguments leaves the first empty if that is for the context.
func (g *guest) hostArguments(f *hostFunction, args thread.Args) ([]reflect.Value, error) {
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
	for _, kind := range kinds {
		to := typ.In(len(in))
		arg, err := g.convert(args.Value(slot, kind), kind, to, nil)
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

// runHost runs the host's code for Java, and takes a panic or a Goexit for an error.
func (g *guest) runHost(t *thread.Thread, code func(context.Context, *boot.Call) error) (failure *goFailure) {
	if err := g.machine.Callback(t, func(ctx context.Context, call *boot.Call) { failure = failureOf(code(ctx, call)) }); err != nil {
		t.Blocking(func() { failure = failureOf(err) })
	}
	return failure
}
