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
	// Buffer is a direct buffer, whose address stays inside the JDK until it is given.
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
func (l *Tracker) Realloc(owner Owner, block mem.Addr, size int) mem.Addr {
	l.mu.Lock()
	defer l.mu.Unlock()
	moved := gate.Realloc(block, max(size, 1))
	if moved != 0 {
		delete(l.blocks, block)
		l.blocks[moved] = allocation{owner, size}
	}
	return moved
}

// Free is C's free.
func (l *Tracker) Free(block mem.Addr) {
	l.mu.Lock()
	delete(l.blocks, block)
	l.mu.Unlock()
	gate.Free(block)
}

func (l *Tracker) mmap(f *gate.Frame) int {
	arg := func(i int) uintptr { return uintptr(f.Arg(i)) }
	start, errno := mem.MapForC(mem.Addr(arg(0)), arg(1), arg(2), arg(3), arg(4), arg(5))
	if errno != 0 {
		return l.fail(errno)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mappings[start] = allocation{Buffer, int(arg(1))}
	return int(start)
}

func (l *Tracker) munmap(r mem.Region) int {
	l.mu.Lock()
	delete(l.mappings, r.Start)
	l.mu.Unlock()
	if errno, failed := errors.AsType[syscall.Errno](r.Unmap()); failed {
		return l.fail(errno)
	}
	return 0
}

// Give records that C may have the address of a direct buffer that is no view of another.
func (l *Tracker) Give(address mem.Addr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	give := func(table map[mem.Addr]allocation, start mem.Addr) {
		if a := table[start]; a.owner == Buffer {
			table[start] = allocation{Program, a.size}
		}
	}
	give(l.blocks, address)
	give(l.mappings, address&^(mem.PageSize-1))
}

// GiveAll is Give for every allocated buffer, present and to come.
func (l *Tracker) GiveAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.allGiven = true
}

// mayBeGiven needs l.mu.
func (l *Tracker) mayBeGiven(a allocation) bool {
	return a.owner == Program || a.owner == Buffer && l.allGiven
}

// ReleaseMemory frees the blocks, which neither Java nor the JDK's libraries may use again.
// If shared, it leaves those that other C code may have been given.
func (l *Tracker) ReleaseMemory(shared bool) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for block, a := range l.blocks {
		if !shared || !l.mayBeGiven(a) {
			err = errors.Join(err, discard(block, a.size))
			gate.Free(block)
			delete(l.blocks, block)
		}
	}
	return err
}

func (l *Tracker) releaseMappings(shared bool) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for start, a := range l.mappings {
		if !shared || a.owner != Program {
			err = errors.Join(err, mem.Region{Start: start, Size: a.size}.Unmap())
		}
	}
	return err
}

// DiscardBuffers is ReleaseMemory while a thread may still be in one of the JDK's libraries.
// It gives back only the pages of direct buffers, which stay safe to touch.
func (l *Tracker) DiscardBuffers(shared bool) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for block, a := range l.blocks {
		if a.owner == Buffer && (!shared || !l.allGiven) {
			err = errors.Join(err, discard(block, a.size))
		}
	}
	return err
}

// Given returns the number and the size of the blocks and mappings that C may have been given.
func (l *Tracker) Given() (count, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.blocks {
		if l.mayBeGiven(a) {
			count, bytes = count+1, bytes+a.size
		}
	}
	for _, a := range l.mappings {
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
