package gc

import (
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// promoter finds one worker room in the old space for the objects that it copies there. It fills
// holes first, then spans, and only then makes the space longer.
type promoter struct {
	heap   *Heap
	shared *scavenge
	buffer copyBuffer
	holes  holeSet

	bufferStart mem.Addr
	filled      []mem.Region // kept only while an evacuation needs to know
	bytes       int
}

func (p *promoter) allocate(size mem.Addr) mem.Addr {
	if size > p.buffer.end-p.buffer.top {
		p.retire()
		p.buffer = p.take(size)
		p.bufferStart = p.buffer.top
	}
	p.buffer.top += size
	return p.buffer.top - size
}

func (p *promoter) take(size mem.Addr) copyBuffer {
	h := p.heap
	fitsHole := size < minSpan
	if fitsHole {
		if hole := p.holes.take(size); hole.end != 0 {
			return hole
		}
	}
	p.shared.mu.Lock()
	defer p.shared.mu.Unlock()
	wanted := int(max(size, copyBufferSize))
	var start mem.Addr
	if p.shared.cardsScanned {
		if fitsHole && h.free.lend(&p.holes, size) {
			return p.holes.take(size)
		}
		start = h.free.takeSpan(wanted)
	}
	if start == 0 {
		start = h.old.extend(wanted)
	}
	if start == 0 {
		panic("BUG: the old space has no room for what the nursery holds")
	}
	return copyBuffer{start, start + mem.Addr(wanted)}
}

// retire gives up the rest of the buffer.
func (p *promoter) retire() {
	h, b := p.heap, p.buffer
	p.bytes += int(b.top - p.bufferStart)
	if p.shared.reportsPromotion && b.top > p.bufferStart {
		p.filled = append(p.filled, mem.Region{Start: p.bufferStart, Size: int(b.top - p.bufferStart)})
	}
	p.buffer, p.bufferStart = copyBuffer{}, 0
	if b.end-b.top >= maxBufferedCopy && p.lowerTop(b) {
		return
	}
	h.tables.fill(b.top, b.end)
	p.holes.add(b.top, b.end)
}

// lowerTop gives back the rest of a buffer if it is the last in the old space.
func (p *promoter) lowerTop(b copyBuffer) bool {
	p.shared.mu.Lock()
	defer p.shared.mu.Unlock()
	old := &p.heap.old
	isLast := b.end == old.top
	if isLast {
		old.top = b.top
	}
	return isLast
}

// end gives up all that p has borrowed, and returns how many bytes it has filled. No other worker runs.
func (p *promoter) end() (bytes int) {
	p.retire()
	p.heap.free.adopt(&p.holes)
	for _, r := range p.filled {
		p.heap.noteChange(r.Start, r.End())
	}
	bytes, p.bytes, p.filled = p.bytes, 0, p.filled[:0]
	return bytes
}
