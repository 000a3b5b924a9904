package gc

import (
	"math"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// A marker traces from roots, and sets a bit for every word of each object that it reaches. This file also has
// the marking of a full collection, whose second half is in compact.go. A cycle's is in concurrentmark.go.
//
// Two kinds of root are conditional, so a marking alternates between tracing and looking for more of them. The roots
// of an unloadable class count once its loader is marked (see unload.go in package model). The roots of compiled
// code count only for frames that need them, and marking is what finds the frames of parked virtual threads.

const (
	// A marker offers to share its work after every markBatch objects, and the
	// first starts the others after markSoloRounds batches.
	markBatch      = 1024
	markSoloRounds = 16
)

// marker is a worker that marks. Its tasks are references to live objects.
type marker struct {
	heap   *Heap
	base   mem.Addr
	tables sideTables
	last   layout.NarrowRef // it leaves alone the objects above this
	soft   softPolicy
	batch  int // objects left until it offers to share
	// bounded makes drain return after a batch, with tasks left over.
	bounded bool

	marked int // bytes
	found  discovered
	chunks []model.Ref // the StackChunks that it has marked

	workStack
}

// newMarker returns one for the objects below end.
func newMarker(h *Heap, end layout.NarrowRef) *marker {
	return &marker{heap: h, base: h.base, tables: h.tables, last: end - 1}
}

// CodeTracer is the JIT's part in a marking, which does not start from the roots of compiled code.
// Its methods are called one at a time.
type CodeTracer interface {
	// Begin starts a marking, and forgets any that was abandoned.
	Begin()
	// TraceThread shows keep the roots that the compiled frames of a thread at rest need.
	TraceThread(t *thread.Thread, keep model.Visitor)
	// TraceParked does the same for the frames in live StackChunks. The world is stopped, as for those below.
	TraceParked(chunks []model.Ref, isMarked func(stored layout.NarrowRef) bool, keep model.Visitor)
	// TraceAnyParked shows keep the roots that a frame in any StackChunk might need.
	TraceAnyParked(isMarked func(stored layout.NarrowRef) bool, keep model.Visitor)
	// Sweep must leave no unmarked object in a root of compiled code.
	Sweep(isMarked func(stored layout.NarrowRef) bool)
}

// fullMark is the marking of a full collection. It implements tracer with its first marker.
type fullMark struct {
	*marker
	undecided []*model.LoaderData
}

// mark sets the mark bits of all that is live, and processes references.
func (h *Heap) mark(pins []mem.Region, clearSoft bool) {
	for len(h.markers) < h.workers {
		h.markers = append(h.markers, newMarker(h, math.MaxUint32))
	}
	soft := h.softPolicy(clearSoft)
	for _, m := range h.markers {
		m.soft, m.batch = soft, markBatch
	}
	first, pool := h.markers[0], newWorkPool(h.markers, markSoloRounds)
	h.VisitRoots(model.StrongRoots, first.visitRoot)
	for _, pin := range pins {
		first.visit(narrow(pin.Start))
	}
	if h.Code != nil {
		h.Code.Begin()
		for t := range h.threads.All() {
			h.Code.TraceThread(t, first.visitRoot)
		}
	}
	pool.finish(first)
	for _, m := range h.markers[1:] {
		first.found.takeAll(&m.found)
	}
	f := &fullMark{first, slices.DeleteFunc(h.space.AllLoaderData(), func(d *model.LoaderData) bool { return !d.Unloadable() })}
	h.processReferences(f, &first.found)
	h.VisitRoots(model.RootWeak, func(slot *layout.NarrowRef) { *slot = f.survivor(*slot) })
	h.space.Unload(f.undecided)
	if h.Code != nil {
		h.Code.Sweep(h.tables.isMarked)
	}
}

func (f *fullMark) survivor(ref layout.NarrowRef) layout.NarrowRef {
	if ref != 0 && f.tables.isMarked(ref) {
		return ref
	}
	return 0
}

func (f *fullMark) keepAlive(slot mem.Addr) { f.visit(*model.NarrowAt(slot)) }

func (f *fullMark) complete() bool {
	for again := true; again; {
		f.pool.finish(f.marker)
		var roots []model.RootBatch
		f.undecided, roots = neededRoots(f.undecided, f.tables.isMarked)
		f.visitBatches(roots)
		again = len(roots) > 0 || f.markParked()
	}
	return true
}

// markParked marks from the StackChunks that have been found since its last call. It reports whether there were any.
func (f *fullMark) markParked() (found bool) {
	for _, finder := range f.heap.markers {
		chunks := finder.chunks
		finder.chunks = nil
		if len(chunks) > 0 && f.heap.Code != nil {
			f.heap.Code.TraceParked(chunks, f.tables.isMarked, f.visitRoot)
			found = true
		}
	}
	return found
}

// neededRoots returns the roots of the loader data that is now known to be needed, and the rest of the data, in place.
func neededRoots(all []*model.LoaderData, isLive func(layout.NarrowRef) bool) (rest []*model.LoaderData, roots []model.RootBatch) {
	rest = slices.DeleteFunc(all, func(data *model.LoaderData) bool {
		needed := data.IsNeeded(isLive)
		if needed {
			roots = data.AppendRoots(roots)
		}
		return needed
	})
	return rest, roots
}

func (m *marker) visitRoot(root *layout.NarrowRef) { m.visit(*root) }

func (m *marker) visitBatches(batches []model.RootBatch) {
	for _, batch := range batches {
		batch(m.visitRoot)
	}
}

// covers reports whether a reference is not null, and is to an object that m marks.
func (m *marker) covers(ref layout.NarrowRef) bool { return ref-1 < m.last }

func (m *marker) visit(ref layout.NarrowRef) {
	if m.covers(ref) && !m.tables.isMarked(ref) {
		m.touch(widen(m.base, ref))
		m.push(task(ref))
	}
}

func (m *marker) drain() {
	for m.markSmallObjects(); m.n+m.farCount > 0; m.markSmallObjects() {
		switch {
		case m.n > stackSize-stackMargin:
			m.spill()
		case m.n == 0 || m.farCount >= farGroup:
			for _, t := range m.takeFar() {
				m.visit(layout.NarrowRef(t))
			}
		case m.batch <= 0 && m.bounded:
			return
		case m.batch <= 0:
			m.batch = markBatch
			m.share()
		case m.tasks[m.n-1] < 0:
			m.batch -= sliceLength / 8
			m.scanRun(m.nextSlice(m.base, m.pop()))
		default:
			m.batch--
			m.markObject(layout.NarrowRef(m.pop()))
		}
	}
}

// markSmallObjects is markObject for the common cases, as a loop that makes no
// calls. It stops at the first task that needs more.
func (m *marker) markSmallObjects() {
	n, base, batch := m.n, m.base, m.batch
	for ; m.canContinue(n) && batch > 0; batch-- {
		t := m.tasks[n-1]
		if t < 0 {
			break
		}
		ref := layout.NarrowRef(t)
		object := widen(base, ref)
		metadata := metadataOf(base, object)
		size := sizeOf(object, metadata)
		if metadata.Shape > layout.ShapeRefArray || size >= cardSize || metadata.Flags&(layout.ClassIsUnloadable|layout.ClassIsStackChunk) != 0 {
			break
		}
		n--
		at, shift := m.tables.marksAt(ref), ref%cardWords
		marks, mask := *at.U64(), uint64(1)<<(size/wordSize%cardWords)-1
		if marks>>shift&1 != 0 {
			continue
		}
		if !m.pool.parallel {
			*at.U64() = marks | mask<<shift
		} else if !at.Atomic64().CompareAndSwap(marks, marks|mask<<shift) {
			n++
			continue
		}
		m.marked += int(size)
		if rest := mask >> 1 >> (cardWords - 1 - shift); rest != 0 {
			(at + 8).Atomic64().Or(rest)
		}
		switch metadata.Shape {
		case layout.ShapeInstance:
			offsets := base + mem.Addr(metadata.RefOffsets)
			for i := mem.Addr(metadata.RefCount); i > 0; i-- {
				if child := *model.NarrowAt(object + mem.Addr(*(offsets + i*4 - 4).U32())); m.covers(child) {
					n = m.follow(n, task(child), ref, child)
				}
			}
		case layout.ShapeRefArray: // any padding is null
			for element := object + size - refSize; element >= object+layout.ArrayData; element -= refSize {
				if child := *model.NarrowAt(element); m.covers(child) {
					n = m.follow(n, task(child), ref, child)
				}
			}
		}
	}
	m.n, m.batch = n, batch
}

func (m *marker) markObject(ref layout.NarrowRef) {
	if first := uint64(1) << (ref % cardWords); m.tables.marksAt(ref).Atomic64().Or(first)&first != 0 {
		return
	}
	object := widen(m.base, ref)
	metadata := metadataOf(m.base, object)
	size := sizeOf(object, metadata)
	m.markWords(ref, ref+layout.NarrowRef(size/wordSize)-1)
	m.marked += int(size)
	if metadata.Flags&layout.ClassIsUnloadable != 0 {
		m.visit(metadata.Mirror)
	}
	if metadata.Flags&layout.ClassIsStackChunk != 0 {
		m.chunks = append(m.chunks, model.Ref(object))
	}
	if metadata.Shape == layout.ShapeRefArray {
		m.push(arrayTask(object, 0))
	} else {
		m.scanWithin(object, metadata, object, object+size)
	}
}

// scanWithin visits those of an object's slots that lie from start to end.
func (m *marker) scanWithin(object mem.Addr, metadata *layout.Class, start, end mem.Addr) {
	s := slotsOf(m.base, object, metadata)
	for _, offset := range s.fields {
		if slot := object.Plus(offset); slot-start < end-start {
			m.visit(*model.NarrowAt(slot))
		}
	}
	m.scanRun(max(s.run, start), min(s.runEnd, end))
	if isReference(metadata) && m.heap.referentSlot(object)-start < end-start {
		m.scanReferent(object, metadata)
	}
}

func (m *marker) scanReferent(object mem.Addr, metadata *layout.Class) {
	if referent := *model.NarrowAt(m.heap.referentSlot(object)); m.covers(referent) && !m.tables.isMarked(referent) {
		if metadata.Shape == layout.ShapeSoft && m.soft.keeps(object) || !m.heap.discover(&m.found, object, metadata.Shape) {
			m.push(task(referent))
		}
	}
}

// markWords marks from first to last. Only the cards at the ends hold other objects.
func (m *marker) markWords(first, last layout.NarrowRef) {
	const all = ^uint64(0)
	at, end := m.tables.marksAt(first), m.tables.marksAt(last)
	mask := all << (first % cardWords)
	if at < end {
		at.Atomic64().Or(mask)
		for at, mask = at+8, all; at < end; at += 8 {
			*at.U64() = all
		}
	}
	at.Atomic64().Or(mask & (all >> (cardWords - 1 - last%cardWords)))
}

func (m *marker) scanRun(start, end mem.Addr) {
	for ; end > start; end -= refSize {
		m.visit(*model.NarrowAt(end - refSize))
	}
}
