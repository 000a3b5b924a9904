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
	for estate := range s.loaderData.All() {
		if estate.live = !estate.Unloadable(); !estate.live {
			c.undecided = append(c.undecided, estate)
		}
	}
	return c
}

// Advance shows visit the roots of the estates whose keys have been marked since
// the last call. It reports whether there were any.
func (c *Liveness) Advance(isMarked func(stored layout.NarrowRef) bool, visit Visitor) bool {
	before := len(c.undecided)
	c.undecided = slices.DeleteFunc(c.undecided, func(estate *LoaderData) bool {
		if key := estate.key.Get(); estate.key == 0 || key != Null && isMarked(key.Narrow()) {
			estate.live = true
			estate.visitRoots(RootClass|RootConstant, visit)
		}
		return estate.live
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
func (e *LoaderData) IsUnloading() bool { return !e.live }

// Unload frees the estates that were not found to be needed. No dead object may be
// looked at afterwards.
func (c *Liveness) Unload() {
	if len(c.undecided) == 0 {
		return
	}
	s, dead := c.space, Unloading{}
	arenas := make([]*Arena, len(c.undecided))
	for i, estate := range c.undecided {
		arenas[i], dead.Classes = estate.Arena, append(dead.Classes, estate.classes...)
		if estate.loader != nil {
			dead.Loaders = append(dead.Loaders, estate.loader)
		}
		s.loaderData.Remove(estate.id)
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
