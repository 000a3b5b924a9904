package scratch

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const chunkLength = chunkBytes / 8

func TestSlicesAreZeroAndApart(t *testing.T) {
	var s Slab[int]
	r := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		made := make([][]int, r.IntN(200))
		for i := range made {
			made[i] = s.Make(r.IntN(chunkLength + 50))
			if len(made[i]) != cap(made[i]) || slices.ContainsFunc(made[i], func(n int) bool { return n != 0 }) {
				t.Fatalf("slice %d has room for %d, and holds %v", i, cap(made[i]), made[i])
			}
			for j := range made[i] {
				made[i][j] = i + 1
			}
		}
		for i := range made {
			if slices.ContainsFunc(made[i], func(n int) bool { return n != i+1 }) {
				t.Fatalf("slice %d holds %v", i, made[i])
			}
		}
		s.Reset()
	}
}

func TestMemoryIsUsedAgain(t *testing.T) {
	var s Slab[int]
	round := func() {
		for i := range 10 * chunkLength {
			s.New(i)
		}
		s.Reset()
	}
	if n := testing.AllocsPerRun(3, round); n != 0 {
		t.Errorf("a later round allocates %v times", n)
	}
}

func TestSpareKeepsOneForEachUser(t *testing.T) {
	var s Spare[Slab[int]]
	first, second := s.Take(), s.Take()
	s.GiveBack(first)
	s.GiveBack(second)
	if a, b, c := s.Take(), s.Take(), s.Take(); first == second || a != second || b != first || c == first || c == second {
		t.Errorf("after %p and %p are given back, it hands out %p, %p and %p", first, second, a, b, c)
	}
}
