package model

import (
	"iter"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
)

const tablePage = 512

// Table gives Go values small numbers, so that off-heap metadata can name them.
// Lookups take no lock. Number 0 is never given out.
type Table[T any] struct {
	mu    invariant.Mutex[invariant.Table]
	pages atomic.Pointer[[]*[tablePage]atomic.Pointer[T]]
	last  uint32
	free  []uint32
}

// Add stores value and returns its number.
func (t *Table[T]) Add(value *T) uint32 {
	t.mu.Lock()
	defer t.mu.Unlock()
	var id uint32
	if n := len(t.free); n > 0 {
		id, t.free = t.free[n-1], t.free[:n-1]
	} else {
		id = t.last + 1
		t.growTo(id)
	}
	t.entry(id).Store(value)
	return id
}

// Get returns the value that Add numbered id, or nil if it has been removed.
func (t *Table[T]) Get(id uint32) *T { return t.entry(id).Load() }

// Remove frees id for another value.
func (t *Table[T]) Remove(id uint32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entry(id).Store(nil)
	t.free = append(t.free, id)
}

// Len returns how many values there are.
func (t *Table[T]) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return int(t.last) - len(t.free)
}

// reserve gives out the next n numbers, with no values.
func (t *Table[T]) reserve(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.growTo(t.last + uint32(n))
}

// set is for a table whose numbers another has given out.
func (t *Table[T]) set(id uint32, value *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.growTo(max(t.last, id))
	t.entry(id).Store(value)
}

func (t *Table[T]) growTo(last uint32) {
	for t.last = last; int(last/tablePage) >= len(t.allPages()); {
		t.pages.Store(new(append(t.allPages(), new([tablePage]atomic.Pointer[T]))))
	}
}

// All yields every value.
func (t *Table[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, page := range t.allPages() {
			for i := range page {
				if value := page[i].Load(); value != nil && !yield(value) {
					return
				}
			}
		}
	}
}

// Since yields the values that are numbered above *last, and advances it.
func (t *Table[T]) Since(last *uint32) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		t.mu.Lock()
		newest := t.last
		t.mu.Unlock()
		for *last < newest {
			*last++
			if value := t.Get(*last); value != nil && !yield(value) {
				return
			}
		}
	}
}

func (t *Table[T]) entry(id uint32) *atomic.Pointer[T] {
	return &(*t.pages.Load())[id/tablePage][id%tablePage]
}

func (t *Table[T]) allPages() []*[tablePage]atomic.Pointer[T] {
	if pages := t.pages.Load(); pages != nil {
		return *pages
	}
	return nil
}
