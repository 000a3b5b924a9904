package gc

import (
	"math"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Copiers and markers trace depth first, from a small stack that spills into a pool.
// The thread that stopped the world starts alone. Only when a trace turns out to
// be long does it start other workers, which take their tasks from the pool.
// So a short pause pays neither for waking them nor for atomic instructions.

const (
	maxWorkers = 16
	stackSize  = 2048
	// smallObject is the largest size that the workers' inner loops deal with,
	// and stackMargin is room for the slots of such an object.
	smallObject = 1024
	stackMargin = smallObject / refSize
	// sliceLength is how many elements of a long array are scanned at a time.
	sliceLength = 256
	// An object more than nearWords from the one that refers to it is unlikely to be in
	// the processor's cache. Its task waits until there are farGroup of them to fetch.
	nearWords = 1024
	farGroup  = 16
	// idleSpins is how long a worker watches the pool before it sleeps.
	idleSpins = 2000
)

// task is a unit of tracing. For a copier it is the address of a slot, and for a marker a
// reference. A negative task is an array of references, with the index at which to continue.
type task int64

func arrayTask(array mem.Addr, index int32) task {
	return math.MinInt64 | task(index)<<32 | task(narrow(array))
}

// workStack is one worker's tasks.
type workStack struct {
	pool     *workPool
	n        uint
	farCount uint
	touched  uint32 // keeps the compiler from dropping reads
	tasks    [stackSize]task
	far      [2 * stackMargin]task
}

// touch starts to bring an object into the cache. Go cannot inline a prefetch instruction,
// but the misses of several reads in a row overlap just as well.
func (s *workStack) touch(object mem.Addr) { s.touched += *object.U32() }

// follow queues the task for a child of parent, and returns the new height n of the stack, which must
// have room. A child that is far from its parent is set aside, to be prefetched with others.
func (s *workStack) follow(n uint, t task, parent, child layout.NarrowRef) uint {
	if child-parent+nearWords < 2*nearWords {
		s.tasks[n%stackSize] = t
		return n + 1
	}
	s.far[s.farCount%uint(len(s.far))] = t
	s.farCount++
	return n
}

// takeFar returns the far tasks, for the caller to touch and push.
func (s *workStack) takeFar() []task {
	far := s.far[:s.farCount]
	s.farCount = 0
	return far
}

// canContinue reports whether an inner loop may go on with a stack of n tasks.
func (s *workStack) canContinue(n uint) bool {
	return n-1 < stackSize-stackMargin && s.farCount < farGroup
}

func (s *workStack) push(t task) {
	if s.n == stackSize {
		s.spill()
	}
	s.tasks[s.n] = t
	s.n++
}

func (s *workStack) pop() task {
	s.n--
	return s.tasks[s.n]
}

// spill moves the older half of the tasks, which lead to the most work, to the pool.
func (s *workStack) spill() {
	half := s.n / 2
	s.pool.put(s.tasks[:half])
	s.n = uint(copy(s.tasks[:], s.tasks[half:s.n]))
}

// flush moves all the tasks to the pool, in two parts if no other worker would find any.
func (s *workStack) flush() {
	for _, t := range s.takeFar() {
		s.push(t)
	}
	if s.n > 1 && s.pool.backlog.Load() == 0 {
		s.spill()
	}
	if s.n > 0 {
		s.pool.put(s.tasks[:s.n])
		s.n = 0
	}
}

// takePacket fills an empty stack from the pool, without waiting, and reports whether it could.
func (s *workStack) takePacket() bool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.pool.moveTo(s)
}

// share is called now and then, with no object half done, to keep other workers busy.
func (s *workStack) share() {
	if s.n > 1 && s.pool.wantsWork() {
		s.spill()
	}
}

// nextSlice returns the slots to scan for an array task, and pushes the rest.
func (s *workStack) nextSlice(base mem.Addr, t task) (start, end mem.Addr) {
	array, index := model.Ref(widen(base, layout.NarrowRef(t))), int32(t>>32)&math.MaxInt32
	limit := array.Len()
	if limit-index > sliceLength {
		limit = index + sliceLength
		s.push(arrayTask(mem.Addr(array), limit))
	}
	return array.ElementAt(index, layout.Ref.Shift()), array.ElementAt(limit, layout.Ref.Shift())
}

// worker is a copier or a marker.
type worker interface {
	stack() *workStack
	// drain does the tasks on the stack, and those that they lead to.
	drain()
}

func (s *workStack) stack() *workStack { return s }

// workPool is the tasks of one trace that no worker holds.
type workPool struct {
	// parallel is set, by the first worker, before there is a second.
	parallel   bool
	helpers    []worker // not yet started
	soloRounds int      // calls of wantsWork until they are

	mu      invariant.Mutex[invariant.Collector]
	tasks   []task
	packets []int // where each starts in tasks
	busy    int   // workers that hold tasks
	done    bool

	backlog atomic.Int32  // len(packets)
	waiting atomic.Int32  // workers with nothing to do
	changes atomic.Uint32 // what they watch
}

// newWorkPool gives the workers a pool. The caller runs the first of them.
func newWorkPool[W worker](workers []W, soloRounds int) *workPool {
	p := &workPool{busy: 1, soloRounds: soloRounds}
	for i, w := range workers {
		w.stack().pool = p
		if i > 0 {
			p.helpers = append(p.helpers, w)
		}
	}
	return p
}

func (p *workPool) wantsWork() bool {
	if p.parallel {
		return p.waiting.Load() > p.backlog.Load()
	}
	if p.soloRounds--; p.soloRounds > 0 || len(p.helpers) == 0 {
		return false
	}
	p.parallel = true
	for _, w := range p.helpers {
		go p.help(w)
	}
	return true
}

// help runs an extra worker. The collection does not wait for one that starts too late to get a task.
func (p *workPool) help(w worker) {
	for wasBusy := false; p.take(w.stack(), wasBusy); wasBusy = true {
		w.drain()
	}
}

// finish returns once all tasks are done. The first worker calls it, and is alone
// afterwards: it may add tasks and call finish again.
func (p *workPool) finish(first worker) {
	for first.drain(); p.take(first.stack(), true); {
		first.drain()
	}
	first.stack().pool = &workPool{busy: 1}
}

// put copies a packet of tasks, which is no larger than a stack.
func (p *workPool) put(packet []task) {
	p.mu.Lock()
	p.packets, p.tasks = append(p.packets, len(p.tasks)), append(p.tasks, packet...)
	p.backlog.Add(1)
	p.mu.Unlock()
	p.wake(1)
}

// moveTo gives s the latest packet, if there is one. The caller holds p.mu.
func (p *workPool) moveTo(s *workStack) bool {
	last := len(p.packets) - 1
	if last < 0 {
		return false
	}
	s.n = uint(copy(s.tasks[:], p.tasks[p.packets[last]:]))
	p.packets, p.tasks = p.packets[:last], p.tasks[:p.packets[last]]
	p.backlog.Add(-1)
	return true
}

func (p *workPool) wake(n int) {
	p.changes.Add(1)
	if p.waiting.Load() > 0 {
		futex.Wake(&p.changes, n)
	}
}

// take waits for a packet, and gives it to s. It returns false when no worker has any tasks left.
func (p *workPool) take(s *workStack, wasBusy bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wasBusy {
		p.busy--
	}
	for !p.moveTo(s) {
		if p.done {
			return false
		}
		if p.busy == 0 {
			p.done = true
			p.wake(maxWorkers)
			return false
		}
		p.awaitChange()
	}
	p.busy++
	return true
}

func (p *workPool) awaitChange() {
	seen := p.changes.Load()
	p.waiting.Add(1)
	p.mu.Unlock()
	for i := 0; i < idleSpins && p.changes.Load() == seen; i++ {
		futex.Pause()
	}
	futex.Wait(&p.changes, seen, -1)
	p.mu.Lock()
	p.waiting.Add(-1)
}
