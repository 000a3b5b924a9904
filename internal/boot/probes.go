package boot

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/service/crash"
	"github.com/troupe-vm/troupe/internal/service/profiler"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// startProbes has crashes reported and profiles taken. It comes once the VM
// knows whether it is embedded, and before it has a thread.
func (m *machine) startProbes() (err error) {
	key, ownsProcess := m.bridge.ThreadKey(), m.embedded == nil
	m.crashes = crash.Watch(crash.Config{
		Options: m.Options, Threads: m.Threads, Key: key, OwnsProcess: ownsProcess,
		Version: "Troupe " + vm.Version, ThreadName: m.threadName, Withdraw: m.tools.Withdraw,
	})
	m.profiler, err = profiler.Start(profiler.Config{
		Options: m.Options, Space: m.Space, Heap: m.Heap, Key: key, OwnsProcess: ownsProcess, Stderr: m.Stderr,
		WithAccess: func(work func()) { m.runOnCaller(thread.MinStackSize, func(*thread.Thread) { work() }) },
	})
	return err
}

func (m *machine) threadName(t *thread.Thread) string {
	if t.Object() == model.Null {
		return ""
	}
	return mutf8.ToGo(m.Heap.Text(m.Space.Known.NameOfThread(t.Object())))
}
