package jit

import "testing"

func TestTasksWithoutABodyHaveNames(t *testing.T) {
	if evict, fence := (Task{evict: true}).String(), (Task{fence: true}).String(); evict == fence {
		t.Errorf("both are listed as %q", evict)
	}
}
