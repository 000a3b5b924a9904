package jni

import (
	"fmt"
	"math"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const stringIndexOutOfBounds model.Throwable = "java/lang/StringIndexOutOfBoundsException"

// characters is the contents of a String, Latin-1 or UTF-16, in the heap. It is valid until the next safepoint.
type characters struct {
	latin1 []byte
	utf16  []uint16
}

func (e *Env) charactersOf(s model.Ref) characters {
	known := &e.t.Space.Known
	value := s.Ref(known.StringValue)
	if value == model.Null {
		return characters{}
	}
	if !s.Bool(known.StringCoder) {
		return characters{latin1: model.Elements[byte](value)}
	}
	return characters{utf16: mem.Slice[uint16](value.ElementAt(0, 0), int(value.Len()/2))}
}

// lacksCharacters reports whether s is null, or comes from AllocObject and has not been constructed.
func (e *Env) lacksCharacters(s model.Ref) bool {
	return s == model.Null || s.Ref(e.t.Space.Known.StringValue) == model.Null
}

func (c characters) length() int { return len(c.latin1) + len(c.utf16) }

// copyTo fills units with the characters from start on.
func (c characters) copyTo(units []uint16, start int) {
	if c.utf16 != nil {
		copy(units, c.utf16[start:])
		return
	}
	for i := range units {
		units[i] = uint16(c.latin1[start+i])
	}
}

// reportCopy sets an isCopy parameter, which may be null.
func reportCopy(at mem.Addr, copied bool) {
	if at != 0 {
		*at.U8() = uint8(model.Bool(copied))
	}
}

func (e *Env) newString(args arguments) (model.Value, error) {
	length := args.int(2)
	if length < 0 {
		return 0, model.NegativeArraySizeException.With("%d", length)
	}
	s, err := e.b.vm.Heap.NewStringUTF16(e.t, mem.Slice[uint16](args.addr(1), int(length)))
	return s.Value(), err
}

func (e *Env) newStringUTF(args arguments) (model.Value, error) {
	if args.addr(1) == 0 {
		return 0, nil
	}
	s, err := e.b.vm.Heap.NewString(e.t, args.addr(1).CText())
	return s.Value(), err
}

func (e *Env) getStringLength(args arguments) (model.Value, error) {
	return model.Value(e.charactersOf(args.ref(1)).length()), nil
}

func (e *Env) getStringUTFLengthAsLong(args arguments) (model.Value, error) {
	return model.Value(len(e.b.vm.Heap.Text(args.ref(1)))), nil
}

func (e *Env) getStringUTFLength(args arguments) (model.Value, error) {
	length, err := e.getStringUTFLengthAsLong(args)
	reported := min(length, math.MaxInt32-1)
	if reported != length && e.checker != nil {
		e.report(fmt.Sprintf("WARNING: large String with modified UTF-8 length %d is reporting a reduced length of %d - "+
			"use GetStringUTFLengthAsLong instead", length, reported))
	}
	return reported, err
}

// getStringChars also serves GetStringCritical: most strings are Latin-1, and need a copy anyway.
func (e *Env) getStringChars(args arguments) (model.Value, error) {
	if e.lacksCharacters(args.ref(1)) {
		return 0, nil
	}
	text := e.charactersOf(args.ref(1))
	length := text.length()
	buffer := gate.Malloc(2 * (length + 1))
	if buffer == 0 {
		return 0, errNoMemory
	}
	units := mem.Slice[uint16](buffer, length+1)
	text.copyTo(units[:length], 0)
	units[length] = 0
	reportCopy(args.addr(2), true)
	return model.Value(buffer), nil
}

func (e *Env) getStringUTFChars(args arguments) (model.Value, error) {
	if e.lacksCharacters(args.ref(1)) {
		return 0, nil
	}
	buffer := gate.CString(e.b.vm.Heap.Text(args.ref(1)))
	if buffer == 0 {
		return 0, errNoMemory
	}
	reportCopy(args.addr(2), true)
	return model.Value(buffer), nil
}

func (e *Env) releaseString(args arguments) (model.Value, error) {
	gate.Free(args.addr(2))
	return 0, nil
}

// stringRegion returns the string, start and length that a Region function names.
func (e *Env) stringRegion(args arguments) (text characters, start, length int, err error) {
	text, start, length = e.charactersOf(args.ref(1)), int(args.int(2)), int(args.int(3))
	if start < 0 || length < 0 || start+length > text.length() {
		err = stringIndexOutOfBounds.New()
	}
	return text, start, length, err
}

func (e *Env) getStringRegion(args arguments) (model.Value, error) {
	text, start, length, err := e.stringRegion(args)
	if err == nil {
		text.copyTo(mem.Slice[uint16](args.addr(4), length), start)
	}
	return 0, err
}

func (e *Env) getStringUTFRegion(args arguments) (model.Value, error) {
	text, start, length, err := e.stringRegion(args)
	if err != nil || args.addr(4) == 0 {
		return 0, err
	}
	units := make([]uint16, length)
	text.copyTo(units, start)
	encoded := mutf8.Encode(units)
	buffer := args.addr(4).Bytes(len(encoded) + 1)
	buffer[copy(buffer, encoded)] = 0
	return 0, nil
}
