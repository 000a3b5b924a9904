package thread

import (
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/futex"
)

// Forever is a timeout that never passes.
const Forever time.Duration = -1

// spins is how long a thread watches a word before it sleeps in the kernel, which
// costs some microseconds each way. On a busy machine that only keeps the waker from
// running, so after patience misses in a row it watches just one time in retryEvery.
const spins, patience, retryEvery = 100, 4, 16

// event is a flag that one thread waits for and any may set.
type event struct {
	state  atomic.Uint32
	misses uint32 // waits in a row that ended in the kernel
}

const (
	eventClear = iota
	eventSet
	eventAwaited
)

func (e *event) set() {
	if e.state.Swap(eventSet) == eventAwaited {
		futex.Wake(&e.state, 1)
	}
}

// wait clears the flag, once it is set or the timeout has passed. It may return early.
func (e *event) wait(timeout time.Duration) (wasSet bool) {
	if e.misses < patience || e.misses%retryEvery == 0 {
		for i := 0; i < spins && e.state.Load() == eventClear; i++ {
			futex.Pause()
		}
	}
	return e.sleep(timeout)
}

// sleep is wait without the watching.
func (e *event) sleep(timeout time.Duration) (wasSet bool) {
	if e.state.CompareAndSwap(eventClear, eventAwaited) {
		e.misses++
		futex.Wait(&e.state, eventAwaited, timeout)
	} else {
		e.misses = 0
	}
	return e.state.Swap(eventClear) == eventSet
}

// isAsleep reports whether t waits in the kernel for one of its events. Any goroutine may ask.
func (t *Thread) isAsleep() bool { return t.IsParked() || t.signal.state.Load() == eventAwaited }

// IsParked reports whether t sleeps in Unsafe.park. Any goroutine may ask.
func (t *Thread) IsParked() bool { return t.permit.state.Load() == eventAwaited }

// Interrupted reports whether the current java.lang.Thread is interrupted.
func (t *Thread) Interrupted() bool {
	return t.Context.Thread != 0 && t.Object().Bool(t.Space.Known.ThreadInterrupted)
}

func (t *Thread) takeInterrupt() bool {
	if !t.Interrupted() {
		return false
	}
	*t.Object().At(t.Space.Known.ThreadInterrupted).U8() = 0
	return true
}

// Interrupt wakes t, whose interrupt flag Java has set. Any goroutine may call it.
func (t *Thread) Interrupt() {
	t.signal.set()
	t.permit.set()
}

// Unpark gives t its permit. Any goroutine may call it.
func (t *Thread) Unpark() { t.permit.set() }

// Park is Unsafe.park. A timeout of zero only takes the permit.
func (t *Thread) Park(timeout time.Duration) {
	if t.permit.state.Swap(eventClear) == eventSet || timeout == 0 || t.Interrupted() {
		return
	}
	t.SetStatus(timed(timeout, Parked, TimedParked))
	deadline := newDeadline(timeout)
	t.ReleaseAccess()
	// It does not watch for the permit. It would then take each item of work as it came, and
	// fight the producer for their queue's cache lines, where a sleeper comes back to a batch.
	for left := timeout; left != 0 && !t.permit.sleep(left); {
		left = deadline.left()
	}
	t.AcquireAccess()
	t.SetStatus(Runnable)
}

// Sleep is Thread.sleep.
func (t *Thread) Sleep(duration time.Duration) error {
	t.SetStatus(Sleeping)
	t.waitInterruptibly(duration, func() bool { return false })
	t.SetStatus(Runnable)
	if t.takeInterrupt() {
		return model.InterruptedException.With("sleep interrupted")
	}
	return nil
}

// Pause waits until done, an interrupt or the timeout, and leaves the thread's status alone.
// Whoever makes done true calls Signal. It reports an interrupt, which it clears.
func (t *Thread) Pause(timeout time.Duration, done func() bool) (interrupted bool) {
	t.waitInterruptibly(timeout, done)
	return !done() && t.takeInterrupt()
}

// waitInterruptibly waits until done, an interrupt or the timeout.
func (t *Thread) waitInterruptibly(timeout time.Duration, done func() bool) {
	for deadline := newDeadline(timeout); !done() && !t.Interrupted() && deadline.left() != 0; {
		t.ReleaseAccess()
		t.signal.wait(deadline.left())
		t.AcquireAccess()
	}
}

func timed(timeout time.Duration, without, with Status) Status {
	if timeout == Forever {
		return without
	}
	return with
}

type deadline struct {
	start   time.Time
	timeout time.Duration
}

func newDeadline(timeout time.Duration) deadline {
	if timeout == Forever {
		return deadline{timeout: Forever}
	}
	return deadline{time.Now(), timeout}
}

// left is Forever, or the time that remains, down to zero.
func (d deadline) left() time.Duration {
	if d.timeout == Forever {
		return Forever
	}
	return max(d.timeout-time.Since(d.start), 0)
}
