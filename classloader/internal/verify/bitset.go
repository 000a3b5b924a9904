package verify

import "math/bits"

// bitset is a set of small numbers that grows as needed.
type bitset []uint64

func (s bitset) has(i int) bool { return i >= 0 && i/64 < len(s) && s[i/64]&(1<<(i%64)) != 0 }
func (s bitset) remove(i int)   { s[i/64] &^= 1 << (i % 64) }

func (s *bitset) grow(words int) {
	for len(*s) < words {
		*s = append(*s, 0)
	}
}

func (s *bitset) add(i int) {
	s.grow(i/64 + 1)
	(*s)[i/64] |= 1 << (i % 64)
}

// addAll adds the members of other, and reports whether any was new.
func (s *bitset) addAll(other bitset) (changed bool) {
	s.grow(len(other))
	for i, word := range other {
		changed = changed || word&^(*s)[i] != 0
		(*s)[i] |= word
	}
	return changed
}

// next returns the least member that is at least from, or -1.
func (s bitset) next(from int) int {
	for ; from/64 < len(s); from = from&^63 + 64 {
		if word := s[from/64] >> (from % 64); word != 0 {
			return from + bits.TrailingZeros64(word)
		}
	}
	return -1
}
