package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Marking is the first half of a full collection; compact.go is the second. It traces from model.StrongRoots,
// and sets a bit for every word of each object that it reaches.
//
// Two kinds of root are conditional, so markClasses alternates between tracing and looking for more of them. The roots
// of an unloadable class count once its loader is marked (see unload.go in package model). The roots of compiled
// code count only for frames that need them, and marking is what finds the frames of parked virtual threads.

const (
	// A marker offers to share its work after every markBatch objects, and the
	// first starts the others after markSoloRounds batches.
	markBatch      = 1024
	markSoloRounds = 16
)

// marker is a worker of a full collection. Its tasks are references to live objects.
type marker struct {
	heap     *Heap
	base     mem.Addr
	tables   sideTables
	soft     softPolicy
	batch    int // objects left until it offers to share
	found    discovered
	chunks   []model.Ref     // the StackChunks that it has marked
	liveness *model.Liveness // only the first marker has it

	workStack
}

// mark sets the mark bits of all that is live, and processes references.
func (h *Heap) mark(clearSoft bool) {
	for len(h.markers) < h.workers {
		h.markers = append(h.markers, &marker{heap: h, base: h.base, tables: h.tables})
	}
	soft := h.softPolicy(clearSoft)
	for _, m := range h.markers {
		m.soft, m.batch = soft, markBatch
	}
	first, pool := h.markers[0], newWorkPool(h.markers, markSoloRounds)
	h.VisitRoots(model.StrongRoots, first.visitRoot)
	if h.Code != nil {
		h.Code.TraceRunning(h.threads, first.visitRoot)
	}
	first.liveness = h.space.StartLiveness()
	pool.finish(first)
	first.markClasses()
	for _, m := range h.markers[1:] {
		first.found.takeAll(&m.found)
	}
	h.processReferences(first, &first.found)
	first.liveness.Unload()
	if h.Code != nil {
		h.Code.Sweep(h.tables.isMarked)
	}
}

func (m *marker) visitRoot(root *layout.NarrowRef) { m.visit(*root) }

// markClasses marks from the roots of the classes, and of the compiled frames, that have turned out to be needed.
func (m *marker) markClasses() {
	for m.liveness.Advance(m.tables.isMarked, m.visitRoot) || m.markParked() {
		m.pool.finish(m)
	}
}

func (m *marker) visit(ref layout.NarrowRef) {
	if ref != 0 && !m.tables.isMarked(ref) {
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
		case m.batch == 0:
			m.batch = markBatch
			m.share()
		case m.tasks[m.n-1] < 0:
			m.scanRun(m.nextSlice(m.base, m.pop()))
		default:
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
		if rest := mask >> 1 >> (cardWords - 1 - shift); rest != 0 {
			(at + 8).Atomic64().Or(rest)
		}
		switch metadata.Shape {
		case layout.ShapeInstance:
			offsets := base + mem.Addr(metadata.RefOffsets)
			for i := mem.Addr(metadata.RefCount); i > 0; i-- {
				if child := *model.NarrowAt(object + mem.Addr(*(offsets + i*4 - 4).U32())); child != 0 {
					n = m.follow(n, task(child), ref, child)
				}
			}
		case layout.ShapeRefArray: // any padding is null
			for element := object + size - refSize; element >= object+layout.ArrayData; element -= refSize {
				if child := *model.NarrowAt(element); child != 0 {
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
	m.markWords(ref, ref+layout.NarrowRef(sizeOf(object, metadata)/wordSize)-1)
	if metadata.Flags&layout.ClassIsUnloadable != 0 {
		m.visit(metadata.Mirror)
	}
	if metadata.Flags&layout.ClassIsStackChunk != 0 {
		m.chunks = append(m.chunks, model.Ref(object))
	}
	if metadata.Shape == layout.ShapeRefArray {
		m.push(arrayTask(object, 0))
		return
	}
	s := slotsOf(m.base, object, metadata)
	for _, offset := range s.fields {
		m.visit(*model.NarrowAt(object.Plus(offset)))
	}
	m.scanRun(s.run, s.runEnd)
	if !isReference(metadata) {
		return
	}
	if referent := *model.NarrowAt(m.heap.referentSlot(object)); referent != 0 && !m.tables.isMarked(referent) {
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
		if ref := *model.NarrowAt(end - refSize); ref != 0 {
			m.visit(ref)
		}
	}
}

func (m *marker) survivor(ref layout.NarrowRef) layout.NarrowRef {
	if ref != 0 && m.tables.isMarked(ref) {
		return ref
	}
	return 0
}

func (m *marker) keepAlive(slot mem.Addr) {
	m.visit(*model.NarrowAt(slot))
	m.pool.finish(m)
}

// CodeTracer is the JIT's part in a full collection, which does not mark from the roots of compiled code.
type CodeTracer interface {
	// TraceRunning shows keep the roots that the threads' compiled frames need.
	TraceRunning(threads *thread.Group, keep model.Visitor)
	// TraceParked does the same for the frames in live StackChunks. It is shown each chunk once.
	TraceParked(chunks []model.Ref, isMarked func(stored layout.NarrowRef) bool, keep model.Visitor)
	// Sweep must leave no unmarked object in a root of compiled code.
	Sweep(isMarked func(stored layout.NarrowRef) bool)
}

// markParked marks from the StackChunks that have been found since its last call. It reports whether there were any.
func (m *marker) markParked() (found bool) {
	for _, finder := range m.heap.markers {
		chunks := finder.chunks
		finder.chunks = nil
		if len(chunks) > 0 && m.heap.Code != nil {
			m.heap.Code.TraceParked(chunks, m.tables.isMarked, m.visitRoot)
			found = true
		}
	}
	return found
}
