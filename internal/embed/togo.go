package embed

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// Nothing in this file is a safepoint.

// toGo converts a Java value for a variable of type to. It returns nil for that type's zero.
func (b *backend) toGo(_ *thread.Thread, value model.Value, kind layout.Kind, to reflect.Type) (any, error) {
	if kind == layout.Void {
		return nil, nil
	}
	converted, err := b.convert(value, kind, to, nil)
	if err != nil || !converted.IsValid() {
		return nil, err
	}
	return converted.Interface(), nil
}

// convert returns the invalid Value for null. within is the arrays that are being converted.
func (b *backend) convert(value model.Value, kind layout.Kind, to reflect.Type, within []model.Ref) (reflect.Value, error) {
	if kind != layout.Ref {
		return primitiveToGo(value, kind, to)
	}
	object := value.Ref()
	if object == model.Null {
		if to == stringType {
			return reflect.Value{}, api.ErrNull
		} else if kindOfType(to) != 0 {
			return reflect.Value{}, b.mismatch(object, "Go's "+to.String())
		}
		return reflect.Value{}, nil
	}
	class := b.Space.ClassOf(object)
	if to == anyType {
		to = b.naturalType(class)
		if len(within) > maxNesting || slices.Contains(within, object) {
			to = b.objectType
		}
	}
	switch boxed := boxedKind(class); {
	case to == b.objectType:
		handle, err := b.newObject(object)
		return reflect.ValueOf(handle), err
	case to == stringType && class == b.Space.Known.String:
		return reflect.ValueOf(b.Heap.GoText(object)), nil
	case to == nullableStringType && class == b.Space.Known.String:
		return reflect.ValueOf(new(b.Heap.GoText(object))), nil
	case boxed != 0:
		return primitiveToGo(class.Field("value").Get(object), boxed, to)
	case to.Kind() == reflect.Slice && class.IsArray():
		return b.arrayToGo(object, class.Element().Kind(), to, append(within, object))
	}
	return reflect.Value{}, b.mismatch(object, "Go's "+to.String())
}

// naturalType is what an instance of c becomes when the host has not said.
func (b *backend) naturalType(c *model.Class) reflect.Type {
	text := b.Space.Known.String
	switch kind := boxedKind(c); {
	case c == text:
		return stringType
	case kind != 0:
		return primitiveOf(kind).inGo
	case c.Primitive == layout.Byte:
		return byteType // of an array's element
	case c.Primitive != 0:
		return primitiveOf(c.Primitive).inGo
	case !c.IsArray():
		return b.objectType
	case c.Innermost() == text || c.Innermost().Primitive != 0:
		return reflect.SliceOf(b.naturalType(c.Element()))
	}
	return reflect.SliceOf(anyType)
}

func (b *backend) arrayToGo(array model.Ref, kind layout.Kind, to reflect.Type, within []model.Ref) (reflect.Value, error) {
	slice := reflect.MakeSlice(to, int(array.Len()), int(array.Len()))
	if element := to.Elem(); kindOfType(element) == kind && element != intType {
		reflect.Copy(slice, elementsOf(array, element))
		return slice, nil
	}
	if ints, ok := slice.Interface().([]int); ok && (kind == layout.Int && convertInts(ints, model.Elements[int32](array)) ||
		kind == layout.Long && convertInts(ints, model.Elements[int64](array))) {
		return slice, nil
	}
	for i := range array.Len() {
		element, err := b.convert(elementOf(array, i, kind), kind, to.Elem(), within)
		if err != nil {
			return reflect.Value{}, err
		} else if element.IsValid() {
			slice.Index(int(i)).Set(element)
		}
	}
	return slice, nil
}

func primitiveToGo(value model.Value, kind layout.Kind, to reflect.Type) (reflect.Value, error) {
	if to == anyType {
		to = primitiveOf(kind).inGo
	}
	wanted := kindOfType(to)
	value, ok := interp.Widen(value, kind, wanted)
	if !ok {
		return reflect.Value{}, fmt.Errorf("cannot use %s as Go's %v", model.ExternalType(string(rune(kind))), to)
	}
	converted := reflect.New(to).Elem()
	switch {
	case wanted == layout.Boolean:
		converted.SetBool(value.Bool())
	case wanted == layout.Float:
		converted.SetFloat(float64(value.Float()))
	case wanted == layout.Double:
		converted.SetFloat(math.Float64frombits(uint64(value)))
	case converted.CanUint():
		converted.SetUint(uint64(value))
	default:
		converted.SetInt(value.Long()) // which keeps only the bits that the type has
	}
	return converted, nil
}

// canReceive reports whether some value of a Java type, given by its descriptor, converts to a Go type.
func (b *backend) canReceive(to reflect.Type, descriptor string) bool {
	kind, wanted := layout.KindOf(descriptor), kindOfType(to)
	switch {
	case to == anyType:
		return true
	case kind != layout.Ref:
		_, widens := interp.Widen(0, kind, wanted)
		return widens
	case to == b.objectType:
		return true
	case descriptor[0] == '[':
		return to.Kind() == reflect.Slice && b.canReceive(to.Elem(), descriptor[1:])
	}
	name, isText := descriptor[1:len(descriptor)-1], to == stringType || to == nullableStringType
	if slices.Contains([]string{"java/lang/Object", "java/io/Serializable", "java/lang/Comparable"}, name) {
		return wanted != 0 || isText || to.Kind() == reflect.Slice
	}
	if isText {
		return name == "java/lang/String" || name == "java/lang/CharSequence"
	}
	return wanted != 0 && (name == "java/lang/Number" || slices.ContainsFunc(primitives[:], func(p primitive) bool {
		return p.boxed == name && b.canReceive(to, string(rune(p.kind)))
	}))
}
