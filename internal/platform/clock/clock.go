// Package clock reads the monotonic clock and the CPU clocks of threads, and sets timers on the latter.
package clock

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Now reads CLOCK_MONOTONIC, in nanoseconds, as C code in any process would.
//
//go:linkname Now runtime.nanotime
func Now() int64

// ID is the kernel's name for a clock.
type ID int32

// The ID of a thread's clock is the complement of the thread's ID, and then three bits for the kind of clock.
const (
	threadShift = 3
	perThread   = 4
	userTime    = 1 // CPUCLOCK_VIRT
	totalTime   = 2 // CPUCLOCK_SCHED
)

// OwnCPU counts the time that the calling OS thread has run.
const OwnCPU ID = unix.CLOCK_THREAD_CPUTIME_ID

// CPU counts the time that an OS thread has run.
func CPU(thread int) ID { return ID(^thread<<threadShift | perThread | totalTime) }

// UserCPU counts the time that an OS thread has run outside the kernel.
func UserCPU(thread int) ID { return ID(^thread<<threadShift | perThread | userTime) }

// Thread is the inverse of CPU and UserCPU.
func (id ID) Thread() int { return int(^id >> threadShift) }

// Read returns nanoseconds, or 0 if the clock's thread has ended.
func (id ID) Read() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(int32(id), &now) // a failure leaves 0
	return now.Nano()
}

// Timer sends signals to a thread as that thread uses the processor.
type Timer int32

// sigevent is the kernel's struct of that name.
type sigevent struct {
	value                  uint64
	signal, notify, thread int32
	_                      [11]int32
}

// StartProfilingTimer sends SIGPROF to an OS thread once it has run for first, and
// again each time that it has run for interval. The handler finds value in its siginfo_t.
func StartProfilingTimer(thread int, first, interval time.Duration, value uint64) (Timer, error) {
	const toThread = 4 // SIGEV_THREAD_ID
	var timer Timer
	event := sigevent{value: value, signal: int32(unix.SIGPROF), notify: toThread, thread: int32(thread)}
	_, _, errno := unix.RawSyscall(unix.SYS_TIMER_CREATE, uintptr(CPU(thread)), uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if errno != 0 {
		return 0, os.NewSyscallError("timer_create", errno)
	}
	times := unix.ItimerSpec{Interval: unix.NsecToTimespec(int64(interval)), Value: unix.NsecToTimespec(int64(first))}
	_, _, errno = unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
	if errno != 0 {
		timer.Stop()
		return 0, os.NewSyscallError("timer_settime", errno)
	}
	return timer, nil
}

// Stop deletes the timer.
func (t Timer) Stop() { _, _, _ = unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(t), 0, 0) }
