package model

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// LoaderData holds the metadata and roots of classes that are unloaded together: those of one
// loader, or one hidden class that its loader does not keep. unload.go explains when that happens.
type LoaderData struct {
	Arena *Arena
	space *Space
	id    uint32

	key        Root // d lives while this object does, or while there is no key yet
	unloadable atomic.Bool
	live       bool // during a collection

	roots, codeRoots rootPool

	mu      invariant.Mutex[invariant.Metadata]
	classes []*Class
	loader  *Loader // nil for a hidden class's own data
}

// NewLoaderData returns empty loader data. It cannot be unloaded until DependOn gives it a key.
func (s *Space) NewLoaderData(unloadable bool) *LoaderData {
	data := &LoaderData{Arena: s.NewArena(), space: s}
	data.unloadable.Store(unloadable)
	data.id = s.loaderData.Add(data)
	return data
}

// DependOn makes unloadable data live only as long as the object in key.
func (d *LoaderData) DependOn(key Root) { d.key = key }

// Abandon lets the next collection free d, when its class could not be defined.
func (d *LoaderData) Abandon() { d.key = Root(mem.Of(d.space.null)) }

// Unloadable reports whether d's classes can be unloaded.
func (d *LoaderData) Unloadable() bool { return d.unloadable.Load() }

// MakePermanent keeps d for the life of the VM.
func (d *LoaderData) MakePermanent() { d.unloadable.Store(false) }

// Own adds c, which may not be complete yet, to the classes that are freed with d.
func (d *LoaderData) Own(c *Class) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c.LoaderData, d.classes = d, append(d.classes, c)
}

// NewRoot returns a root that holds object for as long as d lives.
func (d *LoaderData) NewRoot(object Ref) (Root, error) { return d.roots.add(d.Arena, object) }

// FreeRoots takes back roots that nothing reads any more.
func (d *LoaderData) FreeRoots(roots []Root) { d.roots.free(roots) }

// NewCodeRoot returns a root for compiled code. A full collection does not mark from
// it, and the JIT must clear it if its object dies.
func (d *LoaderData) NewCodeRoot(object Ref) (Root, error) { return d.codeRoots.add(d.Arena, object) }

// FreeCodeRoots is FreeRoots for those from NewCodeRoot.
func (d *LoaderData) FreeCodeRoots(roots []Root) { d.codeRoots.free(roots) }

// Keep makes c live as long as d does.
func (d *LoaderData) Keep(c *Class) (err error) {
	if c.LoaderData != d && c.LoaderData.Unloadable() {
		_, err = d.NewRoot(c.Mirror())
	}
	return err
}

// Constants yields the objects in d's roots: the constants and call sites of its classes.
// The world is stopped.
func (d *LoaderData) Constants(yield func(Ref) bool) {
	invariant.WorldStopped()
	for _, block := range d.roots.blocks {
		for _, stored := range block {
			if stored != 0 && !yield(Widen(d.space.Base, stored)) {
				return
			}
		}
	}
}

// visitRoots visits the mirrors if kinds has RootClass, and the constants if it has RootConstant.
func (d *LoaderData) visitRoots(kinds RootKind, visit Visitor) {
	if kinds&RootClass != 0 {
		for _, c := range d.classes {
			if c.Metadata != nil {
				visit(&c.Metadata.Mirror)
			}
		}
	}
	if kinds&RootConstant != 0 {
		d.roots.visit(visit)
	}
}
