package model

import (
	"maps"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
)

// The functions of this file are for the collector, with the world stopped.

// Liveness finds, during a full collection, which estates are still needed.
type Liveness struct {
	space     *Space
	undecided []*LoaderData
}

// StartLiveness begins with only the permanent loader data known to be live. The caller
// marks from their roots, which are RootClass and RootConstant.
func (s *Space) StartLiveness() *Liveness {
	c := &Liveness{space: s}
	for data := range s.loaderData.All() {
		if data.live = !data.Unloadable(); !data.live {
			c.undecided = append(c.undecided, data)
		}
	}
	return c
}

// Advance shows visit the roots of the estates whose keys have been marked since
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

// IsUnloading reports whether the estate's classes are being unloaded. It is for those
// who are told of an Unloading.
func (d *LoaderData) IsUnloading() bool { return !d.live }

// Unload frees the estates that were not found to be needed. No dead object may be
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
