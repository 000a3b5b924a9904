package layout

import (
	"encoding/binary"
	"math/bits"
)

// InternCache is where a space keeps the strings that String.intern has lately returned, for generated code to find. It lies among
// the cards of the metadata, which are never marked. Its entries are NarrowRefs but no roots, so each collection empties it.
const (
	InternCache         = CardTable + 4096
	InternCacheBits     = 12
	LongestCachedIntern = 256 // bytes
	InternFactor        = 0x9e3779b97f4a7c15
)

// InternSlot is the entry of the InternCache for a string's bytes. It goes by whole words, as an array is padded to those with zeros.
func InternSlot(value []byte) int {
	var hash uint64
	for ; len(value) > 0; value = value[min(len(value), 8):] {
		var word [8]byte
		copy(word[:], value)
		hash = (bits.RotateLeft64(hash, 32) + binary.LittleEndian.Uint64(word[:])) * InternFactor
	}
	return int(hash >> (64 - InternCacheBits))
}
