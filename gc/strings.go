package gc

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/gotext"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Values of String.coder. Each is also the log2 of the bytes in a character.
const (
	latin1 = 0
	utf16  = 1
)

// NewString returns a java.lang.String with text, which is in modified UTF-8.
func (h *Heap) NewString(t *thread.Thread, text string) (model.Ref, error) {
	if !mutf8.IsASCII(text) {
		return h.NewStringUTF16(t, mutf8.Decode(text))
	}
	s, value, err := h.newString(t, len(text), latin1)
	copy(value, text)
	return s, err
}

// NewStringFromGo returns a java.lang.String with text, which is in UTF-8.
func (h *Heap) NewStringFromGo(t *thread.Thread, text string) (model.Ref, error) {
	coder, fill := uint8(utf16), gotext.ToUTF16
	length, narrow := gotext.Measure(text)
	if narrow {
		coder, fill = latin1, gotext.ToLatin1
	}
	s, value, err := h.newString(t, length, coder)
	if err == nil {
		fill(value, text)
	}
	return s, err
}

// GoText returns a java.lang.String in UTF-8, or "" for null. The caller has VM access.
func (h *Heap) GoText(s model.Ref) string {
	value, coder := h.contents(s)
	if coder == latin1 {
		return gotext.FromLatin1(value)
	}
	return gotext.FromUTF16(value)
}

// NewStringUTF16 returns a java.lang.String with units, which must not lie in the heap.
func (h *Heap) NewStringUTF16(t *thread.Thread, units []uint16) (model.Ref, error) {
	if slices.ContainsFunc(units, func(unit uint16) bool { return unit > 0xff }) {
		s, value, err := h.newString(t, len(units), utf16)
		if err == nil {
			copy(mem.Slice[uint16](mem.Of(&value[0]), len(units)), units)
		}
		return s, err
	}
	s, value, err := h.newString(t, len(units), latin1)
	for i := range value {
		value[i] = byte(units[i])
	}
	return s, err
}

// newString returns a string of length characters, and its bytes for the caller to fill.
func (h *Heap) newString(t *thread.Thread, length int, coder uint8) (model.Ref, []byte, error) {
	known := &h.space.Known
	value, err := h.NewArray(t, known.ArrayOf(layout.Byte), int32(min(length<<coder, maxArrayLength+1)))
	if err != nil {
		return model.Null, nil, err
	}
	defer t.CloseScope(t.OpenScope())
	held := t.Hold(value)
	s, err := h.New(t, known.String)
	if err != nil {
		return model.Null, nil, err
	}
	s.SetRef(known.StringValue, held.Get())
	*s.At(known.StringCoder).U8() = coder
	return s, model.Elements[byte](held.Get()), nil
}

// contents returns a string's bytes and coder. Null, and a string that is still
// being constructed, are empty.
func (h *Heap) contents(s model.Ref) ([]byte, uint8) {
	known := &h.space.Known
	if s == model.Null || s.Ref(known.StringValue) == model.Null {
		return nil, latin1
	}
	return model.Elements[byte](s.Ref(known.StringValue)), *s.At(known.StringCoder).U8()
}

// Text returns a java.lang.String in modified UTF-8, or "" for null. The caller has VM access.
func (h *Heap) Text(s model.Ref) string {
	if value, coder := h.contents(s); coder == latin1 {
		if text := string(value); mutf8.IsASCII(text) && strings.IndexByte(text, 0) < 0 {
			return text
		}
	}
	return mutf8.Encode(h.UTF16(s))
}

// UTF16 returns a copy of a java.lang.String's characters. The caller has VM access.
func (h *Heap) UTF16(s model.Ref) []uint16 {
	value, coder := h.contents(s)
	units := make([]uint16, len(value)>>coder)
	if coder == latin1 {
		for i, c := range value {
			units[i] = uint16(c)
		}
	} else if len(units) > 0 {
		copy(units, mem.Slice[uint16](mem.Of(&value[0]), len(units)))
	}
	return units
}
