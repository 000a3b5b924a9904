package host

import (
	"fmt"
	"runtime"
	"syscall"

	"github.com/troupe-vm/troupe/internal/mem"
)

// sigaction is the kernel's. All zeros is SIG_DFL.
type sigaction struct {
	handler mem.Addr
	_       [3]uint64 // flags, restorer and mask
}

// swapAction returns a signal's action, and replaces it unless next is nil.
func swapAction(sig syscall.Signal, next *sigaction) (sigaction, error) {
	const maskSize = 8
	var pinner runtime.Pinner
	defer pinner.Unpin()
	previous := new(sigaction)
	if pinner.Pin(previous); next != nil {
		pinner.Pin(next)
	}
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), uintptr(mem.Of(next)), uintptr(mem.Of(previous)), maskSize, 0, 0); errno != 0 {
		return sigaction{}, fmt.Errorf("handle signal %d: %w", sig, errno)
	}
	return *previous, nil
}

// DefaultAction gives a signal the kernel's default action. Package os/signal can
// only go back to Go's own handler.
func DefaultAction(sig syscall.Signal) {
	_, _ = swapAction(sig, new(sigaction)) // fails only for KILL and STOP
}

// Intercept puts the C function handler ahead of a signal's handler, which it first stores in next,
// and keeps that one's flags and mask. If the host has asked for no handler it does nothing, and next stays 0.
func Intercept(sig syscall.Signal, handler mem.Addr, next *mem.Addr) error {
	const ignore = 1 // SIG_IGN, just above SIG_DFL
	action, err := swapAction(sig, nil)
	if err != nil || action.handler <= ignore {
		return err
	}
	*next, action.handler = action.handler, handler
	_, err = swapAction(sig, &action)
	return err
}
