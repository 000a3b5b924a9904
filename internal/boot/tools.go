package boot

import (
	"time"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/diagnose"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/thread"
)

// connectTools wires the management beans and the diagnostics to the other parts.
func (m *machine) connectTools(logs options.Sinks) {
	var compiler management.Compiler
	if m.compiler != nil {
		compiler = m.compiler
	}
	m.beans.Connect(compiler, logs, m.startService)
	m.tools = diagnose.New(diagnose.Config{
		VM: &m.VM, Beans: m.beans, AttachAgent: m.bridge.AttachAgent, RequestAgentDump: m.bridge.RequestAgentDump, Compiler: compiler,
		Errand:             m.runOnPthread,
		CreateThreadObject: m.introduceService, Describe: m.describe, Actors: m.actors.Dump,
	})
	m.bridge.Provide(m.tools, m.beans)
}

// openToTools comes after boot.
func (m *machine) openToTools(t *thread.Thread) error {
	defer t.CloseScope(t.OpenScope())
	if err := m.admitTools(); err != nil {
		return err
	}
	return m.tools.Start(t)
}

// openBeforeAgents lets tools in early, since an agent can attach to its own VM, or hold the boot up for good.
func (m *machine) openBeforeAgents(*thread.Thread) error {
	if len(m.Options.Agents) == 0 {
		return nil
	}
	return m.admitTools()
}

// admitTools never takes a host's signal.
func (m *machine) admitTools() error {
	return m.tools.Open(m.embedded == nil)
}

// introduceService makes t a daemon of the system's group, where programs that count their threads do not look.
func (m *machine) introduceService(t *thread.Thread, name string) error {
	defer t.CloseScope(t.OpenScope())
	return m.CreateThreadObject(t, name, t.Hold(m.Get(m.mainGroup.Get(), "parent").Ref()), true)
}

// startService has a new daemon thread do work, as soon as there is memory for one.
func (m *machine) startService(name string, work func(*thread.Thread)) {
	const retryInterval = 100 * time.Millisecond
	go func() {
		for started := false; !started; {
			m.runOnPthread(func(t *thread.Thread) {
				if started = m.introduceService(t, name) == nil; started {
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
