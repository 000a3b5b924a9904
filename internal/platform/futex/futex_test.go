package futex

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

func offHeap(t *testing.T) mem.Addr {
	t.Helper()
	page, err := mem.Map(mem.PageSize)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = page.Unmap() })
	return page.Start
}

func TestWakeReleasesEveryWaiter(t *testing.T) {
	for _, word := range []*atomic.Uint32{new(atomic.Uint32), offHeap(t).Atomic32()} {
		var waiters sync.WaitGroup
		for range 4 * runtime.GOMAXPROCS(0) {
			waiters.Go(func() {
				for word.Load() == 0 {
					Wait(word, 0, -1)
				}
			})
		}
		time.Sleep(5 * time.Millisecond)
		runtime.GC() // sleepers must not hold up Go's collector
		word.Store(1)
		Wake(word, math.MaxInt)
		waiters.Wait()
	}
}

func TestWaitSleepsUntilTimeout(t *testing.T) {
	var word atomic.Uint32
	Wait(&word, 1, -1) // another value: no sleep
	returns := 0
	for start := time.Now(); time.Since(start) < 30*time.Millisecond; returns++ {
		Wait(&word, 0, 10*time.Millisecond)
	}
	if returns > 10 {
		t.Errorf("Wait returned %d times in three timeouts", returns)
	}
}

// Each side stores its flag and loads the other's. Only one fences, yet both may never miss.
func TestBarrierOrdersAnUnfencedThread(t *testing.T) {
	for name, barrier := range map[string]func(){"Barrier": Barrier, "shootdown": shootdown} {
		if name == "shootdown" && !shootdownInterrupts() {
			continue
		}
		page := offHeap(t)
		fast, slow := page, page+64
		const rounds = 2000
		var fastSaw, slowSaw [rounds + 1]uint32
		var other sync.WaitGroup
		other.Go(func() {
			for i := uint32(1); i <= rounds; i++ {
				for slow.Atomic32().Load() < i-1 {
					runtime.Gosched()
				}
				*fast.U32() = i
				fastSaw[i] = slow.Atomic32().Load()
			}
		})
		for i := uint32(1); i <= rounds; i++ {
			Pause()
			slow.Atomic32().Store(i)
			barrier()
			slowSaw[i] = fast.Atomic32().Load()
		}
		other.Wait()
		for i := uint32(1); i <= rounds; i++ {
			if fastSaw[i] < i && slowSaw[i] < i {
				t.Fatalf("%s: both sides missed the other in round %d", name, i)
			}
		}
	}
}

func BenchmarkBarrier(b *testing.B) {
	start := time.Now()
	register()
	registering := time.Since(start)
	for b.Loop() {
		Barrier()
	}
	b.ReportMetric(float64(registering.Microseconds()), "µs/register")
}

func BenchmarkShootdown(b *testing.B) {
	for b.Loop() {
		shootdown()
	}
}

func TestShootdownNeedsNoMoreMemory(t *testing.T) {
	shootdown()
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_DATA, &limit); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: mem.PageSize, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	err := shootdownPage.Commit()
	if err := errors.Join(err, unix.Setrlimit(unix.RLIMIT_DATA, &limit)); err != nil {
		t.Fatal(err)
	}
}
