package classfile

import "encoding/binary"

// reader is a cursor over big-endian data. A read past the end yields zeros and
// sets truncated, so callers test once, after a run of reads.
type reader struct {
	data      []byte
	at        int
	truncated bool
}

func (f *File) readerAt(offset uint32) reader { return reader{data: f.data, at: int(offset)} }

// has reports whether n more bytes exist, and if not ends the data.
func (r *reader) has(n int) bool {
	if n > len(r.data)-r.at {
		r.at, r.truncated = len(r.data), true
		return false
	}
	return true
}

func (r *reader) skip(n int) {
	if r.has(n) {
		r.at += n
	}
}

func (r *reader) bytes(n int) []byte {
	if !r.has(n) {
		return nil
	}
	r.at += n
	return r.data[r.at-n : r.at : r.at]
}

func (r *reader) u1() uint8 {
	if !r.has(1) {
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

func (r *reader) u2() uint16 {
	if !r.has(2) {
		return 0
	}
	r.at += 2
	return binary.BigEndian.Uint16(r.data[r.at-2:])
}

func (r *reader) u4() uint32 {
	if !r.has(4) {
		return 0
	}
	r.at += 4
	return binary.BigEndian.Uint32(r.data[r.at-4:])
}

// count reads the length of a table whose entries take at least size bytes. It
// returns 0 if they cannot fit, so a false count never drives an allocation.
func (r *reader) count(size int) int {
	if n := int(r.u2()); r.has(n * size) {
		return n
	}
	return 0
}

// indexes reads a counted table of constant pool indexes. The result is not nil.
func (r *reader) indexes() []uint16 {
	table := make([]uint16, r.count(2))
	for i := range table {
		table[i] = r.u2()
	}
	return table
}

// attribute reads one attribute_info.
func (r *reader) attribute() (name uint16, body []byte) {
	return r.u2(), r.bytes(int(r.u4()))
}

// skipAttributes passes over an attribute table and returns where it began.
func (r *reader) skipAttributes() uint32 {
	start := r.at
	for range r.count(6) {
		r.skip(2)
		r.skip(int(r.u4()))
	}
	return uint32(start)
}
