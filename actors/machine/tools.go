package machine

import (
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/nativebridge/diagnose"
	"github.com/troupe-vm/troupe/nativebridge/management"
	"github.com/troupe-vm/troupe/thread"
)

// connectTools wires the management beans and the diagnostics to the other parts.
func (vm *machine) connectTools(logs options.Sinks) {
	var compiler management.Compiler
	if vm.compiler != nil {
		compiler = vm.compiler
	}
	vm.beans.Connect(compiler, logs, vm.startService)
	vm.tools = diagnose.New(diagnose.Config{
		VM: &vm.VM, Beans: vm.beans, Agents: vm.agents, Compiler: compiler,
		Errand:    vm.runOnPthread,
		Introduce: vm.introduceService, Describe: vm.describe, Actors: vm.post.describe,
	})
	then := vm.Engine.OutOfMemory
	vm.Engine.OutOfMemory = func(t *thread.Thread, cause *model.Throw) {
		if vm.tools.OutOfMemory(t, cause); then != nil {
			then(t, cause)
		}
	}
}

// openToTools comes after boot.
func (vm *machine) openToTools(t *thread.Thread) error {
	defer t.Leave(t.Scope())
	if err := vm.admitTools(); err != nil {
		return err
	}
	return vm.tools.Start(t)
}

// openBeforeAgents lets tools in early, since an agent can attach to its own VM, or hold the boot up for good.
func (vm *machine) openBeforeAgents(*thread.Thread) error {
	if len(vm.Options.Agents) == 0 {
		return nil
	}
	return vm.admitTools()
}

// admitTools never takes a host's signal.
func (vm *machine) admitTools() error {
	return vm.tools.Open(vm.embedded == nil)
}

// introduceService makes t a daemon of the system's group, where programs that count their threads do not look.
func (vm *machine) introduceService(t *thread.Thread, name string) error {
	defer t.Leave(t.Scope())
	return vm.Introduce(t, name, t.Hold(vm.Get(vm.mainGroup.Get(), "parent").Ref()), true)
}

// startService has a new daemon thread do work, as soon as there is memory for one.
func (vm *machine) startService(name string, work func(*thread.Thread)) {
	const retryInterval = 100 * time.Millisecond
	go func() {
		for started := false; !started; {
			vm.runOnPthread(func(t *thread.Thread) {
				if started = vm.introduceService(t, name) == nil; started {
					work(t)
				}
				t.Catch()
			})
			select {
			case <-vm.ended:
				return
			case <-time.After(retryInterval):
			}
		}
	}()
}
