package embed

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// javaValue is a primitive, or a reference that is safe across safepoints.
type javaValue struct {
	bits model.Value
	held model.Handle
}

func (v javaValue) get() model.Value { return v.bits | v.held.Value() }

// toJava converts a Go value for a variable of type to.
func (b *backend) toJava(t *thread.Thread, value any, to *model.Class, depth int) (v javaValue, err error) {
	switch value := value.(type) {
	case nil:
	case *string:
		if value != nil {
			return b.toJava(t, *value, to, depth)
		}
	case string:
		var text model.Ref
		text, err = b.Heap.NewStringFromGo(t, value)
		v.held = t.Hold(text)
	default:
		if handle, ok := b.public.Handle(value); ok {
			v.held, err = b.hold(t, handle)
			break
		}
		if typ := reflect.TypeOf(value); kindOfType(typ) != 0 {
			return b.primitiveToJava(t, bitsOf(reflect.ValueOf(value)), kindOfType(typ), typ == intType, to)
		}
		v.held, err = b.compositeToJava(t, value, to, depth)
	}
	switch object := v.held.Get(); {
	case err != nil:
		return javaValue{}, err
	case to.Primitive != 0:
		if bits, ok := b.Engine.Unbox(object, to.Primitive); ok {
			return javaValue{bits: bits}, nil
		}
		return javaValue{}, b.mismatch(object, typeName(to))
	case object != model.Null && !to.IsInstance(object):
		return javaValue{}, b.mismatch(object, typeName(to))
	}
	return v, nil
}

func (b *backend) mismatch(object model.Ref, wanted string) error {
	found := "null"
	if object != model.Null {
		found = typeName(b.Space.ClassOf(object))
	}
	return fmt.Errorf("cannot use %s as %s", found, wanted)
}

// bitsOf is api.Pack for a primitive whose type is known only at run time.
func bitsOf(v reflect.Value) uint64 {
	switch v.Kind() {
	case reflect.Bool:
		return uint64(model.Bool(v.Bool()))
	case reflect.Uint8:
		return uint64(int8(v.Uint()))
	case reflect.Uint16:
		return v.Uint()
	case reflect.Float32:
		return uint64(math.Float32bits(float32(v.Float())))
	case reflect.Float64:
		return math.Float64bits(v.Float())
	}
	return uint64(v.Int())
}

// primitiveToJava widens or boxes the bits of a word. A Go int is flexible: it becomes any integer that it fits.
func (b *backend) primitiveToJava(t *thread.Thread, bits uint64, kind layout.Kind, flexible bool, to *model.Class) (javaValue, error) {
	wanted := to.Primitive
	if flexible {
		if wanted == 0 {
			wanted = boxedKind(to)
		}
		kind = kindOfInt(int64(bits))
		if fitsInteger(int64(bits), wanted) {
			kind = wanted
		}
	}
	value := model.Value(bits)
	if kind.Slots() == 1 {
		value = model.Value(uint32(bits))
	}
	if to.Primitive != 0 {
		if widened, ok := interp.Widen(value, kind, to.Primitive); ok {
			return javaValue{bits: widened}, nil
		}
	} else {
		box := primitiveOf(kind).boxed
		object, err := b.Classes.CallStatic(t, box, "valueOf", "("+string(rune(kind))+")L"+box+";", value)
		if err != nil || to.IsInstance(object.Ref()) {
			return javaValue{held: t.Hold(object.Ref())}, err
		}
	}
	if flexible {
		return javaValue{}, fmt.Errorf("cannot use %d as %s", int64(bits), typeName(to))
	}
	return javaValue{}, fmt.Errorf("cannot use %s as %s", typeName(b.Space.Known.Primitive(kind)), typeName(to))
}

func fitsInteger(i int64, kind layout.Kind) bool {
	switch kind {
	case layout.Byte:
		return i == int64(int8(i))
	case layout.Char:
		return i == int64(uint16(i))
	case layout.Short:
		return i == int64(int16(i))
	}
	return kind == layout.Long
}

func isStream(value any) bool {
	switch value.(type) {
	case io.Reader, io.Writer:
		return true
	}
	return false
}

// compositeToJava makes a stream or an array.
func (b *backend) compositeToJava(t *thread.Thread, value any, to *model.Class, depth int) (model.Handle, error) {
	if w, ok := value.(io.Writer); ok && to.Name() == outputStream {
		return b.newOutputStream(t, w)
	}
	switch stream := value.(type) {
	case io.Reader:
		return b.newInputStream(t, stream)
	case io.Writer:
		return b.newOutputStream(t, stream)
	}
	slice := reflect.ValueOf(value)
	natural, err := b.classOfType(t, slice.Type())
	switch {
	case err != nil:
		return 0, err
	case slice.IsNil():
		return 0, nil
	case depth > maxNesting:
		return 0, errors.New("slices are nested too deeply")
	case slice.Len() > math.MaxInt32:
		return 0, errors.New("a slice is too long for an array")
	}
	// A slice of primitives is not an Object[], but its elements may be of another primitive type if they are Go's int.
	flexible := slice.Type().Elem() == intType
	if !to.IsArray() || natural.Element().Primitive != 0 && (!flexible || to.Element().Primitive == 0) || natural.IsSubtypeOf(to) {
		to = natural
	}
	object, err := b.Heap.NewArray(t, to, int32(slice.Len()))
	if err != nil {
		return 0, err
	}
	if natural.Element().Primitive != 0 && !flexible {
		reflect.Copy(elementsOf(object, slice.Type().Elem()), slice)
		return t.Hold(object), nil
	}
	array, kind := t.Hold(object), to.Element().Kind()
	if flexible && copyInts(object, kind, slice.Convert(reflect.TypeFor[[]int]()).Interface().([]int)) { //nolint:forcetypeassert // it has just been converted
		return array, nil
	}
	for i := range slice.Len() {
		scope := t.OpenScope()
		element, err := b.toJava(t, slice.Index(i).Interface(), to.Element(), depth+1)
		if err != nil {
			return 0, err
		}
		model.Store(array.Get().ElementAt(int32(i), kind.Shift()), kind, element.get())
		t.CloseScope(scope)
	}
	return array, nil
}

// copyInts is the quick way to fill an array of integers. It reports false if the array is of another kind, or a value does not fit.
func copyInts(array model.Ref, kind layout.Kind, values []int) bool {
	switch kind {
	case layout.Byte:
		return convertInts(mem.Slice[int8](array.At(layout.ArrayData), len(values)), values)
	case layout.Short:
		return convertInts(mem.Slice[int16](array.At(layout.ArrayData), len(values)), values)
	case layout.Char:
		return convertInts(model.Elements[uint16](array), values)
	case layout.Int:
		return convertInts(model.Elements[int32](array), values)
	case layout.Long:
		return convertInts(model.Elements[int64](array), values)
	}
	return false
}

type integer interface {
	int8 | int16 | uint16 | int32 | int64 | int
}

// convertInts reports whether every value fits.
func convertInts[To, From integer](to []To, from []From) bool {
	var lost From
	for i, value := range from[:len(to)] {
		to[i] = To(value)
		lost |= value ^ From(To(value))
	}
	return lost == 0
}

// elementsOf views a primitive array as a slice, which is valid until the next safepoint.
func elementsOf(array model.Ref, element reflect.Type) reflect.Value {
	return reflect.SliceAt(element, reflect.ValueOf(array.At(layout.ArrayData).U8()).UnsafePointer(), int(array.Len()))
}
