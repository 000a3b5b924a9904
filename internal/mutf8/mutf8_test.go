package mutf8

import (
	"slices"
	"testing"
)

func TestGoStrings(t *testing.T) {
	for plain, modified := range map[string]string{
		"":                  "",
		"java/lang/Object":  "java/lang/Object",
		"a\x00":             "a\xc0\x80",
		"é€ and more ASCII": "é€ and more ASCII",
		"\U0001F600":        "\xed\xa0\xbd\xed\xb8\x80",
	} {
		if FromGo(plain) != modified || ToGo(modified) != plain || !Valid(modified, false) {
			t.Errorf("%q became %q, and %q became %q", plain, FromGo(plain), modified, ToGo(modified))
		}
	}
	if n := testing.AllocsPerRun(10, func() { ToGo(FromGo("java/lang/Object")) }); n > 0 {
		t.Errorf("ASCII takes %v allocations", n)
	}
}

func TestEveryUnitSurvives(t *testing.T) {
	units := make([]uint16, 1<<16)
	for i := range units {
		units[i] = uint16(i)
	}
	if s := Encode(units); !Valid(s, false) || !slices.Equal(Decode(s), units) {
		t.Error("the units changed")
	}
}

func TestMalformed(t *testing.T) {
	for s, overlong := range map[string]bool{
		"\x00": false, "\x80": false, "\xc3": false, "\xe2\x82": false, "\U0001F600": false,
		"\xc1\x81": true, "\xe0\x81\x81": true,
	} {
		if Valid(s, false) || Valid(s, true) != overlong {
			t.Errorf("wrong verdict on %q", s)
		}
	}
	if got := Decode("\xe2\x82"); !slices.Equal(got, []uint16{0xe2, 0x82}) {
		t.Errorf("decoded %x", got)
	}
}
