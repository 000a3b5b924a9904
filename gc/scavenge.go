package gc

import (
	"bytes"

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
//
// Promotion fills holes between old objects, where it would disturb the scan of the cards. So the cards come first.

const (
	// copySoloRounds is how many buffers the first copier fills before it starts the others.
	copySoloRounds = 8
	// Cards are scanned in runs of at most cardRun, and no further ahead of the
	// copying than cardBacklog packets.
	cardRun     = 16
	cardBacklog = 256
	cardsAhead  = 4
)

// scavenge is the state that the copiers of one young collection share.
type scavenge struct {
	condemned        mem.Region
	tenuringAge      uint8
	reportsPromotion bool // to an evacuation

	mu           invariant.Mutex[invariant.Collector] // guards what follows, the free list, and the spaces' tops
	cardsScanned bool
	resident     byAge
}

// scavenge is a young collection. It returns how many bytes it has promoted.
func (h *Heap) scavenge(p *pause) (promoted int) {
	h.favorHotFields()
	for len(h.copiers) < h.workers {
		h.copiers = append(h.copiers, newCopier(h))
	}
	shared := h.newScavenge(p)
	for _, c := range h.copiers {
		c.begin(shared)
	}
	restorePinned := forwardToThemselves(within(p.pins, h.youngStart, shared.condemned.End()))
	first, pool := h.copiers[0], newWorkPool(h.copiers, copySoloRounds)
	first.scanDirtyCards()
	first.drain()
	h.visitYoungRoots(first.visitRoot)
	pool.finish(first)
	for _, c := range h.copiers[1:] {
		first.found.takeAll(&c.found)
	}
	h.processReferences(first, &first.found)
	h.space.Weak.VisitRecent(func(slot *layout.NarrowRef) { *slot = first.survivor(*slot) })
	restorePinned()
	h.settleRoots()

	var survived byAge
	for _, c := range h.copiers {
		promoted += c.end(&survived)
	}
	h.addOccupied(promoted)
	h.tenuring.adapt(survived, shared.resident, h.to.committed())
	if shared.condemned.Contains(h.to.start) {
		h.emptyNursery(p.pins, h.from, h.to)
	} else {
		h.emptyNursery(p.pins, h.from)
	}
	h.from, h.to = h.to, h.from
	return promoted
}

func (h *Heap) newScavenge(p *pause) *scavenge {
	s := &scavenge{tenuringAge: h.tenuring.age, reportsPromotion: h.evacuation() != nil}
	start, end := min(h.from.start, h.eden.start), max(h.from.top, h.eden.top)
	if h.to.used() > 0 { // arrays were pinned there, so it is condemned too
		start, end, p.tenureAll = min(start, h.to.start), max(end, h.to.top), true
	}
	if s.condemned = (mem.Region{Start: start, Size: int(end - start)}); p.tenureAll {
		s.tenuringAge = 0
	}
	return s
}

// scanDirtyCards takes the references from the old space as roots. It cleans
// each card; copying dirties again those that still lead to the nursery.
func (c *copier) scanDirtyCards() {
	h := c.heap
	end, walker := h.old.top, h.oldWalker()
	for run := range h.cleanDirtyCards {
		c.scanOld(walker, run.Start, min(run.End(), end))
		if c.pool.backlog.Load() > cardBacklog {
			if !c.pool.parallel && h.old.top == end { // a promoted object must not share a card that is yet to be cleaned
				h.old.setTop(mem.AlignUp(end, cardSize))
				h.tables.fill(end, h.old.top)
			}
			for c.drain(); c.pool.backlog.Load() > cardBacklog/2 && c.takePacket(); {
				c.drain()
			}
		}
	}
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	c.shared.cardsScanned = true
}

// cleanDirtyCards yields the runs of dirty cards that there are at first, and cleans them. They are
// far apart and seldom in the cache, so each is prefetched some runs before its turn.
func (h *Heap) cleanDirtyCards(yield func(mem.Region) bool) {
	cards := model.CardAt(h.base, h.old.start).Bytes((h.old.used() + cardSize - 1) / cardSize)
	var ahead [cardsAhead]mem.Region
	for next, n, idle := 0, 0, 0; idle < len(ahead); n = (n + 1) % len(ahead) {
		if ahead[n].Size > 0 && !yield(ahead[n]) {
			return
		}
		skipped := bytes.IndexByte(cards[next:], layout.CardDirty)
		if skipped < 0 {
			ahead[n], next, idle = mem.Region{}, len(cards), idle+1
			continue
		}
		first := next + skipped
		for next = first; next < min(len(cards), first+cardRun) && cards[next] == layout.CardDirty; next++ {
			cards[next] = 0
		}
		start := h.old.start + mem.Addr(first)*cardSize
		ahead[n] = mem.Region{Start: start, Size: (next - first) * cardSize}
		entry := mem.Of(h.tables.start(narrow(start)))
		prefetch(entry, entry)
		prefetch(start-1, start+cardSize) // the first object may begin a little earlier
	}
}

// scanOld scans the slots on a run of cards.
func (c *copier) scanOld(walker *oldWalker, start, end mem.Addr) {
	c.heap.noteChange(start, end)
	for object := walker.first(start, end); object < end; {
		metadata := metadataOf(c.base, object)
		if metadata.Shape != layout.ShapePrimitiveArray {
			c.scanWithin(object, metadata, start, end)
		}
		object = walker.next(object+sizeOf(object, metadata), end)
	}
}
