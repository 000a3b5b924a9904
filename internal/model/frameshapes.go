package model

import (
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// FrameShapes holds a space's layout.Continuations, with the shape of each frame that has been frozen.
// Readers take no lock, so a shape is only ever added, until all are dropped with the world stopped.
type FrameShapes struct {
	table atomic.Pointer[layout.Continuations]

	mu          sync.Mutex // a leaf
	region      mem.Region
	count, used int
	eager       bool // all frames are thawed at once
	disabled    bool
}

const (
	shapeBytes = 2 << 20
	// lazyThaw is a few frames. Less would mean more returns through the barrier, and more would be frozen again unchanged.
	lazyThaw  = 256
	eagerThaw = 1<<31 - 1
)

// OpenContinuations makes the table, which fill completes before generated code can see it.
func (s *Space) OpenContinuations(fill func(*layout.Continuations)) (err error) {
	f := &s.FrameShapes
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.region.Size != 0 {
		return nil
	}
	if f.region, err = mem.Map(mem.AlignUp(mem.SizeOf[layout.Continuations]()+shapeBytes, mem.PageSize)); err != nil {
		return OutOfMemoryError.With("%v", err)
	}
	table := mem.At[layout.Continuations](f.region.Start)
	table.ReturnBarrier, table.ReturnToInterpreter, table.CallMethod = uint64(s.ReturnBarrier), uint64(s.ReturnToInterpreter), uint64(s.CallMethod)
	fill(table)
	f.eager = f.eager || s.ReturnBarrier == 0
	f.table.Store(table)
	f.publishMode()
	s.At(layout.ContinuationTable).Atomic64().Store(uint64(f.region.Start))
	return nil
}

func (f *FrameShapes) close() error {
	if f.region.Size == 0 {
		return nil
	}
	return f.region.Unmap()
}

// Table is nil until OpenContinuations.
func (f *FrameShapes) Table() *layout.Continuations { return f.table.Load() }

// ThawEagerly keeps stacks where a signal handler can copy them. Generated code still stops at a frame whose shape is missing.
func (f *FrameShapes) ThawEagerly() { f.setMode(&f.eager) }

// SwitchInGo keeps generated code from switching continuations, so that a debugger hears of each switch.
func (f *FrameShapes) SwitchInGo() { f.setMode(&f.disabled) }

func (f *FrameShapes) setMode(flag *bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	*flag = true
	f.publishMode()
}

func (f *FrameShapes) publishMode() {
	switch table := f.Table(); {
	case table == nil:
	case f.disabled:
		table.ThawBytes.Store(0)
	case f.eager:
		table.ThawBytes.Store(eagerThaw)
	default:
		table.ThawBytes.Store(lazyThaw)
	}
}

// ThawBytes is about how much of a stack to thaw at a time.
func (f *FrameShapes) ThawBytes() int {
	if bytes := f.Table().ThawBytes.Load(); bytes != 0 {
		return int(bytes)
	}
	return eagerThaw
}

// place returns the entry that has key's shape, or else the empty one where it belongs.
func (f *FrameShapes) place(key uint64) (*atomic.Uint32, *layout.FrameShape) {
	table := f.Table()
	for i := uint32(key) * layout.ShapeHash >> (32 - layout.ShapeBits); ; i++ {
		offset := table.Shapes[i].Load()
		if offset == 0 {
			return &table.Shapes[i], nil
		}
		if shape := mem.At[layout.FrameShape](mem.Of(table) + mem.Addr(offset)); shape.Key == key {
			return &table.Shapes[i], shape
		}
	}
}

// Find returns nil if there is no such shape. The result is good until the next safepoint.
func (f *FrameShapes) Find(key uint64) (shape *layout.FrameShape, refs []int32) {
	if _, shape = f.place(key); shape == nil {
		return nil, nil
	}
	return shape, refsOf(shape)
}

func refsOf(shape *layout.FrameShape) []int32 {
	return mem.Slice[int32](mem.Of(shape).Plus(layout.ShapeRefs), int(shape.RefCount))
}

// Add reports false if the table is full.
func (f *FrameShapes) Add(shape *layout.FrameShape, refs []int32) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	size := mem.AlignUp(int(layout.ShapeRefs)+len(refs)*mem.SizeOf[int32](), layout.SlotSize)
	if f.count == layout.MostShapes-1 || f.used+size > shapeBytes {
		return false
	}
	if entry, earlier := f.place(shape.Key); earlier == nil {
		offset := mem.SizeOf[layout.Continuations]() + f.used
		stored := mem.At[layout.FrameShape](f.region.Start + mem.Addr(offset))
		*stored = *shape
		copy(refsOf(stored), refs)
		f.count, f.used = f.count+1, f.used+size
		entry.Store(uint32(offset))
	}
	return true
}

// Clear must come before code or a body is freed, since other code may get its address. The world is stopped.
func (f *FrameShapes) Clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count > 0 {
		clear(f.Table().Shapes[:])
		f.count, f.used = 0, 0
	}
}
