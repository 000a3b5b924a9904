package ssa

import (
	"slices"

	"github.com/troupe-vm/troupe/jit/internal/backend"
)

// These passes work on the memory accesses within each block.

// removeStores drops stores that are overwritten before anything can see them, and zeros stored in new objects.
func (g *graph) removeStores() {
	for _, b := range g.blocks {
		dead := map[*value]bool{}
		findOverwritten(b, dead)
		findZeroStores(b, dead)
		b.values = slices.DeleteFunc(b.values, func(v *value) bool { return dead[v] })
	}
}

func findOverwritten(b *block, dead map[*value]bool) {
	var later []address
	for _, v := range slices.Backward(b.values) {
		switch {
		case v.order != backend.Plain || v.width != 0:
			later = nil
		case v.op == opStore || v.op == opStoreElement:
			dead[v] = slices.Contains(later, addressOf(v))
			if len(later) < maxContents {
				later = append(later, addressOf(v))
			}
		case (v.op == opLoad || v.op == opLoadElement) && !v.ordered:
			later = slices.DeleteFunc(later, addressOf(v).mayBe)
		case !v.op.isPure():
			later = nil
		}
	}
}

func findZeroStores(b *block, dead map[*value]bool) {
	var untouched *value // a new object that only the stores below have used
	var written []int64
	for _, v := range b.values {
		switch {
		case v.op == opNew:
			untouched, written = v, nil
		case v.op == opStore && v.args[0] == untouched && v.last() != untouched:
			dead[v] = dead[v] || v.order == backend.Plain && v.last().is(0) && !slices.Contains(written, v.aux)
			written = append(written, v.aux)
		case slices.Contains(v.args, untouched) && v.op != opPublish:
			untouched = nil
		}
	}
}

// coarsenLocks keeps a lock that would be given up and at once taken again.
func (g *graph) coarsenLocks() {
	const longestRun = 16 // so that other threads get their turn
	for _, b := range g.blocks {
		var released *value
		var dead map[*value]bool
		for _, v := range b.values {
			switch {
			case v.op == opUnlock:
				released = v
			case v.op == opLock && released != nil && released.args[0] == v.args[0] && len(dead) < 2*longestRun:
				if dead == nil {
					dead = map[*value]bool{}
				}
				dead[released], dead[v], released = true, true, nil
			case v.state != nil, v.op > opStoreElement && v.op != opPublish: // a frame state would have to say that the lock is free
				released = nil
			}
		}
		if dead != nil {
			b.values = slices.DeleteFunc(b.values, func(v *value) bool { return dead[v] })
		}
	}
}

// foldNullChecks makes null checks implicit: the first access through the reference takes the guard's frame state, and
// faults on null, because the first pages of a VM's address space are not mapped.
func (g *graph) foldNullChecks() {
	for _, b := range g.blocks {
		folded := map[*value]bool{}
		for i, guard := range b.values {
			if !g.target.NullTraps || guard.op != opGuard || !guard.mayTrap || guard.test.Relation != notEqual || !guard.args[1].is(0) || guard.holdsVector() {
				continue
			}
			if access := firstAccess(guard.args[0], b.values[i+1:]); access != nil {
				access.state, access.virtuals, access.trapSite, folded[guard] = guard.state, guard.virtuals, guard.trapSite, true
			}
		}
		b.values = slices.DeleteFunc(b.values, func(v *value) bool { return folded[v] })
	}
}

// holdsVector reports whether v's frame state has a vector, which a fault would not save.
func (v *value) holdsVector() bool {
	return slices.ContainsFunc(v.virtuals, func(o virtualObject) bool { return o.values[0].kind == vector })
}

// firstAccess returns the value that first touches object, if only arithmetic comes before it.
func firstAccess(object *value, values []*value) *value {
	const nearStart = 1 << 19
	for _, v := range values {
		switch {
		case v.op == opClassOf, v.op == opLength, v.op == opLoad, v.op == opStore:
			if v.args[0] == object && v.aux < nearStart {
				return v
			}
			return nil
		case v.op >= opIsSubtype:
			return nil
		}
	}
	return nil
}
