package redefine

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Finding out which obsolete bodies no frame runs means walking every stack, and for
// parked virtual threads the whole heap. So each is done only when enough has piled up.
const (
	sweepAfter      = 256 << 10
	searchHeapAfter = 2 << 20
)

// oldVersions estimates the bytes that earlier versions of classes still hold. It changes only with the world stopped.
type oldVersions struct {
	classes map[*model.Class]bool
	added   int // since the last sweep
	// parked is what the last sweep kept because a virtual thread might be in it, and
	// confirmed is how much of that a search of the heap has found to be in use.
	parked, confirmed int
}

func (l *oldVersions) add(c *model.Class, size int) {
	if l.classes == nil {
		l.classes = map[*model.Class]bool{}
	}
	l.classes[c], l.added = true, l.added+size
}

func (l *oldVersions) forget(model.Unloading) {
	maps.DeleteFunc(l.classes, func(c *model.Class, _ bool) bool { return c.LoaderData().IsUnloading() })
}

// estimateSize allows for a body's profile and compiled code, and for the code of callers that had inlined it.
func estimateSize(body *model.Body) int {
	const overhead, perInstruction = 2 << 10, 128
	return overhead + int(body.Len())*perInstruction
}

// sweep frees the obsolete bodies that no frame runs, and the pools that only they have
// used. It comes before an update, so that recent stack traces keep their lines.
func (r *Redefiner) sweep(t *thread.Thread) {
	l := &r.oldVersions
	if l.added < sweepAfter {
		return
	}
	search := l.parked-l.confirmed >= searchHeapAfter
	if search {
		r.classes.Heap.Collect(t, "Class Redefinition")
		_ = r.interpreter.NoteSuspended(t, r.classes.Heap.Objects) // if it fails, more is kept
	}
	l.added, l.parked = 0, 0
	dead := map[*model.Body]bool{}
	for c := range l.classes {
		for _, body := range c.History().Obsolete {
			if body.Suspended.Load() {
				l.parked += estimateSize(body) + body.Pool().File.Size()
			} else if !body.Pinned.Load() {
				dead[body] = true
			}
		}
	}
	for other := range t.Group.All() {
		for f := range other.Frames() {
			delete(dead, f.Body)
		}
	}
	if r.Compiler != nil {
		l.parked += r.Compiler.Reclaim(t.Group, dead)
	}
	if search || l.parked < l.confirmed {
		l.confirmed = l.parked
	}
	for body := range dead {
		r.interpreter.Free(body)
	}
	maps.DeleteFunc(l.classes, func(c *model.Class, _ bool) bool { return prune(c, dead) })
	r.Swept.Publish(struct{}{})
}

// prune drops dead bodies from c's history, and reports whether that leaves no obsolete one.
func prune(c *model.Class, dead map[*model.Body]bool) bool {
	h, used := c.History(), map[*model.Pool]bool{}
	h.Obsolete = slices.DeleteFunc(h.Obsolete, func(body *model.Body) bool { return dead[body] })
	for body := range c.Bodies {
		used[body.Pool()] = true
	}
	h.Pools = slices.DeleteFunc(h.Pools, func(p *model.Pool) bool {
		if !used[p] {
			p.Free()
		}
		return !used[p]
	})
	return len(h.Obsolete) == 0
}
