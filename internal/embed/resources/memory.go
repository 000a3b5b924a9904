package resources

import (
	"errors"
	"syscall"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Owner is who has asked for a block of C's heap.
type Owner uint8

// The owners.
const (
	// Library is one of the JDK's libraries, which keeps the block to itself.
	Library Owner = iota
	// Buffer is a direct buffer, whose address stays inside the JDK until Expose is called.
	Buffer
	// Program is Java code that has the address, and can pass it to any C function.
	Program
)

// allocation is a block or a mapping.
type allocation struct {
	owner Owner
	size  int
}

// Realloc is C's realloc, which is malloc if block is 0.
func (t *Tracker) Realloc(owner Owner, block mem.Addr, size int) mem.Addr {
	t.mu.Lock()
	defer t.mu.Unlock()
	moved := gate.Realloc(block, max(size, 1))
	if moved != 0 {
		delete(t.blocks, block)
		t.blocks[moved] = allocation{owner, size}
	}
	return moved
}

// Free is C's free.
func (t *Tracker) Free(block mem.Addr) {
	t.mu.Lock()
	delete(t.blocks, block)
	t.mu.Unlock()
	gate.Free(block)
}

func (t *Tracker) mmap(f *gate.Frame) int {
	arg := func(i int) uintptr { return uintptr(f.Arg(i)) }
	start, errno := mem.MapForC(mem.Addr(arg(0)), arg(1), arg(2), arg(3), arg(4), arg(5))
	if errno != 0 {
		return t.fail(errno)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mappings[start] = allocation{Buffer, int(arg(1))}
	return int(start)
}

func (t *Tracker) munmap(r mem.Region) int {
	t.mu.Lock()
	delete(t.mappings, r.Start)
	t.mu.Unlock()
	if errno, failed := errors.AsType[syscall.Errno](r.Unmap()); failed {
		return t.fail(errno)
	}
	return 0
}

// Expose records that C may have the address of a direct buffer that is not a view of another.
func (t *Tracker) Expose(address mem.Addr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	expose := func(table map[mem.Addr]allocation, start mem.Addr) {
		if a := table[start]; a.owner == Buffer {
			table[start] = allocation{Program, a.size}
		}
	}
	expose(t.blocks, address)
	expose(t.mappings, address&^(mem.PageSize-1))
}

// ExposeAll is Expose for every allocated buffer, now and in the future.
func (t *Tracker) ExposeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.allExposed = true
}

// mayBeExposed needs t.mu.
func (t *Tracker) mayBeExposed(a allocation) bool {
	return a.owner == Program || a.owner == Buffer && t.allExposed
}

// ReleaseMemory frees the blocks, which neither Java nor the JDK's libraries may use again.
// If foreign, it leaves those that may have been exposed to other C code.
func (t *Tracker) ReleaseMemory(foreign bool) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for block, a := range t.blocks {
		if !foreign || !t.mayBeExposed(a) {
			err = errors.Join(err, discard(block, a.size))
			gate.Free(block)
			delete(t.blocks, block)
		}
	}
	return err
}

func (t *Tracker) releaseMappings(foreign bool) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for start, a := range t.mappings {
		if !foreign || a.owner != Program {
			err = errors.Join(err, mem.Region{Start: start, Size: a.size}.Unmap())
		}
	}
	return err
}

// DiscardBuffers is ReleaseMemory while a thread may still be in one of the JDK's libraries.
// It gives back only the pages of direct buffers, which stay safe to touch.
func (t *Tracker) DiscardBuffers(foreign bool) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for block, a := range t.blocks {
		if a.owner == Buffer && (!foreign || !t.allExposed) {
			err = errors.Join(err, discard(block, a.size))
		}
	}
	return err
}

// Exposed returns the number and the size of the blocks and mappings that C may have been given.
func (t *Tracker) Exposed() (count, bytes int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, a := range t.blocks {
		if t.mayBeExposed(a) {
			count, bytes = count+1, bytes+a.size
		}
	}
	for _, a := range t.mappings {
		if a.owner == Program {
			count, bytes = count+1, bytes+a.size
		}
	}
	return count, bytes
}

// discard gives a block's whole pages back to the system. After free, they would stay in
// the arena of whichever OS thread had allocated them.
func discard(block mem.Addr, size int) error {
	start, end := mem.AlignUp(block, mem.PageSize), (block+mem.Addr(size))&^(mem.PageSize-1)
	if start >= end {
		return nil
	}
	return mem.Region{Start: start, Size: int(end - start)}.Discard()
}
