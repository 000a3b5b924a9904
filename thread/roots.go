package thread

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A server may have thousands of threads that are parked or blocked in C, and walking their stacks would be most
// of a pause. So the collector notes what it has found in a stack, and does not look again while the note holds.
//
// A thread can change its roots only with VM access. NoteScan sets HaltScanned, which sends the thread through
// AcquireAccess the next time that it takes any, even from generated code, and that drops the note. Others can change
// them only in a handshake, which drops the sender's and the target's, or while they stop the world, which drops every thread's.

// Scan is what the collector knows of a thread's roots.
type Scan struct {
	NoYoung  bool  // none is in the nursery
	MarkedIn int64 // the concurrent cycle that has marked from them
}

// LastScan returns what NoteScan was given, or the zero Scan if that may no longer hold. The thread is at rest.
func (t *Thread) LastScan() Scan {
	if t.Context.Halt.Load()&layout.HaltScanned == 0 || t.scanEpoch != t.Group.scanEpoch {
		return Scan{}
	}
	return t.scan
}

// NoteScan is for a thread at rest. One with no frames gets no note, since its parent may still be giving it roots.
func (t *Thread) NoteScan(s Scan) {
	if !t.HasAccess() && t.Context.FP != 0 {
		t.scan, t.scanEpoch = s, t.Group.scanEpoch
		t.Context.Halt.Or(layout.HaltScanned)
	}
}

func (t *Thread) forgetScan() { t.Context.Halt.And(^uint32(layout.HaltScanned)) }

// VisitRoots shows visit the roots of those kinds that threads and monitors hold. The world is stopped.
func (g *Group) VisitRoots(kinds model.RootKind, visit model.Visitor) {
	invariant.WorldStopped()
	for t := range g.All() {
		if kinds&model.RootThread != 0 {
			t.VisitRoots(visit)
		}
		if kinds&model.RootRunningClass != 0 {
			t.VisitRunningClasses(visit)
		}
	}
	if kinds&(model.RootMonitor|model.RootWeak) != 0 {
		for _, some := range [...][]*monitor{g.monitors.recent, g.monitors.settled} {
			for _, m := range some {
				if kinds&m.rootKind() != 0 {
					visit(&m.Object)
				}
			}
		}
	}
	if kinds&model.RootUnblocked != 0 {
		visit(&g.virtuals.unblocked)
	}
}

// VisitRunningClasses shows visit the mirror of each unloadable class that has a frame on t, which is at rest.
func (t *Thread) VisitRunningClasses(visit model.Visitor) {
	for f := range t.FramesOnStack {
		if c := f.Method().Class(); c.LoaderData().Unloadable() {
			visit(&c.Metadata.Mirror)
		}
	}
}

// VisitRoots shows visit every reference that t holds. It is at rest: in a handshake, or with the world stopped.
func (t *Thread) VisitRoots(visit model.Visitor) {
	c := t.Context
	visit(&c.Thread)
	visit(&c.Carrier)
	visit(&c.ScopedValueCache)
	visit(&c.Exception)
	for i := range c.HashedLocks {
		visit(&c.HashedLocks[i].Object)
	}
	var scratch layout.NarrowRef
	for at := t.handles; at < mem.Addr(c.HandleTop); at += model.HandleSize {
		model.Handle(at).Visit(visit, &scratch)
	}
	for array := range t.Pins {
		scratch = array.Narrow()
		visit(&scratch)
	}
	for f := range t.FramesOnStack {
		for _, slot := range f.RefSlots() {
			visit(model.NarrowAt(f.FP.Plus(slot)))
		}
	}
}
