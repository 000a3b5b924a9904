package ssa

import (
	"github.com/troupe-vm/troupe/jit/internal/backend"
	"github.com/troupe-vm/troupe/jit/internal/scratch"
)

// workspace is the memory that one compilation leaves to the next. None of it may be a part of the result.
type workspace struct {
	valueSlab   scratch.Slab[value]
	blockSlab   scratch.Slab[block]
	stateSlab   scratch.Slab[frameState]
	slotSlab    scratch.Slab[int32]
	listSlab    scratch.Slab[*value]
	equalSlab   scratch.Slab[equalValue]
	numbers     map[valueKey]*equalValue
	machineCode backend.Func
}

var spareWorkspace scratch.Spare[workspace]

func (w *workspace) release() {
	w.valueSlab.Reset()
	w.blockSlab.Reset()
	w.stateSlab.Reset()
	w.slotSlab.Reset()
	w.listSlab.Reset()
	w.equalSlab.Reset()
	w.numbers = scratch.Emptied(w.numbers)
	w.machineCode.Reset()
	spareWorkspace.GiveBack(w)
}
