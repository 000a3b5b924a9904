// Package mutf8 converts to and from modified UTF-8, the encoding of strings in
// class files and JNI (JVMS 4.4.7). It differs from UTF-8 in two ways: NUL takes
// two bytes, and each half of a surrogate pair is encoded on its own.
package mutf8

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// IsASCII reports whether every byte of s is below 0x80.
func IsASCII(s string) bool {
	for ; len(s) >= 8; s = s[8:] {
		if s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7] >= utf8.RuneSelf {
			return false
		}
	}
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Decode returns the UTF-16 code units of s. As in HotSpot, a byte that starts
// no well-formed sequence stands for the Latin-1 character of that value.
func Decode(s string) []uint16 {
	units := make([]uint16, 0, len(s))
	for s != "" {
		unit, size := next(s)
		units = append(units, unit)
		s = s[size:]
	}
	return units
}

func next(s string) (unit uint16, size int) {
	switch c := s[0]; {
	case c&0xe0 == 0xc0 && len(s) >= 2 && continues(s[1]):
		return uint16(c&0x1f)<<6 | uint16(s[1]&0x3f), 2
	case c&0xf0 == 0xe0 && len(s) >= 3 && continues(s[1]) && continues(s[2]):
		return uint16(c&0x0f)<<12 | uint16(s[1]&0x3f)<<6 | uint16(s[2]&0x3f), 3
	default:
		return uint16(c), 1
	}
}

func continues(c byte) bool { return c&0xc0 == 0x80 }

// Encode returns the modified UTF-8 form of UTF-16 code units.
func Encode(units []uint16) string {
	var b strings.Builder
	b.Grow(len(units))
	for _, u := range units {
		switch {
		case u != 0 && u < 0x80:
			b.WriteByte(byte(u))
		case u < 0x800:
			b.WriteByte(0xc0 | byte(u>>6))
			b.WriteByte(0x80 | byte(u)&0x3f)
		default:
			b.WriteByte(0xe0 | byte(u>>12))
			b.WriteByte(0x80 | byte(u>>6)&0x3f)
			b.WriteByte(0x80 | byte(u)&0x3f)
		}
	}
	return b.String()
}

// ToGo converts modified UTF-8 to UTF-8. An unpaired surrogate becomes U+FFFD.
func ToGo(s string) string {
	if IsASCII(s) {
		return s
	}
	return string(utf16.Decode(Decode(s)))
}

// FromGo converts UTF-8 to modified UTF-8. An invalid byte becomes U+FFFD.
func FromGo(s string) string {
	if IsASCII(s) && strings.IndexByte(s, 0) < 0 {
		return s
	}
	return Encode(utf16.Encode([]rune(s)))
}

// Valid reports whether s is well formed. Class files before version 48 may
// spend more bytes on a character than it needs, which overlong allows.
func Valid(s string, overlong bool) bool {
	if strings.IndexByte(s, 0) >= 0 {
		return false
	}
	if IsASCII(s) {
		return true
	}
	for s != "" {
		unit, size := next(s)
		if size == 1 && unit >= 0x80 {
			return false
		}
		if !overlong && (size == 2 && unit != 0 && unit < 0x80 || size == 3 && unit < 0x800) {
			return false
		}
		s = s[size:]
	}
	return true
}
