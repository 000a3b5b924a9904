package gate

import (
	"unsafe"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

var briefAddress mem.Addr

//go:linkname asmcgocall runtime.asmcgocall
//go:noescape
func asmcgocall(fn mem.Addr, arg unsafe.Pointer) int32

// CallBrief calls a C function that neither waits nor calls back, without telling Go's scheduler.
func CallBrief(fn mem.Addr, a, b uintptr) {
	asmcgocall(briefAddress, unsafe.Pointer(&[3]uintptr{uintptr(fn), a, b}))
}
