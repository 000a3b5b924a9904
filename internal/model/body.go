package model

import (
	"sync/atomic"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Body is the record of one version of a method's code, ready to run.
type Body struct {
	id     uint32 // its own offset, until it is freed
	method Link[Method]
	// Compiled is the newest baseline code, and Optimized what calls go to instead, if any.
	Compiled, Optimized CodeLink
	// Profile is the layout.Offset of the layout.Counters, or 0.
	Profile atomic.Uint32
	// Native is the number of the function that a CallNative runs, once it is bound.
	Native  atomic.Uint32
	sites   atomic.Uint32 // see site.go
	details atomic.Uint32 // the number of its bodyDetails, or 0

	// Suspended says that a continuation may hold a frame of it.
	Suspended atomic.Bool
	// OptimizedLoops says that some Loop has been optimized for on-stack replacement.
	OptimizedLoops atomic.Bool
	// Trapped says that it has a breakpoint or a field watch, so it must not be compiled or inlined.
	Trapped atomic.Bool
	// CompileRequested says that the compiler has been asked for it.
	CompileRequested atomic.Bool
	// Pinned says that an agent has an ID for it, so it is not freed when it is obsolete.
	Pinned atomic.Bool

	Version uint16
	Flags   uint16 // the method's, when the body was made
	// Evictions counts how often its baseline code has gone cold. The JIT's lock guards it.
	Evictions uint8
	status    bodyStatus
	_         [6]byte // aligns the instructions

	// Code comes last, since the instructions follow it.
	Code
}

const codeInBody = int(unsafe.Offsetof(Body{}.Code))

// bodyStatus is a set of bits.
type bodyStatus uint8

const (
	exact      bodyStatus = 1 << iota // it is lowered for a debugger
	sourceless                        // it is a linker's, has a failure, or is all that is left of a freed body
	inStore                           // it lies in a class store, and not in an arena
)

// bodyDetails is what few bodies need.
type bodyDetails struct {
	failure *Throw
	// Once the class has been redefined, these say what the body was lowered from, and what declares its code now.
	pool               *Pool
	file               *classfile.File
	poolMember, member uint16

	exact atomic.Pointer[ir.Program] // one that has Variables, which Code leaves out

	mu      invariant.Mutex[invariant.Metadata]
	refMaps *ir.RefMaps
	// refs has two entries for each instruction: before it, and in its call.
	refs atomic.Pointer[[]atomic.Pointer[[]int32]]
}

// NewBody returns a body for the current version of m, with a copy of p as its code.
func NewBody(m *Method, p *ir.Program) (*Body, error) {
	at, err := m.Class().LoaderData().Arena.Allocate(codeInBody + codeSize(p))
	if err != nil {
		return nil, err
	}
	b := mem.At[Body](at)
	b.write(p)
	b.attach(m)
	if p.Variables != nil {
		b.status |= exact
	}
	if failure := m.Failure(); failure != nil {
		b.Flags, b.status = b.Flags|classfile.AccNative, b.status|sourceless
		b.details.Store(spaceOf(b).bodyDetails.Add(&bodyDetails{failure: failure}))
	} else if m.Linker != 0 {
		b.status |= sourceless
	}
	return b, nil
}

func (b *Body) attach(m *Method) {
	b.id, b.Version, b.Flags = uint32(offsetOf(b)), m.Version, m.Flags
	b.method.Store(m)
}

// ID names b in frames and in compiled code. Space.BodyAt is the inverse.
func (b *Body) ID() uint32 { return uint32(offsetOf(b)) }

// Method returns the method whose code b is, or was.
func (b *Body) Method() *Method { return b.method.Load() }

// Pool is what the instructions' indexes refer to.
func (b *Body) Pool() *Pool {
	if d := b.detailsIfAny(); d != nil && d.pool != nil {
		return d.pool
	}
	return b.Method().Class().Pool()
}

// File declares the method, unless that is a linker or has a Failure.
// It is later than Pool's if a redefinition has left the code equivalent.
func (b *Body) File() *classfile.File {
	if b.status&sourceless != 0 {
		return nil
	} else if d := b.detailsIfAny(); d != nil && d.file != nil {
		return d.file
	}
	return b.Method().Class().File()
}

// Region is the whole record, with its code.
func (b *Body) Region() mem.Region {
	return mem.Region{Start: mem.Of(b), Size: codeInBody + int(b.size)}
}

func (b *Body) detailsIfAny() *bodyDetails {
	if number := b.details.Load(); number != 0 {
		return spaceOf(b).bodyDetails.Get(number)
	}
	return nil
}

func (b *Body) detailed() *bodyDetails {
	if table := &spaceOf(b).bodyDetails; b.details.Load() == 0 {
		if number := table.Add(new(bodyDetails)); !b.details.CompareAndSwap(0, number) {
			table.Remove(number)
		}
	}
	return b.detailsIfAny()
}

// forget comes before b's memory is freed.
func (b *Body) forget() {
	if number := b.details.Swap(0); number != 0 {
		spaceOf(b).bodyDetails.Remove(number)
	}
	b.id = 0
}

// Source returns what the current version of a method that has bytecode is lowered from.
func (m *Method) Source() ir.Source { return m.sourceIn(m.File(), m.Index, m.Flags) }

func (m *Method) sourceIn(file *classfile.File, member, flags uint16) ir.Source {
	c := m.Class()
	source := ir.Source{Signature: m.Signature(), File: file, Privileged: c.Loader().IsBoot() && c.Package().Name == "java/lang/invoke"}
	source.Synchronized = flags&classfile.AccSynchronized != 0
	source.Method, _ = file.Code(&file.Methods[member])
	return source
}

// Source returns what a body that has bytecode was lowered from.
func (b *Body) Source() ir.Source {
	member := b.Method().Index
	if d := b.detailsIfAny(); d != nil && d.pool != nil {
		member = d.poolMember
	}
	source := b.Method().sourceIn(b.Pool().File, member, b.Flags)
	source.Exact = b.status&exact != 0
	return source
}

// HasBytecode reports whether b was lowered from a Code attribute.
func (b *Body) HasBytecode() bool {
	return b.status&sourceless == 0 && b.Flags&(classfile.AccNative|classfile.AccAbstract) == 0
}

// Program returns b's code as it was lowered. That takes time in proportion to its length, unless it is exact.
func (b *Body) Program() *ir.Program {
	if b.status&exact == 0 || !b.HasBytecode() {
		return b.Unpack()
	}
	d := b.detailed()
	if d.exact.Load() == nil {
		d.exact.Store(ir.Lower(b.Source()))
	}
	return d.exact.Load()
}

// Failure returns the Failure that b's method had when b was made.
func (b *Body) Failure() *Throw {
	if d := b.detailsIfAny(); d != nil {
		return d.failure
	}
	return nil
}

// Obsolete reports whether a redefinition has given b's method other code.
func (b *Body) Obsolete() bool { return b.Method().Body.Load() != b }

// Member returns the method's entry in b.File.
func (b *Body) Member() *classfile.Member {
	member := b.Method().Index
	if d := b.detailsIfAny(); d != nil && d.file != nil {
		member = d.member
	}
	return &b.File().Methods[member]
}

// Bytecode returns the Code attribute that b was lowered from. It is empty if there is none.
func (b *Body) Bytecode() (code classfile.Code) {
	if b.File() != nil {
		code, _ = b.File().Code(b.Member())
	}
	return code
}

// SourceFile returns the name of the file that b was compiled from, or "".
func (b *Body) SourceFile() string {
	if b.File() == nil {
		return ""
	}
	return b.File().SourceFile()
}

// Counters returns the profile, which running code keeps changing, or nil.
func (b *Body) Counters() []layout.Counters {
	if at := b.Profile.Load(); at != 0 {
		return mem.Slice[layout.Counters](BaseOf(mem.Of(b))+mem.Addr(at), int(b.Len()))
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
	return ir.DescriptorsOf(b.Pool().File, b.Method().Descriptor())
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
		refMaps = ir.NewRefMaps(b.programForRefMaps(), b.Descriptors())
	}
	if b.Len() > keepsRefMapsAbove {
		d.refMaps = refMaps
	}
	slots := refMaps.At(index, inCall)
	(*d.refs.Load())[entry].Store(&slots)
	return slots
}

func (b *Body) programForRefMaps() *ir.Program {
	if !spaceOf(b).KeepsVariables || b.status&exact != 0 || !b.HasBytecode() {
		return b.Program()
	}
	source := b.Source()
	source.KeepsVariables = true
	return ir.Lower(source)
}

// ForgetRefSlots frees what RefSlots has worked out. The world is stopped.
func (b *Body) ForgetRefSlots() {
	invariant.WorldStopped()
	if d := b.detailsIfAny(); d != nil {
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
	case b.File() == nil:
		return UnknownLine
	}
	return int32(b.File().LineNumber(b.Member(), int(bci)))
}
