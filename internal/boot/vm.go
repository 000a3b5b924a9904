// Package boot assembles a VM from its parts, boots it, and starts and ends its threads.
package boot

import (
	"errors"
	"io"
	"sync"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/service/crash"
	"github.com/troupe-vm/troupe/internal/service/diagnose"
	"github.com/troupe-vm/troupe/internal/service/hotreload"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/service/profiler"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge"
	"github.com/troupe-vm/troupe/thread"
)

// machine is one virtual machine, with its parts wired together.
type machine struct {
	vm.VM
	actors    *supervisor.System
	beans     *management.Beans
	bridge    *nativebridge.Bridge
	tools     *diagnose.Tools
	compiler  *jit.Compiler       // nil to only interpret
	reloader  *hotreload.Reloader // nil unless it is asked for
	profiler  *profiler.Profiler  // likewise
	crashes   *crash.Reporter
	embedded  *Embedded // nil if the VM owns the process
	mainGroup model.Root
	sharing   sharing

	end     sync.Once
	ended   chan struct{}
	status  int
	failure error
}

// assemble makes the parts of a VM. It runs no Java code.
func assemble(o *options.Options, logs options.Sinks, stdout, stderr io.Writer) (_ *machine, err error) {
	m := &machine{ended: make(chan struct{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, m.disassemble())
		}
	}()
	m.Options, m.Life, m.Stdout, m.Stderr = o, m, stdout, stderr
	m.beans = management.New(&m.VM)
	m.Management = m.beans.Interface
	if err = gate.CheckRuntime(); err != nil {
		return nil, err
	}
	if err = crash.Catch(); err != nil { // before the compiler puts its handlers ahead
		return nil, err
	}
	if m.Space, err = model.NewSpace(gc.Reserve(o), o.MaxMetaspace); err != nil {
		return nil, err
	}
	m.openCache()
	m.actors = supervisor.Start(logs.Actors, m.fail)
	m.Threads = thread.NewGroup(m.Space, m.actors)
	m.Threads.Spinning = o.Spinning
	if m.Heap, err = gc.New(m.Threads, o, logs.GC); err != nil {
		return nil, err
	}
	m.Classes, err = classloader.New(classloader.Config{
		Space: m.Space, Heap: m.Heap, Claims: m.actors, Options: o, Cache: m.sharing.cache, LoadLog: logs.ClassLoad, InitLog: logs.ClassInit,
	})
	if err != nil {
		return nil, err
	}
	m.startRestoring()
	m.Engine = &interp.Engine{Space: m.Space, Heap: m.Heap, Classes: m.Classes, Options: o, Trace: logs.Bytecode, Bind: m.bind}
	m.Classes.Java = m.Engine
	m.Space.Unloading.Listen(m.Engine.Forget)
	m.Redefiner = redefine.New(m.Classes, m.Engine)
	if o.ExitOnOutOfMemory {
		m.Engine.OutOfMemory.Listen(func(e interp.Exhaustion) { m.exitForMemory(e.Thread, e.Cause) })
	}
	if !o.JIT.Disabled {
		if err = m.assembleCompiler(); err != nil {
			return nil, err
		}
	}
	m.bridge, err = nativebridge.New(nativebridge.Config{VM: &m.VM, Compiler: m.compiler, RunAsThread: m.runOnPthread, StartThread: m.startThread})
	if err != nil {
		return nil, err
	}
	m.connectTools(logs)
	return m, nil
}

func (m *machine) assembleCompiler() error {
	o := m.Options
	compiler, err := jit.New(m.Space, o.JIT, m.Stderr)
	if err != nil {
		return err
	}
	compiler.UseResolver(m.Engine)
	compiler.UseHeap(m.Heap)
	m.Engine.Compiler, m.Redefiner.Compiler, m.compiler = compiler, compiler, compiler
	if o.JITServer.Used || o.JITServer.Required {
		if err := compiler.UseServer(o.JITServer, func(cause error) { m.conclude(1, cause) }); err != nil {
			return err
		}
	} else if m.sharing.cache != nil && !o.SharedCache.NoCode {
		compiler.UseCache(m.sharing.cache, o.Program())
	}
	m.actors.StartCompiler(compiler, m.Threads, func(work func(*thread.Thread)) { m.runOnCaller(0, work) })
	return nil
}

// disassemble frees the parts that have been made, last first. No thread may use them any more.
func (m *machine) disassemble() error {
	return errors.Join(
		m.closeCache(), // first, as a snapshot may be on its way into the heap
		closePart(m.tools), closePart(m.crashes),
		closePart(m.bridge), closePart(m.compiler), closePart(m.beans),
		closePart(m.Heap), closePart(m.Classes), closePart(m.Space),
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

func (m *machine) bind(t *thread.Thread, method *model.Method) (thread.Native, error) {
	if m.embedded != nil {
		if native, err := m.embedded.bind(t, method); native != nil || err != nil {
			return native, err
		}
		native, err := m.bridge.Bind(t, method)
		return native, m.embedded.config.ExplainUnbound(err)
	}
	return m.bridge.Bind(t, method)
}
