// Package transition is the generated code that JNI and foreign calls share: the
// sequences that take a thread from Java to C and from C to Java, without entering Go.
//
// A thread has two stacks. Java frames are on its Java stack, and C runs on the OS thread's own,
// as all this code does. C may block for any time, so it runs without VM access, and the collector
// may walk the thread's Java stack and move objects meanwhile. A transition has to make that safe.
//
// # From Java to C
//
// Take a compiled caller of
//
//	static native int count(String text, double limit);
//
// whose C function is jint Java_count(JNIEnv *, jclass, jstring, jdouble). The method's stub
// (jni/stub_amd64.go) does this:
//
//  1. It stores its Java frame in Context.FP and PC, so that the stack can be walked, and
//     switches to the OS thread's stack.
//  2. It opens a frame of local references (OpenLocalFrame), and stores the class and text in
//     two handles. C gets the addresses of the handles, which the collector keeps up to date.
//  3. It releases VM access (Release). From here on it must not read the heap.
//  4. It sets Native.JavaSP to the end of its frame: a call back into Java may use what lies below.
//  5. It loads RDI with the JNIEnv, RSI and RDX with the handles and XMM0 with limit, and calls
//     the function in C's floating-point mode (CallNative).
//  6. It takes access again (Acquire), which waits if the world is stopped.
//  7. It closes the frame of references, and returns the result as a slot holds it (ToSlot). If
//     C has left an exception pending, it has the interpreter throw that instead.
//
// Releasing and taking access are each a store to Context.Access and a test of Context.Halt. A
// processor may reorder those two, but they need no fence, because a thread that halts others
// sets their Halt, makes every thread of the process pass a memory barrier, and only then reads their
// Access. So either it sees that a thread has access and waits for it, or that thread sees Halt.
//
// # From C to Java
//
// If the function calls CallIntMethod, or an upcall stub, the same steps run in reverse.
// TryEnterJava takes access and finds room for the callee's frame below JavaSP. CallJava pushes a
// layout.CallIn, which links the new frames to those of step 1, so that a walk skips C:
//
//	Java stack                     OS thread's stack
//	the caller's frame
//	count's frame  <------+        the stub of count
//	CallIn  --------------+        Java_count
//	the callee's frame             CallIntMethod
//
// ReturnToC then restores JavaSP and releases access.
//
// # What is left to Go
//
// Whatever is rare calls Go through the gate: a halt, a stack overflow, a method that needs the
// interpreter. JNI calls and upcalls also have a form written in Go, which handles every
// case. The generated code checks for unusual states first, and falls back on that form.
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
