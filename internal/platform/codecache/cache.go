// Package codecache holds generated code. Its memory is mapped twice, once to
// run and once to write, so that no address need be both writable and executable.
package codecache

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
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
	// emulated says that the code may not run on the processor itself; see flush.
	emulated bool

	mu   sync.Mutex
	free freeList
	used int
	// committed is how much of each view is accessible. The rest is not, so that mlockall leaves it alone.
	committed int
	closed    bool
}

// New maps a cache of at least size bytes. Pages cost nothing until they are written.
func New(size int) (*Cache, error) {
	size = mem.AlignUp(size, mem.PageSize)
	c, refusal := newWith(mapAnonymous, size)
	if refusal == nil {
		return c, nil
	}
	c, err := newWith(mapFile, size)
	if err != nil {
		return nil, fmt.Errorf("map a code cache of %d bytes: %w, and %w", size, refusal, err)
	}
	c.emulated = true
	return c, nil
}

// A mapper returns two inaccessible views of the same new memory.
type mapper func(size int) (first, second mem.Addr, err error)

// mapAnonymous is the first choice, as only in anonymous memory does perf take names from a map.
func mapAnonymous(size int) (first, second mem.Addr, err error) {
	const flags = unix.MAP_SHARED | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	view, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_NONE, flags)
	if err != nil {
		return 0, 0, err
	}
	// Remapping none of a shared mapping makes a second view of it.
	other, err := unix.MremapPtr(view, 0, nil, uintptr(size), unix.MREMAP_MAYMOVE)
	if err != nil {
		return 0, 0, errors.Join(os.NewSyscallError("mremap", err), unix.MunmapPtr(view, uintptr(size)))
	}
	return mem.Addr(view), mem.Addr(other), nil
}

// mapFile is for emulators and sandboxes, such as QEMU, whose mremap cannot make a second view.
func mapFile(size int) (first, second mem.Addr, err error) {
	file, err := osfile.CreateUnnamed(osfile.InMemory, "troupe-code")
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	if err := file.Truncate(int64(size)); err != nil {
		return 0, 0, err
	}
	fd := int(file.Fd())
	view, err := unix.MmapPtr(fd, 0, nil, uintptr(size), unix.PROT_NONE, unix.MAP_SHARED)
	if err != nil {
		return 0, 0, err
	}
	other, err := unix.MmapPtr(fd, 0, nil, uintptr(size), unix.PROT_NONE, unix.MAP_SHARED)
	if err != nil {
		return 0, 0, errors.Join(err, unix.MunmapPtr(view, uintptr(size)))
	}
	return mem.Addr(view), mem.Addr(other), nil
}

func newWith(mapTwice mapper, size int) (*Cache, error) {
	first, second, err := mapTwice(size)
	if err != nil {
		return nil, err
	}
	writable, executable := first.Bytes(size), second.Bytes(size)
	// The mapping is shared, so a forked child could otherwise write to our code.
	// It keeps the executable view, to return into code that called fork.
	c := &Cache{
		region:     mem.Region{Start: mem.Of(&executable[0]), Size: size},
		executable: executable,
		writable:   writable,
		free:       freeList{{0, size}},
	}
	if err := errors.Join(c.commit(1), unix.Madvise(writable, unix.MADV_DONTFORK)); err != nil {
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
	if c.commit(offset+blockSize(size)) != nil {
		c.free.give(offset, blockSize(size))
		return 0, nil, ErrFull
	}
	c.used += blockSize(size)
	exec = c.region.Start + mem.Addr(offset)
	return exec, c.writableAt(exec, size), nil
}

// commit makes both views accessible up to an offset.
func (c *Cache) commit(end int) error {
	const step = 1 << 20
	if end <= c.committed {
		return nil
	}
	end = min(mem.AlignUp(end, step), c.region.Size)
	executable := mem.Region{Start: c.region.Start + mem.Addr(c.committed), Size: end - c.committed}
	if err := errors.Join(unix.Mprotect(c.writable[c.committed:end], unix.PROT_READ|unix.PROT_WRITE), executable.MakeExecutable()); err != nil {
		return err
	}
	// A page counts as resident once for each view that has touched it. Older code is seldom written
	// again, so the writable view lets go of it. The memory is shared, and keeps its contents.
	if !c.emulated && c.committed > 0 {
		_ = unix.Madvise(c.writable[:c.committed], unix.MADV_DONTNEED) // locked pages stay
	}
	c.committed = end
	return nil
}

// Patch lets change rewrite size bytes of the code at exec.
func (c *Cache) Patch(exec mem.Addr, size int, change func(code []byte)) {
	change(c.writableAt(exec, size))
	c.flush(exec, size)
}

// flush makes an emulator drop its translations of some code. A processor sees a write through
// either view, but QEMU watches only the addresses that it has run, and forgets them when they
// become writable. They must stay executable meanwhile, since other code shares their pages.
func (c *Cache) flush(exec mem.Addr, size int) {
	if !c.emulated {
		return
	}
	offset := int(exec - c.region.Start)
	pages := c.executable[offset&^(mem.PageSize-1) : mem.AlignUp(offset+size, mem.PageSize)]
	if unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC) == nil { // a sandbox that refuses has nothing to drop
		_ = unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC)
	}
}

func (c *Cache) writableAt(exec mem.Addr, size int) []byte {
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
	c.free.give(int(addr-c.region.Start), size)
	c.used -= size
	c.Patch(addr, size, func(block []byte) {
		for i := range block {
			block[i] = trap
		}
	})
}

// blockSize gives even empty code an address of its own.
func blockSize(size int) int { return mem.AlignUp(max(size, 1), Alignment) }

// Region returns the addresses at which code runs.
func (c *Cache) Region() mem.Region { return c.region }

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
