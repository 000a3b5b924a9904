package gc

import (
	"bytes"
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A young collection (a scavenge) copies the live objects out of eden and the "from" survivor space,
// which together are the condemned spaces. Its cost follows the live data: garbage is never visited.
//
// It starts from two sets of slots: the roots, and the slots on dirty cards. The write barrier dirties a
// card whenever a reference is stored on it, so every reference from the old space to the nursery is on one.
// A slot that refers to a condemned object becomes a task, which a copier does like this:
//
//  1. If the object's header is a forwarding pointer, the object has been copied. Go to step 4.
//  2. Copy it to the "to" survivor space, or promote it to the old space if it is old enough or "to" is full.
//  3. Overwrite its header with a forwarding pointer, and push the copy's slots that refer to condemned objects.
//  4. Store the new reference in the slot. If that leaves an old slot referring to a young object, dirty its card.
//
// For example, a root refers to A, and both A and the old object O refer to B. G is garbage.
//
//	         old space      eden                    "to" space
//	before   O -> B         A -> B    G    B
//	root     O -> B         (A')      G    B        A' -> B          A is copied, and its slot is pushed
//	A's slot O -> B         (A')      G    (B')     A' -> B'   B'    B is copied
//	O's card O -> B'        (A')      G    (B')     A' -> B'   B'    B is forwarded; the card is dirty again
//
// Then references are processed (references.go), eden and "from" are emptied by resetting their tops, and
// the survivor spaces swap roles. Tasks are on a stack, so the order is depth first, and a child
// usually lands next to its parent.
//
// Copiers run in parallel once a collection has proved long (work.go). Each fills buffers of its own. Two may
// copy the same object, but only one wins the compare-and-swap on its header, and the other discards its copy.
//
// An object's age is not in its header. A copier has a buffer for each age, made of whole cards, and a side table
// gives the age of each card. tenuring.go chooses the age of promotion. Promotion cannot fail, because the old space
// has addresses for everything that the nursery could hold.

const (
	// copySoloRounds is how many buffers the first copier fills before it starts the others.
	copySoloRounds = 8
	// Cards are scanned in runs of at most cardRun, and no further ahead of the
	// copying than cardBacklog packets.
	cardRun     = 16
	cardBacklog = 16
)

// scavenge is the state that the copiers of one young collection share.
type scavenge struct {
	mu       invariant.Mutex[invariant.Collector] // guards the tops of the old space and of the survivor space
	resident byAge
}

// scavenge is a young collection.
func (h *Heap) scavenge() {
	// Promoted objects must not share a card with those whose cards are being cleaned.
	scanned := mem.AlignUp(h.old.top, cardSize)
	h.fill(h.old.top, scanned)
	h.old.setTop(scanned)
	h.old.end = h.old.reserved.End()

	h.favorHotFields()
	for len(h.copiers) < h.workers {
		h.copiers = append(h.copiers, newCopier(h))
	}
	shared := &scavenge{}
	for _, c := range h.copiers {
		c.begin(shared)
	}
	first, pool := h.copiers[0], newWorkPool(h.copiers, copySoloRounds)
	h.VisitRoots(model.YoungRoots, first.visitRoot)
	first.scanDirtyCards(h.old.start, scanned)
	pool.finish(first)
	for _, c := range h.copiers[1:] {
		first.found.takeAll(&c.found)
	}
	h.processReferences(first, &first.found)

	var survived byAge
	for _, c := range h.copiers {
		c.end(&survived)
	}
	h.tenuring.adapt(survived, shared.resident, h.to.committed())
	h.emptyNursery()
	h.from, h.to = h.to, h.from
}

// scanDirtyCards takes the references from a part of the old space as roots. It
// cleans each card; copying dirties again those that still lead to the nursery.
func (c *copier) scanDirtyCards(start, end mem.Addr) {
	cards := model.CardAt(c.base, start).Bytes(int(end-start) / cardSize)
	for next := 0; ; {
		skipped := bytes.IndexByte(cards[next:], layout.CardDirty)
		if skipped < 0 {
			return
		}
		first := next + skipped
		for next = first; next < min(len(cards), first+cardRun) && cards[next] == layout.CardDirty; next++ {
			cards[next] = 0
		}
		c.scanOld(start+mem.Addr(first)*cardSize, start+mem.Addr(next)*cardSize)
		if c.pool.backlog.Load() > cardBacklog {
			c.drain()
		}
	}
}

// scanOld scans the slots on a run of cards.
func (c *copier) scanOld(start, end mem.Addr) {
	for object := widen(c.base, *c.tables.start(narrow(start))); object < end; {
		size := fillerSize(object)
		if size == 0 {
			metadata := metadataOf(c.base, object)
			size = sizeOf(object, metadata)
			if metadata.Shape != layout.ShapePrimitiveArray {
				c.scanWithin(object, metadata, start, end)
			}
		}
		object += size
	}
}

// favorHotFields moves each class's hot field to the front of its references. Copying is depth
// first in that order, so the field's object then lands right after the one that holds it.
func (h *Heap) favorHotFields() {
	if !h.space.HotFieldsChanged.Swap(false) {
		return
	}
	for c := range h.space.Classes.All() {
		refs := mem.Slice[int32](h.space.At(c.Metadata.RefOffsets), int(c.Metadata.RefCount))
		if i := slices.Index(refs, c.Hottest()); i >= 0 {
			refs[0], refs[i] = refs[i], refs[0]
			c.Metadata.Flags |= layout.ClassHasHotField
		}
	}
}
