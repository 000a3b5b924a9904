package gate

import (
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func TestThisRuntimePassesAsANewRelease(t *testing.T) {
	if err := checkRuntime("go1.999", errLayout); err != nil {
		t.Error(err)
	}
}

func TestChangedRuntimeIsNamed(t *testing.T) {
	type wider struct{ signalPending atomic.Uint64 }
	type g struct{ m *wider }
	for want, changed := range map[string]reflect.Type{
		"g.m":             findType("*runtime.noSuchType"),
		"m.signalPending": reflect.TypeOf(&g{m: &wider{signalPending: atomic.Uint64{}}}),
	} {
		_, err := findLayout(changed)
		if err = checkRuntime("go1.999", err); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "go1.999") {
			t.Errorf("without %s: %v", want, err)
		}
	}
}

// pendingWord is signalPending of the calling thread's M.
func pendingWord() *atomic.Uint32 { return mem.Of(fieldOfM(goLayout.signalPending)).Atomic32() }

func TestCRunsWithPreemptionHeld(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	seen := Malloc(4)
	defer Free(seen)
	Call(Symbol("memcpy"), uintptr(seen), uintptr(mem.Of(pendingWord())), 4)
	if *seen.U32() != signalsHeld || pendingWord().Load() == signalsHeld {
		t.Errorf("the word is %d in C, and %d afterwards", *seen.U32(), pendingWord().Load())
	}
	table := newTable(t, 1, func(_ int, f *Frame) { f.Return(uint64(pendingWord().Load())) })
	if Call(table.Entry(0)) == signalsHeld {
		t.Error("a callback cannot be preempted")
	}
}

func TestPreemptionNeverInterruptsC(t *testing.T) {
	const threads, cycles, depth = 4, 100, 500
	var stop atomic.Bool
	interrupted := make(chan int)
	moment := Malloc(mem.SizeOf[unix.Timespec]())
	defer Free(moment)
	*mem.At[unix.Timespec](moment) = unix.Timespec{Nsec: 1000}
	sleep := Symbol("nanosleep")
	for range threads {
		err := StartThread(0, func() {
			count := 0
			for !stop.Load() {
				none := uintptr(descend(depth) - depth) // some time in Go, to be seen running
				count -= int(int32(Call(sleep, uintptr(moment), none)))
			}
			interrupted <- count
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for range cycles {
		runtime.GC()
	}
	stop.Store(true)
	for range threads {
		if count := <-interrupted; count != 0 {
			t.Errorf("%d sleeps were cut short", count)
		}
	}
}
