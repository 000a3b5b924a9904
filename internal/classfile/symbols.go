package classfile

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"sync"
)

// Most of a class file is the text of its Utf8 constants, and most of that is in other classes too: in a
// Spring Boot service, 35 MB of 55, of which 11 are distinct. So a class that stays in memory keeps its
// Utf8 constants in a table that it shares with others. Its pool then indexes both:
//
//	pool[i]                  the constant starts
//	offset                   in the File's own data
//	isSymbol | n<<16 | at    at that place in the table's chunk n
//
// A symbol is the whole constant, with its tag and length, so the file can be put together again byte for byte.
//
// A table only grows, and is freed when no File and no string points into it. That is why it is in Go's
// heap, where it costs the collector nothing to scan: a name can outlive its class, as the key of a map does.

// Symbols is such a table. The zero value is empty, and it is safe for concurrent use.
type Symbols struct {
	mu     sync.Mutex
	chunks *[][]byte // replaced, never changed, since files read it with no lock
	used   int       // of the last chunk
	slots  []uint32  // open addressing; 0 is empty
	count  int
	size   int
	files  int

	hashes  []uint32 // of the file that is being interned
	touched uint32   // keeps the loads of prefetch from being removed
}

const (
	isSymbol       = 1 << 31
	chunkShift     = 16
	maxSymbolBytes = isSymbol / 4 // chunks are half full on average, so their numbers fit
	firstChunkSize = 2 << 10
	utf8Header     = 3
)

var symbolSeed = maphash.MakeSeed()

func hashOf(entry []byte) uint32 { return uint32(maphash.Bytes(symbolSeed, entry)) }

// Size returns the bytes of the symbols, and how many files they have come from.
func (s *Symbols) Size() (size, files int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, s.files
}

// Intern moves the Utf8 constants of a file that has just been parsed into s. Afterwards f no
// longer refers to the bytes that it was parsed from, though strings that it has returned do.
func (s *Symbols) Intern(f *File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size+len(f.data) > maxSymbolBytes {
		f.data = bytes.Clone(f.data)
		return
	}
	removed := 0
	s.hashes = s.hashes[:0]
	for i := range uint16(f.PoolSize()) {
		if f.Tag(i) == TagUtf8 {
			entry := f.entry(i)
			if s.hashes = append(s.hashes, hashOf(entry)); f.pool[i]&isSymbol == 0 {
				removed += len(entry)
			}
		}
	}
	s.makeRoom(len(s.hashes))
	s.prefetch()
	data, hashes := append(make([]byte, 0, len(f.data)-removed), f.data[:poolStart]...), s.hashes
	for i := range uint16(f.PoolSize()) {
		switch entry := f.entry(i); {
		case entry == nil:
		case Tag(entry[0]) == TagUtf8:
			f.pool[i], hashes = s.add(entry, hashes[0]), hashes[1:]
		default:
			f.pool[i], data = uint32(len(data)), append(data, entry...)
		}
	}
	f.data, f.symbols = append(data, f.data[f.poolEnd:]...), s.chunks
	f.shift(uint32(removed))
	s.files++
}

// shift lowers every offset beyond the constant pool.
func (f *File) shift(by uint32) {
	f.poolEnd, f.attributes = f.poolEnd-by, f.attributes-by
	for _, members := range [...][]Member{f.Fields, f.Methods} {
		for i := range members {
			members[i].attributes -= by
		}
	}
	for i := range f.bootstraps {
		f.bootstraps[i] -= by
	}
}

func symbolAt(chunks [][]byte, symbol uint32) []byte {
	return utf8Entry(chunks[symbol&^isSymbol>>chunkShift][uint16(symbol):])
}

func (s *Symbols) slot(hash uint32) *uint32 { return &s.slots[hash&uint32(len(s.slots)-1)] }

// prefetch loads what each lookup will look at first. A large table is seldom in the
// cache, and these loads wait together, where those of the lookups would wait in turn.
func (s *Symbols) prefetch() {
	for _, hash := range s.hashes {
		s.touched += *s.slot(hash)
	}
	for _, hash := range s.hashes {
		if symbol := *s.slot(hash); symbol != 0 {
			s.touched += uint32((*s.chunks)[symbol&^isSymbol>>chunkShift][uint16(symbol)])
		}
	}
}

func (s *Symbols) add(entry []byte, hash uint32) uint32 {
	for ; *s.slot(hash) != 0; hash++ {
		if bytes.Equal(symbolAt(*s.chunks, *s.slot(hash)), entry) {
			return *s.slot(hash)
		}
	}
	*s.slot(hash) = s.store(entry)
	return *s.slot(hash)
}

// makeRoom keeps the slots at most half full with more symbols.
// It goes through the symbols in the order of their memory, which is much quicker than that of the slots.
func (s *Symbols) makeRoom(more int) {
	if s.chunks == nil {
		s.chunks = new([][]byte)
	}
	if 2*(s.count+more) <= len(s.slots) {
		return
	}
	s.slots = make([]uint32, 1<<bits.Len(uint(2*(s.count+more))))
	for n, chunk := range *s.chunks {
		for at := 0; at < len(chunk) && chunk[at] != 0; {
			entry := utf8Entry(chunk[at:])
			hash := hashOf(entry)
			for *s.slot(hash) != 0 {
				hash++
			}
			*s.slot(hash) = isSymbol | uint32(n<<chunkShift|at)
			at += len(entry)
		}
	}
}

func (s *Symbols) store(entry []byte) uint32 {
	chunks := *s.chunks
	if len(chunks) == 0 || len(entry) > len(chunks[len(chunks)-1])-s.used {
		size := max(min(max(s.size/2, firstChunkSize), 1<<chunkShift), len(entry))
		chunks, s.used = append(chunks, make([]byte, size)), 0
		s.chunks = new(chunks)
	}
	at := s.used
	s.used += copy(chunks[len(chunks)-1][at:], entry)
	s.count, s.size = s.count+1, s.size+len(entry)
	return isSymbol | uint32((len(chunks)-1)<<chunkShift|at)
}
