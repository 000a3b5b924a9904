package jni

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// nativeLibraries is the class whose native method calls JNI_OnLoad.
const nativeLibraries = "jdk/internal/loader/NativeLibraries"

// initialize accepts arrays and primitive types too.
func (e *Env) initialize(c *model.Class) error {
	if c.File() == nil {
		return nil
	}
	return e.b.vm.Classes.Initialize(e.t, c)
}

func (e *Env) bootClass(name string) (*model.Class, error) {
	classes := e.b.vm.Classes
	return classes.Load(e.t, classes.Boot, name)
}

func (e *Env) defineClass(args arguments) (model.Value, error) {
	classes := e.b.vm.Classes
	loader, err := classes.LoaderOf(args.ref(2))
	if err != nil {
		return 0, err
	}
	image := args.addr(3).Bytes(int(max(args.int(4), 0)))
	c, err := classes.Define(e.t, classloader.Definition{Loader: loader, Name: args.text(1), Bytes: image})
	if err != nil {
		return 0, err
	}
	return c.Mirror().Value(), nil
}

func (e *Env) findClass(args arguments) (model.Value, error) {
	if args.addr(1) == 0 {
		return 0, model.NoClassDefFoundError.With("No class name given")
	}
	loader, err := e.callersLoader()
	if err != nil {
		return 0, err
	}
	name := args.text(1)
	if err := classloader.CheckNameLength(name, model.NoClassDefFoundError); err != nil {
		return 0, err
	}
	if e.checker != nil && !mutf8.Valid(name, false) {
		e.checker.fail("JNI class name is not a valid UTF8 string: %q", name)
	}
	if n := len(name); n > 2 && name[0] == 'L' && name[n-1] == ';' { // HotSpot takes a descriptor too
		name = name[1 : n-1]
	}
	c, err := e.b.vm.Classes.Load(e.t, loader, name)
	if err == nil {
		err = e.initialize(c)
	}
	if err != nil {
		return 0, err
	}
	return c.Mirror().Value(), nil
}

// callersLoader is the loader that FindClass asks: that of the native method, or
// in JNI_OnLoad that of the class which loads the library.
func (e *Env) callersLoader() (*model.Loader, error) {
	classes := e.b.vm.Classes
	for f := range e.t.Frames() {
		if f.Method().Has(model.LambdaForm) {
			continue
		}
		caller := f.Method().Class()
		if caller.Name() != nativeLibraries || !caller.Loader().IsBoot() {
			return caller.Loader(), nil
		}
		from, err := e.b.vm.Engine.Call(e.t, caller.Method("getFromClass", "()Ljava/lang/Class;"))
		if err != nil {
			return nil, err
		}
		if from.Ref() != model.Null {
			return e.t.Space.Mirrored(from.Ref()).Loader(), nil
		}
		break
	}
	return classes.SystemLoader(), nil
}

func (e *Env) fromReflectedMethod(args arguments) (model.Value, error) {
	m := e.b.vm.MethodOf(args.ref(1))
	if err := e.initialize(m.Class()); err != nil {
		return 0, err
	}
	return e.b.ids.forMethod(m)
}

func (e *Env) fromReflectedField(args arguments) (model.Value, error) {
	f := e.b.vm.FieldOf(args.ref(1))
	return e.b.ids.forField(f), e.initialize(f.Class())
}

func (e *Env) toReflectedMethod(args arguments) (model.Value, error) {
	executable, err := e.b.vm.ReflectMethod(e.t, e.method(args, 2))
	return executable.Value(), err
}

func (e *Env) toReflectedField(args arguments) (model.Value, error) {
	field, err := e.b.vm.ReflectField(e.t, e.b.ids.field(fieldID(args.Arg(2))))
	return field.Value(), err
}

func (e *Env) getSuperclass(args arguments) (model.Value, error) {
	if c := e.class(args, 1); c.Super() != nil && !c.IsInterface() {
		return c.Super().Mirror().Value(), nil
	}
	return 0, nil
}

func (e *Env) isAssignableFrom(args arguments) (model.Value, error) {
	sub, super := e.class(args, 1), e.class(args, 2)
	return model.Bool(sub == super || sub.Primitive == 0 && super.Primitive == 0 && sub.IsSubtypeOf(super)), nil
}

func (e *Env) getObjectClass(args arguments) (model.Value, error) {
	return e.t.Widen(args.ref(1).ClassMetadata().Mirror).Value(), nil
}

func (e *Env) isInstanceOf(args arguments) (model.Value, error) {
	object := args.ref(1)
	return model.Bool(object == model.Null || e.class(args, 2).IsInstance(object)), nil
}

func (e *Env) getModule(args arguments) (model.Value, error) {
	mirror, class := args.ref(1), e.t.Space.Known.Class
	switch {
	case mirror == model.Null:
		return 0, model.NullPointerException.With("class is null")
	case !class.IsInstance(mirror):
		return 0, model.IllegalArgumentException.With("Invalid class")
	}
	return class.Field("module").Get(mirror), nil
}

func (e *Env) isVirtualThread(args arguments) (model.Value, error) {
	virtual, err := e.bootClass("java/lang/BaseVirtualThread")
	return model.Bool(err == nil && virtual.IsInstance(args.ref(1))), err
}
