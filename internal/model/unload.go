package model

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// A class can be unloaded once nothing can use it again (JLS 12.7). Classes are freed in groups, each a LoaderData:
// all the classes of one loader, or one hidden class that its loader does not keep. A group has a key object, the
// ClassLoader or the hidden class's mirror, and lives exactly as long as that is reachable.
//
// The group's own roots, its mirrors and resolved constants, lead back to its key. If the collector marked
// from them as it does from other roots, nothing would ever be unloaded. So they count only once the key has been
// marked some other way. Everything that needs a class must therefore lead to its key:
//
//   - An instance: the marker visits the mirror of a class that has layout.ClassIsUnloadable.
//   - A frame: RootRunningClass. Suspended continuations and backtraces hold the mirrors themselves.
//   - A mirror: it has a field for its loader.
//   - A class of another group that has resolved it: LoaderData.Keep and Pool.Keep make a root for its mirror.
//
// Marking one group's roots can reach another's key, so the collector repeats until nothing changes. For
// example, a thread holds an instance of Plugin from loader P, Plugin has resolved Util from loader U, and
// nothing refers to loader X or its classes:
//
//	AllLoaderData   P, U and X are undecided
//	trace           the instance -> Plugin's mirror -> P's ClassLoader
//	IsNeeded        P is, and its roots are visited
//	trace           Util's mirror -> U's ClassLoader
//	IsNeeded        U is, and its roots are visited
//	IsNeeded        X still is not
//	Unload          X is freed
//
// Unload runs after reference processing, since a finalizer may need a class, and before compaction or sweeping, which
// look only at live objects. It first publishes Space.Unloading, so that the JIT, JNI, agents and the registry drop
// what they have for those classes. Then it frees their IDs and their arenas.
//
// A scavenge treats all classes as roots. Compiled code does not keep classes alive: the
// JIT invalidates code that refers to a dead one.

// AllLoaderData returns the loader data that exists now. Any goroutine may call it.
func (s *Space) AllLoaderData() []*LoaderData { return slices.Collect(s.loaderData.All()) }

// IsNeeded reports whether d's roots count, given the objects that are known to be live. The caller has VM access.
func (d *LoaderData) IsNeeded(isLive func(stored layout.NarrowRef) bool) bool {
	if !d.Unloadable() {
		return true
	}
	d.mu.Lock()
	key := d.key
	d.mu.Unlock()
	return key == 0 || key.Get() != Null && isLive(key.Get().Narrow())
}

// Unloading is a set of classes, and of loaders, that are about to be freed.
type Unloading struct {
	Classes []*Class
	Loaders []*Loader
}

// IsUnloading reports whether d's classes are being unloaded. It is for those
// who are told of an Unloading.
func (d *LoaderData) IsUnloading() bool { return d.unloading }

// Unload frees loader data that is not needed. The world is stopped, and no dead object may be looked at afterwards.
func (s *Space) Unload(unneeded []*LoaderData) {
	if len(unneeded) == 0 {
		return
	}
	dead, arenas := Unloading{}, make([]*Arena, len(unneeded))
	for i, data := range unneeded {
		data.unloading = true
		arenas[i], dead.Classes = data.Arena, append(dead.Classes, data.classes...)
		if data.loader != nil {
			dead.Loaders = append(dead.Loaders, data.loader)
		}
		s.charged.Add(-data.charged.Load())
	}
	s.recent.list = slices.DeleteFunc(s.recent.list, func(root recentRoot) bool { return root.owner.unloading })
	s.FrameShapes.Clear()
	s.Unloading.Publish(dead)
	for _, class := range dead.Classes {
		s.forgetClass(class)
	}
	for _, loader := range dead.Loaders {
		s.forgetLoader(loader)
	}
	for _, data := range unneeded {
		s.loaderData.Remove(data.id)
	}
	for loader := range s.Loaders.All() {
		if len(dead.Loaders) > 0 {
			loader.forgetDeadModules()
		}
	}
	s.freeMetadata(arenas)
	s.Unloaded.Add(int64(len(dead.Classes)))
}

func (s *Space) forgetClass(c *Class) {
	for body := range c.Bodies {
		body.forget()
	}
	s.Classes.set(c.Metadata.ID, nil)
	s.sides.Remove(c.Metadata.ID)
}

func (s *Space) forgetLoader(l *Loader) {
	for _, p := range l.packages {
		s.packages.Remove(p.id)
	}
	s.Loaders.Remove(l.ID)
}

func (l *Loader) forgetDeadModules() {
	isDead := func(m *Module, _ bool) bool { return m.Loader.IsUnloading() }
	var last *Module
	for _, p := range l.packages {
		maps.DeleteFunc(p.exportedTo, isDead)
		if m := p.Module(); m != last {
			maps.DeleteFunc(m.reads, isDead)
			last = m
		}
	}
}
