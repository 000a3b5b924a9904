// Package jni is the Java Native Interface: it calls native methods that are
// written in C, and serves the JNIEnv and JavaVM tables and libjvm.so's exports.
//
// A jobject is a model.Handle. A jmethodID points to the method's metadata and signature.
// A jfieldID holds the field's offset and its class. So generated code can use
// all three with no help from Go.
//
// C runs without VM access. Each JNI function takes access and gives it up again.
// A critical region pins its array.
package jni

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/nativebridge/internal/library"
	"github.com/troupe-vm/troupe/nativebridge/internal/transition"
)

// Bridge is the JNI of one VM.
type Bridge struct {
	// Tools is set before any thread runs.
	Tools Tools

	vm        *vm.VM
	libraries *library.Set
	libjava   mem.Addr

	functions []function // by slot of the JNIEnv table
	entries   *gate.Table
	tables    *tables
	key       threadKey
	envs      model.Table[Env]
	exiting   atomic.Bool
	destroyed atomic.Bool
	misused   atomic.Bool
	detaching atomic.Int32
	exiter    atomic.Int32 // the OS thread that runs C's exit handlers
	// beginDestroy is nil unless a C program has created the VM.
	beginDestroy func()

	ids                *idTable
	deleted            quarantine
	generating         sync.Once
	generatedFunctions atomic.Bool
	rawMonitors        model.Table[sync.Mutex]

	mu         invariant.Mutex[invariant.Bindings]
	registered map[*model.Method]mem.Addr
	stubs      *transition.Stubs
	generated  map[mem.Region]*model.Method
}

// tables is what C sees of a Bridge.
type tables struct {
	javaVM     mem.Addr // a JavaVM* points here
	invocation [invocationSlots]mem.Addr
	env        [envSlots]mem.Addr
	buffers    bufferLayout
}

// The gate's entries: the JNIEnv table, the JavaVM table, the key's destructor,
// and what generated functions ask of Go.
const (
	envSlots        = 236
	invocationSlots = 8
	destructorSlot  = envSlots + invocationSlots
	resumeSlot      = destructorSlot + 1
	newLocalSlot    = destructorSlot + 2
	slotCount       = destructorSlot + 3
)

// New loads libjava.so against a generated libjvm.so. It touches no Java class.
func New(vm *vm.VM) (*Bridge, error) {
	b := &Bridge{vm: vm, functions: envFunctions(), ids: newIDTable(vm.Options.ExtendedHCR), registered: map[*model.Method]mem.Addr{}, generated: map[mem.Region]*model.Method{}}
	if err := b.open(); err != nil {
		return nil, errors.Join(fmt.Errorf("start JNI: %w", err), b.Close())
	}
	vm.Space.Unloading.Listen(b.forgetClasses)
	return b, nil
}

// forgetClasses drops the IDs, bindings and stubs of classes that are being unloaded.
func (b *Bridge) forgetClasses(model.Unloading) {
	b.ids.forget()
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.registered, func(m *model.Method, _ mem.Addr) bool { return m.Class().LoaderData().IsUnloading() })
	maps.DeleteFunc(b.generated, func(code mem.Region, m *model.Method) bool {
		if m.Class().LoaderData().IsUnloading() {
			b.stubs.Cache.Free(code.Start, code.Size)
		}
		return m.Class().LoaderData().IsUnloading()
	})
}

func (b *Bridge) open() (err error) {
	// pthread destructors run in the order of their keys, and the gate's destructor returns the
	// thread's M to Go. Ours needs an M, so reserve a lower key while the gate makes its own.
	if err = b.key.create(0); err != nil {
		return err
	}
	if b.entries, err = gate.NewTable(slotCount, b.serve, b.vm.Life.Fail); err != nil {
		return err
	}
	b.key.delete()
	if err = b.key.create(b.entries.Entry(destructorSlot)); err != nil {
		return err
	}
	if b.tables = allocate[tables](); b.tables == nil {
		return errNoMemory
	}
	b.tables.javaVM = mem.Of(&b.tables.invocation)
	for slot := range b.tables.env {
		if b.functions[slot].run != nil {
			b.tables.env[slot] = b.entries.Entry(slot)
		}
	}
	for slot := destroyJavaVM; slot < invocationSlots; slot++ {
		b.tables.invocation[slot] = b.entries.Entry(envSlots + slot)
	}
	home := b.vm.Options.JavaHome
	if b.libraries, err = library.Open(home, b.serveExport, b.vm.Life.Fail); err != nil {
		return err
	}
	b.libjava, err = b.libraries.Load(filepath.Join(home, "lib", "libjava.so"))
	return err
}

func (b *Bridge) serve(slot int, f *gate.Frame) {
	switch {
	case slot < envSlots:
		b.serveEnv(&b.functions[slot], f)
	case slot < destructorSlot:
		f.Return(uint64(b.serveInvocation(slot-envSlots, f)))
	case slot == destructorSlot:
		b.threadExits(b.envAt(mem.Addr(f.Arg(0))))
	case slot == resumeSlot:
		b.serveResume(f)
	default:
		b.serveNewLocal(f)
	}
}

// Stubs returns the cache of the VM's generated calls to and from C, which it makes on first use.
func (b *Bridge) Stubs() (_ *transition.Stubs, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stubs == nil {
		b.stubs, err = transition.Open(b.vm)
	}
	return b.stubs, err
}

// Exit ends the process as C does: it runs the exit handlers and flushes the streams.
func (b *Bridge) Exit(status int) { b.ExitThrough(gate.Symbol("exit"), status) }

// ExitThrough is Exit with another function in the place of C's exit.
func (b *Bridge) ExitThrough(exit mem.Addr, status int) {
	runtime.LockOSThread()
	b.exiting.Store(true)
	b.exiter.Store(int32(proc.ThreadID()))
	b.key.set(0)
	gate.Call(exit, uintptr(status))
}

// Close unloads the VM's libraries. No thread may be in one, or return to one later.
func (b *Bridge) Close() (err error) {
	b.exiting.Store(true)
	if b.libraries != nil {
		err = b.libraries.Close()
	}
	b.key.delete()
	b.releaseTables()
	if b.stubs != nil {
		err = errors.Join(err, b.stubs.Close())
	}
	if b.entries != nil {
		err = errors.Join(err, b.entries.Close())
	}
	return err
}
