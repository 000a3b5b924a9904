// Package linux has the numbers that generated machine code needs to call the kernel or the C library.
// Go code calls the typed functions of the other platform packages instead.
package linux

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// System calls.
const (
	SysExitGroup   = unix.SYS_EXIT_GROUP
	SysFstat       = unix.SYS_FSTAT
	SysFutex       = unix.SYS_FUTEX
	SysSigaltstack = unix.SYS_SIGALTSTACK
	SysSigreturn   = unix.SYS_RT_SIGRETURN
	SysWrite       = unix.SYS_WRITE
)

// Arguments.
const (
	ClockMonotonic = unix.CLOCK_MONOTONIC
	TimerAbsolute  = unix.TIMER_ABSTIME
	SetTimerSlack  = unix.PR_SET_TIMERSLACK // for prctl

	DuplicateCloseOnExec = unix.F_DUPFD_CLOEXEC // for fcntl

	FutexWaitPrivate = 128 // FUTEX_WAIT | FUTEX_PRIVATE_FLAG
	FutexWakePrivate = 129 // FUTEX_WAKE | FUTEX_PRIVATE_FLAG

	ProtReadWrite = unix.PROT_READ | unix.PROT_WRITE
	MapShared     = unix.MAP_SHARED
)

// The layout of a struct stat.
const (
	StatSize  = int32(unsafe.Sizeof(unix.Stat_t{}))
	StatInode = int32(unsafe.Offsetof(unix.Stat_t{}.Ino))
)
