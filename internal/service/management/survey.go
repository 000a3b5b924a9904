package management

import (
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Survey is all the platform threads at one moment, as plain data for a dump. Text is in modified UTF-8.
type Survey struct {
	Threads []*Thread
	// Deadlocks holds cycles, in which each thread waits for the next.
	Deadlocks            [][]*Thread
	GlobalRefs, WeakRefs int
}

// Thread is one thread of a Survey.
type Thread struct {
	Stack
	Daemon        bool
	Priority      int32
	OSThread      int
	Actor         uint32
	Context, Top  mem.Addr // of its state, and of its newest frame
	CPU, Elapsed  time.Duration
	Allocated     int64
	Synchronizers []Lock
	Carried       *Stack // of a virtual thread
	// Initializing is a class whose initializer it waits for.
	Initializing string
}

// Stack is where a Java thread is, and what it waits for.
type Stack struct {
	ID     int64
	Name   string
	Status thread.Status
	Frames []Frame
	// Awaited is nil unless it is blocked or waiting on a monitor, or parked for something.
	Awaited *Lock
	Owner   string // of Awaited
	// InWait says that it has released Awaited in Object.wait. The frames still list it.
	InWait bool
	// Unframed are monitors that none of the frames holds.
	Unframed []Lock
}

// Frame is one frame of a Stack.
type Frame struct {
	Body  *model.Body
	BCI   int32
	Locks []Lock
}

// Lock is a monitor or a synchronizer.
type Lock struct {
	Address uint64
	Class   string
}

// Survey describes all platform threads. The world must stay stopped for as long as the result is in use. It runs no Java code
// and allocates no object, so it works when the heap is full.
func (b *Beans) Survey(t *thread.Thread, synchronizers bool) *Survey {
	defer t.CloseScope(t.OpenScope())
	o := b.newSnapshotter(t, scope{depth: b.Options.MaxTraceDepth, monitors: true, synchronizers: synchronizers})
	survey, described := new(Survey), map[*thread.Thread]*Thread{}
	for _, other := range b.Threads.Live.Threads() {
		described[other] = o.report(other)
		survey.Threads = append(survey.Threads, described[other])
	}
	b.Threads.Live.Each(func(e *thread.LiveThread) {
		d := described[e.Thread]
		d.Daemon, d.OSThread, d.CPU, d.Elapsed, d.Allocated = e.Daemon, e.OSThread(), time.Duration(e.CPUTime()), time.Since(e.Started), e.Allocated()
	})
	for _, cycle := range b.deadlocks(true) {
		threads := make([]*Thread, len(cycle))
		for i, member := range cycle {
			threads[i] = described[member]
		}
		survey.Deadlocks = append(survey.Deadlocks, threads)
	}
	b.findInitializerWaits(described)
	b.Space.Globals.Visit(func(*layout.NarrowRef) { survey.GlobalRefs++ })
	b.Space.Weak.Visit(func(*layout.NarrowRef) { survey.WeakRefs++ })
	return survey
}

func (b *Beans) findInitializerWaits(described map[*thread.Thread]*Thread) {
	for c := range b.Space.Classes.All() {
		if c.State() == model.Initializing && c.Init().TryLock() {
			for _, waiter := range c.Init().Waiters {
				if t, _ := waiter.(*thread.Thread); described[t] != nil {
					described[t].Initializing = c.String()
				}
			}
			c.Init().Unlock()
		}
	}
}

func (o *snapshotter) report(other *thread.Thread) *Thread {
	s := o.observe(other)
	d := &Thread{
		Stack: o.stackOf(s), Priority: o.Get(other.Carrier().Ref(o.Space.Known.ThreadHolder), "priority").Int(),
		Actor: other.ID(), Context: mem.Of(other.Context), Top: mem.Addr(other.Context.FP), Synchronizers: o.describeLocks(s.synchronizers),
	}
	if other.CarriesVirtual() && other.Object() != other.Carrier() {
		d.Awaited, d.Carried = nil, new(o.stackOf(o.observeOn(other, other.Object())))
	}
	return d
}

func (o *snapshotter) stackOf(s *snapshot) Stack {
	stack := Stack{
		ID: o.idOfThread(s.object.Get()), Name: o.nameOfThread(s.object.Get()), Status: s.status, InWait: s.inWait, Unframed: o.describeLocks(s.unframed),
	}
	for _, f := range s.frames {
		stack.Frames = append(stack.Frames, Frame{f.body(), f.bci, o.describeLocks(f.locks)})
	}
	if s.lock != 0 {
		stack.Awaited = new(o.describeLock(s.lock.Get()))
	}
	if s.owner != 0 {
		stack.Owner = o.nameOfThread(s.owner.Get())
	}
	return stack
}

func (o *snapshotter) describeLocks(objects []model.Handle) (locks []Lock) {
	for _, object := range objects {
		locks = append(locks, o.describeLock(object.Get()))
	}
	return locks
}

func (o *snapshotter) describeLock(object model.Ref) Lock {
	class := o.Space.ClassOf(object)
	if class == o.Space.Known.Class {
		return Lock{uint64(object), "java.lang.Class for " + o.Space.Mirrored(object).String()}
	}
	return Lock{uint64(object), class.String()}
}
