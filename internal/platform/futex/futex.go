// Package futex holds the kernel and processor primitives under the VM's locks:
// sleeping on a word, pausing in a spin loop, and fencing every thread at once.
package futex

import (
	"math"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/linux"
)

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// Wait sleeps while word holds expected, until Wake or the timeout. A negative
// timeout means forever. Wait may return for no reason, so callers loop on their
// condition. The word may be in Go's heap or outside it.
func Wait(word *atomic.Uint32, expected uint32, timeout time.Duration) {
	if timeout == 0 || word.Load() != expected {
		return
	}
	if timeout < 0 {
		sleep(word, expected, nil)
		return
	}
	limit := syscall.NsecToTimespec(int64(timeout))
	sleep(word, expected, &limit)
}

// sleep gives up its P before it blocks. After a plain system call, the P would
// stand idle until Go's monitor thread noticed. The stack must not grow in between.
//
//go:nosplit
//go:norace
func sleep(word *atomic.Uint32, expected uint32, limit *syscall.Timespec) {
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), linux.FutexWaitPrivate,
		uintptr(expected), uintptr(unsafe.Pointer(limit)), 0, 0)
	exitsyscall()
}

// Wake wakes up to n of the threads that wait on word.
func Wake(word *atomic.Uint32, n int) {
	if n > 0 { // the kernel takes 0 to mean 1
		_, _, _ = syscall.RawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), linux.FutexWakePrivate, uintptr(min(n, math.MaxInt32)))
	}
}

// Yield lets another OS thread have the processor.
func Yield() { _, _, _ = syscall.Syscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
