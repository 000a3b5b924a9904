package embedding

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sys/unix"

	"github.com/troupe-vm/troupe"
)

// samples counts those of a profile by their text: the frames, newest first, and then the labels.
type samples map[string]int64

func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // this clock is always there
	return time.Duration(now.Nano())
}

// repeatFor goes by CPU time, as the profiler does, so a busy machine gives as many samples.
func repeatFor(length time.Duration, work func()) {
	for start := cpuTime(); cpuTime()-start < length; {
		work()
	}
}

func profileOf(t *testing.T, work func()) samples {
	t.Helper()
	var out bytes.Buffer
	if err := pprof.StartCPUProfile(&out); err != nil {
		t.Fatal(err)
	}
	defer pprof.StopCPUProfile()
	work()
	pprof.StopCPUProfile()
	all := samples{}
	for _, s := range must(profile.Parse(&out)).Sample {
		var text strings.Builder
		for _, location := range s.Location {
			for _, line := range location.Line {
				fmt.Fprintf(&text, "%s:%d ", line.Function.Name, line.Line)
			}
		}
		all[fmt.Sprint(&text, s.Label)] += s.Value[0]
	}
	return all
}

func (all samples) count(pattern string) (n int64) {
	wanted := regexp.MustCompile(pattern)
	for text, count := range all {
		if wanted.MatchString(text) {
			n += count
		}
	}
	return n
}

func (all samples) has(t *testing.T, least int64, pattern string) {
	t.Helper()
	if n := all.count(pattern); n < least {
		var listing strings.Builder
		for text, count := range all {
			fmt.Fprintln(&listing, count, text)
		}
		t.Errorf("%d samples match %s, and at least %d should, of:\n%.6000s", n, pattern, least, &listing)
	}
}

// A stretch has 25 samples, of which the VM's other threads may take some.
const stretch, enough = 250 * time.Millisecond, 5

func callHot(ctx context.Context, t *testing.T, vm *troupe.VM, label, method string, rounds int) {
	t.Helper()
	pprof.Do(ctx, pprof.Labels("call", label), func(ctx context.Context) {
		repeatFor(stretch, func() { got(vm.CallStatic(ctx, "Hot", method, rounds)).is(t, nil) })
	})
}

func TestProfileKeepsLabels(t *testing.T) {
	vm := newVM(t)
	pinned, release := vm.Pin(background)
	defer release()
	got(vm.CallStatic(pinned, "Hot", "compute", 100)).is(t, nil) // the worker exists before any label does
	all := profileOf(t, func() {
		callHot(background, t, vm, "direct", "compute", 1000)
		callHot(t.Context(), t, vm, "handed off", "compute", 1000)
		callHot(pinned, t, vm, "pinned", "compute", 1000)
		got(0, vm.Do(t.Context(), func(ctx context.Context) error {
			callHot(ctx, t, vm, "in a scope", "compute", 1000)
			return nil
		})).is(t, 0)
	})
	all.has(t, enough, `^runtime.cgocall.*\.callHot.*\[direct\]`)
	all.has(t, enough, `^runtime.cgocall.*\[handed off\]`)
	all.has(t, enough, `^runtime.cgocall.*\[pinned\]`)
	all.has(t, enough, `^runtime.cgocall.*\[in a scope\]`)
	got(all.count(`Hot\.stir`), nil).is(t, int64(0))
}

func TestProfileNamesJava(t *testing.T) {
	vm, interpreting := newVM(t, troupe.WithProfiling()), newVM(t, troupe.WithProfiling(), troupe.WithOptions("-Xint"))
	inner := got(vm.Implement(background, "java.lang.Runnable", troupe.Methods{
		"run": func() { callHot(background, t, interpreting, "nested", "compute", 100) },
	})).object(t)
	all := profileOf(t, func() {
		callHot(background, t, vm, "compiled", "compute", 1000)
		callHot(t.Context(), t, vm, "native", "compress", 10)
		callHot(background, t, interpreting, "interpreted", "compute", 100)
		callHot(background, t, interpreting, "runtime", "trace", 1000)
		got(inner.Call(background, "run")).is(t, nil)
		got(0, interpreting.Close(background)).is(t, 0) // its names outlive it
	})
	const computing = `^Hot\.stir:14 Hot\.compute:10 .*\.callHot.*`
	all.has(t, enough, computing+`\.TestProfileNamesJava.*\[compiled\]`)
	all.has(t, enough, computing+`\.TestProfileNamesJava.*\[interpreted\]`)
	all.has(t, enough, computing+`\[nested\]`)
	all.has(t, enough, `^\S+ java\.util\.zip\.Deflater\.deflateBytesBytes.* Hot\.compress:25 .*\[native\]`)
	all.has(t, 1, `troupe/nativebridge/.* java\.lang\.Throwable\.\S+ Hot\.trace:31 .*\.callHot.*\[runtime\]`)
}

// Go would leave out a thread that never meets its scheduler, and one that has an ended thread's M.
func TestProfileSeesEveryThread(t *testing.T) {
	vm := newVM(t, troupe.WithProfiling())
	var busy sync.WaitGroup
	busy.Go(func() { got(vm.CallStatic(background, "Hot", "untilStopped")).is(t, nil) })
	eventually(t, "the loop runs", func() bool { return must(vm.GetStatic(background, "Hot", "running")) == true })
	all := profileOf(t, func() {
		repeatFor(stretch, func() { time.Sleep(time.Millisecond) })
		got(0, vm.SetStatic(background, "Hot", "stopped", true)).is(t, 0)
		busy.Wait()
		repeatFor(2*stretch, func() { got(vm.CallStatic(background, "Hot", "onNewThread", 5000)).is(t, nil) })
	})
	all.has(t, enough, `^Hot\.untilStopped`)
	all.has(t, 3*enough, `^Hot\.stir.* java\.lang\.Thread\.run`)
}

// The handler changes a running goroutine for a moment, which neither Go's collector nor a dump may notice.
func TestProfileBesideCollectionsAndDumps(t *testing.T) {
	vm := newVM(t, troupe.WithProfiling(), troupe.WithOptions("-Xprof:interval=1ms,file="+t.TempDir()+"/cpu"))
	var busy sync.WaitGroup
	all := profileOf(t, func() {
		for _, method := range []string{"compute", "trace"} {
			busy.Go(func() {
				repeatFor(4*stretch, func() { got(vm.CallStatic(background, "Hot", method, 100)).is(t, nil) })
			})
		}
		dump := make([]byte, 1<<20)
		repeatFor(4*stretch, func() {
			runtime.GC()
			runtime.Stack(dump, true)
		})
		busy.Wait()
	})
	all.has(t, 1, `Hot\.`)
}
