package gc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// The free memory below the top of the old space is fillers, so a walk steps over it. It comes in three sizes:
//
//   - A span has at least minSpan bytes. Spans take large objects and whole copy buffers, lowest first,
//     and their pages can go back to the system.
//   - A hole is smaller. Holes of one size class are chained through their second word, and a copier
//     borrows a whole chain, so it seldom needs the lock. Only promotion and evacuation fill holes.
//   - Anything below minHole is on no list. It is lost until a neighbour dies or its region is evacuated.

const (
	minHoleShift = 6
	minHole      = 1 << minHoleShift
	minSpan      = 64 << 10
	// There are four classes for each doubling from minHole to minSpan.
	holeClasses  = 40
	holePrefetch = 1 << 10
)

func holeClass(size mem.Addr) int {
	size = max(size, minHole)
	doubling := bits.Len64(uint64(size)) - 1
	return (doubling-minHoleShift)*4 + int(size>>(doubling-2))&3
}

// classSet has a bit for each size class.
type classSet uint64

// above returns the smallest class of the set that is above class, or -1.
func (s classSet) above(class int) int {
	if larger := uint64(s) >> (class + 1); larger != 0 {
		return class + 1 + bits.TrailingZeros64(larger)
	}
	return -1
}

// chain is a list of holes of one class.
type chain struct {
	first mem.Addr
	bytes int
}

func (c chain) fits(size mem.Addr) bool { return c.first != 0 && fillerSize(c.first) >= size }

func nextHole(hole mem.Addr) *mem.Addr { return mem.At[mem.Addr](hole + wordSize) }

// holeSet is the holes that one copier or sweeper has to itself.
type holeSet struct {
	chains  [holeClasses]chain
	classes classSet
}

// add takes a filler that is smaller than a span.
func (s *holeSet) add(start, end mem.Addr) {
	if end-start < minHole {
		return
	}
	class := holeClass(end - start)
	c := &s.chains[class]
	*nextHole(start) = c.first
	c.first, c.bytes = start, c.bytes+int(end-start)
	s.classes |= 1 << class
}

// take returns one of the smallest holes with room for size bytes, or an empty buffer.
func (s *holeSet) take(size mem.Addr) copyBuffer {
	class := holeClass(size)
	if !s.chains[class].fits(size) {
		if class = s.classes.above(class); class < 0 {
			return copyBuffer{}
		}
	}
	c := &s.chains[class]
	hole := copyBuffer{c.first, c.first + fillerSize(c.first)}
	c.first, c.bytes = *nextHole(c.first), c.bytes-int(hole.end-hole.top)
	if c.first == 0 {
		s.classes &^= 1 << class
	} else { // the next is as far from the cache, and about as long
		prefetch(c.first, c.first+min(hole.end-hole.top, holePrefetch))
	}
	return hole
}

// freeList is the holes and spans that nobody has borrowed.
type freeList struct {
	tables  *sideTables
	chains  [holeClasses][]chain
	classes classSet
	spans   []mem.Region // in order of address

	holeBytes, spanBytes int
}

func (f *freeList) clear() { *f = freeList{tables: f.tables} }

// adopt empties s into the list.
func (f *freeList) adopt(s *holeSet) {
	for class := s.classes.above(-1); class >= 0; class = s.classes.above(class) {
		f.chains[class] = append(f.chains[class], s.chains[class])
		f.holeBytes += s.chains[class].bytes
		s.chains[class] = chain{}
	}
	f.classes |= s.classes
	s.classes = 0
}

// lend gives s a chain from which it can take size bytes, if there is one. s has none such.
func (f *freeList) lend(s *holeSet, size mem.Addr) bool {
	class := holeClass(size)
	if same := f.chains[class]; s.chains[class].first != 0 || len(same) == 0 || !same[len(same)-1].fits(size) {
		if class = f.classes.above(class); class < 0 {
			return false
		}
	}
	last := len(f.chains[class]) - 1
	s.chains[class], f.chains[class] = f.chains[class][last], f.chains[class][:last]
	s.classes |= 1 << class
	f.holeBytes -= s.chains[class].bytes
	if last == 0 {
		f.classes &^= 1 << class
	}
	return true
}

// add makes some memory a filler, and lists it. It joins a span that it touches.
func (f *freeList) add(start, end mem.Addr) {
	if start == end {
		return
	}
	f.tables.fill(start, end)
	i, size := f.spansBelow(start), int(end-start)
	joinsBelow, joinsAbove := i > 0 && f.spans[i-1].End() == start, i < len(f.spans) && f.spans[i].Start == end
	if !joinsBelow && !joinsAbove && size < minSpan {
		f.addHole(start, end)
		return
	}
	f.spanBytes += size
	if joinsAbove {
		f.tables.forgetGapEnd(start, end)
		end = f.spans[i].End()
		f.spans = slices.Delete(f.spans, i, i+1)
	}
	if joinsBelow {
		i--
		f.tables.forgetGapEnd(f.spans[i].Start, start)
		start = f.spans[i].Start
	} else {
		f.spans = slices.Insert(f.spans, i, mem.Region{})
	}
	f.setSpan(i, start, end)
}

func (f *freeList) addHole(start, end mem.Addr) {
	var one holeSet
	one.add(start, end)
	f.adopt(&one)
}

// spansBelow returns how many spans start below an address.
func (f *freeList) spansBelow(at mem.Addr) int {
	i, _ := slices.BinarySearchFunc(f.spans, at, func(span mem.Region, at mem.Addr) int { return cmp.Compare(span.Start, at) })
	return i
}

func (f *freeList) setSpan(i int, start, end mem.Addr) {
	f.spans[i] = mem.Region{Start: start, Size: int(end - start)}
	f.tables.resizeGap(start, end)
}

// takeSpan returns size bytes from the lowest span that has them, or 0.
func (f *freeList) takeSpan(size int) mem.Addr {
	i := slices.IndexFunc(f.spans, func(span mem.Region) bool { return span.Size >= size })
	if i < 0 {
		return 0
	}
	span := f.spans[i]
	rest := span.Start + mem.Addr(size)
	if span.Size-size >= minSpan {
		f.setSpan(i, rest, span.End())
		f.spanBytes -= size
		return span.Start
	}
	copy(f.spans[1:], f.spans[:i]) // i is nearly always 0
	f.spans, f.spanBytes = f.spans[1:], f.spanBytes-span.Size
	f.tables.fill(rest, span.End())
	f.addHole(rest, span.End())
	return span.Start
}

// trim drops the span that ends at top, if there is one, and returns the new top.
func (f *freeList) trim(top mem.Addr) mem.Addr {
	last := len(f.spans) - 1
	if last < 0 || f.spans[last].End() != top {
		return top
	}
	top = f.spans[last].Start
	f.spans, f.spanBytes = f.spans[:last], f.spanBytes-f.spans[last].Size
	return top
}
