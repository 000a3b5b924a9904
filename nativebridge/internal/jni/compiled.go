package jni

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
)

// With the JIT on, and -Xcheck:jni off, what is hot gets generated code: a native
// method gets a stub for its compiled callers, and the commonest JNIEnv functions
// are replaced in the table. Each leaves every unusual case to its Go form.

// hotEnvCalls is how many JNIEnv functions one thread calls before they are generated.
const hotEnvCalls = 200

func (b *Bridge) generates() bool {
	return b.vm.Engine.Compiler != nil && !b.vm.Options.CheckJNI && !b.vm.Space.Debugged
}

// countCall compiles n once it is hot.
func (n *nativeMethod) countCall() {
	if n.countdown.Load() > 0 && n.countdown.Add(-1) == 0 {
		n.compile()
	}
}

// compile does nothing if there is no room for code.
func (n *nativeMethod) compile() {
	b, metadata := n.b, &n.method.Metadata
	stubs, err := b.Stubs()
	if err != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if body := n.method.Body.Load(); b.registered[n.method] != n.registered || body == nil || body.Native.Load() == 0 {
		return // it has been bound again, or redefined
	}
	if code, err := n.installStub(stubs); err == nil {
		b.generated[code] = n.method
		metadata.Entry.CompareAndSwap(uint64(b.vm.Space.CallInterpreter), uint64(code.Start))
	}
}

// discardStub makes compiled callers of m go through Go again. The code stays, for the threads in it.
func (b *Bridge) discardStub(m *model.Method) {
	if body := m.Body.Load(); body != nil && body.Compiled.Load() == nil {
		m.Metadata.Entry.Store(uint64(b.vm.Space.CallInterpreter))
	}
}

// serveResume finishes a Call function whose method needs the interpreter.
func (b *Bridge) serveResume(f *gate.Frame) {
	t := b.stubs.Thread(f)
	if result, err := b.stubs.Resume(t, f); err == nil {
		f.Return(result)
	}
}

// serveNewLocal makes a local reference for generated code.
func (b *Bridge) serveNewLocal(f *gate.Frame) {
	f.Return(uint64(b.envOf(b.stubs.Thread(f)).newLocal(model.Ref(f.Arg(1)))))
}
