package gc

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
)

// favorHotFields moves each class's hot field to the front of its references. Copying is depth
// first in that order, so the field's object then lands right after the one that holds it.
func (h *Heap) favorHotFields() {
	if !h.space.HotFieldsChanged.Swap(false) {
		return
	}
	for c := range h.space.Classes.All() {
		refs := mem.Slice[int32](h.space.At(c.Record.RefOffsets), int(c.Record.RefCount))
		if i := slices.Index(refs, c.Hottest()); i >= 0 {
			refs[0], refs[i] = refs[i], refs[0]
			c.Record.Flags |= layout.ClassHasHotField
		}
	}
}
