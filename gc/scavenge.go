package gc

import (
	"bytes"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const (
	// copySoloRounds is how many buffers the first copier fills before it recruits others.
	copySoloRounds = 8
	// Cards are scanned in runs of at most cardRun, and no further ahead of the
	// copying than cardBacklog packets.
	cardRun     = 16
	cardBacklog = 16
)

// scavenge is the state that the copiers of one young collection share.
type scavenge struct {
	mu       sync.Mutex // guards the tops of the old space and of the survivor space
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
