//go:build !invariants

package invariant

import "sync"

// Enabled says whether this build checks invariants.
const Enabled = false

type (
	// Mutex is a sync.Mutex with a place in the lock order.
	Mutex[R Rank] = sync.Mutex
	// RWMutex is a sync.RWMutex with a place in the lock order.
	RWMutex[R Rank] = sync.RWMutex
)

func innermostLock() string { return "" }
