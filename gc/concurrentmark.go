package gc

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Concurrent marking finds the live objects of the old space by incremental update. The program can hide
// an object from the marker in one way: by storing it somewhere that the marker has already been, and then
// removing it from where the marker has yet to go. So every place that is stored to is visited again.
//
//	A is marked and scanned   A        B -> C
//	the program moves C       A -> C   B        the store dirties A's card
//	B is scanned                                C is not found
//	a young collection                          cleans the card, and queues it for the marker
//	A is scanned again                          C is marked
//
// Roots that change are reported in the same way (youngroots.go). The marker never follows a reference into
// the nursery, so young collections do not disturb it. A promoted object starts unmarked. Whatever referred
// to it was a young object, a recent root or a dirty card, so it will be found if it still lives.
//
// Marking could chase the program for ever, so it ends in a pause (remark.go). To keep that short, all that
// can be done beforehand is. Each time that the marker runs out of work, it goes on to the next of these:
//
//  1. Take the roots of the unloadable classes that have turned out to be needed, until there are no more.
//  2. Preclean: drop the references and weak handles whose objects have been marked after all.
//  3. Ask for the pause.

const (
	// A job deals with up to jobSize roots, references or loaders, or jobCards cards. It counts as marking jobCost objects.
	jobSize  = 1024
	jobCards = 64
	jobCost  = markBatch / 2
)

// concurrentMark is the first phase of a cycle.
type concurrentMark struct {
	heap   *Heap
	number int64 // for the notes on threads, so never 0
	soft   softPolicy
	pool   *workPool
	marked atomic.Int64 // bytes
	ready  atomic.Bool  // for the Remark pause

	// These belong to a pause, or to the handshake of the first worker.
	roots  []task
	cards  []layout.NarrowRef
	budget time.Duration // of the next Remark pause

	// mu guards what follows while the world runs.
	mu          invariant.Mutex[invariant.Marking]
	jobs        []func(*marker)
	spare       []*marker
	busy        int // markers that are in a step
	found       discovered
	chunks      []model.Ref
	weakHandles []model.Handle      // those whose objects may be dead
	undecided   []*model.LoaderData // that which is not known to be needed

	checkClasses, precleaned, hasWeakHandles bool
}

func newConcurrentMark(h *Heap, number int64) *concurrentMark {
	k := &concurrentMark{
		heap: h, number: number, soft: h.softPolicy(false), pool: &workPool{parallel: true},
		budget: h.sizing.remarkBudget(), checkClasses: true,
	}
	k.jobs = append(k.jobs, k.listRoots)
	if h.Code != nil {
		h.Code.Begin()
	}
	return k
}

func (k *concurrentMark) isLive(ref layout.NarrowRef) bool {
	return k.heap.isYoung(ref) || k.heap.tables.isMarked(ref)
}

// addRoot reports a root from a pause or a handshake. queueRoots must follow.
func (k *concurrentMark) addRoot(root *layout.NarrowRef) {
	if *root != 0 && !k.isLive(*root) {
		k.roots = append(k.roots, task(*root))
	}
}

// addCards reports, from a pause, some memory that has been stored to. queueRoots must follow.
func (k *concurrentMark) addCards(start, end mem.Addr) {
	tables := &k.heap.tables
	for at := start &^ (cardSize - 1); at < end; at += cardSize {
		card := narrow(at)
		if queued := tables.queued(card); *tables.marksAt(card).U64() != 0 && *queued == 0 {
			*queued, k.cards = 1, append(k.cards, card)
		}
	}
}

// queueRoots hands the markers what has been reported.
func (k *concurrentMark) queueRoots() {
	for roots := range slices.Chunk(k.roots, jobSize) {
		k.pool.put(roots)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	addJobs(k, k.cards, jobCards, (*marker).rescan)
	k.roots, k.cards = k.roots[:0], nil
}

// addJobs cuts a list into jobs. The caller holds k.mu.
func addJobs[T any](k *concurrentMark, list []T, size int, do func(*marker, []T)) {
	for some := range slices.Chunk(list, size) {
		k.jobs = append(k.jobs, func(m *marker) { do(m, some) })
	}
}

// rescan scans the marked objects on some cards.
func (m *marker) rescan(cards []layout.NarrowRef) {
	walker := m.heap.markedWalker()
	for _, card := range cards {
		*m.tables.queued(card) = 0
		start := widen(m.base, card)
		for object := range walker.objects(start, start+cardSize) {
			m.scanWithin(object, metadataOf(m.base, object), start, start+cardSize)
		}
	}
}

// scanThreads marks from each thread's stack in a handshake, unless a young collection has done so.
// The Remark pause sees to any that are left.
func (k *concurrentMark) scanThreads(t *thread.Thread) {
	h := k.heap
	for _, target := range slices.Collect(h.threads.All()) {
		t.Handshake(target, "mark roots", func(target *thread.Thread) {
			if h.marking() == k && !target.SendsHandshake() { // or else another thread may be giving it handles
				h.scanThread(target, func(*layout.NarrowRef) {})
				k.queueRoots()
			}
		})
		if t.Poll(); h.marking() != k {
			return
		}
	}
}

// listRoots is the first job. Roots that are made after it are recent, and so are reported.
func (k *concurrentMark) listRoots(*marker) {
	h := k.heap
	all, monitors := h.space.AllLoaderData(), h.threads.AppendSettledMonitors(nil)
	globals := slices.Collect(h.space.Globals.All().Chunks(jobSize))
	k.mu.Lock()
	defer k.mu.Unlock()
	addJobs(k, all, jobSize, k.decideClasses)
	addJobs(k, monitors, 1, (*marker).visitBatches)
	addJobs(k, globals, 1, func(m *marker, some []model.Handles) {
		for handle := range some[0].Each {
			m.visit(handle.Get().Narrow())
		}
	})
}

func (k *concurrentMark) decideClasses(_ *marker, some []*model.LoaderData) {
	undecided, roots := neededRoots(some, k.isLive)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.undecided = append(k.undecided, undecided...)
	k.checkClasses = k.checkClasses || len(roots) > 0
	addJobs(k, roots, jobCards/8, (*marker).visitBatches)
}

// step marks a batch of objects, and reports whether there was anything to do. Several threads may call it at once.
func (k *concurrentMark) step() (worked bool) {
	m := k.takeMarker()
	if m == nil {
		return false
	}
	for m.batch = markBatch; m.batch > 0; worked = true {
		if !m.takePacket() {
			job := k.nextJob(m)
			if job == nil {
				break
			}
			job(m)
			m.batch -= jobCost
		}
		m.drain()
	}
	m.flush()
	k.marked.Add(int64(m.marked))
	m.marked = 0
	k.mu.Lock()
	defer k.mu.Unlock()
	k.gather(m)
	k.spare, k.busy = append(k.spare, m), k.busy-1
	return worked
}

// takeMarker returns nil if there are enough at work.
func (k *concurrentMark) takeMarker() (m *marker) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.busy == maxWorkers {
		return nil
	}
	k.busy++
	if last := len(k.spare) - 1; last >= 0 {
		m, k.spare = k.spare[last], k.spare[:last]
		return m
	}
	m = newMarker(k.heap, narrow(k.heap.youngStart))
	m.soft, m.pool, m.bounded = k.soft, k.pool, true
	return m
}

func (k *concurrentMark) gather(m *marker) {
	k.found.takeAll(&m.found)
	k.chunks, m.chunks = append(k.chunks, m.chunks...), m.chunks[:0]
}

// nextJob is for a marker that has no tasks. It returns nil if there is no job at present.
func (k *concurrentMark) nextJob(m *marker) func(*marker) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for len(k.jobs) == 0 {
		switch {
		case k.busy > 1 || k.pool.backlog.Load() > 0:
			return nil
		case k.checkClasses:
			addJobs(k, k.undecided, jobSize, k.decideClasses)
			k.undecided, k.checkClasses = nil, false
		case !k.precleaned:
			k.gather(m)
			k.preclean()
		default:
			k.ready.Store(true)
			return nil
		}
	}
	job := k.jobs[0]
	k.jobs[0], k.jobs = nil, k.jobs[1:]
	return job
}

func (k *concurrentMark) preclean() {
	h := k.heap
	recheck := func(m *marker, references []model.Ref) {
		for _, reference := range references {
			m.scanReferent(mem.Addr(reference), reference.ClassMetadata())
		}
	}
	for _, references := range [...][]model.Ref{k.found.weak, k.found.final, k.found.phantom} {
		addJobs(k, references, jobSize, recheck)
	}
	addJobs(k, k.weakHandles, jobSize, func(_ *marker, handles []model.Handle) { k.keepUnmarked(handles) })
	if !k.hasWeakHandles {
		addJobs(k, slices.Collect(h.space.Weak.All().Chunks(jobSize)), 1, func(_ *marker, some []model.Handles) {
			k.keepUnmarked(slices.Collect(some[0].Each))
		})
	}
	k.found, k.weakHandles, k.precleaned, k.hasWeakHandles = discovered{}, nil, true, true
}

func (k *concurrentMark) keepUnmarked(handles []model.Handle) {
	handles = slices.DeleteFunc(handles, func(handle model.Handle) bool { return !k.holdsDead(handle) })
	k.mu.Lock()
	defer k.mu.Unlock()
	k.weakHandles = append(k.weakHandles, handles...)
}

func (k *concurrentMark) holdsDead(handle model.Handle) bool {
	object := handle.Get()
	return object != model.Null && !k.isLive(object.Narrow())
}
