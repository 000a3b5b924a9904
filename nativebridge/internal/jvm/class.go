package jvm

import (
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// onClass wraps f as a native method. F gets the class whose mirror is argument 0.
func (n *Natives) onClass(f func(t *thread.Thread, c *model.Class, a args) (value, error)) thread.Native {
	return func(t *thread.Thread, a args) (value, error) {
		if a.Ref(0) == model.Null {
			return 0, errNull
		}
		return f(t, n.Space.Mirrored(a.Ref(0)), a)
	}
}

// ask is onClass for a query that cannot fail.
func (n *Natives) ask(f func(c *model.Class) value) thread.Native {
	return n.onClass(func(_ *thread.Thread, c *model.Class, _ args) (value, error) { return f(c), nil })
}

// onFile is onClass for what only a class file has. Arrays and primitives give null.
func (n *Natives) onFile(f func(t *thread.Thread, c *model.Class) (value, error)) thread.Native {
	return n.onClass(func(t *thread.Thread, c *model.Class, _ args) (value, error) {
		if c.File() == nil {
			return null, nil
		}
		return f(t, c)
	})
}

// noting wraps a query whose answer is null or false for most classes, so that generated code can give that answer the next time.
func (n *Natives) noting(trait layout.Trait, query thread.Native) thread.Native {
	return func(t *thread.Thread, a args) (value, error) {
		answer, err := query(t, a)
		if answer == 0 && err == nil {
			n.Space.Mirrored(a.Ref(0)).Metadata.Lacks.Or(uint32(trait))
		}
		return answer, err
	}
}

func (n *Natives) class() methods {
	attribute := func(name string) thread.Native {
		return n.onFile(func(t *thread.Thread, c *model.Class) (value, error) {
			return n.bytes(t, c.Annotations(c.File(), nil, name))
		})
	}
	return methods{
		"registerNatives": nothing, "forName0": n.forName, "getPrimitiveClass": n.primitiveClass,
		"isInstance": func(_ *thread.Thread, a args) (value, error) {
			return model.Bool(n.Space.Mirrored(a.Ref(0)).IsInstance(a.Ref(1))), nil
		},
		"isAssignableFrom": func(_ *thread.Thread, a args) (value, error) {
			if a.Ref(1) == model.Null {
				return 0, errNull
			}
			return model.Bool(n.Space.Mirrored(a.Ref(1)).IsSubtypeOf(n.Space.Mirrored(a.Ref(0)))), nil
		},
		"initClassName": n.onClass(n.initClassName),
		"getSuperclass": n.noting(layout.TraitSuperclass, n.onClass(func(_ *thread.Thread, c *model.Class, _ args) (value, error) {
			if c.IsInterface() {
				return null, nil
			}
			return mirror(c.Super(), nil)
		})),
		"getInterfaces0": n.onClass(func(t *thread.Thread, c *model.Class, _ args) (value, error) {
			return reference(n.Classes.MirrorArray(t, c.Interfaces.Slice()))
		}),
		"isHidden":  n.noting(layout.TraitHidden, n.ask(func(c *model.Class) value { return model.Bool(c.Hidden) })),
		"isRecord0": n.noting(layout.TraitRecord, n.ask(func(c *model.Class) value { return model.Bool(c.IsRecord()) })),
		"desiredAssertionStatus0": n.ask(func(c *model.Class) value {
			return model.Bool(c.File() != nil && n.Options.Assertions.Enabled(c.Name(), c.Loader().IsBoot()))
		}),
		"getClassAccessFlagsRaw0": n.ask(accessFlags),
		"getClassFileVersion0": n.ask(func(c *model.Class) value {
			if c = c.Innermost(); c.File() == nil {
				c = n.known.Object
			}
			return value(c.File().Minor)<<16 | value(c.File().Major)
		}),

		"getGenericSignature0":  n.onFile(func(t *thread.Thread, c *model.Class) (value, error) { return n.name(t, c.File().Signature()) }),
		"getRawAnnotations":     attribute("RuntimeVisibleAnnotations"),
		"getRawTypeAnnotations": attribute("RuntimeVisibleTypeAnnotations"),
		"getConstantPool": n.onFile(func(t *thread.Thread, c *model.Class) (value, error) {
			b := n.Build(t)
			return b.Result(b.Object("jdk/internal/reflect/ConstantPool", fields{"constantPoolOop": c.MirrorRoot()}))
		}),
		"getDeclaredFields0":       n.onClass(n.declaredFields),
		"getDeclaredMethods0":      n.declaredMethods("java/lang/reflect/Method", func(m *model.Method) bool { return m.Name()[0] != '<' }),
		"getDeclaredConstructors0": n.declaredMethods("java/lang/reflect/Constructor", (*model.Method).IsConstructor),
		"getRecordComponents0":     n.onFile(n.recordComponents),

		"getEnclosingMethod0":     n.noting(layout.TraitEnclosingMethod, n.onFile(n.enclosingMethod)),
		"getDeclaringClass0":      n.noting(layout.TraitDeclaringClass, n.onFile(n.declaringClass)),
		"getSimpleBinaryName0":    n.onFile(n.simpleName),
		"getDeclaredClasses0":     n.onClass(n.memberClasses),
		"getPermittedSubclasses0": n.onFile(n.permittedSubclasses),
		"getNestMembers0":         n.onClass(n.nestMembers),
		"getNestHost0":            n.onClass(func(t *thread.Thread, c *model.Class, _ args) (value, error) { return mirror(n.Classes.NestHost(t, c)) }),
	}
}

func accessFlags(c *model.Class) value {
	const defined = 0x7631
	if c.IsArray() {
		return 0
	}
	return value(c.Flags & defined)
}

func (n *Natives) forName(t *thread.Thread, a args) (value, error) {
	if a.Ref(0) == model.Null {
		return null, errNull
	}
	loader, err := n.Classes.LoaderOf(a.Ref(2))
	if err != nil {
		return null, err
	}
	dotted := n.Heap.Text(a.Ref(0))
	name := model.Slashed(dotted)
	c := loader.Find(name)
	if c == nil || strings.IndexByte(dotted, '/') >= 0 {
		if err := n.checkClassName(t, dotted); err != nil {
			return null, err
		}
		c, err = n.Classes.Find(t, loader, name)
	}
	switch {
	case err != nil:
	case c == nil:
		err = model.ClassNotFoundException.With("%s", name)
	case a.Bool(1):
		err = n.Classes.Initialize(t, c)
	}
	return mirror(c, err)
}

// checkClassName refuses a name that no class can have, so that no loader is asked for it.
func (n *Natives) checkClassName(t *thread.Thread, name string) error {
	element, slashed := name, model.Slashed(name)
	if inner, ok := strings.CutPrefix(strings.TrimLeft(name, "["), "L"); strings.HasPrefix(name, "[") {
		element = strings.TrimSuffix(inner, ";")
		if !ok {
			element = ""
		}
	}
	switch {
	case name == "": // a Throw would take "" for no message
		empty, err := n.Heap.NewString(t, "")
		if err != nil {
			return err
		}
		exception, err := n.Engine.Construct(t, string(model.ClassNotFoundException), "(Ljava/lang/String;)V", t.Hold(empty))
		if err != nil {
			return err
		}
		return t.Throw(exception.Get())
	case strings.Contains(name, "/"):
		return model.ClassNotFoundException.With("%s", name)
	case strings.HasPrefix(element, "."), strings.Contains(element, ".."), strings.ContainsAny(element, ";["):
		return model.ClassNotFoundException.With("%s", slashed)
	}
	return classloader.CheckNameLength(slashed, model.ClassNotFoundException)
}

func (n *Natives) primitiveClass(_ *thread.Thread, a args) (value, error) {
	name := n.Heap.Text(a.Ref(0))
	for _, c := range n.known.Primitives {
		if c.Name() == name {
			return mirror(c, nil)
		}
	}
	return null, model.ClassNotFoundException.With("%s", name)
}

func (n *Natives) initClassName(t *thread.Thread, c *model.Class, _ args) (value, error) {
	name, err := n.name(t, c.String())
	n.known.Class.Field("name").Set(c.Mirror(), name)
	return name, err
}

func (n *Natives) declaredFields(t *thread.Thread, c *model.Class, a args) (value, error) {
	if err := n.Classes.Link(t, c); err != nil {
		return null, err
	}
	var wanted []*model.Field
	for f := range c.Fields.All {
		if !a.Bool(1) || f.Is(classfile.AccPublic) {
			wanted = append(wanted, f)
		}
	}
	b := n.Build(t)
	return b.Result(b.Array("java/lang/reflect/Field", len(wanted), func(i int) model.Handle { return b.Field(wanted[i]) }))
}

func (n *Natives) declaredMethods(class string, matches func(*model.Method) bool) thread.Native {
	return n.onClass(func(t *thread.Thread, c *model.Class, a args) (value, error) {
		if err := n.Classes.Link(t, c); err != nil {
			return null, err
		}
		var wanted []*model.Method
		for m := range c.Methods.All {
			if matches(m) && (!a.Bool(1) || m.Is(classfile.AccPublic)) {
				wanted = append(wanted, m)
			}
		}
		b := n.Build(t)
		return b.Result(b.Array(class, len(wanted), func(i int) model.Handle { return b.Method(wanted[i]) }))
	})
}

func (n *Natives) recordComponents(t *thread.Thread, c *model.Class) (value, error) {
	const class = "java/lang/reflect/RecordComponent"
	file := c.File()
	components, ok := file.RecordComponents()
	if !ok {
		return null, nil
	}
	b := n.Build(t)
	return b.Result(b.Array(class, len(components), func(i int) model.Handle {
		component := &components[i]
		name, descriptor := file.Utf8(component.Name), file.Utf8(component.Descriptor)
		described := fields{
			"clazz": c.MirrorRoot(), "name": b.Name(name), "type": b.Type(c, descriptor), "signature": b.Name(file.MemberSignature(component)),
			"annotations":     b.Bytes(c.Annotations(file, component, "RuntimeVisibleAnnotations")),
			"typeAnnotations": b.Bytes(c.Annotations(file, component, "RuntimeVisibleTypeAnnotations")),
		}
		if accessor := classloader.FindMethod(c, name, "()"+descriptor); accessor != nil {
			described["accessor"] = b.Method(accessor)
		}
		return b.Object(class, described)
	}))
}
