// Package invariant checks the rules that keep the VM's threads from corrupting or
// deadlocking one another. The checks are compiled in only with the build tag
// invariants, and otherwise cost nothing. A broken rule is a panic.
//
// The rules are:
//
//   - Only a thread with VM access touches the heap, and no thread waits while it has access.
//     Package thread checks that.
//   - Some functions need every other thread stopped, and say so with WorldStopped.
//   - Locks are taken in the order of order.go, and none of them is held at a safepoint.
package invariant

import "sync/atomic"

// stoppedWorlds counts the VMs of this process that are stopped. It is not kept for each VM,
// so that code with no thread at hand can check it, as the collector's workers do.
var stoppedWorlds atomic.Int32

// Check panics if a rule is broken. Guard a condition that costs anything with Enabled.
func Check(holds bool, broken string) {
	if Enabled && !holds {
		panic("BUG: " + broken)
	}
}

// NoteStop records that a VM's world has been stopped, or goes on again.
func NoteStop(stopped bool) {
	switch {
	case !Enabled:
	case stopped:
		stoppedWorlds.Add(1)
	default:
		stoppedWorlds.Add(-1)
	}
}

// WorldStopped checks that the world is stopped.
func WorldStopped() {
	if Enabled {
		Check(stoppedWorlds.Load() > 0, "the world must be stopped here")
	}
}

// Safepoint checks that the calling goroutine may wait for the world. If it held a lock
// meanwhile, a thread that wants that lock would keep VM access, and the world would never stop.
func Safepoint() {
	if Enabled {
		held := innermostLock()
		Check(held == "", "a safepoint is reached while holding "+held)
	}
}
