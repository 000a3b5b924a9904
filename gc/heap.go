// Package gc allocates and collects the objects of one VM.
//
// The heap has two generations, in this order of address:
//
//	| old space ...     | survivor space | eden | survivor space |
//
// Threads allocate from buffers cut out of eden, and put large objects straight into the old space.
// There are three kinds of collection:
//
//   - A young collection (scavenge.go) stops the world, and copies what is live in eden and in one survivor space to
//     the other, or to the old space once it is old enough. It finds references from old objects through the card table.
//   - A cycle (cycle.go) marks and sweeps the old space while the program runs. Promotion then fills the holes.
//   - A full collection (mark.go, compact.go) stops the world, marks both generations, and slides all that is live to
//     the bottom of the old space. It is the last resort, and serves System.gc and class redefinition.
//
// The old space has addresses for the whole of -Xmx, and eden is never larger than what the other spaces leave
// of that. So no collection can run out of room halfway, and live data can fill nearly all of the heap.
//
// roots.go lists the roots, sizing.go and pacing.go have the policy, and pins.go explains arrays that C is using.
package gc

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Heap is the objects of one VM. A method that takes a thread is a safepoint, and
// runs on that thread's goroutine with VM access.
type Heap struct {
	// Collecting and Collected are published in each pause, and CycleEnded after Collected in a cycle's
	// last. Their listeners may not call the Heap. One that listens to Collecting may release roots.
	Collecting events.Topic[CollectionStart]
	Collected  events.Topic[Collection]
	CycleEnded events.Topic[Collection]
	// FullStarting and FullEnded are published around each full collection, by the thread that has stopped
	// the world. Their listeners may walk the objects and the roots, but the heap's lock is held.
	FullStarting, FullEnded events.Topic[*thread.Thread]
	// StartWorker runs some work on a new thread, which has VM access, and returns at once. It is set
	// before the first allocation. If it is nil or does nothing, allocating threads do all of a cycle's work.
	StartWorker func(work func(*thread.Thread))
	// Code, if not nil, is set before any method is compiled.
	Code CodeTracer
	// Sampling is set before the first allocation.
	Sampling Sampling

	space   *model.Space
	threads *thread.Group
	base    mem.Addr
	log     *logging.Log
	started time.Time

	// mu guards what follows. A collection holds it throughout; nobody holds it
	// across a safepoint.
	mu         invariant.Mutex[invariant.Heap]
	old, eden  heapSpace
	from, to   *heapSpace // the survivor spaces; between collections, to holds only pinned arrays
	youngStart mem.Addr
	free       freeList
	// occupied is the bytes of the old objects that are not known to be dead.
	occupied, lastPromoted int
	// cycle changes only in a pause, so VM access is enough to read it.
	cycle    *cycle
	sizing   sizing
	tenuring tenuring
	stats    Stats
	numbered int64 // pauses and cycles so far
	idle     idleWatch
	closed   bool
	// exhausted says that the last collection was a full one, and left no room.
	exhausted bool
	// fullDue says that the next collection must be a full one.
	fullDue bool

	tables            sideTables
	prefaulter        prefaulter
	workers           int
	concurrent        bool // there are cycles
	concurrentWorkers int
	hotFields         hotFieldPass
	copiers           []*copier
	markers           []*marker

	pending  pendingList
	interned internTable

	stressEvery int64
	allocations atomic.Int64 // counted only under stress
}

// Reserve returns the bytes that model.NewSpace must reserve for a heap.
func Reserve(o *options.Options) int64 { return int64(newGeometry(o).total()) }

// New returns an empty heap in the space of threads. The log may be nil.
func New(threads *thread.Group, o *options.Options, log *logging.Log) (*Heap, error) {
	space, g := threads.Space, newGeometry(o)
	if space.Heap.Size < g.total() {
		return nil, fmt.Errorf("the heap needs %d bytes of addresses, and has %d", g.total(), space.Heap.Size)
	}
	h := &Heap{
		space: space, threads: threads, base: space.Base, log: log, started: time.Now(),
		sizing: newSizing(o, g), tenuring: newTenuring(), interned: newInternTable(),
		workers: min(max(cmp.Or(o.GC.ParallelThreads, o.Processors), 1), maxWorkers), stressEvery: int64(o.GCStress),
	}
	switch o.GC.Collector {
	case options.SerialCollector:
		h.workers = 1
	case options.ConcurrentCollector:
		h.concurrent, h.concurrentWorkers = true, min(cmp.Or(o.GC.ConcurrentThreads, (h.workers+3)/4), maxWorkers)
	case options.ParallelCollector:
	}
	h.free.tables = &h.tables
	if err := h.tables.open(space.Heap); err != nil {
		return nil, fmt.Errorf("could not map the collector's tables: %w", err)
	}
	h.old = newHeapSpace(space.Heap.Start, g.old, &h.tables)
	h.youngStart = h.old.reserved.End()
	from := newHeapSpace(h.youngStart, g.survivor, &h.tables)
	h.eden = newHeapSpace(from.reserved.End(), g.eden, &h.tables)
	to := newHeapSpace(h.eden.reserved.End(), g.survivor, &h.tables)
	h.from, h.to = &from, &to
	h.sizing.lastYoung, h.sizing.lastFull, h.sizing.pace.since = h.started, h.started, h.started
	h.applySizes()
	rootSlots := mem.Region{Start: to.reserved.End(), Size: mem.PageSize}
	if rootSlots.Commit() != nil || h.eden.committed() == 0 || !h.old.commitTo(h.old.start+mem.Addr(o.InitialHeap)) {
		return nil, errors.Join(errors.New("could not reserve enough space for the object heap"), h.tables.region.Unmap())
	}
	return h, nil
}

// Close frees what the heap holds outside its space, and must come before the
// space is closed. No thread may use the heap any more.
func (h *Heap) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return errors.New("the heap is already closed")
	}
	h.closed = true
	h.prefaulter.close()
	if h.idle.timer != nil {
		h.idle.timer.Stop()
	}
	return h.tables.region.Unmap()
}

// spaces returns them all, in order of address.
func (h *Heap) spaces() [4]*heapSpace {
	young := h.nursery()
	return [...]*heapSpace{&h.old, young[0], young[1], young[2]}
}

func (h *Heap) nursery() [3]*heapSpace {
	if h.from.start < h.eden.start {
		return [...]*heapSpace{h.from, &h.eden, h.to}
	}
	return [...]*heapSpace{h.to, &h.eden, h.from}
}

func (h *Heap) used() int { return h.occupied + h.from.used() + h.eden.used() }

// footprint is how much of -Xmx the old space takes. Its holes count, since not every object can use them.
func (h *Heap) footprint() int { return h.old.used() - h.free.spanBytes }

func (h *Heap) addOccupied(bytes int) {
	h.occupied += bytes
	h.sizing.pace.added += bytes
}
