package jit

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
)

// profileStore owns the profiles of all bodies. They come from one arena, so that what
// one class gives up when its code goes cold can serve any other.
type profileStore struct {
	space *model.Space
	arena *model.Arena

	mu     sync.Mutex
	bodies []*model.Body // those that have one
}

// profileSize rounds up to one of eight sizes for each power of two, so that a freed profile soon fits another body.
func profileSize(body *model.Body) int {
	size := int(body.Len()) * mem.SizeOf[layout.Counters]()
	return mem.AlignUp(size, 1<<max(bits.Len(uint(size))-4, 0))
}

// of returns the Offset of a body's counters, or 0 if it is to have none. A nil store gives none.
func (s *profileStore) of(body *model.Body) layout.Offset {
	if s == nil || body.Len() > ssa.MaxInstructions || body.Flags&(classfile.AccNative|classfile.AccAbstract) != 0 || body.CallsNative() {
		return 0
	}
	if body.Profile.Load() == 0 {
		if at, err := s.arena.Allocate(profileSize(body)); err != nil {
			return 0
		} else if !body.Profile.CompareAndSwap(0, uint32(at)) {
			s.arena.Free(mem.Region{Start: at, Size: profileSize(body)})
		} else {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.bodies = append(s.bodies, body)
		}
	}
	return layout.Offset(body.Profile.Load())
}

// free frees the profiles of the chosen bodies, which no code may count in any more. The world is stopped.
func (s *profileStore) free(chosen func(*model.Body) bool) {
	if s == nil {
		return
	}
	s.bodies = slices.DeleteFunc(s.bodies, func(body *model.Body) bool {
		if !chosen(body) {
			return false
		}
		s.arena.Free(mem.Region{Start: s.space.At(layout.Offset(body.Profile.Swap(0))), Size: profileSize(body)})
		return true
	})
}

// forgetUnloading drops the profiles of the classes that are being unloaded, and clears them from all the others.
func (s *profileStore) forgetUnloading() {
	s.free(func(body *model.Body) bool {
		profile := body.Counters()
		for i := range profile {
			for n, class := range profile[i].Classes {
				if class != 0 && s.space.ClassAt(class).LoaderData().IsUnloading() {
					profile[i].Classes[n], profile[i].Others = 0, profile[i].Others+1
				}
			}
		}
		return body.Method().Class().LoaderData().IsUnloading()
	})
}
