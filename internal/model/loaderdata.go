package model

import (
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// LoaderData holds the metadata and roots of classes that are unloaded together: those
// of one loader, or one hidden class that its loader does not keep.
//
// A mortal estate lives while its key object does, and its roots count only then.
// Whatever needs one of its classes must therefore lead to the key: an instance or
// a frame leads to the class's mirror, and a mirror to its loader.
type LoaderData struct {
	Arena *Arena
	space *Space
	id    uint32

	key        Root // zero while there is none yet, and the estate lives
	unloadable atomic.Bool
	live       bool // during a collection

	roots, codeRoots rootPool

	mu      sync.Mutex
	classes []*Class
	loader  *Loader // whose estate it is, if any
}

// NewLoaderData returns an empty estate, which lives until DependOn.
func (s *Space) NewLoaderData(unloadable bool) *LoaderData {
	data := &LoaderData{Arena: s.NewArena(), space: s}
	data.unloadable.Store(unloadable)
	data.id = s.loaderData.Add(data)
	return data
}

// DependOn makes a mortal estate live only as long as the object in key.
func (d *LoaderData) DependOn(key Root) { d.key = key }

// Abandon lets the next collection free an estate whose class could not be defined.
func (d *LoaderData) Abandon() { d.key = Root(mem.Of(d.space.null)) }

// Unloadable reports whether the estate's classes can be unloaded.
func (d *LoaderData) Unloadable() bool { return d.unloadable.Load() }

// MakePermanent keeps the estate for the life of the VM.
func (d *LoaderData) MakePermanent() { d.unloadable.Store(false) }

// Own makes d answerable for c, which may not be complete yet.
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
