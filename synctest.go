package troupe

import (
	"errors"
	"testing"
	"time"
)

// A VM's goroutines, channels and timers serve all of its callers, and Go ends the process
// when one that was made inside a bubble is used outside it.
var errInBubble = errors.New("troupe: a VM cannot be used inside a testing/synctest bubble")

// inBubble relies on a bubble's clock having no monotonic reading. Only a test binary pays for the look.
func inBubble() bool {
	if !testing.Testing() {
		return false
	}
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore that reading
}
