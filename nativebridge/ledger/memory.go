package ledger

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/gate"
	"github.com/troupe-vm/troupe/internal/mem"
)

// Owner is who has asked for a block of C's heap.
type Owner uint8

// The owners.
const (
	// Library is one of the JDK's libraries, which keeps the block to itself.
	Library Owner = iota
	// Program is Java code, which can pass the block to any C function.
	Program
)

// Realloc is C's realloc, which is malloc if block is 0.
func (l *Ledger) Realloc(owner Owner, block mem.Addr, size int) mem.Addr {
	l.mu.Lock()
	defer l.mu.Unlock()
	moved := gate.Realloc(block, max(size, 1))
	if moved != 0 {
		delete(l.blocks, block)
		l.blocks[moved] = owner
	}
	return moved
}

// Free is C's free.
func (l *Ledger) Free(block mem.Addr) {
	l.mu.Lock()
	delete(l.blocks, block)
	l.mu.Unlock()
	gate.Free(block)
}

func (l *Ledger) mmap(f *gate.Frame) int {
	arg := func(i int) uintptr { return uintptr(f.Arg(i)) }
	start, _, errno := unix.Syscall6(unix.SYS_MMAP, arg(0), arg(1), arg(2), arg(3), arg(4), arg(5))
	if errno != 0 {
		return l.fail(errno)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mappings[mem.Addr(start)] = int(arg(1))
	return int(start)
}

func (l *Ledger) munmap(r mem.Region) int {
	l.mu.Lock()
	delete(l.mappings, r.Start)
	l.mu.Unlock()
	if errno, failed := errors.AsType[unix.Errno](r.Unmap()); failed {
		return l.fail(errno)
	}
	return 0
}

func (l *Ledger) releaseMemory(shared bool) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sizeOf := gate.Symbol("malloc_usable_size")
	for block, owner := range l.blocks {
		if owner == Library || !shared {
			err = errors.Join(err, discard(block, int(gate.Call(sizeOf, uintptr(block)))))
			gate.Free(block)
		}
	}
	for start, size := range l.mappings {
		err = errors.Join(err, mem.Region{Start: start, Size: size}.Unmap())
	}
	l.blocks, l.mappings = nil, nil
	return err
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
