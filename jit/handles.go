package jit

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// handleStock lends out a thread's local handles. Scopes will not do, since compilations end in any order.
// It is used with VM access.
type handleStock struct {
	t    *thread.Thread
	free []model.Handle
}

func (s *handleStock) lend(object model.Ref) model.Handle {
	last := len(s.free) - 1
	if last < 0 {
		return s.t.Hold(object)
	}
	h := s.free[last]
	s.free = s.free[:last]
	h.Set(object)
	return h
}

func (s *handleStock) takeBack(h model.Handle) {
	h.Set(model.Null)
	s.free = append(s.free, h)
}
