package framemap

import (
	"encoding/binary"
	"math"
	"slices"
)

// Safepoint maps cover only the places where code stops. A profiler's signal or a crash can find it anywhere,
// so these two tables map every byte of code to its instruction. All code carries one, so they are packed.

// NoIndex is the instruction index of code that belongs to its method as a whole.
const NoIndex = -1

// PCMap is the table of optimized code.
type PCMap struct {
	Bodies []Inlined // the compiled one first
	Spans  []byte    // for each: its distance from the last, its number in Bodies from 1, and its index
}

// Inlined is one copy of a body.
type Inlined struct {
	Body   uint32
	Caller int32 // its number in PCMap.Bodies from 1, or 0
	Call   int32 // the caller's instruction
}

// Frameless is the body number of code that runs before the frame is made, or after it has gone.
const Frameless = 0

// Add starts a span, at a distance from the start of the last.
func (o *PCMap) Add(distance int, body, index int32) {
	for _, n := range [...]int32{int32(distance), body, index - NoIndex} {
		o.Spans = binary.AppendUvarint(o.Spans, uint64(n))
	}
}

// At returns the body number and the instruction of the code at offset.
func (o *PCMap) At(offset int32) (body, index int32) {
	rest := o.Spans
	next := func() int32 {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return int32(n)
	}
	for body, index = Frameless, NoIndex; len(rest) > 0; body, index = next(), next()+NoIndex {
		if offset -= next(); offset < 0 {
			break
		}
	}
	return body, index
}

// Sizes is the table of baseline code, which follows the order of its body: the bytes before the
// first instruction, and then those of each. It is stored backwards, at the end of the code.
type Sizes []byte

// Add notes the next size.
func (s *Sizes) Add(size int) {
	for ; size >= math.MaxUint8; size -= math.MaxUint8 {
		*s = append(*s, math.MaxUint8)
	}
	*s = append(*s, byte(size))
}

// AppendTo returns code with the table at its end. It leaves s reversed.
func (s Sizes) AppendTo(code []byte) []byte {
	slices.Reverse(s)
	return append(code, s...)
}

// readSizes yields where each of a body's instructions starts and then where the last ends, with how
// much of code is left before what has been read.
func readSizes(code []byte, instructions int, yield func(start int32, left int) bool) {
	start := int32(0)
	for at := len(code) - 1; instructions >= 0; at-- {
		start += int32(code[at])
		if code[at] != math.MaxUint8 {
			instructions--
			if !yield(start, at) {
				return
			}
		}
	}
}

// InstructionAt returns the instruction that offset belongs to, in the baseline code of a body
// with that many, and where it starts. Before the first and after the last, that is NoIndex.
func InstructionAt(code []byte, instructions int, offset int32) (index, start int32) {
	index = NoIndex
	readSizes(code, instructions, func(next int32, _ int) bool {
		if next <= offset {
			index, start = index+1, next
		}
		return next <= offset
	})
	if int(index) == instructions {
		index = NoIndex
	}
	return index, start
}

// WithoutSizes returns the length of baseline code, less its table.
func WithoutSizes(code []byte, instructions int) (length int) {
	readSizes(code, instructions, func(_ int32, left int) bool {
		length = left
		return true
	})
	return length
}
