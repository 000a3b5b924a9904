package signals

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/gate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWakeupInterruptsABlockedRead(t *testing.T) {
	InstallWakeupHandler()
	InstallWakeupHandler()
	if action, _ := swapAction(wakeup, nil); action.flags&onStack == 0 {
		t.Errorf("flags are %#x", action.flags)
	}
	var pipe [2]int
	check(t, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	defer func() { check(t, errors.Join(unix.Close(pipe[1]), unix.Close(pipe[0]))) }()
	thread, result := make(chan int), make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		thread <- unix.Gettid()
		_, err := unix.Read(pipe[0], make([]byte, 1))
		result <- err
	}()
	reader := <-thread
	for range 1000 {
		check(t, unix.Tgkill(unix.Getpid(), reader, wakeup))
		select {
		case err := <-result:
			if !errors.Is(err, unix.EINTR) {
				t.Errorf("read returned %v", err)
			}
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	t.Error("read stayed blocked")
}

func TestHostStillHearsSIGCHLD(t *testing.T) {
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, unix.SIGCHLD)
	defer signal.Stop(heard)
	KeepingSIGCHLD(func() {
		// This is what ProcessImpl.init does.
		gate.Call(gate.Symbol("signal"), uintptr(unix.SIGCHLD), 0)
	})
	check(t, unix.Kill(unix.Getpid(), unix.SIGCHLD))
	select {
	case <-heard:
	case <-time.After(10 * time.Second):
		t.Error("SIGCHLD was not delivered")
	}
}
