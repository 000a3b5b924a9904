package jni

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

func (e *Env) throw(args arguments) (model.Value, error) {
	if args.ref(1) == model.Null {
		return model.Int(statusError), nil
	}
	_ = e.t.Throw(args.ref(1))
	return statusOK, nil
}

func (e *Env) throwNew(args arguments) (model.Value, error) {
	vm, t, class, descriptor := e.b.vm, e.t, e.class(args, 1), "()V"
	if !class.IsSubtypeOf(t.Space.Known.Throwable) {
		return 0, model.ClassCastException.With("ThrowNew: %s is not a Throwable", class)
	}
	if args.addr(2) != 0 {
		descriptor = "(Ljava/lang/String;)V"
	}
	constructor := class.DeclaredMethod("<init>", descriptor)
	if constructor == nil {
		return 0, model.NoSuchMethodError.With("%s: method 'void <init>%s' not found", class, model.ExternalParameters(descriptor))
	}
	made, err := vm.Engine.Allocate(t, class)
	if err != nil {
		return 0, err
	}
	exception := t.Hold(made)
	values := []model.Value{exception.Value()}
	if args.addr(2) != 0 {
		message, err := vm.Heap.NewString(t, args.text(2))
		if err != nil {
			return 0, err
		}
		values = []model.Value{exception.Value(), message.Value()}
	}
	if _, err := vm.Engine.Call(t, constructor, values...); err != nil {
		return 0, err
	}
	_ = t.Throw(exception.Get())
	return statusOK, nil
}

func (e *Env) exceptionOccurred(arguments) (model.Value, error) { return e.t.Pending().Value(), nil }

func (e *Env) exceptionCheck(arguments) (model.Value, error) {
	return model.Bool(e.t.Pending() != model.Null), nil
}

func (e *Env) exceptionClear(arguments) (model.Value, error) {
	e.t.Catch()
	return 0, nil
}

func (e *Env) exceptionDescribe(arguments) (model.Value, error) {
	vm, t := e.b.vm, e.t
	if t.Pending() == model.Null {
		return 0, nil
	}
	known := &t.Space.Known
	name := vm.Heap.Text(known.NameOfThread(t.Object()))
	fmt.Fprintf(vm.Stderr, "Exception in thread \"%s\" ", mutf8.ToGo(name))
	if _, err := vm.Engine.CallVirtual(t, known.Throwable.Method("printStackTrace", "()V"), t.Catch().Value()); err != nil {
		t.Catch()
		fmt.Fprintln(vm.Stderr, ". Its stack trace could not be printed.")
	}
	return 0, nil
}

func (e *Env) fatalError(args arguments) (model.Value, error) {
	e.fatal("%s", args.text(1))
	return 0, nil
}
