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
// The group's own roots, its mirrors and resolved constants, lead back to its key. If a full collection marked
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
//	StartLiveness   P, U and X are undecided
//	trace           the instance -> Plugin's mirror -> P's ClassLoader
//	Advance         P is live, and its roots are visited
//	trace           Util's mirror -> U's ClassLoader
//	Advance         U is live, and its roots are visited
//	Advance         nothing new
//	Unload          X is freed
//
// Unload runs after reference processing, since a finalizer may need a class, and before compaction, which
// looks only at live objects. It first publishes Space.Unloading, so that the JIT, JNI, agents and the registry drop
// what they have for those classes. Then it frees their IDs and their arenas.
//
// A young collection treats all classes as roots, and unloads none. Compiled code does not keep classes alive: the
// JIT invalidates code that refers to a dead one. The functions of this file run with the world stopped.

// Liveness finds, during a full collection, which loader data is still needed.
type Liveness struct {
	space     *Space
	undecided []*LoaderData
}

// StartLiveness begins with only the permanent loader data known to be live. The caller
// marks from their roots, which are RootClass and RootConstant.
func (s *Space) StartLiveness() *Liveness {
	c := &Liveness{space: s}
	for data := range s.loaderData.All() {
		data.live = !data.Unloadable()
		if !data.live {
			c.undecided = append(c.undecided, data)
		}
	}
	return c
}

// Advance shows visit the roots of each LoaderData whose key has been marked since
// the last call. It reports whether there were any.
func (c *Liveness) Advance(isMarked func(stored layout.NarrowRef) bool, visit Visitor) bool {
	before := len(c.undecided)
	c.undecided = slices.DeleteFunc(c.undecided, func(data *LoaderData) bool {
		if key := data.key.Get(); data.key == 0 || key != Null && isMarked(key.Narrow()) {
			data.live = true
			data.visitRoots(RootClass|RootConstant, visit)
		}
		return data.live
	})
	return len(c.undecided) < before
}

// Unloading is a set of classes, and of loaders, that are about to be freed.
type Unloading struct {
	Classes []*Class
	Loaders []*Loader
}

// IsUnloading reports whether d's classes are being unloaded. It is for those
// who are told of an Unloading.
func (d *LoaderData) IsUnloading() bool { return !d.live }

// Unload frees the loader data that was not found to be needed. No dead object may be
// looked at afterwards.
func (c *Liveness) Unload() {
	if len(c.undecided) == 0 {
		return
	}
	s, dead := c.space, Unloading{}
	arenas := make([]*Arena, len(c.undecided))
	for i, data := range c.undecided {
		arenas[i], dead.Classes = data.Arena, append(dead.Classes, data.classes...)
		if data.loader != nil {
			dead.Loaders = append(dead.Loaders, data.loader)
		}
		s.loaderData.Remove(data.id)
	}
	s.Unloading.Publish(dead)
	for _, class := range dead.Classes {
		s.forgetClass(class)
	}
	for _, loader := range dead.Loaders {
		s.Loaders.Remove(loader.ID)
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
		s.Bodies.Remove(body.ID)
	}
	for _, m := range c.MethodSlots() {
		if m.Metadata != nil {
			s.Methods.Remove(m.Metadata.ID)
		}
	}
	if c.Metadata != nil {
		s.Classes.Remove(c.Metadata.ID)
	}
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
