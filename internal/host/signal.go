package host

import (
	"runtime"
	"syscall"

	"github.com/troupe-vm/troupe/internal/mem"
)

// DefaultAction gives a signal the kernel's default action. Package os/signal can
// only go back to Go's own handler.
func DefaultAction(sig syscall.Signal) {
	const maskSize = 8
	var pinner runtime.Pinner
	defer pinner.Unpin()
	action := new([4]uint64) // a struct sigaction of zeros is SIG_DFL
	pinner.Pin(action)
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), uintptr(mem.Of(action)), 0, maskSize, 0, 0) // fails only for KILL and STOP
}
