// Package amd64 assembles x86-64 machine code in one pass.
//
// Methods are named for instructions, and take a Size and then operands in
// Intel's order, destination first:
//
//	var a amd64.Assembler
//	loop := a.Here()
//	a.Add(amd64.S64, amd64.RAX, amd64.Indexed(amd64.RDI, amd64.RCX, 8, 0))
//	a.Sub(amd64.S32, amd64.RCX, amd64.Imm(1))
//	a.Jcc(amd64.NoSign, loop)
//	a.Ret()
//	code := a.Finish()
//
// The code does not depend on its address. Operands that no instruction encodes
// are the caller's bug, and panic.
package amd64

import (
	"encoding/binary"
	"math"
)

// Assembler collects code. The zero value is ready, and Reset keeps its buffers.
type Assembler struct {
	// VEX has scalar floating-point instructions encoded as AVX's. Those do not wait for the upper halves of their registers.
	VEX bool

	code   []byte
	labels []int32 // the offset of Label i+1, or unbound
	fixups []fixup

	immOffset, dispOffset int
}

// Label is a place in the code. The zero Label is none.
type Label int32

const unbound = -1

// A fixup is a field that will hold the distance to target from an origin:
// the label base if there is one, plus the offset from.
type fixup struct {
	at, from     int32
	target, base Label
	size         Size
}

// Reset discards the code and the labels.
func (a *Assembler) Reset() {
	*a = Assembler{code: a.code[:0], labels: a.labels[:0], fixups: a.fixups[:0]}
}

// Rewind discards the code from offset on. Labels that were bound there must not be used again.
func (a *Assembler) Rewind(offset int) {
	a.code = a.code[:offset]
	for n := len(a.fixups); n > 0 && int(a.fixups[n-1].at) >= offset; n-- {
		a.fixups = a.fixups[:n-1]
	}
}

// Len is the offset of the next instruction. Offsets never change afterwards.
func (a *Assembler) Len() int { return len(a.code) }

// ImmOffset is the offset of the latest Imm32, Imm64 or Rel32.
func (a *Assembler) ImmOffset() int { return a.immOffset }

// DispOffset is the offset of the latest Wide displacement.
func (a *Assembler) DispOffset() int { return a.dispOffset }

// NewLabel returns a label that Bind will place.
func (a *Assembler) NewLabel() Label {
	a.labels = append(a.labels, unbound)
	return Label(len(a.labels))
}

// Bind places l at the next instruction.
func (a *Assembler) Bind(l Label) {
	if a.Bound(l) {
		panic("BUG: amd64: label bound twice")
	}
	a.labels[l-1] = int32(len(a.code))
}

// Here returns a new label, placed at the next instruction.
func (a *Assembler) Here() Label {
	l := a.NewLabel()
	a.Bind(l)
	return l
}

// Bound reports whether l has been placed.
func (a *Assembler) Bound(l Label) bool { return a.labels[l-1] != unbound }

// Offset is where l was placed.
func (a *Assembler) Offset(l Label) int {
	if !a.Bound(l) {
		panic("BUG: amd64: label used but never bound")
	}
	return int(a.labels[l-1])
}

// Finish resolves the references to labels and returns the code, which is valid until Reset.
func (a *Assembler) Finish() []byte {
	for _, f := range a.fixups {
		distance := a.Offset(f.target) - int(f.from)
		if f.base != 0 {
			distance -= a.Offset(f.base)
		}
		switch {
		case f.size == S32:
			binary.LittleEndian.PutUint32(a.code[f.at:], uint32(distance))
		case fitsInt8(int64(distance)):
			a.code[f.at] = byte(distance)
		default:
			panic("BUG: amd64: short jump out of range")
		}
	}
	a.fixups = a.fixups[:0]
	return a.code
}

// PatchRel32 aims the Rel32 at offset in code, which will run at address origin,
// at target. It reports false, and changes nothing, if target is out of reach.
func PatchRel32[Addr ~uintptr | ~uint64](code []byte, offset int, origin, target Addr) bool {
	distance := int64(target-origin) - int64(offset+4)
	if !fitsInt32(distance) {
		return false
	}
	binary.LittleEndian.PutUint32(code[offset:], uint32(distance))
	return true
}

// Bytes emits data as it is.
func (a *Assembler) Bytes(data ...byte) { a.code = append(a.code, data...) }

// Word32 emits four bytes of data.
func (a *Assembler) Word32(v uint32) { a.code = binary.LittleEndian.AppendUint32(a.code, v) }

// Word64 emits eight bytes of data.
func (a *Assembler) Word64(v uint64) { a.code = binary.LittleEndian.AppendUint64(a.code, v) }

// TableEntry emits a jump table's entry: the signed 32-bit distance from base to target.
func (a *Assembler) TableEntry(target, base Label) {
	a.fixups = append(a.fixups, fixup{at: int32(len(a.code)), target: target, base: base, size: S32})
	a.Word32(0)
}

// reference emits a field for the distance to target from `beyond` bytes past the field's end.
func (a *Assembler) reference(size Size, target Label, beyond int32) {
	at := int32(len(a.code))
	a.fixups = append(a.fixups, fixup{at: at, from: at + int32(size) + beyond, target: target, size: size})
	a.value(size, 0)
}

// nops are the recommended no-ops of each length.
var nops = [...]string{
	1: "\x90",
	2: "\x66\x90",
	3: "\x0f\x1f\x00",
	4: "\x0f\x1f\x40\x00",
	5: "\x0f\x1f\x44\x00\x00",
	6: "\x66\x0f\x1f\x44\x00\x00",
	7: "\x0f\x1f\x80\x00\x00\x00\x00",
	8: "\x0f\x1f\x84\x00\x00\x00\x00\x00",
	9: "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

// Nop emits n bytes that do nothing, in as few instructions as it can.
func (a *Assembler) Nop(n int) {
	for n > 0 {
		nop := nops[min(n, len(nops)-1)]
		a.code = append(a.code, nop...)
		n -= len(nop)
	}
}

// Align emits no-ops until Len is a multiple of unit, which is a power of two.
func (a *Assembler) Align(unit int) { a.Nop(-len(a.code) & (unit - 1)) }

func fitsInt8(v int64) bool  { return v >= math.MinInt8 && v <= math.MaxInt8 }
func fitsInt32(v int64) bool { return v >= math.MinInt32 && v <= math.MaxInt32 }
