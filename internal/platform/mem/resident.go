package mem

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Resident returns how many bytes of r are in memory. A part that has been unmapped meanwhile counts as none.
func (r Region) Resident() (bytes int64) {
	const mostPages = 1 << 16
	start := r.Start &^ (PageSize - 1)
	pages := make([]byte, min(AlignUp(r.End()-start, PageSize)/PageSize, mostPages))
	for ; start < r.End(); start += mostPages * PageSize {
		size := min(r.End()-start, mostPages*PageSize)
		clear(pages)
		_, _, _ = unix.Syscall(unix.SYS_MINCORE, uintptr(start), uintptr(size), uintptr(unsafe.Pointer(unsafe.SliceData(pages))))
		for _, page := range pages {
			bytes += int64(page&1) * PageSize
		}
	}
	return bytes
}
