package jit

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/host"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/jit/abi"
)

// Touching a mapped file past its end raises SIGBUS, which Java reports as an
// InternalError. Go's handler ends the process if that happens in generated
// code, so ours comes first. It sends an access that abi.Guard has marked down
// its slow path, where the runtime repeats it and throws.
//
// Optimized code lets an access through null raise SIGSEGV. Our handler knows that by
// the address, which is at the start of the space in the Base register, and makes a
// call of the Runtime stub out of it. Both pass every other signal on.

//nolint:unused // only the assembly reads these
const (
	guardSignature = abi.GuardSignature
	trapSize       = abi.TrapSize
	nullTrap       = layout.NullTrap
	unmapped       = layout.CardTable
	spaceMask      = layout.SpaceSize - 1

	siginfoCode, siginfoAddress           = host.SiginfoCode, host.SiginfoAddress
	ucontextR14, ucontextRSP, ucontextRIP = host.UcontextR14, host.UcontextRSP, host.UcontextRIP
)

// A signal's handler belongs to the process, and so to no VM.
var (
	nextBusHandler, nextNullHandler mem.Addr

	catchFaults = sync.OnceValue(func() error {
		bus, null := handlerAddresses()
		return errors.Join(host.Intercept(unix.SIGBUS, bus, &nextBusHandler), host.Intercept(unix.SIGSEGV, null, &nextNullHandler))
	})
)

func handlerAddresses() (bus, null mem.Addr)
