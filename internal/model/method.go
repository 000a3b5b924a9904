package model

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
)

// Method is a method's identity. Dispatch tables, reflection and JNI point to it;
// frames point to a Body.
type Method struct {
	Class            *Class
	Record           *layout.Method
	Name, Descriptor string
	Body             atomic.Pointer[Body] // nil until the first call
	Flags            uint16
	Index            uint16 // in Class.Methods
	Slot             uint32 // how reflection names it, whatever becomes of its class
	Version          uint16 // of its current body
	// Linker is what an instance of invokeBasic or a linkTo method does. Such a
	// method is in no class file.
	Linker ir.Op
	// Sole holds while no class overrides the method.
	Sole Belief
	// Original holds while the method has the code that its class was defined with.
	Original Belief
	traits   atomic.Uint32
	// Failure, if not nil, is what each call throws. Such a method has been removed,
	// or stands for a field that has been.
	Failure *Throw

	removedFrom *classfile.File
}

// Offset names m's record.
func (m *Method) Offset() layout.Offset { return layout.Offset(mem.Of(m.Record)) }

// Is reports whether m has any of the access flags.
func (m *Method) Is(flags uint16) bool { return m.Flags&flags != 0 }

// IsStatic reports whether m is static.
func (m *Method) IsStatic() bool { return m.Is(classfile.AccStatic) }

// IsNative reports whether m is native.
func (m *Method) IsNative() bool { return m.Is(classfile.AccNative) }

// IsAbstract reports whether m is abstract.
func (m *Method) IsAbstract() bool { return m.Is(classfile.AccAbstract) }

// IsConstructor reports whether m is an instance initializer.
func (m *Method) IsConstructor() bool { return m.Name == "<init>" }

// Member returns m's entry in its class file.
func (m *Method) Member() *classfile.Member { return &m.File().Methods[m.Index] }

// Result is the kind of m's result.
func (m *Method) Result() layout.Kind { return layout.KindOf(classfile.Result(m.Descriptor)) }

// Signature describes m for lowering.
func (m *Method) Signature() ir.Signature {
	return ir.Signature{Descriptor: m.Descriptor, Static: m.IsStatic(), Synchronized: m.Is(classfile.AccSynchronized)}
}

// String returns a name such as java/lang/String.length()I.
func (m *Method) String() string { return m.Class.Name + "." + m.Name + m.Descriptor }

// External returns m as error messages show it: int java.lang.String.length().
func (m *Method) External() string { return ExternalMethod(m.Class.String()+"."+m.Name, m.Descriptor) }

// ExternalMethod writes a descriptor around name, as Java source would.
func ExternalMethod(name, descriptor string) string {
	return ExternalType(classfile.Result(descriptor)) + " " + name + ExternalParameters(descriptor)
}

// ExternalParameters writes a descriptor's parameter list as Java source would.
func ExternalParameters(descriptor string) string {
	var types []string
	for parameter := range classfile.Parameters(descriptor) {
		types = append(types, ExternalType(parameter))
	}
	return "(" + strings.Join(types, ", ") + ")"
}

// ExternalType writes a field descriptor as Java source would.
func ExternalType(descriptor string) string {
	element := strings.TrimLeft(descriptor, "[")
	brackets := strings.Repeat("[]", len(descriptor)-len(element))
	if element[0] == 'L' {
		return Dotted(element[1:len(element)-1]) + brackets
	}
	return PrimitiveNames[strings.IndexByte(PrimitiveKinds, element[0])] + brackets
}

// PrimitiveKinds lists the primitive types and void, in the order of PrimitiveNames.
const PrimitiveKinds = "ZBCSIJFDV"

// PrimitiveNames holds the keyword for each of PrimitiveKinds.
var PrimitiveNames = [...]string{"boolean", "byte", "char", "short", "int", "long", "float", "double", "void"}

// Trait is something that one of the JDK's internal annotations says of a method.
type Trait uint32

// The traits.
const (
	traitsRead Trait = 1 << iota
	CallerSensitive
	Hidden
	LambdaForm
	Scoped
	ReservedStack
	ForceInline
	DontInline
	ChangesCurrentThread
	HidesEvents
)

var traitAnnotations = [...]struct {
	descriptor string
	trait      Trait
}{
	{"Ljdk/internal/reflect/CallerSensitive;", CallerSensitive},
	{"Ljdk/internal/vm/annotation/Hidden;", Hidden},
	{"Ljava/lang/invoke/LambdaForm$Compiled;", LambdaForm},
	{"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", Scoped},
	{"Ljdk/internal/vm/annotation/ReservedStackAccess;", ReservedStack},
	{"Ljdk/internal/vm/annotation/ForceInline;", ForceInline},
	{"Ljdk/internal/vm/annotation/DontInline;", DontInline},
	{"Ljdk/internal/vm/annotation/ChangesCurrentThread;", ChangesCurrentThread},
	{"Ljdk/internal/vm/annotation/JvmtiHideEvents;", HidesEvents},
	{"Ljdk/internal/vm/annotation/JvmtiMountTransition;", HidesEvents},
}

// Has reports whether m has any of the traits.
func (m *Method) Has(traits Trait) bool {
	known := Trait(m.traits.Load())
	if known == 0 {
		known = m.readTraits()
		m.traits.Store(uint32(known))
	}
	return known&traits != 0
}

// OnlyForwards reports whether m is part of a reflective or method handle call.
func (m *Method) OnlyForwards() bool {
	c := m.Class
	return m.Has(LambdaForm) || c.Name == "java/lang/reflect/Method" && m.Name == "invoke" ||
		c.Super != nil && c.Super.Name == "jdk/internal/reflect/MethodAccessorImpl" && c.Super.Loader.IsBoot()
}

func (m *Method) readTraits() Trait {
	traits := traitsRead
	if m.Linker != 0 {
		return traits | Hidden | LambdaForm
	}
	if m.Failure != nil && !m.Removed() {
		return traits | Hidden
	}
	// An abstract method has a frame only while it throws AbstractMethodError.
	if m.Class.Hidden || m.IsAbstract() {
		traits |= Hidden
	}
	if m.Class.Privileged {
		for descriptor := range m.File().Annotations(m.Member()) {
			for _, a := range traitAnnotations {
				if a.descriptor == descriptor {
					traits |= a.trait
				}
			}
		}
	}
	return traits
}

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
	// OptimizedLoops says that some Loop has had optimized code of its own.
	OptimizedLoops atomic.Bool
	// Profile is the address of the layout.Counters, or 0.
	Profile atomic.Uint64
	// Trapped says that a debugger stops in it, so it must not be compiled or inlined.
	Trapped atomic.Bool
	// Offered says that the compiler has been asked for it.
	Offered atomic.Bool
	// Native is the number of the function that a CallNative runs, once it is bound.
	Native atomic.Uint32

	mu      sync.Mutex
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

// Activity is the calls and loop turns that the profile has counted.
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
