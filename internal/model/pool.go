package model

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
)

// Pool is the run-time constant pool of one version of a class. It outlives
// that version for as long as a body uses it.
type Pool struct {
	Class     *Class
	File      *classfile.File
	Constants []atomic.Pointer[Constant] // what each entry has resolved to

	// Failed says that some entry, or some call site, may have a Failure.
	Failed atomic.Bool

	mu    invariant.Mutex[invariant.Metadata]
	roots []Root
}

// Constant is the outcome of resolving a pool entry or a call site.
type Constant struct {
	Class  *Class
	Field  *Field
	Method *Method
	Object Root // a constant's value, or a call site's appendix
	Bits   Value
	// Failure is the LinkageError that every later attempt must throw too.
	Failure Root
	Thrown  *atomic.Bool // whether Failure itself has been
}

// NewPool returns a pool for a version of c, in which only c itself is resolved:
// a hidden class has no name to be found by.
func NewPool(c *Class, file *classfile.File) *Pool {
	p := &Pool{Class: c, File: file, Constants: make([]atomic.Pointer[Constant], file.PoolSize())}
	p.Constants[file.This].Store(&Constant{Class: c, Object: c.MirrorRoot()})
	return p
}

// NewRoot returns a root that holds object until p is freed.
func (p *Pool) NewRoot(object Ref) (Root, error) {
	root, err := p.Class.LoaderData.NewRoot(object)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.roots = append(p.roots, root)
	}
	return root, err
}

// Keep makes c live until p is freed.
func (p *Pool) Keep(c *Class) (err error) {
	if c.LoaderData != p.Class.LoaderData && c.LoaderData.Unloadable() {
		_, err = p.NewRoot(c.Mirror())
	}
	return err
}

func (p *Pool) forgetFailures() {
	for i := range p.Constants {
		if known := p.Constants[i].Load(); known != nil && known.Failure != 0 {
			p.Constants[i].Store(nil)
		}
	}
}

// Free releases the roots of a pool that no body uses. The world is stopped.
func (p *Pool) Free() {
	invariant.WorldStopped()
	p.Class.LoaderData.FreeRoots(p.roots)
	p.roots = nil
}
