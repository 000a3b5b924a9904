package management

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (b *Beans) threads() methods {
	live := &b.Threads.Live
	show := func(hidden *atomic.Bool) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) {
			hidden.Store(!a.Bool(0))
			return 0, nil
		}
	}
	natives := methods{
		"getThreads":                    b.selectThreads(live.Threads),
		"findMonitorDeadlockedThreads0": b.selectThreads(func() []*thread.Thread { return slices.Concat(b.deadlocks(false)...) }),
		"findDeadlockedThreads0":        b.selectThreads(func() []*thread.Thread { return slices.Concat(b.deadlocks(true)...) }),
		"setThreadContentionMonitoringEnabled0": func(_ *thread.Thread, a args) (value, error) {
			b.Threads.TimeStalls.Store(a.Bool(0))
			return 0, nil
		},
		"resetContentionTimes0": func(_ *thread.Thread, a args) (value, error) {
			live.Each(func(e *thread.LiveThread) {
				if a.Long(0) == 0 || a.Long(0) == e.ID {
					e.Thread.Stalls.ResetTimes()
				}
			})
			return 0, nil
		},
		"getThreadInfo1":                   b.fillThreadInfo,
		"dumpThreads0":                     b.dumpThreadInfo,
		"getTotalThreadAllocatedMemory":    long(live.Allocated),
		"setThreadCpuTimeEnabled0":         show(&b.hideCPUTime),
		"setThreadAllocatedMemoryEnabled0": show(&b.hideAllocation),
		"resetPeakThreadCount0": func(*thread.Thread, args) (value, error) {
			live.ResetPeak()
			return 0, nil
		},
	}
	// Each figure has a method for one thread, where 0 is the caller, and one for many.
	for name, figure := range map[string]func(*thread.LiveThread) int64{
		"getThreadTotalCpuTime":    (*thread.LiveThread).CPUTime,
		"getThreadUserCpuTime":     (*thread.LiveThread).UserTime,
		"getThreadAllocatedMemory": (*thread.LiveThread).Allocated,
	} {
		natives[name+"0"] = func(t *thread.Thread, a args) (value, error) {
			return model.Long(live.Measure(cmp.Or(a.Long(0), t.JavaID()), figure)), nil
		}
		natives[name+"1"] = func(_ *thread.Thread, a args) (value, error) {
			for i, id := range model.Elements[int64](a.Ref(0)) {
				model.Elements[int64](a.Ref(1))[i] = live.Measure(id, figure)
			}
			return 0, nil
		}
	}
	return natives
}

type threadCounts struct{ started, live, daemons, peak int64 }

func (b *Beans) threadCounts() (c threadCounts) {
	c.started, c.live, c.daemons, c.peak = b.Threads.Live.Counts()
	return c
}

func (b *Beans) idOfThread(object model.Ref) int64 {
	return b.Space.Known.Thread.Field("tid").Get(object).Long()
}

func (b *Beans) nameOfThread(object model.Ref) string {
	return b.Heap.Text(b.Space.Known.NameOfThread(object))
}

// selectThreads makes a native that returns what choose finds while the world is stopped, or null for nothing.
func (b *Beans) selectThreads(choose func() []*thread.Thread) thread.Native {
	return func(t *thread.Thread, _ args) (value, error) {
		var chosen []model.Handle
		t.StopTheWorld(func() {
			for _, other := range choose() {
				chosen = append(chosen, t.Hold(other.Carrier()))
			}
		})
		if chosen == nil {
			return model.Null.Value(), nil
		}
		build := b.Build(t)
		return build.Result(build.Array("java/lang/Thread", len(chosen), func(i int) model.Handle { return chosen[i] }))
	}
}
