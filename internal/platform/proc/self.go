// Package proc asks the kernel about this process and its threads, and sets up child processes.
package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Executable is a path to the running program that holds even if its file has been replaced or deleted.
const Executable = "/proc/self/exe"

// ThreadID returns the kernel's number for the calling OS thread.
func ThreadID() int { return unix.Gettid() }

// NameThread sets the name that the kernel shows for the calling thread, which is at most 15 bytes.
func NameThread(name string) {
	var text [16]byte
	copy(text[:len(text)-1], name)
	_, _, _ = unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&text)), 0) // a sandbox may refuse
}

// Threads returns the ID of each of the process's OS threads.
func Threads() ([]int, error) {
	entries, err := os.ReadDir("/proc/self/task")
	threads := make([]int, 0, len(entries))
	for _, entry := range entries {
		if thread, err := strconv.Atoi(entry.Name()); err == nil {
			threads = append(threads, thread)
		}
	}
	return threads, err
}

// ThreadCount returns how many OS threads the process has at one instant, or 0 if the kernel does not say.
func ThreadCount() int { return status("Threads:") }

// ResidentMemory returns the bytes of the process that are in memory, or 0 if the kernel does not say.
func ResidentMemory() int64 { return int64(status("VmRSS:")) << 10 }

func status(field string) (value int) {
	text, _ := os.ReadFile("/proc/self/status")
	words := strings.Fields(string(text))
	if i := slices.Index(words, field); i >= 0 {
		value, _ = strconv.Atoi(words[i+1])
	}
	return value
}

// CPUTime returns how long all of the process's threads have run.
func CPUTime() time.Duration {
	user, system := CPUTimes()
	return user + system
}

// CPUTimes divides that into the time outside the kernel and inside it.
func CPUTimes() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // a failure leaves 0
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

// Mappings returns the kernel's list of the process's memory mappings, as text.
func Mappings() ([]byte, error) { return os.ReadFile("/proc/self/maps") }

// Niceness returns that of an OS thread, from -20 to 19.
func Niceness(thread int) (niceness int, ok bool) {
	const highest = 20 // the system call counts down from it
	priority, err := unix.Getpriority(unix.PRIO_PROCESS, thread)
	return highest - priority, err == nil && thread != 0 // 0 would mean the caller
}

// SetNiceness sets that of the calling OS thread, which the processes that it starts inherit.
func SetNiceness(niceness int) error { return unix.Setpriority(unix.PRIO_PROCESS, 0, niceness) }

// Exit ends the process at once. It runs neither C's exit handlers nor the hooks of Go's runtime.
func Exit(status int) { syscall.Exit(status) }

// SetTimerSlack sets how many nanoseconds late the kernel may wake the calling OS thread, where 0 is the default. It returns the slack now in force.
func SetTimerSlack(nanoseconds int64) (int, error) {
	if err := unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(nanoseconds), 0, 0, 0); err != nil {
		return 0, err
	}
	return unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
}
