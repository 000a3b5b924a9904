// Package codecache holds generated code. Its memory is mapped twice, once to
// run and once to write, so no address is ever both writable and executable.
package codecache

import (
	"errors"
	"fmt"
	"sync"

	"github.com/troupe-vm/troupe/internal/mem"
	"golang.org/x/sys/unix"
)

// Alignment divides the address of every block.
const Alignment = 16

var (
	// ErrFull means that no free range is large enough.
	ErrFull = errors.New("code cache is full")
	// ErrClosed means that the cache has been closed.
	ErrClosed = errors.New("code cache is closed")
)

// Cache is a fixed range of executable memory. Its methods are safe from any goroutine.
type Cache struct {
	region               mem.Region
	executable, writable []byte

	mu     sync.Mutex
	free   freeList
	used   int
	closed bool
}

// New maps a cache of at least size bytes. Pages cost nothing until they are written.
func New(size int) (*Cache, error) {
	c, err := mapTwice(mem.AlignUp(size, mem.PageSize))
	if err != nil {
		return nil, fmt.Errorf("map a code cache of %d bytes: %w", size, err)
	}
	return c, nil
}

// mapTwice uses anonymous memory, and no file, as only there does perf take names from a map.
func mapTwice(size int) (*Cache, error) {
	const flags = unix.MAP_SHARED | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	first, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		return nil, err
	}
	// Remapping none of a shared mapping makes a second view of it.
	second, err := unix.MremapPtr(first, 0, nil, uintptr(size), unix.MREMAP_MAYMOVE)
	if err != nil {
		return nil, errors.Join(err, unix.MunmapPtr(first, uintptr(size)))
	}
	writable, executable := mem.Addr(first).Bytes(size), mem.Addr(second).Bytes(size)
	// The mapping is shared, so a forked child could otherwise write to our code.
	// It keeps the executable view, to return into code that called fork.
	c := &Cache{
		region:     mem.Region{Start: mem.Of(&executable[0]), Size: size},
		executable: executable,
		writable:   writable,
		free:       freeList{{0, size}},
	}
	if err := errors.Join(unix.Mprotect(executable, unix.PROT_READ|unix.PROT_EXEC), unix.Madvise(writable, unix.MADV_DONTFORK)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func unmap(view []byte) error { return mem.Region{Start: mem.Of(&view[0]), Size: len(view)}.Unmap() }

// Install copies code into the cache and returns the address at which it runs.
func (c *Cache) Install(code []byte) (mem.Addr, error) {
	exec, writable, err := c.Reserve(len(code))
	copy(writable, code)
	return exec, err
}

// Reserve allocates size bytes for code that must know its address.
// What is stored in writable appears at exec.
func (c *Cache) Reserve(size int) (exec mem.Addr, writable []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return 0, nil, ErrClosed
	}
	if size > c.region.Size {
		return 0, nil, ErrFull
	}
	offset, ok := c.free.take(blockSize(size))
	if !ok {
		return 0, nil, ErrFull
	}
	c.used += blockSize(size)
	exec = c.region.Start + mem.Addr(offset)
	return exec, c.Writable(exec, size), nil
}

// Writable returns the view through which size bytes of code at exec can be patched.
func (c *Cache) Writable(exec mem.Addr, size int) []byte {
	offset := int(exec - c.region.Start)
	return c.writable[offset : offset+size : offset+size]
}

// Free gives back a block, with the size that was asked for. No thread may be in
// its code or return to it. The block is filled with traps, so a stale jump fails at once.
func (c *Cache) Free(addr mem.Addr, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	size = blockSize(size)
	block := c.Writable(addr, size)
	c.free.give(int(addr-c.region.Start), size)
	c.used -= size
	for i := range block {
		block[i] = trap
	}
}

// blockSize gives even empty code an address of its own.
func blockSize(size int) int { return mem.AlignUp(max(size, 1), Alignment) }

// Used is the number of bytes in blocks that have not been freed.
func (c *Cache) Used() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// Close unmaps the cache. Nothing may run or write its code afterwards.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	return errors.Join(unmap(c.executable), unmap(c.writable))
}
