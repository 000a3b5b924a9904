package codecache

import (
	"cmp"
	"slices"
)

// A span is the offsets from start up to end.
type span struct{ start, end int }

// A freeList holds spans in order of address. No two of them touch.
type freeList []span

// take removes size bytes from the lowest span that has them, which keeps live code close together.
func (f *freeList) take(size int) (offset int, ok bool) {
	for i, s := range *f {
		switch {
		case s.end-s.start > size:
			(*f)[i].start += size
			return s.start, true
		case s.end-s.start == size:
			*f = slices.Delete(*f, i, i+1)
			return s.start, true
		}
	}
	return 0, false
}

// give adds size bytes at offset, and merges them with their neighbours.
func (f *freeList) give(offset, size int) {
	spans, freed := *f, span{offset, offset + size}
	next, _ := slices.BinarySearchFunc(spans, offset, func(s span, at int) int { return cmp.Compare(s.start, at) })
	if next > 0 && spans[next-1].end > freed.start || next < len(spans) && spans[next].start < freed.end {
		panic("BUG: codecache: block freed twice")
	}
	from, to := next, next
	if next > 0 && spans[next-1].end == freed.start {
		from, freed.start = next-1, spans[next-1].start
	}
	if next < len(spans) && spans[next].start == freed.end {
		to, freed.end = next+1, spans[next].end
	}
	*f = slices.Replace(spans, from, to, freed)
}
