package management

import (
	"testing"

	"github.com/troupe-vm/troupe/thread"
)

func TestSlowListenerLosesNothing(t *testing.T) {
	const posted = 20_000
	var n notifier
	for range posted {
		n.post(func(*thread.Thread) error { return nil })
	}
	if len(n.queue) != posted {
		t.Errorf("%d of %d notifications wait", len(n.queue), posted)
	}
}
