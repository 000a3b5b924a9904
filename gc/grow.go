package gc

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Redefinition can add fields to a class, so its objects must grow. That is done straight after a full
// collection, with the world still stopped. Each is copied to the top of the old space, which has addresses
// beyond -Xmx. The objects around it stay where they are, since C may have pinned some.

// growth is an object that becomes larger.
type growth struct {
	original mem.Region
	size     int
}

// Grow pads each object with zeros to the size that newSize gives it. The caller must
// then give the classes their new sizes. If there is no room, nothing changes.
func (h *Heap) Grow(newSize func(object model.Ref) int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var grown []growth
	added, total := 0, 0
	for object := range h.Objects {
		if size := newSize(object); size > object.Size() {
			added, total = added+size-object.Size(), total+size
			if !h.hasRoomFor(added) || total > int(h.old.reserved.End()-h.old.top) {
				return ErrHeapFull
			}
			grown = append(grown, growth{mem.Region{Start: mem.Addr(object), Size: object.Size()}, size})
		}
	}
	if added == 0 {
		return nil
	}
	if !h.commitOld(total) {
		return ErrHeapFull
	}
	h.moveToTop(grown, total)
	for i := 0; i < len(grown); {
		start, end := grown[i].original.Start, grown[i].original.End()
		for i++; i < len(grown) && grown[i].original.Start == end; i++ {
			end = grown[i].original.End()
		}
		h.free.add(start, end)
	}
	h.occupied += added
	h.sizing.live += added
	h.applySizes()
	return nil
}

func (h *Heap) moveToTop(grown []growth, total int) {
	first := h.old.extend(total)
	clear(first.Bytes(total))
	to := first
	for _, g := range grown {
		copy(to.Bytes(g.size), g.original.Start.Bytes(g.original.Size))
		h.tables.noteStart(to, to+mem.Addr(g.size))
		*g.original.Start.U64() = forwardingHeader(to)
		to += mem.Addr(g.size)
	}
	forward := func(slot *layout.NarrowRef) {
		if *slot != 0 && *widen(h.base, *slot).U32() == forwarded {
			*slot = forwardedTo(*widen(h.base, *slot).U64())
		}
	}
	forwardSlot := func(slot mem.Addr) { forward(model.NarrowAt(slot)) }
	h.VisitRoots(model.AllRoots, forward)
	for object := range h.oldWalker().objects(h.old.start, first) {
		h.eachSlot(object, forwardSlot)
	}
	model.MarkCards(first, total) // a copy may refer to a pinned array in the nursery
	to = first
	for _, g := range grown {
		h.eachSlot(to, forwardSlot)
		if moved := model.Ref(to); moved.ClassMetadata().Shape == layout.ShapeMirror {
			moved.SetInt(layout.MirrorSize, int32(g.size))
		}
		to += mem.Addr(g.size)
	}
}
