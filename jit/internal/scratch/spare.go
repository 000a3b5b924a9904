package scratch

import (
	"sync"
	"weak"
)

// Spare keeps a T from a compilation to the next, until Go's collector finds it idle. It has as many as have been in use
// at once. A sync.Pool would keep one for each processor, and a compiler moves among them. The zero value is ready.
type Spare[T any] struct {
	mu   sync.Mutex
	kept []weak.Pointer[T]
}

// Take returns the T that was last given back, or a zero one.
func (s *Spare[T]) Take() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.kept) > 0 {
		last := len(s.kept) - 1
		v := s.kept[last].Value()
		if s.kept = s.kept[:last]; v != nil {
			return v
		}
	}
	return new(T)
}

// GiveBack ends the use of v.
func (s *Spare[T]) GiveBack(v *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, weak.Make(v))
}
