// Package signals is how a VM shares the process's signals with Go's runtime and with C libraries.
//
// Each of the three expects something else. Go installs a handler for nearly every signal, and
// needs all handlers to run on a signal stack, since a goroutine's stack has no room for them.
// C libraries expect the process of HotSpot, where most signals have their default action, SIGPIPE
// is harmless, and a handler runs on whatever stack it finds. Java expects jdk.internal.misc.Signal.
//
// Under the launcher, TakeOver gives back the signals that Go does not need (process.go).
// In a Go host they stay as they are, and only what C code needs is added (foreign.go).
// A C program that hosts a VM keeps its handlers too, and loses only what it would lose to HotSpot (chost.go).
//
// Every handler here is assembly that never enters Go. So it runs on any thread, and a library's
// own handler can call it.
package signals

import (
	"fmt"
	"syscall"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// The dispositions that are not functions.
const (
	Default mem.Addr = 0 // SIG_DFL
	Ignore  mem.Addr = 1 // SIG_IGN
)

// count is one more than the highest signal.
const count = 65

// The flags of an action.
const (
	withInfo     = 0x00000004
	withRestorer = 0x04000000
	onStack      = 0x08000000
	restart      = 0x10000000
)

// action is the kernel's struct sigaction.
type action struct {
	handler  mem.Addr
	flags    uint64
	restorer mem.Addr
	mask     uint64
}

// swapAction returns a signal's action, and replaces it unless next is nil.
func swapAction(sig syscall.Signal, next *action) (previous action, err error) {
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&previous)), unsafe.Sizeof(previous.mask), 0, 0)
	if errno != 0 {
		return action{}, fmt.Errorf("handle signal %d: %w", sig, errno)
	}
	return previous, nil
}

// install makes handler a signal's disposition, and returns the one before it.
func install(sig syscall.Signal, handler mem.Addr, flags uint64) (mem.Addr, error) {
	previous, err := swapAction(sig, &action{handler, flags | withInfo | withRestorer | onStack, restorerAddress, ^uint64(0)})
	return previous.handler, err
}

// Intercept puts the C function handler ahead of a signal's handler, which it first stores in next,
// and keeps that one's mask and adds to its flags. If the host has asked for no handler it does nothing, and next stays 0.
func Intercept(sig syscall.Signal, handler mem.Addr, next *mem.Addr) error {
	current, err := swapAction(sig, nil)
	if err != nil || current.handler <= Ignore {
		return err
	}
	*next, current.handler = current.handler, handler
	current.flags |= withInfo | onStack // which a C program's own handler may lack
	_, err = swapAction(sig, &current)
	return err
}

// The assembly fills these in.
var restorerAddress, emptyAddress, terminateAddress, countAddress, pipeAddress, urgentAddress, sigactionAddress mem.Addr
