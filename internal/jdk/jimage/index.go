package jimage

import (
	"bytes"
	"unsafe"
)

// The attributes of a location. The first four are offsets of strings, and spell
// the name "/module/parent/base.extension".
const (
	attrEnd = iota
	attrModule
	attrParent
	attrBase
	attrExtension
	attrOffset
	attrCompressedSize
	attrSize
	attrCount
)

type location [attrCount]uint64

// fnvPrime is both the multiplier of the name hash and its first seed.
const fnvPrime = 0x01000193

func hash(seed uint32, module, name string) uint32 {
	for _, part := range [...]string{"/", module, "/", name} {
		for i := range len(part) {
			seed = seed*fnvPrime ^ uint32(part[i])
		}
	}
	return seed & 0x7fffffff
}

func (im *Image) slots() uint32 { return uint32(len(im.offsets) / 4) }

func (im *Image) lookup(module, name string) (location, bool) {
	if im.slots() == 0 {
		return location{}, false
	}
	// A negative redirect is the slot itself. A positive one is a second seed,
	// chosen to separate the names that collided under the first.
	slot := hash(fnvPrime, module, name) % im.slots()
	redirect := int32(order.Uint32(im.redirects[4*int(slot):]))
	if redirect < 0 {
		slot = uint32(^redirect)
	} else {
		slot = hash(uint32(redirect), module, name) % im.slots()
	}
	if redirect == 0 || slot >= im.slots() {
		return location{}, false
	}
	// The hash is only perfect for names that exist.
	l := im.location(slot)
	var buffer [256]byte
	return l, im.text(l[attrModule]) == module && string(im.appendName(buffer[:0], &l)) == name
}

// location decodes a slot's attributes. Each is a byte that holds its kind and
// its width, then a big-endian value.
func (im *Image) location(slot uint32) location {
	var l location
	for at := int(order.Uint32(im.offsets[4*int(slot):])); at < len(im.locations); {
		kind, width := im.locations[at]>>3, int(im.locations[at]&7)+1
		at++
		if kind == attrEnd || kind >= attrCount || at+width > len(im.locations) {
			break
		}
		for _, b := range im.locations[at : at+width] {
			l[kind] = l[kind]<<8 | uint64(b)
		}
		at += width
	}
	return l
}

// appendName appends the name of a resource within its module.
func (im *Image) appendName(name []byte, l *location) []byte {
	if parent := im.text(l[attrParent]); parent != "" {
		name = append(append(name, parent...), '/')
	}
	name = append(name, im.text(l[attrBase])...)
	if extension := im.text(l[attrExtension]); extension != "" {
		name = append(append(name, '.'), extension...)
	}
	return name
}

// text returns a view of the string at an offset, or "" if there is none.
func (im *Image) text(offset uint64) string {
	if offset >= uint64(len(im.strings)) {
		return ""
	}
	s := im.strings[offset:]
	return unsafe.String(&s[0], max(bytes.IndexByte(s, 0), 0))
}
