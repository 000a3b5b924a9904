package model

import (
	"math"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Value is an argument or a result of any kind. A reference is a Ref, so it is valid only until the next safepoint.
type Value uint64

// Int makes a Value of an int, or of any smaller integer.
func Int(i int32) Value { return Value(uint32(i)) }

// Long makes a Value of a long.
func Long(i int64) Value { return Value(i) }

// Bool makes a Value of a boolean.
func Bool(b bool) Value {
	if b {
		return 1
	}
	return 0
}

// Float makes a Value of a float.
func Float(f float32) Value { return Value(math.Float32bits(f)) }

// Double makes a Value of a double.
func Double(f float64) Value { return Value(math.Float64bits(f)) }

// Value makes a Value of r.
func (r Ref) Value() Value { return Value(r) }

// Value returns v, so that values and handles can be passed side by side.
func (v Value) Value() Value { return v }

// Int reads v as an int.
func (v Value) Int() int32 { return int32(v) }

// Long reads v as a long.
func (v Value) Long() int64 { return int64(v) }

// Bool reads v as a boolean.
func (v Value) Bool() bool { return uint8(v) != 0 }

// Float reads v as a float.
func (v Value) Float() float32 { return math.Float32frombits(uint32(v)) }

// Double reads v as a double.
func (v Value) Double() float64 { return math.Float64frombits(uint64(v)) }

// Ref reads v as a reference.
func (v Value) Ref() Ref { return Ref(v) }

// Slot returns v as a frame holds it.
func (v Value) Slot(kind layout.Kind) uint64 {
	if kind == layout.Ref {
		return uint64(v.Ref().Narrow())
	}
	return uint64(v)
}

// FromSlot is the inverse of Value.Slot.
func FromSlot(base mem.Addr, slot uint64, kind layout.Kind) Value {
	if kind == layout.Ref {
		return Widen(base, layout.NarrowRef(slot)).Value()
	}
	return Value(slot)
}

// Load reads a field or element. Aligned loads are single, ordered accesses on amd64.
func Load(at mem.Addr, kind layout.Kind) Value {
	switch kind {
	case layout.Boolean:
		return Value(*at.U8())
	case layout.Byte:
		return Int(int32(int8(*at.U8())))
	case layout.Char:
		return Value(*at.U16())
	case layout.Short:
		return Int(int32(int16(*at.U16())))
	case layout.Long, layout.Double:
		return Value(*at.U64())
	case layout.Ref:
		return LoadRef(at).Value()
	}
	return Value(*at.U32())
}

// Store writes a field or element.
func Store(at mem.Addr, kind layout.Kind, v Value) {
	switch kind {
	case layout.Boolean:
		*at.U8() = uint8(v & 1)
	case layout.Byte:
		*at.U8() = uint8(v)
	case layout.Char, layout.Short:
		*at.U16() = uint16(v)
	case layout.Long, layout.Double:
		*at.U64() = uint64(v)
	case layout.Ref:
		StoreRef(at, v.Ref())
	default:
		*at.U32() = uint32(v)
	}
}
