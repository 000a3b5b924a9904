package scratch

import (
	"sync"
	"weak"
)

// Spare keeps one T from a compilation to the next, until Go's collector finds it idle. A sync.Pool
// would keep one for each processor, and the compiler moves among them. The zero value is ready.
type Spare[T any] struct {
	mu   sync.Mutex
	kept weak.Pointer[T]
}

// Take returns the T that was last given back, or a zero one.
func (s *Spare[T]) Take() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.kept.Value()
	if s.kept = (weak.Pointer[T]{}); v == nil {
		v = new(T)
	}
	return v
}

// GiveBack ends the use of v.
func (s *Spare[T]) GiveBack(v *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = weak.Make(v)
}
