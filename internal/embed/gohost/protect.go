package gohost

import (
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"

	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// PanicError says that a function of the host's has panicked, or has called runtime.Goexit.
type PanicError struct {
	message string
	cause   error // the panic's value, if that is an error
	stack   []byte
}

func (e *PanicError) Error() string { return e.message }

func (e *PanicError) Unwrap() error { return e.cause }

// Format implements fmt.Formatter. With %+v it adds the Go stack.
func (e *PanicError) Format(f fmt.State, verb rune) {
	if verb == 'v' && f.Flag('+') {
		fmt.Fprintf(f, "%s\n%s", e.message, e.stack)
	} else {
		fmt.Fprintf(f, fmt.FormatString(f, verb), e.message)
	}
}

// protect runs the host's code, and returns a *PanicError if that does not return.
//
// Nothing stops a Goexit, and the frames of the VM and of C that lie below the host's code
// must be returned to. So the code gets a coroutine, which is all that a Goexit ends.
// A coroutine runs on the OS thread that its maker is locked to, and needs no scheduling.
//
// Go ends the process unless a coroutine ends with as many calls of runtime.LockOSThread in force as
// it began with. So any difference is undone there and made again here, as if the code had run here.
func protect(code func()) (failure error) {
	runtime.LockOSThread()
	before, added := gate.ThreadLocks(), 0
	defer func() { addThreadLocks(added - 1) }()
	next, _ := iter.Pull(func(func(struct{}) bool) {
		defer func() {
			added = gate.ThreadLocks() - before
			addThreadLocks(-added)
		}()
		returned := false
		defer func() {
			if returned {
				return
			}
			if reason := recover(); reason != nil {
				cause, _ := reason.(error)
				failure = &PanicError{fmt.Sprint("panic: ", reason), cause, debug.Stack()}
				return
			}
			failure = &PanicError{message: "a Go function that Java called has ended with runtime.Goexit", stack: debug.Stack()}
			panic(failure) // iter.Pull then passes this panic on, in place of the Goexit
		}()
		code()
		returned = true
	})
	defer func() {
		if failure != nil {
			_ = recover()
		}
	}()
	next()
	return failure
}

// addThreadLocks undoes calls of runtime.LockOSThread if n is negative.
func addThreadLocks(n int) {
	for range n {
		runtime.LockOSThread()
	}
	for range -n {
		runtime.UnlockOSThread()
	}
}
