package host

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// NameThread sets the name that the kernel shows for the calling thread, which is at most 15 bytes.
func NameThread(name string) {
	var text [16]byte
	copy(text[:len(text)-1], name)
	_, _, _ = unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&text)), 0) // a sandbox may refuse
}
