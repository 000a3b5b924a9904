package boot

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/thread"
)

// A platform thread is a pthread of its own, which enters Go as a thread of C's would. C code
// relies on that: its thread-locals start fresh and are destroyed at the end, a JNIEnv that it
// keeps in one stays valid, and the stack has the size that the program asked for. A goroutine
// that is locked to one of Go's threads has none of this, and Go ends the process when the
// system refuses it a thread.

// Platform threads are counted across all VMs, and refused while there is still room for child processes.
var (
	platformThreads atomic.Int64
	threadLimit     = sync.OnceValue(func() int64 { return int64(min(host.ThreadLimit(), mappableThreads)) * 7 / 8 })
)

const (
	// mappableThreads is about what Linux's default limit on mappings allows.
	mappableThreads = 16_000
	// FewThreads can be started without reading the system's limits.
	FewThreads = 8
)

// ThreadLimit returns how many platform threads all VMs together may have.
func ThreadLimit() int64 { return threadLimit() }

var errNoThread = model.OutOfMemoryError.With("unable to create native thread: possibly out of memory or process/resource limits reached")

// goThreads records that Go has started the threads that it may need. It must do so before a
// Java program can use up the system's limit, since Go crashes when it cannot start one.
var goThreads struct {
	mu       sync.Mutex
	reserved atomic.Bool
}

func reserveGoThreads() error {
	// Go needs one for each processor, and one for each goroutine that is in a system call:
	// the collector's workers, and a few that wait for signals, tools and files.
	const mostWorkers, waiting = 16, 8
	if goThreads.reserved.Load() {
		return nil
	}
	goThreads.mu.Lock()
	defer goThreads.mu.Unlock()
	if goThreads.reserved.Load() {
		return nil
	}
	procs := runtime.GOMAXPROCS(0)
	err := gate.ReserveGoThreads(procs + min(procs, mostWorkers) + waiting)
	goThreads.reserved.Store(err == nil)
	return err
}

// reserveThread counts a thread that is about to be started, if there is room for it.
func (m *Machine) reserveThread() bool {
	count := platformThreads.Add(1)
	if (count <= FewThreads || count <= threadLimit() && reserveGoThreads() == nil) && m.host.ReserveThread(count) {
		return true
	}
	platformThreads.Add(-1)
	return false
}

func (m *Machine) unreserveThread() {
	platformThreads.Add(-1)
	m.host.UnreserveThread()
}

// StartPlatformThread has a new thread actor run body on a new pthread. It calls prepare
// first, on the calling thread, once nothing can fail any more.
func (m *Machine) StartPlatformThread(stackSize int64, prepare, body func(*thread.Thread)) error {
	if !m.reserveThread() {
		return errNoThread
	}
	var t *thread.Thread
	var run func(body func())
	var prepared sync.Mutex // nearly always unlocked by the time that the pthread runs
	prepared.Lock()
	defer prepared.Unlock()
	err := gate.StartThread(thread.StackBytes(stackSize), func() {
		defer m.unreserveThread()
		prepared.Lock()
		if t != nil {
			run(func() { body(t) })
		}
	})
	if err != nil {
		m.unreserveThread()
		return errNoThread
	}
	if t, err = m.NewThread(stackSize); err != nil {
		return err
	}
	t.OwnsOSThread, run = true, m.host.Register(t)
	prepare(t)
	return nil
}

// runOnCaller makes a goroutine from outside the VM one of its threads, for as long as
// work takes. It does nothing if there is no memory for that, or if the VM has ended.
// The OS thread is one of Go's, so work must not run the program's code.
func (m *Machine) runOnCaller(stackSize int64, work func(t *thread.Thread)) {
	m.host.RunOnCaller(stackSize, func(t *thread.Thread) {
		work(t)
		m.EndThread(t, nil)
	})
}

// runOnPthread is runOnCaller for work that may run the program's Java or C code. It starts a
// pthread for that, and waits. If none can be started it uses the caller's, because tools and
// signals must get through to a process that has run out of threads.
func (m *Machine) runOnPthread(work func(t *thread.Thread)) {
	done := make(chan struct{})
	err := gate.StartThread(thread.StackBytes(m.Options.StackSize), func() {
		defer close(done)
		m.runOnCaller(m.Options.StackSize, work)
	})
	if err != nil {
		m.runOnCaller(m.Options.StackSize, work)
		return
	}
	<-done
}

// RunAttached implements vm.Lifecycle.
func (m *Machine) RunAttached(name string, work func(*thread.Thread) error) {
	m.runOnPthread(func(t *thread.Thread) {
		err := m.CreateThreadObject(t, name, 0, true)
		if err == nil {
			err = work(t)
		}
		if err != nil {
			m.Engine.Raise(t, err) // for the thread to report as it ends
		}
	})
}
