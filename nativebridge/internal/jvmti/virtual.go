package jvmti

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// The JDK mounts and unmounts a virtual thread in Java code, during which the carrier is partly one thread
// and partly the other, and takes locks that other threads need. Such a transition causes no events, and a
// suspension takes effect only at its end. VirtualThread marks it by calling its notifyJvmti methods:
//
//	on the carrier's frames     on the virtual thread's     events
//	MountBegins
//	                            Started                     VirtualThreadStart, VirtualThreadMount
//	                            UnmountBegins               VirtualThreadUnmount
//	UnmountEnds
//	MountBegins
//	                            MountEnds                   VirtualThreadMount
//	                            Ended                       VirtualThreadUnmount, VirtualThreadEnd
//	UnmountEnds
//
// At a monitor the VM unmounts the thread, and so stands in for UnmountBegins and MountEnds.
//
// The compilers leave those calls out. So that only the agents which need them pay for them, they are
// put back when one first enables such an event, or could suspend or watch a thread.

const virtualThreadClass = "java/lang/VirtualThread"

// followVirtualThreads makes all code report transitions from now on. It is a safepoint.
func (a *Agents) followVirtualThreads(t *thread.Thread) {
	if !a.following.Load() {
		t.StopTheWorld(func() {
			a.following.Store(true)
			a.Space.FrameShapes.SwitchInGo()
			a.keepNotifications(a.Classes.Boot.Find(virtualThreadClass))
		})
	}
}

// keepNotifications stops the compilers from leaving out the calls. The world is stopped.
func (a *Agents) keepNotifications(virtualThread *model.Class) {
	if virtualThread == nil {
		return
	}
	for m := range virtualThread.Methods.All {
		if isNotification(m) {
			m.Original.Break()
		}
	}
	if a.Compiler != nil {
		a.Compiler.InvalidateBodies("an agent follows virtual threads", func(body *model.Body) bool { return isNotification(body.Method()) })
	}
}

func isVirtualThread(c *model.Class) bool {
	return c.Name() == virtualThreadClass && c.Loader().IsBoot()
}

func isNotification(m *model.Method) bool {
	return isVirtualThread(m.Class()) && strings.HasPrefix(m.Name(), "notifyJvmti")
}

// defersSuspension reports whether t is where it must not be held up. It is the caller, or is at rest.
func defersSuspension(t *thread.Thread) bool { return t.InTransition || t.SuspendDisabled }

// Notify implements interp.Debugger.
func (a *Agents) Notify(t *thread.Thread, n interp.Notification) {
	if !a.following.Load() {
		return
	}
	switch n {
	case interp.MountBegins:
		t.InTransition = true
	case interp.Started, interp.MountEnds:
		t.InTransition = false
		a.Switched(t)
		if n == interp.Started {
			a.post(t, virtualThreadStart)
		}
		a.post(t, virtualThreadMount)
	case interp.UnmountBegins, interp.Ended:
		a.post(t, virtualThreadUnmount)
		if n == interp.Ended {
			a.post(t, virtualThreadEnd)
		}
		t.InTransition = true
	case interp.UnmountEnds:
		t.InTransition = false
		a.Switched(t)
	case interp.SuspendDisabled:
		t.SuspendDisabled = true
	case interp.SuspendEnabled:
		t.SuspendDisabled = false
		a.Switched(t)
	}
}

// Unmounting implements thread.MonitorWatcher.
func (a *Agents) Unmounting(t *thread.Thread) { a.Notify(t, interp.UnmountBegins) }

// Mounted implements thread.MonitorWatcher.
func (a *Agents) Mounted(t *thread.Thread) { a.Notify(t, interp.MountEnds) }

// Ending implements interp.Debugger.
func (a *Agents) Ending(t *thread.Thread) { a.dropState(a.keyOf(t)) }

// belowTransition returns the frame of a virtual thread in transition that has asked to yield, or else top.
func belowTransition(t *thread.Thread, top thread.Frame) thread.Frame {
	for f := top; f.Body != nil && !t.IsCarriers(f); f = t.Caller(f) {
		if isYield(f.Method()) {
			return f
		}
	}
	return top
}

func isYield(m *model.Method) bool {
	return isVirtualThread(m.Class()) && m.Name() == "yieldContinuation"
}

// startsVirtualThread reports whether m runs on a virtual thread before its task. One that was suspended before it
// first ran still gets that far, and must not seem to move. So other threads see no frames until it is past those.
func startsVirtualThread(m *model.Method) bool {
	return m.Class().Name() == virtualThreadClass+"$VThreadContinuation$1" || isContinuations(m) && strings.HasPrefix(m.Name(), "enter")
}

// yieldLocation returns that of the one static call in yieldContinuation, at which a thread unmounts. Agents see it there
// during the notifications on either side too: a suspended thread that is mounted runs as far as the second, and must not seem to move.
func yieldLocation(yield *model.Body) int64 {
	code, bci := yield.Bytecode().Bytecode, 0
	for bci < len(code) && bytecode.Op(code[bci]) != bytecode.Invokestatic {
		bci += bytecode.Length(code, bci)
	}
	return int64(bci)
}

func (c *call) getVirtualThread() (s status) {
	if c.handle(1) != 0 && c.isVirtual(c.ref(1)) {
		return invalidThread
	}
	c.whileStopped(1, func() {
		carrier := c.t
		if c.handle(1) != 0 {
			carrier = c.Threads.Of(c.ref(1))
		}
		switch {
		case carrier == nil:
			s = threadNotAlive
		case carrier.CarriesVirtual():
			c.putObject(2, current(carrier))
		default:
			c.putObject(2, model.Null)
		}
	})
	return s
}

func (c *call) getCarrierThread() (s status) {
	if c.thread(1) == model.Null || !c.isVirtual(c.thread(1)) {
		return invalidThread
	}
	c.whileStopped(1, func() {
		switch carrier := c.carrierOf(c.thread(1)); {
		case !c.isAlive(c.thread(1)):
			s = threadNotAlive
		case carrier != nil:
			c.putObject(2, carrier.Carrier())
		default:
			c.putObject(2, model.Null)
		}
	})
	return s
}
