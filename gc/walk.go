package gc

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Objects yields every object, live or not, without collecting. The world is stopped. Whatever a dead
// object refers to is among them too, since those that a marking has found dead are all left out.
func (h *Heap) Objects(yield func(model.Ref) bool) {
	invariant.WorldStopped()
	for object := range h.oldWalker().objects(h.old.start, h.old.top) {
		if !yield(model.Ref(object)) {
			return
		}
	}
	for _, a := range h.nursery() {
		for object := range a.youngObjects(h.base) {
			if !yield(model.Ref(object)) {
				return
			}
		}
	}
}

// youngObjects returns the objects of eden or a survivor space.
func (a *heapSpace) youngObjects(base mem.Addr) func(yield func(mem.Addr) bool) {
	return func(yield func(mem.Addr) bool) {
		for at := a.start; at < a.top; {
			if *at.U32() == 0 { // the unused end of a thread's buffer
				at += wordSize
			} else if gap := fillerSize(at); gap != 0 {
				at += gap
			} else if yield(at) {
				at += sizeOf(at, metadataOf(base, at))
			} else {
				return
			}
		}
		for _, pin := range a.obstacles {
			if !yield(pin.Start) {
				return
			}
		}
	}
}

// oldWalker finds the objects on cards of the old space.
//
// Between a marking and its sweep, a dead object cannot even be measured, since its class may have been
// unloaded. There the walker goes by the mark bits, and finds only marked objects. That also serves while the
// world runs, but for one card at a time while marks are being set.
type oldWalker struct {
	base                   mem.Addr
	tables                 *sideTables
	markedStart, markedEnd mem.Addr // where only marked objects count
}

// oldWalker finds all that is not known to be dead. The world is stopped.
func (h *Heap) oldWalker() *oldWalker {
	w := &oldWalker{base: h.base, tables: &h.tables}
	if h.cycle != nil && h.cycle.sweep != nil {
		w.markedStart, w.markedEnd = h.cycle.sweep.swept, h.cycle.sweep.end
	}
	return w
}

func (h *Heap) markedWalker() *oldWalker {
	return &oldWalker{h.base, &h.tables, h.old.start, h.youngStart}
}

func (w *oldWalker) isDead(at mem.Addr) bool {
	return at-w.markedStart < w.markedEnd-w.markedStart && !w.tables.isMarked(narrow(at))
}

// first returns the first object that reaches beyond the start of a card. It is at or above end if there is none before.
func (w *oldWalker) first(card, end mem.Addr) mem.Addr {
	for ; card < end; card += cardSize {
		// The marks are read once, since a marker may be setting those of an object that began before the card.
		if card-w.markedStart < w.markedEnd-w.markedStart {
			if at := w.tables.nextMark(card, min(end, w.markedEnd), true); at > card {
				return w.next(at, end)
			}
		}
		if start := *w.tables.start(narrow(card)); start != 0 {
			return w.next(widen(w.base, start), end)
		}
	}
	return end
}

// next is first for the end of an object. It also steps over the originals of objects that have been moved.
func (w *oldWalker) next(at, end mem.Addr) mem.Addr {
	for at < end {
		if w.isDead(at) {
			at = w.tables.nextMark(at, min(end, w.markedEnd), true)
			continue
		}
		switch header := *at.U64(); uint32(header) {
		case filler:
			at += fillerSize(at)
		case forwarded:
			moved := widen(w.base, forwardedTo(header))
			at += sizeOf(moved, metadataOf(w.base, moved))
		default:
			return at
		}
	}
	return at
}

// objects returns those that lie at least partly from start, which begins a card, to end. The loop may forward them.
func (w *oldWalker) objects(start, end mem.Addr) func(yield func(mem.Addr) bool) {
	return func(yield func(mem.Addr) bool) {
		for object := w.first(start, end); object < end; {
			size := sizeOf(object, metadataOf(w.base, object))
			if !yield(object) {
				return
			}
			object = w.next(object+size, end)
		}
	}
}

// boundary returns the start of a card, or the end of the marked object that reaches into it.
func (w *oldWalker) boundary(card mem.Addr) mem.Addr {
	if !w.tables.isMarked(narrow(card)) || *w.tables.start(narrow(card)) == narrow(card) {
		return card
	}
	object := widen(w.base, *w.tables.start(narrow(card)))
	return object + sizeOf(object, metadataOf(w.base, object))
}
