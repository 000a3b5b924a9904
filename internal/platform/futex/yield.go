package futex

import "golang.org/x/sys/unix"

// Yield lets another OS thread have the processor.
func Yield() { _, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
