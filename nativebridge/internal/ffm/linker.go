// Package ffm is the VM's side of java.lang.foreign: the stubs through which Java
// calls a C function, and the C function pointers that lead to a method handle.
//
// The JDK classifies arguments and says which register or stack word each goes to.
// The VM only moves them. Code is generated for each such list of moves.
package ffm

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/nativebridge/internal/jni"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
	"github.com/troupe-vm/troupe/thread"
)

// Linker makes the foreign stubs of one VM.
type Linker struct {
	vm     *vm.VM
	bridge *jni.Bridge

	// The first stub sets these.
	open     func() error
	stubs    *transition.Stubs
	services *gate.Table
	fromGo   mem.Addr // calls a downcall stub for the interpreter
	upcalls  upcallPool
	deferred deferredCalls

	propagating atomic.Bool // the JDK's handler for escaping exceptions has been set aside

	mu        invariant.Mutex[invariant.Bindings] // never held across a safepoint
	used      bool
	downcalls map[mem.Addr]mem.Region
	routines  map[string]mem.Addr // of upcalls, by signature
	delivered map[*thread.Thread][]delivery
}

// The services that stubs ask of Go.
const (
	upcallService = iota
	resumeService
	deliveryService
	serviceCount
)

// New returns a Linker. It does nothing until a program makes a stub.
func New(vm *vm.VM, bridge *jni.Bridge) *Linker {
	l := &Linker{vm: vm, bridge: bridge}
	l.open = sync.OnceValue(l.generate)
	return l
}

func (l *Linker) generate() (err error) {
	signals.AdmitForeignCode()
	l.mu.Lock()
	l.used = true
	l.mu.Unlock()
	l.downcalls, l.routines, l.delivered = map[mem.Addr]mem.Region{}, map[string]mem.Addr{}, map[*thread.Thread][]delivery{}
	if l.stubs, err = l.bridge.Stubs(); err != nil {
		return err
	}
	if l.services, err = gate.NewTable(serviceCount, l.serve, l.recovered); err != nil {
		return err
	}
	if l.fromGo, err = l.installFromGo(); err != nil {
		return err
	}
	if err = l.deferred.open(); err != nil {
		return err
	}
	return l.upcalls.open(l.stubs)
}

// Close comes before the Bridge's. No thread may be in a stub. Upcall stubs stay, disarmed.
func (l *Linker) Close() (err error) {
	if l.Disarm() {
		l.stubs.Kept = true
	}
	if l.services != nil {
		err = l.services.Close()
	}
	return errors.Join(err, l.deferred.close(), l.upcalls.close())
}

func (l *Linker) serve(service int, f *gate.Frame) {
	switch service {
	case upcallService:
		l.upcall(mem.At[upcallFrame](mem.Addr(f.Arg(1))))
	case resumeService:
		t := l.stubs.Thread(f)
		result, err := l.stubs.Resume(t, f)
		f.Return(l.finishUpcall(t, mem.At[upcallFrame](mem.Addr(f.Arg(1))), result, err))
	case deliveryService:
		l.receive(l.stubs.Thread(f))
	}
}

const abiPackage = "jdk/internal/foreign/abi/"

// Natives returns the native methods of the JDK's linker.
func (l *Linker) Natives() vm.Natives {
	nothing := func(*thread.Thread, thread.Args) (model.Value, error) { return 0, nil }
	return vm.Natives{
		"jdk/internal/vm/ForeignLinkerSupport.isSupported0": func(*thread.Thread, thread.Args) (model.Value, error) {
			return model.Bool(true), nil
		},
		abiPackage + "NativeEntryPoint.registerNatives":   nothing,
		abiPackage + "NativeEntryPoint.makeDowncallStub":  l.makeDowncallStub,
		abiPackage + "NativeEntryPoint.freeDowncallStub0": l.freeDowncallStub,
		abiPackage + "UpcallLinker.registerNatives":       nothing,
		abiPackage + "UpcallLinker.makeUpcallStub":        l.makeUpcallStub,
		abiPackage + "UpcallStubs.registerNatives":        nothing,
		abiPackage + "UpcallStubs.freeUpcallStub0":        l.freeUpcallStub,
		uncaughtClass + "." + uncaughtName:                rethrow,
	}
}

// Used reports whether the program has made any stub.
func (l *Linker) Used() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.used
}

// Disarm makes every upcall stub return zero at once, since C can keep one for longer
// than its VM lives. It reports whether there are any.
func (l *Linker) Disarm() bool {
	p := &l.upcalls
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.disarmed < p.made; p.disarmed++ {
		p.stubs.Cache.Patch(p.addressOf(&p.all()[p.disarmed]), thunkSize, disarmThunk)
	}
	if p.made > 0 {
		l.deferred.stop()
	}
	return p.made > 0
}

// recovered handles a panic in an upcall. If the VM has ended meanwhile, a thread that C started returns to C.
func (l *Linker) recovered(reason any, stack []byte) {
	if reason != thread.ErrStopped || l.bridge.OnOwnThread() { //nolint:errorlint // the panic's value is never wrapped
		l.vm.Life.Fail(reason, stack)
	}
	l.Disarm()
}
