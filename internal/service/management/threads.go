package management

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (b *Beans) threads() methods {
	c := &b.census
	show := func(hidden *atomic.Bool) thread.Native {
		return func(_ *thread.Thread, a args) (value, error) {
			hidden.Store(!a.Bool(0))
			return 0, nil
		}
	}
	natives := methods{
		"getThreads":                    b.selectThreads(c.threads),
		"findMonitorDeadlockedThreads0": b.selectThreads(func() []*thread.Thread { return slices.Concat(b.deadlocks(false)...) }),
		"findDeadlockedThreads0":        b.selectThreads(func() []*thread.Thread { return slices.Concat(b.deadlocks(true)...) }),
		"setThreadContentionMonitoringEnabled0": func(_ *thread.Thread, a args) (value, error) {
			b.Threads.TimeStalls.Store(a.Bool(0))
			return 0, nil
		},
		"resetContentionTimes0": func(_ *thread.Thread, a args) (value, error) {
			c.each(func(id int64, m *member) {
				if a.Long(0) == 0 || a.Long(0) == id {
					m.thread.Stalls.ResetTimes()
				}
			})
			return 0, nil
		},
		"getThreadInfo1":                   b.fillThreadInfo,
		"dumpThreads0":                     b.dumpThreadInfo,
		"getTotalThreadAllocatedMemory":    long(c.allocatedByAll),
		"setThreadCpuTimeEnabled0":         show(&c.hideCPUTime),
		"setThreadAllocatedMemoryEnabled0": show(&c.hideAllocation),
		"resetPeakThreadCount0": func(*thread.Thread, args) (value, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.peak = c.running
			return 0, nil
		},
	}
	// Each figure has a method for one thread, where 0 is the caller, and one for many.
	for name, figure := range map[string]func(*member) int64{
		"getThreadTotalCpuTime": totalTime.of, "getThreadUserCpuTime": userTime.of, "getThreadAllocatedMemory": (*member).allocated,
	} {
		natives[name+"0"] = func(t *thread.Thread, a args) (value, error) {
			return c.measure(cmp.Or(a.Long(0), b.idOf(t)), figure), nil
		}
		natives[name+"1"] = func(_ *thread.Thread, a args) (value, error) {
			for i, id := range model.Elements[int64](a.Ref(0)) {
				model.Elements[int64](a.Ref(1))[i] = c.measure(id, figure).Long()
			}
			return 0, nil
		}
	}
	return natives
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
