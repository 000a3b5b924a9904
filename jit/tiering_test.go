package jit

import "testing"

func TestTasksWithoutABodyHaveNames(t *testing.T) {
	if first, second := (Task{chore: makeRoom}).String(), (Task{chore: fence}).String(); first == second {
		t.Errorf("both are listed as %q", first)
	}
}
