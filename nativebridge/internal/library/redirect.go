package library

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Redirect points the imports of the JDK's libraries, those that are loaded and
// those to come, at whatever wrapper returns for them. It returns 0 to leave one alone.
func (s *Set) Redirect(wrapper func(library, function string) mem.Addr) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wrapper = wrapper
	for name, handle := range s.jdk {
		if err := s.redirect(name, handle); err != nil {
			return err
		}
	}
	return nil
}

// redirect rewrites a loaded library's global offset table.
func (s *Set) redirect(name string, handle mem.Addr) error {
	if s.wrapper == nil || name == jvmName {
		return nil
	}
	return dl.Redirect(handle, func(function string) (mem.Addr, error) {
		spawn, err := spawnWrapper(name, function)
		return cmp.Or(spawn, s.wrapper(name, function)), err
	})
}
