package thread

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A clock is one of the two that Linux keeps for each thread.
type clock int

const (
	userTime clock = iota
	totalTime
)

// read returns nanoseconds. Linux encodes the thread and the kind of clock in the clock's ID.
func (c clock) read(osThread int) int64 {
	const virtualClock, perThread = 1, 4
	var now unix.Timespec
	_ = unix.ClockGettime(int32(^osThread<<3|perThread|virtualClock+int(c)), &now) // the thread is alive
	return now.Nano()
}

// Stopwatch adds up a thread's CPU time over the OS threads that it runs on. Reading the clocks at
// each move costs more than a short call does, so the time of a thread that moves counts from the first reading.
type Stopwatch struct {
	mu       sync.Mutex // keeps the OS thread alive while its clocks are read
	pthread  mem.Addr   // the one that it has moved to, if any
	osThread int        // 0 unless it is counting
	wanted   bool

	atStart, spent [2]int64 // by clock
}

// MoveTo says that the thread now runs on the caller's pthread, or with 0 that it is about to leave it.
// A nil Stopwatch ignores it.
func (s *Stopwatch) MoveTo(pthread mem.Addr) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted {
		s.spent = [...]int64{s.total(userTime), s.total(totalTime)}
	}
	if s.pthread, s.osThread = pthread, 0; s.wanted && pthread != 0 {
		s.countOn(unix.Gettid())
	}
}

// start counts on the calling OS thread.
func (s *Stopwatch) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.countOn(unix.Gettid())
}

// countOn needs mu. Go reuses OS threads, so their clocks do not start at zero.
func (s *Stopwatch) countOn(osThread int) {
	s.osThread, s.atStart = osThread, [...]int64{userTime.read(osThread), totalTime.read(osThread)}
}

// total needs mu.
func (s *Stopwatch) total(c clock) int64 {
	if s.osThread == 0 {
		return s.spent[c]
	}
	return s.spent[c] + c.read(s.osThread) - s.atStart[c]
}

func (s *Stopwatch) read(c clock) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted = true; s.osThread == 0 && s.pthread != 0 {
		s.countOn(gate.ThreadID(s.pthread))
	}
	return s.total(c)
}

// OSThread returns the OS thread that the thread is on, or 0.
func (s *Stopwatch) OSThread() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pthread != 0 {
		return gate.ThreadID(s.pthread)
	}
	return s.osThread
}

// CPUTime returns the nanoseconds that the thread has run.
func (s *Stopwatch) CPUTime() int64 { return s.read(totalTime) }

// UserTime returns the part of CPUTime that was spent outside the kernel.
func (s *Stopwatch) UserTime() int64 { return s.read(userTime) }
