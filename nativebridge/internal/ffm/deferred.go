package ffm

import (
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/thread"
)

// A program may install an upcall stub as a signal handler, as terminal libraries do for
// SIGWINCH. Java cannot run there: the signal may have interrupted Go's scheduler, the collector
// or malloc. So the routine only copies the call into a ring, and returns. A goroutine
// waits for the ring, and has a thread of the VM make the calls in order.
//
// A handler claims a slot by advancing tail, fills it, and then marks it ready. It never waits.
// If the ring is full the call is dropped, as the kernel drops a signal that is already pending.

const deferredSlots = 1024 // a power of two

// deferredRing lies outside Go's heap.
type deferredRing struct {
	head, tail atomic.Uint32
	events     atomic.Uint32 // counts slots that became ready, and the end; the futex
	slots      [deferredSlots]deferredCall
}

// deferredCall is a call that a signal handler has left for later.
type deferredCall struct {
	frame upcallFrame
	// If the arguments were those of a handler, these are copies of what they pointed to.
	context [signals.UcontextSize]byte
	info    [signals.SiginfoSize]byte
	hasInfo uint32
	ready   atomic.Uint32
}

// deferredCalls serves a ring.
type deferredCalls struct {
	memory  mem.Region
	serving sync.Once
	stopped atomic.Bool
	server  sync.WaitGroup
}

func (d *deferredCalls) open() (err error) {
	d.memory, err = mem.Map(mem.SizeOf[deferredRing]())
	return err
}

func (d *deferredCalls) ring() *deferredRing { return mem.At[deferredRing](d.memory.Start) }

// stop ends the goroutine, once any call that it is making has returned.
func (d *deferredCalls) stop() {
	if !d.stopped.Swap(true) && d.memory.Size != 0 {
		d.ring().events.Add(1)
		futex.Wake(&d.ring().events, 1)
	}
}

func (d *deferredCalls) close() error {
	if d.memory.Size == 0 {
		return nil
	}
	d.stop()
	d.server.Wait()
	return d.memory.Unmap()
}

// next returns the oldest call, or nil if that is not ready.
func (r *deferredRing) next() *deferredCall {
	if call := &r.slots[r.head.Load()%deferredSlots]; call.ready.Load() != 0 {
		return call
	}
	return nil
}

func (r *deferredRing) release(call *deferredCall) {
	call.ready.Store(0)
	r.head.Add(1)
}

// serveDeferred starts the goroutine, unless it runs already.
func (l *Linker) serveDeferred() {
	d := &l.deferred
	d.serving.Do(func() {
		d.server.Go(func() {
			for ring := d.ring(); ; {
				seen := ring.events.Load()
				if d.stopped.Load() {
					return
				}
				if ring.next() != nil {
					l.vm.Life.RunAttached("Signal Upcalls", l.makeDeferredCalls)
				}
				futex.Wait(&ring.events, seen, -1)
			}
		})
	})
}

func (l *Linker) makeDeferredCalls(t *thread.Thread) error {
	ring := l.deferred.ring()
	for call := ring.next(); call != nil; call = ring.next() {
		if call.hasInfo != 0 {
			signals.ClearFloatState(mem.Of(&call.context))
			call.frame.ints[1], call.frame.ints[2] = uint64(mem.Of(&call.info)), uint64(mem.Of(&call.context))
		}
		// The program may have restored the old handler and freed the stub since the signal came.
		if handle := call.frame.target(); handle != model.Null {
			result, err := l.callHandle(t, &call.frame, handle)
			l.finishUpcall(t, &call.frame, result, err)
		}
		ring.release(call)
	}
	return nil
}
