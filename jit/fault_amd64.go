package jit

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/jit/abi"
)

// Touching a mapped file past its end raises SIGBUS, which Java reports as an
// InternalError. Go's handler ends the process if that happens in generated
// code, so ours comes first. It sends an access that abi.Guard has marked down
// its slow path, where the runtime repeats it and throws.

//nolint:unused // only the assembly reads these
const (
	guardSignature = abi.GuardSignature
	siginfoCode    = 8   // where a siginfo_t says who raised the signal
	ucontextRIP    = 168 // where a ucontext_t keeps the program counter
)

// A signal's handler belongs to the process, and so to no VM.
var (
	nextBusHandler mem.Addr //nolint:unused // only the assembly reads it
	catchBusErrors = sync.OnceValue(installBusHandler)
)

func busHandlerAddress() mem.Addr

// sigaction is the kernel's.
type sigaction struct {
	handler mem.Addr
	_       [3]uint64 // flags, restorer and mask
}

func installBusHandler() error {
	page, err := mem.Map(mem.PageSize)
	if err != nil {
		return err
	}
	defer func() { _ = page.Unmap() }()
	swap := func(set, get mem.Addr) error {
		const maskSize = 8
		if _, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGBUS), uintptr(set), uintptr(get), maskSize, 0, 0); errno != 0 {
			return fmt.Errorf("handle SIGBUS: %w", errno)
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
	nextBusHandler, action.handler = action.handler, busHandlerAddress()
	return swap(page.Start, 0)
}
