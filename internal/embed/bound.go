package embed

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// This file serves the code that troupe-bind generates: it links its members, and converts its types.

func (b *backend) Link(ctx context.Context, m api.Member) (api.Prepared, error) {
	return b.resolveIn(ctx, m.Class, func(t *thread.Thread, class *model.Class) (*typedCall, error) {
		if err := b.Classes.Link(t, class); err != nil {
			return nil, err
		}
		call := &typedCall{b: b, kind: m.Kind, bound: true, result: m.Result, resultKind: kindOfType(m.Result)}
		holder, parameters, declared := call.find(class, mutf8.FromGo(m.Name), mutf8.FromGo(m.Descriptor))
		if call.virtual {
			call.parameters = []typedParameter{{javaType: javaType{class: class}}}
		}
		if holder == nil || len(call.parameters)+len(parameters) != m.Words || m.Result != nil && !b.canReceive(m.Result, declared) {
			return nil, fmt.Errorf("troupe: %s has no public member %s %s like the one that troupe-bind saw: generate the bindings from the class path that the VM has",
				m.Class, m.Name, m.Descriptor)
		}
		for i, descriptor := range parameters {
			parameter, err := b.Classes.LoadType(t, holder.Loader(), descriptor)
			if err != nil {
				return nil, err
			}
			var declared javaType
			if call.field != nil {
				declared = fieldType(call.field, parameter)
			} else {
				declared = parameterType(call.method, i, parameter)
			}
			call.parameters = append(call.parameters, typedParameter{javaType: declared, kind: parameter.Primitive})
		}
		return call, nil
	})
}

// find sets the call's member. It returns the class that declares that, or nil, and the descriptors of what goes in and comes out.
func (c *typedCall) find(class *model.Class, name, descriptor string) (holder *model.Class, parameters []string, result string) {
	switch c.kind {
	case api.Throw:
		if c.virtual = true; class.IsSubtypeOf(c.b.Space.Known.Throwable) {
			return class, nil, "V"
		}
	case api.Method:
		m := classloader.FindMethod(class, name, descriptor)
		if m == nil || !m.Is(classfile.AccPublic) || m.Name() == "<clinit>" {
			break
		}
		c.method, c.virtual, result = m, !m.IsStatic() && !m.IsConstructor(), classfile.Result(descriptor)
		if m.IsConstructor() {
			result = class.Descriptor()
		}
		return m.Class(), slices.Collect(classfile.Parameters(descriptor)), result
	case api.Getter, api.Setter:
		f := classloader.FindField(class, name, descriptor)
		if f == nil || !f.Is(classfile.AccPublic) || c.kind == api.Setter && f.Is(classfile.AccFinal) {
			break
		}
		if c.field, c.virtual = f, !f.IsStatic(); c.kind == api.Setter {
			return f.Class(), []string{descriptor}, "V"
		}
		return f.Class(), nil, descriptor
	}
	return nil, nil, ""
}

// access carries out a call that is not of a method.
func (c *typedCall) access(t *thread.Thread, receiver model.Handle, args []javaValue) (model.Value, layout.Kind, error) {
	f := c.field
	switch {
	case c.virtual && receiver.Get() == model.Null:
		return 0, 0, model.NullPointerException.New()
	case c.kind == api.Throw:
		return 0, 0, t.Throw(receiver.Get())
	}
	if f.IsStatic() {
		if err := c.b.Classes.Initialize(t, f.Class()); err != nil {
			return 0, 0, err
		}
	}
	if err := f.Missing(); err != nil {
		return 0, 0, err
	}
	if c.kind == api.Getter {
		return f.Get(receiver.Get()), f.Kind(), nil
	}
	f.Set(receiver.Get(), args[0].get())
	mem.Fence() // it may be volatile
	return 0, layout.Void, nil
}

// title names the call's member in an error.
func (c *typedCall) title() string {
	switch {
	case c.method != nil:
		return signature(c.method)
	case c.field != nil:
		return "the field " + gohost.GoString(c.field.Name())
	}
	return "throw"
}

// nullResult is an ErrNull without its advice, since generated code has chosen the type.
type nullResult struct{}

func (nullResult) Error() string { return "it is null" }

func (nullResult) Unwrap() error { return api.ErrNull }

// boundToGo converts an object for a generated type.
func (c *goConverter) boundToGo(object model.Ref, to reflect.Type) (reflect.Value, error) {
	switch class := api.BoundClass(to); {
	case !c.info(c.Space.ClassOf(object)).supertypes.Has(class):
		return reflect.Value{}, c.mismatch(object, class)
	case to.Kind() == reflect.String:
		return c.enumToGo(object, to)
	}
	handle, err := c.newObject(c.t, object)
	return reflect.ValueOf(handle).Convert(to), err
}

// enumToGo returns a constant's name. It reads the field of java.lang.Enum, which an enum may hide with its own.
func (b *backend) enumToGo(constant model.Ref, to reflect.Type) (reflect.Value, error) {
	enum := b.Classes.Boot.Find("java/lang/Enum")
	if enum == nil || !enum.IsInstance(constant) {
		return reflect.Value{}, b.mismatch(constant, "Go's "+to.String())
	}
	return reflect.ValueOf(b.Heap.GoText(enum.Field("name").Get(constant).Ref())).Convert(to), nil
}

// boundEnumToJava returns the constant that a value of a generated type names, or null for "".
// The variable may be of one of the enum's supertypes.
func (c javaConverter) boundEnumToJava(v reflect.Value, to *model.Class) (_ javaValue, err error) {
	enum := to
	if name := api.BoundClass(v.Type()); c.info(to).name() != name {
		if enum, err = c.findClass(c.t, name); err != nil {
			return javaValue{}, err
		} else if to.Primitive != 0 || !enum.IsSubtypeOf(to) {
			return javaValue{}, fmt.Errorf("cannot use %s as %s", name, typeName(to))
		}
	}
	if v.String() == "" {
		return javaValue{}, nil
	}
	return c.convert(v.String(), javaType{class: enum})
}
