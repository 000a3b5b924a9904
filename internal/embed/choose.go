package embed

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// This file describes Go's values and types to package overload.

// chooseForTypes treats a handle as a java.lang.Object if an overload takes one, and otherwise as any reference.
// Varargs are not gathered, but take a slice.
func (b *backend) chooseForTypes(t *thread.Thread, class *model.Class, method string, virtual bool, types []reflect.Type) (*overload.Candidate, error) {
	args := make([]overload.Argument, len(types))
	for i, typ := range types {
		var err error
		if args[i], err = b.argumentOfType(t, typ); err != nil {
			return nil, usageError(err)
		}
	}
	f, err := b.findOverloads(t, class, method, virtual)
	if err != nil {
		return nil, err
	}
	fixed := *f
	fixed.candidates = slices.DeleteFunc(slices.Clone(f.candidates), func(c *overload.Candidate) bool { return len(c.Parameters) != len(args) })
	if best, spread := overload.Choose(fixed.candidates, args); len(best) == 0 || spread {
		for i := range args {
			if args[i].Class == b.Space.Known.Object {
				args[i].Class = nil
			}
		}
	}
	if len(fixed.candidates) == 0 {
		return nil, f.missing(args, "")
	}
	chosen, _, err := fixed.choose(args)
	if err != nil {
		return nil, err
	}
	for i, arg := range args {
		if !b.mayConvert(arg, types[i], chosen.Parameters[i]) {
			return nil, f.missing(args, "")
		}
	}
	return chosen, nil
}

// mayConvert reports whether some value of a Go type converts to a Java type.
func (b *backend) mayConvert(arg overload.Argument, typ reflect.Type, to *model.Class) bool {
	switch {
	case typ == anyType || shapeOf(typ).isHandle || arg.Becomes != nil && arg.Becomes(to):
		return true
	case arg.Class == nil:
		return typ.Kind() != reflect.Func && to.Primitive == 0
	case typ.Kind() == reflect.Int && (fitsInteger(0, to.Primitive) || fitsInteger(0, boxedKind(to))):
		return true
	case arg.Class.IsArray() && to.IsArray() && (arg.Class.Innermost() == b.Space.Known.Object || isList(typ) && typ.Elem().Kind() == reflect.Int):
		return true
	}
	return overload.IsSubtype(arg.Class, to) || arg.Converted != nil && overload.IsSubtype(arg.Converted, to)
}

// classOfType returns the Java type that a Go type stands for. Go's int counts as Java's.
// For a handle, a struct or a function, which can be of many classes, it is Object.
func (b *backend) classOfType(t *thread.Thread, typ reflect.Type) (*model.Class, error) {
	known, lib := &b.Space.Known, b.library(t)
	for range maxNesting { // a pointer type may be its own element
		switch plain := api.Underlying(typ); {
		case typ == anyType || shapeOf(typ).isHandle:
			return known.Object, nil
		case typ.Implements(readerType):
			return b.Classes.Load(t, b.Classes.Boot, inputStream)
		case typ.Implements(writerType):
			return b.Classes.Load(t, b.Classes.Boot, outputStream)
		case plain == intType:
			return known.Primitive(layout.Int), nil
		case kindOfType(plain) != 0:
			return known.Primitive(kindOfType(plain)), nil
		case isUnsigned(typ):
			return known.Primitive(layout.Long), nil
		case plain == stringType && api.BoundClass(typ) != "":
			return b.findClass(t, api.BoundClass(typ))
		case plain == stringType:
			return known.String, nil
		case classesFor(typ) != nil && !isList(typ):
			return lib.class(classesFor(typ)[0]), lib.err
		case typ.Kind() == reflect.Struct || typ.Kind() == reflect.Func:
			return known.Object, nil
		case isList(typ) && dimensions(typ) <= maxNesting:
			element, err := b.classOfType(t, typ.Elem())
			if err != nil {
				return nil, err
			}
			return b.Classes.ArrayOf(t, element)
		case typ.Kind() == reflect.Pointer && (kindOfType(api.Underlying(typ.Elem())) != 0 || isUnsigned(typ.Elem())):
			element, _ := b.classOfType(t, api.Underlying(typ.Elem())) // which is a primitive
			return b.Classes.Load(t, b.Classes.Boot, primitiveOf(element.Primitive).boxed)
		case typ.Kind() == reflect.Pointer:
			typ = typ.Elem()
		}
	}
	return nil, fmt.Errorf("Java has no counterpart of a Go %v", typ) //nolint:staticcheck // Java is a name
}

func dimensions(typ reflect.Type) (n int) {
	for ; (isList(typ) || typ.Kind() == reflect.Pointer) && n <= maxNesting; typ = typ.Elem() {
		n++
	}
	return n
}

// argumentOfClass describes a value that is a c in Java.
func (b *backend) argumentOfClass(t *thread.Thread, c *model.Class) (arg overload.Argument, err error) {
	arg.Class = c
	if c.Primitive != 0 {
		arg.Converted, err = b.Classes.Load(t, b.Classes.Boot, primitiveOf(c.Primitive).boxed)
	} else if kind := boxedKind(c); kind != 0 {
		arg.Converted = b.Space.Known.Primitive(kind)
	}
	return arg, err
}

func (b *backend) argumentOfType(t *thread.Thread, typ reflect.Type) (arg overload.Argument, err error) {
	c, err := b.classOfType(t, typ)
	if err == nil {
		arg, err = b.argumentOfClass(t, c)
	}
	if err != nil || shapeOf(typ).isHandle {
		return arg, err
	}
	if shapeOf(typ).isStream {
		if typ.Implements(readerType) && typ.Implements(writerType) {
			arg.Converted, err = b.Classes.Load(t, b.Classes.Boot, outputStream)
		}
		return arg, err
	}
	for typ.Kind() == reflect.Pointer && classesFor(typ) == nil {
		typ = typ.Elem()
	}
	switch choices := classesFor(typ); {
	case choices != nil:
		lib := b.library(t)
		var classes []*model.Class
		for _, name := range choices {
			classes = append(classes, lib.class(name))
		}
		arg.Becomes, err = func(to *model.Class) bool {
			return slices.ContainsFunc(classes, func(c *model.Class) bool { return overload.IsSubtype(c, to) })
		}, lib.err
	case c == b.Space.Known.String:
		arg.Becomes = isEnum
	case typ.Kind() == reflect.Func:
		arg = overload.Argument{GoType: typ.String(), Becomes: func(to *model.Class) bool {
			_, err := b.fitFunction(reflect.Zero(typ), to)
			return err == nil
		}}
	case typ.Kind() == reflect.Struct:
		arg = overload.Argument{GoType: typ.String(), Becomes: func(to *model.Class) bool {
			return to == b.Space.Known.Object || b.fitStruct(typ, to) == nil
		}}
	}
	return arg, err
}

func (b *backend) typeOfValue(t *thread.Thread, value any) (overload.Argument, error) {
	switch v := value.(type) {
	case nil:
		return overload.Argument{}, nil
	case int:
		return b.argumentOfClass(t, b.Space.Known.Primitive(kindOfInt(int64(v))))
	case string:
		return overload.Argument{Class: b.Space.Known.String, Becomes: isEnum}, nil
	case *loan:
		return b.argumentOfType(t, loanType)
	case tooDeep:
		return overload.Argument{}, errTooDeep
	}
	if handle, ok := b.public.Handle(value); ok {
		held, err := b.hold(t, handle)
		if held == 0 {
			return overload.Argument{}, err
		}
		return b.argumentOfClass(t, b.Space.ClassOf(held.Get()))
	}
	switch v := reflect.ValueOf(value); {
	case kindOfType(v.Type()) != 0:
		return b.argumentOfClass(t, b.Space.Known.Primitive(kindOfType(v.Type())))
	case v.Kind() == reflect.Int && !isStream(value):
		return b.typeOfValue(t, int(v.Int()))
	}
	return b.argumentOfType(t, reflect.TypeOf(value))
}
