package boot

import (
	"time"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/crash"
	"github.com/troupe-vm/troupe/internal/service/diagnose"
	"github.com/troupe-vm/troupe/internal/service/eventlog"
	"github.com/troupe-vm/troupe/internal/service/hotreload"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/internal/service/nativememory"
	"github.com/troupe-vm/troupe/internal/service/profiler"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// connectTools wires the management beans and the diagnostics to the other parts.
func (m *Machine) connectTools() {
	m.events = eventlog.Start(&m.VM, m.Actors, m.Compiler, m.threadName)
	var compiler management.Compiler
	if m.Compiler != nil {
		compiler = m.Compiler
	}
	m.Beans.Connect(compiler, m.startService)
	m.nativeMemory = nativememory.New(&m.VM, m.Compiler)
	m.Tools = diagnose.New(diagnose.Config{
		VM: &m.VM, Beans: m.Beans, AttachAgent: m.Bridge.AttachAgent, RequestAgentDump: m.Bridge.RequestAgentDump, Compiler: compiler,
		RunAsThread:        m.runOnPthread,
		CreateThreadObject: m.createServiceThread, Describe: m.GoError, Actors: m.Actors.Dump,
		Events: m.events, NativeMemory: m.nativeMemory, CompileQueue: m.Actors.CompileQueue,
	})
	m.Bridge.Provide(m.Tools, m.Beans)
}

// StartTools lets jcmd and its like attach, and runs the diagnostic commands that flags ask for. It comes after Boot.
// If the flags ask only for an archive, it ends the VM instead.
func (m *Machine) StartTools(t *thread.Thread) error {
	defer t.CloseScope(t.OpenScope())
	if err := m.completeBoot(t); err != nil {
		return err
	}
	if err := m.Tools.Open(m.ownsProcess); err != nil {
		return err
	}
	m.checkBlackholes(t)
	return m.Tools.Start(t)
}

// checkBlackholes warns of the methods that cannot be the blackholes that a compile command asks for.
// It looks at the classes that are loaded already, since those from a snapshot are never defined.
func (m *Machine) checkBlackholes(t *thread.Thread) {
	if m.Compiler == nil || !m.Options.JIT.Commands.Has(options.Blackhole) {
		return
	}
	check := func(c *model.Class) {
		for _, warning := range m.Compiler.BlackholeWarnings(c) {
			m.Options.PrintWarning(m.Stderr, warning)
		}
	}
	t.StopTheWorld(func() {
		for c := range m.Space.Classes.All() {
			if c.File() != nil {
				check(c)
			}
		}
		m.Classes.Defined.Listen(func(d classloader.DefinedClass) { check(d.Class) })
	})
}

// openBeforeAgents lets tools in early, since an agent can attach to its own VM, or never return.
func (m *Machine) openBeforeAgents(*thread.Thread) error {
	if len(m.Options.Agents) == 0 {
		return nil
	}
	return m.Tools.Open(m.ownsProcess)
}

// createServiceThread makes t a daemon of the system's group, where programs that count their threads do not look.
func (m *Machine) createServiceThread(t *thread.Thread, name string) error {
	defer t.CloseScope(t.OpenScope())
	return m.CreateThreadObject(t, name, t.Hold(m.Get(m.mainGroup.Get(), "parent").Ref()), true)
}

// startService has a new daemon thread do work, as soon as there is memory for one.
func (m *Machine) startService(name string, work func(*thread.Thread)) {
	const retryInterval = 100 * time.Millisecond
	go func() {
		for started := false; !started; {
			m.runOnPthread(func(t *thread.Thread) {
				if started = m.createServiceThread(t, name) == nil; started {
					work(t)
				}
				t.Catch()
			})
			select {
			case <-m.ended:
				return
			case <-time.After(retryInterval):
			}
		}
	}()
}

// StartReporting starts crash reports and profiles. It comes before the first thread.
func (m *Machine) StartReporting() (err error) {
	key, ownsProcess := m.Bridge.ThreadKey(), m.ownsProcess
	m.crashes = crash.Watch(crash.Config{
		Options: m.Options, Threads: m.Threads, Key: key, OwnsProcess: ownsProcess,
		Version: "Troupe " + vm.Version, ThreadName: m.threadName, RemoveFiles: m.Tools.RemoveFiles,
		RecentEvents: func() string { return m.events.Recent("", 0) },
	})
	m.Profiler, err = profiler.Start(profiler.Config{
		Options: m.Options, Space: m.Space, Heap: m.Heap, Key: key, OwnsProcess: ownsProcess, Stderr: m.Stderr,
		WithAccess: func(work func()) { m.runOnCaller(thread.MinStackSize, func(*thread.Thread) { work() }) },
	})
	return err
}

// watchClassPath starts -XX:+HotReload, which is a Java thread only while it has a build to load.
func (m *Machine) watchClassPath(*thread.Thread) (err error) {
	if !m.Options.HotReload {
		return nil
	}
	classPath, _ := m.Options.Property("java.class.path")
	run := func(work func(*thread.Thread)) {
		m.RunAttached("Hot Reload", func(t *thread.Thread) error {
			work(t)
			return nil
		})
	}
	m.reloader, err = hotreload.Start(hotreload.Config{ClassPath: classPath, Log: m.Stderr, Replace: m.Bridge.Redefine, Run: run})
	return err
}

// StopReloading ends -XX:+HotReload.
func (m *Machine) StopReloading() {
	_ = closePart(m.reloader) // it only watches files, so nothing can be lost
}
