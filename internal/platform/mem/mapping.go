package mem

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sys/unix"
)

// PageSize is the unit in which memory is mapped and protected.
const PageSize = 4096

const (
	anonymous = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	forStack  = anonymous&^unix.MAP_NORESERVE | unix.MAP_STACK
	readWrite = unix.PROT_READ | unix.PROT_WRITE
)

// Region is a range of mapped pages.
type Region struct {
	Start Addr
	Size  int
}

// End is the first address past r.
func (r Region) End() Addr { return r.Start + Addr(r.Size) }

// Contains reports whether a lies in r.
func (r Region) Contains(a Addr) bool { return a-r.Start < Addr(r.Size) }

// Map returns size bytes of zeros. Pages cost nothing until they are touched.
func Map(size int) (Region, error) { return mmap(0, size, readWrite, anonymous) }

// MapReadOnly is Map for zeros that cannot be written, and are not committed, until Commit.
func MapReadOnly(size int) (Region, error) { return mmap(0, size, unix.PROT_READ, anonymous) }

// MapShared is Map for memory that a forked child would share. It counts against the system's limits once,
// when it is mapped, and never against ulimit -d. Private memory is counted whenever it becomes writable.
func MapShared(size int) (Region, error) {
	return mmap(0, size, readWrite, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
}

// MapStack is Map for a thread. The kernel refuses a size that it could never back,
// and keeps huge pages out, each of which would cost more than most threads use in all.
func MapStack(size int) (Region, error) { return mmap(0, size, readWrite, forStack) }

// ReserveAligned returns size inaccessible bytes at a multiple of alignment.
// It asks for such an address outright, so that no more than size is ever reserved.
func ReserveAligned(size int, alignment Addr) (Region, error) {
	const lowest, highest, attempts = 1 << 41, 1 << 46, 64
	var err error
	for range attempts {
		var r Region
		at := (lowest + rand.N[Addr](highest-lowest)) &^ (alignment - 1)
		if r, err = mmap(at, size, unix.PROT_NONE, anonymous|unix.MAP_FIXED_NOREPLACE); !errors.Is(err, unix.EEXIST) {
			return r, err
		}
	}
	return Region{}, err
}

func mmap(at Addr, size, prot, flags int) (Region, error) {
	size = AlignUp(size, PageSize)
	start, _, errno := unix.RawSyscall6(unix.SYS_MMAP, uintptr(at), uintptr(size), uintptr(prot), uintptr(flags), ^uintptr(0), 0)
	if errno != 0 {
		return Region{}, fmt.Errorf("map %d bytes: %w", size, errno)
	}
	return Region{Addr(start), size}, nil
}

// MapForC makes the system call for a C caller of mmap, with that caller's arguments. The Errno is 0 on success.
func MapForC(at Addr, size, protection, flags, fd, offset uintptr) (Addr, unix.Errno) {
	start, _, errno := unix.Syscall6(unix.SYS_MMAP, uintptr(at), size, protection, flags, fd, offset)
	return Addr(start), errno
}

// Commit makes r readable and writable.
func (r Region) Commit() error { return unix.Mprotect(r.Start.Bytes(r.Size), readWrite) }

// Guard makes every access to r fault.
func (r Region) Guard() error { return unix.Mprotect(r.Start.Bytes(r.Size), unix.PROT_NONE) }

// MakeExecutable lets r be run and read, and no longer written.
func (r Region) MakeExecutable() error {
	return unix.Mprotect(r.Start.Bytes(r.Size), unix.PROT_READ|unix.PROT_EXEC)
}

// AdviseHugePages asks the kernel to back r with huge pages, if it has them.
func (r Region) AdviseHugePages() {
	if r.Size > 0 {
		_ = unix.Madvise(r.Start.Bytes(r.Size), unix.MADV_HUGEPAGE) // a kernel without them refuses
	}
}

// Touch makes r resident, by writing a zero to each page. It is for memory that is not yet in use.
func (r Region) Touch() {
	for page := r.Start; page < r.End(); page += PageSize {
		*page.U8() = 0
	}
}

// Discard gives r's pages back to the system. They read as zeros afterwards.
func (r Region) Discard() error { return unix.Madvise(r.Start.Bytes(r.Size), unix.MADV_DONTNEED) }

// Populate maps r's pages as a write to each would. It has no effect before Linux 5.14.
func (r Region) Populate() {
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, uintptr(r.Start), uintptr(r.Size), unix.MADV_POPULATE_WRITE)
}

// Replace puts new pages of zeros in the place of r's, whatever those are.
func (r Region) Replace() error {
	_, err := mmap(r.Start, r.Size, readWrite, anonymous|unix.MAP_FIXED)
	return err
}

// Unmap frees r.
func (r Region) Unmap() error {
	if _, _, errno := unix.Syscall(unix.SYS_MUNMAP, uintptr(r.Start), uintptr(r.Size), 0); errno != 0 {
		return errno
	}
	return nil
}
