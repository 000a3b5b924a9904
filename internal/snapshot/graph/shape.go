// Package graph saves a graph of Go values, and loads it in another run of the same build.
//
// It is for the tens of thousands of small structs that describe a booted VM. Values
// of one type are loaded as one array, and all that holds no pointer as one more. So
// loading allocates a few dozen times, and does little more than copy.
//
// Each pointer is saved as a link: the number of an area, and an offset in it. An area is the array for one
// type, the block of pointer-free data, or one of the caller's regions. Given
//
//	type node struct { next *node; name string }
//
// the list "a" -> "b" is saved as the plain data "ab" and an array of two nodes:
//
//	{next: (nodes, 24), name: (plain, 0) length 1}  {next: 0, name: (plain, 1) length 1}
//
// Load allocates every area first, so it can turn each link back into a pointer as it copies the values in.
//
// A graph may hold structs, arrays, slices, strings, maps, pointers, atomic.Pointers
// and unlocked locks. Functions, channels and interfaces must be nil. A uintptr is an
// address in one of the caller's regions. A pointer to a part of another value is
// loaded as a pointer to a copy of that part.
package graph

import (
	"reflect"
	"strings"
	"unsafe"
)

const wordSize = 8

// Region is memory that a graph points into, and that is not saved with it.
// It may lie elsewhere when the graph is loaded.
type Region struct {
	Start unsafe.Pointer
	Size  int
}

// RegionOf returns the memory of values.
func RegionOf[T any](values []T) Region {
	return Region{unsafe.Pointer(unsafe.SliceData(values)), len(values) * int(unsafe.Sizeof(values[0]))}
}

// Outside stands for one value that is left out of the graph.
func Outside[T any](value *T) Region { return Region{Start: unsafe.Pointer(value)} }

// A saved pointer is a link: the number of an array or a region, and an offset in it. Nil is 0.
type link uint64

const (
	linkShift = 48

	// These come before the regions, and then the arrays of each shape.
	mapTable    = 1 // its offsets are the numbers of maps
	plainData   = 2
	firstRegion = 3
)

func linkTo(area, offset int) link { return link(area)<<linkShift | link(offset) }
func (l link) area() int           { return int(l >> linkShift) }
func (l link) offset() int         { return int(l & (1<<linkShift - 1)) }

// shape says where the values of one type hold pointers.
type shape struct {
	of     reflect.Type // not embedded, or the linker would keep every method in the program
	number int
	slots  []slot
	// Of a map.
	key, value *shape
}

type slotKind uint8

const (
	pointerSlot slotKind = iota
	sliceSlot
	stringSlot
	mapSlot
	addressSlot
	nilSlot
)

type slot struct {
	kind   slotKind
	offset int
	target *shape
	length int // of what a pointer leads to
}

// shapes numbers every type that a root can lead to, in an order that depends only on the root's type.
type shapes struct {
	list   []*shape
	byType map[reflect.Type]*shape
}

func shapesOf(root reflect.Type) *shapes {
	s := &shapes{byType: map[reflect.Type]*shape{}}
	s.of(root)
	return s
}

func (s *shapes) of(t reflect.Type) *shape {
	if known := s.byType[t]; known != nil {
		return known
	}
	made := &shape{of: t, number: len(s.list)}
	s.list, s.byType[t] = append(s.list, made), made
	if t.Kind() == reflect.Map {
		made.key, made.value = s.of(t.Key()), s.of(t.Elem())
	}
	made.slots = s.appendSlots(nil, t, 0)
	return made
}

func (s *shapes) appendSlots(slots []slot, t reflect.Type, offset int) []slot {
	switch t.Kind() {
	case reflect.Pointer:
		if array := t.Elem(); array.Kind() == reflect.Array { // as a shape, it would have a slot for each element
			return append(slots, slot{pointerSlot, offset, s.of(array.Elem()), array.Len()})
		}
		return append(slots, slot{pointerSlot, offset, s.of(t.Elem()), 1})
	case reflect.Slice:
		return append(slots, slot{kind: sliceSlot, offset: offset, target: s.of(t.Elem())})
	case reflect.String:
		return append(slots, slot{kind: stringSlot, offset: offset})
	case reflect.Map:
		return append(slots, slot{kind: mapSlot, offset: offset, target: s.of(t)})
	case reflect.Uintptr:
		return append(slots, slot{kind: addressSlot, offset: offset})
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.UnsafePointer:
		return append(slots, slot{kind: nilSlot, offset: offset})
	case reflect.Array:
		element, size := s.appendSlots(nil, t.Elem(), 0), int(t.Elem().Size())
		for i := 0; i < t.Len() && len(element) > 0; i++ {
			for _, each := range element {
				each.offset += offset + i*size
				slots = append(slots, each)
			}
		}
	case reflect.Struct:
		if t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer[") {
			return s.appendSlots(slots, t.Field(0).Type.Elem(), offset) // an atomic.Pointer names its type there
		}
		for field := range t.Fields() {
			slots = s.appendSlots(slots, field.Type, offset+int(field.Offset))
		}
	}
	return slots
}

// savedMap is a map as an array of keys and one of values.
type savedMap struct {
	Shape, Length uint64
	Keys, Values  link
}

// sequence is how Go lays out a slice. A string has only the first two.
type sequence struct {
	start            unsafe.Pointer
	length, capacity int
}

func bytesOf[T any](values []T) []byte {
	r := RegionOf(values)
	return unsafe.Slice((*byte)(r.Start), r.Size)
}
