package gohost

import (
	"context"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/thread"
)

// The pool, and cancellation
//
// A goroutine needs a Java thread to make a call. It gets a Permit from Acquire, which is one slot of a
// semaphore and one pool thread, and uses it in one of two ways:
//
//   - Run executes the Java code on the caller's own goroutine. That is the fast path: no
//     switch and no allocation. But the caller cannot return before the Java code does.
//   - HandOff gives the code to the pool thread's worker goroutine, and waits for either the
//     answer or the end of the context. Every call whose context can end goes this way.
//
// Stopping code is not safe in general (stop.go), so cancellation only abandons it. The slot is released at
// once, since the caller is gone, and the thread only when the code ends. With a pool of one:
//
//	                                   slots used   abandoned   threads
//	A acquires, and hands off              1            0       T1 runs A
//	B waits in Acquire                     1            0       T1 runs A
//	A's context ends, and A returns        0            1       T1 runs A
//	B acquires; no thread is idle          1            1       T1 runs A, a new T2 runs B
//	B finishes                             0            1       T1 runs A, T2 is idle
//	A's Java code finishes                 0            0       T2 is idle; T1 ends, as the pool is full
//
// So abandoned code never starves the pool. It could use up threads instead, which is why Acquire
// fails with ErrBusy at MaxAbandoned. It also must not touch what its caller passed: see cancellation.go.
//
// Some calls must not wait for a slot of the pool, and have a semaphore of their own:
//
//   - A call from a callback. The call that it is part of may hold the last slot, so waiting
//     would deadlock. It runs on top of the callback's frames if it can, and so has the same
//     locks. Otherwise it takes a slot of Host.nested, or fails.
//   - A call on a pinned thread, or in a scope (scope.go). Each of those has one slot.
//   - A thread dump or a collection, which is needed most when the pool is full.

// semaphore bounds a kind of call: each one sends to acquire a slot, and receives to release it.
// With a capacity of one, it also serves as a signal that is not lost.
type semaphore chan struct{}

func (s semaphore) tryAcquire() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

// Permit is the right to make one call. Its holder must use Run or HandOff, once.
type Permit struct {
	h      *Host
	thread *poolThread
	slot   semaphore // what to release when the caller returns, if anything
	scope  *scope
	// resumed is the thread of the callback that makes this call, which then needs no pool thread.
	resumed  *thread.Thread
	onCaller bool
}

// RunsOnCaller reports whether the call can Run on the caller's goroutine, or must be handed off.
func (p Permit) RunsOnCaller() bool { return p.onCaller }

// contextValue says which pinned thread, scope or callback a context belongs to. Its key is the Host.
type contextValue struct {
	pinned   *poolThread
	scope    *scope
	callback *callback
}

// Acquire waits until the pool has room for a call. A call from a callback never waits.
func (h *Host) Acquire(ctx context.Context) (Permit, error) {
	if err := ctx.Err(); err != nil {
		return Permit{}, err
	}
	from, _ := ctx.Value(h).(contextValue)
	done := ctx.Done()
	p := Permit{h: h, slot: h.calls, onCaller: done == nil}

	h.mu.Lock()
	defer h.mu.Unlock()
	var within *callback
	if len(h.callbacks) > 0 {
		within = h.callbacks[gate.Self()]
	}
	// A callback may have captured the scope's context, whose thread is waiting for it.
	if s := from.scope; s != nil && !s.ended && within == nil {
		if s.abandoned { // the wait might never end
			return Permit{}, ErrBusy
		} else if err := h.takeSlot(ctx, s.slot, true); err != nil {
			return Permit{}, err
		} else if !s.ended {
			p.thread, p.scope, p.slot = s.thread, s, nil
			return h.assignThread(p), nil
		}
		<-s.slot
	}
	nested := within != nil || from.callback != nil && !from.callback.returned
	switch pt := from.pinned; {
	case pt != nil && (within == nil || pt.t != within.t):
		if err := h.takeSlot(ctx, pt.slot, nested); err != nil {
			return Permit{}, err
		} else if pt.unpinned {
			<-pt.slot
			return Permit{}, ErrUnpinned
		}
		p.thread, p.slot, p.onCaller = pt, nil, false
	case !nested:
		if err := h.takeSlot(ctx, p.slot, false); err != nil {
			return Permit{}, err
		}
	case h.ended:
		return Permit{}, ErrEnded
	case within != nil && (done == nil || done == within.done):
		return Permit{h: h, resumed: within.t, onCaller: true}, nil
	default:
		if p.slot = h.nested; !p.slot.tryAcquire() {
			return Permit{}, ErrBusy
		}
	}
	return h.assignThread(p), nil
}

// takeSlot admits a call, and waits for its slot. h.mu is held.
func (h *Host) takeSlot(ctx context.Context, slot semaphore, nested bool) error {
	if err := h.admissionError(nested); err != nil || slot.tryAcquire() {
		return err
	}
	return h.awaitSlot(ctx, slot, nested)
}

// admissionError says why no call may start, or returns nil. h.mu is held.
func (h *Host) admissionError(nested bool) error {
	switch {
	case h.drained != nil && !nested:
		return ErrClosed
	case h.ended:
		return ErrEnded
	case h.abandoned >= h.config.MaxAbandoned && !nested:
		return ErrBusy
	}
	return nil
}

// awaitSlot unlocks h.mu while it waits.
func (h *Host) awaitSlot(ctx context.Context, slot semaphore, nested bool) (err error) {
	h.mu.Unlock()
	taken := false
	select {
	case slot <- struct{}{}:
		taken = true
	case <-ctx.Done():
		err = ctx.Err()
	case <-h.vm.Done():
	case <-h.closing:
		err = ErrClosed
		if nested {
			err = ErrBusy
		}
	}
	h.mu.Lock()
	if err == nil {
		err = h.admissionError(nested)
	}
	if err != nil && taken {
		<-slot
	}
	return err
}

// Service runs work that the host needs even when the pool is full.
func (h *Host) Service(ctx context.Context, work func(*thread.Thread) error) error {
	h.mu.Lock()
	err := h.awaitSlot(ctx, h.services, true)
	if h.drained != nil {
		if err == nil {
			<-h.services
		}
		err = ErrClosed
	}
	if err != nil {
		h.mu.Unlock()
		return err
	}
	p := h.assignThread(Permit{h: h, slot: h.services})
	h.mu.Unlock()
	return p.HandOff(ctx, work)
}

// RunUnbounded runs work of the VM's own, which no bound applies to.
func (h *Host) RunUnbounded(ctx context.Context, work func(*thread.Thread) error) error {
	h.mu.Lock()
	if h.ended {
		h.mu.Unlock()
		return ErrEnded
	}
	p := h.assignThread(Permit{h: h})
	h.mu.Unlock()
	return p.HandOff(ctx, work)
}

// assignThread gives a thread to a permit that has its slot. h.mu is held.
func (h *Host) assignThread(p Permit) Permit {
	switch n := len(h.idle); {
	case p.thread != nil:
	case n > 0:
		p.thread, h.idle = h.idle[n-1], h.idle[:n-1]
	default:
		p.thread = &poolThread{}
		h.poolThreads[p.thread] = true
	}
	h.inside++
	h.running++
	return p
}

// release frees the slot when the caller returns, even if the Java code runs on. h.mu is held.
func (p Permit) release() {
	h := p.h
	if p.slot != nil {
		<-p.slot
	}
	h.running--
	if h.running == 0 && h.drained != nil {
		h.drained.tryAcquire()
	}
}

// finish frees the thread when the Java code has ended. j is nil if that ran on the caller's goroutine.
func (p Permit) finish(j *job) {
	h, pt := p.h, p.thread
	h.mu.Lock()
	if j != nil {
		j.finished = true
	}
	if j != nil && j.abandoned.Load() {
		if j.interrupted != nil { // the interrupt must arrive before the next call clears it
			h.mu.Unlock()
			<-j.interrupted
			h.mu.Lock()
		}
		pt.interrupted = h.config.Interrupt || h.config.StopAfter != nil
		p.scope.setAbandoned(false)
		h.addAbandoned(-1)
	} else {
		p.release()
	}
	switch {
	case h.ended:
	case pt.slot != nil && !pt.unpinned:
		<-pt.slot
	case pt.slot == nil && pt.ready && len(h.idle) < h.config.PoolSize:
		h.idle = append(h.idle, pt)
	default:
		h.mu.Unlock()
		h.endPoolThread(pt)
		h.mu.Lock()
	}
	h.leaveLocked()
	h.mu.Unlock()
}

// abandon gives up on a job, unless it has just finished.
func (p Permit) abandon(j *job) bool {
	h := p.h
	h.mu.Lock()
	defer h.mu.Unlock()
	if j.finished {
		return false
	}
	j.abandoned.Store(true)
	p.scope.setAbandoned(true)
	h.addAbandoned(1)
	p.release()
	if h.config.Interrupt && !p.thread.booting {
		j.interrupted = make(chan struct{})
		go h.interrupt(p.thread, j)
	}
	if h.config.StopAfter != nil && !p.thread.booting {
		go h.stop(p.thread, j)
	}
	return true
}

// Pin returns a context whose calls all run on one thread, and the function that ends that thread.
func (h *Host) Pin(ctx context.Context) (context.Context, func()) {
	pt := &poolThread{slot: make(semaphore, 1), pinned: true}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended {
		h.poolThreads[pt] = true
	}
	// The caller of release may be in a synctest bubble, whose channels the worker cannot touch.
	asked, released := make(semaphore, 1), make(chan struct{})
	go func() {
		defer close(released)
		select {
		case <-asked:
			h.unpin(pt)
		case <-h.vm.Done():
		}
	}()
	return context.WithValue(ctx, h, contextValue{pinned: pt}), func() { asked.tryAcquire(); <-released }
}

// unpin ends a pinned thread, as soon as it has no call.
func (h *Host) unpin(pt *poolThread) {
	h.mu.Lock()
	pt.unpinned = true
	h.mu.Unlock()
	h.whenFree(pt.slot, func() {
		h.mu.Lock()
		if h.ended || !h.poolThreads[pt] {
			<-pt.slot
			h.mu.Unlock()
			return
		}
		p := h.assignThread(Permit{h: h, thread: pt})
		h.mu.Unlock()
		_ = p.HandOff(context.Background(), nil) // the thread is gone either way
	})
}

// whenFree takes a slot and calls then: now if it can, and otherwise on another goroutine, unless the VM ends first.
func (h *Host) whenFree(slot semaphore, then func()) {
	if slot.tryAcquire() {
		then()
		return
	}
	go func() {
		select {
		case slot <- struct{}{}:
			then()
		case <-h.vm.Done():
		}
	}()
}
