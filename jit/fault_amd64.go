package jit

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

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

	// Where a siginfo_t says who raised the signal and at what address, and where a ucontext_t keeps registers.
	siginfoCode, siginfoAddress           = 8, 16
	ucontextR14, ucontextRSP, ucontextRIP = 88, 160, 168
)

// A signal's handler belongs to the process, and so to no VM.
var (
	nextBusHandler, nextNullHandler mem.Addr

	catchFaults = sync.OnceValue(func() error {
		bus, null := handlerAddresses()
		return errors.Join(installHandler(unix.SIGBUS, bus, &nextBusHandler), installHandler(unix.SIGSEGV, null, &nextNullHandler))
	})
)

func handlerAddresses() (bus, null mem.Addr)

// sigaction is the kernel's.
type sigaction struct {
	handler mem.Addr
	_       [3]uint64 // flags, restorer and mask
}

func installHandler(signal unix.Signal, handler mem.Addr, next *mem.Addr) error {
	page, err := mem.Map(mem.PageSize)
	if err != nil {
		return err
	}
	defer func() { _ = page.Unmap() }()
	swap := func(set, get mem.Addr) error {
		const maskSize = 8
		if _, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(set), uintptr(get), maskSize, 0, 0); errno != 0 {
			return fmt.Errorf("handle %s: %w", unix.SignalName(signal), errno)
		}
		return nil
	}
	if err := swap(0, page.Start); err != nil {
		return err
	}
	const ignore = 1 // SIG_IGN, just above SIG_DFL
	action := mem.At[sigaction](page.Start)
	if action.handler <= ignore {
		return nil // the host has asked for no handler, and then the runtime cannot throw either
	}
	*next, action.handler = action.handler, handler
	return swap(page.Start, 0)
}
