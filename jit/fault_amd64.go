package jit

import (
	"errors"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/arch/amd64/abi"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/signals"
)

// Touching a mapped file past its end raises SIGBUS, which Java reports as an
// InternalError. Go's handler ends the process if that happens in generated
// code, so ours comes first. It sends an access that abi.Guard has marked down
// its slow path, where the runtime repeats it and throws.
//
// Optimized code lets an access through null raise SIGSEGV. Our handler knows that by
// the address, which is at the start of the space in the Base register, and makes a
// call of the Runtime stub out of it.
//
// A C function may return with floating-point exceptions set to trap, which a call from compiled
// code does not stop to check. If Java's arithmetic then raises SIGFPE, the third handler saves
// that mode for C, and repeats the instruction in the standard one.
//
// All three pass every other signal on.

//nolint:unused // only the assembly reads these
const (
	guardSignature = abi.GuardSignature
	trapSize       = abi.TrapSize
	nullTrap       = layout.NullTrap
	unmapped       = layout.CardTable
	spaceMask      = layout.SpaceSize - 1

	contextBase, contextJavaSP, contextFloatMode = layout.ContextBase, layout.ContextJavaSP, layout.ContextFloatMode
	notInC                                       = layout.NotInC
	standardFloatMode, floatModeSaved            = gate.StandardFloatMode, gate.FloatModeSaved

	ucontextR15, ucontextFloats, floatsMode = signals.UcontextR15, signals.UcontextFloats, signals.FloatsMode
	siginfoCode, siginfoAddress             = signals.SiginfoCode, signals.SiginfoAddress
	ucontextR14, ucontextRSP, ucontextRIP   = signals.UcontextR14, signals.UcontextRSP, signals.UcontextRIP
)

// A signal's handler belongs to the process, and so to no VM.
var (
	nextBusHandler, nextNullHandler, nextFloatHandler mem.Addr

	catchFaults = sync.OnceValue(func() error {
		bus, null, float := handlerAddresses()
		return errors.Join(
			signals.Intercept(syscall.SIGBUS, bus, &nextBusHandler),
			signals.Intercept(syscall.SIGSEGV, null, &nextNullHandler),
			signals.Intercept(syscall.SIGFPE, float, &nextFloatHandler),
		)
	})
)

func handlerAddresses() (bus, null, float mem.Addr)
