// Package scratch gives a compilation memory that the next one uses again.
//
// Garbage is what makes Go's collector run, and each of its cycles looks at all the classes of
// a program. So in a large program, what a compiler allocates costs far more than the allocation itself.
package scratch

import "unsafe"

const (
	chunkBytes = 32 << 10
	// keptChunks bounds what stays after one large compilation.
	keptChunks = 64
)

// Slab hands out values of one type until it is reset. The zero value is ready. A nil one allocates as usual.
type Slab[T any] struct {
	chunks [][]T
	used   int // chunks
	free   []T // the rest of the last of those
}

// Make returns n zero values, with no room to append.
func (s *Slab[T]) Make(n int) []T {
	chunkLength := chunkBytes / int(unsafe.Sizeof(*new(T)))
	if s == nil || n > chunkLength {
		return make([]T, n)
	}
	if n > len(s.free) || s.free == nil {
		if s.used == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, chunkLength))
		}
		s.free = s.chunks[s.used]
		s.used++
	}
	made := s.free[:n:n]
	s.free = s.free[n:]
	return made
}

// New returns a pointer to a copy of v.
func (s *Slab[T]) New(v T) *T {
	p := &s.Make(1)[0]
	*p = v
	return p
}

// Clone is slices.Clone.
func (s *Slab[T]) Clone(values []T) []T {
	if values == nil {
		return nil
	}
	return append(s.Make(len(values))[:0], values...)
}

// Reset takes back all that s has handed out. Nothing may use that any more.
func (s *Slab[T]) Reset() {
	kept := min(len(s.chunks), keptChunks)
	for _, chunk := range s.chunks[:min(s.used, kept)] {
		clear(chunk)
	}
	clear(s.chunks[kept:])
	*s = Slab[T]{chunks: s.chunks[:kept]}
}

// Emptied returns m with nothing in it, or a new map if m is nil or would be slow to clear from now on.
func Emptied[M ~map[K]V, K comparable, V any](m M) M {
	const mostKept = 4096
	if m == nil || len(m) > mostKept {
		return M{}
	}
	clear(m)
	return m
}
