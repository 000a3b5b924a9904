package boot

import (
	"runtime"
	"runtime/debug"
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
	// fewThreads can be started without reading the system's limits.
	fewThreads = 8
)

var errNoThread = model.OutOfMemoryError.With("unable to create native thread: possibly out of memory or process/resource limits reached")

// goThreads has Go start the threads that it may need, before a program can use up a limit
// that this process shares with others.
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

// admitPlatformThread counts a thread that is about to be started, if there is room for it.
func (m *machine) admitPlatformThread() bool {
	count := platformThreads.Add(1)
	if (count <= fewThreads || count <= threadLimit() && reserveGoThreads() == nil) && m.embedded.admitPlatformThread(count) {
		return true
	}
	platformThreads.Add(-1)
	return false
}

func (m *machine) forgetPlatformThread() {
	platformThreads.Add(-1)
	m.embedded.forgetPlatformThread()
}

// startPlatformThread has a new thread actor run body on a new pthread. The caller, which is
// inside the VM, first calls prepare, by when nothing can fail any more.
func (m *machine) startPlatformThread(stackSize int64, prepare, body func(*thread.Thread)) error {
	if !m.admitPlatformThread() {
		return errNoThread
	}
	var t *thread.Thread
	var o *occupant
	var prepared sync.Mutex // nearly always free by the time that the pthread runs
	prepared.Lock()
	defer prepared.Unlock()
	err := gate.StartThread(thread.StackBytes(stackSize), func() {
		defer m.forgetPlatformThread()
		prepared.Lock()
		switch {
		case t == nil:
		case m.embedded == nil:
			m.onOwnThread(t, func() { body(t) })
		default:
			defer m.embedded.leave()
			m.embedded.runOwn(t, o, func() { body(t) })
		}
	})
	if err != nil {
		m.forgetPlatformThread()
		return errNoThread
	}
	if t, err = m.newThread(stackSize); err != nil {
		return err
	}
	t.OwnsOSThread, o = true, m.embedded.register(t)
	prepare(t)
	return nil
}

// onOwnThread runs a thread of a VM that owns the process. C code sees one OS thread throughout.
func (m *machine) onOwnThread(t *thread.Thread, body func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer func() {
		if reason := recover(); reason != nil {
			m.Fail(reason, append(javaStack(t), debug.Stack()...))
		}
	}()
	debug.SetPanicOnFault(true)
	m.profiler.ThreadStarted()
	t.AcquireAccess()
	m.bridge.ThreadStarted(t)
	body()
}

// runOnCaller makes a goroutine from outside the VM one of its threads, for as long as
// work takes. It does nothing if there is no memory for that, or if the VM has ended.
// The OS thread is one of Go's, so work must not run the program's code.
func (m *machine) runOnCaller(stackSize int64, work func(t *thread.Thread)) {
	if e := m.embedded; e != nil {
		o := &occupant{origin: fromJava}
		if t, err := e.enter(stackSize, o); err == nil {
			defer e.leave()
			e.runOwn(t, o, func() { work(t); m.endOwnThread(t, nil) })
		}
	} else if t, err := m.newThread(stackSize); err == nil {
		m.onOwnThread(t, func() { work(t); m.endOwnThread(t, nil) })
	}
}

// runOnPthread is runOnCaller for work that may run the program's Java or C code. It waits for a
// pthread to do that. Tools and signals must get through to a process that has run out of
// threads, and for them it then uses the caller's.
func (m *machine) runOnPthread(work func(t *thread.Thread)) {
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
func (m *machine) RunAttached(name string, work func(*thread.Thread) error) {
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
