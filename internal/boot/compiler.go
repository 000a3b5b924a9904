package boot

import (
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// compilerActor optimizes in the background. Unlike the other actors it has
// a goroutine of its own, since its work takes milliseconds.
type compilerActor struct {
	vm       *machine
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
	if ok = b.hasWork(); ok {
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

func (m *machine) startCompiler(compiler *jit.Compiler) {
	a := compilerActor{m, compiler, &backlog{closed: m.Threads.Closed, arrivals: make(chan struct{}, 1)}}
	pid := m.post.root.SpawnPrefix(m.post.desks.props(a.Receive), "compiler")
	compiler.UseQueue(func(task jit.Task) {
		if a.backlog.add(task) {
			m.post.root.Send(pid, optimize{})
		}
	})
}

// Receive is a thread of the VM only while there are tasks, so an idle compiler holds nothing.
func (a compilerActor) Receive(ctx actor.Context) {
	if _, ok := ctx.Message().(optimize); !ok {
		return
	}
	for !a.backlog.idle() {
		started := false
		a.vm.runOnCaller(0, func(t *thread.Thread) {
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
