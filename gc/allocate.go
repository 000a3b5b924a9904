package gc

import (
	"math"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// ErrHeapFull is what an allocation returns when no collection can make room,
// even with soft references cleared.
var ErrHeapFull = &model.Throw{Class: model.OutOfMemoryError, Message: "Java heap space"}

const (
	// A thread's buffers grow with what it has allocated. The largest is still in
	// the processor's cache, from being cleared, when the thread fills it.
	minBufferSize = 2 << 10
	maxBufferSize = 32 << 10
	// A thread that allocates much takes a part of eden for several buffers at once: this share of what it has used since
	// the last collection. Optimized code prefetches the next buffer as it fills one, so that clearing it waits for no memory.
	maxPartSize, partShare = 1 << 20, 16
	// An object above this size does not cost the thread the rest of its buffer.
	maxBufferedObject = maxBufferSize / 8

	// An object is large, and starts out old, if it takes more than one part in this many of eden.
	largeObjectPart = 4

	maxArrayLength = math.MaxInt32 - 2 // HotSpot's
)

// New returns an instance of c with every field zero.
func (h *Heap) New(t *thread.Thread, c *model.Class) (model.Ref, error) {
	for {
		size := c.Metadata.Size
		object, err := h.allocate(t, c.Offset(), int(size))
		if err != nil || size == c.Metadata.Size {
			return object, err
		}
		h.abandon(object, int(size))
	}
}

// abandon discards a new object whose class was redefined with more fields during the allocation.
func (h *Heap) abandon(object model.Ref, size int) {
	if at := mem.Addr(object); at < h.youngStart {
		h.tables.fill(at, at+mem.Addr(size))
	} else {
		markGap(at, at+mem.Addr(size))
	}
}

// NewArray returns an array of zeros.
func (h *Heap) NewArray(t *thread.Thread, arrayClass *model.Class, length int32) (model.Ref, error) {
	if length < 0 {
		return model.Null, model.NegativeArraySizeException.With("%d", length)
	}
	if length > maxArrayLength {
		return model.Null, ErrArrayTooLong
	}
	array, err := h.allocate(t, arrayClass.Offset(), model.ArraySize(length, arrayClass.Metadata.ElementShift))
	if err == nil {
		array.SetInt(layout.ArrayLength, length)
	}
	return array, err
}

// NewSmallArrays is multianewarray, if all its arrays fit in t's buffer. Otherwise it returns null. No length is negative.
// It lays them out a dimension at a time, so each array's elements are the next ones of the next dimension.
func (h *Heap) NewSmallArrays(t *thread.Thread, arrayClass *model.Class, lengths []int32) model.Ref {
	c := t.Context
	start, room, count, class := mem.Addr(c.AllocTop), int(c.AllocEnd-c.AllocTop), 1, &arrayClass.Metadata
	for _, length := range lengths {
		if room -= count * model.ArraySize(length, class.ElementShift); room < 0 {
			return model.Null
		}
		count, class = count*int(length), mem.At[layout.Class](h.space.At(class.Element))
	}
	at, count, offset := start, 1, arrayClass.Offset()
	for i, length := range lengths {
		class = mem.At[layout.Class](h.space.At(offset))
		size, elementSize := mem.Addr(model.ArraySize(length, class.ElementShift)), mem.Addr(0)
		if i+1 < len(lengths) {
			elementSize = mem.Addr(model.ArraySize(lengths[i+1], mem.At[layout.Class](h.space.At(class.Element)).ElementShift))
		}
		for end, element := at+mem.Addr(count)*size, at+mem.Addr(count)*size; at < end; at += size {
			*at.U32(), *at.Plus(layout.ArrayLength).U32() = uint32(offset), uint32(length)
			for n := int32(0); elementSize != 0 && n < length; n++ {
				*model.NarrowAt(at.Plus(layout.ArrayData + n*refSize)), element = narrow(element), element+elementSize
			}
		}
		count, offset = count*int(length), class.Element
	}
	if start < h.youngStart {
		model.MarkCards(start, int(at-start))
	}
	c.AllocTop = uint64(at)
	return model.Ref(start)
}

// NewMirror returns a java.lang.Class object of size bytes, in which staticRefs
// references follow the instance fields.
func (h *Heap) NewMirror(t *thread.Thread, classClass *model.Class, size, staticRefs int32) (model.Ref, error) {
	size = mem.AlignUp(size, wordSize)
	mirror, err := h.allocate(t, classClass.Offset(), int(size))
	if err == nil {
		mirror.SetInt(layout.MirrorSize, size)
		mirror.SetInt(layout.MirrorStaticRefs, staticRefs)
	}
	return mirror, err
}

// Clone returns a shallow copy of an object, neither locked nor hashed.
func (h *Heap) Clone(t *thread.Thread, original model.Handle) (model.Ref, error) {
	size := original.Get().Size()
	clone, err := h.allocate(t, original.Get().ClassOffset(), size)
	if err != nil {
		return model.Null, err
	}
	if size != original.Get().Size() {
		h.abandon(clone, size)
		return h.Clone(t, original)
	}
	body := clone.At(layout.HeaderSize)
	Copy(body, original.Get().At(layout.HeaderSize), size-layout.HeaderSize, layout.Long.Shift())
	if body < h.youngStart && clone.ClassMetadata().Shape != layout.ShapePrimitiveArray {
		model.MarkCards(body, size-layout.HeaderSize)
	}
	return clone, nil
}

// ErrArrayTooLong is the error for an array that no heap could hold.
var ErrArrayTooLong = model.OutOfMemoryError.With("Requested array size exceeds VM limit")

// Retire gives up t's allocation buffer.
func (h *Heap) Retire(t *thread.Thread) {
	c := t.Context
	t.Allocated.Add(-int64(c.AllocEnd - c.AllocTop))
	c.AllocTop, c.AllocEnd, c.AllocAhead, t.AllocLimit = 0, 0, 0, 0
}

// allocate returns size bytes that are zero but for the class word.
func (h *Heap) allocate(t *thread.Thread, class layout.Offset, size int) (model.Ref, error) {
	c := t.Context
	object := mem.Addr(c.AllocTop)
	if top := c.AllocTop + uint64(size); top <= c.AllocEnd {
		c.AllocTop = top
	} else if object = h.allocateSlowly(t, size); object == 0 {
		return model.Null, ErrHeapFull
	} else if h.Sampling.Interval != 0 {
		h.sample(t, class, size)
	}
	*object.U32() = uint32(class)
	return model.Ref(object), nil
}

// block is memory for an object, and perhaps for a buffer after it.
type block struct {
	mem.Region
	stale int // how many of its bytes need clearing
}

func (h *Heap) allocateSlowly(t *thread.Thread, size int) mem.Addr {
	h.assist(t)
	if c := t.Context; size <= maxBufferedObject && t.AllocLimit > mem.Addr(c.AllocEnd) && t.AllocLimit >= mem.Addr(c.AllocTop)+mem.Addr(size) {
		next := mem.Region{Start: mem.Addr(c.AllocEnd), Size: min(maxBufferSize, int(t.AllocLimit)-int(c.AllocEnd))}
		object := mem.Addr(c.AllocTop)
		startBuffer(t, block{next, next.Size}, object+mem.Addr(size))
		return object
	}
	buffer := 0
	if h.stressEvery > 0 {
		h.stress(t)
	} else if size <= maxBufferedObject {
		buffer = h.partSize(t)
	}
	h.mu.Lock()
	g := h.take(size, buffer)
	if g.Size == 0 && h.exhausted {
		g = h.takeReserve(t, size) // or each of the scheduler's objects would cost two collections
	}
	h.mu.Unlock()
	if g.Size == 0 {
		if g = h.collectAndTake(t, size, buffer); g.Size == 0 {
			return 0
		}
	}
	if g.Size == size {
		clear(g.Start.Bytes(g.stale))
		t.Allocated.Add(int64(size))
		return g.Start
	}
	h.Retire(t)
	t.AllocLimit, g.Size = g.End(), min(g.Size, maxBufferSize)
	startBuffer(t, g, g.Start+mem.Addr(size))
	return g.Start
}

// partSize is how much of eden t should take next.
func (h *Heap) partSize(t *thread.Thread) int {
	allocated := t.Allocated.Load()
	size := min(max(int(allocated/8), minBufferSize), maxBufferSize)
	if h.Sampling.Interval == 0 { // that cuts buffers short
		size = max(size, min(int(allocated-t.AllocatedBefore)/partShare, maxPartSize))
	}
	return size &^ (wordSize - 1)
}

// startBuffer clears the next piece of t's part of eden, and has t allocate from top to the end of that.
func startBuffer(t *thread.Thread, g block, top mem.Addr) {
	c := t.Context
	clear(g.Start.Bytes(min(g.stale, g.Size)))
	markGap(g.End(), t.AllocLimit)
	t.Allocated.Add(int64(g.Size))
	c.AllocTop, c.AllocEnd, c.AllocAhead = uint64(top), uint64(g.End()), uint64(min(t.AllocLimit-g.End(), maxBufferSize))
}

func (h *Heap) isLarge(size int) bool {
	return size > max(h.eden.committed()/largeObjectPart, maxBufferedObject)
}

// take finds room for an object, and for as much of a buffer as there is.
// The block is empty if a collection is due.
func (h *Heap) take(size, buffer int) block {
	if !h.isLarge(size) {
		return h.takeEden(size, buffer)
	}
	if !h.admitsLarge(size) {
		return block{}
	}
	return h.takeLarge(size)
}

func (h *Heap) takeEden(size, buffer int) block {
	untouched, wanted := h.eden.touched, max(size, min(buffer, h.eden.free()))
	start := h.eden.take(wanted)
	if start == 0 {
		return block{}
	}
	return block{mem.Region{Start: start, Size: wanted}, min(int(untouched-start), wanted)}
}

// takeLarge leaves room for all that the nursery could promote.
func (h *Heap) takeLarge(size int) block {
	if size > h.edenRoom()-h.eden.committed() {
		return block{}
	}
	return h.takeOld(size)
}

func (h *Heap) takeOld(size int) block {
	g := block{mem.Region{Start: h.free.takeSpan(size), Size: size}, size}
	if g.Start == 0 {
		if !h.commitOld(size + max(h.eden.committed(), h.eden.used())) {
			return block{}
		}
		g.stale = min(int(h.old.touched-h.old.top), size)
		if g.Start = h.old.extend(size); g.Start == 0 {
			return block{}
		}
	}
	h.tables.noteStart(g.Start, g.End())
	h.addOccupied(size)
	return g
}
