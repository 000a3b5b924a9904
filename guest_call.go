//go:build linux && amd64

package troupe

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

const constructor = "<init>"

func (g *guest) perform(t *thread.Thread, r request, p passed) (any, error) {
	if r.action == replaceClasses {
		return nil, g.replaceClasses(t, r.args)
	}
	if r.action == copyIn {
		value, err := g.toJava(t, r.args[0], g.Space.Known.Object, 0)
		if err != nil {
			return nil, misuse(err)
		}
		return g.newObject(value.held.Get())
	}
	if r.action == construct {
		class, descriptor := splitDescriptor(r.class)
		r.class, r.member = class, constructor+descriptor
	}
	class, target, err := g.subject(t, r)
	if err != nil {
		return nil, err
	}
	switch r.action {
	case getField, setField:
		return g.accessField(t, class, target, r, p)
	case runMain:
		return nil, g.runMain(t, class, r.args[0])
	case implement:
		return g.implement(t, class, r.methods)
	case copyOut:
		return g.toAny(target.Value(), layout.Ref)
	}
	return g.call(t, class, target, r, p)
}

// toAny converts the result of a request.
func (g *guest) toAny(value model.Value, kind layout.Kind) (any, error) {
	result, err := g.toGo(value, kind, anyType)
	if err != nil {
		return nil, misuse(err)
	}
	return result, nil
}

// subject returns the class that a request is about, and the object if there is one.
func (g *guest) subject(t *thread.Thread, r request) (*model.Class, model.Handle, error) {
	if r.target == nil {
		class, err := g.findClass(t, r.class)
		return class, 0, err
	}
	target, err := g.hold(t, r.target)
	if err != nil {
		return nil, 0, misuse(err)
	}
	return g.Space.ClassOf(target.Get()), target, nil
}

// misuse marks an error as the package's, unless it is an exception.
func misuse(err error) error { return about(err, "troupe") }

// about says what an error concerns, unless it is an exception.
func about(err error, format string, args ...any) error {
	if isThrown(err) {
		return err
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

func (g *guest) call(t *thread.Thread, class *model.Class, target model.Handle, r request, p passed) (any, error) {
	types := make([]overload.Argument, len(r.args))
	for i, arg := range r.args {
		var err error
		if types[i], err = g.typeOfValue(t, arg); err != nil {
			return nil, about(err, "troupe: argument %d of %s.%s", i+1, g.info(class).name(), r.member)
		}
	}
	family, err := g.family(t, class, r.member, target != 0)
	if err != nil {
		return nil, err
	}
	c, spread, err := family.choose(types)
	if err != nil {
		return nil, err
	}
	args := make([]javaValue, 0, len(c.Parameters))
	for i, parameter := range c.Parameters {
		var arg any
		if spread && i == len(c.Parameters)-1 {
			arg = append([]any{}, r.args[i:]...)
		} else {
			arg = r.args[i]
		}
		value, err := g.toJava(t, arg, parameter, 0)
		if err != nil {
			return nil, family.refuse(types, i, err)
		}
		args = append(args, value)
	}
	for i, arg := range r.args {
		if err := g.pass(t, p, i, arg, objectAt(args, i, c, spread)); err != nil {
			return nil, err
		}
	}
	if p.handedOff {
		g.tieToCall(t, r.target, target.Get())
	}
	if r.starting != nil {
		r.starting()
	}
	result, kind, err := g.invoke(t, c.Method, target, args)
	err = cmp.Or(err, g.findChanges(p.slices))
	switch {
	case err != nil:
		return nil, err
	case c.Method.IsConstructor():
		return g.newObject(result.Ref())
	}
	return g.toAny(result, kind)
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
func (g *guest) invoke(t *thread.Thread, m *model.Method, receiver model.Handle, args []javaValue) (model.Value, layout.Kind, error) {
	var buffer [len(words{}) + 1]model.Value
	values := buffer[:0]
	switch {
	case m.IsStatic():
		if err := g.Classes.Initialize(t, m.Class); err != nil {
			return 0, 0, err
		}
	case m.IsConstructor():
		var err error
		if receiver, err = g.allocate(t, m.Class); err != nil {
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
		result, err := g.Engine.CallVirtual(t, m, values...)
		return result, m.Result(), err
	}
	result, err := g.Engine.Call(t, m, values...)
	if m.IsConstructor() {
		return receiver.Value(), layout.Ref, err
	}
	return result, m.Result(), err
}

func (g *guest) allocate(t *thread.Thread, class *model.Class) (model.Handle, error) {
	object, err := g.Engine.Allocate(t, class)
	return t.Hold(object), err
}

func (g *guest) accessField(t *thread.Thread, class *model.Class, target model.Handle, r request, p passed) (any, error) {
	if class.IsArray() && target != 0 && r.member == "length" {
		if r.action == setField {
			return nil, errors.New("troupe: an array's length is final")
		}
		return target.Get().Len(), nil
	}
	f, err := g.findField(class, r.member, target == 0)
	if err != nil {
		return nil, err
	}
	if f.IsStatic() {
		if err := g.Classes.Initialize(t, f.Class); err != nil {
			return nil, err
		}
	}
	if r.action == getField {
		return g.toAny(f.Get(target.Get()), f.Kind())
	}
	name := g.info(f.Class).name() + "." + r.member
	if f.Is(classfile.AccFinal) {
		return nil, fmt.Errorf("troupe: the field %s is final", name)
	}
	declared, err := g.Classes.LoadType(t, f.Class.Loader, f.Descriptor)
	if err != nil {
		return nil, err
	}
	value, err := g.toJava(t, r.args[0], declared, 0)
	if err != nil {
		return nil, about(err, "troupe: the field %s", name)
	}
	if p.handedOff {
		g.tieToCall(t, r.args[0], value.held.Get())
	}
	f.Set(target.Get(), value.get())
	mem.Fence() // it may be volatile
	return nil, nil
}

func (g *guest) findField(class *model.Class, name string, static bool) (*model.Field, error) {
	var others []string
	wanted, reachable := mutf8.FromGo(name), false
	for _, holder := range overload.Supertypes(class) {
		reachable = reachable && !holder.IsInterface() || overload.CanName(g.machine.Caller(), holder)
		for _, f := range holder.Fields {
			switch {
			case !f.Is(classfile.AccPublic) || static && !f.IsStatic() || !reachable && !static:
			case f.Name == wanted:
				return f, nil
			default:
				others = append(others, boot.HostText(f.Name))
			}
		}
	}
	kind := "public field"
	if static {
		kind = "public static field"
	}
	return nil, fmt.Errorf("troupe: %s has no %s %s; it has: [%s]", g.info(class).name(), kind, name, strings.Join(others, ", "))
}

// runMain follows JLS 12.1.4.
func (g *guest) runMain(t *thread.Thread, class *model.Class, args any) error {
	if err := g.Classes.Initialize(t, class); err != nil {
		return err
	}
	usable := func(m *model.Method) bool { return m != nil && !m.Is(classfile.AccPrivate) }
	var values []javaValue
	main := classloader.FindMethod(class, "main", "([Ljava/lang/String;)V")
	if usable(main) {
		array, err := g.classOfType(t, reflect.TypeOf(args))
		if err != nil {
			return err
		}
		words, err := g.toJava(t, args, array, 0)
		if err != nil {
			return err
		}
		values = append(values, words)
	} else if main = classloader.FindMethod(class, "main", "()V"); !usable(main) {
		return fmt.Errorf("troupe: %s has no main method", g.info(class).name())
	}
	var receiver model.Handle
	if !main.IsStatic() {
		create := class.DeclaredMethod(constructor, "()V")
		if !usable(create) {
			return fmt.Errorf("troupe: %s has no constructor for its main method to use", g.info(class).name())
		}
		instance, _, err := g.invoke(t, create, 0, nil)
		if err != nil {
			return err
		}
		receiver = t.Hold(instance.Ref())
	}
	_, _, err := g.invoke(t, main, receiver, values)
	return err
}
