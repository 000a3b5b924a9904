package model

import (
	"sync/atomic"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A Class, a Method, a Field and a Body are records: structs with no Go pointer in them, which lie in their loader's
// arena. Go's collector never scans them, and they name one another by their offsets in the space. So their bytes mean
// the same in any VM, and a snapshot of them is ready once it is mapped.
//
// Go code holds an ordinary pointer to a record. A space is aligned to its size, so that pointer also gives the base:
//
//	m               0x5a38_0451_2c80
//	BaseOf(m)       0x5a38_0000_0000     its word at layout.GoSide leads to the Space
//	m.Body            0x0453_0010
//	m.Body.Load()   0x5a38_0453_0010
//
// That has two consequences.
//
//   - A record is never copied, nor made with & or new.
//   - A pointer to one is good only while its class is loaded. Whoever keeps one across a safepoint either keeps
//     the class alive, or listens to Space.Unloading. Names are different: they are Go's strings, or lie in a
//     mapped file, so they are good until the VM is closed.
//
// What a record cannot hold is in Go's heap, and the record has its number in a Table. That is a class's
// loader, package and classSide, and a body's compiled code and details.

// spaceOf returns the space that a record lies in.
func spaceOf[T any](record *T) *Space { return *mem.At[*Space](BaseOf(mem.Of(record)) + layout.GoSide) }

func offsetOf[T any](record *T) layout.Offset { return layout.Offset(mem.Of(record)) }

// Link is a pointer from one record to another. It is used as an atomic.Pointer is.
type Link[T any] struct{ offset atomic.Uint32 }

func (l *Link[T]) follow(offset uint32) *T {
	if offset == 0 {
		return nil
	}
	return (*T)(unsafe.Add(nil, BaseOf(mem.Addr(unsafe.Pointer(l)))+mem.Addr(offset)))
}

// Load returns the record, or nil.
func (l *Link[T]) Load() *T { return l.follow(l.offset.Load()) }

// Store sets the record, which may be nil.
func (l *Link[T]) Store(record *T) { l.offset.Store(uint32(offsetOf(record))) }

// Swap is Store, and returns the earlier record.
func (l *Link[T]) Swap(record *T) *T { return l.follow(l.offset.Swap(uint32(offsetOf(record)))) }

// CompareAndSwap is Store if the record is old, and reports whether it was.
func (l *Link[T]) CompareAndSwap(old, record *T) bool {
	return l.offset.CompareAndSwap(uint32(offsetOf(old)), uint32(offsetOf(record)))
}

// Span is a slice of metadata, as a record or a snapshot holds it. A T has no Go pointers.
type Span[T any] struct {
	start  layout.Offset
	length uint32
}

// Place copies values into an arena.
func Place[T any](a *Arena, values []T) (Span[T], error) {
	span, err := allocateSpan[T](a, len(values))
	copy(span.In(a.space), values)
	return span, err
}

func allocateSpan[T any](a *Arena, length int) (Span[T], error) {
	if length == 0 {
		return Span[T]{}, nil
	}
	at, err := a.Allocate(length * mem.SizeOf[T]())
	if err != nil {
		return Span[T]{}, err
	}
	return Span[T]{layout.Offset(at), uint32(length)}, nil
}

// In returns the values.
func (s Span[T]) In(space *Space) []T { return s.from(space.Base) }

func (s Span[T]) from(base mem.Addr) []T { return mem.Slice[T](base+mem.Addr(s.start), int(s.length)) }

func (s Span[T]) free(a *Arena) {
	a.Free(mem.Region{Start: a.space.At(s.start), Size: int(s.length) * mem.SizeOf[T]()})
}

// List is a part of a record that lists other records. It changes only before its class is published, or with the world stopped.
type List[T any] struct {
	_       [0]atomic.Bool // has go vet report a copy
	offsets Span[layout.Offset]
}

// Len is the number of records.
func (l *List[T]) Len() int { return int(l.offsets.length) }

// At returns one of the records.
func (l *List[T]) At(i int) *T {
	base := BaseOf(mem.Of(l))
	return mem.At[T](base + mem.Addr(l.offsets.from(base)[i]))
}

// All yields the records.
func (l *List[T]) All(yield func(*T) bool) {
	base := BaseOf(mem.Of(l))
	for _, offset := range l.offsets.from(base) {
		if !yield(mem.At[T](base + mem.Addr(offset))) {
			return
		}
	}
}

// Indexed yields the records with their positions.
func (l *List[T]) Indexed(yield func(int, *T) bool) {
	for i := 0; i < l.Len() && yield(i, l.At(i)); {
		i++
	}
}

// ContainsFunc reports whether any of the records is chosen.
func (l *List[T]) ContainsFunc(chosen func(*T) bool) bool {
	for record := range l.All {
		if chosen(record) {
			return true
		}
	}
	return false
}

// Slice returns the records in a new slice.
func (l *List[T]) Slice() []*T {
	if l.Len() == 0 {
		return nil
	}
	records := make([]*T, l.Len())
	for i := range records {
		records[i] = l.At(i)
	}
	return records
}

// set replaces the records. The arena is that of the list's class.
func (l *List[T]) set(a *Arena, records []*T) error {
	offsets, err := l.resize(a, len(records))
	for i := range offsets {
		offsets[i] = offsetOf(records[i])
	}
	return err
}

// fill gives an empty list new records of zeros.
func (l *List[T]) fill(a *Arena, length int) error {
	records, err := allocateSpan[T](a, length)
	if err != nil {
		return err
	}
	offsets, err := l.resize(a, length)
	for i := range offsets {
		offsets[i] = records.start + layout.Offset(i*mem.SizeOf[T]())
	}
	return err
}

func (l *List[T]) resize(a *Arena, length int) ([]layout.Offset, error) {
	if length != l.Len() {
		offsets, err := allocateSpan[layout.Offset](a, length)
		if err != nil {
			return nil, err
		}
		l.offsets.free(a)
		l.offsets = offsets
	}
	return l.offsets.In(a.space), nil
}
