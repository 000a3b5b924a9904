// Package diagnose lets operators look into a running VM: it answers the JDK's tools,
// and writes thread dumps, javacores and heap dumps.
//
// Until a tool or a signal comes, all that it does is keep the file of counters up to date,
// on a goroutine. Each request then runs as a thread of the VM for as long as it takes.
// That thread gets a java.lang.Thread only to run Java code, so dumps work when the heap is full.
package diagnose

import (
	"fmt"
	"sync"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// Config is what the tools need of their VM.
type Config struct {
	*vm.VM
	Beans    *management.Beans
	Compiler management.Compiler // nil if there is none
	// AttachAgent loads an agent into the running VM, and returns the result of its Agent_OnAttach.
	AttachAgent func(t *thread.Thread, agent options.Agent) (status int32, err error)
	// RequestAgentDump sends agents the DataDumpRequest event.
	RequestAgentDump func(t *thread.Thread)
	// Errand runs work on the calling goroutine, as a thread that has no java.lang.Thread. It does nothing once the VM has ended.
	Errand func(work func(t *thread.Thread))
	// CreateThreadObject gives such a thread a daemon java.lang.Thread.
	CreateThreadObject func(t *thread.Thread, name string) error
	// Describe turns an exception, which may be pending, into a Go error.
	Describe func(t *thread.Thread, err error) error
	// Actors describes them, whether or not the world can be stopped. It needs no VM access.
	Actors func() supervisor.Dump
}

// Tools is the diagnostics of one VM.
type Tools struct {
	Config
	opened      chan struct{}
	ownsProcess bool
	serving     chan struct{} // has an element for each request that runs as a thread
	counters    counters
	dumps       dumps

	// inquiring keeps the VM's parts from being freed under a goroutine that is none of its threads.
	inquiring sync.RWMutex
	freed     bool

	mu       sync.Mutex // never held across a safepoint
	listener *attach.Listener
	ended    bool
	views    map[uint64][]byte // of other processes' counters, by address
}

// New returns tools that do nothing until Open.
func New(config Config) *Tools {
	d := &Tools{Config: config, opened: make(chan struct{}), serving: make(chan struct{}, mostRequests)}
	// Dumps are written first, since another listener may end the VM.
	d.Engine.OutOfMemory.ListenFirst(func(e interp.Exhaustion) { d.OutOfMemory(e.Thread, e.Cause) })
	return d
}

// Opened is closed by Open.
func (d *Tools) Opened() <-chan struct{} { return d.opened }

func (d *Tools) isOpen() bool {
	select {
	case <-d.opened:
		return true
	default:
		return false
	}
}

// Open comes once Java code can run, and does nothing the second time. A VM that does not own the
// process shows itself only if it is asked to. One that SIGQUIT does not reach listens for tools from the start.
func (d *Tools) Open(ownsProcess bool) error {
	if d.isOpen() {
		return nil
	}
	if d.ownsProcess = ownsProcess; ownsProcess {
		attach.RemoveStale(attach.Directory)
	}
	close(d.opened)
	o := &d.Options.Diagnostics
	visible := ownsProcess || o.StartAttachListener
	if visible && !o.DisableAttach && (o.StartAttachListener || d.Options.ReduceSignals) {
		if err := d.listen(); err != nil && !ownsProcess {
			return fmt.Errorf("tools cannot attach: %w", err)
		} else if err != nil {
			d.warnOfSocket(err)
		}
	}
	if visible && !o.NoPerfData && !o.PerfDataPrivate {
		d.publishCounters()
	}
	return nil
}

// Start comes after Open, on the thread that is about to run the program.
func (d *Tools) Start(t *thread.Thread) error {
	if d.Options.Diagnostics.ManagementServer {
		if _, err := d.callManagementAgent(t, "startAgent", "()V"); err != nil {
			return fmt.Errorf("the JMX agent could not start: %w", d.Describe(t, err))
		}
	}
	d.dumpFor(t, options.OnStart, "")
	return nil
}

func (d *Tools) warnOfSocket(err error) { fmt.Fprintln(d.Stderr, "Warning: tools cannot attach:", err) }

// listen opens the socket, unless it is open.
func (d *Tools) listen() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended || d.listener != nil && d.listener.Reachable() {
		return nil
	}
	if d.listener != nil {
		_ = d.listener.Close() // nobody can reach it
	}
	if d.listener, err = attach.Listen(attach.Directory, d.answer); err == nil {
		d.removeAtExit(d.listener.Path())
	}
	return err
}

// removeAtExit is for when a library calls C's exit, which runs no Go code. A host's exit handlers are its own.
func (d *Tools) removeAtExit(path string) {
	if d.ownsProcess {
		// The caller holds locks that the VM's end needs, so it must not wait for the dynamic linker's.
		go func() {
			gate.Call(gate.Symbol("__cxa_atexit"), uintptr(gate.Symbol("unlink")), uintptr(gate.CString(path)), 0)
		}()
	}
}

// Summoned reports whether a SIGQUIT was a tool's call for the socket, which it then opens. It never waits for the VM.
func (d *Tools) Summoned() bool {
	d.mu.Lock()
	open := d.listener != nil && d.listener.Reachable()
	d.mu.Unlock()
	if open || d.Options.Diagnostics.DisableAttach || !attach.Requested(attach.Directory) {
		return false
	}
	if err := d.listen(); err != nil {
		d.warnOfSocket(err)
	}
	return true
}

// Withdraw removes the VM's files as it ends. Any goroutine may call it, whatever the VM's threads are doing.
func (d *Tools) Withdraw() {
	d.counters.withdraw()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended = true; d.listener != nil {
		_ = d.listener.Close() // there is nobody left to tell
		d.listener = nil
	}
}

// Close comes before the VM's other parts are freed. No thread may use it any more.
func (d *Tools) Close() error {
	d.Withdraw()
	d.counters.sampling.Wait()
	d.inquiring.Lock()
	defer d.inquiring.Unlock()
	d.freed = true
	return d.unmapViews()
}

// Find returns the implementation of m, or nil if it is not one of this package's natives.
func (d *Tools) Find(m *model.Method) thread.Native {
	if !m.Class.Loader.IsBoot() {
		return nil
	}
	switch m.Class.Name {
	case "jdk/internal/perf/Perf":
		return d.perfNatives()[m.Name]
	case "com/sun/management/internal/DiagnosticCommandImpl":
		return d.commandNatives()[m.Name]
	case "com/sun/management/internal/HotSpotDiagnostic":
		return d.dumpHeapForBean
	}
	return nil
}
