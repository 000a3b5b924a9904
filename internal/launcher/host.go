package launcher

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// host is the boot.Host of a VM that owns the process. The process exits when
// the VM ends, so nothing is freed, and no thread has to be tracked or unwound.
type host struct{ vm *boot.Machine }

// launchVM boots a VM and runs what the command line names. It returns only
// if there is an error, or no program to run. The observer may be nil.
func launchVM(launch *options.Launch, observer vm.Observer) (status int, err error) {
	o, h := launch.Options, new(host)
	logs, err := o.Log.Open(os.Stdout, os.Stderr)
	if err != nil {
		return 0, err
	}
	if err := takeSignals(o.Profiles.CPU.File != "", o.ReduceSignals); err != nil {
		return 0, err
	}
	m, err := boot.Assemble(boot.Config{
		Options: o, Logs: logs, Stdout: os.Stdout, Stderr: os.Stderr,
		Host: h, OwnsProcess: true, Capture: gohost.Capture, Delegate: delegate,
	})
	if err != nil {
		return 0, err
	}
	h.vm = m
	if err := errors.Join(m.Bridge.Libraries().Publish(), m.StartReporting()); err != nil {
		return 0, err
	}
	m.Observer = observer
	m.Redefiner.Swept.Listen(new(goCollector).collectIfWorthIt)
	runMain := func(t *thread.Thread) { h.runMain(t, launch) }
	if err := m.StartPlatformThread(o.StackSize, func(*thread.Thread) {}, runMain); err != nil {
		return 0, err
	}
	go h.dispatchSignals()
	<-m.Done()
	m.Profiler.Finish()
	status, failure := m.Outcome()
	if err := errors.Join(failure, m.CloseCache(), logs.Close()); err != nil || launch.Mode == options.ModeNone {
		return status, err
	}
	m.Bridge.Exit(status)
	return status, nil
}

func (h *host) Bind(t *thread.Thread, method *model.Method) (thread.Native, error) {
	return h.vm.Bridge.Bind(t, method)
}

func (h *host) Register(t *thread.Thread) func(body func()) {
	return func(body func()) { h.run(t, body) }
}

func (h *host) RunOnCaller(stackSize int64, body func(*thread.Thread)) {
	if t, err := h.vm.NewThread(stackSize); err == nil {
		h.run(t, func() { body(t) })
	}
}

// run calls body as t. C code sees one OS thread throughout.
func (h *host) run(t *thread.Thread, body func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer func() {
		if reason := recover(); reason != nil {
			h.vm.Fail(reason, append(boot.JavaStack(t), debug.Stack()...))
		}
	}()
	debug.SetPanicOnFault(true)
	h.vm.Profiler.ThreadStarted()
	t.AcquireAccess()
	h.vm.Bridge.ThreadStarted(t)
	body()
}

func (h *host) Attach() (*thread.Thread, error) { return h.vm.NewThread(h.vm.Options.StackSize) }

func (h *host) Abort(status int) {
	h.vm.Profiler.Finish()
	h.vm.Tools.RemoveFiles()
	proc.Exit(status) // C's exit handlers need a stopped world, and this thread cannot stop it
}

func (h *host) Ending() <-chan struct{} { return h.vm.Done() }

// A stopped thread waits for launchVM to end the process.

func (*host) StopThread()    { select {} }
func (*host) StopThreadInC() { select {} }

func (*host) PrepareStreams(*thread.Thread) error { return nil }
func (*host) ReserveThread(int64) bool            { return true }
func (*host) UnreserveThread()                    {}
func (*host) Unregister(*thread.Thread)           {}
func (*host) Ended(error)                         {}
