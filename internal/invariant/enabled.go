//go:build invariants

package invariant

import (
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"
)

// Enabled says whether this build checks invariants.
const Enabled = true

// Mutex is a sync.Mutex with a place in the lock order. The goroutine that locks it must unlock it.
type Mutex[R Rank] struct{ mu sync.Mutex }

// Lock is sync.Mutex's.
func (m *Mutex[R]) Lock() {
	acquire[R]()
	m.mu.Lock()
}

// TryLock is sync.Mutex's.
func (m *Mutex[R]) TryLock() bool {
	locked := m.mu.TryLock()
	if locked {
		acquire[R]()
	}
	return locked
}

// Unlock is sync.Mutex's.
func (m *Mutex[R]) Unlock() {
	m.mu.Unlock()
	release[R]()
}

// RWMutex is a sync.RWMutex with a place in the lock order.
type RWMutex[R Rank] struct{ mu sync.RWMutex }

// Lock is sync.RWMutex's.
func (m *RWMutex[R]) Lock() {
	acquire[R]()
	m.mu.Lock()
}

// Unlock is sync.RWMutex's.
func (m *RWMutex[R]) Unlock() {
	m.mu.Unlock()
	release[R]()
}

// RLock is sync.RWMutex's.
func (m *RWMutex[R]) RLock() {
	acquire[R]()
	m.mu.RLock()
}

// RUnlock is sync.RWMutex's.
func (m *RWMutex[R]) RUnlock() {
	m.mu.RUnlock()
	release[R]()
}

// hold is one lock that a goroutine has.
type hold struct {
	rank int     // an index in order
	pc   uintptr // that took it
}

func (h hold) String() string {
	frame, _ := runtime.CallersFrames([]uintptr{h.pc}).Next()
	return fmt.Sprintf("the %s lock of %s:%d", reflect.TypeOf(order[h.rank]).Name(), filepath.Base(frame.File), frame.Line)
}

// holds has each goroutine's, oldest first.
var holds = struct {
	sync.Mutex
	byGoroutine map[uintptr][]hold
}{byGoroutine: map[uintptr][]hold{}}

// currentGoroutine returns an address that identifies the caller while it lives.
func currentGoroutine() uintptr

func rankOf[R Rank]() int {
	var r R
	return slices.Index(order[:], Rank(r))
}

func acquire[R Rank]() {
	const skipped = 3 // Callers, this function and Lock
	var pc [1]uintptr
	runtime.Callers(skipped, pc[:])
	wanted, self := hold{rankOf[R](), pc[0]}, currentGoroutine()
	holds.Lock()
	defer holds.Unlock()
	for _, held := range holds.byGoroutine[self] {
		if held.rank >= wanted.rank {
			panic(fmt.Sprintf("BUG: %s is taken while holding %s", wanted, held))
		}
	}
	holds.byGoroutine[self] = append(holds.byGoroutine[self], wanted)
}

func release[R Rank]() {
	rank, self := rankOf[R](), currentGoroutine()
	holds.Lock()
	defer holds.Unlock()
	if left := slices.DeleteFunc(holds.byGoroutine[self], func(h hold) bool { return h.rank == rank }); len(left) > 0 {
		holds.byGoroutine[self] = left
	} else {
		delete(holds.byGoroutine, self)
	}
}

// innermostLock describes the caller's latest lock, or returns "" if it has none.
func innermostLock() string {
	holds.Lock()
	defer holds.Unlock()
	if held := holds.byGoroutine[currentGoroutine()]; len(held) > 0 {
		return held[len(held)-1].String()
	}
	return ""
}
