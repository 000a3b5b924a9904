package model

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// RootKind says why a slot is a root. Kinds are bits, so a value can also be a set of them.
// gc.Heap.VisitRoots visits the roots of any set.
type RootKind uint16

// The kinds of root.
const (
	// RootClass is the mirror of a class that is never unloaded.
	RootClass RootKind = 1 << iota
	// RootConstant is a resolved constant, call site, loader or module of such a class.
	RootConstant
	// RootUnloadable is a mirror or a constant of a class that can be unloaded.
	RootUnloadable
	// RootCode is an object that compiled code relies on.
	RootCode
	// RootThread is in a thread's context, local handles or frames.
	RootThread
	// RootMonitor is the object of an inflated monitor.
	RootMonitor
	// RootUnblocked is the list of virtual threads that wait to be scheduled again.
	RootUnblocked
	// RootGlobal is a global handle, such as a JNI global reference.
	RootGlobal
	// RootPending is the list of references that wait for the Reference Handler thread.
	RootPending
	// RootRunningClass is the mirror of an unloadable class that has a frame. Its slot
	// is also a RootUnloadable, so a visitor that moves objects must not ask for both.
	RootRunningClass
	// RootWeak is a weak handle: a JNI weak reference, an agent's tag or an interned string.
	RootWeak
)

// Sets of kinds.
const (
	// MetadataRoots are those that lie in the space's metadata.
	MetadataRoots = RootClass | RootConstant | RootUnloadable | RootCode
	// AllRoots has every slot exactly once, for whoever moves objects.
	AllRoots = (RootWeak<<1 - 1) &^ RootRunningClass
	// StrongRoots keep objects alive when the whole heap is marked.
	StrongRoots = AllRoots&^(RootWeak|RootUnloadable|RootCode) | RootRunningClass
)

// VisitRoots shows visit the MetadataRoots that are among kinds. The world is stopped.
func (s *Space) VisitRoots(kinds RootKind, visit Visitor) {
	invariant.WorldStopped()
	for data := range s.loaderData.All() {
		if !data.Unloadable() {
			data.visitRoots(kinds, visit)
		} else if kinds&RootUnloadable != 0 {
			data.visitRoots(RootClass|RootConstant, visit)
		}
		if kinds&RootCode != 0 {
			data.codeRoots.visit(visit)
		}
	}
}

// recentRoots are the MetadataRoots that have been set since the collector settled them.
type recentRoots struct {
	mu   invariant.Mutex[invariant.Roots]
	list []recentRoot
}

type recentRoot struct {
	Root
	owner *LoaderData
}

func (r *recentRoots) add(root Root, owner *LoaderData) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list = append(r.list, recentRoot{root, owner})
}

// VisitRecentRoots shows visit the MetadataRoots that have been set since SettleRoots last found them settled. The world is stopped.
func (s *Space) VisitRecentRoots(visit Visitor) {
	invariant.WorldStopped()
	for _, root := range s.recent.list {
		visit(NarrowAt(mem.Addr(root.Root)))
	}
}

// SettleRoots asks whether each recent root, by what it holds, can be left out of VisitRecentRoots. The world is stopped.
func (s *Space) SettleRoots(settles func(layout.NarrowRef) bool) {
	invariant.WorldStopped()
	s.recent.list = slices.DeleteFunc(s.recent.list, func(root recentRoot) bool { return settles(*NarrowAt(mem.Addr(root.Root))) })
}

// A RootBatch shows a visitor some roots, up to about a thousand. If the world is not stopped, the visitor must change none.
type RootBatch func(Visitor)

// rootPool allocates roots in blocks of an arena, and reuses those that are freed.
type rootPool struct {
	mu     invariant.Mutex[invariant.Roots]
	blocks [][]layout.NarrowRef
	spare  []Root
}

func (p *rootPool) add(arena *Arena, object Ref) (Root, error) {
	const firstBlock, doublings = 16, 6
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.spare); n > 0 {
		root := p.spare[n-1]
		p.spare = p.spare[:n-1]
		root.set(object)
		return root, nil
	}
	if n := len(p.blocks); n == 0 || len(p.blocks[n-1]) == cap(p.blocks[n-1]) {
		slots := firstBlock << min(n, doublings)
		block, err := arena.Allocate(slots * 4)
		if err != nil {
			return 0, err
		}
		p.blocks = append(p.blocks, mem.Slice[layout.NarrowRef](block, slots)[:0])
	}
	block := &p.blocks[len(p.blocks)-1]
	*block = append(*block, object.Narrow())
	return Root(mem.Of(&(*block)[len(*block)-1])), nil
}

func (p *rootPool) free(roots []Root) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, root := range roots {
		root.Clear()
	}
	p.spare = append(p.spare, roots...)
}

func (p *rootPool) visit(visit Visitor) {
	for _, block := range p.blocks {
		visitBlock(block, visit)
	}
}

func visitBlock(block []layout.NarrowRef, visit Visitor) {
	for i := range block {
		visit(&block[i])
	}
}

func (p *rootPool) appendBatches(batches []RootBatch) []RootBatch {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, block := range p.blocks {
		batches = append(batches, func(visit Visitor) { visitBlock(block, visit) })
	}
	return batches
}
