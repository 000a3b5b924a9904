package jdbc

import (
	"database/sql/driver"
	"encoding/binary"
	"math"
	"time"
)

// tag starts each item of an encoded batch. Numbers are big-endian.
type tag byte

const (
	tagRow    tag = iota // a value for each column follows
	tagNull              //
	tagBool              // int64
	tagInt               // int64
	tagFloat             // float64
	tagString            // int32 length, UTF-8
	tagBytes             // int32 length, bytes
	tagTime              // int64 seconds from 1970 on the value's own clock, int32 nanoseconds, int32 seconds east of UTC
)

// batch is decoded rows.
type batch struct {
	rows   int
	values []driver.Value // row after row
}

// decode reads what the class of batchclass.go has written. It may reuse the memory of an earlier batch.
// Strings are copies, so one that the caller keeps does not keep the batch.
func decode(data []byte, columns []column, memory []driver.Value) batch {
	b, order := batch{values: memory[:0]}, binary.BigEndian
	zone, zoneOffset := time.UTC, int32(0)
	for ; len(data) > 0; b.rows++ {
		data = data[1:]
		for i := range columns {
			var v driver.Value
			t := tag(data[0])
			switch data = data[1:]; t {
			case tagBool:
				v, data = order.Uint64(data) != 0, data[8:]
			case tagInt:
				v, data = int64(order.Uint64(data)), data[8:]
			case tagFloat:
				v, data = math.Float64frombits(order.Uint64(data)), data[8:]
			case tagString:
				end := 4 + int(order.Uint32(data))
				v, data = string(data[4:end]), data[end:]
			case tagBytes:
				end := 4 + int(order.Uint32(data))
				v, data = data[4:end:end], data[end:]
			case tagTime:
				seconds, nanoseconds, offset := int64(order.Uint64(data)), order.Uint32(data[8:]), int32(order.Uint32(data[12:]))
				in := time.UTC
				if offset != 0 {
					if offset != zoneOffset {
						zone, zoneOffset = time.FixedZone("", int(offset)), offset
					}
					in = zone
				}
				v, data = time.Unix(seconds-int64(offset), int64(nanoseconds)).In(in), data[16:]
			}
			if convert := columns[i].convert; convert != nil {
				v = convert(v)
			}
			b.values = append(b.values, v)
		}
	}
	return b
}
