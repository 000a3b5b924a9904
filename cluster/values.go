package cluster

// Arguments and results cross as wire.Value. An argument arrives as a Go value that chooses the same
// overload as the original would, and a result as the same value that a local call gives.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

// maxNesting bounds slices and maps within one another, which may contain themselves. It is above a VM's own limit.
const maxNesting = 128

var (
	errTooLarge = fmt.Errorf("it is larger than %d MiB", maxMessageSize>>20)
	errTooDeep  = fmt.Errorf("it is nested more than %d deep", maxNesting)
)

func checkSize(message proto.Message, what string) error {
	if proto.Size(message) > maxMessageSize {
		return annotate(errTooLarge, what)
	}
	return nil
}

// annotate says which part of a request or a reply cannot cross.
func annotate(err error, what string) error { return fmt.Errorf("troupe: %s: %w", what, err) }

// validText replaces each byte of invalid UTF-8, as a VM would. Protobuf refuses those.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

func convertEach[From, To any](from []From, convert func(From) To) (to []To) {
	for _, element := range from {
		to = append(to, convert(element))
	}
	return to
}

// elementTypes has the Go type that each wire.Array_Type arrives as.
var elementTypes = [...]reflect.Type{
	wire.Array_OBJECT: reflect.TypeFor[any](), wire.Array_BOOLEAN: reflect.TypeFor[bool](), wire.Array_BYTE: reflect.TypeFor[byte](),
	wire.Array_CHAR: reflect.TypeFor[uint16](), wire.Array_SHORT: reflect.TypeFor[int16](), wire.Array_INT: reflect.TypeFor[int32](),
	wire.Array_LONG: reflect.TypeFor[int64](), wire.Array_FLOAT: reflect.TypeFor[float32](), wire.Array_DOUBLE: reflect.TypeFor[float64](),
	wire.Array_INTEGER: reflect.TypeFor[int](), wire.Array_STRING: reflect.TypeFor[string](), wire.Array_NULLABLE_STRING: reflect.TypeFor[*string](),
	wire.Array_UNSIGNED: reflect.TypeFor[uint64](),
}

// isUnsigned reports whether Java has no type for an integer, so that it takes any that it fits.
func isUnsigned(kind reflect.Kind) bool {
	return kind == reflect.Uint || kind == reflect.Uint32 || kind == reflect.Uint64
}

func arrayTypeOf(element reflect.Type) wire.Array_Type {
	switch kind := element.Kind(); {
	case element == reflect.TypeFor[time.Duration](), kind == reflect.Pointer && element.Elem().Kind() != reflect.String:
		return wire.Array_OBJECT
	case kind == reflect.Int8:
		return wire.Array_BYTE
	case isUnsigned(kind):
		return wire.Array_UNSIGNED
	}
	for code, typ := range elementTypes {
		if typ.Kind() == element.Kind() {
			return wire.Array_Type(code)
		}
	}
	return wire.Array_OBJECT
}

func isPacked(a *wire.Array) bool {
	return a.GetNesting() == 0 && a.GetType() >= wire.Array_BOOLEAN && a.GetType() <= wire.Array_DOUBLE
}

// encoder copies values, so that their owner may change them once a call has been cancelled.
type encoder struct {
	handle func(object any) (*wire.Handle, error)
	// size is a lower bound of what has been encoded. It stops a value whose parts are shared many times over.
	size int
}

func (e *encoder) grow(size int) error {
	if e.size += size; e.size > maxMessageSize {
		return errTooLarge
	}
	return nil
}

func (e *encoder) value(value any, depth int) (*wire.Value, error) {
	const leastSize = 2
	if err := e.grow(leastSize); err != nil {
		return nil, err
	} else if depth > maxNesting {
		return nil, errTooDeep
	}
	v, out := reflect.ValueOf(value), new(wire.Value)
	if kind := v.Kind(); value == nil || (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && v.IsNil() {
		return out, nil
	}
	switch value := value.(type) {
	case actors.Handle:
		h, err := e.handle(value)
		return &wire.Value{Kind: &wire.Value_Handle{Handle: h}}, err
	case time.Duration:
		return &wire.Value{Kind: &wire.Value_DurationNanos{DurationNanos: int64(value)}}, nil
	case time.Time:
		return &wire.Value{Kind: &wire.Value_Time{Time: encodeTime(value)}}, nil
	case *big.Int:
		number := &wire.BigInteger{Negative: value.Sign() < 0, Magnitude: value.Bytes()}
		return &wire.Value{Kind: &wire.Value_BigInteger{BigInteger: number}}, e.grow(len(number.Magnitude))
	}
	var err error
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		out.Kind = &wire.Value_Boolean{Boolean: v.Bool()}
	case kind == reflect.Int8:
		out.Kind = &wire.Value_Byte{Byte: int32(v.Int())}
	case kind == reflect.Uint8:
		out.Kind = &wire.Value_Byte{Byte: int32(int8(v.Uint()))}
	case kind == reflect.Uint16:
		out.Kind = &wire.Value_Char{Char: uint32(v.Uint())}
	case kind == reflect.Int16:
		out.Kind = &wire.Value_Short{Short: int32(v.Int())}
	case kind == reflect.Int32:
		out.Kind = &wire.Value_Int{Int: int32(v.Int())}
	case kind == reflect.Int64:
		out.Kind = &wire.Value_Long{Long: v.Int()}
	case kind == reflect.Int:
		out.Kind = &wire.Value_Integer{Integer: v.Int()}
	case kind == reflect.Float32:
		out.Kind = &wire.Value_Float{Float: float32(v.Float())}
	case kind == reflect.Float64:
		out.Kind = &wire.Value_Double{Double: v.Float()}
	case isUnsigned(kind) && v.Uint() > math.MaxInt64:
		err = fmt.Errorf("%d does not fit a long", v.Uint())
	case isUnsigned(kind):
		out.Kind = &wire.Value_Unsigned{Unsigned: v.Uint()}
	case kind == reflect.Pointer && (v.Elem().Kind() != reflect.Struct || v.Elem().Type() == reflect.TypeFor[time.Time]()):
		return e.value(v.Elem().Interface(), depth+1)
	case kind == reflect.String && api.IsNullString(v.String()):
		out.Kind = &wire.Value_NullString{NullString: true}
	case kind == reflect.String:
		text := validText(v.String())
		out.Kind, err = &wire.Value_Text{Text: text}, e.grow(len(text))
	case kind == reflect.Slice, kind == reflect.Array:
		array := new(wire.Array)
		out.Kind, err = &wire.Value_Array{Array: array}, e.array(array, v, depth)
	case kind == reflect.Map:
		entries := new(wire.Map)
		out.Kind, err = &wire.Value_Map{Map: entries}, e.entries(entries, v, depth)
	default:
		err = fmt.Errorf("a Go %T cannot be sent to another node", value)
	}
	return out, err
}

func (e *encoder) array(a *wire.Array, slice reflect.Value, depth int) (err error) {
	element := slice.Type().Elem()
	for ; element.Kind() == reflect.Slice || element.Kind() == reflect.Array; element = element.Elem() {
		if a.Nesting++; a.Nesting > maxNesting {
			return errTooDeep
		}
	}
	a.Type = arrayTypeOf(element)
	if isPacked(a) {
		if err = e.grow(slice.Len() * int(element.Size())); err == nil {
			a.Packed, err = binary.Append(nil, binary.LittleEndian, slice.Interface())
		}
		return err
	}
	for i := range slice.Len() {
		value, err := e.value(slice.Index(i).Interface(), depth+1)
		if err != nil {
			return within(err, i)
		}
		a.Elements = append(a.Elements, value)
	}
	return nil
}

func (e *encoder) entries(m *wire.Map, from reflect.Value, depth int) error {
	for k, v := range from.Seq2() {
		key, err := e.value(k.Interface(), depth+1)
		if err != nil {
			return err
		}
		value, err := e.value(v.Interface(), depth+1)
		if err != nil {
			return within(err, k)
		}
		m.Keys, m.Values = append(m.Keys, key), append(m.Values, value)
	}
	return nil
}

// within adds an index or a key to the path in an error that is about one element.
func within(err error, index any) error {
	if errors.Is(err, errTooDeep) || errors.Is(err, errTooLarge) {
		return err
	}
	return fmt.Errorf("[%v]: %w", index, err)
}

func encodeTime(t time.Time) *wire.Time {
	_, offset := t.Zone()
	out := &wire.Time{UnixSeconds: t.Unix(), Nanos: uint32(t.Nanosecond()), OffsetSeconds: int32(offset)}
	if t.Location() != time.Local {
		out.Zone = validText(t.Location().String())
	}
	return out
}

// decodeTime keeps the offset, and the location too if that has the same offset here.
func decodeTime(t *wire.Time) time.Time {
	instant := time.Unix(t.GetUnixSeconds(), int64(t.GetNanos()))
	if location, err := time.LoadLocation(t.GetZone()); err == nil {
		if _, offset := instant.In(location).Zone(); offset == int(t.GetOffsetSeconds()) {
			return instant.In(location)
		}
	}
	return instant.In(time.FixedZone(t.GetZone(), int(t.GetOffsetSeconds())))
}

// decoder shares no memory with the message, which may not have been through a network.
type decoder struct {
	handle func(*wire.Handle) (any, error)
}

func (d decoder) value(v *wire.Value, depth int) (any, error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	switch k := v.GetKind().(type) {
	case *wire.Value_Boolean:
		return k.Boolean, nil
	case *wire.Value_Byte:
		return narrow[int8](int64(k.Byte))
	case *wire.Value_Char:
		return narrow[uint16](int64(k.Char))
	case *wire.Value_Short:
		return narrow[int16](int64(k.Short))
	case *wire.Value_Int:
		return k.Int, nil
	case *wire.Value_Long:
		return k.Long, nil
	case *wire.Value_Integer:
		return narrow[int](k.Integer)
	case *wire.Value_Unsigned:
		return k.Unsigned, nil
	case *wire.Value_NullString:
		return api.NullString, nil
	case *wire.Value_Float:
		return k.Float, nil
	case *wire.Value_Double:
		return k.Double, nil
	case *wire.Value_Text:
		return k.Text, nil
	case *wire.Value_Handle:
		return d.handle(k.Handle)
	case *wire.Value_Array:
		return d.array(k.Array, depth)
	case *wire.Value_Map:
		return d.entries(k.Map, depth)
	case *wire.Value_Time:
		return decodeTime(k.Time), nil
	case *wire.Value_DurationNanos:
		return time.Duration(k.DurationNanos), nil
	case *wire.Value_BigInteger:
		number := new(big.Int).SetBytes(k.BigInteger.GetMagnitude())
		if k.BigInteger.GetNegative() {
			number.Neg(number)
		}
		return number, nil
	}
	if len(v.ProtoReflect().GetUnknown()) > 0 {
		return nil, errors.New("it is of a kind that this node does not know")
	}
	return nil, nil
}

func narrow[T int8 | uint16 | int16 | int](n int64) (any, error) {
	if int64(T(n)) != n {
		return nil, fmt.Errorf("%d does not fit a Go %T", n, T(0))
	}
	return T(n), nil
}

var errMalformed = errors.New("an array or a map is malformed")

func (d decoder) array(a *wire.Array, depth int) (any, error) {
	if uint(a.GetType()) >= uint(len(elementTypes)) || a.GetNesting() > maxNesting {
		return nil, errMalformed
	}
	element := elementTypes[a.GetType()]
	if size, packed := int(element.Size()), a.GetPacked(); isPacked(a) {
		if len(packed)%size != 0 || len(a.GetElements()) > 0 {
			return nil, errMalformed
		}
		slice := reflect.MakeSlice(reflect.SliceOf(element), len(packed)/size, len(packed)/size).Interface()
		return slice, binary.Read(bytes.NewReader(packed), binary.LittleEndian, slice)
	} else if len(packed) > 0 {
		return nil, errMalformed
	}
	for range a.GetNesting() {
		element = reflect.SliceOf(element)
	}
	slice := reflect.MakeSlice(reflect.SliceOf(element), len(a.GetElements()), len(a.GetElements()))
	for i, encoded := range a.GetElements() {
		value, err := d.value(encoded, depth+1)
		if err != nil {
			return nil, within(err, i)
		}
		if text, ok := value.(string); ok && element.Kind() == reflect.Pointer {
			value = &text
		}
		if value != nil && reflect.TypeOf(value).AssignableTo(element) {
			slice.Index(i).Set(reflect.ValueOf(value))
		} else if kind := element.Kind(); value != nil || kind == reflect.String || kind == reflect.Int || isUnsigned(kind) {
			return nil, errMalformed
		}
	}
	return slice.Interface(), nil
}

func (d decoder) entries(m *wire.Map, depth int) (any, error) {
	if len(m.GetKeys()) != len(m.GetValues()) {
		return nil, errMalformed
	}
	entries := make(map[any]any, len(m.GetKeys()))
	for i, encoded := range m.GetKeys() {
		key, err := d.value(encoded, depth+1)
		if err != nil {
			return nil, err
		} else if key != nil && !reflect.TypeOf(key).Comparable() {
			return nil, errMalformed
		}
		if entries[key], err = d.value(m.GetValues()[i], depth+1); err != nil {
			return nil, within(err, key)
		}
	}
	return entries, nil
}

// copyBack writes an argument's elements, as the method has left them, into the caller's slice.
func copyBack(arg, changed any) error {
	if to, from := reflect.ValueOf(arg), reflect.ValueOf(changed); sameShape(to, from) {
		return copyElements(to, from)
	}
	return nil
}

func sameShape(a, b reflect.Value) bool {
	return a.Kind() == reflect.Slice && b.Kind() == reflect.Slice && a.Len() == b.Len() && arrayTypeOf(a.Type().Elem()) == arrayTypeOf(b.Type().Elem())
}

func copyElements(to, from reflect.Value) error {
	element := to.Type().Elem()
	if element == from.Type().Elem() && arrayTypeOf(element) != wire.Array_OBJECT {
		reflect.Copy(to, from)
		return nil
	}
	for i := range to.Len() {
		switch old, now := dynamic(to.Index(i)), dynamic(from.Index(i)); {
		case sameShape(old, now):
			if err := copyElements(old, now); err != nil {
				return within(err, i)
			}
		case !now.IsValid():
			to.Index(i).SetZero()
		case isUnsigned(element.Kind()) && now.CanUint() && element.OverflowUint(now.Uint()):
			return within(fmt.Errorf("%v does not fit a Go %v", now, element), i)
		case now.CanConvert(element):
			to.Index(i).Set(now.Convert(element))
		default:
			return within(fmt.Errorf("a Go %v cannot hold a %v", element, now.Type()), i)
		}
	}
	return nil
}

// dynamic returns what an interface holds, or v itself if it is not one.
func dynamic(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}
