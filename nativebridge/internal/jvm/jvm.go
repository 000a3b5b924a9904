// Package jvm implements the JDK's native methods that are about the VM itself.
//
// Some have no C implementation at all. The rest are in libjava, which only
// forwards them to a JVM_* function; binding them here saves two crossings each.
package jvm

import (
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Short names for what every native mentions.
type (
	value  = model.Value
	args   = thread.Args
	fields = vm.Fields
	// methods maps the names of one class's natives to their implementations.
	methods map[string]thread.Native
)

const null = value(model.Null)

var errNull = model.NullPointerException.New()

// Natives is one VM's built-in native methods.
type Natives struct {
	*vm.VM
	known   *model.Known
	started time.Time

	mu      invariant.Mutex[invariant.Bindings]
	byClass map[string]methods

	walkFields   atomic.Pointer[walkFields]
	walks        model.Table[stackWalk]
	nextThreadID mem.Addr
}

// New returns the natives of vm.
func New(vm *vm.VM) *Natives {
	return &Natives{VM: vm, known: &vm.Space.Known, started: time.Now(), byClass: map[string]methods{}}
}

// Find returns the implementation of m, or nil if it is not built in.
func (n *Natives) Find(m *model.Method) thread.Native {
	if !m.Class().Loader().IsBoot() {
		return nil
	}
	if isPolymorphic(m) {
		return refuseReflection
	}
	if accessor := unsafeAccessor(m); accessor != nil {
		return accessor
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	table, ok := n.byClass[m.Class().Name()]
	if !ok {
		table = n.methodsOf(m.Class().Name())
		n.byClass[m.Class().Name()] = table
	}
	return table[m.Name()]
}

// methodsOf makes a class's table when it is first needed, to keep the start quick.
func (n *Natives) methodsOf(class string) methods {
	switch class {
	case "java/lang/Object":
		return n.object()
	case "java/lang/Class":
		return n.class()
	case "java/lang/ClassLoader":
		return n.classLoader()
	case "java/lang/Module":
		return n.module()
	case "java/lang/System":
		return n.system()
	case "java/lang/Runtime":
		return n.runtime()
	case "java/lang/Shutdown":
		return n.shutdown()
	case "java/lang/Thread":
		return n.thread()
	case "java/lang/VirtualThread":
		return n.virtualThread()
	case "jdk/internal/vm/Continuation", "jdk/internal/vm/ContinuationSupport":
		return n.continuation()
	case "java/lang/Math":
		return n.math()
	case "java/lang/String":
		return methods{"intern": n.intern}
	case "java/lang/Float", "java/lang/Double":
		return methods{"floatToRawIntBits": same, "intBitsToFloat": same, "doubleToRawLongBits": same, "longBitsToDouble": same}
	case "java/lang/Throwable", "java/lang/StackTraceElement", "java/lang/NullPointerException":
		return n.stackTraces()
	case "java/lang/StackStreamFactory", "java/lang/StackStreamFactory$AbstractStackWalker", "java/lang/StackFrameInfo":
		return n.stackWalker()
	case "java/lang/ref/Reference", "java/lang/ref/PhantomReference", "java/lang/ref/Finalizer":
		return n.references()
	case "java/lang/reflect/Array":
		return n.array()
	case "java/lang/reflect/Executable":
		return n.executable()
	case "java/lang/reflect/Field":
		return methods{"getTypeAnnotationBytes0": n.fieldTypeAnnotations}
	case "java/lang/invoke/MethodHandleNatives":
		return n.methodHandleNatives()
	case "jdk/internal/reflect/Reflection":
		return n.reflection()
	case "jdk/internal/reflect/ConstantPool":
		return n.constantPool()
	case "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor":
		return methods{"invoke0": n.invoke, "newInstance0": n.newInstance}
	case "jdk/internal/loader/BootLoader":
		return n.bootLoader()
	case "jdk/internal/jimage/NativeImageBuffer":
		return methods{"getNativeMap": n.imageBuffer}
	case "jdk/internal/misc/Unsafe":
		return n.unsafe()
	case "jdk/internal/misc/ScopedMemoryAccess":
		return methods{"registerNatives": nothing, "closeScope0": n.closeScope}
	case "jdk/internal/misc/VM":
		return n.miscVM()
	case "jdk/internal/misc/CDS":
		return noArchive()
	case "jdk/internal/misc/Signal":
		return n.signal()
	case "jdk/internal/misc/PreviewFeatures":
		return methods{"isPreviewEnabled": always(model.Bool(n.Options.EnablePreview))}
	case "jdk/internal/perf/Perf":
		return n.perf()
	case "jdk/internal/platform/CgroupMetrics":
		return n.containers()
	case "jdk/internal/vm/VMSupport":
		return methods{"initAgentProperties": n.agentProperties}
	case "jdk/internal/vm/vector/VectorSupport":
		return n.vectorSupport()
	case "sun/rmi/transport/GC":
		return methods{"maxObjectInspectionAge": n.sinceFullCollection}
	case "jdk/internal/util/SystemProps$Raw":
		return methods{"vmProperties": n.properties}
	}
	return nil
}

// nothing is a native with nothing to do in this VM, such as registerNatives.
func nothing(*thread.Thread, args) (value, error) { return 0, nil }

// same returns its argument's bits.
func same(_ *thread.Thread, a args) (value, error) { return value(a.Slot(0)), nil }

func always(v value) thread.Native {
	return func(*thread.Thread, args) (value, error) { return v, nil }
}

// reference turns an object and an error into a native method's results.
func reference(object model.Ref, err error) (value, error) { return object.Value(), err }

// mirror is reference for a class, which may be nil.
func mirror(c *model.Class, err error) (value, error) {
	if c == nil || err != nil {
		return null, err
	}
	return c.Mirror().Value(), nil
}

func (n *Natives) name(t *thread.Thread, text string) (value, error) {
	b := n.Build(t)
	return b.Result(b.Name(text))
}

func (n *Natives) bytes(t *thread.Thread, bytes []byte) (value, error) {
	b := n.Build(t)
	return b.Result(b.Bytes(bytes))
}

func (n *Natives) strings(t *thread.Thread, texts []string) (value, error) {
	b := n.Build(t)
	return b.Result(b.Strings(texts))
}

// goStrings returns a String[] of UTF-8 texts.
func (n *Natives) goStrings(t *thread.Thread, texts []string) (value, error) {
	modified := make([]string, len(texts))
	for i, text := range texts {
		modified[i] = mutf8.FromGo(text)
	}
	return n.strings(t, modified)
}

func (n *Natives) directBuffer(t *thread.Thread, at mem.Addr, size int) (value, error) {
	buffer, err := n.Engine.Construct(t, "java/nio/DirectByteBuffer", "(JJ)V", value(at), value(size))
	return buffer.Value(), err
}

func isArray(object model.Ref) bool {
	shape := object.ClassMetadata().Shape
	return shape == layout.ShapePrimitiveArray || shape == layout.ShapeRefArray
}
