package machine

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/nativebridge/jvm"
	"github.com/troupe-vm/troupe/probe/crash"
	"github.com/troupe-vm/troupe/probe/profiler"
	"github.com/troupe-vm/troupe/thread"
)

// startProbes has crashes reported and profiles taken. It comes once the VM
// knows whether it is embedded, and before it has a thread.
func (vm *machine) startProbes() (err error) {
	key, ownsProcess := vm.bridge.ThreadKey(), vm.embedded == nil
	vm.crashes = crash.Watch(crash.Config{
		Options: vm.Options, Threads: vm.Threads, Key: key, OwnsProcess: ownsProcess,
		Version: "Troupe " + jvm.Version, ThreadName: vm.threadName, Withdraw: vm.tools.Withdraw,
	})
	vm.profiler, err = profiler.Start(profiler.Config{
		Options: vm.Options, Space: vm.Space, Heap: vm.Heap, Key: key, OwnsProcess: ownsProcess, Stderr: vm.Stderr,
		WithAccess: func(work func()) { vm.runErrand(thread.MinStackSize, func(*thread.Thread) { work() }) },
	})
	return err
}

func (vm *machine) threadName(t *thread.Thread) string {
	if t.Object() == model.Null {
		return ""
	}
	return mutf8.ToGo(vm.Heap.Text(vm.Space.Known.Thread.Field("name").Get(t.Object()).Ref()))
}
