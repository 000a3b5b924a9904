package classloader

import (
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Only a full collection unloads classes, and a program can make classes without
// end while its heap stays small. So making them also leads to collections.

// mortalClasses weighs the classes and loaders that could be unloaded, in rough bytes.
type mortalClasses struct {
	weight    atomic.Int64
	collectAt atomic.Int64 // beyond leastWeight
}

const (
	classOverhead = 4 << 10
	loaderWeight  = 2 << 10
	leastWeight   = 16 << 20
)

func weigh(bytes []byte) int64 { return 4*int64(len(bytes)) + classOverhead }

// makeRoom collects each time that the weight has doubled, or that metadata has
// reached its limit. The image's classes always get in: they are only so many, and
// the program may need them to report that there is no room for others.
func (r *Registry) makeRoom(t *thread.Thread, d Definition) error {
	if d.Trusted && !d.Hidden {
		return nil
	}
	full := func() bool { return r.Space.MetadataUsed()+int64(len(d.Bytes)) > r.Space.MetadataLimit() }
	if d.Weak || d.Loader.Unloadable() {
		r.mortal.weight.Add(weigh(d.Bytes))
	}
	if !r.mortal.heavy() && !full() {
		return nil
	}
	r.collectClasses(t)
	if full() {
		return model.ErrMetadataFull
	}
	return nil
}

func (m *mortalClasses) heavy() bool { return m.weight.Load() > leastWeight+m.collectAt.Load() }

func (r *Registry) collectClasses(t *thread.Thread) {
	m := &r.mortal
	m.collectAt.Store(2 * m.weight.Load()) // so that other threads do not collect too
	r.Heap.Collect(t, "Metadata GC Threshold")
	m.collectAt.Store(2 * m.weight.Load())
}

// forget drops what the registry knows of classes and loaders that are being unloaded.
func (r *Registry) forget(dead model.Unloading) {
	for _, c := range dead.Classes {
		if c.File == nil {
			continue
		}
		r.mortal.weight.Add(-weigh(c.File.Bytes))
		if r.LoadLog != nil {
			_, _ = fmt.Fprintf(r.LoadLog, "[info][class,unload] unloading class %s\n", c)
		}
	}
	if len(dead.Loaders) == 0 {
		return
	}
	r.mortal.weight.Add(-loaderWeight * int64(len(dead.Loaders)))
	for m := range r.modules.All() {
		if m.Loader.IsUnloading() {
			r.modules.Remove(m.ID)
		}
	}
	r.constraints.forgetUnloaded()
}

func (table *constraintTable) forgetUnloaded() {
	maps.DeleteFunc(table.groups, func(key constraintKey, _ *constraintGroup) bool { return key.loader.IsUnloading() })
	for key, g := range table.groups {
		g = g.root()
		if table.groups[key] = g; g.class != nil && g.class.LoaderData.IsUnloading() {
			g.class = nil
		}
	}
}
