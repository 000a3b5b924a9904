package supervisor

import (
	"testing"

	"github.com/troupe-vm/troupe/jit"
)

// scriptedBacklog starts no goroutines: a test plays all the workers.
type scriptedBacklog struct {
	backlog
	t       *testing.T
	helpers int
}

func newScriptedBacklog(t *testing.T, mostWorkers int) *scriptedBacklog {
	b := &scriptedBacklog{t: t}
	b.closed, b.startHelper, b.mostWorkers = func() bool { return false }, func() { b.helpers++ }, mostWorkers
	return b
}

func (b *scriptedBacklog) addTasks(count, wantHelpers int) {
	b.t.Helper()
	for range count {
		b.add(jit.Task{})
	}
	if b.helpers != wantHelpers {
		b.t.Fatalf("%d tasks wait, and %d helpers have started, not %d", len(b.tasks), b.helpers, wantHelpers)
	}
}

func (b *scriptedBacklog) take(want ...bool) {
	b.t.Helper()
	for i := range want {
		if _, ok := b.Take(); ok != want[i] {
			b.t.Fatalf("take %d gives %v", i, ok)
		}
	}
}

func (b *scriptedBacklog) expectLeaving(threadless bool, want ...bool) {
	b.t.Helper()
	for i := range want {
		if left := b.leave(threadless); left != want[i] {
			b.t.Fatalf("worker %d leaves: %v", i, left)
		}
	}
}

// A task would be stranded if the actor were not told of it after leaving, or could leave with the task there.
func TestBacklogAsksForTheActorWhenItHasLeft(t *testing.T) {
	b := newScriptedBacklog(t, 1)
	for range 2 {
		if first, second := b.add(jit.Task{}), b.add(jit.Task{}); !first || second {
			t.Fatalf("the first task asks: %v; the second: %v", first, second)
		}
		b.take(true, true, false)
		b.addTasks(1, 0)
		b.expectLeaving(false, false)
		b.take(true, false)
		b.expectLeaving(false, true)
	}
}

func TestHelpersStartOnlyForALongQueue(t *testing.T) {
	b := newScriptedBacklog(t, 3)
	b.addTasks(tasksPerWorker-1, 0)
	b.addTasks(1, 1)
	b.addTasks(tasksPerWorker-1, 1)
	b.addTasks(1, 2)
	b.addTasks(100, 2)
	b.expectLeaving(true, true, true, false) // if no thread can be made, the last worker stays to abandon the tasks
}

func TestAChoreRunsAlone(t *testing.T) {
	b := newScriptedBacklog(t, 2)
	b.addTasks(tasksPerWorker, 1)
	b.add(jit.Fence(func() {}))
	for range tasksPerWorker {
		b.take(true)
	}
	b.take(false, false)
	b.expectLeaving(false, true, false)
	b.addTasks(2*tasksPerWorker, 1)
	if task, _ := b.Take(); !task.IsChore() {
		t.Fatal("the last worker does not get the chore")
	}
	b.addTasks(1, 1)
	b.take(true)
	b.addTasks(0, 2)
}
