// Package diagnose opens a VM to operators' tools, and closes it again. It decides when the attach
// socket and the hsperfdata file exist, and connects the packages that do the work: attach, jcmd, dump and counters.
package diagnose

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/counters"
	"github.com/troupe-vm/troupe/internal/service/dump"
	"github.com/troupe-vm/troupe/internal/service/eventlog"
	"github.com/troupe-vm/troupe/internal/service/jcmd"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/service/nativememory"
	"github.com/troupe-vm/troupe/internal/vm"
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
	// RunAsThread runs work as a thread that has no java.lang.Thread, and waits for it. It does nothing once the VM has ended.
	RunAsThread func(work func(t *thread.Thread))
	// CreateThreadObject gives such a thread a daemon java.lang.Thread.
	CreateThreadObject func(t *thread.Thread, name string) error
	// Describe turns an exception, which may be pending, into a Go error.
	Describe func(t *thread.Thread, err error) error
	// Actors describes the VM's actors, whether or not the world can be stopped. It needs no VM access.
	Actors func() supervisor.Dump

	Events       *eventlog.Recorder
	NativeMemory *nativememory.Tracker
	// CompileQueue names the methods that wait for the optimizer.
	CompileQueue func() []string
}

// Tools is the diagnostics of one VM.
type Tools struct {
	Config
	opened      chan struct{}
	ownsProcess bool
	dumps       *dump.Dumper
	commands    *jcmd.Server
	counters    *counters.Publisher

	mu       invariant.Mutex[invariant.Service] // never held across a safepoint
	listener *attach.Listener
	ended    bool
}

// New returns tools that do nothing until Open.
func New(c Config) *Tools {
	d := &Tools{Config: c, opened: make(chan struct{})}
	d.dumps = dump.New(dump.Config{VM: c.VM, Beans: c.Beans, RunAsThread: c.RunAsThread, Actors: c.Actors, RequestAgentDump: c.RequestAgentDump})
	d.commands = jcmd.New(jcmd.Config{
		VM: c.VM, Beans: c.Beans, Dumps: d.dumps, Compiler: c.Compiler, AttachAgent: c.AttachAgent,
		RunAsThread: c.RunAsThread, CreateThreadObject: c.CreateThreadObject, Describe: c.Describe,
		Events: c.Events, NativeMemory: c.NativeMemory, CompileQueue: c.CompileQueue,
	})
	d.counters = counters.New(counters.Config{VM: c.VM, Beans: c.Beans, Compiler: c.Compiler, RemoveAtExit: d.removeAtExit})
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
// process is visible to tools only with -XX:+StartAttachListener. One that SIGQUIT does not reach listens for tools from the start.
func (d *Tools) Open(ownsProcess bool) error {
	if d.isOpen() {
		return nil
	}
	d.ownsProcess = ownsProcess
	if ownsProcess {
		attach.RemoveStale(attach.Directory)
	}
	d.dumps.Enable()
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
		d.counters.Start()
	}
	return nil
}

// Start comes after Open, on the thread that is about to run the program.
func (d *Tools) Start(t *thread.Thread) error {
	if d.Options.Diagnostics.ManagementServer {
		if err := d.commands.StartManagementAgent(t); err != nil {
			return err
		}
	}
	d.dumps.Starting(t)
	return nil
}

// Stopping writes the dumps and reports that are due as t ends the VM.
func (d *Tools) Stopping(t *thread.Thread, status int) {
	d.dumps.Stopping(t, status)
	if d.Options.Diagnostics.PrintCodeCache {
		fmt.Fprint(d.Stdout, d.commands.CodeCacheSummary())
	}
	if d.Options.Diagnostics.PrintNativeMemory {
		fmt.Fprint(d.Stdout, d.NativeMemory.FinalReport())
	}
	if d.Log.On(logging.GCExit, logging.Info) {
		for line := range strings.Lines("Heap\n" + d.dumps.HeapSummary()) {
			fmt.Fprint(d.Log.Writer(logging.GCExit), line)
		}
	}
}

// Quit is what SIGQUIT does, unless AttachRequested. The caller has no VM access.
func (d *Tools) Quit() { d.dumps.Quit() }

// ThreadDump returns what SIGQUIT prints of the threads.
func (d *Tools) ThreadDump(t *thread.Thread) string {
	return d.dumps.ThreadDump(t, d.dumps.DefaultDetail())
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
	if d.listener, err = attach.Listen(attach.Directory, d.commands.Answer); err == nil {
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

// AttachRequested reports whether a SIGQUIT came from a tool that wants to attach, and if so opens the socket. It never waits for the VM.
func (d *Tools) AttachRequested() bool {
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

// RemoveFiles removes the VM's files as it ends. Any goroutine may call it, whatever the VM's threads are doing.
func (d *Tools) RemoveFiles() {
	d.counters.RemoveFile()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ended = true
	if d.listener != nil {
		_ = d.listener.Close() // there is nobody left to tell
		d.listener = nil
	}
}

// Close comes before the VM's other parts are freed. No thread may use it any more.
func (d *Tools) Close() error {
	d.RemoveFiles()
	err := d.counters.Close()
	d.dumps.Close()
	return err
}

// Find returns the implementation of m, or nil if it is not one of this package's natives.
func (d *Tools) Find(m *model.Method) thread.Native {
	if native := d.counters.Find(m); native != nil {
		return native
	}
	if native := d.commands.Find(m); native != nil {
		return native
	}
	return d.dumps.Find(m)
}
