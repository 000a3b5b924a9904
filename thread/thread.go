// Package thread is the state that a thread actor owns: its Java stack and
// handles, its access to the heap, and the monitors and events it waits on.
//
// A Thread's methods are for its own goroutine, holding VM access, unless they
// say otherwise.
package thread

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Group is all the threads of one VM, and the monitors that they share.
type Group struct {
	Space *model.Space
	// Spinning and PreTouchStacks are set before any thread runs.
	Spinning       options.Spinning
	PreTouchStacks bool
	// Watcher is nil until it is set, with the world stopped.
	Watcher MonitorWatcher
	// TimeStalls has each thread time its Stalls.
	TimeStalls atomic.Bool
	// Live lists the platform threads that are alive.
	Live LiveThreads
	Lifecycle

	supervisor Supervisor
	threads    model.Table[Thread]
	monitors   monitorTable
	closed     atomic.Bool
	virtuals   virtualThreads
	scanEpoch  uint64        // changes whenever any thread's roots may have
	orderings  atomic.Uint32 //nolint:unused // only a build with the race detector uses it
}

// NewGroup returns a group with no threads.
func NewGroup(space *model.Space, supervisor Supervisor) *Group {
	g := &Group{Space: space, supervisor: supervisor}
	g.monitors.arena = space.NewArena()
	return g
}

// All yields every thread. The set is stable only while the world is stopped.
func (g *Group) All() iter.Seq[*Thread] { return g.threads.All() }

// ByID returns the thread whose Context.Actor is id, or nil if it has ended.
func (g *Group) ByID(id uint32) *Thread { return g.threads.Get(id) }

// Of returns the thread that runs a java.lang.Thread, or nil if it is not alive.
// The result is good until the caller's next safepoint.
func (g *Group) Of(object model.Ref) *Thread {
	if id := object.At(g.Space.Known.ThreadEETop).Atomic32().Load(); id != 0 {
		return g.ByID(id)
	}
	return nil
}

// Thread is a platform thread or an attached native thread.
type Thread struct {
	Context *layout.Context
	Group   *Group
	Space   *model.Space
	// Env is the thread's JNIEnv, once it has needed one.
	Env mem.Addr
	// HostContext is that of the innermost call that a Go host is making on this thread, or nil.
	HostContext context.Context
	// Extent is what Pinning has found.
	Extent Extent
	// Unmounting is set while room is being allocated for a virtual thread's frames.
	Unmounting bool
	// CallIns counts the calls into Java that are in progress.
	CallIns int
	// DeoptRequests is counted up by a handshake. Each optimized frame that the runtime is serving meanwhile is then deoptimized.
	DeoptRequests atomic.Uint32
	// Allocated is the bytes of heap that the thread has taken, with its current buffer.
	Allocated atomic.Int64
	// AllocatedBefore is that as the last collection began. AllocLimit ends the thread's part of eden, of which its buffer is the start.
	AllocatedBefore int64
	AllocLimit      mem.Addr
	// NextSample is the count of those bytes at which an allocation is next sampled, or 0.
	NextSample int64
	Stalls     Stalls
	Stop       Stop
	// OwnsOSThread says that the VM has started a pthread for this thread alone.
	OwnsOSThread bool
	// OfAgent says that the thread runs an agent's function, and is none of the program's.
	OfAgent bool
	// StepsHidden is set while a debugger is not to step through the thread's code.
	StepsHidden bool
	// InTransition is set while a virtual thread is being mounted or unmounted, and SuspendDisabled while the JDK
	// holds a lock that a transition needs. They are kept only once an agent follows virtual threads.
	InTransition, SuspendDisabled bool

	id      uint32
	memory  mem.Reservation
	handles mem.Addr
	limit   mem.Addr // of the stack, for ordinary frames

	signal         event // replies, notifications and interrupts
	permit         event // LockSupport's
	granted        atomic.Bool
	asking         atomic.Bool // for exclusive access
	attention      atomic.Uint32
	handshakes     handshakeQueue
	awaiting       *waiter // while it is blocked or waiting at a monitor
	sendsHandshake bool
	scan           Scan
	scanEpoch      uint64
	exclusive      int // nested holds of exclusive access
}

// One reservation holds, in rising order: room for signal frames, the zone for @ReservedStackAccess
// methods, the stack, the pins, the context and the handles. Only the handles are committed as they grow.
const (
	contextSize  = mem.PageSize / 4
	handleSpace  = 32 << 20 // with the context
	handleStep   = 64 << 10
	signalZone   = 16 << 10
	reservedZone = 16 << 10

	// MinStackSize is what a smaller request is raised to.
	MinStackSize = 64 << 10
	// beyondAnyStack keeps the sum from overflowing.
	beyondAnyStack = 1 << 60
)

// StackBytes is the size of the stack that a thread gets if it asks for size.
func StackBytes(size int64) int { return int(min(max(size, MinStackSize), beyondAnyStack)) }

// NewThread returns a thread that is denied access until the supervisor admits it.
// Any goroutine may call it.
func (g *Group) NewThread(stackSize int64) (*Thread, error) {
	stack := signalZone + reservedZone + mem.AlignUp(StackBytes(stackSize), mem.PageSize)
	memory, err := mem.ReserveStack(stack + pinSpace + handleSpace)
	if err != nil {
		return nil, err
	}
	pins := memory.Start + mem.Addr(stack)
	if err := memory.CommitTo(pins+pinSpace+handleStep, mem.PageSize); err != nil {
		return nil, errors.Join(err, memory.Unmap())
	}
	if g.PreTouchStacks {
		mem.Region{Start: memory.Start, Size: stack}.Touch()
	}
	t := &Thread{
		Context: mem.At[layout.Context](pins + pinSpace), Group: g, Space: g.Space,
		memory: memory, handles: pins + pinSpace + contextSize,
		limit: memory.Start + signalZone + reservedZone,
	}
	c := t.Context
	c.Base, c.HashSeed = uint64(g.Space.Base), rand.Uint32()|1
	c.HandleTop, c.HandleEnd = uint64(t.handles), uint64(memory.Committed())
	c.PinStart, c.PinTop, c.PinLimit = uint64(pins), uint64(pins), uint64(pins+MaxPins*pinSize)
	c.StackStart, c.StackEnd = uint64(memory.Start), uint64(pins)
	c.Limit.Store(uint64(t.limit))
	t.DenyAccess()
	t.id = g.threads.Add(t)
	c.Actor = t.id
	t.setOwner(t.id)
	return t, nil
}

func (t *Thread) setOwner(id uint32) {
	t.Context.ID, t.Context.ThinLock = id, id<<layout.LockOwnerShift|layout.LockThin
}

// ID is Context.Actor. It can still be read after the thread is freed.
func (t *Thread) ID() uint32 { return t.id }

// Retire takes t out of its group, so that collections no longer see it.
func (t *Thread) Retire() {
	t.refuseHandshakes()
	t.forgetEnded()
	t.Group.threads.Remove(t.id)
}

// Free unmaps a retired thread, once the supervisor has let go of it.
func (t *Thread) Free() error { return t.memory.Unmap() }

// Object returns the java.lang.Thread that Thread.currentThread gives.
func (t *Thread) Object() model.Ref { return t.Widen(t.Context.Thread) }

// Carrier returns the platform java.lang.Thread. It is null early in a thread's life.
func (t *Thread) Carrier() model.Ref { return t.Widen(t.Context.Carrier) }

// Bind makes object the live java.lang.Thread of t. Any thread with access may
// call it before t starts.
func (t *Thread) Bind(object model.Ref) {
	t.Context.Thread, t.Context.Carrier = object.Narrow(), object.Narrow()
	object.At(t.Space.Known.ThreadEETop).Atomic64().Store(uint64(t.id))
}

// Widen turns a stored reference into a Ref.
func (t *Thread) Widen(stored layout.NarrowRef) model.Ref { return model.Widen(t.Space.Base, stored) }

// Throw makes exception pending, and returns model.ErrPending.
func (t *Thread) Throw(exception model.Ref) error {
	t.CheckAccess()
	t.Context.Exception = exception.Narrow()
	return model.ErrPending
}

// Pending returns the pending exception, or null.
func (t *Thread) Pending() model.Ref { return t.Widen(t.Context.Exception) }

// Catch returns the pending exception and clears it.
func (t *Thread) Catch() model.Ref {
	exception := t.Pending()
	t.Context.Exception = 0
	return exception
}

// ForgetScopedValues makes ScopedValue look for the current thread's bindings on its stack.
// It must follow an error that could keep a finally block from ending a binding.
func (t *Thread) ForgetScopedValues() {
	t.Context.ScopedValueCache = 0
	if object := t.Object(); object != model.Null {
		object.SetRef(t.Space.Known.ThreadBindings, model.Null)
	}
}

// Status is a value of Thread.FieldHolder.threadStatus, made of JVMTI's state bits.
type Status int32

// The statuses.
const (
	Terminated   Status = 0x002
	Runnable     Status = 0x005
	Sleeping     Status = 0x0e1
	Waiting      Status = 0x191
	TimedWaiting Status = 0x1a1
	Parked       Status = 0x291
	TimedParked  Status = 0x2a1
	Blocked      Status = 0x401
)

// SetStatus sets what Thread.getState reports. Any thread with access may call it.
func (t *Thread) SetStatus(status Status) {
	if carrier := t.Carrier(); carrier != model.Null {
		known := &t.Space.Known
		if holder := carrier.Ref(known.ThreadHolder); holder != model.Null {
			t.Stalls.note(Status(holder.Int(known.HolderStatus)), status, t.Group.TimeStalls.Load())
			holder.SetInt(known.HolderStatus, int32(status))
		}
	}
}
