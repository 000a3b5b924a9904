package jdbc

import (
	"database/sql/driver"
	"encoding/binary"
	"math"
	"sync/atomic"
	"time"
)

// batchClass is in the package of the class that the host's calls come from, whose Lookup defines it.
const batchClass = "troupe.JDBCBatch"

// getter is a way to read a column.
type getter int32

const (
	getObject getter = iota
	getString
	getBytes
	// These are getObject with a class of java.time.
	getLocalDateTime
	getLocalDate
	getLocalTime
	getOffsetDateTime
	getOffsetTime
	// These have the calendar.
	getTimestamp
	getDate
	getTime
	// getNumberAsTimestamp is getTimestamp if getObject gives a number, and otherwise getObject.
	getNumberAsTimestamp
	// These come last. They make no object, and have no fallback.
	getLong
	getDouble
	getBoolean
)

// tag starts each item of an encoded batch. Numbers are big-endian.
type tag byte

const (
	tagRow    tag = iota // a value for each column follows
	tagNull              //
	tagBool              // a byte
	tagInt               // int64
	tagFloat             // float64
	tagString            // int32 length, UTF-8
	tagBytes             // int32 length, bytes
	tagTime              // int64 seconds from 1970 on the value's own clock, int32 nanoseconds, int32 seconds east of UTC
)

// batch is some rows. The decoded ones come first.
type batch struct {
	decoded []driver.Value
	encoded []byte
}

func (b *batch) hasRows() bool { return len(b.decoded) > 0 || len(b.encoded) > 0 }

// next removes the first row.
func (b *batch) next(d *decoder, columns []column, to []driver.Value) {
	if len(b.decoded) > 0 {
		b.decoded = b.decoded[copy(to[:len(columns)], b.decoded):]
	} else {
		b.encoded = d.row(b.encoded, columns, to)
	}
}

// decodeAhead decodes rows into room until that is full, or the batch is wanted.
func (b *batch) decodeAhead(columns []column, room []driver.Value, wanted *atomic.Bool) {
	var d decoder
	encoded, used := b.encoded, 0
	for n := len(columns); n > 0 && used+n <= len(room) && len(encoded) > 0 && !wanted.Load(); used += n {
		encoded = d.row(encoded, columns, room[used:])
	}
	b.decoded, b.encoded = room[:used], encoded
}

// decoder reads what the class of batchclass.go has written.
type decoder struct {
	ints    boxes[int64]
	floats  boxes[float64]
	times   boxes[time.Time]
	strings texts

	zone   *time.Location // the last one that was not UTC
	offset int32
}

// row decodes the first row of a batch, and returns the rest.
func (d *decoder) row(data []byte, columns []column, to []driver.Value) []byte {
	order := binary.BigEndian
	data = data[1:]
	for i := range columns {
		var v driver.Value
		t := tag(data[0])
		switch data = data[1:]; t {
		case tagBool:
			v, data = data[0] != 0, data[1:]
		case tagInt:
			v, data = d.ints.box(int64(order.Uint64(data))), data[8:]
		case tagFloat:
			v, data = d.floats.box(math.Float64frombits(order.Uint64(data))), data[8:]
		case tagString:
			end := 4 + int(order.Uint32(data))
			v, data = d.strings.box(data[4:end]), data[end:]
		case tagBytes:
			end := 4 + int(order.Uint32(data))
			v, data = data[4:end:end], data[end:]
		case tagTime:
			seconds, nanoseconds, offset := int64(order.Uint64(data)), int64(order.Uint32(data[8:])), int32(order.Uint32(data[12:]))
			v, data = d.times.box(time.Unix(seconds-int64(offset), nanoseconds).In(d.zoneAt(offset))), data[16:]
		}
		if convert := columns[i].convert; convert != nil {
			v = convert(v)
		}
		to[i] = v
	}
	return data
}

func (d *decoder) zoneAt(offset int32) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	if offset != d.offset {
		d.zone, d.offset = time.FixedZone("", int(offset)), offset
	}
	return d.zone
}
