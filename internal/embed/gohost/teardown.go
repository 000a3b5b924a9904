package gohost

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/thread"
)

// Teardown
//
// HotSpot never frees a VM: the process exits. A Go program outlives its VMs, and may start hundreds in
// turn, so their memory, descriptors and threads must go. The difficulty is that memory can be unmapped
// only when no thread will touch it again, and that a thread may be anywhere: running Java, waiting,
// blocked in a system call of the JDK's, inside somebody else's C library, or in a Go callback.
//
// Close first shuts down in good order: it refuses new calls, waits for the running ones, and runs
// the shutdown hooks. Then it ends the VM, as System.exit or a fault also would, and tearDown begins:
//
//  1. The supervisor halts every thread permanently. Each panics with thread.ErrStopped at its next
//     safepoint or wait, and unwinds to recoverThread, where its goroutine entered the VM.
//  2. Once no thread has VM access, the VM's descriptors are severed, and threads that are in C
//     get a signal. So blocked calls fail and return to a safepoint, where step 1 catches them.
//  3. When Host.inside has fallen to zero, everything is unmapped.
//
// For example, take a VM with three threads at Close:
//
//	T1 spins in a compiled loop     reaches a poll, and unwinds in step 1
//	T2 is blocked in accept(2)      gets an error in step 2, and unwinds as it returns to Java
//	T3 sleeps in a Go callback      cannot be woken
//
// After a second T3 is still inside. Nobody has VM access or can get it, so the pages of the heap and of
// direct buffers are discarded, which leaves their addresses mapped. Close returns, and reports what it has
// kept. tearDown keeps checking. When the callback returns, T3 unwinds too, and step 3 frees the rest.
//
// Step 3 never comes if a thread is stranded: attached by C, or stopped in the middle of a library from
// outside the JDK (see StopThreadInC). Nor does it if such a library has run and the process has threads
// that are not Go's, since those may be the library's, and may still be running its code.

// grace is how long Close waits for threads to stop.
const grace = time.Second

// Close ends the VM in good order, or abruptly once ctx has ended.
func (h *Host) Close(ctx context.Context) (err error) {
	defer context.AfterFunc(ctx, h.vm.AbandonSnapshot)()
	h.mu.Lock()
	first, within := h.drained == nil, h.callbacks[gate.Self()] != nil
	if first {
		h.drained = make(semaphore, 1)
		close(h.closing)
		if h.running == 0 || within { // a callback cannot wait for its own call
			h.drained.tryAcquire()
		}
	}
	h.mu.Unlock()

	if first {
		err = h.shutDown(ctx)
	} else if !within {
		err = h.await(ctx, nil)
	}
	h.vm.End(0, ErrClosed)
	if within {
		return err
	}
	<-h.tornDown
	if first {
		err = errors.Join(err, h.freeError)
		h.reportKept()
	}
	return err
}

// Kill ends and frees a VM that has failed to boot, and so has no calls or hooks to wait for.
func (h *Host) Kill() {
	h.vm.AbandonSnapshot()
	h.vm.End(0, ErrClosed)
	<-h.tornDown
}

// await returns an error only if ctx ends before both the event and the VM's end.
func (h *Host) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
	case <-h.vm.Done():
	case <-ctx.Done():
		if h.lifetime.Err() == nil {
			return ctx.Err()
		}
	}
	return nil
}

// shutDown waits for the calls that are running, and then for the shutdown hooks.
func (h *Host) shutDown(ctx context.Context) error {
	if err := h.await(ctx, h.drained); err != nil {
		return err
	}
	h.vm.StopSaving()
	err := h.RunUnbounded(ctx, func(t *thread.Thread) error {
		// With no heap left the hooks cannot run.
		_, _ = h.vm.Classes.CallStatic(t, "java/lang/Shutdown", "shutdown", "()V")
		t.Catch()
		h.vm.FinishTraining(t)
		h.vm.Tools.Stopping(t, 0)
		h.vm.Bridge.UnloadAgents(t)
		return nil
	})
	if errors.Is(err, ErrEnded) || errors.Is(err, ErrNoThread) {
		return nil
	}
	return err
}

// Abort implements boot.Host. Only the VM ends, and not the process.
func (h *Host) Abort(status int) { h.vm.End(status, nil) }

// Ending implements boot.Host. The VM does not end with its last thread, but when the Go program closes it.
func (*Host) Ending() <-chan struct{} { return nil }

// Ended implements boot.Host. It refuses new calls and attachments, and starts teardown.
func (h *Host) Ended(failure error) {
	h.mu.Lock()
	h.ended = true
	h.mu.Unlock()
	h.vm.Bridge.End()
	h.endLifetime()
	go h.tearDown(failure)
}

func (h *Host) tearDown(failure error) {
	m, start := h.vm, time.Now()
	// report lets Close return. Only its first call counts.
	report := func(err error, kept ...string) {
		select {
		case <-h.tornDown:
		default:
			m.Profiler.Finish()
			h.freeError, h.kept = errors.Join(m.WriteArchives(), err), append(kept, h.keptForC()...)
			close(h.tornDown)
		}
	}
	var left remainingThreads
	for pause := 50 * time.Microsecond; ; pause = min(pause*3/2, grace) {
		late := time.Since(start) > grace
		if !m.Threads.Closed() {
			// A running collection may finish first, unless its thread may be the one that ended the VM.
			m.Actors.CloseDown(m.Threads, late || !errors.Is(failure, ErrClosed))
		}
		// A thread that C has attached is not waited for, but it must stop running Java before any memory is freed.
		closed := m.Threads.Closed()
		left = h.countThreads()
		if left.inside == 0 && closed && (!left.running || late) {
			break
		}
		if m.Threads.Closed() && (!left.running || late) {
			m.Bridge.DisarmUpcalls()
			h.resources.Sever()
			h.wakeAll()
		}
		if late {
			report(h.discard(left), "the VM's metadata, code, stacks, libraries and file mappings, until its threads come back from C or from a Go function")
		}
		select {
		case <-h.emptied:
		case <-time.After(pause): // in an idle process, this takes a millisecond at least
		}
	}
	m.StopReloading()
	for pt := range h.poolThreads {
		pt.worker.stop()
	}
	m.Bridge.DisarmUpcalls()
	h.resources.Sever()
	if left.stranded || h.hasRunForeign() && !onlyGoThreads() {
		report(h.discard(left), "the VM's metadata, code, stacks, libraries and file mappings, which a thread in C code may still use")
	} else {
		report(h.free())
	}
}

// remainingThreads says who is still in a VM that has ended.
type remainingThreads struct {
	inside   int  // goroutines that have not left
	running  bool // a thread holds VM access
	stranded bool // a thread will never leave
}

func (h *Host) countThreads() remainingThreads {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := remainingThreads{inside: h.inside}
	for t, o := range h.threads {
		c.running = c.running || t.HasAccess()
		c.stranded = c.stranded || o.kind == attachedByC
	}
	return c
}

func (h *Host) wakeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, o := range h.threads {
		o.mu.Lock()
		if o.pthread != 0 && o.kind != attachedByC && h.callbacks[o.pthread] == nil {
			signals.Wake(o.pthread)
		}
		o.mu.Unlock()
	}
}

// discard gives back what it can of a VM that must stay mapped.
func (h *Host) discard(left remainingThreads) error {
	h.checkUnsafe()
	if left.running || !h.vm.Threads.Closed() {
		return nil
	}
	release := h.resources.ReleaseMemory
	if left.inside > 0 || h.anyInJDKLibrary() {
		release = h.resources.DiscardBuffers
	}
	return errors.Join(h.vm.Space.Heap.Discard(), release(h.hasRunForeign()))
}

// anyInJDKLibrary reports whether a thread that is left may be in one of the JDK's native methods.
func (h *Host) anyInJDKLibrary() (found bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer func() { found = recover() != nil || found }() // after a failure, a stack may be corrupt
	for t, o := range h.threads {
		if o.kind != attachedByC || t.Context.Native.JavaSP == layout.NotInC {
			continue
		}
		if f := t.Top(); f.Body != nil && f.Method().IsNative() && f.Method().Class().Loader().Privileged {
			return true
		}
	}
	return false
}

// keptForC describes what stays because C code from outside the JDK may use it.
func (h *Host) keptForC() (kept []string) {
	if count, bytes := h.resources.Exposed(); count > 0 && h.hasRunForeign() {
		kept = append(kept, fmt.Sprintf("direct buffers and native memory that C code may have been given (%d, of %d bytes in all)", count, bytes))
	}
	for _, path := range h.vm.Bridge.Libraries().Resident() {
		kept = append(kept, "the library "+path+", which may have left a signal handler or a thread destructor")
	}
	return kept
}

// Kept describes what Close has not freed. It is empty before that has returned.
func (h *Host) Kept() []string {
	select {
	case <-h.tornDown:
		return slices.Clone(h.kept)
	default:
		return nil
	}
}

// reportKept does not wait long, since the host's writer may be what a thread is stuck in.
func (h *Host) reportKept() {
	if len(h.kept) == 0 {
		return
	}
	written := make(chan struct{})
	go func() {
		defer close(written)
		fmt.Fprintf(h.vm.Stderr, "troupe: Close had to keep %s\n", strings.Join(h.kept, "; and "))
	}()
	select {
	case <-written:
	case <-time.After(grace):
	}
}

// hasRunForeign reports whether the VM has called C code that is not the JDK's.
func (h *Host) hasRunForeign() bool {
	return h.vm.Bridge.HasRunForeignCode()
}

// free unmaps a VM that no thread is in.
func (h *Host) free() (err error) {
	h.checkUnsafe()
	h.vm.Profiler.Finish()
	foreign := h.hasRunForeign()
	h.mu.Lock()
	for t := range h.threads {
		err = errors.Join(err, t.Free())
	}
	h.threads, h.poolThreads, h.idle = nil, nil, nil
	h.mu.Unlock()
	err = errors.Join(err, h.vm.Free(), h.logs.Close())
	if h.resources != nil {
		err = errors.Join(err, h.resources.Close(foreign))
	}
	return err
}

// StopThread implements boot.Host.
func (*Host) StopThread() { panic(thread.ErrStopped) }

// StopThreadInC implements boot.Host.
//
// Go can unwind through the frames of C, on a thread that Go has started. That is
// harmless in the JDK's libraries, which go with the VM. Another library's threads
// may point into the frames, so such a thread stays where it is for ever, as all do
// when HotSpot exits. Only the host's own goroutines must be unwound in any case.
func (h *Host) StopThreadInC() {
	self := gate.Self()
	h.mu.Lock()
	for t, o := range h.threads {
		o.mu.Lock()
		here := o.pthread == self
		o.mu.Unlock()
		if !here {
			continue
		}
		if o.kind == pooled || h.callbacks[self] != nil || o.kind == startedByJava && !isInForeignCode(t) {
			h.mu.Unlock()
			panic(thread.ErrStopped)
		}
		t.Context.Access.Store(0)
		if o.kind == startedByJava {
			o.kind = attachedByC
			h.leaveLocked()
		}
	}
	h.mu.Unlock()
	select {}
}

func isInForeignCode(t *thread.Thread) (foreign bool) {
	defer func() { foreign = recover() != nil || foreign }() // after a failure, the stack may be corrupt
	for f := range t.FramesOnStack {
		if m := f.Method(); m.IsNative() && !m.Class().Loader().Privileged || f.Instr().Op == ir.LinkToNative {
			return true
		}
	}
	return false
}

// onlyGoThreads reports whether every thread of the process is Go's or a VM's. The counts
// cannot be read at one instant, so they must agree several times in a row.
func onlyGoThreads() bool {
	const needed, looks, interval = 3, 100, 500 * time.Microsecond
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	for look, agreed := 0, 0; look < looks; look++ {
		metrics.Read(sample)
		agreed++
		if proc.ThreadCount() != int(sample[0].Value.Uint64())+gate.RunningThreads() {
			agreed = 0
		} else if agreed == needed {
			return true
		}
		time.Sleep(interval)
	}
	return false
}
