package interp

import (
	"math"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// frame is a frame pointer. Its methods read and write slots.
type frame mem.Addr

func (f frame) bits(slot int32) uint64          { return *mem.Addr(f).Plus(slot).U64() }
func (f frame) word(slot int32) uint32          { return *mem.Addr(f).Plus(slot).U32() }
func (f frame) ref(slot int32) layout.NarrowRef { return *model.NarrowAt(mem.Addr(f).Plus(slot)) }
func (f frame) i(slot int32) int32              { return int32(f.word(slot)) }
func (f frame) l(slot int32) int64              { return int64(f.bits(slot)) }
func (f frame) f(slot int32) float32            { return math.Float32frombits(f.word(slot)) }
func (f frame) d(slot int32) float64            { return math.Float64frombits(f.bits(slot)) }
func (f frame) set(slot int32, v uint64)        { *mem.Addr(f).Plus(slot).U64() = v }
func (f frame) setI(slot, v int32)              { f.set(slot, uint64(uint32(v))) }
func (f frame) setL(slot int32, v int64)        { f.set(slot, uint64(v)) }
func (f frame) setF(slot int32, v float32)      { f.set(slot, uint64(math.Float32bits(v))) }
func (f frame) setD(slot int32, v float64)      { f.set(slot, math.Float64bits(v)) }

// space is the base of a space. Its methods follow stored references and offsets.
type space mem.Addr

func (s space) object(ref layout.NarrowRef) mem.Addr {
	return mem.Addr(s) + mem.Addr(ref)<<layout.RefShift
}
func (s space) at(offset uint32) mem.Addr           { return mem.Addr(s) + mem.Addr(offset) }
func (s space) classOf(ref layout.NarrowRef) uint32 { return *s.object(ref).U32() }
func (s space) field(ref layout.NarrowRef, offset int32) uint32 {
	return *s.object(ref).Plus(offset).U32()
}
func (s space) class(offset uint32) *layout.Class   { return mem.At[layout.Class](s.at(offset)) }
func (s space) method(offset uint32) *layout.Method { return mem.At[layout.Method](s.at(offset)) }
func (s space) static(in *ir.Instr) mem.Addr {
	return s.object(s.class(uint32(in.B)).Mirror).Plus(in.C)
}

func (s space) refField(ref layout.NarrowRef, offset int32) layout.NarrowRef {
	return *model.NarrowAt(s.object(ref).Plus(offset))
}

func (s space) outside(array layout.NarrowRef, index uint32) bool {
	return array == 0 || index >= s.field(array, layout.ArrayLength)
}

func (s space) element(array layout.NarrowRef, index uint32, shift uint8) mem.Addr {
	return s.object(array) + layout.ArrayData + mem.Addr(index)<<shift
}

func (s space) storeRef(at mem.Addr, ref layout.NarrowRef) {
	*model.NarrowAt(at) = ref
	model.MarkCard(mem.Addr(s), at)
}

func instrAt(pc mem.Addr) *ir.Instr { return mem.At[ir.Instr](pc) }

func loadSmall(at mem.Addr, kind layout.Kind) int32 {
	switch kind {
	case layout.Char:
		return int32(*at.U16())
	case layout.Short:
		return int32(int16(*at.U16()))
	}
	return int32(int8(*at.U8()))
}

func compare[T int64 | float32 | float64](a, b T, unordered int32) int32 {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	case a == b:
		return 0
	}
	return unordered
}

// toInt and toLong saturate, and turn NaN into zero.
func toInt(v float64) int32 {
	switch {
	case v >= math.MaxInt32:
		return math.MaxInt32
	case v >= math.MinInt32:
		return int32(v)
	case v < 0:
		return math.MinInt32
	}
	return 0
}

func toLong(v float64) int64 {
	switch {
	case v >= math.MaxInt64:
		return math.MaxInt64
	case v >= math.MinInt64:
		return int64(v)
	case v < 0:
		return math.MinInt64
	}
	return 0
}

// secondary returns the address of class's entry for super, or 0.
func (s space) secondary(class, super uint32) mem.Addr {
	for at := s.at(uint32(s.class(class).Secondaries)); *at.U32() != 0; at += mem.Addr(layout.SecondarySize) {
		if *at.U32() == super {
			return at
		}
	}
	return 0
}
