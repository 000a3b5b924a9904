package thread

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// A cpuClock is one of the two that Linux keeps for each thread.
type cpuClock int

const (
	userTime cpuClock = iota
	totalTime
)

// read returns nanoseconds.
func (c cpuClock) read(osThread int) int64 {
	if c == userTime {
		return clock.UserCPU(osThread).Read()
	}
	return clock.CPU(osThread).Read()
}

// Stopwatch adds up a thread's CPU time over the OS threads that it runs on. Reading the clocks at
// each move costs more than a short call does, so the time of a thread that moves counts from the first reading.
type Stopwatch struct {
	mu       invariant.Mutex[invariant.ThreadState] // keeps the OS thread alive while its clocks are read
	pthread  mem.Addr                               // the one that it has moved to, if any
	osThread int                                    // 0 unless it is counting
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
	s.pthread, s.osThread = pthread, 0
	if s.wanted && pthread != 0 {
		s.countOn(proc.ThreadID())
	}
}

// start counts on the calling OS thread.
func (s *Stopwatch) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.countOn(proc.ThreadID())
}

// countOn needs mu. Go reuses OS threads, so their clocks do not start at zero.
func (s *Stopwatch) countOn(osThread int) {
	s.osThread, s.atStart = osThread, [...]int64{userTime.read(osThread), totalTime.read(osThread)}
}

// total needs mu.
func (s *Stopwatch) total(c cpuClock) int64 {
	if s.osThread == 0 {
		return s.spent[c]
	}
	return s.spent[c] + c.read(s.osThread) - s.atStart[c]
}

func (s *Stopwatch) read(c cpuClock) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted = true
	if s.osThread == 0 && s.pthread != 0 {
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
