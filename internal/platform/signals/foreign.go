package signals

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A C library installs its handlers without SA_ONSTACK, as it may under HotSpot. Here the kernel
// would then push a frame of some kilobytes on a goroutine's stack, and overwrite Go's heap.
//
// So the flag is added to every handler. A library may reach sigaction through signal, through
// dlsym, from a constructor or from a library that it loads itself, and no symbol that is loaded
// later can take the place of the C library's. The one place that all of those pass is the
// function itself, so its first instruction is replaced by a jump to ours. That one copies
// the action, adds the flag, and calls __libc_sigaction, as the original does.
//
// SIGURG is the exception. Go's handler must stay, or a thread in a long loop could never be
// preempted. The program's action is only recorded, and our handler calls it for each SIGURG
// that Go did not send.

// libcAction is the C library's struct sigaction.
type libcAction struct {
	handler mem.Addr
	_       [16]uint64 // the mask
	flags   int32      //nolint:unused // the assembly sets it
	_       mem.Addr   // the restorer
}

// The assembly reads these.
var (
	libcSigaction                      mem.Addr
	urgentAction                       libcAction
	nextUrgentHandler, nextPipeHandler mem.Addr
)

// needInfo has a bit for each signal whose handler, ours or Go's, reads its siginfo_t. A library that
// borrows one with signal, as JNA's protected mode does, puts that handler back without SA_SIGINFO.
// The kernel would then leave the siginfo_t unwritten. So for these that flag is added too.
//
//nolint:unused // the assembly reads it
const needInfo = 1<<unix.SIGSEGV | 1<<unix.SIGBUS | 1<<unix.SIGILL | 1<<unix.SIGFPE | 1<<unix.SIGABRT | 1<<unix.SIGPIPE | 1<<unix.SIGPROF

const libcActionWords = unsafe.Sizeof(libcAction{}) / 8 //nolint:unused // the assembly reads it

// handlesFloatTraps is set by our sigaction.
var handlesFloatTraps uint32

// HandlesFloatTraps is the address of a 32-bit word that is not zero once C code has set the action of SIGFPE.
func HandlesFloatTraps() mem.Addr { return mem.Of(&handlesFloatTraps) }

// AdmitForeignCode prepares the process for C code from outside the JDK.
// Only the first call does anything.
func AdmitForeignCode() { admitForeignCode() }

// Most libraries install no handler, so a system that forbids the change is no reason to refuse them.
var admitForeignCode = sync.OnceFunc(func() {
	if err := errors.Join(guardHandlers(), guardPipe()); err != nil {
		fmt.Fprintln(os.Stderr, "Warning: a signal handler that native code installs without SA_ONSTACK will crash this process:", err)
	}
})

var guardHandlers = sync.OnceValue(func() error {
	if libcSigaction = gate.Symbol("__libc_sigaction"); libcSigaction == 0 {
		return errors.New("the C library lacks __libc_sigaction: Troupe needs glibc 2.28 or later")
	}
	err := Intercept(unix.SIGURG, urgentAddress, &nextUrgentHandler)
	for _, function := range definitionsOfSigaction() {
		err = errors.Join(err, replaceFunction(function, sigactionAddress))
	}
	return err
})

// guardPipe keeps a failed write in C from ending a Go host. Go does that if the thread is not one of its own.
func guardPipe() error {
	if tookOver {
		return nil
	}
	return Intercept(unix.SIGPIPE, pipeAddress, &nextPipeHandler)
}

// definitionsOfSigaction returns glibc's own. It skips a preloaded one, which calls these. Before glibc 2.34 there are two.
func definitionsOfSigaction() (functions []mem.Addr) {
	for _, name := range [...]string{"libc.so.6", "libpthread.so.0"} {
		if library, err := dl.OpenLoaded(name); err == nil {
			if function := gate.SymbolIn(library, "sigaction"); len(functions) == 0 || function != functions[0] {
				functions = append(functions, function)
			}
		}
	}
	return functions
}

func replaceFunction(function, replacement mem.Addr) error {
	jump := jumpTo(replacement)
	first := function &^ (mem.PageSize - 1)
	pages := first.Bytes(int(function-first) + len(jump))
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC); err != nil {
		return fmt.Errorf("replace the C library's sigaction: %w", os.NewSyscallError("mprotect", err))
	}
	copy(function.Bytes(len(jump)), jump)
	return unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC)
}

// wakeup is SIGRTMAX-2, which libnio sends to a thread that is blocked on a channel being closed.
const wakeup syscall.Signal = 62

// InstallWakeupHandler stands in for NativeThread.init, whose handler would be unmapped
// with the first VM to close. Only the first call in a process does anything.
func InstallWakeupHandler() { installWakeupHandler() }

// The handler need only exist, so that a blocked call returns EINTR. Hence it does not restart.
var installWakeupHandler = sync.OnceFunc(func() { _, _ = install(wakeup, emptyAddress, 0) }) // the signal is valid

// Wake ends with EINTR any system call that a live pthread is blocked in.
func Wake(pthread mem.Addr) {
	InstallWakeupHandler()
	gate.Call(pthreadKill(), uintptr(pthread), uintptr(wakeup))
}

var pthreadKill = sync.OnceValue(func() mem.Addr { return gate.Symbol("pthread_kill") })

// childSignalLock keeps one VM from saving the disposition that another has just disturbed.
var childSignalLock sync.Mutex

// KeepingSIGCHLD runs f and then restores the disposition of SIGCHLD.
// ProcessImpl.init resets it, which would silence the host's signal.Notify, or a handler in Java.
func KeepingSIGCHLD(f func()) {
	childSignalLock.Lock()
	defer childSignalLock.Unlock()
	saved, _ := swapAction(unix.SIGCHLD, nil) // the signal is valid
	defer func() { _, _ = swapAction(unix.SIGCHLD, &saved) }()
	f()
}
