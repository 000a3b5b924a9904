package signals

import (
	"github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

var preemptionTest = gate.PreemptionTest() //nolint:unused // the assembly calls it

// jumpTo returns code that can open a C function, and goes on to target.
func jumpTo(target mem.Addr) []byte {
	var a amd64.Assembler
	a.Mov(amd64.S64, amd64.R11, amd64.Imm64(target))
	a.Jmp(amd64.R11)
	return a.Finish()
}
