package machine

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"sync"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/hotreload"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/nativebridge"
	"github.com/troupe-vm/troupe/nativebridge/diagnose"
	"github.com/troupe-vm/troupe/nativebridge/ffm"
	"github.com/troupe-vm/troupe/nativebridge/jni"
	"github.com/troupe-vm/troupe/nativebridge/jvm"
	"github.com/troupe-vm/troupe/nativebridge/jvmti"
	"github.com/troupe-vm/troupe/nativebridge/management"
	"github.com/troupe-vm/troupe/probe/crash"
	"github.com/troupe-vm/troupe/probe/profiler"
	"github.com/troupe-vm/troupe/thread"
)

// machine is one virtual machine, with its parts wired together.
type machine struct {
	nativebridge.VM
	post      *post
	builtIn   *jvm.Natives
	beans     *management.Beans
	bridge    *jni.Bridge
	linker    *ffm.Linker
	agents    *jvmti.Agents
	tools     *diagnose.Tools
	compiler  *jit.Compiler       // nil to only interpret
	reloader  *hotreload.Reloader // nil unless it is asked for
	profiler  *profiler.Profiler  // likewise
	crashes   *crash.Reporter
	embedded  *Embedded // nil if the VM owns the process
	replaced  nativebridge.Natives
	mainGroup model.Root
	sharing   sharing

	end     sync.Once
	ended   chan struct{}
	status  int
	failure error
}

// assemble makes the parts of a VM. It runs no Java code.
func assemble(o *options.Options, logs options.Sinks, stdout, stderr io.Writer) (_ *machine, err error) {
	vm := &machine{ended: make(chan struct{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, vm.disassemble())
		}
	}()
	vm.Options, vm.Life, vm.Stdout, vm.Stderr = o, vm, stdout, stderr
	vm.beans = management.New(&vm.VM)
	vm.Management = vm.beans.Interface
	if err = gate.CheckRuntime(); err != nil {
		return nil, err
	}
	if err = crash.Catch(); err != nil { // before the compiler puts its handlers ahead
		return nil, err
	}
	if vm.Space, err = model.NewSpace(gc.Reserve(o), o.MaxMetaspace); err != nil {
		return nil, err
	}
	vm.openCache()
	vm.post = start(logs.Actors, vm.fail)
	vm.Threads = thread.NewGroup(vm.Space, vm.post)
	vm.Threads.Spinning = o.Spinning
	if vm.Heap, err = gc.New(vm.Threads, o, logs.GC); err != nil {
		return nil, err
	}
	vm.Classes, err = classloader.New(classloader.Config{
		Space: vm.Space, Heap: vm.Heap, Claims: vm.post, Options: o, Cache: vm.sharing.cache, LoadLog: logs.ClassLoad, InitLog: logs.ClassInit,
	})
	if err != nil {
		return nil, err
	}
	vm.startRestoring()
	vm.Engine = &interp.Engine{Space: vm.Space, Heap: vm.Heap, Classes: vm.Classes, Options: o, Trace: logs.Bytecode, Bind: vm.bind}
	vm.Classes.Java = vm.Engine
	vm.Space.OnUnload(vm.Engine.Forget)
	vm.Redefiner = redefine.New(vm.Classes, vm.Engine)
	if o.ExitOnOutOfMemory {
		vm.Engine.OutOfMemory = vm.exitForMemory
	}
	if !o.JIT.Disabled {
		if err = vm.assembleCompiler(); err != nil {
			return nil, err
		}
	}
	if err = vm.assembleNatives(); err != nil {
		return nil, err
	}
	vm.connectTools(logs)
	return vm, nil
}

func (vm *machine) assembleCompiler() error {
	o := vm.Options
	compiler, err := jit.New(vm.Space, o.JIT, vm.Stderr)
	if err != nil {
		return err
	}
	compiler.UseResolver(vm.Engine)
	compiler.UseHeap(vm.Heap)
	vm.Engine.Compiler, vm.Redefiner.Compiler, vm.compiler = compiler, compiler, compiler
	if o.JITServer.Used || o.JITServer.Required {
		if err := compiler.UseServer(o.JITServer, func(cause error) { vm.conclude(1, cause) }); err != nil {
			return err
		}
	} else if vm.sharing.cache != nil && !o.SharedCache.NoCode {
		compiler.UseCache(vm.sharing.cache, o.Program())
	}
	vm.startCompiler(compiler)
	return nil
}

func (vm *machine) assembleNatives() (err error) {
	if vm.bridge, err = jni.New(&vm.VM); err != nil {
		return err
	}
	vm.agents = jvmti.New(jvmti.Config{
		VM: &vm.VM, JNI: vm.bridge, Compiler: vm.compiler, StartThread: vm.startThread,
		CPUTime: vm.beans.CPUTime, Stopwatch: vm.beans.Stopwatch,
		Errand: vm.runOnPthread,
	})
	vm.builtIn, vm.replaced = jvm.New(&vm.VM), vm.bridge.Natives()
	vm.linker = ffm.New(&vm.VM, vm.bridge)
	vm.Engine.Downcall = vm.linker.Downcall
	maps.Copy(vm.replaced, vm.linker.Natives())
	return nil
}

// disassemble frees the parts that have been made, last first. No thread may use them any more.
func (vm *machine) disassemble() error {
	return errors.Join(
		vm.closeCache(), // first, as a snapshot may be on its way into the heap
		closePart(vm.tools), closePart(vm.crashes),
		closePart(vm.linker), closePart(vm.bridge), closePart(vm.agents), closePart(vm.compiler), closePart(vm.beans),
		closePart(vm.Heap), closePart(vm.Classes), closePart(vm.Space),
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

func (vm *machine) bind(t *thread.Thread, m *model.Method) (thread.Native, error) {
	if vm.embedded != nil {
		if native, err := vm.embedded.bind(t, m); native != nil || err != nil {
			return native, err
		}
		native, err := vm.bindInVM(t, m)
		return native, vm.embedded.config.ExplainUnbound(err)
	}
	return vm.bindInVM(t, m)
}

// bindInVM finds the implementation that a native method has under the launcher.
func (vm *machine) bindInVM(t *thread.Thread, m *model.Method) (thread.Native, error) {
	named := cmp.Or(vm.bridge.Wrapper(m), m)
	if native := vm.builtIn.Find(named); native != nil {
		return native, nil
	}
	if native := vm.tools.Find(named); native != nil {
		return native, nil
	}
	if native := vm.beans.Find(named); native != nil {
		return native, nil
	}
	if native := vm.replaced.Find(named); native != nil && m.Class.Loader.IsBoot() {
		return native, nil
	}
	return vm.bridge.Bind(t, m)
}
