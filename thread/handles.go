package thread

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// HandleScope marks a position in a thread's stack of local handles.
type HandleScope uint64

// OpenScope returns the current position. Native methods get a scope of their own; other
// code that holds objects begins with "defer t.CloseScope(t.OpenScope())".
func (t *Thread) OpenScope() HandleScope { return HandleScope(t.Context.HandleTop) }

// CloseScope frees the handles made since s.
func (t *Thread) CloseScope(s HandleScope) { t.Context.HandleTop = uint64(s) }

// Hold returns a handle that keeps object until the enclosing scope is closed.
func (t *Thread) Hold(object model.Ref) model.Handle {
	t.CheckAccess()
	c := t.Context
	if c.HandleTop == c.HandleEnd && !t.MakeRoomForHandles(1) {
		panic("a thread has run out of local references, or the system refuses it memory for more")
	}
	h := model.Handle(c.HandleTop)
	c.HandleTop += model.HandleSize
	h.Set(object)
	return h
}

// MakeRoomForHandles reports whether t can make that many more.
func (t *Thread) MakeRoomForHandles(count int) bool {
	c := t.Context
	wanted := c.HandleTop + uint64(count)*model.HandleSize
	if wanted > c.HandleEnd && t.memory.CommitTo(mem.Addr(wanted), handleStep) == nil {
		c.HandleEnd = uint64(t.memory.Committed())
	}
	return wanted <= c.HandleEnd
}

// HandleRegion is the addresses of t's pins, context and local handles.
func (t *Thread) HandleRegion() mem.Region {
	start := mem.Addr(t.Context.StackEnd)
	return mem.Region{Start: start, Size: int(t.memory.End() - start)}
}

// IsLocal reports whether h is a live local handle of t.
func (t *Thread) IsLocal(h model.Handle) bool {
	return mem.Addr(h) >= t.handles && uint64(h) < t.Context.HandleTop
}
