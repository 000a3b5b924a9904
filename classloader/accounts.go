package classloader

import "github.com/troupe-vm/troupe/internal/model"

// LoadedCount returns how many classes have ever been derived from class files.
func (r *Registry) LoadedCount() int64 { return r.loadedCount.Load() }

// UnloadedCount returns how many of those are gone.
func (r *Registry) UnloadedCount() int64 {
	gone := r.LoadedCount()
	for c := range r.Space.Classes.All() {
		if c.Element == nil && c.Primitive == 0 {
			gone--
		}
	}
	return max(gone, 0) // a class may have been loaded meanwhile
}

// chargeClassFile counts a class's bytes against -XX:MaxMetaspaceSize. They are most
// of what it costs, but lie in Go's heap, so it takes as much metadata and never touches it.
func (r *Registry) chargeClassFile(c *model.Class) (err error) {
	if r.Options.MaxMetaspace > 0 && !c.Trusted {
		_, err = c.LoaderData.Arena.Allocate(len(c.File.Bytes))
	}
	return err
}
