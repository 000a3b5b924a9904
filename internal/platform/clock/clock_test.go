package clock

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAThreadsClockIsItsOwn(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := unix.Gettid()
	if before, between, after := OwnCPU.Read(), CPU(thread).Read(), OwnCPU.Read(); between < before || after < between {
		t.Errorf("read %d between %d and %d", between, before, after)
	}
	if CPU(thread).Thread() != thread || UserCPU(thread).Thread() != thread {
		t.Errorf("clocks %d and %d are not those of thread %d", CPU(thread), UserCPU(thread), thread)
	}
}
