package gate

import (
	"bytes"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func TestProfileSeesACallThatBeganEarlier(t *testing.T) {
	lock := Malloc(4)
	defer Free(lock)
	spin := Symbol("pthread_spin_lock")
	Call(Symbol("pthread_spin_init"), uintptr(lock), 0)
	Call(spin, uintptr(lock))
	started, ended := make(chan mem.Addr), make(chan struct{})
	err := StartThread(0, func() {
		started <- Self()
		Call(spin, uintptr(lock))
		close(ended)
	})
	if err != nil {
		t.Fatal(err)
	}
	cpu := clock.CPU(ThreadID(<-started))
	letItRun := func(length time.Duration) {
		for start := cpu.Read(); cpu.Read()-start < int64(length); {
			time.Sleep(time.Millisecond)
		}
	}
	letItRun(20 * time.Millisecond)
	var out bytes.Buffer
	if err := pprof.StartCPUProfile(&out); err != nil {
		t.Error(err)
	}
	letItRun(200 * time.Millisecond)
	pprof.StopCPUProfile()
	Call(Symbol("pthread_spin_unlock"), uintptr(lock))
	<-ended
	if p, err := profile.Parse(&out); err != nil || !strings.Contains(p.String(), t.Name()+".func1") {
		t.Errorf("the profile lacks the thread: %v\n%v", err, p)
	}
}

func TestOnlyOneSymbolizer(t *testing.T) {
	if _, err := FindProfileLayout(); err != nil {
		t.Error(err)
	}
	// This one takes the argument's address, and names nothing.
	if err := SetSymbolizer(Symbol("labs")); err != nil {
		t.Error(err)
	}
	if err := SetSymbolizer(Symbol("getpid")); err == nil || !strings.Contains(err.Error(), "SetCgoTraceback") {
		t.Errorf("a second symbolizer: %v", err)
	}
}
