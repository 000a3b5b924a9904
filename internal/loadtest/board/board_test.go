package board

import (
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// denyMemfdCreate applies to the test's own thread, which ends with the test.
func denyMemfdCreate(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_MEMFD_CREATE, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		t.Fatal(errno)
	}
}

func TestBoardIsSharedWhereMemfdCreateIsDenied(t *testing.T) {
	denyMemfdCreate(t)
	made, err := New(1, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer made.Close()
	opened, err := Open(made.File)
	if err != nil {
		t.Fatal(err)
	}
	opened.Records[0].SetName("shared")
	if name := made.Records[0].Name(); name != "shared" {
		t.Errorf("the record is named %q", name)
	}
}
