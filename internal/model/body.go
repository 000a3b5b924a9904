package model

import (
	"maps"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Body is the code of a method, ready to run.
type Body struct {
	*Code
	Method *Method
	Pool   *Pool // what the instructions' indexes refer to
	// File declares the method, unless that is a linker or has a Failure.
	// It is later than Pool's if a redefinition has left the code equivalent.
	File *classfile.File
	// Compiled is the newest baseline code, and Optimized what calls go to instead, if any.
	Compiled, Optimized atomic.Pointer[Compiled]
	details             atomic.Pointer[bodyDetails]

	ID      uint32
	Version uint16
	Flags   uint16 // the method's, when the body was made
	member  uint16 // its index in File.Methods
	// Evictions counts how often its baseline code has gone cold. The JIT's lock guards it.
	Evictions uint8
	// Suspended says that a continuation may hold a frame of it.
	Suspended atomic.Bool
	// OptimizedLoops says that some Loop has been optimized for on-stack replacement.
	OptimizedLoops atomic.Bool
	// Profile is the layout.Offset of the layout.Counters, or 0.
	Profile atomic.Uint32
	// Trapped says that it has a breakpoint or a field watch, so it must not be compiled or inlined.
	Trapped atomic.Bool
	// CompileRequested says that the compiler has been asked for it.
	CompileRequested atomic.Bool
	// Native is the number of the function that a CallNative runs, once it is bound.
	Native atomic.Uint32
}

// bodyDetails is what few bodies need.
type bodyDetails struct {
	failure *Throw
	exact   *ir.Program // one that has Variables, which Code leaves out

	mu      invariant.Mutex[invariant.Metadata]
	sites   map[int32]*Constant
	refMaps *ir.RefMaps
	// refs has two entries for each instruction: before it, and in its call.
	refs atomic.Pointer[[]atomic.Pointer[[]int32]]
}

// NewBody returns a body for the current version of m. It has no code until Install.
func NewBody(m *Method) *Body {
	b := &Body{Method: m, Version: m.Version, Flags: m.Flags, Pool: m.Class.Pool}
	if m.Failure != nil {
		b.Flags |= classfile.AccNative
		b.detailed().failure = m.Failure
	} else if m.Linker == 0 {
		b.ReadSource()
	}
	return b
}

// Install gives b its ID, and a copy of p as its code.
func (b *Body) Install(p *ir.Program) (err error) {
	data := b.Method.Class.LoaderData
	if b.Code, err = NewCode(data.Arena, p); err != nil {
		return err
	}
	if p.Variables != nil {
		b.detailed().exact = p.Clone()
	}
	b.ID = data.space.Bodies.Add(b)
	b.Method.Class.Charge(mem.SizeOf[Body]())
	return nil
}

// Free undoes Install, for an obsolete body that no frame runs. The world is stopped.
func (b *Body) Free() {
	invariant.WorldStopped()
	data := b.Method.Class.LoaderData
	data.Arena.Free(b.Region())
	b.Method.Class.Charge(-mem.SizeOf[Body]())
	data.space.Bodies.Remove(b.ID)
}

func (b *Body) detailed() *bodyDetails {
	if b.details.Load() == nil {
		b.details.CompareAndSwap(nil, new(bodyDetails))
	}
	return b.details.Load()
}

// Program returns b's code as it was lowered. That takes time in proportion to its length, unless it is exact.
func (b *Body) Program() *ir.Program {
	if d := b.details.Load(); d != nil && d.exact != nil {
		return d.exact
	}
	return b.Unpack()
}

// Failure returns the Failure that b's method had when b was made.
func (b *Body) Failure() *Throw {
	if d := b.details.Load(); d != nil {
		return d.failure
	}
	return nil
}

// Obsolete reports whether a redefinition has given b's method other code.
func (b *Body) Obsolete() bool { return b.Method.Body.Load() != b }

// ReadSource takes b's bytecode and debugging information from the current version of its class.
func (b *Body) ReadSource() { b.File, b.member = b.Method.Class.File, b.Method.Index }

// Member returns the method's entry in b.File.
func (b *Body) Member() *classfile.Member { return &b.File.Methods[b.member] }

// Bytecode returns the Code attribute that b was lowered from. It is empty if there is none.
func (b *Body) Bytecode() (code classfile.Code) {
	if b.File != nil {
		code, _ = b.File.Code(b.Member())
	}
	return code
}

// SourceFile returns the name of the file that b was compiled from, or "".
func (b *Body) SourceFile() string {
	if b.File == nil {
		return ""
	}
	return b.File.SourceFile()
}

// Counters returns the profile, which running code keeps changing, or nil.
func (b *Body) Counters() []layout.Counters {
	if at := b.Profile.Load(); at != 0 {
		return mem.Slice[layout.Counters](BaseOf(mem.Of(b.Code))+mem.Addr(at), int(b.Len()))
	}
	return nil
}

// Activity is the calls and loop iterations that the profile has counted.
func (b *Body) Activity() (sum uint32) {
	for i, counters := range b.Counters() {
		if i == 0 || b.Op(int32(i)) == ir.Loop {
			sum += counters.Count
		}
	}
	return sum
}

// Descriptors describes the calls that b makes.
func (b *Body) Descriptors() ir.Descriptors {
	return ir.DescriptorsOf(b.Pool.File, b.Method.Descriptor)
}

// Site returns how the invokedynamic whose LoadAppendix is at index was linked, if it has been.
func (b *Body) Site(index int32) (Constant, bool) {
	d := b.detailed()
	d.mu.Lock()
	defer d.mu.Unlock()
	if site := d.sites[index]; site != nil {
		return *site, true
	}
	return Constant{}, false
}

// SetSite records how a site was linked, unless another thread has. It returns the winner.
func (b *Body) SetSite(index int32, site Constant) Constant {
	d := b.detailed()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sites == nil {
		d.sites = map[int32]*Constant{}
	}
	if d.sites[index] == nil {
		d.sites[index] = &site
	}
	return *d.sites[index]
}

// ForgetFailures lets b try again to resolve and link what it has failed to. The world is stopped.
func (b *Body) ForgetFailures() {
	invariant.WorldStopped()
	if b.Pool.Failed.Load() {
		maps.DeleteFunc(b.detailed().sites, func(_ int32, site *Constant) bool { return site.Failure != 0 })
		b.Pool.Forget(func(c Constant) bool { return c.Failure != 0 })
	}
}

// Frames stop at few places in most bodies, so only a long one keeps the analysis for the next.
const keepsRefMapsAbove = 500

// RefSlots is ir.RefMaps.At, computed on first use. Later uses take no lock, as
// every carrier asks about the same few methods each time that a thread unmounts.
func (b *Body) RefSlots(index int32, inCall bool) []int32 {
	d, entry := b.detailed(), 2*index
	if inCall {
		entry++
	}
	if refs := d.refs.Load(); refs != nil {
		if slots := (*refs)[entry].Load(); slots != nil {
			return *slots
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.refs.Load() == nil {
		d.refs.Store(new(make([]atomic.Pointer[[]int32], 2*b.Len())))
	}
	refMaps := d.refMaps
	if refMaps == nil {
		refMaps = ir.NewRefMaps(b.Program(), b.Descriptors())
	}
	if b.Len() > keepsRefMapsAbove {
		d.refMaps = refMaps
	}
	slots := refMaps.At(index, inCall)
	(*d.refs.Load())[entry].Store(&slots)
	return slots
}

// ForgetRefSlots frees what RefSlots has worked out. The world is stopped.
func (b *Body) ForgetRefSlots() {
	invariant.WorldStopped()
	if d := b.details.Load(); d != nil {
		d.refMaps = nil
		d.refs.Store(nil)
	}
}

// The line numbers of frames that have none, as StackTraceElement spells them.
const (
	UnknownLine = -1
	NativeLine  = -2
)

// Line returns the source line of the bytecode at bci.
func (b *Body) Line(bci int32) int32 {
	switch {
	case b.Flags&classfile.AccNative != 0:
		return NativeLine
	case b.File == nil:
		return UnknownLine
	}
	return int32(b.File.LineNumber(b.Member(), int(bci)))
}
