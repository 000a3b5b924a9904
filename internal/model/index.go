package model

import (
	"iter"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Index is a hash table that is made once, stored in a file, and then used where it is mapped.
// It has only the hashes of keys, so its user checks each value that it finds.
type Index []IndexEntry

// IndexEntry is empty if its Value is zero.
type IndexEntry struct{ Hash, Value uint32 }

// HashText is the same in every process, unlike the hashes of Go's maps.
func HashText(text string) uint32 { return uint32(xxhash.Sum64String(text)) }

// HashBytes is HashText for bytes.
func HashBytes(text []byte) uint32 { return uint32(xxhash.Sum64(text)) }

// MakeIndex returns a table of entries that is at most two thirds full.
func MakeIndex(entries []IndexEntry) Index {
	x := make(Index, 1<<bits.Len(uint(len(entries)*3/2)))
	for _, entry := range entries {
		i := entry.Hash
		for x.slot(i).Value != 0 {
			i++
		}
		*x.slot(i) = entry
	}
	return x
}

func (x Index) slot(i uint32) *IndexEntry { return &x[i&uint32(len(x)-1)] }

// Find yields the values that have a hash.
func (x Index) Find(hash uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := hash; len(x) > 0 && x.slot(i).Value != 0; i++ {
			if entry := x.slot(i); entry.Hash == hash && !yield(entry.Value) {
				return
			}
		}
	}
}
