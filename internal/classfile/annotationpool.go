package classfile

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

// AnnotationPool is a constant pool that serves every version of a class. Reflection parses an
// annotation long after it has fetched the bytes, and by then the class may have
// another pool. So the annotations of later versions are renumbered into the first
// version's pool, which only ever grows. An AnnotationPool is safe for concurrent use.
type AnnotationPool struct {
	mu    sync.Mutex
	file  *File
	index map[string]uint16 // of each constant that an annotation can name, by its bytes
}

// NewAnnotationPool starts from the first version of a class.
func NewAnnotationPool(first *File) *AnnotationPool { return &AnnotationPool{file: first} }

// File returns the first version, with the pool as it has grown so far.
func (a *AnnotationPool) File() *File {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.file
}

// Adopt renumbers the body of one of from's annotation attributes. An index that
// is malformed, or for which the pool has no room, becomes 0.
func (a *AnnotationPool) Adopt(from *File, attribute string, body []byte) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	grown := a.file.withoutDigest()
	a.file = grown
	if a.index == nil {
		grown.data, grown.pool, a.index = slices.Clip(grown.data), slices.Clip(grown.pool), map[string]uint16{}
		for i := range uint16(grown.PoolSize()) {
			if entry := grown.literal(i); entry != nil {
				a.index[string(entry)] = i
			}
		}
	}
	w := renumbering{reader{data: slices.Clone(body)}, from, a}
	switch attribute {
	case "AnnotationDefault":
		w.value(0)
	case "RuntimeVisibleParameterAnnotations":
		for range w.u1() {
			w.annotations(false)
		}
	default:
		w.annotations(attribute == "RuntimeVisibleTypeAnnotations")
	}
	return w.data
}

// literal returns the bytes of a Utf8 or numeric constant, and nil for any other.
func (f *File) literal(i uint16) []byte {
	if f.Tag(i) > TagDouble {
		return nil
	}
	return f.entry(i)
}

func (a *AnnotationPool) add(entry []byte) uint16 {
	index, known := a.index[string(entry)]
	if f := a.file; !known && entry != nil && len(f.pool) < math.MaxUint16 && len(f.data) < math.MaxInt32 {
		index = uint16(len(f.pool))
		a.index[string(entry)], f.pool, f.data = index, append(f.pool, uint32(len(f.data))), append(f.data, entry...)
	}
	return index
}

// renumbering rewrites annotations in place (JVMS 4.7.16 to 4.7.22).
type renumbering struct {
	reader
	from *File
	to   *AnnotationPool
}

func (w *renumbering) constant() {
	if index := w.bytes(2); index != nil {
		binary.BigEndian.PutUint16(index, w.to.add(w.from.literal(binary.BigEndian.Uint16(index))))
	}
}

func (w *renumbering) annotations(onTypes bool) {
	for range w.count(4) {
		if onTypes {
			w.skipTarget()
		}
		w.annotation(0)
	}
}

// skipTarget knows the targets that can occur outside code.
func (w *renumbering) skipTarget() {
	const (
		classParameter, methodParameter, formalParameter = 0x00, 0x01, 0x16
		supertype, classBound, methodBound, throws       = 0x10, 0x11, 0x12, 0x17
	)
	switch w.u1() {
	case classParameter, methodParameter, formalParameter:
		w.skip(1)
	case supertype, classBound, methodBound, throws:
		w.skip(2)
	}
	w.skip(2 * int(w.u1())) // the path
}

func (w *renumbering) annotation(depth int) {
	w.constant()
	for range w.count(5) {
		w.constant()
		w.value(depth)
	}
}

func (w *renumbering) value(depth int) {
	switch tag := w.u1(); {
	case depth > maxAnnotationDepth:
		w.skip(len(w.data) + 1)
	case tag == '@':
		w.annotation(depth + 1)
	case tag == '[':
		for range w.count(3) {
			w.value(depth + 1)
		}
	case tag == 'e':
		w.constant()
		w.constant()
	default:
		w.constant()
	}
}
