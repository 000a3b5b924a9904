package machine

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/host"
	"github.com/troupe-vm/troupe/internal/model"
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
func (vm *machine) admitPlatformThread() bool {
	count := platformThreads.Add(1)
	if (count <= fewThreads || count <= threadLimit() && reserveGoThreads() == nil) && vm.embedded.admitPlatformThread(count) {
		return true
	}
	platformThreads.Add(-1)
	return false
}

func (vm *machine) forgetPlatformThread() {
	platformThreads.Add(-1)
	vm.embedded.forgetPlatformThread()
}

// startPlatformThread has a new thread actor run body on a new pthread. The caller, which is
// inside the VM, first calls prepare, by when nothing can fail any more.
func (vm *machine) startPlatformThread(stackSize int64, prepare, body func(*thread.Thread)) error {
	if !vm.admitPlatformThread() {
		return errNoThread
	}
	var t *thread.Thread
	var o *occupant
	var prepared sync.Mutex // nearly always free by the time that the pthread runs
	prepared.Lock()
	defer prepared.Unlock()
	err := gate.StartThread(thread.StackBytes(stackSize), func() {
		defer vm.forgetPlatformThread()
		prepared.Lock()
		switch {
		case t == nil:
		case vm.embedded == nil:
			vm.onOwnThread(t, func() { body(t) })
		default:
			defer vm.embedded.leave()
			vm.embedded.runOwn(t, o, func() { body(t) })
		}
	})
	if err != nil {
		vm.forgetPlatformThread()
		return errNoThread
	}
	if t, err = vm.newThread(stackSize); err != nil {
		return err
	}
	t.OwnsOSThread, o = true, vm.embedded.register(t)
	prepare(t)
	return nil
}

// onOwnThread runs a thread of a VM that owns the process. C code sees one OS thread throughout.
func (vm *machine) onOwnThread(t *thread.Thread, body func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer func() {
		if reason := recover(); reason != nil {
			vm.Fail(reason, append(javaStack(t), debug.Stack()...))
		}
	}()
	debug.SetPanicOnFault(true)
	vm.profiler.ThreadStarted()
	t.AcquireAccess()
	vm.bridge.ThreadStarted(t)
	body()
}

// runErrand makes a goroutine from outside the VM one of its threads, for as long as
// work takes. It does nothing if there is no memory for that, or if the VM has ended.
// The OS thread is one of Go's, so work must not run the program's code.
func (vm *machine) runErrand(stackSize int64, work func(t *thread.Thread)) {
	if e := vm.embedded; e != nil {
		o := &occupant{origin: fromJava}
		if t, err := e.enter(stackSize, o); err == nil {
			defer e.leave()
			e.runOwn(t, o, func() { work(t); vm.endOwnThread(t, nil) })
		}
	} else if t, err := vm.newThread(stackSize); err == nil {
		vm.onOwnThread(t, func() { work(t); vm.endOwnThread(t, nil) })
	}
}

// runOnPthread is runErrand for work that may run the program's Java or C code. It waits for a
// pthread to do that. Tools and signals must get through to a process that has run out of
// threads, and for them it then uses the caller's.
func (vm *machine) runOnPthread(work func(t *thread.Thread)) {
	done := make(chan struct{})
	err := gate.StartThread(thread.StackBytes(vm.Options.StackSize), func() {
		defer close(done)
		vm.runErrand(vm.Options.StackSize, work)
	})
	if err != nil {
		vm.runErrand(vm.Options.StackSize, work)
		return
	}
	<-done
}

// RunAttached implements nativebridge.Lifecycle.
func (vm *machine) RunAttached(name string, work func(*thread.Thread) error) {
	vm.runOnPthread(func(t *thread.Thread) {
		err := vm.Introduce(t, name, 0, true)
		if err == nil {
			err = work(t)
		}
		if err != nil {
			vm.Engine.Raise(t, err) // for the thread to report as it ends
		}
	})
}
