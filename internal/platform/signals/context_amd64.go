package signals

import "github.com/troupe-vm/troupe/internal/platform/mem"

// Registers are those of a thread that a signal has interrupted, in the kernel's order.
type Registers struct {
	R8, R9, R10, R11, R12, R13, R14, R15 uint64
	DI, SI, BP, BX, DX, AX, CX, SP       uint64
	PC, Flags                            uint64
}

// General returns the sixteen general registers, in the order of their DWARF numbers.
func (r *Registers) General() [16]uint64 {
	return [...]uint64{r.AX, r.DX, r.CX, r.BX, r.SI, r.DI, r.BP, r.SP, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15}
}

// What a handler in assembly needs to know of its arguments.
const (
	// Where a ucontext_t keeps the Registers, and some of them.
	UcontextRegisters = 40
	UcontextR14       = 88
	UcontextR15       = 96
	UcontextRSP       = 160
	UcontextRIP       = 168
	UcontextFloats    = 224 // a pointer to the floating-point registers
	FloatsMode        = 24  // where MXCSR is among those

	// The kernel's frame has a siginfo_t just after its ucontext_t, which is shorter than the C library's.
	UcontextSize = 304
	SiginfoSize  = 128

	// Where a siginfo_t says who raised the signal. The rest depends on that.
	SiginfoCode     = 8
	SiginfoAddress  = 16 // of a fault
	SiginfoSender   = 16 // from a process
	SiginfoOverruns = 20 // from a timer
	SiginfoValue    = 24
)

// ClearFloatState is for a copy of a ucontext_t, whose pointer to the floating-point registers would dangle.
func ClearFloatState(context mem.Addr) { *context.Plus(UcontextFloats).U64() = 0 }
