// Package fakevm gives tests a class registry with a real heap and one thread, in a VM that is never
// booted. It reads Object, Class and a few others from the JDK's image, and runs none of their code.
package fakevm

import (
	"errors"
	"testing"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// VM is a registry, and the thread that uses it.
type VM struct {
	*classloader.Registry
	Thread *thread.Thread
	tb     testing.TB
}

// New returns a VM with the given flags, which is closed when the test ends.
func New(tb testing.TB, flags ...string) *VM {
	tb.Helper()
	vm, o := &VM{tb: tb}, options.Default()
	o.JavaHome = jdktest.Home(tb).Dir
	vm.Check(errors.Join(o.Apply(append(flags, "-Xmx32m")...), o.Finish()))
	space, err := model.NewSpace(gc.Reserve(o), 0)
	vm.Check(err)
	threads := thread.NewGroup(space, singleThread{})
	heap, err := gc.New(threads, o, nil)
	vm.Check(err)
	vm.Registry, err = classloader.New(classloader.Config{Space: space, Heap: heap, Claims: singleThread{}, Options: o})
	vm.Check(err)
	vm.Java = loaderStubs{vm: vm}
	vm.Thread, err = threads.NewThread(0)
	vm.Check(err)
	tb.Cleanup(func() { vm.Check(errors.Join(vm.Thread.Free(), vm.Close(), heap.Close(), space.Close())) })
	vm.Thread.Context.Halt.Store(0)
	vm.Thread.AcquireAccess()
	vm.Check(vm.Bootstrap(vm.Thread))
	return vm
}

// Check ends the test if there is an error.
func (vm *VM) Check(err error) {
	vm.tb.Helper()
	if err != nil {
		vm.tb.Fatal(err)
	}
}

// NewLoader returns a class loader that delegates to the boot loader.
func (vm *VM) NewLoader(name string) *model.Loader {
	object, err := vm.Heap.New(vm.Thread, vm.Space.Known.ClassLoader)
	vm.Check(err)
	loader, err := vm.LoaderOf(vm.Thread.Hold(object).Get())
	vm.Check(err)
	loader.Name = name
	return loader
}

// TryLink defines the class that ClassFile builds, and links it.
func (vm *VM) TryLink(loader *model.Loader, header string, members ...string) (*model.Class, error) {
	c, err := vm.Define(vm.Thread, classloader.Definition{Loader: loader, Bytes: ClassFile(header, members...)})
	if err != nil {
		return nil, err
	}
	return c, vm.Link(vm.Thread, c)
}

// Class is TryLink in the boot loader, for a class that must link.
func (vm *VM) Class(header string, members ...string) *model.Class {
	vm.tb.Helper()
	c, err := vm.TryLink(vm.Boot, header, members...)
	vm.Check(err)
	return c
}

// singleThread is the supervisor and the loader actor of a thread that never has to wait.
type singleThread struct{ thread.Supervisor }

func (singleThread) RequestExclusive(t *thread.Thread)                { t.Grant() }
func (singleThread) ReleaseExclusive(*thread.Thread)                  {}
func (singleThread) Claim(*thread.Thread, *model.Loader, string) bool { return true }
func (singleThread) Release(*model.Loader, string)                    {}

// loaderStubs stands in for the two methods of ClassLoader that the registry calls.
type loaderStubs struct {
	classloader.Java
	vm *VM
}

// Call is addClass.
func (loaderStubs) Call(*thread.Thread, *model.Method, ...model.Value) (model.Value, error) {
	return 0, nil
}

// CallVirtual is loadClass.
func (s loaderStubs) CallVirtual(t *thread.Thread, _ *model.Method, args ...model.Value) (model.Value, error) {
	c, err := s.vm.Find(t, s.vm.Boot, model.Slashed(s.vm.Heap.Text(args[1].Ref())))
	if c == nil {
		return 0, err
	}
	return c.Mirror().Value(), nil
}
