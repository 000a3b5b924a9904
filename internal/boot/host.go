package boot

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Host is whoever runs a Machine. The launcher owns the process, so its VM ends by exiting and need not know
// where its threads are. A Go program outlives its VM, so it must track each thread, and unwind it at the end.
type Host interface {
	// Bind finds the implementation of a native method. It falls back on Machine.Bridge.Bind.
	Bind(t *thread.Thread, method *model.Method) (thread.Native, error)
	// PrepareStreams may redirect FileDescriptor.in, out and err. It comes before System.initPhase1.
	PrepareStreams(t *thread.Thread) error
	// HandleSignal is jdk.internal.misc.Signal.handle0. It may return SignalRefused.
	HandleSignal(number int32, handler int64) (previous int64)

	// OwnsGoHeap reports whether no Go code but the VM's runs in the process.
	OwnsGoHeap() bool

	// ReserveThread reports whether the VM may start one more pthread. inProcess
	// counts those of all VMs, with this one. UnreserveThread undoes a reservation.
	ReserveThread(inProcess int64) bool
	UnreserveThread()
	// Register is called for a new platform thread, by the thread that starts it. The
	// new pthread then calls run once, which calls body as t, with VM access.
	Register(t *thread.Thread) (run func(body func()))
	// RunOnCaller calls body on the calling goroutine, as a new thread that has VM access and that body
	// must end. It does nothing if there is no memory for a thread, or if the VM has ended.
	RunOnCaller(stackSize int64, body func(*thread.Thread))
	// Attach makes a thread, without VM access, for the calling OS thread.
	Attach() (*thread.Thread, error)
	// Unregister is called for every thread, just before it is freed.
	Unregister(t *thread.Thread)

	// Ended is called once, when the VM has ended and before Machine.Done is closed. It must not block.
	Ended(failure error)
	// StopThread stops the calling thread of a VM that has ended. It never returns.
	StopThread()
	// StopThreadInC is StopThread for a thread that may have frames of C code on its stack.
	StopThreadInC()
	// Abort and Ending are those of vm.Lifecycle.
	Abort(status int)
	Ending() <-chan struct{}
}

// SignalRefused tells jdk.internal.misc.Signal that Java code may not handle a signal.
const SignalRefused = -1
