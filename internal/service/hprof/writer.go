// Package hprof writes heap dumps in the binary format that HotSpot does, for tools such as
// VisualVM and Eclipse's Memory Analyzer.
//
// An object's ID is its address. References that the VM keeps outside Java's fields are
// given fields with names in angle brackets, so that every live object has a path from a root.
package hprof

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// The tags of records.
const (
	tagText      = 0x01
	tagLoadClass = 0x02
	tagFrame     = 0x04
	tagTrace     = 0x05
	tagSegment   = 0x1c
	tagEnd       = 0x2c
)

// The tags of the entries in a segment.
const (
	rootUnknown    = 0xff
	rootGlobal     = 0x01
	rootLocal      = 0x02
	rootFrame      = 0x03
	rootClass      = 0x05
	rootMonitor    = 0x07
	rootThread     = 0x08
	classDump      = 0x20
	instanceDump   = 0x21
	objectArray    = 0x22
	primitiveArray = 0x23
)

const (
	idSize      = 8
	segmentSize = 1 << 20
	// noTrace is the serial number of the empty stack trace that every object names.
	noTrace = 1
)

// writer gathers entries into segments. After a failure it writes nothing, and keeps that error.
type writer struct {
	to      io.Writer
	err     error
	pending []byte
	// segmentLeft is the bytes that the open segment still has to get. Without one, pending holds whole entries.
	segmentLeft int64
	inHeap      bool
	texts       map[string]uint64
}

func (w *writer) u1(n uint8)      { w.pending = append(w.pending, n) }
func (w *writer) u2(n int)        { w.pending = binary.BigEndian.AppendUint16(w.pending, uint16(n)) }
func (w *writer) u4(n int)        { w.pending = binary.BigEndian.AppendUint32(w.pending, uint32(n)) }
func (w *writer) u8(n uint64)     { w.pending = binary.BigEndian.AppendUint64(w.pending, n) }
func (w *writer) ref(r model.Ref) { w.u8(uint64(r)) }

func (w *writer) value(kind layout.Kind, v model.Value) {
	switch sizeOf(kind) {
	case 1:
		w.u1(uint8(v))
	case 2:
		w.u2(int(v))
	case 4:
		w.u4(int(v))
	default:
		w.u8(uint64(v))
	}
}

func sizeOf(kind layout.Kind) int {
	if kind == layout.Ref {
		return idSize
	}
	return 1 << kind.Shift()
}

func typeOf(kind layout.Kind) uint8 {
	const object, firstPrimitive = 2, 4
	for i, primitive := range [...]layout.Kind{layout.Boolean, layout.Char, layout.Float, layout.Double, layout.Byte, layout.Short, layout.Int, layout.Long} {
		if kind == primitive {
			return firstPrimitive + uint8(i)
		}
	}
	return object
}

func (w *writer) header() {
	w.pending = append(w.pending, "JAVA PROFILE 1.0.2\x00"...)
	w.u4(idSize)
	w.u8(uint64(time.Now().UnixMilli()))
}

func recordHeader(to []byte, tag uint8, size int64) []byte {
	return binary.BigEndian.AppendUint32(append(to, tag, 0, 0, 0, 0), uint32(size))
}

// record starts a record outside the heap's segments.
func (w *writer) record(tag uint8, size int) {
	w.flushIfFull()
	w.pending = recordHeader(w.pending, tag, int64(size))
}

// text returns the ID of a string. The first call for each must come between records, before the heap.
func (w *writer) text(s string) uint64 {
	id, known := w.texts[s]
	if !known {
		id = uint64(len(w.texts) + 1)
		w.texts[s] = id
		w.record(tagText, idSize+len(s))
		w.u8(id)
		w.pending = append(w.pending, s...)
	}
	return id
}

// entry starts an entry in a segment.
func (w *writer) entry(tag uint8) {
	w.flushIfFull()
	w.u1(tag)
}

// largeEntry starts an entry of size bytes in a segment of its own. It may be flushed at any point, and must be at its end.
func (w *writer) largeEntry(tag uint8, size int64) {
	w.flush()
	w.write(recordHeader(nil, tagSegment, size))
	w.segmentLeft = size
	w.u1(tag)
}

func (w *writer) flushIfFull() {
	if len(w.pending) >= segmentSize {
		w.flush()
	}
}

func (w *writer) flush() {
	if w.segmentLeft > 0 {
		w.segmentLeft -= int64(len(w.pending))
	} else if w.inHeap && len(w.pending) > 0 {
		w.write(recordHeader(nil, tagSegment, int64(len(w.pending))))
	}
	w.write(w.pending)
	w.pending = w.pending[:0]
}

func (w *writer) write(bytes []byte) {
	if w.err == nil {
		_, w.err = w.to.Write(bytes)
	}
}
