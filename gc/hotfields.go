package gc

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// hotClassesAtOnce keeps a pause from growing with the number of classes.
const hotClassesAtOnce = 1024

// hotFieldPass is how far the collector has come through the classes, since a vote changed one's hot field.
type hotFieldPass struct {
	underWay bool
	last     uint32
}

// favorHotFields moves some classes' hot fields to the front of their references. Copying is depth
// first in that order, so the field's object then lands right after the one that holds it.
func (h *Heap) favorHotFields() {
	pass := &h.hotFields
	if !pass.underWay {
		if !h.space.HotFieldsChanged.Swap(false) {
			return
		}
		*pass = hotFieldPass{underWay: true}
	}
	left := hotClassesAtOnce
	for c := range h.space.Classes.Since(&pass.last) {
		if hot := c.Hottest(); hot != 0 {
			refs := mem.Slice[int32](h.space.At(c.Metadata.RefOffsets), int(c.Metadata.RefCount))
			if i := slices.Index(refs, hot); i >= 0 {
				refs[0], refs[i] = refs[i], refs[0]
				c.Metadata.Flags |= layout.ClassHasHotField
			}
		}
		if left--; left == 0 {
			return
		}
	}
	pass.underWay = false
}
