package classloader

import (
	"maps"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Only a collection of the old space unloads classes (unload.go in package model explains how). A program can
// define classes without end while its heap stays small, so defining them also triggers collections.

// unloadableSize estimates the bytes of the classes and loaders that could be unloaded.
type unloadableSize struct {
	bytes     atomic.Int64
	collectAt atomic.Int64 // beyond firstThreshold
}

const (
	classOverhead  = 4 << 10
	loaderOverhead = 2 << 10
	firstThreshold = 16 << 20

	metadataThreshold = "Metadata GC Threshold"
)

func estimateSize(fileSize int) int64 { return 4*int64(fileSize) + classOverhead }

// makeRoom collects each time that the estimate has doubled, or that metadata has
// reached its limit. The JDK's classes are always admitted: their number is bounded, and
// the program may need them to report that there is no room for others.
func (r *Registry) makeRoom(t *thread.Thread, d Definition) error {
	if d.Trusted && !d.Hidden {
		return nil
	}
	full := func() bool { return r.Space.MetadataUsed()+int64(len(d.Bytes)) > r.Space.MetadataLimit() }
	if d.Weak || d.Loader.Unloadable() {
		r.unloadable.bytes.Add(estimateSize(len(d.Bytes)))
	}
	if r.unloadIfDue(t); full() {
		r.Heap.Collect(t, metadataThreshold)
	}
	if full() {
		return model.ErrMetadataFull
	}
	return nil
}

func (r *Registry) unloadIfDue(t *thread.Thread) {
	if m := &r.unloadable; m.bytes.Load() > firstThreshold+m.collectAt.Load() {
		m.resetThreshold() // so that other threads do not collect too
		r.Heap.StartCycle(t, metadataThreshold)
	}
}

func (m *unloadableSize) resetThreshold() { m.collectAt.Store(2 * m.bytes.Load()) }

// forget drops what the registry knows of classes and loaders that are being unloaded.
func (r *Registry) forget(dead model.Unloading) {
	for _, c := range dead.Classes {
		if c.File() == nil {
			continue
		}
		r.unloadable.bytes.Add(-estimateSize(c.File().Size()))
		if c.Metadata.Secondaries != 0 { // or else it was never complete, nor counted
			r.unloadedCount.Add(1)
		}
	}
	r.files.forgetUnloaded()
	r.unloadable.bytes.Add(-loaderOverhead * int64(len(dead.Loaders)))
	if r.unloadable.resetThreshold(); len(dead.Loaders) == 0 {
		return
	}
	for m := range r.Space.Modules.All() {
		if m.Loader.IsUnloading() {
			r.Space.Modules.Remove(m.ID)
		}
	}
	r.constraints.forgetUnloaded()
}

func (table *constraintTable) forgetUnloaded() {
	maps.DeleteFunc(table.groups, func(key constraintKey, _ *constraintGroup) bool { return key.loader.IsUnloading() })
	for key, g := range table.groups {
		g = g.root()
		table.groups[key] = g
		if g.class != nil && g.class.LoaderData().IsUnloading() {
			g.class = nil
		}
	}
}

// LoadedCount returns how many classes have ever been derived from class files.
func (r *Registry) LoadedCount() int64 { return r.loadedCount.Load() }

// UnloadedCount returns how many of those have been unloaded.
func (r *Registry) UnloadedCount() int64 { return r.unloadedCount.Load() }

// charge counts the part of a class that is in Go's heap as metadata. As on HotSpot, its symbols do not count.
func (r *Registry) charge(c *model.Class, d Definition) {
	if !c.Trusted && d.stored.Class == nil && r.files.add(c) {
		c.Charge(c.File().Footprint())
	}
	c.Charge(model.ClassSideSize)
}
