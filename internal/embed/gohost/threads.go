package gohost

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// This file tracks the VM's threads, so that teardown knows who is still inside and can wake them.

// threadEntry records where a thread came from, and where it is running.
type threadEntry struct {
	kind threadKind
	ctx  context.Context // of the host's call, if it is making one
	call *Call           // not nil if that has been handed off

	mu      sync.Mutex // keeps the pthread alive while it is signalled
	pthread mem.Addr   // 0 unless it is on one
}

type threadKind uint8

const (
	attachedByC threadKind = iota
	startedByJava
	pooled
)

func (o *threadEntry) moveTo(pthread mem.Addr) {
	o.mu.Lock()
	o.pthread = pthread
	o.mu.Unlock()
}

// ReserveThread implements boot.Host. A VM may take half of what the others have
// left, so that one that starts threads without end leaves room for them.
func (h *Host) ReserveThread(inAllVMs int64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if inAllVMs > boot.FewThreads && int64(h.platform) >= min(h.maxThreads, boot.ThreadLimit())-inAllVMs {
		return false
	}
	h.platform++
	return true
}

// UnreserveThread implements boot.Host.
func (h *Host) UnreserveThread() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.platform--
}

// Register implements boot.Host. The caller is inside the VM, so that cannot have been freed.
func (h *Host) Register(t *thread.Thread) (run func(body func())) {
	o := &threadEntry{kind: startedByJava}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.threads[t] = o
	h.inside++
	return func(body func()) {
		defer h.leave()
		h.run(t, o, body)
	}
}

// RunOnCaller implements boot.Host.
func (h *Host) RunOnCaller(stackSize int64, body func(*thread.Thread)) {
	o := &threadEntry{kind: startedByJava}
	if t, err := h.enter(stackSize, o); err == nil {
		defer h.leave()
		h.run(t, o, func() { body(t) })
	}
}

// OwnsGoHeap implements boot.Host.
func (h *Host) OwnsGoHeap() bool { return false }

// run calls body as t, and returns early if teardown unwinds the thread.
func (h *Host) run(t *thread.Thread, o *threadEntry, body func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	o.moveTo(gate.Self())
	defer o.moveTo(0)
	defer h.vm.Bridge.LeaveOSThread()
	var stopped error
	defer h.recoverThread(t, &stopped)
	debug.SetPanicOnFault(true)
	t.AcquireAccess()
	h.vm.Bridge.ThreadStarted(t)
	body()
}

// enter makes a thread for a goroutine from outside, which must call leave unless there is an error.
func (h *Host) enter(stackSize int64, o *threadEntry) (*thread.Thread, error) {
	h.mu.Lock()
	if h.ended {
		h.mu.Unlock()
		return nil, thread.ErrStopped
	}
	h.inside++
	h.mu.Unlock()
	t, err := h.vm.NewThread(stackSize)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		h.leaveLocked()
		return nil, err
	}
	h.threads[t] = o
	return t, nil
}

func (h *Host) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leaveLocked()
}

// leaveLocked needs mu. The last goroutine to leave a VM that has ended wakes its teardown.
func (h *Host) leaveLocked() {
	h.inside--
	if h.inside == 0 && h.ended {
		h.emptied.tryAcquire()
	}
}

// Attach implements boot.Host. Teardown does not wait for such a thread, since only C can end it.
func (h *Host) Attach() (*thread.Thread, error) {
	t, err := h.enter(h.vm.Options.StackSize, &threadEntry{kind: attachedByC, pthread: gate.Self()})
	if err == nil {
		h.leave()
	}
	return t, err
}

// Unregister implements boot.Host.
func (h *Host) Unregister(t *thread.Thread) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.threads, t)
}
