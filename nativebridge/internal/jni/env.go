package jni

import (
	"fmt"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Env is one thread's JNIEnv.
type Env struct {
	*layout.Native
	b *Bridge
	t *thread.Thread

	kind           threadKind
	detachDeferred bool // its detach has been put off for one round of its pthread's destructors
	locals         localRefs
	spareGlobals   handleList
	lookups        *[lookupSlots]lookup
	monitors       []model.Handle // entered through JNI, if the thread is attached or agents may ask; weak references
	checker        *checker       // nil without -Xcheck:jni
	served         uint32         // calls of JNIEnv functions that have come to Go
	systemSP       mem.Addr       // of the innermost call from C
	measured       mem.Addr       // the pthread that stack belongs to
	stack          mem.Region
}

// threadKind says who started a thread, and how it became a Java thread.
type threadKind uint8

const (
	started threadKind = iota
	attachedByJNI
	attachedByUpcall
)

// ThreadStarted gives t its JNIEnv. It runs on t's own OS thread.
func (b *Bridge) ThreadStarted(t *thread.Thread) { b.envOf(t) }

// ThreadEnding takes t's JNIEnv away. It runs on t's own OS thread, after t's last Java code.
func (b *Bridge) ThreadEnding(t *thread.Thread) {
	if t.Env != 0 && b.envAt(t.Env).kind == started {
		b.forget(t, t.Context.Native.Env)
	}
}

func (b *Bridge) forget(t *thread.Thread, id uint32) {
	if b.vm.Observer != nil {
		b.vm.Observer.Ended(t)
	}
	b.envs.Get(id).returnSpareGlobals(0)
	b.key.set(0)
	b.envs.Remove(id)
	t.Env = 0
}

func (b *Bridge) envOf(t *thread.Thread) *Env {
	if t.Env != 0 {
		return b.envAt(t.Env)
	}
	e := &Env{Native: &t.Context.Native, b: b, t: t}
	*e.Native = layout.Native{
		Functions: uint64(mem.Of(&b.tables.env)), LocalFrame: t.Context.HandleTop,
		CallInLimit: unmeasured, FrameLimit: uint64(t.StackLimit() + upcallHeadroom), Env: b.envs.Add(e),
	}
	e.locals.deleted.shared, e.spareGlobals.shared = &e.Deleted, &e.SpareGlobals
	if b.vm.Options.CheckJNI {
		e.checker = &checker{Env: e}
	}
	t.Env = mem.Of(e.Native)
	b.key.set(t.Env)
	return e
}

func (b *Bridge) envAt(env mem.Addr) *Env { return b.envs.Get(mem.At[layout.Native](env).Env) }

// Current returns the calling OS thread's Env, or nil if it is not attached.
func (b *Bridge) Current() *Env {
	if env := b.key.get(); env != 0 {
		return b.envAt(env)
	}
	return nil
}

func (b *Bridge) serveEnv(fn *function, f *gate.Frame) {
	if b.vm.Options.CheckJNI {
		f.Return(uint64(b.serveChecked(fn, arguments{f})))
		return
	}
	e := b.envAt(mem.Addr(f.Arg(0)))
	e.served++
	if e.served == hotEnvCalls && b.generates() {
		b.generating.Do(b.generateFunctions)
	}
	f.Return(uint64(e.serve(fn, arguments{f})))
}

// serve runs fn for C.
func (e *Env) serve(fn *function, args arguments) model.Value {
	e.t.AcquireAccess()
	outerSP, javaSP := e.systemSP, e.JavaSP
	if outerSP != 0 || fn.call != nil { // a recursion may be under way
		e.measureStack()
		javaSP = e.findJavaSP()
	}
	e.systemSP, e.JavaSP = mem.Of(args.Frame), layout.NotInC
	var result model.Value
	var err error
	if fn.traits&direct != 0 {
		result, err = fn.run(e, args)
	}
	if fn.traits&direct == 0 || err != nil {
		result = e.runScoped(fn, args)
	}
	if fn.traits&returnsRef != 0 {
		result = model.Value(e.newLocal(result.Ref()))
	}
	e.systemSP, e.JavaSP = outerSP, javaSP
	e.t.ReleaseAccess()
	return result
}

// runScoped runs a function that may throw or run Java code. An exception that
// was pending stays so, unless the function throws another.
func (e *Env) runScoped(fn *function, args arguments) model.Value {
	t := e.t
	scope := t.OpenScope()
	var earlier model.Handle
	if t.Pending() != model.Null {
		earlier = t.Hold(t.Catch())
	}
	result, err := fn.run(e, args)
	if err != nil {
		e.b.vm.Engine.Raise(t, err)
		result = 0
		if fn.traits&returnsStatus != 0 {
			result = model.Int(statusError)
		}
	} else if earlier != 0 && t.Pending() == model.Null {
		_ = t.Throw(earlier.Get())
	}
	t.CloseScope(scope)
	return result
}

const (
	unmeasured     = ^uint64(0)
	leastForCallIn = 12 << 10
	// upcallHeadroom is the Java stack that a downcall leaves free, so that an overflow
	// comes where Java can catch it, and an upcall has room to print what escapes it.
	upcallHeadroom = 24 << 10
)

func (e *Env) measureStack() {
	if e.CallInLimit == unmeasured {
		if self := gate.Self(); self != e.measured {
			e.measured, e.stack = self, systemStack()
		}
		e.setLimits(e.stack)
	}
}

// setLimits reserves a quarter of a small stack, for C's own frames. Native
// methods may use half of that, since an upcall needs them to print an overflow.
func (e *Env) setLimits(stack mem.Region) {
	const mostReserved = 128 << 10
	reserved := uint64(min(stack.Size/4, mostReserved))
	e.CallInLimit = uint64(stack.Start) + leastForCallIn
	e.CallInRange = uint64(max(stack.Size-leastForCallIn, 0))
	e.NativeLimit, e.DowncallLimit = e.CallInLimit+reserved/2, e.CallInLimit+reserved
}

// checkSystemStack keeps recursion through C from running off the OS thread's stack.
func (e *Env) checkSystemStack() error {
	if e.systemSP == 0 {
		return nil
	}
	e.measureStack()
	if uint64(e.systemSP) < e.NativeLimit {
		return model.StackOverflowError.New()
	}
	return nil
}

const fatalPrefix = "FATAL ERROR in native method: "

// fatal reports native code's mistake with the Java stack, and ends the VM.
func (e *Env) fatal(format string, args ...any) {
	e.report(fatalPrefix + fmt.Sprintf(format, args...))
	e.b.haltForMisuse(e.t)
}

// report prints a message and the Java stack, on standard output as HotSpot does.
func (e *Env) report(message string) {
	fmt.Fprint(e.b.vm.Stdout, message+"\n"+stackTrace(e.t))
}

func stackTrace(t *thread.Thread) (text string) {
	for f := range t.Frames() {
		m := f.Method()
		if m.Has(model.Hidden) {
			continue
		}
		source := "Native Method"
		if !m.IsNative() {
			source = fmt.Sprintf("%s:%d", f.Body.SourceFile(), f.Body.Line(f.BCI()))
		}
		text += fmt.Sprintf("\tat %s.%s(%s)\n", m.Class(), m.Name(), source)
	}
	return text
}
