package machine

import (
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// compilerActor optimizes one method at a time, in the background. Unlike the
// other actors it has a goroutine of its own, since its work takes milliseconds.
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
	mu    sync.Mutex
	tasks []jit.Task
}

func (b *backlog) add(task jit.Task) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tasks = append(b.tasks, task)
	return len(b.tasks) == 1
}

func (b *backlog) take() (task jit.Task, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ok = len(b.tasks) > 0; ok {
		task, b.tasks[0] = b.tasks[0], jit.Task{} // or the array would keep its class
		b.tasks = b.tasks[1:]
	}
	return task, ok
}

func (vm *machine) startCompiler(compiler *jit.Compiler) {
	a := compilerActor{vm, compiler, new(backlog)}
	pid := vm.post.root.SpawnPrefix(vm.post.desks.props(a.Receive), "compiler")
	compiler.UseQueue(func(task jit.Task) {
		if a.backlog.add(task) {
			vm.post.root.Send(pid, optimize{})
		}
	})
}

func (a compilerActor) next() (jit.Task, bool) {
	task, ok := a.backlog.take()
	return task, ok && !a.vm.Threads.Closed()
}

// Receive is a thread of the VM only while there are tasks, so an idle compiler holds nothing.
func (a compilerActor) Receive(ctx actor.Context) {
	if _, ok := ctx.Message().(optimize); !ok {
		return
	}
	for task, ok := a.next(); ok; task, ok = a.next() {
		started := false
		a.vm.runErrand(0, func(t *thread.Thread) {
			started = true
			for scope := t.Scope(); ok; task, ok = a.next() {
				a.compiler.Optimize(t, task)
				t.Leave(scope)
			}
		})
		if !started {
			task.Abandon()
		}
	}
}
