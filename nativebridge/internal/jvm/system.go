package jvm

import (
	"slices"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) system() methods {
	setStream := func(name string) thread.Native {
		return func(t *thread.Thread, a args) (value, error) {
			t.Top().Method().Class().Field(name).Set(model.Null, a.Ref(0).Value())
			return 0, nil
		}
	}
	return methods{
		"registerNatives": nothing, "arraycopy": n.arraycopy, "identityHashCode": identityHash, "nanoTime": nanoTime,
		"setIn0": setStream("in"), "setOut0": setStream("out"), "setErr0": setStream("err"),
		"currentTimeMillis": func(*thread.Thread, args) (value, error) { return model.Long(time.Now().UnixMilli()), nil },
	}
}

func nanoTime(*thread.Thread, args) (value, error) { return model.Long(clock.Now()), nil }

func (n *Natives) runtime() methods {
	return methods{
		"availableProcessors": func(*thread.Thread, args) (value, error) { return value(n.Options.AvailableProcessors()), nil },
		"maxMemory":           func(*thread.Thread, args) (value, error) { return model.Long(n.Heap.Stats().Max), nil },
		"totalMemory":         func(*thread.Thread, args) (value, error) { return model.Long(n.Heap.Stats().Committed), nil },
		"freeMemory": func(*thread.Thread, args) (value, error) {
			stats := n.Heap.Stats()
			return model.Long(stats.Committed - stats.Used), nil
		},
		"gc": func(t *thread.Thread, _ args) (value, error) {
			switch {
			case n.Options.DisableExplicitGC:
			case n.Options.GC.ExplicitCycles:
				n.Heap.CollectConcurrently(t, "System.gc()")
			default:
				n.Heap.Collect(t, "System.gc()")
			}
			return 0, nil
		},
	}
}

// sinceFullCollection tells RMI's distributed collector how many milliseconds garbage may have lain unnoticed.
func (n *Natives) sinceFullCollection(*thread.Thread, args) (value, error) {
	stats := n.Heap.Stats()
	last := slices.MaxFunc([]time.Time{n.started, stats.Full.LastEnd, stats.Cycles.LastEnd}, time.Time.Compare)
	return model.Long(time.Since(last).Milliseconds()), nil
}

// vectorSupport tells the Vector API how wide the processor's vectors are. It runs its own Java code for any that are wider.
func (n *Natives) vectorSupport() methods {
	return methods{
		"registerNatives": nothing,
		"getMaxLaneCount": func(_ *thread.Thread, a args) (value, error) {
			return model.Int(int32(n.Options.JIT.VectorBytes() >> n.Space.Mirrored(a.Ref(0)).Kind().Shift())), nil
		},
		"getCPUFeatures": func(t *thread.Thread, _ args) (value, error) {
			features := map[int]string{32: "avx, avx2", 64: "avx, avx2, avx512f, avx512bw, avx512dq, avx512vl"}[n.Options.JIT.VectorBytes()]
			return reference(n.Heap.Intern(t, features))
		},
	}
}

func (n *Natives) shutdown() methods {
	return methods{
		"beforeHalt": nothing,
		"halt0": func(t *thread.Thread, a args) (value, error) {
			n.Life.Exit(t, int(a.Int(0)))
			return 0, nil
		},
	}
}

func (n *Natives) miscVM() methods {
	return methods{
		"initialize":               nothing,
		"latestUserDefinedLoader0": n.latestUserLoader,
		"getRuntimeArguments":      func(t *thread.Thread, _ args) (value, error) { return n.goStrings(t, n.Options.VMArguments) },
		"getNanoTimeAdjustment": func(_ *thread.Thread, a args) (value, error) {
			const farthest = 1 << 32 // seconds; past it, the caller must take a nearer offset
			n.shareWithStubs(layout.CClockGettime, func() mem.Addr { return gate.Symbol("clock_gettime") })
			now := time.Now()
			if seconds := now.Unix() - a.Long(0); seconds > -farthest && seconds < farthest {
				return model.Long(seconds*int64(time.Second) + int64(now.Nanosecond())), nil
			}
			return model.Long(-1), nil
		},
	}
}

func (n *Natives) latestUserLoader(t *thread.Thread, _ args) (value, error) {
	for f := range t.Frames() {
		if loader := f.Method().Class().Loader(); !loader.Privileged {
			return loader.Object.Value(), nil
		}
	}
	return null, nil
}

// noArchive implements the natives of HotSpot's class data sharing, which is off.
func noArchive() methods {
	return methods{
		"getCDSConfigStatus": always(0), "getRandomSeedForDumping": always(0),
		"needsClassInitBarrier0": always(model.Bool(false)), "initializeFromArchive": nothing,
	}
}

func (n *Natives) signal() methods {
	return methods{
		"findSignal0": func(_ *thread.Thread, a args) (value, error) {
			if number := proc.SignalNamed("SIG" + n.Heap.Text(a.Ref(0))); number != 0 {
				return value(number), nil
			}
			return model.Int(-1), nil
		},
		"handle0": func(_ *thread.Thread, a args) (value, error) {
			return model.Long(n.Life.HandleSignal(a.Int(0), a.Long(1))), nil
		},
		"raise0": func(_ *thread.Thread, a args) (value, error) {
			return 0, proc.Raise(syscall.Signal(a.Int(0)))
		},
	}
}

// perf keeps the class library's own counters in private memory. Package counters has the rest of the class.
func (n *Natives) perf() methods {
	return methods{
		"registerNatives": nothing, "highResCounter": nanoTime, "highResFrequency": always(value(time.Second)),
		"createLong": func(t *thread.Thread, a args) (value, error) {
			counter, err := n.Classes.Boot.Arena.Allocate(8)
			if err != nil {
				return null, err
			}
			*counter.U64() = a.Slot(4)
			return n.directBuffer(t, counter, 8)
		},
	}
}

func (n *Natives) containers() methods {
	return methods{
		"isUseContainerSupport": always(model.Bool(n.Options.ContainerSupport)),
		"isContainerized0":      func(*thread.Thread, args) (value, error) { return model.Bool(host.Containerized()), nil },
	}
}
