package gc

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Objects yields every object, live or not, without collecting. The world is stopped.
// Whatever a dead object refers to is among them too, since only a collection frees anything.
func (h *Heap) Objects(yield func(model.Ref) bool) {
	invariant.WorldStopped()
	for _, a := range h.inUse() {
		for at := a.start; at < a.top; {
			if *at.U32() == 0 { // the unused end of a thread's buffer
				at += wordSize
			} else if gap := fillerSize(at); gap != 0 {
				at += gap
			} else if yield(model.Ref(at)) {
				at += sizeOf(at, metadataOf(h.base, at))
			} else {
				return
			}
		}
	}
}

// Compacted yields every object in address order. It is valid only straight after a full
// collection, while the world is still stopped.
func (h *Heap) Compacted(yield func(model.Ref) bool) {
	for object := h.old.start; object < h.old.top && yield(model.Ref(object)); {
		object += sizeOf(object, metadataOf(h.base, object))
	}
}

// markGap lets a walk step over unused memory.
func markGap(start, end mem.Addr) {
	if start < end {
		*start.U64() = uint64(end-start)/wordSize<<32 | filler
	}
}
