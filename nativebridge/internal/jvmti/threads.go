package jvmti

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// platformThreads returns the live platform threads. The world is stopped.
func (a *Agents) platformThreads() (threads []model.Ref) {
	invariant.WorldStopped()
	for t := range a.Threads.All() {
		if object := t.Carrier(); object != model.Null && a.isAlive(object) {
			threads = append(threads, object)
		}
	}
	return threads
}

func (c *call) getAllThreads() status {
	c.t.StopTheWorld(func() { c.putObjects(1, c.platformThreads()) })
	return ok
}

// carrierOf returns the thread that has a live java.lang.Thread's frames, or nil if it is unmounted.
func (a *Agents) carrierOf(object model.Ref) *thread.Thread {
	if !a.isVirtual(object) {
		return a.Threads.Of(object)
	}
	if carrier := a.Get(object, "carrierThread").Ref(); carrier != model.Null {
		if t := a.Threads.Of(carrier); t != nil && current(t) == object {
			return t
		}
	}
	return nil
}

// The bits of a thread's state that thread.Status lacks.
const (
	stateSuspended   = 0x100000
	stateInterrupted = 0x200000
	stateInNative    = 0x400000
	stateCarrying    = 0x91 // alive, and waiting with no timeout
)

// virtualStatuses has the values of VirtualThread.state that do not mean runnable.
var virtualStatuses = [...]thread.Status{
	4: thread.Parked, 5: thread.Parked, 7: thread.TimedParked, 8: thread.TimedParked,
	12: thread.Blocked, 13: thread.Blocked, 16: thread.Waiting, 18: thread.TimedWaiting,
}

// threadState needs the thread at rest.
func (a *Agents) threadState(object model.Ref) int32 {
	const virtualRunning, beingSampled = 2, 1 << 8
	state, virtual := a.statusOf(object), a.isVirtual(object)
	if virtual && a.hasEnded(object) {
		state = thread.Terminated
	}
	if !a.isAlive(object) {
		return int32(state)
	}
	carrier := a.carrierOf(object)
	if virtual {
		switch n := int(a.Get(object, "state").Int() &^ beingSampled); {
		case n == virtualRunning && carrier != nil:
			state = a.statusOf(carrier.Carrier())
		case n < len(virtualStatuses) && virtualStatuses[n] != 0:
			state = virtualStatuses[n]
		default:
			state = thread.Runnable
		}
	} else if carrier.CarriesVirtual() {
		state = stateCarrying
	}
	if state == thread.Runnable && carrier != nil && carrier.Context.Native.JavaSP != layout.NotInC {
		state |= stateInNative
	}
	// The JDK interrupts a carrier only to wake the virtual thread on it.
	if object.Bool(a.Space.Known.ThreadInterrupted) && state != stateCarrying {
		state |= stateInterrupted
	}
	if a.isSuspended(object) {
		state |= stateSuspended
	}
	return int32(state)
}

func (c *call) getThreadState() status {
	c.whileStopped(1, func() { put(c, 2, c.threadState(c.thread(1))) })
	return ok
}

// whileStopped runs f, which reaches no safepoint, while the thread in argument i cannot change.
// A virtual thread could be mounted anywhere at any moment, so for one the world stops.
func (c *call) whileStopped(i int, f func()) {
	if c.thread(i) == current(c.t) {
		f()
	} else if !c.handshake(c.thread(i), "an agent's query", func(*thread.Thread) { f() }) {
		c.t.StopTheWorld(f)
	}
}

// handshake runs f while a live platform thread is stopped. For any other object it does nothing, and reports false.
func (c *call) handshake(object model.Ref, purpose string, f func(*thread.Thread)) bool {
	if !c.Space.Known.Thread.IsInstance(object) || c.isVirtual(object) {
		return false
	}
	target := c.Threads.Of(object)
	return target != nil && c.t.Handshake(target, purpose, f)
}

func (a *Agents) groupField(group model.Ref, name string) model.Value {
	return a.Classes.Boot.Find("java/lang/ThreadGroup").Field(name).Get(group)
}

func (a *Agents) groupOf(object model.Ref) model.Ref {
	return a.Get(object.Ref(a.Space.Known.ThreadHolder), "group").Ref()
}

func (c *call) getThreadInfo() status {
	type threadInfo struct {
		name          mem.Addr
		priority      int32
		daemon        bool
		group, loader model.Handle
	}
	const normalPriority = 5
	info, group := mem.At[threadInfo](c.addr(2)), model.Null
	if c.thread(1) == model.Null {
		return invalidThread
	}
	if c.isVirtual(c.thread(1)) {
		constants, err := c.Classes.Require(c.t, "java/lang/Thread$Constants")
		if err != nil {
			return c.failure(err)
		}
		info.priority, info.daemon, group = normalPriority, true, constants.Field("VTHREAD_GROUP").Get(model.Null).Ref()
	} else if holder := c.thread(1).Ref(c.Space.Known.ThreadHolder); holder != model.Null {
		info.priority, info.daemon, group = c.Get(holder, "priority").Int(), c.Get(holder, "daemon").Bool(), c.groupOf(c.thread(1))
	}
	object := c.thread(1)
	if c.statusOf(object) == thread.Terminated || c.isVirtual(object) && c.hasEnded(object) {
		group = model.Null
	}
	info.name = newText(c.Heap.Text(c.Space.Known.NameOfThread(object)))
	c.putReference(&info.group, group)
	c.putReference(&info.loader, c.Space.Known.Thread.Field("contextClassLoader").Get(object).Ref())
	return ok
}

func (c *call) interruptThread() status {
	switch object := c.ref(1); {
	case object == model.Null:
		return invalidThread
	case !c.isAlive(object):
		return threadNotAlive
	case c.isVirtual(object):
		_, err := c.Engine.CallVirtual(c.t, c.Space.Known.Thread.Method("interrupt", "()V"), object.Value())
		return c.failure(err)
	default:
		c.interruptPlatform(object)
		return ok
	}
}

func (a *Agents) interruptPlatform(object model.Ref) {
	*object.At(a.Space.Known.ThreadInterrupted).U8() = 1
	mem.Fence()
	if t := a.Threads.Of(object); t != nil {
		t.Interrupt()
	}
}

func (c *call) runAgentThread() status {
	const lowestPriority, highestPriority = 1, 10
	object, code, argument, priority, e := c.ref(1), c.addr(2), c.addr(3), c.int(4), c.env
	switch {
	case object == model.Null:
		return invalidThread
	case c.isVirtual(object):
		return unsupportedOperation
	case priority < lowestPriority || priority > highestPriority:
		return invalidPriority
	case c.statusOf(object) != 0 || object.Ref(c.Space.Known.ThreadHolder) == model.Null:
		return invalidThread
	}
	holder := object.Ref(c.Space.Known.ThreadHolder)
	c.Space.ClassOf(holder).Field("priority").Set(holder, model.Int(priority))
	c.Space.ClassOf(holder).Field("daemon").Set(holder, model.Bool(true))
	bridge := c.JNI
	return c.failure(c.StartThread(c.handle(1), func(t *thread.Thread) error {
		t.OfAgent = true
		bridge.CallOut(t, code, func() []uintptr { return []uintptr{uintptr(e.address), uintptr(t.Env), uintptr(argument)} })
		return nil
	}))
}

func (c *call) getTopThreadGroups() status {
	c.t.StopTheWorld(func() {
		group := c.groupOf(c.platformThreads()[0])
		for c.groupField(group, "parent").Ref() != model.Null {
			group = c.groupField(group, "parent").Ref()
		}
		c.putObjects(1, []model.Ref{group})
	})
	return ok
}

func (c *call) getThreadGroupInfo() status {
	type groupInfo struct {
		parent      model.Handle
		name        mem.Addr
		maxPriority int32
		daemon      bool
	}
	info, group := mem.At[groupInfo](c.addr(2)), c.ref(1)
	*info = groupInfo{maxPriority: c.groupField(group, "maxPriority").Int(), daemon: c.groupField(group, "daemon").Bool()}
	if name := c.groupField(group, "name").Ref(); name != model.Null {
		info.name = newText(c.Heap.Text(name))
	}
	c.putReference(&info.parent, c.groupField(group, "parent").Ref())
	return ok
}

func (c *call) getThreadGroupChildren() status {
	list := c.Classes.Boot.Find("java/lang/ThreadGroup").Method("subgroupsAsArray", "()[Ljava/lang/ThreadGroup;")
	array, err := c.Engine.Call(c.t, list, c.handle(1).Value())
	if err != nil {
		return c.failure(err)
	}
	groups := make([]model.Ref, array.Ref().Len())
	for i := range groups {
		groups[i] = array.Ref().Element(int32(i))
	}
	c.putObjects(4, groups)
	c.t.StopTheWorld(func() {
		var members []model.Ref
		for _, object := range c.platformThreads() {
			if c.groupOf(object) == c.ref(1) {
				members = append(members, object)
			}
		}
		c.putObjects(2, members)
	})
	return ok
}
