package ir

import (
	"cmp"
	"slices"
)

// guards finds the handlers that overlap a range of bytecode without looking at the
// rest, since a generated method can have thousands. It is an interval tree in a slice:
// sorted by start, with the root of each part in that part's middle.
type guards []guard

type guard struct {
	start, end, target int32
	furthest           int32 // the greatest end in this node's part
}

func (g guards) sorted() guards {
	slices.SortFunc(g, func(a, b guard) int { return cmp.Compare(a.start, b.start) })
	g.measure()
	return g
}

func (g guards) split() (before guards, root *guard, after guards) {
	return g[:len(g)/2], &g[len(g)/2], g[len(g)/2+1:]
}

func (g guards) measure() int32 {
	if len(g) == 0 {
		return 0
	}
	before, root, after := g.split()
	root.furthest = max(before.measure(), root.end, after.measure())
	return root.furthest
}

// overlapping calls found with the target of each handler that guards any of [from, to).
func (g guards) overlapping(from, to int32, found func(target int32)) {
	g.search(from, to, func(h *guard) { found(h.target) })
}

// take is overlapping, but finds each handler only once.
func (g guards) take(from, to int32, found func(target int32)) {
	g.search(from, to, func(h *guard) {
		h.end = 0
		found(h.target)
	})
}

// search returns the greatest end in g, which visit may have lowered.
func (g guards) search(from, to int32, visit func(*guard)) int32 {
	if len(g) == 0 {
		return 0
	}
	before, root, after := g.split()
	if root.furthest > from && g[0].start < to {
		furthest := before.search(from, to, visit)
		if root.start < to && from < root.end {
			visit(root)
		}
		root.furthest = max(furthest, root.end, after.search(from, to, visit))
	}
	return root.furthest
}
