package embed

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// goConverter converts one Java value, with all that it contains. Its methods are safepoints,
// and take references that are good as they begin.
type goConverter struct {
	*backend
	t *thread.Thread
	// eager is for troupe.As. Collections and times are copied even where any Go type will do, and numbers are narrowed if they fit.
	eager bool
	// within is the objects that are being converted.
	within []model.Handle
	// regions has the time zones that have been read, each from a file.
	regions map[string]*time.Location
}

// toGo converts a Java value for a variable of type to. It returns nil for that type's zero.
func (b *backend) toGo(t *thread.Thread, value model.Value, kind layout.Kind, to reflect.Type) (any, error) {
	c := goConverter{backend: b, t: t}
	return c.toAny(value, kind, to)
}

func (c *goConverter) toAny(value model.Value, kind layout.Kind, to reflect.Type) (any, error) {
	if kind == layout.Void {
		return nil, nil
	}
	converted, err := c.convert(value, kind, to)
	if err != nil || !converted.IsValid() {
		return nil, err
	}
	return converted.Interface(), nil
}

// store converts a value into a variable that is zero.
func (c *goConverter) store(variable reflect.Value, value model.Value, kind layout.Kind) error {
	converted, err := c.convert(value, kind, variable.Type())
	if err == nil && converted.IsValid() {
		variable.Set(converted)
	}
	return err
}

// convert returns the invalid Value for null.
func (c *goConverter) convert(value model.Value, kind layout.Kind, to reflect.Type) (reflect.Value, error) {
	if kind != layout.Ref {
		return c.primitiveToGo(value, kind, to)
	}
	object := value.Ref()
	if object == model.Null {
		return reflect.Value{}, api.CheckNull(to)
	}
	class := c.Space.ClassOf(object)
	if to == anyType {
		var err error
		if object, to, err = c.chooseType(object, class); err != nil {
			return reflect.Value{}, err
		}
	}
	switch boxed := boxedKind(class); {
	case to == c.objectType:
		handle, err := c.newObject(c.t, object)
		return reflect.ValueOf(handle), err
	case to == stringType && class == c.Space.Known.String:
		return reflect.ValueOf(c.Heap.GoText(object)), nil
	case api.BoundClass(to) != "":
		return c.boundToGo(object, to)
	case c.isWrapper(to):
		return c.wrap(object, to)
	case class == c.Space.Known.String:
		return api.Scalar(reflect.ValueOf(c.Heap.GoText(object)), to)
	case boxed != 0:
		return c.primitiveToGo(class.Field("value").Get(object), boxed, to)
	case len(c.within) > maxNesting:
		return reflect.Value{}, errTooDeep
	}
	defer c.t.CloseScope(c.t.OpenScope())
	held := c.t.Hold(object)
	c.within = append(c.within, held)
	defer func() { c.within = c.within[:len(c.within)-1] }()
	return c.compositeToGo(javaValue{held: held}, class, to)
}

func (c *goConverter) compositeToGo(object javaValue, class *model.Class, to reflect.Type) (reflect.Value, error) {
	switch is := c.info(class).supertypes.Has; {
	case isList(to) && class.IsArray():
		return c.arrayToGo(object.held, class.Element().Kind(), to)
	case isList(to) && is(javaCollection):
		return c.collectionToGo(object, to)
	case to.Kind() == reflect.Map && is(javaMap):
		return c.mapToGo(object, to)
	case to == timeType:
		return c.timeToGo(object, class)
	case to == durationType && is(duration):
		return c.durationToGo(object)
	case to == bigIntType && is(bigInteger):
		return c.bigIntegerToGo(object)
	case to.Kind() == reflect.String && is("java.lang.Enum"):
		return c.enumToGo(object.held.Get(), to)
	case to.Kind() == reflect.Func:
		return c.functionToGo(object, class, to)
	case to.Kind() == reflect.Struct:
		return c.structToGo(object, class, to)
	case to.Kind() == reflect.Pointer && to != bigIntType && to.Elem().Kind() != reflect.Pointer:
		element, err := c.compositeToGo(object, class, to.Elem())
		pointer := reflect.New(to.Elem())
		if err == nil {
			pointer.Elem().Set(element)
		}
		return pointer, err
	}
	return reflect.Value{}, c.mismatch(object.held.Get(), "Go's "+to.String())
}

// isWrapper reports whether typ is a struct whose only field is an embedded handle or another such struct, or is a pointer to one.
func (b *backend) isWrapper(typ reflect.Type) bool {
	for range maxNesting {
		if typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct || typ.NumField() != 1 || !typ.Field(0).Anonymous || !typ.Field(0).IsExported() {
			break
		} else if typ = typ.Field(0).Type; typ == b.objectType {
			return true
		}
	}
	return false
}

func (c *goConverter) wrap(object model.Ref, to reflect.Type) (reflect.Value, error) {
	result := reflect.New(to).Elem()
	innermost := result
	for innermost.Type() != c.objectType {
		if innermost.Kind() == reflect.Pointer {
			innermost.Set(reflect.New(innermost.Type().Elem()))
		}
		innermost = reflect.Indirect(innermost).Field(0)
	}
	return result, c.store(innermost, object.Value(), layout.Ref)
}

// chooseType says what an object becomes where any type will do. It returns the object too, which may have moved.
func (c *goConverter) chooseType(object model.Ref, class *model.Class) (model.Ref, reflect.Type, error) {
	natural := c.naturalType(class)
	if natural.Kind() != reflect.Slice && (natural != c.objectType || !c.eager) {
		return object, natural, nil
	}
	switch is := c.info(class).supertypes.Has; {
	case len(c.within) > maxNesting || slices.ContainsFunc(c.within, func(outer model.Handle) bool { return outer.Get() == object }):
		return object, c.objectType, nil
	case is("java.util.List") || is("java.util.Set"):
		return object, reflect.TypeFor[[]any](), nil
	case is(instant):
		return object, timeType, nil
	case is(duration):
		return object, durationType, nil
	case is(bigInteger):
		return object, bigIntType, nil
	case is(javaMap):
		defer c.t.CloseScope(c.t.OpenScope())
		held := c.t.Hold(object)
		byName, err := c.hasStringKeys(javaValue{held: held})
		if byName {
			natural = reflect.TypeFor[map[string]any]()
		}
		return held.Get(), natural, err
	}
	return object, natural, nil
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

// arrayToGo makes a slice, or a Go array of the same length.
func (c *goConverter) arrayToGo(array model.Handle, kind layout.Kind, to reflect.Type) (reflect.Value, error) {
	n, result := int(array.Get().Len()), reflect.New(to).Elem()
	if to.Kind() == reflect.Slice {
		result = reflect.MakeSlice(to, n, n)
	} else if to.Len() != n {
		return result, fmt.Errorf("cannot use %d elements as Go's %v", n, to)
	}
	if element := to.Elem(); isBitwise(element) && kindOfType(api.Underlying(element)) == kind {
		reflect.Copy(result, elementsOf(array.Get(), element))
		return result, nil
	}
	done := 0
	switch elements := result.Interface().(type) {
	case []int:
		if kind == layout.Int && convertInts(elements, model.Elements[int32](array.Get())) ||
			kind == layout.Long && convertInts(elements, model.Elements[int64](array.Get())) {
			done = n
		}
	case []string:
		for ; kind == layout.Ref && done < n && c.Space.Known.String.IsInstance(array.Get().Element(int32(done))); done++ {
			elements[done] = c.Heap.GoText(array.Get().Element(int32(done)))
		}
	}
	for i := done; i < n; i++ {
		if err := c.store(result.Index(i), elementOf(array.Get(), int32(i), kind), kind); err != nil {
			return result, atIndex(err, i)
		}
	}
	return result, nil
}

func (c *goConverter) primitiveToGo(value model.Value, kind layout.Kind, to reflect.Type) (reflect.Value, error) {
	if to == anyType || kindOfType(to) != 0 && !c.eager {
		if widened, err := widenToGo(value, kind, to); err == nil || len(c.within) == 0 {
			return widened, err
		}
	}
	natural, _ := widenToGo(value, kind, anyType)
	return api.Scalar(natural, to)
}

// widenToGo converts as Java would.
func widenToGo(value model.Value, kind layout.Kind, to reflect.Type) (reflect.Value, error) {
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
	if api.BoundClass(to) != "" {
		return layout.KindOf(descriptor) == layout.Ref
	} else if isUnsigned(to) {
		to = intType
	} else if to.Kind() == reflect.Pointer && !hasParts(to.Elem()) {
		to = to.Elem()
	}
	to = api.Underlying(to)
	kind, wanted := layout.KindOf(descriptor), kindOfType(to)
	switch {
	case to == anyType:
		return true
	case kind != layout.Ref:
		_, widens := interp.Widen(0, kind, wanted)
		return widens
	case to == b.objectType || b.isWrapper(to):
		return true
	case descriptor[0] == '[':
		return isList(to) && b.canReceive(to.Elem(), descriptor[1:])
	}
	name, isText := descriptor[1:len(descriptor)-1], to == stringType
	if slices.Contains([]string{"java/lang/Object", "java/io/Serializable", "java/lang/Comparable"}, name) {
		return to.Kind() != reflect.Interface && to.Kind() != reflect.Chan
	}
	if !isText && wanted == 0 {
		return canCopy(to, name)
	}
	if isText {
		return name == "java/lang/String" || name == "java/lang/CharSequence"
	}
	return wanted != 0 && (name == "java/lang/Number" || slices.ContainsFunc(primitives[:], func(p primitive) bool {
		return p.boxed == name && b.canReceive(to, string(rune(p.kind)))
	}))
}

// canCopy is canReceive for a composite type, and a class that has not been loaded. It goes by the class's name.
func canCopy(to reflect.Type, class string) bool {
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(class, suffix) })
	}
	switch {
	case to == timeType:
		return endsIn("Instant", "DateTime", "Date", "Timestamp", "Temporal", "TemporalAccessor")
	case to == durationType:
		return endsIn("Duration", "TemporalAmount")
	case to == bigIntType:
		return endsIn("BigInteger", "Number")
	case to.Kind() == reflect.Pointer:
		return to.Elem().Kind() != reflect.Pointer && canCopy(to.Elem(), class)
	case isList(to):
		return endsIn("Iterable", "Collection", "List", "Set", "Queue", "Deque", "Vector")
	case to.Kind() == reflect.Map:
		return endsIn("Map", "Properties", "Hashtable")
	}
	return (to.Kind() == reflect.Struct || to.Kind() == reflect.Func) && class != "java/lang/String" && !model.IsBoxName(class)
}
