package nativelib

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/mem"
)

// wakeupSignal is SIGRTMAX-2, which libnio sends to a thread that is blocked on a channel being closed.
const wakeupSignal unix.Signal = 62

// signalAction is the C library's struct sigaction.
type signalAction struct {
	handler mem.Addr
	_       [16]uint64 // the mask
	flags   int32
	_       mem.Addr // the restorer
}

const saOnStack = 0x08000000

// InstallWakeupHandler stands in for NativeThread.init, whose handler would run
// on a goroutine's small stack, and be unmapped with the first VM to close.
// Only the first call in a process does anything.
func InstallWakeupHandler() { installWakeupHandler() }

var installWakeupHandler = sync.OnceFunc(func() {
	// The handler need only exist, so that a blocked call returns EINTR; hence no SA_RESTART.
	// getpid is safe in a handler, has no effect, and is never unmapped.
	sigaction(wakeupSignal, &signalAction{handler: gate.Symbol("getpid"), flags: saOnStack})
})

// childSignalLock keeps one VM from saving the disposition that another has just disturbed.
var childSignalLock sync.Mutex

// KeepingSIGCHLD runs f and then restores the disposition of SIGCHLD.
// ProcessImpl.init resets it, which would silence the host's signal.Notify.
func KeepingSIGCHLD(f func()) {
	childSignalLock.Lock()
	defer childSignalLock.Unlock()
	saved := sigaction(unix.SIGCHLD, nil)
	defer sigaction(unix.SIGCHLD, &saved)
	f()
}

// sigaction returns the action for signal, and replaces it unless next is nil.
func sigaction(signal unix.Signal, next *signalAction) signalAction {
	block := gate.Malloc(2 * int(unsafe.Sizeof(signalAction{})))
	if block == 0 {
		panic("nativelib: out of C memory")
	}
	defer gate.Free(block)
	actions := mem.Slice[signalAction](block, 2)
	var replacement mem.Addr
	if next != nil {
		actions[1], replacement = *next, mem.Of(&actions[1])
	}
	if int32(gate.Call(gate.Symbol("sigaction"), uintptr(signal), uintptr(replacement), uintptr(block))) != 0 {
		panic("BUG: nativelib: sigaction refused " + signal.String())
	}
	return actions[0]
}

// Wake ends with EINTR any system call that a live pthread is blocked in.
func Wake(pthread mem.Addr) {
	InstallWakeupHandler()
	gate.Call(pthreadKill(), uintptr(pthread), uintptr(wakeupSignal))
}

var pthreadKill = sync.OnceValue(func() mem.Addr { return gate.Symbol("pthread_kill") })
