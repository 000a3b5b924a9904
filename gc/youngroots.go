package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Nearly all of a large program's roots hold old objects and never change: mirrors, constants, interned
// strings, the stacks of parked threads. A young collection leaves those out. Each kind of root has a list of
// the ones that were set recently, and a root is settled, and leaves the list, once its object is old.
//
// The same lists are the write barrier for roots while the old space is being marked. The marker reads each
// root once. If one changes after that, it is recent again, and is reported to the marker when it settles.

func (h *Heap) isYoung(ref layout.NarrowRef) bool { return ref >= narrow(h.youngStart) }

// visitYoungRoots shows move every root that may keep a young object alive.
func (h *Heap) visitYoungRoots(move model.Visitor) {
	h.space.VisitRecentRoots(move)
	h.space.Globals.VisitRecent(move)
	h.threads.VisitRecentMonitors(move)
	h.VisitRoots(model.RootUnblocked|model.RootPending, move)
	for t := range h.threads.All() {
		if !t.LastScan().NoYoung {
			h.scanThread(t, move)
		}
	}
}

// scanThread shows move the roots of a thread at rest, reports them to any marking, and notes what they hold.
func (h *Heap) scanThread(t *thread.Thread, move model.Visitor) {
	scan, k := thread.Scan{NoYoung: true}, h.marking()
	t.VisitRoots(func(root *layout.NarrowRef) {
		move(root)
		scan.NoYoung = scan.NoYoung && !h.isYoung(*root)
		if k != nil {
			k.addRoot(root)
		}
	})
	if k != nil {
		t.VisitRunningClasses(k.addRoot)
		if h.Code != nil {
			h.Code.TraceThread(t, k.addRoot)
		}
		scan.MarkedIn = k.number
	}
	t.NoteScan(scan)
}

// settleRoots ends a young collection.
func (h *Heap) settleRoots() {
	k := h.marking()
	settles := func(ref layout.NarrowRef) bool {
		if k != nil {
			k.addRoot(&ref)
		}
		return !h.isYoung(ref)
	}
	h.space.SettleRoots(settles)
	h.threads.SettleMonitors(settles)
	h.space.Globals.Settle(func(handle model.Handle) bool { return settles(handle.Get().Narrow()) })
	h.space.Weak.Settle(func(handle model.Handle) bool {
		ref := handle.Get().Narrow()
		if k != nil && !k.isLive(ref) {
			k.weakHandles = append(k.weakHandles, handle)
		}
		return !h.isYoung(ref)
	})
}
