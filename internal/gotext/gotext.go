// Package gotext converts between Go's strings and the Latin-1 or UTF-16 of a Java string. Most text has
// long runs of ASCII, so it moves those a word at a time, and makes no copy in between.
// An invalid byte, or an unpaired surrogate, becomes U+FFFD.
package gotext

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// cached is how much text is scanned before it is copied, so that the copy finds it in the processor's cache.
const cached = 16 << 10

// asciiRun returns how many bytes at the start of s are ASCII.
func asciiRun[Text string | []byte](s Text) int {
	const word, block, highBits = 8, 32, 0x8080808080808080
	at := func(s Text) uint64 {
		return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	}
	n := 0
	for ; n+block <= len(s); n += block {
		b := s[n : n+block]
		if (at(b[:word])|at(b[word:2*word])|at(b[2*word:3*word])|at(b[3*word:]))&highBits != 0 {
			break
		}
	}
	for n < len(s) && s[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// eachRun splits s into runs of ASCII, and the characters between them.
func eachRun(s string, ascii func(string), other func(rune)) {
	for s != "" {
		if s[0] < utf8.RuneSelf {
			n := asciiRun(s[:min(len(s), cached)])
			ascii(s[:n])
			s = s[n:]
			continue
		}
		r, size := utf8.DecodeRuneInString(s)
		other(r)
		s = s[size:]
	}
}

// Measure returns the length of s in Java, and whether Latin-1 can hold it.
func Measure(s string) (length int, latin1 bool) {
	latin1 = true
	eachRun(s, func(run string) { length += len(run) }, func(r rune) {
		length, latin1 = length+utf16.RuneLen(r), latin1 && r <= unicode.MaxLatin1
	})
	return length, latin1
}

// ToLatin1 fills to, which has the length that Measure gives.
func ToLatin1(to []byte, s string) {
	if len(to) == len(s) {
		copy(to, s)
		return
	}
	eachRun(s, func(run string) { to = to[copy(to, run):] }, func(r rune) { to[0], to = byte(r), to[1:] })
}

// Four ASCII characters, as bytes and as UTF-16.
const (
	four      = 4
	notASCII4 = 0xff80ff80ff80ff80
)

// ToUTF16 fills to, which has two bytes for each unit that Measure counts.
func ToUTF16(to []byte, s string) {
	put := func(unit rune) {
		binary.LittleEndian.PutUint16(to, uint16(unit))
		to = to[2:]
	}
	eachRun(s, func(run string) {
		wide := to
		for ; len(run) >= four && len(wide) >= 2*four; run, wide = run[four:], wide[2*four:] {
			x := uint64(uint32(run[0]) | uint32(run[1])<<8 | uint32(run[2])<<16 | uint32(run[3])<<24)
			x = (x | x<<16) & 0x0000ffff0000ffff
			binary.LittleEndian.PutUint64(wide, (x|x<<8)&0x00ff00ff00ff00ff)
		}
		to = wide
		for i := range len(run) {
			put(rune(run[i]))
		}
	}, func(r rune) {
		if utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			put(high)
		}
		put(r)
	})
}

// FromLatin1 returns text as a Go string.
func FromLatin1(text []byte) string {
	size := len(text)
	for rest := text; len(rest) > 0; {
		if rest = rest[asciiRun(rest):]; len(rest) > 0 {
			size, rest = size+1, rest[1:]
		}
	}
	if size == len(text) {
		return string(text)
	}
	var out strings.Builder
	for out.Grow(size); len(text) > 0; {
		n := asciiRun(text[:min(len(text), cached)])
		if out.Write(text[:n]); n < len(text) {
			out.WriteRune(rune(text[n]))
			n++
		}
		text = text[n:]
	}
	return out.String()
}

// FromUTF16 returns text as a Go string.
func FromUTF16(text []byte) string {
	const spare = 64 // so that a few other characters do not make it grow
	var out strings.Builder
	var buffer [1024]byte
	unit := func() rune { return rune(binary.LittleEndian.Uint16(text)) }
	for out.Grow(len(text)/2 + min(len(text), spare)); len(text) > 0; {
		part := buffer[:0]
		for len(text) > 0 && len(part) <= len(buffer)-utf8.UTFMax {
			if len(text) >= 2*four {
				if x := binary.LittleEndian.Uint64(text); x&notASCII4 == 0 {
					x = (x | x>>8) & 0x0000ffff0000ffff
					part, text = binary.LittleEndian.AppendUint32(part, uint32(x|x>>16)), text[2*four:]
					continue
				}
			}
			r := unit()
			if text = text[2:]; utf16.IsSurrogate(r) && len(text) > 0 {
				if pair := utf16.DecodeRune(r, unit()); pair != utf8.RuneError {
					r, text = pair, text[2:]
				}
			}
			part = utf8.AppendRune(part, r)
		}
		out.Write(part)
	}
	return out.String()
}
