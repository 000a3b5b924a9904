package supervisor

import (
	"testing"

	"github.com/troupe-vm/troupe/jit"
)

// A task would be stranded if the actor were not told of it after finding the backlog empty.
func TestBacklogAsksForTheActorWhenItWasEmpty(t *testing.T) {
	b := backlog{closed: func() bool { return false }}
	for range 2 {
		if first, second := b.add(jit.Task{}), b.add(jit.Task{}); !first || second {
			t.Fatalf("the first task asks: %v; the second: %v", first, second)
		}
		for i, want := range []bool{true, true, false} {
			if _, ok := b.Take(); ok != want {
				t.Fatalf("take %d gives %v", i, ok)
			}
		}
	}
}
