package embedding

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe"
)

// onOwnOSThread runs work on an OS thread that nothing else gets until the test ends.
func onOwnOSThread(t *testing.T, work func()) {
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer func() { <-t.Context().Done() }()
		defer close(done)
		work()
	}()
	<-done
}

// burn has the calling OS thread use that much CPU time.
func burn(amount time.Duration) {
	used := func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every kernel has this clock
		return time.Duration(now.Nano())
	}
	for end := used() + amount; used() < end; {
		continue
	}
}

// TestPoolThreadOnManyOSThreads follows one Java thread, the only one in its pool.
func TestPoolThreadOnManyOSThreads(t *testing.T) {
	const inJava, inGo = 10 * time.Millisecond, 100 * time.Millisecond
	var vm *troupe.VM
	vm = newVM(t, nativeAccess, troupe.WithPoolSize(1),
		troupe.WithNative("Clocks", "dumpThreads", func(ctx context.Context) (string, error) { return vm.DumpThreads(ctx) }))
	got(vm.CallStatic(background, "Lib", "load", compileC(t, "clocks"))).is(t, nil)
	read := func(clock string) time.Duration {
		return time.Duration(must(must(troupe.Func0[int64](background, vm, "Clocks", clock))(background)))
	}
	id := must(vm.CallStatic(background, "Clocks", "id"))
	var last time.Duration
	for _, spend := range []string{"spendWatched", "spend", "spend"} {
		onOwnOSThread(t, func() {
			got(vm.CallStatic(background, "Clocks", spend, int64(inJava))).is(t, true)
			got(vm.CallStatic(background, "Clocks", "id")).is(t, id)
			before := read("time")
			burn(inGo)
			tool, after := read("toolTime"), read("time")
			if before < last+inJava || tool < before || after < tool || after >= before+inGo {
				t.Errorf("%v, then %v after %s; after the host's own work, %v for tools and %v", last, before, spend, tool, after)
			}
			last = after
		})
	}
	// This comes last, as the dump may leave another thread in the pool.
	onOwnOSThread(t, func() { got(vm.CallStatic(background, "Clocks", "dumpHasOSThread")).is(t, true) })
}

func TestIdleThreadHasNoOSThread(t *testing.T) {
	vm := newVM(t)
	pinned, release := vm.Pin(background)
	defer release()
	id := must(vm.CallStatic(pinned, "Clocks", "id"))
	dump := must(vm.DumpThreads(background))
	if want := fmt.Sprintf("#%d [0] prio=5 cpu=", id); !strings.Contains(dump, want) {
		t.Errorf("no %q in:\n%s", want, dump)
	}
}
