package gc

import (
	"iter"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// VisitRoots shows visit each root slot of the given kinds. The world is stopped.
//
// This is the VM's one list of roots. Full collections, evacuation, the heap checker, heap dumps and
// agents' heap walks start here, and differ only in the kinds that they ask for.
// A young collection takes the recent ones of each kind (youngroots.go), and concurrentMark.listRoots the rest.
func (h *Heap) VisitRoots(kinds model.RootKind, visit model.Visitor) {
	invariant.WorldStopped()
	if kinds&model.MetadataRoots != 0 {
		h.space.VisitRoots(kinds, visit)
	}
	h.threads.VisitRoots(kinds, visit)
	if kinds&model.RootGlobal != 0 {
		h.space.Globals.Visit(visit)
	}
	if kinds&model.RootPending != 0 {
		visit(&h.pending.head)
	}
	if kinds&model.RootWeak != 0 {
		h.space.Weak.Visit(visit)
	}
}

// Roots yields the object in each root of the given kinds that is not null, with
// the root's kind. An object may come more than once. The world is stopped.
func (h *Heap) Roots(kinds model.RootKind) iter.Seq2[model.RootKind, model.Ref] {
	invariant.WorldStopped()
	return func(yield func(model.RootKind, model.Ref) bool) {
		wanted := true
		for rest := kinds; rest != 0 && wanted; rest &= rest - 1 {
			kind := rest & -rest
			h.VisitRoots(kind, func(slot *layout.NarrowRef) {
				wanted = wanted && (*slot == 0 || yield(kind, model.Widen(h.base, *slot)))
			})
		}
	}
}
