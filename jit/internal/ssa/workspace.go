package ssa

import (
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// workspace is the memory that one compilation leaves to the next. None of it may be a part of the result.
type workspace struct {
	valueSlab   scratch.Slab[value]
	blockSlab   scratch.Slab[block]
	listSlab    scratch.Slab[*value]
	liveSlab    scratch.Slab[liveValue]
	equalSlab   scratch.Slab[equalValue]
	numbers     map[valueKey]*equalValue
	safepoints  []framemap.Safepoint
	scopeValues []framemap.Value
}

var spareWorkspace scratch.Spare[workspace]

func (w *workspace) release() {
	w.valueSlab.Reset()
	w.blockSlab.Reset()
	w.listSlab.Reset()
	w.liveSlab.Reset()
	w.equalSlab.Reset()
	w.numbers = scratch.Emptied(w.numbers)
	clear(w.safepoints)
	spareWorkspace.GiveBack(w)
}
