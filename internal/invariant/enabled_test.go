//go:build invariants

package invariant

import (
	"fmt"
	"strings"
	"testing"
)

func expectPanic(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() {
		if reason := fmt.Sprint(recover()); !strings.Contains(reason, want) {
			t.Errorf("got %s, want a panic with %q", reason, want)
		}
	}()
	f()
}

func TestLocksMustFollowTheOrder(t *testing.T) {
	var outer, peer Mutex[Heap]
	var inner RWMutex[Metadata]
	outer.Lock()
	inner.RLock()
	inner.RUnlock()
	expectPanic(t, "while holding the Heap lock of enabled_test.go", peer.Lock)
	outer.Unlock()

	inner.Lock()
	expectPanic(t, "while holding the Metadata lock", outer.Lock)
	expectPanic(t, "a safepoint is reached while holding the Metadata lock", Safepoint)
	inner.Unlock()
	Safepoint()
}

func TestWorldMustBeStopped(t *testing.T) {
	NoteStop(true)
	WorldStopped()
	NoteStop(false)
	expectPanic(t, "the world must be stopped", WorldStopped)
}
