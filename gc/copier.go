package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const (
	copyBufferSize = 32 << 10
	// An object above this size gets memory of its own, which bounds the gap at a buffer's end.
	maxBufferedCopy = copyBufferSize / 16
)

// copyBuffer is memory that one copier fills. The inner loop never fills the last
// word, so that copying by pairs of words may overshoot.
type copyBuffer struct{ top, end mem.Addr }

// copier is a worker of a young collection, which scavenge.go describes.
type copier struct {
	heap   *Heap
	shared *scavenge
	base   mem.Addr
	tables sideTables
	// Objects must move if their references lie in [condemned, condemned+condemnedSpan).
	condemned, condemnedSpan layout.NarrowRef
	youngStart               mem.Addr
	// rootSlot stands in for a root, which may be in Go's memory.
	rootSlot mem.Addr

	destinations [ageCount]*copyBuffer // where objects of each age go
	survivors    [ageCount]copyBuffer  // by the age before this collection
	promoter     promoter
	shareAt      int // how much it will have promoted when it next offers to share its work
	survived     byAge
	found        discovered

	workStack
}

func newCopier(h *Heap) *copier {
	nurseryEnd := max(h.from.reserved.End(), h.to.reserved.End())
	return &copier{heap: h, base: h.base, tables: h.tables, youngStart: h.youngStart, rootSlot: nurseryEnd}
}

func (c *copier) begin(shared *scavenge) {
	c.shared, c.promoter.heap, c.promoter.shared, c.shareAt = shared, c.heap, shared, 0
	c.condemned, c.condemnedSpan = narrow(shared.condemned.Start), layout.NarrowRef(shared.condemned.Size/wordSize)
	for age := range c.destinations {
		c.destinations[age] = &c.promoter.buffer
		if age < int(shared.tenuringAge) {
			c.destinations[age] = &c.survivors[age]
		}
	}
}

// end gives up c's buffers, adds what it has copied to survived, and returns how much of that it has promoted.
func (c *copier) end(survived *byAge) (promoted int) {
	for age, b := range c.survivors {
		survived[age] += c.survived[age]
		if b.end != 0 {
			c.shared.resident[age+1] -= int(b.end - b.top)
			markGap(b.top, b.end)
		}
	}
	c.survivors, c.survived = [ageCount]copyBuffer{}, byAge{}
	return c.promoter.end()
}

func (c *copier) isCondemned(ref layout.NarrowRef) bool { return ref-c.condemned < c.condemnedSpan }

func (c *copier) visitRoot(root *layout.NarrowRef) {
	if c.isCondemned(*root) {
		*model.NarrowAt(c.rootSlot) = *root
		c.push(task(c.rootSlot))
		c.drain()
		*root = *model.NarrowAt(c.rootSlot)
	}
}

// queue pushes a slot whose object is condemned.
func (c *copier) queue(slot mem.Addr) {
	c.touch(widen(c.base, *model.NarrowAt(slot)))
	c.push(task(slot))
}

func (c *copier) drain() {
	for c.copySmallObjects(); c.n+c.farCount > 0; c.copySmallObjects() {
		switch {
		case c.n > stackSize-stackMargin:
			c.spill()
		case c.n == 0 || c.farCount >= farGroup:
			for _, t := range c.takeFar() {
				c.queue(mem.Addr(t))
			}
		case c.tasks[c.n-1] < 0:
			c.scanRun(c.nextSlice(c.base, c.pop()))
		default:
			slot := mem.Addr(c.pop())
			c.update(slot, c.copyObject(*model.NarrowAt(slot)))
		}
	}
}

// copySmallObjects is copyObject for the common cases, as a loop that makes no
// calls. It stops at the first task that needs more.
func (c *copier) copySmallObjects() {
	n, base := c.n, c.base
	for c.canContinue(n) {
		t := c.tasks[n-1]
		if t < 0 {
			break
		}
		slot := mem.Addr(t)
		ref := *model.NarrowAt(slot)
		object := widen(base, ref)
		header := *object.U64()
		if header&forwarded != 0 {
			c.update(slot, forwardedTo(header))
			n--
			continue
		}
		metadata := mem.At[layout.Class](base + mem.Addr(uint32(header)))
		size, age := sizeOf(object, metadata), *c.tables.age(ref)%ageCount
		buffer := c.destinations[age]
		to := buffer.top
		if metadata.Shape > layout.ShapeRefArray || size > smallObject || to+size >= buffer.end {
			break
		}
		for i := mem.Addr(0); i < size; i += 2 * wordSize {
			*mem.At[[2]uint64](to + i) = *mem.At[[2]uint64](object + i)
		}
		if forward := forwardingHeader(to); !c.pool.parallel {
			*object.U64() = forward
		} else if !object.Atomic64().CompareAndSwap(header, forward) {
			continue
		}
		n--
		buffer.top = to + size
		c.survived[age] += int(size)
		c.update(slot, narrow(to))
		if to < c.youngStart {
			c.tables.noteStart(to, to+size)
		}
		// The first slot is pushed last, so that objects come to lie in the order of their fields.
		switch metadata.Shape {
		case layout.ShapeInstance:
			offsets := base + mem.Addr(metadata.RefOffsets)
			for i := mem.Addr(metadata.RefCount); i > 0; i-- {
				switch field := to + mem.Addr(*(offsets + i*4 - 4).U32()); {
				case !c.isCondemned(*model.NarrowAt(field)):
				case i == 1 && metadata.Flags&layout.ClassHasHotField != 0: // it goes next, however far away it is
					c.tasks[n%stackSize] = task(field)
					n++
				default:
					n = c.follow(n, task(field), ref, *model.NarrowAt(field))
				}
			}
		case layout.ShapeRefArray: // any padding is null
			for element := to + size - refSize; element >= to+layout.ArrayData; element -= refSize {
				if c.isCondemned(*model.NarrowAt(element)) {
					n = c.follow(n, task(element), ref, *model.NarrowAt(element))
				}
			}
		}
	}
	c.n = n
}

// update stores an object's new reference, and dirties the card if it leads from old to young.
func (c *copier) update(slot mem.Addr, ref layout.NarrowRef) {
	*model.NarrowAt(slot) = ref
	if slot < c.youngStart && ref >= narrow(c.youngStart) {
		model.MarkCard(c.base, slot)
	}
}

// copyObject returns the new reference of a condemned object, copying it if nobody has.
func (c *copier) copyObject(ref layout.NarrowRef) layout.NarrowRef {
	object := widen(c.base, ref)
	header := object.Atomic64().Load()
	if header&forwarded != 0 {
		return forwardedTo(header)
	}
	metadata := mem.At[layout.Class](c.base + mem.Addr(uint32(header)))
	size, age := sizeOf(object, metadata), *c.tables.age(ref)
	to := c.allocate(size, age)
	copy(to.Bytes(int(size)), object.Bytes(int(size)))
	if !object.Atomic64().CompareAndSwap(header, forwardingHeader(to)) {
		if to < c.youngStart {
			c.tables.fill(to, to+size)
		} else {
			markGap(to, to+size)
		}
		return forwardedTo(object.Atomic64().Load())
	}
	c.survived[age] += int(size)
	if to < c.youngStart {
		c.tables.noteStart(to, to+size)
	}
	if metadata.Shape == layout.ShapeRefArray {
		c.push(arrayTask(to, 0))
	} else if metadata.Shape != layout.ShapePrimitiveArray {
		c.scanWithin(to, metadata, to, to+size)
	}
	return narrow(to)
}

// scanWithin pushes those of an object's slots that lie from start to end.
func (c *copier) scanWithin(object mem.Addr, metadata *layout.Class, start, end mem.Addr) {
	s := slotsOf(c.base, object, metadata)
	for _, offset := range s.fields {
		if slot := object.Plus(offset); slot-start < end-start && c.isCondemned(*model.NarrowAt(slot)) {
			c.queue(slot)
		}
	}
	c.scanRun(max(s.run, start), min(s.runEnd, end))
	if !isReference(metadata) {
		return
	}
	if slot := c.heap.referentSlot(object); slot-start < end-start && c.isCondemned(*model.NarrowAt(slot)) {
		// Only a marking knows whether memory is short enough to clear soft references.
		if metadata.Shape == layout.ShapeSoft || !c.heap.discover(&c.found, object, metadata.Shape) {
			c.push(task(slot))
		}
	}
}

func (c *copier) scanRun(start, end mem.Addr) {
	for ; end > start; end -= refSize {
		if slot := end - refSize; c.isCondemned(*model.NarrowAt(slot)) {
			c.queue(slot)
		}
	}
}

// allocate returns memory for the copy of an object of that age.
func (c *copier) allocate(size mem.Addr, age uint8) mem.Addr {
	buffer, old := c.destinations[age], &c.promoter
	if buffer == &old.buffer {
		if old.bytes >= c.shareAt {
			c.shareAt = old.bytes + copyBufferSize
			c.share()
		}
		return old.allocate(size)
	}
	if buffer.top+size >= buffer.end {
		c.share()
		if size > maxBufferedCopy {
			return c.allocateAlone(size, age)
		}
		start := c.takeSurvivor(copyBufferSize, age)
		if start == 0 {
			c.destinations[age] = &old.buffer
			return old.allocate(size)
		}
		markGap(buffer.top, buffer.end)
		*buffer = copyBuffer{start, start + copyBufferSize}
	}
	buffer.top += size
	return buffer.top - size
}

func (c *copier) allocateAlone(size mem.Addr, age uint8) mem.Addr {
	if start := c.takeSurvivor(mem.AlignUp(size, cardSize), age); start != 0 {
		markGap(start+size, start+mem.AlignUp(size, cardSize))
		return start
	}
	return c.promoter.allocate(size)
}

// takeSurvivor returns whole cards of the survivor space for objects that
// had that age, or 0 if they must be promoted.
func (c *copier) takeSurvivor(size mem.Addr, age uint8) mem.Addr {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	start := c.heap.to.take(int(size))
	if start != 0 {
		c.tables.setAge(start, start+size, age+1)
		c.shared.resident[age+1] += int(size)
	}
	return start
}

func (c *copier) survivor(ref layout.NarrowRef) layout.NarrowRef {
	if !c.isCondemned(ref) {
		return ref
	}
	if header := *widen(c.base, ref).U64(); header&forwarded != 0 {
		return forwardedTo(header)
	}
	return 0
}

func (c *copier) keepAlive(slot mem.Addr) { c.push(task(slot)) }

func (c *copier) complete() bool {
	c.pool.finish(c)
	return true
}
