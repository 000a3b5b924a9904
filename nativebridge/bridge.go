// Package nativebridge connects Java code to native code. It builds the parts that do the
// work, and decides which of them implements each native method:
//
//	internal/jvm         the JDK's native methods that are about the VM itself, written in Go
//	internal/jni         JNI: native methods written in C, and the JNIEnv and JavaVM tables
//	internal/ffm         the foreign function API: downcalls and upcalls
//	internal/jvmti       the tool interface, for agents and debuggers
//	internal/transition  the machine code with which JNI and FFM stubs cross between Java and C
//	internal/library     loading C libraries, and the generated libjvm.so that they link against
package nativebridge

import (
	"cmp"
	"errors"
	"maps"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge/internal/ffm"
	"github.com/troupe-vm/troupe/nativebridge/internal/jni"
	"github.com/troupe-vm/troupe/nativebridge/internal/jvm"
	"github.com/troupe-vm/troupe/nativebridge/internal/jvmti"
	"github.com/troupe-vm/troupe/nativebridge/internal/library"
	"github.com/troupe-vm/troupe/thread"
)

// Config is what a Bridge needs of its VM.
type Config struct {
	*vm.VM
	Compiler *jit.Compiler // nil if there is none
	// RunAsThread runs work as a thread that has no java.lang.Thread, and waits for it.
	RunAsThread func(work func(t *thread.Thread))
	// StartThread starts a java.lang.Thread that does work in place of its run method.
	StartThread func(object model.Handle, work func(*thread.Thread) error) error
}

// Provider implements some of the JDK's native methods in Go.
type Provider interface {
	// Find returns the implementation of m, or nil if the provider has none.
	Find(m *model.Method) thread.Native
}

// Libraries is the C libraries that a VM has loaded.
type Libraries = library.Set

// Bridge is the native side of one VM.
type Bridge struct {
	builtIn  *jvm.Natives
	provided []Provider
	replaced vm.Natives // natives of the JDK that are about JNI and FFM themselves

	jni    *jni.Bridge
	linker *ffm.Linker
	agents *jvmti.Agents
}

// New loads libjava.so, and sets the engine up for downcalls. It touches no Java class.
func New(config Config) (*Bridge, error) {
	j, err := jni.New(config.VM)
	if err != nil {
		return nil, err
	}
	b := &Bridge{builtIn: jvm.New(config.VM), replaced: j.Natives(), jni: j, linker: ffm.New(config.VM, j)}
	b.agents = jvmti.New(jvmti.Config{
		VM: config.VM, JNI: j, Compiler: config.Compiler, RunAsThread: config.RunAsThread, StartThread: config.StartThread,
	})
	maps.Copy(b.replaced, b.linker.Natives())
	config.Engine.Downcall = b.linker.Downcall
	return b, nil
}

// Close unloads the VM's libraries and frees its stubs. No thread may be in native code, or return to it later.
func (b *Bridge) Close() error { return errors.Join(b.linker.Close(), b.jni.Close(), b.agents.Close()) }

// Binding native methods.

// Provide adds the native methods of services. Call it before any Java code runs.
func (b *Bridge) Provide(providers ...Provider) { b.provided = append(b.provided, providers...) }

// Bind finds the implementation of a native method. One in Go is preferred to one in a C library.
func (b *Bridge) Bind(t *thread.Thread, m *model.Method) (thread.Native, error) {
	// An agent may have renamed m with a prefix. Its code is then found by the original name.
	if native := b.findInGo(cmp.Or(b.jni.Wrapper(m), m)); native != nil {
		return native, nil
	}
	return b.BindJNI(t, m)
}

func (b *Bridge) findInGo(m *model.Method) thread.Native {
	if native := b.builtIn.Find(m); native != nil {
		return native
	}
	for _, provider := range b.provided {
		if native := provider.Find(m); native != nil {
			return native
		}
	}
	if m.Class().Loader().IsBoot() {
		return b.replaced.Find(m)
	}
	return nil
}

// BindJNI finds the C implementation of a native method, even if there is one in Go.
func (b *Bridge) BindJNI(t *thread.Thread, m *model.Method) (thread.Native, error) {
	return b.jni.Bind(t, m)
}

// IsBuiltIn reports whether m is one of the VM's own native methods, which need no library.
func (b *Bridge) IsBuiltIn(m *model.Method) bool { return b.builtIn.Find(m) != nil }

// Libraries returns the VM's C libraries.
func (b *Bridge) Libraries() *Libraries { return b.jni.Libraries() }

// Threads. Each of these runs on the OS thread concerned.

// ThreadStarted gives t its JNIEnv.
func (b *Bridge) ThreadStarted(t *thread.Thread) { b.jni.ThreadStarted(t) }

// ThreadEnding takes t's JNIEnv away, after t's last Java code.
func (b *Bridge) ThreadEnding(t *thread.Thread) { b.jni.ThreadEnding(t) }

// EnterOSThread is ThreadStarted for a thread that may run each call on a different OS thread.
func (b *Bridge) EnterOSThread(t *thread.Thread) { b.jni.EnterOSThread(t) }

// LeaveOSThread leaves the calling OS thread with no JNIEnv. The thread that was on it may already be freed.
func (b *Bridge) LeaveOSThread() { b.jni.LeaveOSThread() }

// ThreadKey is the pthread key under which an OS thread's JNIEnv is stored. Signal handlers find their thread by it.
func (b *Bridge) ThreadKey() uint32 { return b.jni.ThreadKey() }

// A VM that a C program creates.

// ExportThrough says that this code is itself a libjvm.so. It comes before the first Bridge.
// bind is the C function void(void *library), which points each export at its namesake in library.
func ExportThrough(bind mem.Addr) { library.ExportThrough(bind) }

// JavaVM returns the VM's JavaVM pointer.
func (b *Bridge) JavaVM() mem.Addr { return b.jni.JavaVM() }

// ReturnToCreator takes VM access from the thread that has booted the VM in JNI_CreateJavaVM, and
// returns its JNIEnv. DestroyJavaVM will call destroy, and then wait for Lifecycle.Ending.
func (b *Bridge) ReturnToCreator(t *thread.Thread, destroy func()) mem.Addr {
	return b.jni.ReturnToCreator(t, destroy)
}

// Misused reports whether a fatal error in native code is what ends the VM.
func (b *Bridge) Misused() bool { return b.jni.Misused() }

// ExitThrough is Exit with the program's own function in the place of C's exit.
func (b *Bridge) ExitThrough(exit mem.Addr, status int) { b.jni.ExitThrough(exit, status) }

// Agents.

// LoadAgents loads the agents of the command line, on the thread that is about to boot the VM.
func (b *Bridge) LoadAgents(t *thread.Thread) error { return b.agents.Load(t) }

// BeginEarlyStartPhase tells the agents that have asked for it that JNI works.
func (b *Bridge) BeginEarlyStartPhase(t *thread.Thread) error { return b.agents.StartEarly(t) }

// BeginStartPhase tells agents that the module system is up.
func (b *Bridge) BeginStartPhase(t *thread.Thread) error { return b.agents.Start(t) }

// BeginLivePhase tells agents that the program is about to run.
func (b *Bridge) BeginLivePhase(t *thread.Thread) error { return b.agents.Live(t) }

// UnloadAgents tells agents that t is about to end the VM.
func (b *Bridge) UnloadAgents(t *thread.Thread) { b.agents.Exit(t) }

// AttachAgent loads an agent into the running VM, and returns the result of its Agent_OnAttach.
func (b *Bridge) AttachAgent(t *thread.Thread, agent options.Agent) (status int32, err error) {
	return b.agents.Attach(t, agent)
}

// RequestAgentDump sends agents the DataDumpRequest event.
func (b *Bridge) RequestAgentDump(t *thread.Thread) { b.agents.RequestDump(t) }

// Redefine replaces classes, after agents have had their chance to transform the new files.
func (b *Bridge) Redefine(t *thread.Thread, changes []redefine.Change) error {
	return b.agents.Redefine(t, changes)
}

// The end of the VM.

// Destroyed records that the VM has ended as by DestroyJavaVM.
func (b *Bridge) Destroyed() { b.jni.Destroyed() }

// PrepareHalt comes before t stops the world for good. It lets threads that are detaching finish.
func (b *Bridge) PrepareHalt(t *thread.Thread) { b.jni.PrepareHalt(t) }

// Exit ends the process as C's exit does: it runs the exit handlers and flushes the streams.
func (b *Bridge) Exit(status int) { b.jni.Exit(status) }

// End refuses new attachments, and lets attached threads end without detaching.
func (b *Bridge) End() { b.jni.End() }

// DisarmUpcalls makes every upcall stub return zero at once, since C may call one after the VM has ended.
func (b *Bridge) DisarmUpcalls() { b.linker.Disarm() }

// HasRunForeignCode reports whether the program has loaded a library from outside the JDK, or made an FFM stub.
func (b *Bridge) HasRunForeignCode() bool { return b.Libraries().HasRunForeign() || b.linker.Used() }
