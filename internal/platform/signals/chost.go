package signals

import (
	"errors"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// In a library, Go installs handlers only for SIGSEGV, SIGBUS, SIGFPE, SIGPIPE and SIGURG. It passes
// a fault outside its own code on to the handler that it replaced, which is what HotSpot does too.
// The other two are given back here.

// hostActions are those that a C host had before Go's runtime started. Otherwise it is nil.
var hostActions *[count]libcAction

// ShareWithHost is TakeOver for a VM in a C program, which keeps every handler that it has installed.
// actions is its array of struct sigaction, by signal, from before Go's runtime started.
func ShareWithHost(actions mem.Addr, profiling bool) (err error) {
	if !tookOver {
		tookOver, hostActions = true, mem.At[[count]libcAction](actions)
		urgentAction = hostActions[unix.SIGURG]
		_ = guardHandlers()         // AdmitForeignCode reports a failure
		signal.Ignore(unix.SIGPIPE) // or package os raises it when a write to standard output fails
		giveBack(unix.SIGPIPE)
		err = errors.Join(
			replaceDefault(unix.SIGPIPE, emptyAddress), replaceDefault(unix.SIGXFSZ, emptyAddress),
			replaceDefault(unix.SIGILL, terminateAddress), // a function, so that it can be intercepted
		)
	}
	if profiling {
		err = errors.Join(err, replaceDefault(unix.SIGPROF, emptyAddress))
	}
	gate.EnlargeSignalStack() // the calling thread is often the first, which gets most of the process's signals
	return err
}

func replaceDefault(sig syscall.Signal, handler mem.Addr) error {
	current, err := swapAction(sig, nil)
	if err == nil && current.handler == Default {
		_, err = install(sig, handler, restart)
	}
	return err
}

func giveBack(sig syscall.Signal) {
	gate.Call(gate.Symbol("sigaction"), uintptr(sig), uintptr(mem.Of(&hostActions[sig])), 0)
}

// SparingHost runs intercept, and then undoes what that has done to the signals that a C host has handlers for.
func SparingHost(intercept func() error) error {
	var spared [count]*action
	for sig := range spared {
		if hostActions[sig].handler > Ignore {
			current, _ := swapAction(syscall.Signal(sig), nil) // the signal is valid
			spared[sig] = &current
		}
	}
	err := intercept()
	for sig, earlier := range spared {
		if earlier != nil {
			_, _ = swapAction(syscall.Signal(sig), earlier)
		}
	}
	return err
}

// OwnAborts lets SIGABRT be intercepted, as TakeOver does, unless a C host has a handler for it.
func OwnAborts() error { return replaceDefault(unix.SIGABRT, terminateAddress) }

// ReturnToHost gives a C host back the signals that are Counted, once no VM is left to Await them.
func ReturnToHost() {
	for sig := syscall.Signal(1); sig < count; sig++ {
		if current, err := swapAction(sig, nil); err == nil && current.handler == Counted() {
			giveBack(sig)
		}
	}
}
