package proc

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
)

func TestSelf(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if threads, err := Threads(); err != nil || !slices.Contains(threads, ThreadID()) {
		t.Errorf("thread %d is not among %v: %v", ThreadID(), threads, err)
	}
	if count, resident := ThreadCount(), ResidentMemory(); count < 1 || resident < 1<<20 {
		t.Errorf("%d threads and %d resident bytes", count, resident)
	}
	if niceness, ok := Niceness(ThreadID()); !ok || niceness < -20 || niceness > 19 {
		t.Errorf("niceness is %d, %t", niceness, ok)
	}
	if !Exists(os.Getpid()) {
		t.Error("this process does not exist")
	}
}

func TestKilledBy(t *testing.T) {
	for script, want := range map[string]string{"kill -KILL $$": "SIGKILL", "exit 9": ""} {
		cmd := exec.Command("sh", "-c", script)
		if err := cmd.Run(); cmd.ProcessState == nil {
			t.Fatal(err)
		}
		if signal, killed := KilledBy(cmd.ProcessState); signal != want || killed != (want != "") {
			t.Errorf("%s: got %q, %t", script, signal, killed)
		}
	}
}
