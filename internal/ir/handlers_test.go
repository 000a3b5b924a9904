package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHandlerTreeAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	span := func() (int32, int32) {
		start := random.Int32N(200)
		return start, start + 1 + random.Int32N(30)
	}
	for size := range int32(60) {
		var all handlerTree
		for target := range size {
			start, end := span()
			all = append(all, handlerRange{start: start, end: end, target: target})
		}
		tree := slices.Clone(all).sorted()
		for query := range 40 {
			from, to := span()
			search, removes := tree.overlapping, query%4 == 0
			if removes {
				search = tree.take
			}
			var got, want []int32
			search(from, to, func(target int32) { got = append(got, target) })
			all = slices.DeleteFunc(all, func(g handlerRange) bool {
				overlaps := g.start < to && from < g.end
				if overlaps {
					want = append(want, g.target)
				}
				return overlaps && removes
			})
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Fatalf("%d handlers, [%d, %d): got %v, want %v", size, from, to, got, want)
			}
		}
	}
}
