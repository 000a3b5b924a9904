package boot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/thread"
)

// A VM that has ended is taken down in these steps:
//
//  1. The supervisor halts every thread for good. Each panics with thread.ErrStopped
//     at its next safepoint or wait, and unwinds to where its goroutine came in.
//  2. The VM's descriptors are severed, and threads that are in C get a signal, so
//     that blocked calls return to a safepoint.
//  3. When no thread is left, everything is unmapped.
//
// A thread can stay in C, or in the host's own code, for as long as it likes, and C
// can have threads that the VM has never seen. In those cases only the heap and the
// direct buffers go back to the system, and the rest follows if it ever becomes safe.

// grace is how long Close waits for threads to stop.
const grace = time.Second

// Close ends the VM in good order, or abruptly once ctx has ended.
func (e *Embedded) Close(ctx context.Context) (err error) {
	defer context.AfterFunc(ctx, e.vm.sharing.abandon)()
	e.mu.Lock()
	first, within := e.drained == nil, e.callbacks[gate.Self()] != nil
	if first {
		e.drained = make(places, 1)
		close(e.closing)
		if e.running == 0 || within { // a callback cannot wait for its own call
			e.drained.tryTake()
		}
	}
	e.mu.Unlock()

	if first {
		err = e.shutDown(ctx)
	} else if !within {
		err = e.await(ctx, nil)
	}
	if e.vm.conclude(0, ErrClosed); within {
		return err
	}
	if <-e.settled; first {
		err = errors.Join(err, e.freeError)
		e.reportKept()
	}
	return err
}

// Abort ends a VM that has failed to boot.
func (e *Embedded) Abort() {
	e.vm.sharing.abandon()
	e.vm.conclude(0, ErrClosed)
	<-e.settled
}

// await returns an error only if ctx ends before both the event and the VM's end.
func (e *Embedded) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
	case <-e.vm.ended:
	case <-ctx.Done():
		if e.life.Err() == nil {
			return ctx.Err()
		}
	}
	return nil
}

// shutDown waits for the calls that are running, and then for the shutdown hooks.
func (e *Embedded) shutDown(ctx context.Context) error {
	if err := e.await(ctx, e.drained); err != nil {
		return err
	}
	err := e.urgently(ctx, func(t *thread.Thread) error {
		// With no heap left the hooks cannot run.
		_, _ = e.vm.Classes.CallStatic(t, "java/lang/Shutdown", "shutdown", "()V")
		t.Catch()
		e.vm.tools.Stopping(t, 0)
		e.vm.bridge.UnloadAgents(t)
		return nil
	})
	if errors.Is(err, ErrEnded) || errors.Is(err, ErrNoThread) {
		return nil
	}
	return err
}

// end shuts the doors. It runs once, before Done is closed.
func (e *Embedded) end() {
	e.mu.Lock()
	e.over = true
	e.mu.Unlock()
	e.vm.bridge.End()
	e.expire()
	go e.tearDown()
}

func (e *Embedded) tearDown() {
	m, start := e.vm, time.Now()
	failure := m.failure
	settle := func(err error, kept ...string) {
		select {
		case <-e.settled:
		default:
			m.profiler.Finish()
			e.freeError, e.kept = err, append(kept, e.keptForC()...)
			close(e.settled)
		}
	}
	var left census
	for pause := 50 * time.Microsecond; ; pause = min(pause*3/2, grace) {
		late := time.Since(start) > grace
		if !m.Threads.Closed() {
			// A collection is let finish, unless its thread may be the one that ended the VM.
			m.actors.CloseDown(m.Threads, late || !errors.Is(failure, ErrClosed))
		}
		// A thread of C's is not waited for, except that it must stop running Java before any memory goes.
		closed := m.Threads.Closed()
		if left = e.takeCensus(); left.inside == 0 && closed && (!left.running || late) {
			break
		}
		if m.Threads.Closed() && (!left.running || late) {
			m.bridge.DisarmUpcalls()
			e.resources.Sever()
			e.wakeAll()
		}
		if late {
			settle(e.discard(left), "the VM's metadata, code, stacks, libraries and file mappings, until its threads come back from C or from a Go function")
		}
		select {
		case <-e.emptied:
		case <-time.After(pause): // in an idle process, this takes a millisecond at least
		}
	}
	_ = closePart(m.reloader) // nothing is lost with a watch
	for s := range e.seats {
		s.worker.stop()
	}
	m.bridge.DisarmUpcalls()
	if e.resources.Sever(); left.stranded || e.hasRunForeign() && !onlyGoThreads() {
		settle(e.discard(left), "the VM's metadata, code, stacks, libraries and file mappings, which a thread in C code may still use")
	} else {
		settle(e.free())
	}
}

// census says who is still in a VM that has ended.
type census struct {
	inside   int  // goroutines that are yet to leave
	running  bool // a thread holds VM access
	stranded bool // a thread never will leave
}

func (e *Embedded) takeCensus() census {
	e.mu.Lock()
	defer e.mu.Unlock()
	c := census{inside: e.inside}
	for t, o := range e.occupants {
		c.running = c.running || t.HasAccess()
		c.stranded = c.stranded || o.origin == fromC
	}
	return c
}

func (e *Embedded) wakeAll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, o := range e.occupants {
		if o.mu.Lock(); o.pthread != 0 && o.origin != fromC && e.callbacks[o.pthread] == nil {
			signals.Wake(o.pthread)
		}
		o.mu.Unlock()
	}
}

// discard gives back what it can of a VM that must stay mapped.
func (e *Embedded) discard(left census) error {
	if left.running || !e.vm.Threads.Closed() {
		return nil
	}
	release := e.resources.ReleaseMemory
	if left.inside > 0 || e.anyInJDKLibrary() {
		release = e.resources.DiscardBuffers
	}
	return errors.Join(e.vm.Space.Heap.Discard(), release(e.hasRunForeign()))
}

// anyInJDKLibrary reports whether a thread that is left may be in one of the JDK's native methods.
func (e *Embedded) anyInJDKLibrary() (found bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer func() { found = recover() != nil || found }() // after a failure, a stack is in doubt
	for t, o := range e.occupants {
		if o.origin != fromC || t.Context.Native.JavaSP == layout.NotInC {
			continue
		}
		if f := t.Top(); f.Body != nil && f.Method().IsNative() && f.Method().Class.Loader.Privileged {
			return true
		}
	}
	return false
}

// keptForC describes what stays because C code from outside the JDK may use it.
func (e *Embedded) keptForC() (kept []string) {
	if count, bytes := e.resources.Given(); count > 0 && e.hasRunForeign() {
		kept = append(kept, fmt.Sprintf("direct buffers and native memory that C code may have been given (%d, of %d bytes in all)", count, bytes))
	}
	for _, path := range e.vm.bridge.Libraries().Resident() {
		kept = append(kept, "the library "+path+", which may have left a signal handler or a thread destructor")
	}
	return kept
}

// Kept describes what Close has not freed. It is empty before that has returned.
func (e *Embedded) Kept() []string {
	select {
	case <-e.settled:
		return slices.Clone(e.kept)
	default:
		return nil
	}
}

// reportKept does not wait long, since the host's writer may be what a thread is stuck in.
func (e *Embedded) reportKept() {
	if len(e.kept) == 0 {
		return
	}
	written := make(chan struct{})
	go func() {
		defer close(written)
		fmt.Fprintf(e.vm.Stderr, "troupe: Close had to keep %s\n", strings.Join(e.kept, "; and "))
	}()
	select {
	case <-written:
	case <-time.After(grace):
	}
}

// hasRunForeign reports whether the VM has called C code that is not the JDK's.
func (e *Embedded) hasRunForeign() bool {
	return e.vm.bridge.HasRunForeignCode()
}

// free unmaps a VM that no thread is in.
func (e *Embedded) free() (err error) {
	e.vm.profiler.Finish()
	foreign := e.hasRunForeign()
	e.mu.Lock()
	for t := range e.occupants {
		err = errors.Join(err, t.Free())
	}
	e.occupants, e.seats, e.idle = nil, nil, nil
	e.mu.Unlock()
	err = errors.Join(err, e.vm.disassemble(), e.logs.Close())
	if e.resources != nil {
		err = errors.Join(err, e.resources.Close(foreign))
	}
	return err
}

// stopInC deals with a thread that must stop, and that C has called back into Go.
//
// Go can unwind through the frames of C, on a thread that Go has started. That is
// harmless in the JDK's libraries, which go with the VM. Another library's threads
// may point into the frames, so such a thread stays where it is for ever, as all do
// when HotSpot exits. Only a goroutine of the host's has to be given back.
func (e *Embedded) stopInC() {
	self := gate.Self()
	e.mu.Lock()
	for t, o := range e.occupants {
		o.mu.Lock()
		here := o.pthread == self
		o.mu.Unlock()
		if !here {
			continue
		}
		if o.origin == fromHost || e.callbacks[self] != nil || o.origin == fromJava && !isInForeignCode(t) {
			e.mu.Unlock()
			panic(thread.ErrStopped)
		}
		t.Context.Access.Store(0)
		if o.origin == fromJava {
			o.origin = fromC
			e.countOut()
		}
	}
	e.mu.Unlock()
	select {}
}

func isInForeignCode(t *thread.Thread) (foreign bool) {
	defer func() { foreign = recover() != nil || foreign }() // after a failure, the stack is in doubt
	for f := range t.Frames() {
		if m := f.Method(); m.IsNative() && !m.Class.Loader.Privileged || f.Instr().Op == ir.LinkToNative {
			return true
		}
	}
	return false
}

// onlyGoThreads reports whether every thread of the process is Go's or a VM's. The counts
// cannot be read at one instant, so they must agree several times running.
func onlyGoThreads() bool {
	const needed, looks, interval = 3, 100, 500 * time.Microsecond
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	for look, agreed := 0, 0; look < looks; look++ {
		metrics.Read(sample)
		if agreed++; processThreads() != int(sample[0].Value.Uint64())+gate.RunningThreads() {
			agreed = 0
		} else if agreed == needed {
			return true
		}
		time.Sleep(interval)
	}
	return false
}

// processThreads returns 0 if the kernel does not say.
func processThreads() int {
	status, _ := os.ReadFile("/proc/self/status")
	words := strings.Fields(string(status))
	if i := slices.Index(words, "Threads:"); i >= 0 {
		count, _ := strconv.Atoi(words[i+1])
		return count
	}
	return 0
}
