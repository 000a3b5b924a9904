package thread

import (
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
)

// Scope marks a place in a thread's stack of local handles.
type Scope uint64

// Scope returns the current place. Native methods get a scope of their own; other
// code that holds objects begins with "defer t.Leave(t.Scope())".
func (t *Thread) Scope() Scope { return Scope(t.Context.HandleTop) }

// Leave frees the handles made since s.
func (t *Thread) Leave(s Scope) { t.Context.HandleTop = uint64(s) }

// Hold returns a handle that keeps object until the enclosing scope is left.
func (t *Thread) Hold(object model.Ref) model.Handle {
	c := t.Context
	if c.HandleTop == c.HandleEnd {
		panic("a thread has run out of local references")
	}
	h := model.Handle(c.HandleTop)
	c.HandleTop += model.HandleSize
	h.Set(object)
	return h
}

// IsLocal reports whether h is a live local handle of t.
func (t *Thread) IsLocal(h model.Handle) bool {
	return mem.Addr(h) >= t.handles && uint64(h) < t.Context.HandleTop
}
