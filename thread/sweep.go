package thread

import (
	"iter"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// SweepVirtual frees the numbers of virtual threads that were collected while they were
// parked, and so never ended. That takes a walk of all objects, so it waits until there
// are more numbers than the heap's bytes could have threads. The world is stopped.
func (g *Group) SweepVirtual(heapBytes int, objects iter.Seq[model.Ref]) {
	invariant.WorldStopped()
	const leastThreadBytes, slack = 256, 1 << 14
	v := &g.virtuals
	if v.table.Len() < max(heapBytes/leastThreadBytes, 2*v.swept)+slack {
		return
	}
	// A dead thread's locks stay held, so no other thread may get its number.
	inUse := map[uint32]bool{}
	for _, m := range g.monitors.used() {
		inUse[m.State.Load()>>1] = true
	}
	for t := range g.All() {
		if t.Context.Ended != 0 {
			inUse[layout.FirstVirtualOwner+t.Context.Ended] = true
		}
	}
	class := v.fields.Load().class
	for object := range objects {
		if object.ClassOffset() == class {
			inUse[layout.FirstVirtualOwner+*g.ownerNumber(object)] = true
		}
		if word := lockWord(object).Load(); word&layout.LockTagMask == layout.LockThin {
			inUse[word>>layout.LockOwnerShift] = true
		}
	}
	for virtual := range v.table.All() {
		if !inUse[layout.FirstVirtualOwner+virtual.number] {
			v.table.Remove(virtual.number)
		}
	}
	v.swept = v.table.Len()
}
