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
func (s *Space) NewLoaderData(mortal bool) *LoaderData {
	estate := &LoaderData{Arena: s.NewArena(), space: s}
	estate.unloadable.Store(mortal)
	estate.id = s.loaderData.Add(estate)
	return estate
}

// DependOn makes a mortal estate live only as long as the object in key.
func (e *LoaderData) DependOn(key Root) { e.key = key }

// Abandon lets the next collection free an estate whose class could not be defined.
func (e *LoaderData) Abandon() { e.key = Root(mem.Of(e.space.null)) }

// Unloadable reports whether the estate's classes can be unloaded.
func (e *LoaderData) Unloadable() bool { return e.unloadable.Load() }

// MakePermanent keeps the estate for the life of the VM.
func (e *LoaderData) MakePermanent() { e.unloadable.Store(false) }

// Own makes e answerable for c, which may not be complete yet.
func (e *LoaderData) Own(c *Class) {
	e.mu.Lock()
	defer e.mu.Unlock()
	c.LoaderData, e.classes = e, append(e.classes, c)
}

// NewRoot returns a root that holds object for as long as e lives.
func (e *LoaderData) NewRoot(object Ref) (Root, error) { return e.roots.add(e.Arena, object) }

// FreeRoots takes back roots that nothing reads any more.
func (e *LoaderData) FreeRoots(roots []Root) { e.roots.free(roots) }

// NewCodeRoot returns a root for compiled code. A full collection does not mark from
// it, and the JIT must clear it if its object dies.
func (e *LoaderData) NewCodeRoot(object Ref) (Root, error) { return e.codeRoots.add(e.Arena, object) }

// FreeCodeRoots is FreeRoots for those from NewCodeRoot.
func (e *LoaderData) FreeCodeRoots(roots []Root) { e.codeRoots.free(roots) }

// Keep makes c live as long as e does.
func (e *LoaderData) Keep(c *Class) (err error) {
	if c.LoaderData != e && c.LoaderData.Unloadable() {
		_, err = e.NewRoot(c.Mirror())
	}
	return err
}

// Constants yields the objects in e's roots: the constants and call sites of its classes.
// The world is stopped.
func (e *LoaderData) Constants(yield func(Ref) bool) {
	for _, block := range e.roots.blocks {
		for _, stored := range block {
			if stored != 0 && !yield(Widen(e.space.Base, stored)) {
				return
			}
		}
	}
}

// visitRoots visits the mirrors if kinds has RootClass, and the constants if it has RootConstant.
func (e *LoaderData) visitRoots(kinds RootKind, visit Visitor) {
	if kinds&RootClass != 0 {
		for _, c := range e.classes {
			if c.Metadata != nil {
				visit(&c.Metadata.Mirror)
			}
		}
	}
	if kinds&RootConstant != 0 {
		e.roots.visit(visit)
	}
}
