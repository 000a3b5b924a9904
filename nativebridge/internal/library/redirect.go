package library

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/vfs/interpose"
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

// redirect rewrites a loaded library's global offset table. A call goes first to
// the wrapper for mounted files, if there is one, and from there to the host's.
func (s *Set) redirect(name string, handle mem.Addr) error {
	own, err := s.ownWrappers(name)
	// The other libraries open no file of the runtime or of the class path.
	seesMounts := s.seesMounts && (name == "libjava.so" || name == "libnio.so" || name == "libjdwp.so")
	if err != nil || name == jvmName || s.wrapper == nil && own == nil && !seesMounts {
		return err
	}
	next := func(function string) mem.Addr { return own[function] }
	if s.wrapper != nil {
		next = func(function string) mem.Addr { return cmp.Or(s.wrapper(name, function), own[function]) }
	}
	if !seesMounts {
		return dl.Redirect(handle, next)
	}
	files, err := interpose.New(next)
	if err != nil {
		return err
	}
	s.interposed = append(s.interposed, files)
	return dl.Redirect(handle, func(function string) mem.Addr {
		// What dlsym finds depends on who calls it, and only libnio looks for functions on files.
		if function == "dlsym" && name != "libnio.so" {
			return next(function)
		}
		return cmp.Or(files.Wrapper(function), next(function))
	})
}

// ownWrappers returns those that this package has for a library, by function.
func (s *Set) ownWrappers(library string) (map[string]mem.Addr, error) {
	switch {
	case library == "libjava.so" && s.wrapper != nil:
		table, err := spawnTable()
		if err != nil {
			return nil, err
		}
		return map[string]mem.Addr{"posix_spawn": table.Entry(0)}, nil
	case s.loadsCopies() && (library == "libawt.so" || library == "libjdwp.so"):
		return s.loaderWrappers(library)
	}
	return nil, nil
}
