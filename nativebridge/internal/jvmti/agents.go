// Package jvmti is the JVM Tool Interface: it loads agents, serves their function
// table and sends them events. The JDK's libinstrument and libjdwp are two such agents.
//
// An agent's function runs like a JNI function, on the calling thread and with VM
// access. It looks at another platform thread in a handshake, and otherwise stops the world.
// An event's callback runs like a native method, without access, on the thread that the event
// concerns. The few events that arise where no C can run are queued for a service thread.
//
// Nothing here exists until an agent asks for an environment. Only then does it listen
// to the loader, the heap and the compiler. The interpreter calls it
// only if an agent takes a capability that needs them.
package jvmti

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge/internal/jni"
	"github.com/troupe-vm/troupe/thread"
)

// Config is what the tool interface needs of its VM.
type Config struct {
	*vm.VM
	JNI      *jni.Bridge
	Compiler *jit.Compiler // nil if there is none
	// RunAsThread runs work as a thread that has no java.lang.Thread.
	RunAsThread func(work func(t *thread.Thread))
	// StartThread has a new thread do work as a java.lang.Thread.
	StartThread func(object model.Handle, work func(*thread.Thread) error) error
}

// Agents is the tool interface of one VM.
type Agents struct {
	Config
	phase   atomic.Uint32
	exiting atomic.Bool
	// early is set while the start phase has begun only for the environments that have canStartEarly.
	early atomic.Bool
	// following is set once virtual threads report their transitions.
	following atomic.Bool
	libraries []mem.Addr // of the agents; after boot, it changes with the world stopped

	functions []function
	entries   *gate.Table
	table     mem.Addr
	envs      atomic.Pointer[[]*env] // in order of creation; replaced, never changed

	// wanted has the events that any environment has enabled, for any thread.
	wanted atomic.Uint64
	// acquired has the capabilities that any environment has ever had.
	acquired atomic.Uint64

	mu          invariant.Mutex[invariant.Agents] // never held across a safepoint or a call of C
	threads     map[int64]*javaThread
	originals   map[*model.Class][]byte // where a retransformation starts, if not from the class's own file
	replacing   map[replacement][]byte  // the originals of redefinitions that are under way
	standIns    map[*model.Body]*model.Method
	transformed map[*model.Module]bool
	// virtualsSuspended is the state of the virtual threads that have no entry in threads.
	virtualsSuspended bool

	rawMonitors sync.Map // from each one's ID
	redefining  sync.Map // from a thread in letReadAgents to the class that it redefines

	traps
	eventQueue eventQueue
	// These count what is pending for all threads, so that finding none takes no lock.
	orders, deferredWrites atomic.Int32
}

// phase is a jvmtiPhase.
type phase uint32

const (
	onLoad     phase = 1
	primordial phase = 2
	start      phase = 6
	live       phase = 4
	dead       phase = 8
)

func (a *Agents) now() phase { return phase(a.phase.Load()) }

// phaseOf is now, as an environment sees it. It may be nil.
func (a *Agents) phaseOf(e *env) phase {
	if a.early.Load() && (e == nil || !e.has(canStartEarly)) {
		return primordial
	}
	return a.now()
}

// New returns an interface that has no agents yet.
func New(config Config) *Agents {
	a := &Agents{Config: config}
	a.phase.Store(uint32(onLoad))
	a.JNI.Tools = a
	return a
}

// Close frees what C was given. No thread may use it any more.
func (a *Agents) Close() error {
	if a.entries == nil {
		return nil
	}
	gate.Free(a.table)
	return a.entries.Close()
}

// Load starts the agents of the command line, on the thread that is about to boot the VM.
func (a *Agents) Load(t *thread.Thread) error {
	for _, agent := range a.Options.Agents {
		if err := a.load(t, agent); err != nil {
			return err
		}
	}
	taken := capabilities(a.acquired.Load())
	a.Space.Debugged, a.Engine.ExactCode = taken&needDebugger != 0, taken&(needExactCode|seeLocks) != 0
	if taken&controlling != 0 {
		a.followVirtualThreads(t)
	}
	a.phase.Store(uint32(primordial))
	return nil
}

// debuggerLoaded is process-wide: libjdwp opens its transport itself, so VMs cannot have
// a copy each. A transport serves only once, and libjdwp calls exit when it refuses.
var debuggerLoaded atomic.Bool

func (a *Agents) load(t *thread.Thread, agent options.Agent) error {
	if (agent.Library == "jdwp" || filepath.Base(agent.Library) == "libjdwp.so") && debuggerLoaded.Swap(true) {
		return errors.New("the agent jdwp can be loaded only once in a process")
	}
	library, err := a.findLibrary(agent)
	if err != nil {
		return fmt.Errorf("could not load the agent library %s: %w", agent.Library, err)
	}
	entry := a.JNI.Libraries().Lookup(library, "Agent_OnLoad")
	if entry == 0 {
		return fmt.Errorf("the agent library %s has no function Agent_OnLoad", agent.Library)
	}
	var text mem.Addr // never freed, as agents keep it
	if agent.HasOptions {
		text = gate.CString(agent.Options)
	}
	a.libraries = append(a.libraries, library)
	if status := int32(a.JNI.CallOut(t, entry, func() []uintptr {
		return []uintptr{uintptr(a.JNI.JavaVM()), uintptr(text), 0}
	})); status != 0 {
		return fmt.Errorf("the agent library %s failed to start: Agent_OnLoad returned %d", agent.Library, status)
	}
	return nil
}

// findLibrary looks for a name among the JDK's libraries, and then where dlopen does.
func (a *Agents) findLibrary(agent options.Agent) (mem.Addr, error) {
	libraries := a.JNI.Libraries()
	if agent.IsPath {
		return libraries.Load(agent.Library)
	}
	file := "lib" + agent.Library + ".so"
	if library, err := libraries.Load(filepath.Join(a.Options.JavaHome, "lib", file)); err == nil {
		return library, nil
	}
	return libraries.Load(file)
}

// Libraries implements jni.Tools.
func (a *Agents) Libraries() []mem.Addr { return a.libraries }

// StartEarly begins the start phase for the agents that have asked to have it as soon as JNI works.
func (a *Agents) StartEarly(t *thread.Thread) error {
	if capabilities(a.acquired.Load())&canStartEarly != 0 {
		a.early.Store(true)
		a.phase.Store(uint32(start))
		a.post(t, vmStart)
	}
	return nil
}

// Start begins the start phase for the others, once the module system is up.
func (a *Agents) Start(t *thread.Thread) error {
	a.phase.Store(uint32(start))
	a.early.Store(false)
	for _, e := range a.environments() {
		if !e.has(canStartEarly) && a.isEnabled(e, t, vmStart) {
			a.deliver(t, e, vmStart)
		}
	}
	return nil
}

// Live begins the live phase, just before the program runs.
func (a *Agents) Live(t *thread.Thread) error {
	a.phase.Store(uint32(live))
	if a.envs.Load() != nil {
		t.StopTheWorld(a.applyAllRequests)
	}
	a.post(t, vmInit)
	a.threadStarted(t)
	return nil
}

// Exit tells agents that t is about to end the VM.
func (a *Agents) Exit(t *thread.Thread) {
	if a.now() != live || a.envs.Load() == nil && a.libraries == nil || a.exiting.Swap(true) {
		return
	}
	a.post(t, threadEnd)
	a.flush(t)
	a.post(t, vmDeath)
	a.phase.Store(uint32(dead))
	for _, library := range a.libraries {
		if entry := a.JNI.Libraries().Lookup(library, "Agent_OnUnload"); entry != 0 {
			a.JNI.CallOut(t, entry, func() []uintptr { return []uintptr{uintptr(a.JNI.JavaVM())} })
		}
	}
}

// Attach loads an agent into the running VM, and returns what its Agent_OnAttach does.
// The thread has a java.lang.Thread.
func (a *Agents) Attach(t *thread.Thread, agent options.Agent) (status int32, err error) {
	if a.now() != live {
		return 0, errors.New("the VM is ending")
	}
	var library mem.Addr
	t.Blocking(func() { library, err = a.findLibrary(agent) })
	if err != nil {
		return 0, fmt.Errorf("%s was not loaded: %w", agent.Library, err)
	}
	entry := a.JNI.Libraries().Lookup(library, "Agent_OnAttach")
	if entry == 0 {
		return 0, fmt.Errorf("Agent_OnAttach is not available in %s", agent.Library)
	}
	var isNew bool
	t.StopTheWorld(func() {
		isNew = !slices.Contains(a.libraries, library)
		if isNew {
			a.libraries = append(slices.Clip(a.libraries), library)
		}
	})
	// libinstrument prints a warning of its own, which names the jar.
	if isNew && agent.Library != options.InstrumentLibrary && a.Options.Diagnostics.DynamicAgents == options.WarnOfAgents {
		t.Blocking(func() {
			fmt.Fprintf(a.Stderr, "WARNING: A JVM TI agent has been loaded dynamically (%s)\n"+
				"WARNING: If a serviceability tool is in use, please run with -XX:+EnableDynamicAgentLoading to hide this warning\n"+
				"WARNING: Dynamic loading of agents will be disallowed by default in a future release\n", agent.Library)
		})
	}
	text := gate.CString(agent.Options) // never freed, as agents keep it
	return int32(a.JNI.CallOut(t, entry, func() []uintptr { return []uintptr{uintptr(a.JNI.JavaVM()), uintptr(text), 0} })), nil
}
