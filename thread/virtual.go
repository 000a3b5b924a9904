package thread

import (
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A virtual thread is the JDK's own, and parks by yielding its continuation. To
// unmount at a monitor, the VM does the same for it: it sets VirtualThread.state and
// suspends the continuation. When the monitor is free, it puts the thread on a list
// from which a thread of the JDK's schedules it again.

// Values of VirtualThread.state.
const (
	virtualTimedParking = 6
	virtualBlocking     = 12
	virtualBlocked      = 13
	virtualWaiting      = 15
	virtualWait         = 16
	virtualTimedWaiting = 17
	virtualTimedWait    = 18
)

// virtualThread is the VM's side of a virtual thread that has started and not ended.
type virtualThread struct {
	waiter *waiter // while it is unmounted at a monitor
	number uint32
}

type virtualThreads struct {
	table  model.Table[virtualThread]
	swept  int // how many the last sweep left in the table
	fields atomic.Pointer[virtualFields]

	mu        invariant.Mutex[invariant.ThreadState]
	unblocked layout.NarrowRef // the list, linked through VirtualThread.next
	unblocker *Thread
}

type virtualFields struct {
	class                                  layout.Offset
	state, next, onList, notified, timeout int32
}

// ownerNumber is where a virtual thread keeps its number: the half of eetop that
// platform threads leave alone.
func (g *Group) ownerNumber(virtual model.Ref) *uint32 {
	return virtual.At(g.Space.Known.ThreadEETop + layout.VirtualNumber).U32()
}

// SetCurrent is Thread.setCurrentThread. Monitors belong to the thread that is current. Generated code does the same unless it needs a new number.
func (t *Thread) SetCurrent(object model.Ref) error {
	if err := t.inflateHashedLocks(); err != nil {
		return err
	}
	virtuals := &t.Group.virtuals
	t.Context.Thread = object.Narrow()
	if object == t.Carrier() {
		t.setOwner(t.id)
		return nil
	}
	if virtuals.fields.Load() == nil {
		at := func(name string) int32 { return t.Space.ClassOf(object).Field(name).Offset }
		virtuals.fields.Store(&virtualFields{object.ClassOffset(), at("state"), at("next"), at("onWaitingList"), at("notified"), at("timeout")})
	}
	number := t.Group.ownerNumber(object)
	if *number == 0 && t.Context.Ended != 0 {
		*number, t.Context.Ended = t.Context.Ended, 0
	} else if *number == 0 {
		started := new(virtualThread)
		started.number = virtuals.table.Add(started)
		*number = started.number
	}
	t.setOwner(layout.FirstVirtualOwner + *number)
	return nil
}

// EndVirtual says that the current virtual thread has run its last code.
func (t *Thread) EndVirtual() {
	t.forgetEnded()
	if v := t.virtual(); v != nil {
		t.Context.Ended = v.number
	}
}

func (t *Thread) forgetEnded() {
	if t.Context.Ended != 0 {
		t.Group.virtuals.table.Remove(t.Context.Ended)
		t.Context.Ended = 0
	}
}

// virtual returns the virtual thread that is current, or nil.
func (t *Thread) virtual() *virtualThread {
	if t.Context.ID < layout.FirstVirtualOwner {
		return nil
	}
	return t.Group.virtuals.table.Get(t.Context.ID - layout.FirstVirtualOwner)
}

// resumedWaiter returns the queue entry at a monitor that t was resumed for, if any. With one, it is a safepoint.
func (t *Thread) resumedWaiter() (w *waiter) {
	if v := t.virtual(); v != nil && t.Mount() != 0 {
		w, v.waiter = v.waiter, nil
	}
	if w != nil {
		t.reportMount(w)
	}
	return w
}

// readyToUnmount decides how w is to be woken: as a virtual thread, if t can unmount,
// and otherwise as t. It is a safepoint.
func (t *Thread) readyToUnmount(w *waiter, s Suspender, timed bool) bool {
	ready := s != nil && t.virtual() != nil && t.Mount().IsVirtual()
	if ready {
		t.reportUnmount(w)
		pinning, _ := s.PrepareSuspend(t, timed) // in a full heap it waits on its carrier
		ready = pinning == NotPinned
	}
	handle := w.virtual
	if ready && handle == 0 {
		var err error
		handle, err = t.Space.Globals.New(t.Object())
		ready = err == nil
	}
	if !ready {
		t.reportMount(w)
	}
	w.monitor.mu.Lock()
	defer w.monitor.mu.Unlock()
	w.thread, w.virtual = t, handle
	if ready {
		w.thread = nil
	}
	return ready
}

func (t *Thread) unmount(w *waiter, state uint32) error {
	t.virtual().waiter, w.unmounting = w, true // a watcher may come meanwhile
	t.Object().At(t.Group.virtuals.fields.Load().state).Atomic32().Store(state)
	return ErrSuspend
}

func (t *Thread) unmountWaiting(w *waiter, timeout time.Duration) error {
	state, fields := uint32(virtualWaiting), t.Group.virtuals.fields.Load()
	if timeout != Forever {
		state = virtualTimedWaiting
		t.Object().SetLong(fields.timeout, timeout.Milliseconds())
	}
	*t.Object().At(fields.notified).U8() = 0
	w.monitor.exit(t)
	return t.unmount(w, state)
}

// remount frees what readyToUnmount took.
func (t *Thread) remount(w *waiter) {
	if w.virtual != 0 {
		t.Space.Globals.Delete(w.virtual)
	}
}

// notifyVirtual moves a thread from waiting to blocked. One that is still unmounting
// sees the flag, and moves itself.
func (g *Group) notifyVirtual(virtual model.Ref) {
	fields := g.virtuals.fields.Load()
	*virtual.At(fields.notified).U8() = 1
	mem.Fence()
	if state := virtual.At(fields.state).Atomic32(); !state.CompareAndSwap(virtualWait, virtualBlocked) {
		state.CompareAndSwap(virtualTimedWait, virtualBlocked)
	}
}

func (g *Group) unblock(virtual model.Ref) {
	v, fields := &g.virtuals, g.virtuals.fields.Load()
	v.mu.Lock()
	defer v.mu.Unlock()
	if virtual.Bool(fields.onList) {
		return
	}
	*virtual.At(fields.onList).U8() = 1
	virtual.SetRef(fields.next, model.Widen(g.Space.Base, v.unblocked))
	v.unblocked = virtual.Narrow()
	if v.unblocker != nil {
		v.unblocker.Signal()
	}
}

// TakeUnblocked waits for virtual threads whose monitors are free, and returns the list.
func (t *Thread) TakeUnblocked() model.Ref {
	v := &t.Group.virtuals
	for {
		v.mu.Lock()
		list := v.unblocked
		v.unblocked, v.unblocker = 0, t
		v.mu.Unlock()
		if list != 0 {
			return t.Widen(list)
		}
		t.ReleaseAccess()
		t.signal.wait(Forever)
		// Taking access may swallow a signal, so the list is looked at after it.
		t.AcquireAccess()
	}
}
