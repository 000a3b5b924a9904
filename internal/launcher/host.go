package launcher

import (
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/internal/service/jlink"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// host is the boot.Host of a VM that owns the process. The process exits when
// the VM ends, so nothing is freed, and no thread has to be tracked or unwound.
type host struct {
	vm             *boot.Machine
	logs           *logging.Log
	stdout, stderr io.Writer     // for the VM's own messages
	handlers       []keptHandler // those that -Xcheck:jni still watches
}

// launchVM boots a VM and runs what the command line names. It returns only
// if there is an error, or no program to run. The observer may be nil.
func launchVM(launch *options.Launch, observer vm.Observer) (status int, err error) {
	o, h := launch.Options, &host{stdout: os.Stdout, stderr: os.Stderr}
	// This is as early as it can be, since a tool may send SIGQUIT as soon as the process exists.
	if err := errors.Join(signals.TakeOver(isProfiled(o)), takeQuit(o)); err != nil {
		return 0, err
	}
	if err := h.assemble(o, h, command().delegate); err != nil {
		return 0, err
	}
	h.vm.Observer = observer
	runMain := func(t *thread.Thread) { h.runMain(t, launch) }
	if err := h.vm.StartPlatformThread(o.StackSize, func(*thread.Thread) {}, runMain); err != nil {
		return 0, err
	}
	go h.dispatchSignals()
	if status, err = h.finish(); err == nil && launch.Mode != options.ModeNone {
		h.vm.Bridge.Exit(status)
	}
	return status, err
}

// assemble makes a VM whose Host is outer: h itself, or a type that embeds it. The signals must have been taken.
func (h *host) assemble(o *options.Options, outer boot.Host, delegate boot.Delegate) (err error) {
	if h.logs, err = o.Log.Open(h.stdout, h.stderr); err != nil {
		return err
	}
	h.vm, err = boot.Assemble(boot.Config{
		Options: o, Logs: h.logs, Stdout: h.stdout, Stderr: h.stderr,
		Host: outer, OwnsProcess: true, Capture: gohost.Capture, Delegate: delegate,
	})
	if err != nil {
		return errors.Join(err, h.logs.Close())
	}
	h.vm.Bridge.Provide(jlink.New(&h.vm.VM))
	h.vm.Redefiner.Swept.Listen(new(goCollector).collectIfWorthIt)
	err = errors.Join(h.vm.Bridge.Libraries().Publish(), h.vm.StartReporting())
	h.noteHandlers()
	return err
}

// boot makes t the main thread of a VM that is ready for a program.
func (h *host) boot(t *thread.Thread) error {
	if err := h.vm.Boot(t); errors.Is(err, boot.ErrReported) {
		return err
	} else if err != nil {
		return boot.InitError(h.vm.GoError(t, err))
	}
	return h.vm.StartTools(t)
}

// shutDown waits for the last non-daemon thread, and then has t, which is new, run the shutdown hooks.
func (h *host) shutDown(t *thread.Thread) {
	h.vm.Actors.AwaitLastThread(t)
	// With no heap left the hooks cannot run, and the exit status stays as it is.
	if h.vm.CreateThreadObject(t, "DestroyJavaVM", 0, false) == nil {
		_, _ = h.vm.Classes.CallStatic(t, "java/lang/Shutdown", "shutdown", "()V")
	}
}

// finish waits for the VM to end, and completes its files.
func (h *host) finish() (status int, err error) {
	h.watchHandlers()
	<-h.vm.Done()
	h.vm.Profiler.Finish()
	status, failure := h.vm.Outcome()
	return status, errors.Join(failure, h.vm.CloseCache(), h.logs.Close())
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

func (h *host) OwnsGoHeap() bool { return true }

func (h *host) Attach() (*thread.Thread, error) { return h.vm.NewThread(h.vm.Options.StackSize) }

func (h *host) Abort(status int) {
	h.vm.Profiler.Finish()
	h.vm.Tools.RemoveFiles()
	proc.Exit(status) // C's exit handlers need a stopped world, and this thread cannot stop it
}

func (h *host) Ending() <-chan struct{} { return h.vm.Done() }

// A stopped thread waits for the process to end.

func (*host) StopThread()    { select {} }
func (*host) StopThreadInC() { select {} }

func (*host) PrepareStreams(*thread.Thread) error { return nil }
func (*host) ReserveThread(int64) bool            { return true }
func (*host) UnreserveThread()                    {}
func (*host) Unregister(*thread.Thread)           {}
func (*host) Ended(error)                         {}
