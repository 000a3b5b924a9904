// Package management gives java.lang.management its values.
//
// The JDK's libmanagement only forwards each native method to a table that it gets
// from JVM_GetManagement. As in package jvm, those methods are bound here in Go,
// and the table has only to satisfy the library as it loads. The operating
// system's bean needs nothing from the VM, and keeps its C code.
//
// What the VM does not measure is reported as unsupported, never estimated.
package management

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Short names for what every native mentions.
type (
	value = model.Value
	args  = thread.Args
	// methods maps the names of one class's natives to their implementations.
	methods map[string]thread.Native
)

// Beans is the VM's side of one VM's platform beans.
type Beans struct {
	*vm.VM
	compiler Compiler // nil if there is none
	serve    func(name string, work func(*thread.Thread))

	ownsProcess bool

	started  time.Time
	notifier notifier

	hideCPUTime, hideAllocation atomic.Bool

	mu         invariant.Mutex[invariant.Service]
	singletons map[string]model.Root // the beans of pools and their managers, by name
	peaks      map[string]int64      // of the pools outside the heap
	manageable options.Manageable
	flags      []options.Setting // nil until someone asks for one
	entries    *gate.Table
	table      mem.Addr
}

// Compiler is what the beans show of the JIT.
type Compiler interface {
	Effort() (count int64, took time.Duration)
	CacheUsage() (used, size int64)
}

// New returns the beans of vm, whose uptime starts now. If it owns the process, all of Go's memory counts as its own.
func New(vm *vm.VM, ownsProcess bool) *Beans {
	return &Beans{
		VM: vm, ownsProcess: ownsProcess, started: time.Now(), manageable: vm.Options.Diagnostics.Manageable,
		singletons: map[string]model.Root{}, peaks: map[string]int64{},
	}
}

// Connect comes once the VM's parts are made, and before any Java code. The compiler may be nil.
// Serve has a new daemon thread do work, as soon as there is memory for one.
func (b *Beans) Connect(compiler Compiler, serve func(name string, work func(*thread.Thread))) {
	b.compiler, b.serve = compiler, serve
	b.Heap.Collected.Listen(b.collected)
	b.Heap.CycleEnded.Listen(b.collected)
}

// Started returns when the VM started.
func (b *Beans) Started() time.Time { return b.started }

// Find returns the implementation of m, or nil if it is not a native of the beans.
func (b *Beans) Find(m *model.Method) thread.Native {
	if m.Class().Name() == threadSnapshot && m.Class().Loader().IsBoot() {
		return b.takeThreadSnapshot
	}
	class, ok := strings.CutPrefix(m.Class().Name(), "sun/management/")
	if !ok {
		class, ok = strings.CutPrefix(m.Class().Name(), "com/sun/management/internal/")
	}
	if !ok || !m.Class().Loader().IsBoot() || class == "OperatingSystemImpl" {
		return nil
	}
	if native := b.methodsOf(class)[m.Name()]; native != nil {
		return native
	}
	return func(*thread.Thread, args) (value, error) { return 0, unsupported(class + "." + m.Name()) }
}

func (b *Beans) methodsOf(class string) methods {
	switch class {
	case "VMManagementImpl":
		return b.runtime()
	case "ClassLoadingImpl":
		return methods{"setVerboseClass": b.setVerboseClass}
	case "MemoryImpl":
		return b.memory()
	case "MemoryPoolImpl":
		return b.memoryPool()
	case "MemoryManagerImpl", "GarbageCollectorImpl", "GarbageCollectorExtImpl":
		return b.memoryManager()
	case "GcInfoBuilder":
		return b.gcInfoBuilder()
	case "ThreadImpl":
		return b.threads()
	case "Flag":
		return b.flagMethods()
	}
	return nil
}

func unsupported(what string) error {
	return model.UnsupportedOperationException.With("Troupe does not support %s", what)
}

func nothing(*thread.Thread, args) (value, error) { return 0, nil }

func long(read func() int64) thread.Native {
	return func(*thread.Thread, args) (value, error) { return model.Long(read()), nil }
}

func always(v value) thread.Native {
	return func(*thread.Thread, args) (value, error) { return v, nil }
}

// The jmmInterface of JDK 25.
const (
	interfaceVersion = 0x20040000
	interfaceSlots   = 48
	getVersionSlot   = 2
)

// Interface is JVM_GetManagement. It returns 0 for a version that it does not have.
func (b *Beans) Interface(version int32) mem.Addr {
	b.mu.Lock()
	defer b.mu.Unlock()
	if version != interfaceVersion {
		return 0
	}
	if b.entries == nil {
		b.entries, _ = gate.NewTable(interfaceSlots, serveInterface, b.Life.Fail) // the library reports a failure
	}
	if b.entries != nil && b.table == 0 {
		if b.table, _ = b.Classes.Boot.Arena.Allocate(interfaceSlots * 8); b.table != 0 {
			for slot := range interfaceSlots {
				mem.Slice[mem.Addr](b.table, interfaceSlots)[slot] = b.entries.Entry(slot)
			}
		}
	}
	return b.table
}

func serveInterface(slot int, f *gate.Frame) {
	if slot != getVersionSlot {
		panic(fmt.Sprintf("native code called function %d of JVM_GetManagement's table, which Troupe does not implement", slot))
	}
	f.Return(interfaceVersion)
}

// Close releases the table. No thread may be loading a management library.
func (b *Beans) Close() error {
	if b.entries == nil {
		return nil
	}
	return b.entries.Close()
}
