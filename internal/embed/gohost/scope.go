package gohost

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/thread"
)

// A scope keeps one thread of the pool for all the calls that a Go function, its body, makes.
//
// If its context can end, the body is handed to a goroutine of its own, once. Its calls with that context then
// run on that goroutine, and each is a job that the scope's caller can abandon. The caller never returns
// while the body runs Go code: it waits until the body ends, or is inside such a job. A body whose job has been abandoned is
// ended with runtime.Goexit when the Java code returns, since what follows the call would race with the caller.
//
// Any other call that can be cancelled is handed to the thread's worker, as usual.
type scope struct {
	thread *poolThread
	slot   semaphore // for one call at a time
	// Host.mu guards these.
	ended, abandoned bool

	done    <-chan struct{} // of the context
	body    atomic.Uintptr  // its goroutine, if it has its own
	current chan *job       // holds the job that the body is in, until either side takes it
}

// RunScope runs body with a context whose calls share one thread. Within a callback, a pinned
// thread or another scope, calls already do. An error that is not the body's comes second.
func (h *Host) RunScope(ctx context.Context, body func(context.Context) error) (result, refusal error) {
	if h.hasThread(ctx) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return body(ctx), nil
	}
	p, err := h.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.runCall(ctx, p.thread, nil, noWork); err != nil { // which resets the thread
		p.finish(nil)
		return nil, err
	}
	s := &scope{thread: p.thread, slot: make(semaphore, 1), done: ctx.Done(), current: make(chan *job, 1)}
	h.mu.Lock()
	p.thread.slot = s.slot
	h.leaveLocked()
	h.mu.Unlock()
	defer h.endScope(s, p)

	ctx = context.WithValue(ctx, h, contextValue{scope: s})
	if s.done == nil {
		return body(ctx), nil
	}
	return h.handOffBody(ctx, s, body)
}

func noWork(*thread.Thread) error { return nil }

func (h *Host) hasThread(ctx context.Context) bool {
	from, _ := ctx.Value(h).(contextValue)
	h.mu.Lock()
	defer h.mu.Unlock()
	return from.pinned != nil || from.scope != nil && !from.scope.ended || h.callbacks[gate.Self()] != nil
}

// bodyEnd is how a body has ended. With neither a return nor a panic, it was by runtime.Goexit.
type bodyEnd struct {
	returned bool
	result   error
	panicked any
}

func (h *Host) handOffBody(ctx context.Context, s *scope, body func(context.Context) error) (result, refusal error) {
	ended, gone := make(chan bodyEnd), make(chan struct{})
	go func() {
		var end bodyEnd
		defer func() {
			s.body.Store(0)
			end.panicked = withStack(recover())
			select {
			case ended <- end:
			case <-gone:
				if end.panicked != nil {
					panic(end.panicked)
				}
			}
		}()
		s.body.Store(gate.Goroutine())
		end.result = body(ctx)
		end.returned = true
	}()

	var current chan *job // nil until there is a reason to give up
	for cancelled, vmEnded := s.done, h.vm.Done(); ; {
		select {
		case end := <-ended:
			if end.panicked != nil {
				panic(end.panicked)
			} else if !end.returned {
				runtime.Goexit()
			}
			return end.result, nil
		case <-cancelled:
			current, cancelled, refusal = s.current, nil, ctx.Err()
		case <-vmEnded:
			current, vmEnded, refusal = s.current, nil, ErrEnded
		case j := <-current:
			if j.permit.abandon(j) {
				close(gone)
				return nil, j.call.revoke(refusal)
			}
		}
	}
}

// withStack keeps the place of a run-time error, which is about to move to another goroutine. Any other
// value stays as it is, for the host to recover.
func withStack(reason any) any {
	if fault, ok := reason.(runtime.Error); ok {
		return fmt.Errorf("%w\n\n%s", fault, debug.Stack())
	}
	return reason
}

// runsInline reports whether a call that can be cancelled is the body's own, and ends when the scope does.
func (s *scope) runsInline(ctx context.Context) bool {
	return s != nil && s.body.Load() == gate.Goroutine() && ctx.Done() == s.done
}

// setAbandoned says whether an abandoned call has the thread. A nil scope ignores it.
func (s *scope) setAbandoned(abandoned bool) {
	if s != nil {
		s.abandoned = abandoned
	}
}

func (s *scope) runInline(j *job) error {
	s.current <- j
	j.run()
	select {
	case <-s.current:
		return j.result()
	default: // the scope's caller has the job
	}
	if j.answer <- struct{}{}; j.abandoned.Load() {
		runtime.Goexit()
	}
	return j.err
}

// endScope frees the scope's slot of the pool at once, and its thread as soon as that has no call.
func (h *Host) endScope(s *scope, p Permit) {
	h.mu.Lock()
	s.ended = true
	h.mu.Unlock()
	h.whenFree(s.slot, func() {
		defer func() { <-s.slot }()
		h.mu.Lock()
		if h.ended {
			h.mu.Unlock()
			return
		}
		s.thread.slot = nil
		last := h.assignThread(Permit{h: h, thread: s.thread})
		h.mu.Unlock()
		_ = last.Run(context.Background(), noWork) // it clears the thread-locals, unless the VM has ended
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	p.release()
}
