package signals

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// tookOver is set before any other thread of the VM runs.
var tookOver bool

// TakeOver gives every signal the disposition that it has under HotSpot, except those
// of faults. It is for a VM that owns the process. A profiler keeps Go's handler for SIGPROF.
func TakeOver(profiling bool) (err error) {
	const firstOfLibc, lastOfLibc = 32, 34
	tookOver = true
	signal.Ignore(unix.SIGPIPE) // or package os raises it when a write to standard output fails
	if unix.Gettid() == os.Getpid() {
		gate.EnlargeSignalStack() // the kernel gives the first thread most of the process's signals
	}
	for sig := syscall.Signal(1); sig < count && err == nil; sig++ {
		switch sig {
		case unix.SIGKILL, unix.SIGSTOP, unix.SIGCONT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU: // Go has left them alone
		case unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGURG: // Go needs them
		case unix.SIGPIPE, unix.SIGXFSZ, unix.SIGUSR2:
			_, err = install(sig, emptyAddress, restart) // unlike Ignore, child processes do not inherit this
		case unix.SIGABRT:
			_, err = install(sig, terminateAddress, 0) // a function, so that it can be intercepted
		case unix.SIGCHLD, unix.SIGWINCH, unix.SIGTRAP, unix.SIGSTKFLT, unix.SIGSYS:
			_, err = install(sig, Default, 0)
		case unix.SIGPROF:
			if !profiling {
				_, err = install(sig, Default, 0)
			}
		default:
			if sig < firstOfLibc || sig > lastOfLibc {
				err = forward(sig)
			}
		}
	}
	_ = guardHandlers() // for the libraries that the JDK's own load; AdmitForeignCode reports a failure
	return err
}

// forwarder is Go's handler, once TakeOver has it forward signals. To the program it stands for Default.
var forwarder mem.Addr

// forward has a signal end the process, unless it was ignored when the process started. Only Go's
// runtime remembers which. Its handler acts on that for a signal that it has been told to leave alone.
func forward(sig syscall.Signal) error {
	current, err := swapAction(sig, nil)
	if err != nil || current.handler <= Ignore {
		return err
	}
	signal.Ignore(sig)
	forwarder = current.handler
	_, err = swapAction(sig, &current)
	return err
}

// Counted is the disposition that counts a signal for Await.
func Counted() mem.Addr { return countAddress }

// Set makes handler a signal's disposition, and returns the one before it.
func Set(sig syscall.Signal, handler mem.Addr) (previous mem.Addr, err error) {
	if sig == unix.SIGURG {
		return mem.Addr(mem.Of(&urgentAction.handler).Atomic64().Swap(uint64(handler))), nil
	}
	if previous, err = install(sig, handler, restart); previous == forwarder {
		previous = Default
	}
	return previous, err
}

// IsIgnored reports whether a signal's disposition is Ignore.
func IsIgnored(sig syscall.Signal) bool {
	current, err := swapAction(sig, nil)
	return err == nil && current.handler == Ignore
}

// The handler adds to a signal's count, and then to the total.
var (
	arrivals      [count]atomic.Uint32
	totalArrivals atomic.Uint32
)

// Await returns a signal that was Counted, once for each time that it came. Only one goroutine may call it.
func Await() syscall.Signal {
	for {
		seen := totalArrivals.Load()
		for sig := range arrivals {
			if arrivals[sig].Load() > 0 {
				arrivals[sig].Add(^uint32(0))
				return syscall.Signal(sig)
			}
		}
		futex.Wait(&totalArrivals, seen, -1)
	}
}

// Handler returns a signal's disposition.
func Handler(sig syscall.Signal) mem.Addr {
	current, _ := swapAction(sig, nil) // a signal that is not valid has Default
	return current.handler
}
