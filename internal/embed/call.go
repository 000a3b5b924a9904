package embed

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

const constructor = "<init>"

// perform carries out a request on a thread of the pool.
func (b *backend) perform(t *thread.Thread, r api.Request, p arguments) (any, error) {
	if r.Action == api.Redefine {
		return nil, b.replaceClasses(t, r.ClassFiles)
	}
	if r.Action == api.CopyIn {
		value, err := b.toJava(t, r.Args[0], b.Space.Known.Object)
		if err != nil {
			return nil, usageError(err)
		}
		return b.newObject(t, value.held.Get())
	}
	if r.Action == api.Construct {
		class, descriptor := splitDescriptor(r.Class)
		r.Class, r.Member = class, constructor+descriptor
	}
	class, target, err := b.resolveTarget(t, r)
	if err != nil {
		return nil, err
	}
	switch r.Action {
	case api.GetField, api.SetField:
		return b.accessField(t, class, target, r, p)
	case api.RunMain:
		return nil, b.runMain(t, class, r.Args[0])
	case api.Implement:
		return b.implement(t, class, r.Methods)
	case api.CopyOut:
		return b.toResult(t, target.Value(), layout.Ref, r.Result)
	case api.CopyElements:
		return b.toGo(t, target.Value(), layout.Ref, reflect.TypeFor[[]any]())
	case api.NextElement:
		return b.nextElement(t, target)
	}
	return b.call(t, class, target, r, p)
}

// toResult converts the result of a request, which may have asked for a type.
func (b *backend) toResult(t *thread.Thread, value model.Value, kind layout.Kind, wanted reflect.Type) (any, error) {
	c := goConverter{backend: b, t: t, eager: wanted != nil}
	if wanted == nil {
		wanted = anyType
	}
	result, err := c.toAny(value, kind, wanted)
	if err != nil {
		return nil, usageError(err)
	}
	return result, nil
}

// resolveTarget returns the class that a request is about, and the object if there is one.
func (b *backend) resolveTarget(t *thread.Thread, r api.Request) (*model.Class, model.Handle, error) {
	if r.Target == nil {
		class, err := b.findClass(t, r.Class)
		return class, 0, err
	}
	target, err := b.hold(t, r.Target)
	if err != nil {
		return nil, 0, usageError(err)
	}
	return b.Space.ClassOf(target.Get()), target, nil
}

// usageError prefixes an error with the name of the public package, unless it is a Java exception.
func usageError(err error) error { return annotate(err, "troupe") }

// annotate says what an error concerns, unless it is a Java exception.
func annotate(err error, format string, args ...any) error {
	if isThrown(err) {
		return err
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

func (b *backend) call(t *thread.Thread, class *model.Class, target model.Handle, r api.Request, p arguments) (any, error) {
	types := make([]overload.Argument, len(r.Args))
	for i, arg := range r.Args {
		var err error
		if types[i], err = b.typeOfValue(t, arg); err != nil {
			return nil, annotate(err, "troupe: argument %d of %s.%s", i+1, b.info(class).name(), r.Member)
		}
	}
	overloads, err := b.listedOverloads(t, class, r.Member, target != 0, r.Listed)
	if err != nil {
		return nil, err
	}
	c, spread, err := overloads.choose(types)
	if err != nil {
		return nil, err
	}
	args := make([]javaValue, 0, len(c.Parameters))
	for i, parameter := range c.Parameters {
		var arg any
		if spread && i == len(c.Parameters)-1 {
			arg = append([]any{}, r.Args[i:]...)
		} else {
			arg = r.Args[i]
		}
		value, err := b.toJavaAs(t, arg, parameterType(c.Method, i, parameter))
		if err != nil {
			return nil, overloads.refuse(types, i, err)
		}
		args = append(args, value)
	}
	for i, arg := range r.Args {
		if err := b.pass(t, p, i, arg, objectAt(args, i, c, spread)); err != nil {
			return nil, err
		}
	}
	if p.handedOff {
		b.tieToCall(t, b.public.Object(r.Target), target.Get())
	}
	if r.Starting != nil {
		if err := r.Starting(); err != nil {
			return nil, err
		}
		defer r.Ended()
	}
	result, kind, err := b.invokeWatching(t, c.Method, target, args, p.slices)
	switch {
	case err != nil:
		return nil, err
	case c.Method.IsConstructor():
		return b.newObject(t, result.Ref())
	}
	return b.toResult(t, result, kind, r.Result)
}

// objectAt returns what the host's argument at index has become, or null for a primitive.
func objectAt(args []javaValue, index int, c *overload.Candidate, spread bool) model.Ref {
	switch last := len(args) - 1; {
	case !spread || index < last:
		return args[index].held.Get()
	case c.Parameter(index, spread).Primitive == 0:
		return args[last].held.Get().Element(int32(index - last))
	}
	return model.Null
}

// invoke does what the bytecode for a call of m would.
func (b *backend) invoke(t *thread.Thread, m *model.Method, receiver model.Handle, args []javaValue) (model.Value, layout.Kind, error) {
	var buffer [api.StackWords]model.Value
	values := buffer[:0]
	switch {
	case m.IsStatic():
		if err := b.Classes.Initialize(t, m.Class()); err != nil {
			return 0, 0, err
		}
	case m.IsConstructor():
		var err error
		if receiver, err = b.allocate(t, m.Class()); err != nil {
			return 0, 0, err
		}
		fallthrough
	default:
		values = append(values, receiver.Value())
	}
	for _, arg := range args {
		values = append(values, arg.get())
	}
	if !m.IsStatic() && !m.IsConstructor() {
		var err error
		if m, err = b.Engine.Select(m, receiver.Get()); err != nil {
			return 0, 0, err
		}
	}
	result, kind, err := b.Engine.CallForKind(t, m, values)
	if m.IsConstructor() {
		return receiver.Value(), layout.Ref, err
	}
	return result, kind, err
}

func (b *backend) allocate(t *thread.Thread, class *model.Class) (model.Handle, error) {
	object, err := b.Engine.Allocate(t, class)
	return t.Hold(object), err
}

func (b *backend) accessField(t *thread.Thread, class *model.Class, target model.Handle, r api.Request, p arguments) (any, error) {
	if class.IsArray() && target != 0 && r.Member == "length" {
		if r.Action == api.SetField {
			return nil, errors.New("troupe: an array's length is final")
		}
		return target.Get().Len(), nil
	}
	f, err := b.findField(class, r.Member, target == 0)
	if err != nil {
		return nil, err
	}
	if f.IsStatic() {
		if err := b.Classes.Initialize(t, f.Class()); err != nil {
			return nil, err
		}
	}
	if r.Action == api.GetField {
		return b.toResult(t, f.Get(target.Get()), f.Kind(), nil)
	}
	name := b.info(f.Class()).name() + "." + r.Member
	if f.Is(classfile.AccFinal) {
		return nil, fmt.Errorf("troupe: the field %s is final", name)
	}
	declared, err := b.Classes.LoadType(t, f.Class().Loader(), f.Descriptor())
	if err != nil {
		return nil, err
	}
	value, err := b.toJavaAs(t, r.Args[0], fieldType(f, declared))
	if err != nil {
		return nil, annotate(err, "troupe: the field %s", name)
	}
	if p.handedOff {
		b.tieToCall(t, r.Args[0], value.held.Get())
	}
	f.Set(target.Get(), value.get())
	mem.Fence() // it may be volatile
	return nil, nil
}

func (b *backend) findField(class *model.Class, name string, static bool) (*model.Field, error) {
	var others []string
	wanted, reachable := mutf8.FromGo(name), false
	for _, holder := range overload.Supertypes(class) {
		reachable = reachable && !holder.IsInterface() || overload.CanName(b.host.Caller(), holder)
		for f := range holder.Fields.All {
			switch {
			case !f.Is(classfile.AccPublic) || static && !f.IsStatic() || !reachable && !static:
			case f.Name() == wanted:
				return f, nil
			default:
				others = append(others, gohost.GoString(f.Name()))
			}
		}
	}
	kind := "public field"
	if static {
		kind = "public static field"
	}
	return nil, fmt.Errorf("troupe: %s has no %s %s; it has: [%s]", b.info(class).name(), kind, name, strings.Join(others, ", "))
}

// runMain follows JLS 12.1.4.
func (b *backend) runMain(t *thread.Thread, class *model.Class, args any) error {
	if err := b.Classes.Initialize(t, class); err != nil {
		return err
	}
	usable := func(m *model.Method) bool { return m != nil && !m.Is(classfile.AccPrivate) }
	var values []javaValue
	main := classloader.FindMethod(class, "main", "([Ljava/lang/String;)V")
	if usable(main) {
		array, err := b.classOfType(t, reflect.TypeOf(args))
		if err != nil {
			return err
		}
		words, err := b.toJava(t, args, array)
		if err != nil {
			return err
		}
		values = append(values, words)
	} else if main = classloader.FindMethod(class, "main", "()V"); !usable(main) {
		return fmt.Errorf("troupe: %s has no main method", b.info(class).name())
	}
	var receiver model.Handle
	if !main.IsStatic() {
		create := class.DeclaredMethod(constructor, "()V")
		if !usable(create) {
			return fmt.Errorf("troupe: %s has no constructor for its main method to use", b.info(class).name())
		}
		instance, _, err := b.invoke(t, create, 0, nil)
		if err != nil {
			return err
		}
		receiver = t.Hold(instance.Ref())
	}
	_, _, err := b.invoke(t, main, receiver, values)
	return err
}
