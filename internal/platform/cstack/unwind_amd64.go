package cstack

import (
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// DWARF's numbers of the registers.
const (
	stackPointer  = 7
	returnAddress = 16
	registerCount = 17
)

// Unwind returns the PC in r and then the return addresses, up to a limit. It goes as far as
// the first that is in code with no call frame information, such as Go's or the VM's stubs.
// Wild says that r's PC is where a bad call has led, so that it has no frame.
func (all *Libraries) Unwind(r *signals.Registers, wild bool, limit int) []mem.Addr {
	var registers [registerCount]uint64
	general, pcs := r.General(), []mem.Addr{mem.Addr(r.PC)}
	copy(registers[:], general[:])
	safely(func() {
		// A call can be the last instruction of its function, so a caller is looked up just before it goes on.
		for pc := pcs[0]; len(pcs) < limit; pc, wild = pcs[len(pcs)-1]-1, false {
			frame := rules{base: stackPointer, offset: 8, saved: [registerCount]int64{returnAddress: -8}}
			if library := all.Find(pc); !wild {
				if library == nil {
					return
				}
				frame = library.rulesAt(pc)
			}
			if frame.saved[returnAddress] == 0 {
				return
			}
			sp := registers[frame.base] + uint64(frame.offset)
			for register, offset := range frame.saved {
				if offset != 0 {
					registers[register] = *mem.Addr(sp + uint64(offset)).U64()
				}
			}
			registers[stackPointer], pcs = sp, append(pcs, mem.Addr(registers[returnAddress]))
		}
	})
	return pcs
}
