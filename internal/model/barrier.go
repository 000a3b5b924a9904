package model

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// This file is the write barrier for Go code. Generated code has its own, in the abi package.

// CardAt returns the address of the card that covers slot, in the space that starts at base.
func CardAt(base, slot mem.Addr) mem.Addr {
	return base + layout.CardTable + (slot-base)>>layout.CardShift
}

// MarkCard must follow each store of a reference into an object, so that a young collection finds it.
func MarkCard(base, slot mem.Addr) { dirty(CardAt(base, slot)) }

// MarkCards is MarkCard for size bytes of an object.
func MarkCards(start mem.Addr, size int) {
	if size > 0 {
		base := BaseOf(start)
		for card, last := CardAt(base, start), CardAt(base, start+mem.Addr(size-1)); card <= last; card++ {
			dirty(card)
		}
	}
}

func dirty(card mem.Addr) { *card.U8() = layout.CardDirty }
