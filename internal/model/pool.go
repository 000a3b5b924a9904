package model

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A pool has one word for each constant, in its loader's arena. It is 0 until the constant is resolved, and
// then the layout.Offset of the result. The constant's tag says what lies there:
//
//	Class                                       its metadata
//	Fieldref, Methodref, InterfaceMethodref     the member's record
//	String, MethodType, MethodHandle, Dynamic   a root
//
// A number and a failure each take a resolution. The word then has its low bit set.

// Pool is the run-time constant pool of one version of a class. It outlives
// that version for as long as a body uses it.
type Pool struct {
	Class *Class
	File  *classfile.File

	words atomic.Uint32 // their layout.Offset; 0 until something is resolved
	// Failed says that some entry, or some call site, may have a Failure.
	Failed atomic.Bool

	mu    invariant.Mutex[invariant.Metadata]
	roots []Root
}

// Constant is the outcome of resolving a pool entry or a call site.
type Constant struct {
	Class  *Class // of a member, the one that the entry names
	Field  *Field
	Method *Method
	Object Root // a constant's value, or a call site's appendix
	Bits   Value
	// Failure is the LinkageError that every later attempt must throw too.
	Failure Root
	Thrown  *atomic.Bool // whether Failure itself has been. It is good until the next safepoint
}

// resolution is a Constant that one word cannot hold.
type resolution struct {
	kind   resolutionKind
	at     layout.Offset
	bits   uint32
	thrown atomic.Bool
}

type resolutionKind uint32

const (
	ofNumber  resolutionKind = iota // at and bits are its halves
	ofFailure                       // at is a root

	isResolution = 1
)

// NewPool returns a pool for a version of c, in which only c itself is resolved:
// a hidden class has no name to be found by.
func NewPool(c *Class, file *classfile.File) *Pool { return &Pool{Class: c, File: file} }

func (p *Pool) space() *Space { return spaceOf(p.Class) }

func (p *Pool) entries() []atomic.Uint32 {
	if at := p.words.Load(); at != 0 {
		return mem.Slice[atomic.Uint32](p.space().At(layout.Offset(at)), p.File.ResolvablePoolSize())
	}
	return nil
}

// Get returns what the constant at index has resolved to, if it has.
func (p *Pool) Get(index uint16) (c Constant, resolved bool) {
	if index == p.File.This {
		return Constant{Class: p.Class, Object: p.Class.MirrorRoot()}, true
	}
	var word uint32
	if entries := p.entries(); int(index) < len(entries) {
		word = entries[index].Load()
	}
	switch s, at, tag := p.space(), layout.Offset(word&^isResolution), p.File.Tag(index); {
	case word == 0:
		return c, false
	case word&isResolution != 0:
		c = mem.At[resolution](s.At(at)).constant(s)
	case tag == classfile.TagClass:
		c.Class = s.ClassAt(at)
		c.Object = c.Class.MirrorRoot()
	case tag == classfile.TagFieldref:
		c.Field = mem.At[Field](s.At(at))
	case tag == classfile.TagMethodref, tag == classfile.TagInterfaceMethodref:
		c.Method = s.MethodAt(at)
	default:
		c.Object = Root(s.At(at))
	}
	if c.Field != nil || c.Method != nil {
		named, _ := p.Get(p.File.MemberClass(index))
		c.Class = named.Class
	}
	return c, true
}

func (r *resolution) constant(s *Space) Constant {
	if r.kind == ofNumber {
		return Constant{Bits: Value(r.at)<<32 | Value(r.bits)}
	}
	return Constant{Failure: Root(s.At(r.at)), Thrown: &r.thrown}
}

// Set records what the constant at index has resolved to, unless another thread has.
func (p *Pool) Set(index uint16, c Constant) error {
	arena := p.Class.LoaderData().Arena
	if p.words.Load() == 0 {
		size := p.File.ResolvablePoolSize() * mem.SizeOf[atomic.Uint32]()
		at, err := arena.Allocate(size)
		if err != nil {
			return err
		} else if !p.words.CompareAndSwap(0, uint32(at)) {
			arena.Free(mem.Region{Start: at, Size: size})
		}
	}
	word, err := p.encode(index, c)
	if err == nil && !p.entries()[index].CompareAndSwap(0, word) {
		p.freeResolution(word)
	}
	return err
}

func (p *Pool) encode(index uint16, c Constant) (word uint32, err error) {
	kind, at, bits := ofNumber, layout.Offset(c.Bits>>32), uint32(c.Bits)
	switch {
	case c.Failure != 0:
		kind, at = ofFailure, c.Failure.Offset()
	case c.Field != nil:
		return uint32(offsetOf(c.Field)), nil
	case c.Method != nil:
		return uint32(c.Method.Offset()), nil
	case c.Class != nil:
		return uint32(c.Class.Offset()), nil
	case c.Object != 0:
		return uint32(c.Object.Offset()), nil
	}
	start, err := p.Class.LoaderData().Arena.Allocate(mem.SizeOf[resolution]())
	if err != nil {
		return 0, err
	}
	r := mem.At[resolution](start)
	r.kind, r.at, r.bits = kind, at, bits
	return uint32(start) | isResolution, nil
}

func (p *Pool) freeResolution(word uint32) {
	if word&isResolution != 0 {
		p.Class.LoaderData().Arena.Free(mem.Region{Start: p.space().At(layout.Offset(word &^ isResolution)), Size: mem.SizeOf[resolution]()})
	}
}

// Forget makes the chosen constants unresolved. The world is stopped.
func (p *Pool) Forget(chosen func(Constant) bool) {
	invariant.WorldStopped()
	entries := p.entries()
	for i := range entries {
		if c, resolved := p.Get(uint16(i)); resolved && chosen(c) {
			p.freeResolution(entries[i].Swap(0))
		}
	}
}

// NewRoot returns a root that holds object until p is freed.
func (p *Pool) NewRoot(object Ref) (Root, error) {
	root, err := p.Class.LoaderData().NewRoot(object)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.roots = append(p.roots, root)
	}
	return root, err
}

// Keep makes c live until p is freed.
func (p *Pool) Keep(c *Class) (err error) {
	if c.LoaderData() != p.Class.LoaderData() && c.LoaderData().Unloadable() {
		_, err = p.NewRoot(c.Mirror())
	}
	return err
}

// Free releases the words and roots of a pool that no body uses. The world is stopped.
func (p *Pool) Free() {
	invariant.WorldStopped()
	data, entries := p.Class.LoaderData(), p.entries()
	for i := range entries {
		p.freeResolution(entries[i].Load())
	}
	if entries != nil {
		data.Arena.Free(mem.Region{Start: mem.Of(&entries[0]), Size: len(entries) * mem.SizeOf[atomic.Uint32]()})
	}
	data.FreeRoots(p.roots)
	p.roots = nil
	p.words.Store(0)
}
