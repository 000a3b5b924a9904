package actors

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge"
	"github.com/troupe-vm/troupe/nativebridge/ffm"
	"github.com/troupe-vm/troupe/nativebridge/jni"
	"github.com/troupe-vm/troupe/nativebridge/jvm"
	"github.com/troupe-vm/troupe/nativebridge/management"
	"github.com/troupe-vm/troupe/thread"
)

// machine is one virtual machine, with its parts wired together.
type machine struct {
	nativebridge.VM
	post      *post
	builtIn   *jvm.Natives
	beans     *management.Beans
	bridge    *jni.Bridge
	replaced  nativebridge.Natives
	signals   signals
	mainGroup model.Root

	end     sync.Once
	ended   chan struct{}
	status  int
	failure error
}

// assemble makes the parts of a VM. It runs no Java code.
func assemble(o *options.Options, logs options.Sinks, stdout, stderr io.Writer) (vm *machine, err error) {
	vm = &machine{ended: make(chan struct{})}
	vm.Options, vm.Life, vm.Stdout, vm.Stderr = o, vm, stdout, stderr
	vm.beans = management.New(&vm.VM)
	vm.Management = vm.beans.Interface
	if vm.Space, err = model.NewSpace(gc.Reserve(o), o.MaxMetaspace); err != nil {
		return nil, err
	}
	vm.post = start(logs.Actors, vm.Fail)
	vm.Threads = thread.NewGroup(vm.Space, vm.post)
	if vm.Heap, err = gc.New(vm.Threads, o, logs.GC); err != nil {
		return nil, err
	}
	vm.Classes, err = classloader.New(classloader.Config{
		Space: vm.Space, Heap: vm.Heap, Claims: vm.post, Options: o, LoadLog: logs.ClassLoad, InitLog: logs.ClassInit,
	})
	if err != nil {
		return nil, err
	}
	vm.Engine = &interp.Engine{Space: vm.Space, Heap: vm.Heap, Classes: vm.Classes, Options: o, Trace: logs.Bytecode, Bind: vm.bind}
	vm.Classes.Java = vm.Engine
	if o.ExitOnOutOfMemory {
		vm.Engine.OutOfMemory = vm.exitForMemory
	}
	if !o.JIT.Disabled {
		compiler, err := jit.New(vm.Space, o.JIT, stderr)
		if err != nil {
			return nil, err
		}
		compiler.UseResolver(vm.Engine)
		vm.Engine.Compiler = compiler
	}
	if vm.bridge, err = jni.New(&vm.VM); err != nil {
		return nil, err
	}
	vm.builtIn, vm.replaced = jvm.New(&vm.VM), vm.bridge.Natives()
	linker := ffm.New(&vm.VM, vm.bridge)
	vm.Engine.Downcall = linker.Downcall
	maps.Copy(vm.replaced, linker.Natives())
	return vm, nil
}

func (vm *machine) bind(t *thread.Thread, m *model.Method) (thread.Native, error) {
	if native := vm.builtIn.Find(m); native != nil {
		return native, nil
	}
	if native := vm.beans.Find(m); native != nil {
		return native, nil
	}
	if native := vm.replaced.Find(m); native != nil && m.Class.Loader.IsBoot() {
		return native, nil
	}
	return vm.bridge.Bind(t, m)
}

func (vm *machine) exitForMemory(t *thread.Thread, cause *model.Throw) {
	const status = 3 // HotSpot's
	_, _ = fmt.Fprintln(vm.Stdout, "Terminating due to", cause)
	vm.Halt(t, status)
}

// finish records how the VM ended, unless it already has, and stops the caller for good.
func (vm *machine) finish(status int, failure error) {
	vm.end.Do(func() {
		vm.status, vm.failure = status, failure
		close(vm.ended)
	})
	select {}
}

// Halt stops the world and never resumes it.
func (vm *machine) Halt(t *thread.Thread, status int) {
	vm.bridge.PrepareHalt(t)
	t.Exclusively(func() { vm.finish(status, nil) })
}

// Fail ends the VM without waiting for its threads, whose state is in doubt.
func (vm *machine) Fail(reason any, stack []byte) {
	if early, ok := reason.(interp.BootError); ok {
		vm.finish(1, bootFailure(early))
	}
	vm.finish(1, fmt.Errorf("internal error in the VM: %v\n\n%s", reason, stack))
}

func bootFailure(cause error) error {
	return errors.Join(errors.New("the VM could not be initialized"), cause)
}
