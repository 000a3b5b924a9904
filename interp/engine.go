// Package interp runs Java methods: it interprets them, hands them to compiled code
// and takes them back, and dispatches exceptions.
//
// All frames are on the thread's Java stack, so a Java call is no Go call. The
// work is split three ways:
//
//   - interpret, in loop.go, is the fast path of each instruction;
//   - activation.step fully implements those that can need the runtime.
//     It resolves, allocates, blocks and throws, and quickens what it resolved;
//   - activation.run moves between those two and compiled code.
//
// Baseline code has no slow paths of its own. It hands its frame to the interpreter, at the
// instruction that needs one. Optimized code must be deoptimized first: see deoptimize.go.
// The other essay, in continuation.go, explains how virtual threads leave and rejoin a stack.
package interp

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Compiler is the tier above the interpreter.
type Compiler interface {
	// Thresholds says how many calls, or iterations of one loop, make a method hot.
	Thresholds() (calls, iterations int32)
	// Compile sets body.Compiled, unless it refuses. It reports whether to ask again
	// later, because there is no room for code now. It is no safepoint.
	Compile(body *model.Body) (retry bool)
	// Stale reports that compiled code left at a site that it found unresolved.
	Stale(body *model.Body, index int32)
	// Hot reports that baseline code has run an Enter or a Loop many times. It returns
	// optimized code that can take the frame over there, or nil. It is a safepoint.
	Hot(t *thread.Thread, body *model.Body, index int32) *model.Compiled
	// UncommonTrap reports that optimized code has failed a guard.
	UncommonTrap(code *model.Compiled, site framemap.Position)
	// SlowThrow reports that the runtime has had to handle an exception at a site of optimized code.
	SlowThrow(code *model.Compiled, site framemap.Position)
	// Revalidate invalidates the code that has relied on a broken model.Dependency. It is a safepoint.
	Revalidate(t *thread.Thread)
	// ResumeStub is the code that resumes optimized code after a framemap.Safepoint.
	ResumeStub() mem.Addr
	// EntryStub is the C function that resumes compiled code, given a context.
	EntryStub() mem.Addr
}

// Engine runs the methods of one VM. Set its exported fields before the first call.
type Engine struct {
	Space    *model.Space
	Heap     *gc.Heap
	Classes  *classloader.Registry
	Options  *options.Options
	Compiler Compiler     // nil to only interpret
	Log      *logging.Log // may be nil

	// Debugger is nil until it is set, with the world stopped. With ExactCode, methods are lowered for it.
	Debugger  Debugger
	ExactCode bool

	// Bind finds the implementation of a native method.
	Bind func(t *thread.Thread, m *model.Method) (thread.Native, error)
	// Downcall calls the C function of a NativeEntryPoint.
	Downcall func(t *thread.Thread, entryPoint model.Ref, args thread.Args) (model.Value, error)
	// OutOfMemory is published before the error is thrown, by the thread that will throw it.
	OutOfMemory events.Topic[Exhaustion]

	// BootBodies counts the methods of the JDK's boot classes that have been lowered.
	BootBodies atomic.Int64

	natives    model.Table[thread.Native]
	preparing  invariant.Mutex[invariant.Lowering]
	prototypes exceptionPrototypes
	reserve    preallocatedErrors
	boxValues  ['Z' - 'A' + 1]atomic.Pointer[model.Field] // by kind
	chunks     atomic.Pointer[chunkFields]
}

// Exhaustion says that the heap or the metadata has run out.
type Exhaustion struct {
	Thread *thread.Thread
	Cause  *model.Throw
}

// Call runs exactly m, whose class must be initialized, with one Value for the
// receiver and for each parameter. Any error is an exception.
func (e *Engine) Call(t *thread.Thread, m *model.Method, args ...model.Value) (model.Value, error) {
	result, _, err := e.CallForKind(t, m, args)
	return result, err
}

// CallForKind is Call, and also returns the kind of the result, which it has had to find.
func (e *Engine) CallForKind(t *thread.Thread, m *model.Method, args []model.Value) (model.Value, layout.Kind, error) {
	body, err := e.Prepare(m)
	if err != nil {
		return 0, 0, err
	}
	argSlots := body.ArgSlots
	fp, ok := t.PushCallIn(argSlots)
	if !ok || t.CallIns >= classloader.MaxCallIns {
		return 0, 0, model.StackOverflowError.New()
	}
	slot := argSlots * layout.SlotSize
	push := func(kind layout.Kind) {
		frame(fp).set(slot, args[0].Slot(kind))
		args, slot = args[1:], slot-int32(kind.Slots())*layout.SlotSize
	}
	if !m.IsStatic() {
		push(layout.Ref)
	}
	descriptor, resultAt := m.Descriptor(), len("()")
	for parameter := range classfile.Parameters(descriptor) {
		push(layout.KindOf(parameter))
		resultAt += len(parameter)
	}
	kind := layout.KindOf(descriptor[resultAt:])

	ctx := t.Context
	outerFP, outerPC := ctx.FP, ctx.PC
	t.CallIns++
	a := activation{Engine: e, t: t}
	a.enter(body, fp)
	a.run()
	t.CallIns--
	ctx.FP, ctx.PC = outerFP, outerPC
	return model.FromSlot(e.Space.Base, a.result, kind), kind, a.err
}

// CallVirtual is Call of the method that m selects on the receiver.
func (e *Engine) CallVirtual(t *thread.Thread, m *model.Method, args ...model.Value) (model.Value, error) {
	m, err := e.Select(m, args[0].Ref())
	if err != nil {
		return 0, err
	}
	return e.Call(t, m, args...)
}

// Select returns the method that a call of m runs on a receiver.
func (e *Engine) Select(m *model.Method, receiver model.Ref) (*model.Method, error) {
	if receiver == model.Null {
		return nil, model.NullPointerException.New()
	}
	return classloader.Select(e.Space.ClassOf(receiver), m)
}

// Allocate initializes c, and returns an instance on which no constructor has run.
func (e *Engine) Allocate(t *thread.Thread, c *model.Class) (model.Ref, error) {
	switch {
	case c.Is(classfile.AccAbstract | classfile.AccInterface):
		return model.Null, model.InstantiationException.With("%s", c)
	case c == e.Space.Known.Class:
		return model.Null, model.IllegalAccessException.With("%s", c)
	}
	if err := e.Classes.Initialize(t, c); err != nil {
		return model.Null, err
	}
	return e.Heap.New(t, c)
}

// Construct returns a new instance of a class of the boot loader.
func (e *Engine) Construct(t *thread.Thread, class, descriptor string, args ...classloader.Argument) (model.Handle, error) {
	c, err := e.Classes.Require(t, class)
	if err != nil {
		return 0, err
	}
	object, err := e.Heap.New(t, c)
	if err != nil {
		return 0, err
	}
	held := t.Hold(object)
	_, err = e.Call(t, c.Method("<init>", descriptor), append([]model.Value{object.Value()}, classloader.Values(args)...)...)
	return held, err
}

// Forget drops the bound natives of classes that are being unloaded.
func (e *Engine) Forget(dead model.Unloading) {
	for _, c := range dead.Classes {
		for body := range c.Bodies {
			if body.Native.Load() != 0 {
				e.natives.Remove(body.Native.Load())
			}
		}
	}
}

// Unbind makes the next call of a native method ask Bind again.
func (e *Engine) Unbind(m *model.Method) {
	if body := m.Body.Load(); body != nil {
		body.Native.Store(0)
	}
}

// Revalidate must follow the breaking of a model.Dependency that was relied on. It is a safepoint.
func (e *Engine) Revalidate(t *thread.Thread) { e.Compiler.Revalidate(t) }

// BootClass returns nil unless the boot loader has the class.
func (e *Engine) BootClass(name string) *model.Class { return e.Classes.Boot.Find(name) }

// Resume finishes a call-in that generated code began, and that has left compiled
// code for the first time. It returns the result as a slot holds it. The caller
// restores the context's FP and PC.
func (e *Engine) Resume(t *thread.Thread) (uint64, error) {
	t.CallIns++
	a := activation{Engine: e, t: t}
	a.takeExit()
	a.run()
	t.CallIns--
	return a.result, a.err
}
