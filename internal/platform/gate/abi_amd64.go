package gate

import (
	"github.com/troupe-vm/troupe/internal/arch/amd64"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// How many arguments System V passes in registers.
const (
	intRegisters   = 6
	floatRegisters = 8
)

// TokenRegister carries a Table.Token to the gate. C passes nothing in it.
const TokenRegister = amd64.R11

// C code may change the floating-point mode in MXCSR: how results are rounded, whether
// subnormal numbers are flushed to zero, and which exceptions trap. Go and Java allow only
// the standard mode, so every crossing from C restores it, and every return to C undoes that.
const (
	StandardFloatMode = 0x1f80
	FloatModeMask     = 0xffc0 // the other bits only record exceptions
	// FloatModeSaved is set in a saved mode, where 0 stands for the standard one. MXCSR does not have this bit.
	FloatModeSaved = 1 << 16
)

// EntrySize is the distance between a Table's entries.
const EntrySize = 16

// The assembly fills these in. Each routine follows C's conventions, not Go's.
var trampolineAddress, runAddress, gateAddress, threadStartAddress, dropMAddress, preemptionTestAddress mem.Addr

// Address is the gate itself. Generated code may call it in place of an entry:
// as a C function, on the OS thread's own stack, with a token in TokenRegister.
func Address() mem.Addr { return gateAddress }

// entryCode returns n entries, for the tokens from first on.
func entryCode(first uint64, n int) []byte {
	var a amd64.Assembler
	gate := a.NewLabel()
	for slot := range uint64(n) {
		a.Mov(amd64.S64, TokenRegister, amd64.Imm64(first+slot))
		a.Jmp(amd64.AtLabel(gate))
		a.Align(EntrySize)
	}
	a.Bind(gate)
	a.Word64(uint64(gateAddress))
	return a.Finish()
}

// runtimeBindsMs reports whether the runtime already keeps Ms bound to foreign threads.
func runtimeBindsMs() bool

// startBindingMs has the runtime store each M that it lends in boundMKey.
func startBindingMs()
