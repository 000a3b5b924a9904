package gc

import "github.com/troupe-vm/troupe/internal/platform/mem"

// wholeCopy is the most bytes that Go's memmove moves through registers alone.
// Beyond that it may use string instructions, which promise nothing above a byte.
const wholeCopy = 256

// Copy copies size bytes, which may overlap, so that no other thread sees a part
// of an element of 1<<elementShift bytes. It marks no cards.
func Copy(to, from mem.Addr, size int, elementShift uint8) {
	switch {
	case elementShift == 0:
		copy(to.Bytes(size), from.Bytes(size))
	case size <= wholeCopy:
		copyWhole(to, from, size)
	case to-from >= mem.Addr(size):
		for ; size > wholeCopy; size -= wholeCopy {
			copyWhole(to, from, wholeCopy)
			to, from = to+wholeCopy, from+wholeCopy
		}
		copyWhole(to, from, size)
	default:
		for size > wholeCopy {
			size -= wholeCopy
			copyWhole(to+mem.Addr(size), from+mem.Addr(size), wholeCopy)
		}
		copyWhole(to, from, size)
	}
}

// copyWhole stays a call because Go 1.26 fails to compile a copy of constant size between Addrs.
//
//go:noinline
func copyWhole(to, from mem.Addr, size int) {
	if size == 2 { // memmove takes these a byte at a time
		*to.U16() = *from.U16()
	} else {
		copy(mem.At[[wholeCopy]byte](to)[:size], mem.At[[wholeCopy]byte](from)[:size])
	}
}
