package gc

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// heapVerifier checks a heap. It traces with a bitmap of its own, so it also checks a concurrent marking:
// until the sweep, an old object that it reaches must be marked.
type heapVerifier struct {
	*Heap
	when     string
	metadata mem.Addr // the offset at which it ends
	walker   *oldWalker
	pending  []mem.Addr
	seen     [4][]uint64 // for each space, a bit for each word
}

// verify panics unless the old space is well formed and every reachable reference
// leads to an object. It runs before or after a collection.
func (h *Heap) verify(when string) {
	v := &heapVerifier{Heap: h, when: when, metadata: mem.Addr(h.space.MetadataEnd()), walker: h.oldWalker()}
	for i, a := range h.spaces() {
		v.seen[i] = make([]uint64, (a.limit()-a.start)/cardSize+1)
	}
	v.checkOldSpace()
	v.checkFreeList()
	for card := h.old.start; card < h.old.top && h.marking() == nil; card += cardSize {
		if *h.tables.queued(narrow(card)) != 0 {
			v.fail("the card at %#x counts as queued, with no marking under way", narrow(card))
		}
	}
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
}

func (v *heapVerifier) fail(format string, args ...any) {
	panic(fmt.Sprintf("BUG: the heap is damaged %s collection %d: %s", v.when, v.numbered-1, fmt.Sprintf(format, args...)))
}

func (v *heapVerifier) describe(object, slot mem.Addr) string {
	return fmt.Sprintf("offset %d of the %s at %#x", slot-object, v.space.ClassOf(model.Ref(object)), narrow(object))
}

// checkOldSpace walks the old space, checking its table of starts and its cards.
func (v *heapVerifier) checkOldSpace() {
	var object mem.Addr
	checkCard := func(slot mem.Addr) {
		if v.isYoung(*model.NarrowAt(slot)) && *model.CardAt(v.base, slot).U8() != layout.CardDirty {
			v.fail("%s refers to the nursery from a clean card", v.describe(object, slot))
		}
	}
	for object = v.old.start; object < v.old.top; {
		if v.walker.isDead(object) {
			object = v.tables.nextMark(object, v.walker.markedEnd, true)
			continue
		}
		size := fillerSize(object)
		isFiller := size != 0
		if !isFiller {
			if fault := v.checkObject(object, &v.old); fault != "" {
				v.fail("the old space has %#x, which %s", narrow(object), fault)
			}
			size = sizeOf(object, metadataOf(v.base, object))
			v.eachSlot(object, checkCard)
		}
		for card := mem.AlignUp(object, cardSize); card < object+size; card += cardSize {
			want := narrow(object)
			if isFiller && card+cardSize < object+size {
				want = 0
			}
			if *v.tables.start(narrow(card)) != want {
				v.fail("the card at %#x does not lead to %#x", narrow(card), want)
			}
		}
		object += size
	}
}

func (v *heapVerifier) checkFreeList() {
	listed := 0
	for _, span := range v.free.spans {
		if listed += span.Size; int(fillerSize(span.Start)) != span.Size {
			v.fail("the span at %#x is not free", narrow(span.Start))
		}
	}
	for class, chains := range v.free.chains {
		for _, c := range chains {
			for hole := c.first; hole != 0; hole = *nextHole(hole) {
				if listed += int(fillerSize(hole)); fillerSize(hole) < minHole || holeClass(fillerSize(hole)) != class {
					v.fail("the hole at %#x is not free, or not of class %d", narrow(hole), class)
				}
			}
		}
	}
	if listed != v.free.spanBytes+v.free.holeBytes {
		v.fail("the free list has %d bytes, and counts %d", listed, v.free.spanBytes+v.free.holeBytes)
	}
}

// reach queues the object that ref leads to, or says what is wrong with it.
func (v *heapVerifier) reach(ref layout.NarrowRef) (fault string) {
	if ref == 0 {
		return ""
	}
	object := widen(v.base, ref)
	if v.walker.isDead(object) {
		return "the concurrent marking has missed"
	}
	for i, a := range v.spaces() {
		if object < a.start || object >= a.top && !slices.ContainsFunc(a.obstacles, func(pin mem.Region) bool { return pin.Start == object }) {
			continue
		}
		word := (object - a.start) / wordSize
		if seen, bit := &v.seen[i][word/64], uint64(1)<<(word%64); *seen&bit == 0 {
			*seen |= bit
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
	if size := sizeOf(object, metadataOf(v.base, object)); size == 0 || size%wordSize != 0 || size > a.limit()-object {
		return fmt.Sprintf("has the size %d", size)
	}
	return ""
}
