package model

import (
	"slices"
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
	unloading  bool
	charged    atomic.Int64

	roots, codeRoots rootPool

	mu      invariant.Mutex[invariant.Metadata]
	classes []*Class
	mirrors []Root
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
func (d *LoaderData) DependOn(key Root) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.key = key
}

// Abandon lets the next collection free d, when its class could not be defined.
func (d *LoaderData) Abandon() { d.DependOn(Root(mem.Of(d.space.null))) }

// Unloadable reports whether d's classes can be unloaded.
func (d *LoaderData) Unloadable() bool { return d.unloadable.Load() }

// MakePermanent keeps d for the life of the VM.
func (d *LoaderData) MakePermanent() { d.unloadable.Store(false) }

// Charge counts bytes of Go's heap as c's metadata, until c is unloaded. The JDK's classes are exempt. HotSpot has
// the common ones in an archive, outside its metaspace, and limits that suit it must leave room here too.
func (c *Class) Charge(bytes int) {
	if d := c.LoaderData(); !c.Trusted || c.Hidden {
		d.charged.Add(int64(bytes))
		d.space.charged.Add(int64(bytes))
	}
}

// Classes returns the classes that d has now. The newest may not be complete.
func (d *LoaderData) Classes() []*Class {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clip(d.classes)
}

// ClassCount returns how many classes d has.
func (d *LoaderData) ClassCount() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.classes)
}

// NewRoot returns a root that holds object for as long as d lives.
func (d *LoaderData) NewRoot(object Ref) (Root, error) { return d.newRootIn(&d.roots, object) }

func (d *LoaderData) newRootIn(pool *rootPool, object Ref) (Root, error) {
	root, err := pool.add(d.Arena, object)
	if err == nil {
		d.space.recent.add(root, d)
	}
	return root, err
}

// SetMirror gives c its java.lang.Class object.
func (c *Class) SetMirror(mirror Ref) {
	d, root := c.LoaderData(), c.MirrorRoot()
	root.set(mirror)
	d.space.recent.add(root, d)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mirrors = append(d.mirrors, root)
}

// FreeRoots takes back roots that nothing reads any more.
func (d *LoaderData) FreeRoots(roots []Root) { d.roots.free(roots) }

// NewCodeRoot returns a root for compiled code. Marking does not start from
// it, and the JIT must clear it if its object dies.
func (d *LoaderData) NewCodeRoot(object Ref) (Root, error) { return d.newRootIn(&d.codeRoots, object) }

// FreeCodeRoots is FreeRoots for those from NewCodeRoot.
func (d *LoaderData) FreeCodeRoots(roots []Root) { d.codeRoots.free(roots) }

// Keep makes c live as long as d does.
func (d *LoaderData) Keep(c *Class) (err error) {
	if c.LoaderData() != d && c.LoaderData().Unloadable() {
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
		visitEach(d.mirrors, visit)
	}
	if kinds&RootConstant != 0 {
		d.roots.visit(visit)
	}
}

func visitEach(roots []Root, visit Visitor) {
	for _, root := range roots {
		visit(NarrowAt(mem.Addr(root)))
	}
}

// AppendRoots adds to batches the mirrors and constants that d has now. The caller has VM access.
func (d *LoaderData) AppendRoots(batches []RootBatch) []RootBatch {
	const batchSize = 1024
	d.mu.Lock()
	mirrors := d.mirrors
	d.mu.Unlock()
	for some := range slices.Chunk(mirrors, batchSize) {
		batches = append(batches, func(visit Visitor) { visitEach(some, visit) })
	}
	return d.roots.appendBatches(batches)
}
