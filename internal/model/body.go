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
	Method  *Method
	ID      uint32
	Version uint16
	Flags   uint16 // the method's, when the body was made
	Failure *Throw // likewise
	Program *ir.Program
	Pool    *Pool // what Program's indexes refer to
	// File declares the method as Member, with Bytecode, which is empty unless it has some.
	// It is later than Pool's if a redefinition has left the code equivalent.
	File     *classfile.File
	Member   *classfile.Member
	Bytecode classfile.Code
	// Start is the interpreter's copy of Program.Code, which it rewrites as it resolves.
	Start mem.Addr
	// Compiled is the newest baseline code, and Optimized what calls go to instead, if any.
	Compiled, Optimized atomic.Pointer[Compiled]
	// Suspended says that a continuation may hold a frame of it.
	Suspended atomic.Bool
	// OptimizedLoops says that some Loop has been optimized for on-stack replacement.
	OptimizedLoops atomic.Bool
	// Profile is the address of the layout.Counters, or 0.
	Profile atomic.Uint64
	// Trapped says that it has a breakpoint or a field watch, so it must not be compiled or inlined.
	Trapped atomic.Bool
	// CompileRequested says that the compiler has been asked for it.
	CompileRequested atomic.Bool
	// Native is the number of the function that a CallNative runs, once it is bound.
	Native atomic.Uint32

	mu      invariant.Mutex[invariant.Metadata]
	sites   map[int32]*Constant
	refMaps *ir.RefMaps
	// refs has two entries for each instruction: before it, and in its call.
	refs atomic.Pointer[[]atomic.Pointer[[]int32]]
}

// Obsolete reports whether a redefinition has given b's method other code.
func (b *Body) Obsolete() bool { return b.Method.Body.Load() != b }

// ReadSource takes b's bytecode and debugging information from the current version of its class.
func (b *Body) ReadSource() {
	b.File, b.Member = b.Method.Class.File, b.Method.Member()
	b.Bytecode, _ = b.File.Code(b.Member)
}

// SourceFile returns the name of the file that b was compiled from, or "".
func (b *Body) SourceFile() string {
	if b.File == nil {
		return ""
	}
	return b.File.SourceFile()
}

// InstrAt is the address of the interpreter's instruction at index.
func (b *Body) InstrAt(index int32) mem.Addr { return b.Start + mem.Addr(index)*ir.InstrSize }

// IndexOf is the inverse of InstrAt.
func (b *Body) IndexOf(pc mem.Addr) int32 { return int32((pc - b.Start) / ir.InstrSize) }

// Counters returns the profile, which running code keeps changing, or nil.
func (b *Body) Counters() []layout.Counters {
	if at := b.Profile.Load(); at != 0 {
		return mem.Slice[layout.Counters](mem.Addr(at), len(b.Program.Code))
	}
	return nil
}

// Activity is the calls and loop iterations that the profile has counted.
func (b *Body) Activity() (sum uint32) {
	for i, counters := range b.Counters() {
		if i == 0 || b.Program.Code[i].Op == ir.Loop {
			sum += counters.Count
		}
	}
	return sum
}

// Descriptors describes the calls that b makes.
func (b *Body) Descriptors() ir.Descriptors {
	return ir.DescriptorsOf(b.Pool.File, b.Method.Descriptor)
}

// Site returns how the invokedynamic whose LoadAppendix is at index was linked, or nil.
func (b *Body) Site(index int32) *Constant {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sites[index]
}

// SetSite records how a site was linked, unless another thread has. It returns the winner.
func (b *Body) SetSite(index int32, site *Constant) *Constant {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sites == nil {
		b.sites = map[int32]*Constant{}
	}
	if b.sites[index] == nil {
		b.sites[index] = site
	}
	return b.sites[index]
}

// ForgetFailures lets b try again to resolve and link what it has failed to. The world is stopped.
func (b *Body) ForgetFailures() {
	invariant.WorldStopped()
	if b.Pool.Failed.Load() {
		maps.DeleteFunc(b.sites, func(_ int32, site *Constant) bool { return site.Failure != 0 })
		b.Pool.forgetFailures()
	}
}

// RefSlots is ir.RefMaps.At, computed on first use. Later uses take no lock, as
// every carrier asks about the same few methods each time that a thread unmounts.
func (b *Body) RefSlots(index int32, inCall bool) []int32 {
	entry := 2 * index
	if inCall {
		entry++
	}
	if refs := b.refs.Load(); refs != nil {
		if slots := (*refs)[entry].Load(); slots != nil {
			return *slots
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refMaps == nil {
		b.refMaps = ir.NewRefMaps(b.Program, b.Descriptors())
		b.refs.Store(new(make([]atomic.Pointer[[]int32], 2*len(b.Program.Code))))
	}
	slots := b.refMaps.At(index, inCall)
	(*b.refs.Load())[entry].Store(&slots)
	return slots
}

// ForgetRefSlots frees what RefSlots has worked out. The world is stopped.
func (b *Body) ForgetRefSlots() {
	invariant.WorldStopped()
	b.refMaps = nil
	b.refs.Store(nil)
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
	case b.Bytecode.Bytecode == nil:
		return UnknownLine
	}
	return int32(b.File.LineNumber(&b.Bytecode, int(bci)))
}
