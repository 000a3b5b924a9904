package jni

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Bind returns the C implementation of a native method.
func (b *Bridge) Bind(t *thread.Thread, m *model.Method) (thread.Native, error) {
	if t.Pending() != model.Null { // m's stub has made the call, which has unbound m and thrown
		return nil, model.ErrPending
	}
	b.mu.Lock()
	registered := b.registered[m]
	b.mu.Unlock()
	n := &nativeMethod{b: b, method: m, code: registered, registered: registered, parameters: parameterKinds(m), result: m.Result()}
	if n.code == 0 {
		var err error
		if n.code, err = b.find(t, m); err != nil {
			return nil, err
		}
		n.code = b.Tools.Binding(t, m, n.code)
	}
	if b.generates() && !m.Is(classfile.AccSynchronized) {
		calls, _ := b.vm.Engine.Compiler.Thresholds()
		n.countdown.Store(calls + 1)
	}
	return n.call, nil
}

// Natives returns replacements for the JDK's natives that would disturb the process's signals.
func (b *Bridge) Natives() vm.Natives {
	return vm.Natives{
		"sun/nio/ch/NativeThread.init": func(*thread.Thread, thread.Args) (model.Value, error) {
			signals.InstallWakeupHandler()
			return 0, nil
		},
		"java/lang/ProcessImpl.init": func(t *thread.Thread, args thread.Args) (result model.Value, err error) {
			original, err := b.Bind(t, t.Top().Method())
			if err == nil {
				t.Blocking(func() {
					signals.KeepingSIGCHLD(func() {
						t.AcquireAccess()
						result, err = original(t, args)
						t.ReleaseAccess()
					})
				})
			}
			return result, err
		},
	}
}

// find looks for the C function of m by name.
func (b *Bridge) find(t *thread.Thread, m *model.Method) (mem.Addr, error) {
	for _, symbol := range SymbolsOf(m.Class().Name(), m.Name(), m.Descriptor()) {
		if m.Class().Loader().IsBoot() {
			if code := b.libraries.Lookup(b.libjava, symbol); code != 0 {
				return code, nil
			}
		}
		if code, err := b.askLoader(t, m, symbol); code != 0 || err != nil {
			return code, err
		}
		for _, library := range b.Tools.Libraries() {
			if code := b.libraries.Lookup(library, symbol); code != 0 {
				return code, nil
			}
		}
	}
	if wrapper := b.Wrapper(m); wrapper != nil {
		return b.find(t, wrapper)
	}
	return 0, model.UnsatisfiedLinkError.With("'%s'", m.External())
}

// askLoader searches the libraries that m's class loader has loaded.
func (b *Bridge) askLoader(t *thread.Thread, m *model.Method, symbol string) (mem.Addr, error) {
	defer t.CloseScope(t.OpenScope())
	args := []classloader.Argument{m.Class().Loader().Object, m.Class().MirrorRoot()}
	for _, text := range [...]string{symbol, m.Name()} {
		name, err := b.vm.Heap.NewString(t, text)
		if err != nil {
			return 0, err
		}
		args = append(args, t.Hold(name))
	}
	code, err := b.vm.Classes.CallStatic(t, "java/lang/ClassLoader", "findNative",
		"(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J", args...)
	return mem.Addr(code), err
}

// nativeMethod is a method that is bound to a C function.
type nativeMethod struct {
	b          *Bridge
	method     *model.Method
	code       mem.Addr
	parameters []layout.Kind
	result     layout.Kind
	registered mem.Addr     // what RegisterNatives had said when the method was bound
	countdown  atomic.Int32 // of calls, until it gets a stub
}

func (n *nativeMethod) call(t *thread.Thread, args thread.Args) (model.Value, error) {
	if t.Pending() != model.Null { // the stub has made the call, and leaves the throw to the interpreter
		return 0, model.ErrPending
	}
	n.countCall()
	e := n.b.envOf(t)
	if err := e.checkSystemStack(); err != nil {
		return 0, err
	}
	if e.checker != nil {
		e.checker.beginNativeCall()
	}
	outerFrame := e.LocalFrame
	e.LocalFrame, e.JavaSP = uint64(t.OpenScope()), layout.InC
	var call gate.Invocation
	n.marshal(&call, t, args)
	t.ReleaseAccess()
	word, floatWord := call.Call(n.code, &e.FloatMode)
	e.t.AcquireAccess()
	if e.checker != nil {
		e.checker.endNativeCall(n.method, model.Handle(word))
	}
	e.LocalFrame, e.JavaSP = outerFrame, layout.NotInC
	if t.Pending() != model.Null {
		return 0, model.ErrPending
	}
	if n.result == layout.Float || n.result == layout.Double {
		word = floatWord
	}
	return narrow(word, n.result), nil
}

func (n *nativeMethod) marshal(call *gate.Invocation, t *thread.Thread, args thread.Args) {
	call.Int(uint64(t.Env))
	slot := 0
	if n.method.IsStatic() {
		call.Int(uint64(t.Hold(n.method.Class().Mirror())))
	} else {
		call.Int(uint64(t.Hold(args.Ref(0))))
		slot++
	}
	for _, kind := range n.parameters {
		switch {
		case kind == layout.Float || kind == layout.Double:
			call.Float(args.Slot(slot))
		case kind == layout.Ref && args.Ref(slot) != model.Null:
			call.Int(uint64(t.Hold(args.Ref(slot))))
		default:
			call.Int(args.Slot(slot))
		}
		slot += kind.Slots()
	}
}
