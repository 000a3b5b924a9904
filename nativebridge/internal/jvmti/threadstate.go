package jvmti

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// javaThread is what agents have asked of one java.lang.Thread, platform or virtual.
// It lasts from the first such request until the thread ends. Agents.mu guards it.
type javaThread struct {
	views map[*env]*threadView

	virtual, suspended bool
	order              *order
	writes             []deferredWrite
	lastThrown         model.Handle // a weak one
}

// threadView is one environment's part of a javaThread.
type threadView struct {
	enabled   uint64 // events
	storage   uint64
	framePops []popRequest
}

func (j *javaThread) view(e *env) *threadView {
	if j.views[e] == nil {
		j.views[e] = new(threadView)
	}
	return j.views[e]
}

// current returns the Java thread whose frames are on top of t's stack. While a virtual
// thread is being mounted or unmounted, that is still its carrier.
func current(t *thread.Thread) model.Ref {
	if t.CarriesVirtual() {
		return t.Object()
	}
	return t.Carrier()
}

func (a *Agents) threadID(object model.Ref) int64 { return object.Long(a.Space.Known.ThreadID) }

// keyOf returns the key in Agents.threads of t's current thread. One that has no ID yet gets a negative key.
func (a *Agents) keyOf(t *thread.Thread) int64 {
	if object := current(t); object != model.Null && a.threadID(object) != 0 {
		return a.threadID(object)
	}
	return -int64(t.ID())
}

// stateOf returns the state of a live thread, making it if need be. The caller holds a.mu.
func (a *Agents) stateOf(object model.Ref) *javaThread {
	return a.stateAt(a.threadID(object), a.isVirtual(object))
}

func (a *Agents) stateAt(key int64, virtual bool) *javaThread {
	if a.threads[key] == nil {
		a.threads[key] = &javaThread{views: map[*env]*threadView{}, virtual: virtual, suspended: virtual && a.virtualsSuspended}
	}
	return a.threads[key]
}

func (a *Agents) isVirtual(object model.Ref) bool {
	return isVirtualThread(a.Space.ClassOf(object))
}

// hasEnded reports whether a virtual thread has run its last code. Its state says so only a little later, when
// what agents have asked of it is already forgotten.
func (a *Agents) hasEnded(virtual model.Ref) bool {
	const terminated = 99
	return a.Get(virtual, "state").Int() == terminated || a.Get(a.Get(virtual, "cont").Ref(), "done").Bool()
}

func (a *Agents) isAlive(object model.Ref) bool {
	if a.isVirtual(object) {
		const unstarted = 0
		return a.Get(object, "state").Int() != unstarted && !a.hasEnded(object)
	}
	return a.Threads.Of(object) != nil && a.statusOf(object) != 0
}

// statusOf returns the state bits of a platform thread, which are zero until it starts.
func (a *Agents) statusOf(object model.Ref) thread.Status {
	known := &a.Space.Known
	if holder := object.Ref(known.ThreadHolder); holder != model.Null {
		return thread.Status(holder.Int(known.HolderStatus))
	}
	return 0
}

// isVisible reports whether agents may be sent t's events: it has a complete
// java.lang.Thread, and is not in the midst of mounting a virtual one.
func (a *Agents) isVisible(t *thread.Thread) bool {
	return t.Carrier() != model.Null && a.statusOf(t.Carrier()) != 0 && current(t) == t.Object() && !defersSuspension(t)
}

// threadStarted comes on a platform thread, before its first Java code.
func (a *Agents) threadStarted(t *thread.Thread) {
	a.Switched(t)
	a.post(t, threadStart)
}

// threadEnding comes on a platform thread, after its last Java code.
func (a *Agents) threadEnding(t *thread.Thread) { a.post(t, threadEnd) }

// threadEnded comes once no other thread can find t alive.
func (a *Agents) threadEnded(t *thread.Thread) {
	if a.envs.Load() != nil {
		a.dropState(a.keyOf(t))
		a.dropState(-int64(t.ID()))
	}
}

func (a *Agents) dropState(key int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if j := a.threads[key]; j != nil {
		a.cancelOrder(j)
		if j.lastThrown != 0 {
			a.Space.Weak.Delete(j.lastThrown)
		}
	}
	delete(a.threads, key)
}

// withView runs use on the calling environment's part of the thread in argument 1.
func (c *call) withView(use func(*threadView)) status {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.handle(1) == 0:
		use(c.stateAt(c.keyOf(c.t), c.t.CarriesVirtual()).view(c.env))
	case c.isAlive(c.ref(1)):
		use(c.stateOf(c.ref(1)).view(c.env))
	default:
		return threadNotAlive
	}
	return ok
}

func (c *call) getThreadLocalStorage() status {
	return c.withView(func(v *threadView) { put(c, 2, v.storage) })
}

func (c *call) setThreadLocalStorage() status {
	return c.withView(func(v *threadView) { v.storage = c.frame.Arg(2) })
}

// thread returns the thread in argument i, for which null means the current one.
func (c *call) thread(i int) model.Ref {
	if c.handle(i) == 0 {
		return current(c.t)
	}
	return c.ref(i)
}

func (c *call) getCurrentThread() status { return c.putObject(1, current(c.t)) }
