package gc

import (
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// The Remark pause ends concurrent marking. Its young collection has just reported every store and every
// changed root. What remains is to mark from those and from the survivors, and then to clear what is dead.
//
// Usually that is little. But a large structure may hang from one young object, or wait for a finalizer.
// So the pause has a budget of time. When that runs out the world goes on, and the workers take over what has
// been found. The budget doubles with each attempt, so marking ends however fast the program changes the heap.

// mostParked is how many parked virtual threads the pause will search for frames of compiled code.
const mostParked = 4096

// remarker is one attempt. It implements tracer.
type remarker struct {
	*concurrentMark
	deadline time.Time
	// The StackChunks that have yet to be searched are youngChunks, and chunks from searched on.
	youngChunks []model.Ref
	searched    int
}

func (c *cycle) remark() {
	h, k := c.heap, c.marking
	r := &remarker{concurrentMark: k}
	r.addLastRoots()
	r.deadline = time.Now().Add(k.budget)
	if !h.processReferences(r, &k.found) {
		k.budget *= 2
		k.checkClasses, k.precleaned = true, false
		k.ready.Store(false)
		return
	}
	for _, card := range k.cards { // those of the references that have just become pending, which are all marked
		*h.tables.queued(card) = 0
	}
	for _, handle := range k.weakHandles {
		if k.holdsDead(handle) {
			handle.Set(model.Null)
		}
	}
	h.space.Unload(k.undecided)
	if h.Code != nil {
		h.Code.Sweep(k.isLive)
	}
	h.sizing.noteLive(int(k.marked.Load()), h.occupied)
	h.occupied = h.sizing.live
	h.sizing.adaptHeadroom(time.Now())
	c.marking, c.sweep = nil, newSweep(c)
}

func (r *remarker) addLastRoots() {
	h := r.heap
	h.VisitRoots(model.RootUnblocked|model.RootPending, r.addRoot)
	for t := range h.threads.All() {
		if t.LastScan().MarkedIn != r.number {
			h.scanThread(t, func(*layout.NarrowRef) {})
		}
	}
	// A young Reference keeps its referent for this cycle, so that no list holds a young object.
	addSlot := func(slot mem.Addr) { r.addRoot(model.NarrowAt(slot)) }
	for object := range h.from.youngObjects(h.base) {
		metadata := metadataOf(h.base, object)
		if metadata.Flags&layout.ClassIsUnloadable != 0 {
			r.addRoot(&metadata.Mirror)
		}
		if metadata.Flags&layout.ClassIsStackChunk != 0 {
			r.youngChunks = append(r.youngChunks, model.Ref(object))
		}
		h.eachSlot(object, addSlot)
	}
}

func (r *remarker) survivor(ref layout.NarrowRef) layout.NarrowRef {
	if r.isLive(ref) {
		return ref
	}
	return 0
}

func (r *remarker) keepAlive(slot mem.Addr) { r.addRoot(model.NarrowAt(slot)) }

func (r *remarker) complete() bool {
	for again := true; again; again = r.searchParked() {
		r.queueRoots()
		for r.checkClasses = true; r.step(); {
			if time.Now().After(r.deadline) {
				return false
			}
		}
	}
	return true
}

// searchParked finds the roots that the compiled frames of parked virtual threads need, and reports whether there were any.
func (r *remarker) searchParked() bool {
	switch code := r.heap.Code; {
	case code == nil:
	case len(r.chunks) > mostParked:
		code.TraceAnyParked(r.isLive, r.addRoot)
	default:
		code.TraceParked(slices.Concat(r.youngChunks, r.chunks[r.searched:]), r.isLive, r.addRoot)
		r.youngChunks, r.searched = nil, len(r.chunks)
	}
	return len(r.roots) > 0
}
