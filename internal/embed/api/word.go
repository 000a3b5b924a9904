package api

import (
	"context"
	"math"
)

// Prepared is a method that has been resolved for Go types.
type Prepared interface {
	Call(ctx context.Context, args Words) (Word, error)
}

// Word carries a value of any type through an interface method, with no allocation for
// a primitive or a handle. An integer is sign-extended, and Go's int is a long.
type Word struct {
	Bits  uint64
	Other any
}

// Words holds the arguments of a typed call. It is passed by value, so that the first few stay on the stack.
type Words struct {
	First [4]Word
	// More has any others. A call may change them, and does not use them once it has returned.
	More []Word
}

// At returns the argument at an index.
func (w *Words) At(index int) *Word {
	if index < len(w.First) {
		return &w.First[index]
	}
	return &w.More[index-len(w.First)]
}

// StackWords is how many arguments, with any receiver, a call takes to Java without an allocation.
const StackWords = 16

// Pack makes a Word of an argument.
func Pack[T any](value T) Word {
	switch v := any(&value).(type) {
	case *bool:
		if *v {
			return Word{Bits: 1}
		}
		return Word{}
	case *int8:
		return Word{Bits: uint64(*v)}
	case *byte:
		return Word{Bits: uint64(int8(*v))}
	case *uint16:
		return Word{Bits: uint64(*v)}
	case *int16:
		return Word{Bits: uint64(*v)}
	case *int32:
		return Word{Bits: uint64(*v)}
	case *int64:
		return Word{Bits: uint64(*v)}
	case *int:
		return Word{Bits: uint64(*v)}
	case *float32:
		return Word{Bits: uint64(math.Float32bits(*v))}
	case *float64:
		return Word{Bits: math.Float64bits(*v)}
	}
	return Word{Other: value}
}

// Unpack takes the result of Prepared.Call apart.
func Unpack[T any](w Word, err error) (value T, _ error) {
	switch v := any(&value).(type) {
	case *bool:
		*v = byte(w.Bits) != 0
	case *int8:
		*v = int8(w.Bits)
	case *byte:
		*v = byte(w.Bits)
	case *uint16:
		*v = uint16(w.Bits)
	case *int16:
		*v = int16(w.Bits)
	case *int32:
		*v = int32(w.Bits)
	case *int64:
		*v = int64(w.Bits)
	case *int:
		*v = int(w.Bits)
	case *float32:
		*v = math.Float32frombits(uint32(w.Bits))
	case *float64:
		*v = math.Float64frombits(w.Bits)
	default:
		value, _ = w.Other.(T) // it is nil, or the backend has made it a T
	}
	return value, err
}
