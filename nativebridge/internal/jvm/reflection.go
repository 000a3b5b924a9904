package jvm

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) reflection() methods {
	return methods{
		"getCallerClass":      callerClass,
		"getClassAccessFlags": n.ask(func(c *model.Class) value { return accessFlags(c.Innermost()) }),
		"areNestMates": n.onClass(func(t *thread.Thread, c *model.Class, a args) (value, error) {
			mates, err := n.Classes.AreNestMates(t, c, n.Space.Mirrored(a.Ref(1)))
			return model.Bool(mates), err
		}),
	}
}

func callerClass(t *thread.Thread, _ args) (value, error) {
	f := t.Caller(t.Top())
	if f.Body == nil || !f.Method().Has(model.CallerSensitive) {
		return null, model.InternalError.With("CallerSensitive annotation expected at frame 1")
	}
	for f = t.Caller(f); f.Body != nil; f = t.Caller(f) {
		if !f.Method().OnlyForwards() {
			return mirror(f.Method().Class(), nil)
		}
	}
	return null, nil
}

func (n *Natives) executable() methods {
	return methods{
		"getTypeAnnotationBytes0": func(t *thread.Thread, a args) (value, error) {
			m := n.MethodOf(a.Ref(0))
			return n.bytes(t, m.Class().Annotations(m.File(), m.Member(), "RuntimeVisibleTypeAnnotations"))
		},
		"getParameters0": n.parameters,
	}
}

func (n *Natives) fieldTypeAnnotations(t *thread.Thread, a args) (value, error) {
	f := n.FieldOf(a.Ref(0))
	return n.bytes(t, f.Class().Annotations(f.File(), f.Member(), "RuntimeVisibleTypeAnnotations"))
}

func (n *Natives) parameters(t *thread.Thread, a args) (value, error) {
	const class = "java/lang/reflect/Parameter"
	m, executable := n.MethodOf(a.Ref(0)), t.Hold(a.Ref(0))
	file := m.File()
	parameters, ok := file.MethodParameters(m.Member())
	if !ok {
		return null, nil
	}
	for _, p := range parameters {
		if p.Name != 0 && file.Tag(p.Name) != classfile.TagUtf8 {
			return null, errWrongType
		}
	}
	b := n.Build(t)
	return b.Result(b.Array(class, len(parameters), func(i int) model.Handle {
		described := fields{"modifiers": value(parameters[i].Flags), "executable": executable, "index": value(i)}
		if name := parameters[i].Name; name != 0 {
			described["name"] = b.String(file.Utf8(name))
		}
		return b.Object(class, described)
	}))
}

var errMismatch = model.IllegalArgumentException.With("argument type mismatch")

// convert checks an object against a type, and unboxes it if that is primitive.
func (n *Natives) convert(object model.Ref, to *model.Class) (value, bool) {
	if to.Primitive != 0 {
		return n.Engine.Unbox(object, to.Primitive)
	}
	return object.Value(), object == model.Null || to.IsInstance(object)
}

// invoke is Method.invoke, for the few calls that method handles do not make.
func (n *Natives) invoke(t *thread.Thread, a args) (value, error) {
	m := n.MethodOf(a.Ref(0))
	if err := n.Classes.Initialize(t, m.Class()); err != nil {
		return null, err
	}
	var receiver []value
	if !m.IsStatic() {
		if a.Ref(1) == model.Null {
			return null, errNull
		}
		class := n.Space.ClassOf(a.Ref(1))
		if !class.IsSubtypeOf(m.Class()) {
			return null, model.IllegalArgumentException.With("object of type %s is not an instance of %s", class, m.Class())
		}
		var err error
		if m, err = classloader.Select(class, m); err != nil {
			return null, model.InvocationTargetException.New().CausedBy(n.Classes.Catch(t, err))
		}
		receiver = []value{a.Ref(1).Value()}
	}
	result, err := n.callReflectively(t, m, a.Ref(0), receiver, a.Ref(2))
	if err != nil {
		return null, err
	}
	return reference(n.Engine.Box(t, m.Result(), result))
}

func (n *Natives) newInstance(t *thread.Thread, a args) (value, error) {
	m := n.MethodOf(a.Ref(0))
	object, err := n.Engine.Allocate(t, m.Class())
	if err != nil {
		return null, err
	}
	held := t.Hold(object)
	_, err = n.callReflectively(t, m, a.Ref(0), []value{object.Value()}, a.Ref(1))
	return held.Value(), err
}

func (n *Natives) callReflectively(t *thread.Thread, m *model.Method, executable model.Ref, values []value, boxed model.Ref) (value, error) {
	types, given := n.Get(executable, "parameterTypes").Ref(), int32(0)
	if boxed != model.Null {
		given = boxed.Len()
	}
	if given != types.Len() {
		return null, model.IllegalArgumentException.With("wrong number of arguments: %d expected: %d", given, types.Len())
	}
	for i := range given {
		v, ok := n.convert(boxed.Element(i), n.Space.Mirrored(types.Element(i)))
		if !ok {
			return null, errMismatch
		}
		values = append(values, v)
	}
	result, err := n.Engine.Call(t, m, values...)
	if err != nil {
		return null, model.InvocationTargetException.New().CausedBy(n.Classes.Catch(t, err))
	}
	return result, nil
}
