package machine

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// compilerActor optimizes one method at a time, in the background. Unlike the
// other actors it has a goroutine of its own, since its work takes milliseconds.
type compilerActor struct {
	vm       *machine
	compiler *jit.Compiler
}

func (vm *machine) startCompiler(compiler *jit.Compiler) {
	pid := vm.post.root.SpawnPrefix(vm.post.desks.props(compilerActor{vm, compiler}.Receive), "compiler")
	compiler.UseQueue(func(task jit.Task) { vm.post.root.Send(pid, task) })
}

// Receive is a thread of the VM only for the length of a task, so an idle compiler holds nothing.
func (a compilerActor) Receive(ctx actor.Context) {
	task, ok := ctx.Message().(jit.Task)
	if !ok || a.vm.Threads.Closed() {
		return
	}
	started := false
	a.vm.runErrand(0, func(t *thread.Thread) {
		started = true
		a.compiler.Optimize(t, task)
	})
	if !started {
		task.Abandon()
	}
}
