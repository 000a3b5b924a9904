package gohost

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/thread"
)

// spinTime is how long each side of a hand-off watches for the other before it
// sleeps. It is about what a wake-up on another processor costs.
const spinTime = 20 * time.Microsecond

// job is a call that has been handed off.
type job struct {
	permit Permit
	ctx    context.Context
	work   func(*thread.Thread) error // nil only ends a pinned thread
	call   *Call

	err      error
	answered atomic.Bool
	answer   chan struct{} // closed after answered is set

	// Host.mu orders these.
	abandoned   atomic.Bool
	finished    bool
	interrupted chan struct{} // not nil if an interrupt is on its way; closed when it has come
}

// worker is the goroutine that runs a pool thread's handed-off calls. It holds no OS thread while
// it is idle, unless the thread is pinned.
type worker struct {
	next     atomic.Pointer[job]
	spinning atomic.Bool

	mu   sync.Mutex // keeps wake open until a job has been posted in full
	wake semaphore
}

// HandOff makes a call on another goroutine, and returns when that or ctx ends.
// So work may outlive it, and its results are for the caller only if the error is nil.
func (p Permit) HandOff(ctx context.Context, work func(*thread.Thread) error) error {
	h, pt := p.h, p.thread
	j := &job{permit: p, ctx: ctx, work: work, call: new(Call), answer: make(chan struct{})}
	w := pt.worker
	if w == nil {
		w = &worker{wake: make(semaphore, 1)}
		pt.worker = w
		go w.serve(pt.slot != nil)
	}
	if w.post(j) {
		spin(j.answered.Load)
	}
	if !j.answered.Load() {
		select {
		case <-j.answer:
		case <-ctx.Done():
			if p.abandon(j) {
				j.call.revoke(ctx.Err())
				return ctx.Err()
			}
			<-j.answer
		case <-h.vm.Done():
			j.call.revoke(ErrClosed)
			return ErrEnded
		}
	}
	return j.err
}

// post reports whether the worker is awake. If not, Go runs it on this processor
// as soon as the caller blocks, and spinning would only hold it up.
func (w *worker) post(j *job) (awake bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.next.Store(j)
	awake = w.spinning.Load()
	if !awake {
		w.wake.tryAcquire()
	}
	return awake
}

func (w *worker) serve(pinned bool) {
	if pinned {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	}
	for {
		if j := w.next.Swap(nil); j != nil {
			w.run(j)
		} else if _, open := <-w.wake; !open {
			return
		}
	}
}

func (w *worker) run(j *job) {
	h := j.permit.h
	func() {
		defer j.permit.finish(j)
		if j.work != nil {
			j.err = h.runCall(j.ctx, j.permit.thread, j, j.work)
		}
	}()
	// Spin only when no other call needs the processor.
	alone := len(h.calls) == 0 && h.parallel
	w.spinning.Store(alone)
	j.answered.Store(true)
	close(j.answer)
	if alone {
		spin(func() bool { return w.next.Load() != nil })
		w.spinning.Store(false)
	}
}

// stop ends the worker, if there is one, once it has no job.
func (w *worker) stop() {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		close(w.wake)
	}
}

func spin(done func() bool) {
	const pausesPerClockRead = 64
	for start := clock.Now(); clock.Now()-start < int64(spinTime); {
		for range pausesPerClockRead {
			if done() {
				return
			}
			futex.Pause()
		}
	}
}
