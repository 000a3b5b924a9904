package gc

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

const (
	// Under stress, one collection in this many is a full one.
	stressFullEvery = 4
	// poisonWord is no class, and as a reference or a class word it leads to memory that faults.
	poisonWord = 0x0000dead_0000dead
)

// stress counts an allocation, and collects if it is time.
func (h *Heap) stress(t *thread.Thread) {
	n := h.allocations.Add(1)
	if n%h.stressEvery != 0 {
		return
	}
	h.stopWorld(t, "Stress", func(p *pause) {
		if n/h.stressEvery%stressFullEvery == 0 || h.old.free() <= 0 {
			h.collect(full, p)
		} else {
			h.collect(young, p)
		}
	})
}

func poison(start, end mem.Addr) {
	for ; start < end; start += wordSize {
		*start.U64() = poisonWord
	}
}

// heapVerifier checks a heap. It borrows the mark bits to note the objects that it has seen.
type heapVerifier struct {
	*Heap
	when     string
	metadata mem.Addr // the offset at which it ends
	pending  []mem.Addr
}

// verify panics unless the old space is well formed and every reachable reference
// leads to an object. It runs before or after a collection.
func (h *Heap) verify(when string) {
	v := &heapVerifier{Heap: h, when: when, metadata: mem.Addr(h.space.MetadataEnd())}
	v.checkOldSpace()
	checkRoot := func(root *layout.NarrowRef) {
		if fault := v.reach(*root); fault != "" {
			v.fail("a root holds %#x, which %s", *root, fault)
		}
	}
	h.VisitRoots(model.AllRoots, checkRoot)
	var object mem.Addr
	checkSlot := func(slot mem.Addr) {
		if fault := v.reach(*model.NarrowAt(slot)); fault != "" {
			v.fail("%s holds %#x, which %s", v.describe(object, slot), *model.NarrowAt(slot), fault)
		}
	}
	for n := len(v.pending); n > 0; n = len(v.pending) {
		object, v.pending = v.pending[n-1], v.pending[:n-1]
		h.eachSlot(object, checkSlot)
	}
	for _, a := range h.inUse() {
		h.tables.clearMarks(a)
	}
}

func (v *heapVerifier) fail(format string, args ...any) {
	number := v.stats.Young.Count + v.stats.Full.Count
	panic(fmt.Sprintf("BUG: the heap is damaged %s collection %d: %s", v.when, number, fmt.Sprintf(format, args...)))
}

func (v *heapVerifier) describe(object, slot mem.Addr) string {
	return fmt.Sprintf("offset %d of the %s at %#x", slot-object, v.space.ClassOf(model.Ref(object)), narrow(object))
}

// checkOldSpace walks the old space, checking its table of starts and its cards.
func (v *heapVerifier) checkOldSpace() {
	var object mem.Addr
	checkCard := func(slot mem.Addr) {
		if *model.NarrowAt(slot) >= narrow(v.youngStart) && *model.CardAt(v.base, slot).U8() != layout.CardDirty {
			v.fail("%s refers to the nursery from a clean card", v.describe(object, slot))
		}
	}
	for object = v.old.start; object < v.old.top; {
		size := fillerSize(object)
		if size == 0 {
			if fault := v.checkObject(object, &v.old); fault != "" {
				v.fail("the old space has %#x, which %s", narrow(object), fault)
			}
			size = sizeOf(object, metadataOf(v.base, object))
			v.eachSlot(object, checkCard)
		}
		for card := mem.AlignUp(object, cardSize); card < object+size; card += cardSize {
			if *v.tables.start(narrow(card)) != narrow(object) {
				v.fail("the card at %#x does not lead to %#x", narrow(card), narrow(object))
			}
		}
		object += size
	}
}

// reach queues the object that ref leads to, or says what is wrong with it.
func (v *heapVerifier) reach(ref layout.NarrowRef) (fault string) {
	if ref == 0 {
		return ""
	}
	object := widen(v.base, ref)
	for _, a := range v.inUse() {
		if !a.holds(object) {
			continue
		}
		if !v.tables.isMarked(ref) {
			*v.tables.marksAt(ref).U64() |= 1 << (ref % cardWords)
			v.pending = append(v.pending, object)
			return v.checkObject(object, a)
		}
		return ""
	}
	return "is in no space that holds objects"
}

func (v *heapVerifier) checkObject(object mem.Addr, a *heapSpace) (fault string) {
	class := mem.Addr(*object.U32())
	if class < layout.Metadata || class >= v.metadata || class%wordSize != 0 {
		return fmt.Sprintf("has the class word %#x", class)
	}
	if size := sizeOf(object, metadataOf(v.base, object)); size == 0 || size%wordSize != 0 || size > a.top-object {
		return fmt.Sprintf("has the size %d", size)
	}
	return ""
}
