package supervisor

import (
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// compilerActor optimizes in the background. Unlike the other actors it has
// a goroutine of its own, since its work takes milliseconds.
type compilerActor struct {
	attach   func(work func(*thread.Thread))
	compiler *jit.Compiler
	backlog  *backlog
}

// optimize tells the compiler actor that its backlog has ceased to be empty.
type optimize struct{}

// backlog holds tasks outside the mailbox, so that one thread can run many. Making
// and ending a thread for each would be a tenth of the work of a JIT server's client.
type backlog struct {
	closed   func() bool
	arrivals chan struct{}
	mu       sync.Mutex
	tasks    []jit.Task
}

func (b *backlog) add(task jit.Task) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tasks = append(b.tasks, task)
	select {
	case b.arrivals <- struct{}{}:
	default:
	}
	return len(b.tasks) == 1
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
	return task, ok
}

func (b *backlog) hasWork() bool { return len(b.tasks) > 0 && !b.closed() }

func (b *backlog) idle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.hasWork()
}

// StartCompiler spawns the compiler actor, and sends it compiler's tasks. attach must
// run work as a thread of the VM, on the calling goroutine, unless there can be no such thread.
func (s *System) StartCompiler(compiler *jit.Compiler, threads *thread.Group, attach func(work func(*thread.Thread))) {
	a := compilerActor{attach, compiler, &backlog{closed: threads.Closed, arrivals: make(chan struct{}, 1)}}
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

// Receive is a thread of the VM only while there are tasks, so an idle compiler holds nothing.
func (a compilerActor) Receive(ctx actor.Context) {
	if _, ok := ctx.Message().(optimize); !ok {
		return
	}
	for !a.backlog.idle() {
		started := false
		a.attach(func(t *thread.Thread) {
			started = true
			a.compiler.Optimize(t, a.backlog)
		})
		if started {
			continue
		}
		if task, ok := a.backlog.Take(); ok {
			task.Abandon()
		}
	}
}
