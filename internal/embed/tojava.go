package embed

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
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

// hold keeps a value of any kind.
func hold(t *thread.Thread, value model.Value, kind layout.Kind) javaValue {
	if kind == layout.Ref {
		return javaValue{held: t.Hold(value.Ref())}
	}
	return javaValue{bits: value}
}

// javaConverter converts one Go value, with all that it contains. Each method is a safepoint.
type javaConverter struct {
	*backend
	t     *thread.Thread
	depth int
	// inObject says that the value lies within a collection, a map or a struct, where a slice is a List unless an array is wanted.
	inObject bool
}

// toJava converts a Go value for a variable of a type that is not generic.
func (b *backend) toJava(t *thread.Thread, value any, to *model.Class) (javaValue, error) {
	return b.toJavaAs(t, value, javaType{class: to})
}

func (b *backend) toJavaAs(t *thread.Thread, value any, to javaType) (javaValue, error) {
	return javaConverter{backend: b, t: t}.convert(value, to)
}

func (c javaConverter) convert(value any, to javaType) (v javaValue, err error) {
	switch value := value.(type) {
	case nil:
	case string:
		if !api.IsNullString(value) {
			v.held, err = c.newString(value, to.class)
		}
	case *loan:
		v.held, err = c.lend(value, to.class)
	default:
		if handle, ok := c.public.Handle(value); ok {
			v.held, err = c.hold(c.t, handle)
		} else if isStream(value) {
			v.held, err = c.newStream(value, to.class)
		} else if simple, isSimple, failure := c.convertSimple(reflect.ValueOf(value), to); isSimple {
			return simple, failure
		} else {
			v.held, err = c.newComposite(reflect.ValueOf(value), to)
		}
	}
	switch object := v.held.Get(); {
	case err != nil:
		return javaValue{}, err
	case to.class.Primitive != 0:
		if bits, ok := c.Engine.Unbox(object, to.class.Primitive); ok {
			return javaValue{bits: bits}, nil
		}
		return javaValue{}, c.mismatch(object, typeName(to.class))
	case object != model.Null && !to.class.IsInstance(object):
		return javaValue{}, c.mismatch(object, typeName(to.class))
	}
	return v, nil
}

// convertSimple converts a number, a named string, or what a pointer points to. It reports false for any other value.
func (c javaConverter) convertSimple(v reflect.Value, to javaType) (result javaValue, _ bool, err error) {
	sized := to.class.Primitive != 0 || boxedKind(to.class) != 0
	switch plain := api.Underlying(v.Type()); {
	case kindOfType(plain) != 0:
		// Within an object, any integer takes the size that is declared.
		flexible := plain == intType || c.inObject && v.CanInt() && sized
		result, err = c.primitiveToJava(c.t, bitsOf(v), kindOfType(plain), flexible, to.class)
	case isUnsigned(plain) && v.Uint() > math.MaxInt64:
		err = fmt.Errorf("cannot use %d as %s", v.Uint(), typeName(to.class))
	case isUnsigned(plain):
		result, err = c.primitiveToJava(c.t, v.Uint(), layout.Long, sized, to.class)
	case plain == stringType && api.BoundClass(v.Type()) != "":
		result, err = c.boundEnumToJava(v, to.class)
	case plain == stringType:
		result, err = c.convert(v.String(), to)
	case v.Kind() != reflect.Pointer || plain == bigIntType:
		return javaValue{}, false, nil
	case v.IsNil():
		result, err = c.convert(nil, to)
	case c.depth > maxNesting:
		err = errTooDeep
	default:
		if kind := v.Elem().Kind(); kind == reflect.Pointer || kind == reflect.Interface {
			c.depth++
		}
		result, err = c.convert(v.Elem().Interface(), to)
	}
	return result, true, err
}

func isEnum(c *model.Class) bool { return c.Is(classfile.AccEnum) && !c.IsArray() }

// newString makes a String, or finds the constant of that name if an enum is wanted.
func (c javaConverter) newString(text string, to *model.Class) (model.Handle, error) {
	if isEnum(to) {
		if f := to.DeclaredField(mutf8.FromGo(text), to.Descriptor()); f != nil && f.Is(classfile.AccEnum) {
			err := c.Classes.Initialize(c.t, to)
			return c.t.Hold(f.Get(model.Null).Ref()), err
		}
		return 0, fmt.Errorf("%s has no constant %q", typeName(to), text)
	}
	object, err := c.Heap.NewStringFromGo(c.t, text)
	return c.t.Hold(object), err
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

func (c javaConverter) newStream(value any, to *model.Class) (model.Handle, error) {
	r, reads := value.(io.Reader)
	if w, writes := value.(io.Writer); writes && (!reads || to.Name() == outputStream) {
		return c.newOutputStream(c.t, w)
	}
	return c.newInputStream(c.t, r)
}

// newComposite makes an object of a value that is neither a handle, a stream, a number nor a string.
func (c javaConverter) newComposite(v reflect.Value, to javaType) (model.Handle, error) {
	switch value := v.Interface().(type) {
	case tooDeep:
		return 0, errTooDeep
	case api.Loan:
		return 0, errMisplacedLoan
	case time.Time:
		return c.newTime(value, to.class)
	case time.Duration:
		return c.newDuration(value)
	case *big.Int:
		return c.newBigInteger(value)
	}
	switch kind := v.Kind(); {
	case (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Func) && v.IsNil():
		return 0, nil
	case c.depth > maxNesting:
		return 0, errTooDeep
	case kind == reflect.Func:
		functions, err := c.fitFunction(v, to.class)
		if err != nil {
			return 0, err
		}
		return c.newImplementation(c.t, to.class, functions)
	case kind == reflect.Map:
		return c.newMap(sortedEntries(v), to)
	case kind == reflect.Struct:
		return c.newFromStruct(v, to)
	case !isList(v.Type()):
		return 0, fmt.Errorf("Java has no counterpart of a Go %v", v.Type()) //nolint:staticcheck // Java is a name
	case v.Len() > math.MaxInt32:
		return 0, errors.New("a slice is too long for an array")
	case v.Type().Elem() == byteType && slices.Contains(classesFor(loanType), c.info(to.class).name()):
		return 0, fmt.Errorf("cannot use byte[] as %s: troupe.Lend can", typeName(to.class))
	case c.wantsCollection(v, to.class):
		return c.newCollection(v, to)
	}
	return c.newArray(v, to)
}

// wantsCollection reports whether a slice is not to be an array.
func (c javaConverter) wantsCollection(v reflect.Value, to *model.Class) bool {
	if to == c.Space.Known.Object {
		return c.inObject && v.Type().Elem() != byteType
	}
	return c.info(to).supertypes.Has("java.lang.Iterable")
}

// within returns the converter for a part of the value.
func (c javaConverter) within(object bool) javaConverter {
	c.depth++
	c.inObject = c.inObject || object
	return c
}

func (c javaConverter) newArray(slice reflect.Value, declared javaType) (model.Handle, error) {
	natural, err := c.classOfType(c.t, slice.Type())
	if err != nil {
		return 0, err
	}
	// A slice of primitives is not an Object[], but its elements may be of another primitive type if they are Go's int.
	to, elementType := declared.class, slice.Type().Elem()
	flexible := elementType.Kind() == reflect.Int || isUnsigned(elementType) || c.inObject
	if !to.IsArray() || natural.Element().Primitive != 0 && (!flexible || to.Element().Primitive == 0) || natural.IsSubtypeOf(to) {
		to = natural
	}
	object, err := c.Heap.NewArray(c.t, to, int32(slice.Len()))
	if err != nil {
		return 0, err
	}
	array, kind := c.t.Hold(object), to.Element().Kind()
	if to == natural && kind != layout.Ref && isBitwise(elementType) {
		reflect.Copy(elementsOf(object, elementType), slice)
		return array, nil
	} else if ints := reflect.TypeFor[[]int](); slice.CanConvert(ints) && copyInts(object, kind, slice.Convert(ints).Interface().([]int)) { //nolint:forcetypeassert // it has just been converted
		return array, nil
	}
	inner, wanted := c.within(false), declared.element(to.Element())
	for i := range slice.Len() {
		scope := c.t.OpenScope()
		element, err := inner.convert(slice.Index(i).Interface(), wanted)
		if err != nil {
			return 0, atIndex(err, i)
		}
		model.Store(array.Get().ElementAt(int32(i), kind.Shift()), kind, element.get())
		c.t.CloseScope(scope)
	}
	return array, nil
}

// part converts an element of a collection or a field of a struct, and ties any stream or callback there to the call.
func (c javaConverter) part(v reflect.Value, to javaType) (javaValue, error) {
	value := v.Interface()
	converted, err := c.within(true).convert(value, to)
	if err == nil && hasParts(v.Type()) {
		c.tieToCall(c.t, value, converted.held.Get())
	}
	return converted, err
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
