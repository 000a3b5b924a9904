package gc

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// C code that has the address of an array's elements runs without VM access, so collections go on around it.
// The array is pinned (pins.go in package thread), and each kind of collection leaves it where it is:
//
//   - A scavenge forwards it to itself. It stays in the emptied space as an obstacle, which allocation
//     steps over, until a collection finds it no longer pinned.
//   - Evacuation passes over its region.
//   - Compaction slides the other objects up to it, and goes on after it.
//
// Only arrays of primitives are pinned, so an obstacle holds no references.

// pinned returns the memory of the pinned arrays, in order of address. The world is stopped.
// A thread may drop a pin meanwhile, so a pause asks once.
func (h *Heap) pinned() (pins []mem.Region) {
	var arrays []mem.Addr
	for t := range h.threads.All() {
		for array := range t.Pins {
			arrays = append(arrays, mem.Addr(array))
		}
	}
	slices.Sort(arrays)
	for _, array := range slices.Compact(arrays) {
		pins = append(pins, mem.Region{Start: array, Size: int(sizeOf(array, metadataOf(h.base, array)))})
	}
	return pins
}

// within returns the pins that start from start to end.
func within(pins []mem.Region, start, end mem.Addr) []mem.Region {
	return slices.DeleteFunc(slices.Clone(pins), func(pin mem.Region) bool { return pin.Start < start || pin.Start >= end })
}

// forwardToThemselves keeps a scavenge from copying some arrays, until it calls restore.
func forwardToThemselves(pins []mem.Region) (restore func()) {
	headers := make([]uint64, len(pins))
	for i, pin := range pins {
		headers[i], *pin.Start.U64() = *pin.Start.U64(), forwardingHeader(pin.Start)
	}
	return func() {
		for i, pin := range pins {
			*pin.Start.U64() = headers[i]
		}
	}
}
