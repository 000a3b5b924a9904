package embed

import (
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// shape is what conversions need to know of a Go type.
type shape struct {
	isHandle bool // it is a *troupe.Object, or has one to give
	isStream bool
	fields   []structField // of a struct
}

// structField is an exported field, which may be promoted from an embedded struct.
type structField struct {
	index []int
	name  string // in Go
	// javaName is that of the tag, or else the field's own in lower camel case.
	javaName string
}

var shapes sync.Map // *shape by reflect.Type

func shapeOf(typ reflect.Type) *shape {
	known, ok := shapes.Load(typ)
	if !ok {
		s := &shape{isHandle: api.IsHandle(typ), isStream: typ.Implements(readerType) || typ.Implements(writerType)}
		if typ.Kind() == reflect.Struct {
			s.fields = fieldsOf(typ)
		}
		known, _ = shapes.LoadOrStore(typ, s)
	}
	return known.(*shape)
}

func fieldsOf(typ reflect.Type) (fields []structField) {
	var whole [][]int // the fields whose own fields are not promoted
	for _, f := range reflect.VisibleFields(typ) {
		tag := f.Tag.Get("java")
		switch {
		case slices.ContainsFunc(whole, func(outer []int) bool { return len(f.Index) > len(outer) && slices.Equal(f.Index[:len(outer)], outer) }):
		case isBehindPointer(typ, f.Index):
		case f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct && f.Type != timeType && !shapeOf(f.Type).isHandle:
		case !f.IsExported() || tag == "-":
			whole = append(whole, f.Index)
		default:
			if tag == "" {
				tag = lowerCamel(f.Name)
			}
			whole, fields = append(whole, f.Index), append(fields, structField{f.Index, f.Name, tag})
		}
	}
	return fields
}

// isBehindPointer reports whether a field is promoted through a pointer, which may be nil.
func isBehindPointer(typ reflect.Type, index []int) bool {
	for _, i := range index {
		if typ.Kind() != reflect.Struct {
			return true
		}
		typ = typ.Field(i).Type
	}
	return false
}

// lowerCamel turns Name into name, ID into id, and URLPath into urlPath.
func lowerCamel(name string) string {
	runes, lower := []rune(name), []rune(strings.ToLower(name))
	capitals := 0
	for capitals < len(runes) && runes[capitals] != lower[capitals] {
		capitals++
	}
	if capitals > 1 && capitals < len(runes) {
		capitals--
	}
	return string(lower[:capitals]) + string(runes[capitals:])
}

// hasParts reports whether a value of typ can hold more than a number or a string.
func hasParts(typ reflect.Type) bool {
	return typ.Kind() >= reflect.Array && typ.Kind() != reflect.String
}

// tooDeep stands for a value that could not be copied.
type tooDeep struct{}

// snapshotOf returns a value that shares nothing with the caller's that a conversion would read.
// A cancelled call may still be converting when the caller goes on to change a map.
func snapshotOf(value any, depth int) any {
	v := reflect.ValueOf(value)
	if !v.IsValid() || !hasParts(v.Type()) {
		return value
	} else if copied, ok := deepCopy(v, depth); ok {
		return copied.Interface()
	}
	return tooDeep{}
}

// deepCopy gives up at the first part that lies too deep, so that a cycle costs little.
func deepCopy(v reflect.Value, depth int) (_ reflect.Value, ok bool) {
	typ := v.Type()
	switch kind := typ.Kind(); {
	case !hasParts(typ), kind == reflect.Func, kind == reflect.Chan, kind == reflect.UnsafePointer, typ == timeType, typ == loanType:
		return v, true
	case kind != reflect.Struct && kind != reflect.Array && v.IsNil():
		return v, true
	case kind == reflect.Interface:
		return deepCopy(v.Elem(), depth)
	case shapeOf(typ).isHandle || shapeOf(typ).isStream:
		return v, true
	case typ == bigIntType:
		return reflect.ValueOf(new(big.Int).Set(v.Interface().(*big.Int))), true
	case depth > maxNesting:
		return v, false
	}
	result := reflect.New(typ).Elem()
	part := func(from reflect.Value, depth int) reflect.Value {
		if ok {
			from, ok = deepCopy(from, depth)
		}
		return from
	}
	switch ok = true; typ.Kind() {
	case reflect.Pointer:
		if typ.Elem().Kind() != reflect.Struct {
			depth++
		}
		result.Set(reflect.New(typ.Elem()))
		result.Elem().Set(part(v.Elem(), depth))
	case reflect.Map:
		result.Set(reflect.MakeMapWithSize(typ, v.Len()))
		for entries := v.MapRange(); ok && entries.Next(); {
			result.SetMapIndex(part(entries.Key(), depth+1), part(entries.Value(), depth+1))
		}
	case reflect.Struct:
		if typ.Comparable() { // as a map's key, it must stay apart from others
			result.Set(v)
		}
		for _, f := range shapeOf(typ).fields {
			result.FieldByIndex(f.index).Set(part(v.FieldByIndex(f.index), depth+1))
		}
	default:
		if typ.Kind() == reflect.Slice {
			result.Set(reflect.MakeSlice(typ, v.Len(), v.Len()))
		}
		if !hasParts(typ.Elem()) {
			reflect.Copy(result, v)
		}
		for i := 0; ok && hasParts(typ.Elem()) && i < v.Len(); i++ {
			result.Index(i).Set(part(v.Index(i), depth+1))
		}
	}
	return result, ok
}
