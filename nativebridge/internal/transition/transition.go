// Package transition is the generated code that JNI and foreign calls share: the
// sequences that take a thread from Java to C and from C to Java, without Go.
//
// All of it runs on the OS thread's own stack, aligned for a C call, with the
// registers of package abi for the space and the context. Whatever is rare, such
// as a halt or a method that needs the interpreter, calls Go through the gate.
//
// A thread in C has Context.FP and PC at the frame that made the call, so its stack
// can be walked, and Native.JavaSP where a call back into Java may put its frames.
package transition

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/codecache"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

const cacheSize = 64 << 20

// Stubs holds the crossing code of one VM.
type Stubs struct {
	Cache *codecache.Cache
	// Kept makes Close leave the cache mapped, because C may still have pointers into it.
	Kept bool

	vm       *vm.VM
	services *gate.Table
}

// The services that the shared sequences ask of Go.
const (
	acquireService = iota
	releaseService
	overflowService
	serviceCount
)

// Open returns a VM's stubs, of which there are none yet.
func Open(vm *vm.VM) (s *Stubs, err error) {
	s = &Stubs{vm: vm}
	if s.Cache, err = codecache.New(cacheSize); err != nil {
		return nil, err
	}
	if s.services, err = gate.NewTable(serviceCount, s.serve, vm.Life.Fail); err != nil {
		return nil, errors.Join(err, s.Cache.Close())
	}
	return s, nil
}

// Close frees all the code. No thread may be in it, or return to it later.
func (s *Stubs) Close() error {
	if s.Kept {
		return s.services.Close()
	}
	return errors.Join(s.services.Close(), s.Cache.Close())
}

// Thread returns the thread that has called Go with Writer.CallGo.
func (s *Stubs) Thread(f *gate.Frame) *thread.Thread {
	return s.vm.Threads.ByID(mem.At[layout.Context](mem.Addr(f.Arg(0))).Actor)
}

func (s *Stubs) serve(service int, f *gate.Frame) {
	switch t := s.Thread(f); service {
	case acquireService:
		t.AcquireAccess()
	case releaseService:
		t.ReleaseAccess()
	case overflowService:
		defer t.CloseScope(t.OpenScope())
		s.vm.Engine.Raise(t, model.StackOverflowError.New())
	}
}

// CanCallJava reports whether the VM has compiled code for Writer.CallJava to call,
// and no observer that would miss the call.
func (s *Stubs) CanCallJava() bool {
	return s.vm.Engine.Compiler != nil && s.vm.Observer == nil && !s.vm.Space.Debugged
}

// Resume finishes, in the interpreter, the call that Writer.CallJava has begun.
// It returns the result as a slot holds it. Any error is pending.
func (s *Stubs) Resume(t *thread.Thread, f *gate.Frame) (uint64, error) {
	result, err := s.vm.Engine.Resume(t)
	t.Context.FP, t.Context.PC = f.Arg(2), f.Arg(3)
	return result, err
}
