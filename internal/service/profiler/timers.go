package profiler

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// timers keeps a timer on the CPU clock of each thread of the process. One timer for the whole
// process would lose signals once several threads were busy.
type timers struct {
	interval time.Duration
	token    uint64

	mu       sync.Mutex
	byThread map[int]clock.Timer // nil once stopped
}

func startTimers(interval time.Duration, token uint64) (*timers, error) {
	t := &timers{interval: interval, token: token, byThread: map[int]clock.Timer{}}
	if err := t.add(proc.ThreadID()); err != nil {
		return nil, err
	}
	t.update()
	return t, nil
}

func (t *timers) add(thread int) error {
	if _, known := t.byThread[thread]; known || t.byThread == nil {
		return nil
	}
	// A random start gives a thread that runs for less than the interval its fair chance.
	timer, err := clock.StartProfilingTimer(thread, 1+rand.N(t.interval), t.interval, t.token)
	if err == nil {
		t.byThread[thread] = timer
	}
	return err
}

func (t *timers) addSelf() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.add(proc.ThreadID()) // update tries again
}

// update follows the threads that have come and gone.
func (t *timers) update() {
	t.mu.Lock()
	defer t.mu.Unlock()
	threads, err := proc.Threads()
	if err != nil {
		return
	}
	alive := make(map[int]bool, len(threads))
	for _, thread := range threads {
		alive[thread] = true
		_ = t.add(thread) // it may have ended since
	}
	t.keep(alive)
}

func (t *timers) keep(alive map[int]bool) {
	for thread, timer := range t.byThread {
		if !alive[thread] {
			timer.Stop()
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
