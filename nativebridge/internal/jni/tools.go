package jni

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// This file is what JNI and the tool interface ask of each other.

// Tools is the tool interface. A method that takes a thread is a safepoint.
type Tools interface {
	// NewEnv returns a jvmtiEnv, or 0 if there is none of that version.
	NewEnv(t *thread.Thread, version int32) mem.Addr
	// Libraries returns the agents' libraries, which may hold any class's native methods.
	Libraries() []mem.Addr
	// Prefixes returns the prefixes that agents put before the names of native methods, innermost first.
	Prefixes() []string
	// Binding returns the function that m is to be bound to, in place of code.
	Binding(t *thread.Thread, m *model.Method, code mem.Addr) mem.Addr
	// Accessing comes before a field is read, or written, if the VM is debugged.
	Accessing(t *thread.Thread, field *model.Field, object model.Ref, written *model.Value)
}

func isToolVersion(version int32) bool {
	const interfaceMask, toolInterface = 0x70000000, 0x30000000
	return version&interfaceMask == toolInterface
}

func (e *Env) getToolEnv(f *gate.Frame, version int32, result *mem.Addr) int32 {
	e.Serve(f, func() { *result = e.b.Tools.NewEnv(e.t, version) }, func() {})
	if *result == 0 {
		return statusBadVersion
	}
	return statusOK
}

// JavaVM returns the JavaVM*.
func (b *Bridge) JavaVM() mem.Addr { return mem.Of(&b.tables.javaVM) }

// Functions returns the JNIEnv table, which from now on only the caller changes.
func (b *Bridge) Functions() []mem.Addr {
	b.generating.Do(func() {})
	return b.tables.env[:]
}

// Monitors returns the objects that t has locked through JNI. The caller is t, or has stopped the world.
func (b *Bridge) Monitors(t *thread.Thread) []model.Handle {
	if t.Env == 0 {
		return nil
	}
	return b.envAt(t.Env).monitors
}

// announceField tells a debugger of a Get or Set function's field. It is a safepoint.
func (e *Env) announceField(args arguments, written *model.Value) {
	field, object := e.b.ids.field(fieldID(args.Arg(2))), model.Null
	if !field.IsStatic() {
		object = args.ref(1)
	}
	e.b.Tools.Accessing(e.t, field, object, written)
}

// Thread returns the thread that e belongs to.
func (e *Env) Thread() *thread.Thread { return e.t }

// Serve runs work as a JNI function that C has called: with VM access, in a handle scope
// of its own, and with any pending exception set aside. Then comes finish, with no
// safepoint in between, which may use NewLocal.
func (e *Env) Serve(f *gate.Frame, work, finish func()) {
	scoped := function{run: func(*Env, arguments) (model.Value, error) {
		work()
		return 0, nil
	}}
	e.serve(&function{traits: direct, run: func(e *Env, args arguments) (model.Value, error) {
		e.runScoped(&scoped, args)
		finish()
		return 0, nil
	}}, arguments{f})
}

// NewLocal returns a local reference to object, which is 0 for null.
func (e *Env) NewLocal(object model.Ref) model.Handle {
	if e.checker != nil {
		e.checker.allowLocals(1) // the caller cannot know how many it will get
	}
	return e.newLocal(object)
}

// CallOut calls a C function as if it were a native method. The handles that args makes
// are its first local references. It sees no pending exception, and any that it leaves is dropped.
func (b *Bridge) CallOut(t *thread.Thread, code mem.Addr, args func() []uintptr) uintptr {
	e := b.envOf(t)
	defer t.CloseScope(t.OpenScope())
	pending := t.Hold(t.Catch())
	if e.checker != nil {
		e.checker.beginNativeCall()
	}
	frame, javaSP := e.LocalFrame, e.JavaSP
	e.LocalFrame, e.JavaSP = uint64(t.OpenScope()), layout.InC
	words := args()
	t.CallIns++
	t.ReleaseAccess()
	result := gate.Call(code, words...)
	e.t.AcquireAccess()
	t.CallIns--
	if e.checker != nil {
		e.checker.unchecked, e.checker.nextFrame = "", model.Handle(t.OpenScope())
	}
	e.LocalFrame, e.JavaSP = frame, javaSP
	t.Context.Exception = pending.Get().Narrow()
	return result
}

// MethodID returns m's jmethodID, or 0 if there is no room for one.
func (b *Bridge) MethodID(m *model.Method) mem.Addr {
	id, _ := b.ids.forMethod(m)
	return mem.Addr(id)
}

// Method returns the method of a jmethodID, or nil if it is none.
func (b *Bridge) Method(id mem.Addr) *model.Method { return b.ids.method(id) }

// FieldID returns f's jfieldID.
func (b *Bridge) FieldID(f *model.Field) uint64 { return uint64(b.ids.forField(f)) }

// Field returns the field of a jfieldID, or nil if it is none.
func (b *Bridge) Field(id uint64) *model.Field { return b.ids.field(fieldID(id)) }

// Wrapper returns the method that an agent has put in the place of the native method m,
// to which it gave a prefix, or nil. The wrapper's name is the one that finds m's code.
func (b *Bridge) Wrapper(m *model.Method) *model.Method {
	name := m.Name()
	for _, prefix := range slices.Backward(b.Tools.Prefixes()) {
		name = strings.TrimPrefix(name, prefix)
	}
	if name == m.Name() || !m.IsNative() {
		return nil
	}
	if wrapper := m.Class().InheritedMethod(name, m.Descriptor()); wrapper != nil && !wrapper.IsNative() {
		return wrapper
	}
	return nil
}

// wrapped is the inverse of Wrapper. It returns m itself if that wraps no native method.
func (b *Bridge) wrapped(m *model.Method) *model.Method {
	if m == nil || m.IsNative() {
		return m
	}
	name := m.Name()
	for _, prefix := range b.Tools.Prefixes() {
		if inner := m.Class().InheritedMethod(prefix+name, m.Descriptor()); inner != nil {
			name = inner.Name()
			if inner.IsNative() {
				return inner
			}
		}
	}
	return m
}
