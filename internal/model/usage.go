package model

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// This file says where a space's memory is, and how much of it is in use, for operators' reports.

// MetadataRegion is the addresses that metadata may take.
func (s *Space) MetadataRegion() mem.Region {
	return mem.Region{Start: s.At(layout.Metadata), Size: layout.Heap - layout.Metadata}
}

// MetadataCommitted is MetadataInGo, and the bytes that arenas hold or have held. Freed ones are reused, and not returned to the system.
func (s *Space) MetadataCommitted() int64 {
	return int64(s.MetadataEnd()-layout.Metadata) + s.MetadataInGo()
}

// CardTableRegion is the addresses of the card table.
func (s *Space) CardTableRegion() mem.Region {
	return mem.Region{Start: s.At(layout.CardTable), Size: layout.Metadata - layout.CardTable}
}

// Region is the addresses of the pool's handles.
func (p *HandlePool) Region() mem.Region { return p.region.Region }

// Usage returns the bytes of the arena's chunks, and how many of them it could still hand out.
func (a *Arena) Usage() (capacity, free int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for size, blocks := range a.spare {
		free += int64(size * len(blocks))
	}
	return int64(a.capacity), free + int64(a.end-a.top)
}

// Tier names the compiler that has made c.
func (c *Compiled) Tier() string {
	if c.Frames != nil {
		return "optimized"
	}
	return "baseline"
}
