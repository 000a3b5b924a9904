package gc

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// This file describes what the collector keeps outside the heap, for operators' reports.

// TablesRegion is the addresses of the collector's side tables.
func (h *Heap) TablesRegion() mem.Region { return h.tables.region }

// InternTable describes the table of interned strings.
type InternTable struct {
	Slots, SlotBytes int
	// LongestProbe is the most slots that the search for one of the strings reads.
	LongestProbe int
	Strings      []model.Ref
}

// Interned returns the interned strings that have not been collected. The world is stopped.
func (h *Heap) Interned() InternTable {
	invariant.WorldStopped()
	entries := h.interned.entries
	table := InternTable{Slots: len(entries) + len(h.interned.restored), SlotBytes: mem.SizeOf[internEntry]()}
	for _, entry := range h.interned.restored {
		if entry.Value != 0 {
			table.Strings = append(table.Strings, model.Root(h.space.At(layout.Offset(entry.Value))).Get())
		}
	}
	for i, entry := range entries {
		if s := entry.handle.Get(); s != model.Null {
			table.Strings = append(table.Strings, s)
			table.LongestProbe = max(table.LongestProbe, (i-int(entry.hash))&(len(entries)-1)+1)
		}
	}
	return table
}
