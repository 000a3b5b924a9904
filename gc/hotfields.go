package gc

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// favorHotFields moves each class's hot field to the front of its references. Copying is depth
// first in that order, so the field's object then lands right after the one that holds it.
func (h *Heap) favorHotFields() {
	if !h.space.HotFieldsChanged.Swap(false) {
		return
	}
	for c := range h.space.Classes.All() {
		refs := mem.Slice[int32](h.space.At(c.Metadata.RefOffsets), int(c.Metadata.RefCount))
		if i := slices.Index(refs, c.Hottest()); i >= 0 {
			refs[0], refs[i] = refs[i], refs[0]
			c.Metadata.Flags |= layout.ClassHasHotField
		}
	}
}
