package supervisor

import (
	"runtime/debug"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// The optimizer's workers.
//
// A worker is a goroutine that takes tasks from the backlog until it has none for it. The compiler actor is the first, and
// most programs never need another. While tasksPerWorker tasks wait for each worker, the backlog starts a helper, up to a limit.
//
// A chore runs alone: it frees what compilations in flight would keep, or it shows that all earlier tasks are done. So
// the workers that come to a chore leave, and the last one takes it. For example, with two workers and the tasks a, b, chore, c:
//
//	the actor    takes a    finds the chore, and leaves
//	a helper     takes b                                  takes the chore    takes c, and starts helpers if many wait
//
// No worker ever waits for another.

// tasksPerWorker is twice HotSpot's figure, since this optimizer gets through a short queue sooner.
const tasksPerWorker = 4

// compilerActor optimizes in the background. Unlike the other actors it has
// a goroutine of its own, since its work takes milliseconds.
type compilerActor struct {
	attach   func(work func(*thread.Thread))
	compiler *jit.Compiler
	backlog  *backlog
}

// optimize tells the compiler actor that there are tasks, and no worker.
type optimize struct{}

// backlog holds tasks outside the mailbox, so that one thread can run many. Making
// and ending a thread for each would be a tenth of the work of a JIT server's client.
type backlog struct {
	closed      func() bool
	startHelper func() // it must not block
	mostWorkers int
	arrivals    chan struct{}

	mu      sync.Mutex
	tasks   []jit.Task
	workers int  // those that have been asked for, and have not left
	inChore bool // the only worker has taken a chore, and has not come back
}

// add reports whether the caller must send optimize.
func (b *backlog) add(task jit.Task) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tasks = append(b.tasks, task)
	select {
	case b.arrivals <- struct{}{}:
	default:
	}
	if b.workers == 0 {
		b.workers++
		return true
	}
	b.addHelperIfDue()
	return false
}

func (b *backlog) addHelperIfDue() {
	if b.workers < b.mostWorkers && len(b.tasks) >= tasksPerWorker*b.workers && !b.inChore && !b.tasks[0].IsChore() && !b.closed() {
		b.workers++
		b.startHelper()
	}
}

func (b *backlog) Arrivals() <-chan struct{} { return b.arrivals }

func (b *backlog) Take() (task jit.Task, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ok = b.hasWork()
	if ok {
		task, b.tasks[0] = b.tasks[0], jit.Task{} // or the array would keep its class
		b.tasks = b.tasks[1:]
	}
	b.inChore = task.IsChore()
	b.addHelperIfDue()
	return task, ok
}

// hasWork reports whether a worker that asks can have a task.
func (b *backlog) hasWork() bool {
	return len(b.tasks) > 0 && !b.closed() && (b.workers == 1 || !b.tasks[0].IsChore())
}

// leave reports whether the calling worker is done. One that could get no thread leaves the tasks to the others, if there are any.
func (b *backlog) leave(threadless bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inChore = false
	if b.hasWork() && (!threadless || b.workers == 1) {
		return false
	}
	b.workers--
	return true
}

// StartCompiler spawns the compiler actor, and sends it compiler's tasks, for up to mostWorkers workers. attach
// must run work as a thread of the VM, on the calling goroutine, unless there can be no such thread.
func (s *System) StartCompiler(compiler *jit.Compiler, mostWorkers int, threads *thread.Group, attach func(work func(*thread.Thread))) {
	a := compilerActor{attach, compiler, &backlog{closed: threads.Closed, mostWorkers: mostWorkers, arrivals: make(chan struct{}, 1)}}
	a.backlog.startHelper = func() { go a.help(s.fail) }
	s.backlog = a.backlog
	request := spawnCompiler{a, make(chan *actor.PID, 1)}
	s.root.Send(s.supervisor, request)
	pid := <-request.reply
	compiler.UseQueue(func(task jit.Task) {
		if a.backlog.add(task) {
			s.root.Send(pid, optimize{})
		}
	})
}

// CompileQueue names the methods that wait for the optimizer, first to last.
func (s *System) CompileQueue() (names []string) {
	if b := s.backlog; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, task := range b.tasks {
			names = append(names, task.String())
		}
	}
	return names
}

func (a compilerActor) Receive(ctx actor.Context) {
	if _, ok := ctx.Message().(optimize); ok {
		a.work()
	}
}

// help ends the VM if it panics, as an actor does.
func (a compilerActor) help(fail func(reason any, stack []byte)) {
	defer func() {
		if reason := recover(); reason != nil {
			fail(reason, debug.Stack())
		}
	}()
	a.work()
}

// work is a thread of the VM only while there are tasks, so an idle compiler holds nothing.
func (a compilerActor) work() {
	for threadless := false; !a.backlog.leave(threadless); {
		if threadless {
			if task, ok := a.backlog.Take(); ok {
				task.Abandon()
			}
		}
		threadless = true
		a.attach(func(t *thread.Thread) {
			threadless = false
			a.compiler.Optimize(t, a.backlog)
		})
	}
}
