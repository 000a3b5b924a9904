package gc

import (
	"math/bits"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A card is 64 words, so its mark bits are one word too.
const (
	cardSize     = 1 << layout.CardShift
	cardRefShift = layout.CardShift - layout.RefShift
	cardWords    = 1 << cardRefShift
)

// sideTables hold what the collector knows of each card. Each field is the
// address of the entry for card 0, so that a reference finds its own by a shift.
type sideTables struct {
	region mem.Region
	// marks has a bit for each word of each live object, during a cycle or a full collection.
	marks mem.Addr
	// targets has the reference to which a full collection moves a card's first live word.
	targets mem.Addr
	// starts has the object or filler that covers the first word of an old card. It has null
	// for a filler's cards but the last, so that a long one can shrink without an update of each.
	starts mem.Addr
	// ages has how many collections the objects on a young card have survived.
	// For an old card it says whether that is queued for the concurrent marker.
	ages mem.Addr
}

// entrySizes is the bytes that a card has in all the tables together.
const entrySizes = 8 + 4 + 4 + 1

func (t *sideTables) open(heap mem.Region) (err error) {
	first := mem.Addr(narrow(heap.Start) >> cardRefShift)
	cards := mem.AlignUp(mem.Addr(heap.Size/cardSize), mem.PageSize)
	// A scan may read an entry beyond its space's last. That is allowed, and commits nothing.
	if t.region, err = mem.MapReadOnly(int(cards) * entrySizes); err != nil {
		return err
	}
	next := t.region.Start
	table := func(entrySize mem.Addr) mem.Addr {
		start := next
		next += cards * entrySize
		return start - first*entrySize
	}
	t.marks, t.targets, t.starts, t.ages = table(8), table(4), table(4), table(1)
	return nil
}

// spaceTables is the parts of the tables that describe one space.
type spaceTables [4]struct {
	mem.Reservation
	entrySize int
}

func (t *sideTables) partFor(space mem.Region) *spaceTables {
	var part spaceTables
	for i, table := range [...]mem.Addr{t.marks, t.targets, t.starts, t.ages} {
		size := [...]int{8, 4, 4, 1}[i]
		part[i].entrySize = size
		part[i].Region = mem.Region{Start: table + mem.Addr(narrow(space.Start)>>cardRefShift)*mem.Addr(size), Size: space.Size / cardSize * size}
	}
	return &part
}

// commitTo commits the entries for the first bytes of the space.
func (s *spaceTables) commitTo(bytes int) bool {
	for i := range s {
		if table := &s[i]; table.CommitTo(table.Start+mem.Addr(bytes/cardSize*table.entrySize), mem.PageSize) != nil {
			return false
		}
	}
	return true
}

func (t *sideTables) marksAt(ref layout.NarrowRef) mem.Addr {
	return t.marks + mem.Addr(ref>>cardRefShift)*8
}

func (t *sideTables) targetAt(ref layout.NarrowRef) mem.Addr {
	return t.targets + mem.Addr(ref>>cardRefShift)*4
}

func (t *sideTables) start(ref layout.NarrowRef) *layout.NarrowRef {
	return model.NarrowAt(t.starts + mem.Addr(ref>>cardRefShift)*4)
}

func (t *sideTables) age(ref layout.NarrowRef) *uint8 {
	return (t.ages + mem.Addr(ref>>cardRefShift)).U8()
}

func (t *sideTables) queued(ref layout.NarrowRef) *uint8 { return t.age(ref) }

// fill makes a filler in the old space.
func (t *sideTables) fill(start, end mem.Addr) {
	if start == end {
		return
	}
	if first, last := mem.AlignUp(start, cardSize), (end-1)&^(cardSize-1); first < last {
		clear(mem.Of(t.start(narrow(first))).Bytes(int(last-first) / cardSize * refSize))
	}
	t.resizeGap(start, end)
}

// resizeGap is fill for memory whose cards, but for the last, have no starts.
func (t *sideTables) resizeGap(start, end mem.Addr) {
	markGap(start, end)
	if last := (end - 1) &^ (cardSize - 1); last >= start {
		*t.start(narrow(last)) = narrow(start)
	}
}

// forgetGapEnd comes before the filler that ends at an address is joined to the next.
func (t *sideTables) forgetGapEnd(start, end mem.Addr) {
	if last := (end - 1) &^ (cardSize - 1); last >= start {
		*t.start(narrow(last)) = 0
	}
}

// noteStart records an old object with each card that begins in it.
func (t *sideTables) noteStart(object, end mem.Addr) {
	for card := (object + cardSize - 1) &^ (cardSize - 1); card < end; card += cardSize {
		*t.start(narrow(card)) = narrow(object)
	}
}

func (t *sideTables) setAge(start, end mem.Addr, age uint8) {
	for ; start < end; start += cardSize {
		*t.age(narrow(start)) = age
	}
}

func (t *sideTables) isMarked(ref layout.NarrowRef) bool {
	return *t.marksAt(ref).U64()>>(ref%cardWords)&1 != 0
}

// nextMark returns the first word from at whose mark is as wanted, or else end.
func (t *sideTables) nextMark(at, end mem.Addr, marked bool) mem.Addr {
	var flip uint64
	if !marked {
		flip = ^flip
	}
	for ; at < end; at = at&^(cardSize-1) + cardSize {
		if found := (*t.marksAt(narrow(at)).U64() ^ flip) >> (narrow(at) % cardWords); found != 0 {
			return min(at+mem.Addr(bits.TrailingZeros64(found))*wordSize, end)
		}
	}
	return end
}

func (t *sideTables) clearMarks(a *heapSpace) {
	first := t.marksAt(narrow(a.start))
	clear(first.Bytes(int(t.marksAt(narrow(a.top+cardSize-1)) - first)))
}

func (t *sideTables) clearQueued(a *heapSpace) {
	clear(mem.Of(t.queued(narrow(a.start))).Bytes((a.used() + cardSize - 1) / cardSize))
}

// markedBytes counts the marks of the cards from start to end.
func (t *sideTables) markedBytes(start, end mem.Addr) (bytes int) {
	for _, marks := range mem.Slice[uint64](t.marksAt(narrow(start)), int(end-start+cardSize-1)/cardSize) {
		bytes += bits.OnesCount64(marks) * wordSize
	}
	return bytes
}

// releaseMarks clears the marks from the start of a region to end, and perhaps beyond, and frees their memory.
func (t *sideTables) releaseMarks(start, end mem.Addr) {
	first := t.marksAt(narrow(start))
	zeroPages(mem.Region{Start: first, Size: int(t.marksAt(narrow(end+cardSize-1)) - first)})
}

// releaseMarksAndTargets frees the memory of the tables that are empty between collections of the old space.
func (t *sideTables) releaseMarksAndTargets() {
	_ = mem.Region{Start: t.region.Start, Size: t.region.Size / entrySizes * (8 + 4)}.Discard() // locked pages stay
}
