package embed

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/troupe-vm/troupe/internal/embed/overload"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// maxNesting bounds slices and arrays within one another, which may contain themselves.
const maxNesting = 32

var (
	anyType            = reflect.TypeFor[any]()
	stringType         = reflect.TypeFor[string]()
	nullableStringType = reflect.TypeFor[*string]()
	intType            = reflect.TypeFor[int]()
	byteType           = reflect.TypeFor[byte]()
	readerType         = reflect.TypeFor[io.Reader]()
	writerType         = reflect.TypeFor[io.Writer]()
)

// primitive ties one of Java's primitive types to Go's, and to its box.
type primitive struct {
	kind  layout.Kind
	inGo  reflect.Type
	boxed string
}

var primitives = [...]primitive{
	{layout.Int, reflect.TypeFor[int32](), "java/lang/Integer"},
	{layout.Long, reflect.TypeFor[int64](), "java/lang/Long"},
	{layout.Double, reflect.TypeFor[float64](), "java/lang/Double"},
	{layout.Boolean, reflect.TypeFor[bool](), "java/lang/Boolean"},
	{layout.Byte, reflect.TypeFor[int8](), "java/lang/Byte"},
	{layout.Char, reflect.TypeFor[uint16](), "java/lang/Character"},
	{layout.Short, reflect.TypeFor[int16](), "java/lang/Short"},
	{layout.Float, reflect.TypeFor[float32](), "java/lang/Float"},
}

func primitiveOf(kind layout.Kind) *primitive {
	for i := range primitives {
		if primitives[i].kind == kind {
			return &primitives[i]
		}
	}
	return nil
}

// kindOfType returns the primitive kind that holds every value of a Go type, or 0.
func kindOfType(typ reflect.Type) layout.Kind {
	switch typ {
	case intType:
		return layout.Long
	case byteType:
		return layout.Byte
	}
	for _, p := range primitives {
		if p.inGo == typ {
			return p.kind
		}
	}
	return 0
}

// boxedKind returns the kind that c is the box of, or 0.
func boxedKind(c *model.Class) layout.Kind {
	if strings.HasPrefix(c.Name(), "java/lang/") {
		for _, p := range primitives {
			if p.boxed == c.Name() {
				return p.kind
			}
		}
	}
	return 0
}

// classOfType returns the Java type that a Go type stands for. Go's int counts as Java's.
func (b *backend) classOfType(t *thread.Thread, typ reflect.Type) (*model.Class, error) {
	known := &b.Space.Known
	switch kind := kindOfType(typ); {
	case typ == intType:
		return known.Primitive(layout.Int), nil
	case kind != 0:
		return known.Primitive(kind), nil
	case typ == stringType || typ == nullableStringType:
		return known.String, nil
	case typ == b.objectType || typ == anyType:
		return known.Object, nil
	case typ.Implements(readerType):
		return b.Classes.Load(t, b.Classes.Boot, inputStream)
	case typ.Implements(writerType):
		return b.Classes.Load(t, b.Classes.Boot, outputStream)
	case typ.Kind() == reflect.Slice && dimensions(typ) <= maxNesting:
		element, err := b.classOfType(t, typ.Elem())
		if err != nil {
			return nil, err
		}
		return b.Classes.ArrayOf(t, element)
	}
	return nil, fmt.Errorf("Java has no counterpart of a Go %v", typ) //nolint:staticcheck // Java is a name
}

func dimensions(typ reflect.Type) (n int) {
	for ; typ.Kind() == reflect.Slice && n <= maxNesting; typ = typ.Elem() {
		n++
	}
	return n
}

// argumentOf describes, for the choice of an overload, a value of Go type typ that is a c in Java.
func (b *backend) argumentOf(t *thread.Thread, c *model.Class, typ reflect.Type) (arg overload.Argument, err error) {
	arg.Class = c
	switch kind := boxedKind(c); {
	case c.Primitive != 0:
		arg.Converted, err = b.Classes.Load(t, b.Classes.Boot, primitiveOf(c.Primitive).boxed)
	case kind != 0:
		arg.Converted = b.Space.Known.Primitive(kind)
	case c.Name() == inputStream && typ.Implements(writerType):
		arg.Converted, err = b.Classes.Load(t, b.Classes.Boot, outputStream)
	}
	return arg, err
}

func (b *backend) typeOfValue(t *thread.Thread, value any) (overload.Argument, error) {
	var c *model.Class
	var err error
	switch v := value.(type) {
	case nil:
		return overload.Argument{}, nil
	case int:
		c = b.Space.Known.Primitive(kindOfInt(int64(v)))
	default:
		if handle, ok := b.public.Handle(value); ok {
			held, err := b.hold(t, handle)
			if held == 0 {
				return overload.Argument{}, err
			}
			c = b.Space.ClassOf(held.Get())
		} else if c, err = b.classOfType(t, reflect.TypeOf(value)); err != nil {
			return overload.Argument{}, err
		}
	}
	return b.argumentOf(t, c, reflect.TypeOf(value))
}

func kindOfInt(i int64) layout.Kind {
	if i == int64(int32(i)) {
		return layout.Int
	}
	return layout.Long
}
