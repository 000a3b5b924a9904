package gotext

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestConversionsMatchTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	others := []string{"\x00", "é", "ÿ", "€", "😀", "\xff", "\xe2\x82"}
	for range 3000 {
		var text string
		for kinds := 1 + random.IntN(len(others)); random.IntN(8) != 0; {
			text += strings.Repeat("a", random.IntN(1<<random.IntN(11))) + others[random.IntN(kinds)]
		}
		units := utf16.Encode([]rune(text))
		length, latin1 := Measure(text)
		if length != len(units) || latin1 != (len(units) == 0 || slices.Max(units) <= 0xff) {
			t.Fatalf("%q has %d units, and Latin-1 is %t", text, length, latin1)
		}
		if latin1 {
			narrow := make([]byte, length)
			if ToLatin1(narrow, text); FromLatin1(narrow) != text {
				t.Fatalf("%q comes back from Latin-1 as %q", text, FromLatin1(narrow))
			}
		}
		wide := make([]byte, 2*length)
		ToUTF16(wide, text)
		if want, _ := binary.Append(nil, binary.LittleEndian, units); !slices.Equal(wide, want) {
			t.Fatalf("%q is %x in UTF-16, want %x", text, wide, want)
		}
		if length > 0 {
			i := random.IntN(length)
			units[i] = 0xd800 + uint16(random.IntN(0x800))
			binary.LittleEndian.PutUint16(wide[2*i:], units[i])
		}
		if got, want := FromUTF16(wide), string(utf16.Decode(units)); got != want {
			t.Fatalf("%x is %q, want %q", wide, got, want)
		}
	}
}
