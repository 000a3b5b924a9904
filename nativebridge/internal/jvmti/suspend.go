package jvmti

import (
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Suspension and frame events belong to a java.lang.Thread, and apply to the thread actor
// only while that Java thread is its current one. So a suspended virtual thread stops
// its carrier as it is mounted, and a suspended carrier stops when it has unmounted.
// virtual.go says where neither can stop.

// controlling are the capabilities with which an agent can suspend or watch a thread.
const controlling = canSuspend | canSignalThread | needDebugger

// applyRequests suspends or watches t, as agents have asked for its current Java thread. The caller is t,
// or t is at rest.
func (a *Agents) applyRequests(t *thread.Thread) {
	if t.Carrier() == model.Null || a.now() != live {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	var enabled uint64
	for _, e := range a.environments() {
		enabled |= e.enabled.Load()
	}
	suspended, attention := a.virtualsSuspended && t.CarriesVirtual(), thread.Unwatched
	if j := a.threads[a.keyOf(t)]; j != nil {
		suspended = j.suspended
		if j.order != nil {
			attention = thread.WatchFrames
		}
		for _, view := range j.views {
			enabled |= view.enabled
			if len(view.framePops) > 0 {
				attention = thread.WatchFrames
			}
		}
	}
	if enabled&singleStep.bit() != 0 {
		attention = thread.WatchSteps
	} else if enabled&(methodEntry.bit()|methodExit.bit()) != 0 {
		attention = thread.WatchFrames
	}
	t.SetSuspended(suspended && !defersSuspension(t))
	t.SetAttention(attention)
}

// applyAllRequests needs the world stopped.
func (a *Agents) applyAllRequests() {
	invariant.WorldStopped()
	for t := range a.Threads.All() {
		before := t.Attention()
		a.applyRequests(t)
		if before != thread.Unwatched || t.Attention() == thread.Unwatched {
			continue
		}
		// A downcall is the only call that returns to compiled code without checking whether the thread is watched.
		for f := range t.Frames() {
			if f.Instr().Op == ir.LinkToNative {
				a.deoptimize("a debugger watches its thread", f.Body)
			}
		}
	}
}

// deoptimize invalidates the code that compiled or inlined any of the bodies. The world is stopped.
func (a *Agents) deoptimize(why string, bodies ...*model.Body) {
	invariant.WorldStopped()
	if a.Compiler != nil && len(bodies) > 0 {
		chosen := map[*model.Body]bool{}
		for _, body := range bodies {
			chosen[body] = true
		}
		a.Compiler.InvalidateBodies(why, func(body *model.Body) bool { return chosen[body] })
	}
}

// Switched implements interp.Debugger. It applies the requests of t's current Java thread, and waits if that is suspended.
func (a *Agents) Switched(t *thread.Thread) {
	if capabilities(a.acquired.Load())&controlling != 0 {
		a.applyRequests(t)
		t.Poll()
	}
}

func (a *Agents) isSuspended(object model.Ref) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if j := a.threads[a.threadID(object)]; j != nil {
		return j.suspended
	}
	return a.virtualsSuspended && a.isVirtual(object)
}

// changeSuspensions runs change with the world stopped. It returns when the threads that
// were suspended have stopped, and when the caller, if it was one, has been resumed.
func (c *call) changeSuspensions(change func()) {
	const pause = 100 * time.Microsecond
	for ; ; change = func() {} {
		moving := false
		c.t.StopTheWorld(func() {
			change()
			c.applyAllRequests()
			for t := range c.Threads.All() {
				moving = moving || c.isYetToStop(t)
			}
		})
		if !moving {
			break
		}
		c.t.Blocking(func() { time.Sleep(pause) })
	}
	c.t.Poll()
}

// isYetToStop reports whether another thread, which is at rest, runs on although it is suspended.
func (c *call) isYetToStop(t *thread.Thread) bool {
	return t != c.t && (t.AwaitsWorld() || defersSuspension(t)) && t.Carrier() != model.Null && c.isSuspended(current(t))
}

func (c *call) setSuspended(object model.Ref, suspended bool) status {
	switch {
	case !c.Space.Known.Thread.IsInstance(object):
		return invalidThread
	case !c.isAlive(object):
		return threadNotAlive
	case suspended && c.isSuspended(object):
		return threadSuspended
	case !suspended && !c.isSuspended(object):
		return threadNotSuspended
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stateOf(object).suspended = suspended
	return ok
}

// changeSuspension is changeSuspensions for one thread, which object reads afresh after each safepoint.
func (c *call) changeSuspension(object func() model.Ref, suspended bool) (s status) {
	change, moving := func() { s = c.setSuspended(object(), suspended) }, false
	done := c.handshake(object(), "suspension", func(target *thread.Thread) {
		change()
		c.applyRequests(target)
		moving = c.isYetToStop(target)
	})
	switch {
	case !done:
		c.changeSuspensions(change)
	case moving:
		c.changeSuspensions(func() {})
	default:
		c.t.Poll()
	}
	return s
}

func (c *call) suspendThread() status {
	c.followVirtualThreads(c.t)
	return c.changeSuspension(func() model.Ref { return c.thread(1) }, true)
}

func (c *call) resumeThread() status {
	return c.changeSuspension(func() model.Ref { return c.ref(1) }, false)
}

func (c *call) setListSuspended(suspended bool) status {
	c.followVirtualThreads(c.t)
	c.changeSuspensions(func() {
		for i, h := range list[model.Handle](c, 2) {
			*c.addr(3).Plus(int32(i) * 4).U32() = uint32(c.setSuspended(h.Get(), suspended))
		}
	})
	return ok
}

func (c *call) suspendThreadList() status { return c.setListSuspended(true) }
func (c *call) resumeThreadList() status  { return c.setListSuspended(false) }

// setVirtualsSuspended also decides for the threads that have no state yet, or have not started.
func (c *call) setVirtualsSuspended(suspended bool) status {
	if c.int(1) > 0 && c.addr(2) == 0 {
		return nullPointer
	}
	spared := list[model.Handle](c, 2)
	if slices.ContainsFunc(spared, func(h model.Handle) bool { return h.Get() == model.Null || !c.isVirtual(h.Get()) }) {
		return invalidThread
	}
	c.followVirtualThreads(c.t)
	c.changeSuspensions(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		except := map[*javaThread]bool{}
		for _, h := range spared {
			if !c.hasEnded(h.Get()) {
				except[c.stateOf(h.Get())] = true
			}
		}
		for _, j := range c.threads {
			if j.virtual && !except[j] {
				j.suspended = suspended
			}
		}
		c.virtualsSuspended = suspended
	})
	return ok
}

func (c *call) suspendAllVirtualThreads() status { return c.setVirtualsSuspended(true) }
func (c *call) resumeAllVirtualThreads() status  { return c.setVirtualsSuspended(false) }
