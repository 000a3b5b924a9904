package gohost

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/thread"
)

// A hand-off to a plain goroutine is quick, since Go runs that on the caller's processor as soon as the caller blocks.
// A pinned thread's worker has an OS thread of its own, which the kernel would have to wake. So there each side
// watches for the other for spinTime, which is about what that costs. On a busy machine that only keeps the other
// from running, so after patience misses in a row they watch just one time in retryEvery.
const spinTime, patience, retryEvery = 20 * time.Microsecond, 2, 64

// job is a call that has been handed off.
type job struct {
	permit Permit
	ctx    context.Context
	work   func(*thread.Thread) error // nil only ends a pinned thread
	call   Call

	err      error
	answered atomic.Bool
	answer   semaphore // is signalled after answered is set, as the worker's last use of the job

	// Host.mu orders these.
	abandoned   atomic.Bool
	finished    bool
	interrupted chan struct{} // not nil if an interrupt is on its way; closed when it has come
}

var jobs = sync.Pool{New: func() any { return &job{answer: make(semaphore, 1)} }}

// result ends a job that has been answered. It can be used again unless a stream or a callback has its Call.
func (j *job) result() error {
	err := j.err
	if !j.call.shared {
		*j = job{answer: j.answer}
		jobs.Put(j)
	}
	return err
}

// worker is the goroutine that runs a pool thread's handed-off calls. It holds no OS thread while
// it is idle, unless the thread is pinned.
type worker struct {
	next     atomic.Pointer[job]
	spinning atomic.Bool
	misses   atomic.Uint32 // calls in a row for which watching has not paid

	mu   sync.Mutex // keeps wake open until a job has been posted in full
	wake semaphore
}

// HandOff makes a call on another goroutine, and returns when that or ctx ends.
// So work may outlive it, and its results are for the caller only if the error is nil.
func (p Permit) HandOff(ctx context.Context, work func(*thread.Thread) error) error {
	h, pt := p.h, p.thread
	j := jobs.Get().(*job)
	j.permit, j.ctx, j.work = p, ctx, work
	if p.scope.runsInline(ctx) {
		return p.scope.runInline(j)
	}
	w := pt.worker
	if w == nil {
		w = &worker{wake: make(semaphore, 1)}
		pt.worker = w
		go w.serve(pt.pinned)
	}
	if w.post(j) && spin(j.answered.Load) {
		w.misses.Store(0)
	}
	done, ended := ctx.Done(), h.vm.Done()
	if j.answered.Load() {
		done, ended = nil, nil
	}
	select {
	case <-j.answer:
	case <-done:
		if p.abandon(j) {
			return j.call.revoke(ctx.Err())
		}
		<-j.answer
	case <-ended:
		_ = j.call.revoke(ErrClosed) // a loan ends with the VM
		return ErrEnded
	}
	return j.result()
}

// post reports whether the worker is watching.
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
			w.run(j, pinned)
		} else if _, open := <-w.wake; !open {
			return
		}
	}
}

func (j *job) run() {
	defer j.permit.finish(j)
	if j.work != nil {
		j.err = j.permit.h.runCall(j.ctx, j.permit.thread, j, j.work)
	}
	if j.err != nil {
		_ = j.call.endLoans(nil) // the VM has ended, and the caller will not look at its arguments
	}
}

func (w *worker) run(j *job, pinned bool) {
	h := j.permit.h
	pprof.SetGoroutineLabels(j.ctx)
	j.run()
	pprof.SetGoroutineLabels(context.Background())
	misses := w.misses.Add(1)
	alone := pinned && len(h.calls) == 0 && h.parallel && (misses <= patience || misses%retryEvery == 0)
	w.spinning.Store(alone)
	j.answered.Store(true)
	j.answer <- struct{}{}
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

func spin(done func() bool) bool {
	const pausesPerClockRead = 64
	for start := clock.Now(); clock.Now()-start < int64(spinTime); {
		for range pausesPerClockRead {
			if done() {
				return true
			}
			futex.Pause()
		}
	}
	return false
}
