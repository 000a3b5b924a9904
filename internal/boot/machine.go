// Package boot assembles a VM from its parts, boots the class library, and starts and ends threads.
//
// What depends on who owns the process is left to a [Host]. There are two: package launcher, which is
// the java command, and package embed/gohost, for a VM in a Go program. Each takes these steps:
//
//	m, err := boot.Assemble(config)   makes the parts, and runs no Java code
//	m.StartReporting()                crash reports and profiles
//	m.Boot(t)                         on the first thread: System.initPhase1 to initPhase3
//	m.StartTools(t)                   jcmd and its like can now attach
//	<-m.Done()                        after End, Exit, Halt or Fail
//	m.Free()                          only if the process outlives the VM
package boot

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/jdk/contract"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/service/crash"
	"github.com/troupe-vm/troupe/internal/service/diagnose"
	"github.com/troupe-vm/troupe/internal/service/eventlog"
	"github.com/troupe-vm/troupe/internal/service/hotreload"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/service/nativememory"
	"github.com/troupe-vm/troupe/internal/service/profiler"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge"
	"github.com/troupe-vm/troupe/thread"
)

// Machine is one virtual machine, with its parts wired together.
type Machine struct {
	vm.VM
	Actors       *supervisor.System
	Beans        *management.Beans
	Bridge       *nativebridge.Bridge
	Tools        *diagnose.Tools
	Compiler     *jit.Compiler       // nil to only interpret
	reloader     *hotreload.Reloader // nil without -XX:+HotReload
	Profiler     *profiler.Profiler  // nil without -Xprof
	events       *eventlog.Recorder
	nativeMemory *nativememory.Tracker
	crashes      *crash.Reporter
	host         Host
	ownsProcess  bool
	mainGroup    model.Root
	sharing      sharing

	exhausted, faulted sync.Once // the first OutOfMemoryError and the first panic

	end     sync.Once
	halted  atomic.Bool // the world has stopped for good
	ended   chan struct{}
	status  int
	failure error
}

// Config is what a Machine is made from.
type Config struct {
	Options        *options.Options
	Logs           *logging.Log
	Stdout, Stderr io.Writer
	Host           Host
	// OwnsProcess lets crash reports, profiles and the attach listener take the process's signals and timers.
	OwnsProcess bool
	// Capture makes a snapshot that is missing from the shared cache.
	Capture Capture
	// Delegate, if not nil, has another process do that in the background. Otherwise a goroutine does.
	Delegate Delegate
}

// Assemble makes the parts of a VM. It runs no Java code, and does not call the Host.
func Assemble(config Config) (_ *Machine, err error) {
	o := config.Options
	m := &Machine{host: config.Host, ownsProcess: config.OwnsProcess, ended: make(chan struct{})}
	m.sharing.capture, m.sharing.delegate = config.Capture, config.Delegate
	defer func() {
		if err != nil {
			err = errors.Join(err, m.Free())
		}
	}()
	m.Options, m.Life, m.Stdout, m.Stderr = o, m, config.Stdout, config.Stderr
	m.Log = config.Logs
	if o.Crash.VMOutput == options.Stderr {
		m.Stdout = m.Stderr
	}
	m.Beans = management.New(&m.VM, m.host.OwnsGoHeap())
	m.Management = m.Beans.Interface
	if err = gate.CheckRuntime(); err != nil {
		return nil, err
	}
	if err = crash.Catch(); err != nil { // first, so that the compiler's fault handlers run before this one
		return nil, err
	}
	if m.Space, err = model.NewSpace(gc.Reserve(o), o.MaxMetaspace); err != nil {
		return nil, err
	}
	m.Space.KeepsVariables = o.JIT.Disabled
	if err = m.openCache(); err != nil {
		return nil, err
	}
	m.Actors = supervisor.Start(m.Log, m.EndWithFault)
	m.Threads = thread.NewGroup(m.Space, m.Actors)
	m.Threads.Spinning, m.Threads.PreTouchStacks = o.Spinning, o.PreTouchStacks
	if o.TimerSlack >= 0 {
		m.Threads.Running.Listen(m.setTimerSlack)
	}
	if m.Heap, err = gc.New(m.Threads, o, m.Log); err != nil {
		return nil, err
	}
	m.Heap.StartWorker = func(work func(*thread.Thread)) { go m.runOnPthread(work) } // a pause calls agents
	if report := o.FlagReport(m.Beans.Flags); report != "" {
		fmt.Fprint(m.Stdout, report)
	}
	m.Classes, err = classloader.New(classloader.Config{
		Space: m.Space, Heap: m.Heap, Claims: m.Actors, Options: o, Cache: m.sharing.cache, Log: m.Log,
	})
	if err != nil {
		return nil, err
	}
	m.Engine = &interp.Engine{Space: m.Space, Heap: m.Heap, Classes: m.Classes, Options: o, Log: m.Log, Bind: m.bindNative}
	m.Classes.Java = m.Engine
	m.Space.Unloading.Listen(m.Engine.Forget)
	m.Redefiner = redefine.New(m.Classes, m.Engine)
	m.Engine.OutOfMemory.Listen(m.outOfMemory)
	if !o.JIT.Disabled {
		if err = m.assembleCompiler(); err != nil {
			return nil, err
		}
	}
	m.Bridge, err = nativebridge.New(nativebridge.Config{VM: &m.VM, Compiler: m.Compiler, RunAsThread: m.runOnPthread, StartThread: m.startThread})
	if err != nil {
		return nil, err
	}
	m.connectTools()
	return m, nil
}

func (m *Machine) assembleCompiler() error {
	o := m.Options
	compiler, err := jit.New(m.Space, o.JIT, m.Stderr)
	if err != nil {
		return err
	}
	compiler.UseResolver(m.Engine)
	compiler.UseHeap(m.Heap)
	m.Engine.Compiler, m.Redefiner.Compiler, m.Compiler = compiler, compiler, compiler
	if o.JITServer.Used || o.JITServer.Required {
		if err := compiler.UseServer(o.JITServer, func(cause error) { m.End(1, cause) }); err != nil {
			return err
		}
	} else if m.sharing.cache != nil && !o.SharedCache.NoCode {
		compiler.UseCache(m.sharing.cache)
	}
	m.Actors.StartCompiler(compiler, compiler.MostWorkers(o.CompilerWorkers()), m.Threads, func(work func(*thread.Thread)) { m.runOnCaller(0, work) })
	return nil
}

// Free frees the parts that have been made, last first. No thread may use them any more.
func (m *Machine) Free() error {
	return errors.Join(
		m.CloseCache(), // first, since it may still read the classes
		closePart(m.Tools), closePart(m.crashes),
		closePart(m.Bridge), closePart(m.Compiler), closePart(m.Beans),
		closePart(m.Heap), closePart(m.Classes), closePart(m.Space),
		m.Options.Unmount(),
	)
}

func closePart[T any, P interface {
	*T
	io.Closer
}](part P) error {
	if part == nil {
		return nil
	}
	return part.Close()
}

// bindNative has the host find a native method's implementation, unless that was written for another signature.
func (m *Machine) bindNative(t *thread.Thread, method *model.Method) (thread.Native, error) {
	if method.Class().Loader().IsBoot() {
		if err := contract.Check(method.Class().Name(), method.Name(), method.Descriptor(), method.IsStatic()); err != nil {
			return nil, model.UnsatisfiedLinkError.With("%v", err)
		}
	}
	native, err := m.host.Bind(t, method)
	return m.nativeMemory.Track(method, native), err
}
