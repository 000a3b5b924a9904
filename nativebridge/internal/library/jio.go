package library

import (
	"sync"
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// A jioFunction is one of the printf-like exports of libjvm.so. They need nothing of a VM.
type jioFunction struct {
	name     string
	fixed    int // how many arguments precede the "..." or the va_list
	variadic bool
	print    func(f *gate.Frame, args mem.Addr) int32
}

var jioFunctions = [...]jioFunction{
	{"jio_snprintf", 3, true, printToBuffer},
	{"jio_vsnprintf", 3, false, printToBuffer},
	{"jio_fprintf", 2, true, printToStream},
	{"jio_vfprintf", 2, false, printToStream},
}

type stdioFunctions struct{ vsnprintf, vfprintf, fflush mem.Addr }

var stdio = sync.OnceValue(func() stdioFunctions {
	return stdioFunctions{gate.Symbol("vsnprintf"), gate.Symbol("vfprintf"), gate.Symbol("fflush")}
})

func (j jioFunction) serve(f *gate.Frame) { f.Return(uint64(j.call(f))) }

func (j jioFunction) call(f *gate.Frame) int32 {
	if !j.variadic {
		return j.print(f, mem.Addr(f.Arg(j.fixed)))
	}
	args := gate.Malloc(int(unsafe.Sizeof(gate.VaList{})))
	if args == 0 {
		return -1
	}
	defer gate.Free(args)
	*mem.At[gate.VaList](args) = f.Args(j.fixed)
	return j.print(f, args)
}

// printToBuffer is vsnprintf, except that it returns -1 when the text does not
// fit, and ends the buffer with a NUL even after an error.
func printToBuffer(f *gate.Frame, args mem.Addr) int32 {
	buffer, size := mem.Addr(f.Arg(0)), int64(f.Arg(1))
	if size <= 0 {
		return -1
	}
	n := int32(gate.Call(stdio().vsnprintf, uintptr(buffer), uintptr(size), uintptr(f.Arg(2)), uintptr(args)))
	if n < 0 || int64(n) >= size {
		*(buffer + mem.Addr(size-1)).U8() = 0
		return -1
	}
	return n
}

// printToStream is vfprintf. It flushes, because a Go process exits without flushing C's streams.
func printToStream(f *gate.Frame, args mem.Addr) int32 {
	stream := uintptr(f.Arg(0))
	n := int32(gate.Call(stdio().vfprintf, stream, uintptr(f.Arg(1)), uintptr(args)))
	gate.Call(stdio().fflush, stream)
	return n
}
