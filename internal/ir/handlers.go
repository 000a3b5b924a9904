package ir

import (
	"cmp"
	"slices"
)

// handlerTree finds the exception handlers that overlap a range of bytecode without looking at the
// rest, since a generated method can have thousands. It is an interval tree in a slice that is sorted by
// start: the middle element is the root, and the halves on either side are its subtrees.
type handlerTree []handlerRange

type handlerRange struct {
	start, end, target int32
	maxEnd             int32 // the greatest end in this node's subtree
}

// treeOf returns the tree of a program's handlers.
func treeOf(handlers []Handler) (tree handlerTree) {
	for _, h := range handlers {
		tree = append(tree, handlerRange{start: h.Start, end: h.End, target: h.Target})
	}
	return tree.sorted()
}

func (g handlerTree) sorted() handlerTree {
	slices.SortFunc(g, func(a, b handlerRange) int { return cmp.Compare(a.start, b.start) })
	g.computeMaxEnd()
	return g
}

func (g handlerTree) split() (before handlerTree, root *handlerRange, after handlerTree) {
	return g[:len(g)/2], &g[len(g)/2], g[len(g)/2+1:]
}

func (g handlerTree) computeMaxEnd() int32 {
	if len(g) == 0 {
		return 0
	}
	before, root, after := g.split()
	root.maxEnd = max(before.computeMaxEnd(), root.end, after.computeMaxEnd())
	return root.maxEnd
}

// overlapping calls found with the target of each handler that covers any of [from, to).
func (g handlerTree) overlapping(from, to int32, found func(target int32)) {
	g.search(from, to, func(h *handlerRange) { found(h.target) })
}

// take is overlapping, but finds each handler only once.
func (g handlerTree) take(from, to int32, found func(target int32)) {
	g.search(from, to, func(h *handlerRange) {
		h.end = 0
		found(h.target)
	})
}

// search returns the greatest end in g, which visit may have lowered.
func (g handlerTree) search(from, to int32, visit func(*handlerRange)) int32 {
	if len(g) == 0 {
		return 0
	}
	before, root, after := g.split()
	if root.maxEnd > from && g[0].start < to {
		maxEnd := before.search(from, to, visit)
		if root.start < to && from < root.end {
			visit(root)
		}
		root.maxEnd = max(maxEnd, root.end, after.search(from, to, visit))
	}
	return root.maxEnd
}
