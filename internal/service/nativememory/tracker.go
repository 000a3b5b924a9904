// Package nativememory accounts for the memory of a VM, as HotSpot's Native Memory Tracking does.
//
// Nearly all of it is read when a report is asked for: from the VM's parts, from Go's runtime, and from the
// kernel, which knows the pages of a mapping that have been touched. Only the C stacks of threads and the
// blocks of Unsafe.allocateMemory are recorded as they come and go, and only with -XX:NativeMemoryTracking.
package nativememory

import (
	"sync"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// Tracker accounts for one VM. Any goroutine may call its methods.
type Tracker struct {
	vm       *vm.VM
	compiler *jit.Compiler // nil if there is none

	mu         sync.Mutex
	cStacks    map[*thread.Thread]mem.Region
	blocks     map[mem.Addr]int64 // by Unsafe, with their sizes
	blockBytes int64
	baseline   []category // nil until one is taken
}

// New comes before the VM's first thread. The compiler may be nil.
func New(vm *vm.VM, compiler *jit.Compiler) *Tracker {
	k := &Tracker{vm: vm, compiler: compiler}
	if k.Enabled() {
		k.cStacks, k.blocks = map[*thread.Thread]mem.Region{}, map[mem.Addr]int64{}
		vm.Threads.Running.Listen(k.threadRuns)
		vm.Threads.Ended.Listen(k.threadEnded)
	}
	return k
}

// Enabled reports whether -XX:NativeMemoryTracking is on.
func (k *Tracker) Enabled() bool { return k.vm.Options.Diagnostics.TracksNativeMemory() }

// Detailed reports whether its level is detail.
func (k *Tracker) Detailed() bool { return k.vm.Options.Diagnostics.NativeMemory == "detail" }

func (k *Tracker) threadRuns(t *thread.Thread) {
	if !t.OwnsOSThread {
		return
	}
	var stack mem.Region
	t.Blocking(func() { stack = gate.ThreadStack() }) // it waits for the dynamic linker
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cStacks[t] = stack
}

func (k *Tracker) threadEnded(t *thread.Thread) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.cStacks, t)
}

// Track returns the implementation of a native method, wrapped if it takes or frees memory that is tracked.
func (k *Tracker) Track(m *model.Method, native thread.Native) thread.Native {
	if native == nil || !k.Enabled() || !m.Class().Loader().IsBoot() || m.Class().Name() != "jdk/internal/misc/Unsafe" {
		return native
	}
	// A block is forgotten before it is freed, since another thread can get its address at once.
	switch m.Name() {
	case "allocateMemory0":
		return func(t *thread.Thread, a thread.Args) (model.Value, error) {
			size := a.Long(1)
			block, err := native(t, a)
			k.remember(mem.Addr(block), size)
			return block, err
		}
	case "reallocateMemory0":
		return func(t *thread.Thread, a thread.Args) (model.Value, error) {
			old, size := mem.Addr(a.Long(1)), a.Long(3)
			oldSize := k.forget(old)
			block, err := native(t, a)
			if block == 0 {
				k.remember(old, oldSize)
			}
			k.remember(mem.Addr(block), size)
			return block, err
		}
	case "freeMemory0":
		return func(t *thread.Thread, a thread.Args) (model.Value, error) {
			k.forget(mem.Addr(a.Long(1)))
			return native(t, a)
		}
	}
	return native
}

func (k *Tracker) remember(block mem.Addr, size int64) {
	if block == 0 || size == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.blockBytes += size - k.blocks[block] // C may have freed an earlier block at that address
	k.blocks[block] = size
}

func (k *Tracker) forget(block mem.Addr) (size int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	size = k.blocks[block]
	k.blockBytes -= size
	delete(k.blocks, block)
	return size
}
