package gc

import (
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

const (
	hugePage = 2 << 20
	// smallPaged is how much of each space keeps to small pages. A short program
	// stays within it, and pays for no more memory than it uses.
	smallPaged = 2 * hugePage
	// headroom is what the heap leaves of a limit on committed memory. Go's runtime dies when it is
	// refused memory, and the VM needs some to collect, to throw OutOfMemoryError and to go on.
	headroom = 64 << 20
)

// heapSpace is eden, a survivor space or the old space. It fills from the bottom, and takes memory
// from the system only as its pages are touched.
type heapSpace struct {
	reserved mem.Reservation
	tables   *spaceTables
	// Objects lie from start to top, and may be added up to end.
	start, top, end mem.Addr
	usable          mem.Addr // the end of what is committed
	// touched is the highest that top has been. The memory above is all zeros.
	touched mem.Addr
	// prefaulted is how far pages have been mapped ahead of use.
	prefaulted mem.Addr
	// fromFile is the end of the pages that have been mapped from a snapshot.
	fromFile mem.Addr
	// obstacles are the pinned arrays that a collection has left above top, in order of address.
	obstacles []mem.Region
}

func newHeapSpace(start mem.Addr, size int, tables *sideTables) heapSpace {
	mem.Region{Start: start + smallPaged, Size: size - smallPaged}.AdviseHugePages()
	region := mem.Region{Start: start, Size: size}
	return heapSpace{reserved: mem.Reservation{Region: region, Headroom: headroom}, tables: tables.partFor(region), start: start, top: start, end: start, touched: start}
}

// commitTo makes the space and its tables usable up to an address, and reports whether the system has allowed that.
func (a *heapSpace) commitTo(end mem.Addr) bool {
	end = min(end+wordSize, a.reserved.End()) // a copier may read the word after an object
	if end <= a.usable {
		return true
	}
	if a.reserved.CommitTo(end, 2*hugePage) != nil || !a.tables.commitTo(int(a.reserved.Committed()-a.reserved.Start)) {
		return false
	}
	a.usable = a.reserved.Committed()
	return true
}

func (a *heapSpace) used() int { return int(a.top - a.start) }

func (a *heapSpace) free() int { return int(a.end) - int(a.top) }

// limit is the end of the last object.
func (a *heapSpace) limit() mem.Addr {
	if n := len(a.obstacles); n > 0 {
		return a.obstacles[n-1].End()
	}
	return a.top
}

// committed is the bytes that the space uses, or may use before the next collection.
func (a *heapSpace) committed() int { return int(max(a.top, a.end) - a.start) }

// take returns size bytes, not cleared, or 0 if the space is too full.
func (a *heapSpace) take(size int) mem.Addr {
	for len(a.obstacles) > 0 && a.top+mem.Addr(size) > a.obstacles[0].Start && a.obstacles[0].End() < a.end {
		a.passObstacle()
	}
	if size > a.free() || len(a.obstacles) > 0 && a.top+mem.Addr(size) > a.obstacles[0].Start {
		return 0
	}
	return a.extend(size)
}

func (a *heapSpace) passObstacle() {
	markGap(a.top, a.obstacles[0].Start)
	a.top, a.obstacles = a.obstacles[0].End(), a.obstacles[1:]
}

// extend is take with no limit but the space's addresses.
func (a *heapSpace) extend(size int) mem.Addr {
	if size > int(a.reserved.End()-a.top) || !a.commitTo(a.top+mem.Addr(size)) {
		return 0
	}
	at := a.top
	a.setTop(at + mem.Addr(size))
	return at
}

func (a *heapSpace) setTop(top mem.Addr) { a.top, a.touched = top, max(a.touched, top) }

// releaseAbove gives the system back the free pages above keep. It splits no huge page.
func (a *heapSpace) releaseAbove(keep mem.Addr) {
	if keep = mem.AlignUp(max(keep, a.limit()), hugePage); keep < a.mapped() {
		a.release(mem.Region{Start: keep, Size: int(a.mapped() - keep)})
		a.touched, a.prefaulted = min(a.touched, keep), keep
	}
}

// release is zeroPages for a part of the space. Discarding a page of a snapshot would bring its objects back.
func (a *heapSpace) release(r mem.Region) {
	if r.Start >= a.fromFile {
		zeroPages(r)
	} else if r.Replace() != nil {
		clear(r.Start.Bytes(r.Size))
	}
}

func (a *heapSpace) mapped() mem.Addr { return max(a.touched, a.prefaulted) }

// unmappedBelow returns the whole huge pages below limit that nobody has touched,
// and records them as mapped: the caller must touch them.
func (a *heapSpace) unmappedBelow(limit mem.Addr) mem.Region {
	start, end := mem.AlignUp(a.mapped(), hugePage), min(limit, a.usable)&^(hugePage-1)
	if end <= start {
		return mem.Region{}
	}
	a.prefaulted = end
	return mem.Region{Start: start, Size: int(end - start)}
}

// zeroPages clears r, which starts a page, by giving it back to the system.
func zeroPages(r mem.Region) {
	if r.Size > 0 && r.Discard() != nil { // the pages may be locked
		clear(r.Start.Bytes(r.Size))
	}
}
