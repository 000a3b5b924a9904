// Package perfdata writes /tmp/hsperfdata_<user>/<pid>, the file of named counters through
// which jps finds a VM and jstat follows it.
//
// Tools map the file. Unlike HotSpot, the VM does not: it writes a copy of its own over
// it. So a full or slow disk can neither fault nor stall a thread that runs Java.
package perfdata

import "encoding/binary"

// Size is the size of the file. Tools need it to be whole pages.
const Size = 32 << 10

// Units is what a counter measures.
type Units uint8

// The units.
const (
	NoUnits Units = 1 + iota
	Bytes
	Ticks
	Events
	text
	Hertz
)

// The prologue's fields, and its size.
const (
	usedAt, firstEntryAt, entriesAt = 8, 24, 28
	prologueSize                    = 32
)

// Counters is the content of a file. The zero value is empty.
type Counters struct {
	data    []byte
	offsets map[string]int // of each counter's value
}

var order = binary.LittleEndian

// SetLong adds or changes a counter.
func (c *Counters) SetLong(name string, units Units, value int64) {
	if at := c.offset(name, units, 0); at != 0 {
		order.PutUint64(c.data[at:], uint64(value))
	}
}

// SetText adds or changes a string. The first call for a name gives the most bytes that it will hold.
func (c *Counters) SetText(name, value string, room int) {
	if at := c.offset(name, text, room+1); at != 0 {
		field := c.data[at : at+room]
		clear(field[copy(field, value):])
	}
}

// Has reports whether a counter has been set, and there was room for it.
func (c *Counters) Has(name string) bool { return c.offsets[name] != 0 }

// offset returns where a counter's value is, adding the counter if it is new, or 0 if there is no room. The length is 0 for a long.
func (c *Counters) offset(name string, units Units, length int) int {
	const headerSize, word, variable, supported = 20, 8, 3, 1
	if at, known := c.offsets[name]; known {
		return at
	}
	if c.data == nil {
		const littleEndian, major, minor, accessible = 1, 2, 0, 1
		c.data, c.offsets = make([]byte, prologueSize, Size/4), map[string]int{}
		copy(c.data, []byte{0xca, 0xfe, 0xc0, 0xc0, littleEndian, major, minor, accessible})
		order.PutUint32(c.data[firstEntryAt:], prologueSize)
	}
	align := func(n int) int { return (n + word - 1) &^ (word - 1) }
	start, valueAt, kind := len(c.data), align(headerSize+len(name)+1), byte('B')
	if length == 0 {
		kind = 'J'
	}
	size := valueAt + align(max(length, word))
	if start+size > Size {
		return 0
	}
	c.data = append(c.data, make([]byte, size)...)
	entry := order.AppendUint32(order.AppendUint32(order.AppendUint32(c.data[start:start], uint32(size)), headerSize), uint32(length))
	copy(c.data[start+headerSize:], name)
	order.AppendUint32(append(entry, kind, supported, byte(units), variable), uint32(valueAt))
	c.offsets[name] = start + valueAt
	order.PutUint32(c.data[usedAt:], uint32(len(c.data)))
	order.PutUint32(c.data[entriesAt:], uint32(len(c.offsets)))
	return start + valueAt
}
