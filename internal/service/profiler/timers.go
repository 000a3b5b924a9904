package profiler

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// timers keeps a timer on the CPU clock of each thread of the process. One timer for the whole
// process would lose signals once several threads were busy.
type timers struct {
	interval time.Duration
	token    uint64

	mu       sync.Mutex
	byThread map[int]int32 // nil once stopped
}

func startTimers(interval time.Duration, token uint64) (*timers, error) {
	t := &timers{interval: interval, token: token, byThread: map[int]int32{}}
	if err := t.add(unix.Gettid()); err != nil {
		return nil, err
	}
	t.update()
	return t, nil
}

// sigevent is the kernel's.
type sigevent struct {
	value                  uint64
	signal, notify, thread int32
	_                      [11]int32
}

func (t *timers) add(thread int) error {
	const toThread, threadClock = 4, 6
	if _, known := t.byThread[thread]; known || t.byThread == nil {
		return nil
	}
	var id int32
	event := sigevent{value: t.token, signal: int32(unix.SIGPROF), notify: toThread, thread: int32(thread)}
	if _, _, errno := unix.RawSyscall(unix.SYS_TIMER_CREATE, uintptr(^thread<<3|threadClock), uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&id))); errno != 0 {
		return os.NewSyscallError("timer_create", errno)
	}
	t.byThread[thread] = id
	// A random start gives a thread that runs for less than the interval its fair chance.
	times := unix.ItimerSpec{Interval: unix.NsecToTimespec(int64(t.interval)), Value: unix.NsecToTimespec(1 + rand.Int64N(int64(t.interval)))}
	if _, _, errno := unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(id), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
		return os.NewSyscallError("timer_settime", errno)
	}
	return nil
}

func (t *timers) addSelf() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.add(unix.Gettid()) // update tries again
}

// update follows the threads that have come and gone.
func (t *timers) update() {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return
	}
	alive := make(map[int]bool, len(entries))
	for _, entry := range entries {
		if thread, err := strconv.Atoi(entry.Name()); err == nil {
			alive[thread] = true
			_ = t.add(thread) // it may have ended since
		}
	}
	t.keep(alive)
}

func (t *timers) keep(alive map[int]bool) {
	for thread, id := range t.byThread {
		if !alive[thread] {
			_, _, _ = unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(id), 0, 0)
			delete(t.byThread, thread)
		}
	}
}

func (t *timers) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keep(nil)
	t.byThread = nil
}
