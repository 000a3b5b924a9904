package classfile

import (
	"errors"
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Files that one run has parsed can be stored for later runs of the same build, which use them where they are mapped.
// A packed file is a header, and then the tables and the data of a File as they are in memory. The files
// of one Packer share their symbols.

type packedHeader struct {
	major, minor, flags, this, super, resolvable uint16
	interfaces, fields, methods, bootstraps      uint16
	pool, data, size, poolEnd, attributes        uint32
	digest                                       Digest // zero if it has not been needed
}

const packedAlign = 4

// Packer packs files. The zero value is ready to use.
type Packer struct {
	symbols Symbols
	full    bool
}

// Append packs f. It must be given a multiple of four bytes, and returns one.
func (p *Packer) Append(to []byte, f *File) []byte {
	own := f.withoutDigest()
	own.pool, own.bootstraps, own.Fields, own.Methods = slices.Clone(f.pool), slices.Clone(f.bootstraps), slices.Clone(f.Fields), slices.Clone(f.Methods)
	p.symbols.Intern(own)
	p.full = p.full || own.symbols != p.symbols.chunks

	h := packedHeader{
		f.Major, f.Minor, f.Flags, f.This, f.Super, f.resolvable,
		uint16(len(f.Interfaces)), uint16(len(f.Fields)), uint16(len(f.Methods)), uint16(len(f.bootstraps)),
		uint32(len(own.pool)), uint32(len(own.data)), f.size, own.poolEnd, own.attributes, Digest{},
	}
	if digest := f.digest.Load(); digest != nil {
		h.digest = *digest
	}
	for _, part := range [...][]byte{
		mem.BytesOf([]packedHeader{h}), mem.BytesOf(own.pool), mem.BytesOf(own.bootstraps),
		mem.BytesOf(own.Fields), mem.BytesOf(own.Methods), mem.BytesOf(own.Interfaces), own.data,
	} {
		to = append(to, part...)
	}
	return append(to, make([]byte, -len(to)&(packedAlign-1))...)
}

// AppendSymbols comes after the last file. It packs the number of chunks, the size of each, and their bytes.
func (p *Packer) AppendSymbols(to []byte) []byte {
	p.symbols.makeRoom(0)
	chunks := *p.symbols.chunks
	sizes := []uint32{uint32(len(chunks))}
	for _, chunk := range chunks {
		sizes = append(sizes, uint32(len(chunk)))
	}
	to = append(slices.Grow(to, len(sizes)*4+p.symbols.size*9/8), mem.BytesOf(sizes)...)
	for _, chunk := range chunks {
		to = append(to, chunk...)
	}
	return to
}

// SymbolsSize is about how much AppendSymbols would append now.
func (p *Packer) SymbolsSize() int { return p.symbols.size + 1<<chunkShift }

// Err reports whether what has been packed is of no use.
func (p *Packer) Err() error {
	if p.full {
		return errors.New("the classes have too much text")
	}
	return nil
}

// Unpacker reads what one Packer has packed. It trusts those bytes, and its files refer to them.
type Unpacker struct{ chunks [][]byte }

// take cuts n values off the front of bytes.
func take[T any, N uint16 | uint32](bytes *[]byte, n N) []T {
	size := int(n) * mem.SizeOf[T]()
	values := mem.View[T]((*bytes)[:size])
	*bytes = (*bytes)[size:]
	return values
}

// NewUnpacker takes the result of AppendSymbols.
func NewUnpacker(symbols []byte) *Unpacker {
	count := take[uint32](&symbols, uint32(1))[0]
	u := &Unpacker{make([][]byte, count)}
	for i, size := range take[uint32](&symbols, count) {
		u.chunks[i] = take[byte](&symbols, size)
	}
	return u
}

// File takes bytes that start with a result of Append.
func (u *Unpacker) File(packed []byte) *File {
	h := &take[packedHeader](&packed, uint32(1))[0]
	f := &File{
		Major: h.major, Minor: h.minor, Flags: h.flags, This: h.this, Super: h.super,
		symbols: &u.chunks, size: h.size, poolEnd: h.poolEnd, resolvable: h.resolvable, attributes: h.attributes,
	}
	f.pool, f.bootstraps = take[uint32](&packed, h.pool), take[uint32](&packed, h.bootstraps)
	f.Fields, f.Methods = take[Member](&packed, h.fields), take[Member](&packed, h.methods)
	f.Interfaces, f.data = take[uint16](&packed, h.interfaces), take[byte](&packed, h.data)
	if h.digest != (Digest{}) {
		f.digest.Store(&h.digest)
	}
	return f
}
