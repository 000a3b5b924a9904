package management

import (
	"cmp"
	"math"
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
		"getThreads":                       b.selectThreads(c.threads),
		"findMonitorDeadlockedThreads0":    b.selectThreads(b.deadlocked),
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
		t.Exclusively(func() {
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

// deadlocked returns the threads that are in a cycle of monitors.
func (b *Beans) deadlocked() (cycles []*thread.Thread) {
	contention := b.Threads.Contention()
	blocker := func(t *thread.Thread) *thread.Thread {
		if owner := contention[t].Owner; b.statusOf(t) == thread.Blocked && owner != t {
			return owner
		}
		return nil
	}
	reachedFrom := map[*thread.Thread]*thread.Thread{}
	for _, start := range b.census.threads() {
		if reachedFrom[start] != nil {
			continue
		}
		t := start
		for ; t != nil && reachedFrom[t] == nil; t = blocker(t) {
			reachedFrom[t] = start
		}
		if t != nil && reachedFrom[t] == start {
			cycles = append(cycles, t)
			for next := blocker(t); next != t; next = blocker(next) {
				cycles = append(cycles, next)
			}
		}
	}
	return cycles
}

func (b *Beans) statusOf(t *thread.Thread) thread.Status {
	known := &b.Space.Known
	return thread.Status(t.Carrier().Ref(known.ThreadHolder).Int(known.HolderStatus))
}

// A snapshot is one thread at a moment when the world was stopped.
type snapshot struct {
	object, lock, owner model.Handle
	status              thread.Status
	blocks, waits       int64
	trace               []int64
}

// observe returns nil for a nil thread. Its handles are t's.
func (b *Beans) observe(t, other *thread.Thread, contention map[*thread.Thread]thread.Awaited, depth int32) *snapshot {
	if other == nil {
		return nil
	}
	if depth < 0 {
		depth = math.MaxInt32
	}
	s := &snapshot{object: t.Hold(other.Carrier()), status: b.statusOf(other), trace: b.Engine.HoldClasses(t, b.Engine.Backtrace(nil, other, false, nil, int(depth)))}
	s.blocks, s.waits = other.Stalls.Blocks.Load(), other.Stalls.Waits.Load()
	lock, owner := contention[other].Object, contention[other].Owner
	if owner != nil && owner != other {
		s.owner = t.Hold(owner.Object())
	}
	if s.status == thread.Parked || s.status == thread.TimedParked {
		lock = b.Space.Known.Thread.Field("parkBlocker").Get(other.Carrier()).Ref()
		if ownable := b.Classes.Boot.Find("java/util/concurrent/locks/AbstractOwnableSynchronizer"); ownable != nil && ownable.IsInstance(lock) {
			s.owner = t.Hold(ownable.Field("exclusiveOwnerThread").Get(lock).Ref())
		}
	}
	s.lock = t.Hold(lock)
	return s
}

// observeAll stops the world to see the threads with the IDs in a long[], or all if that is null.
func (b *Beans) observeAll(t *thread.Thread, ids model.Handle, depth int32) (snapshots []*snapshot) {
	t.Exclusively(func() {
		contention := b.Threads.Contention()
		if ids.Get() == model.Null {
			for _, other := range b.census.threads() {
				snapshots = append(snapshots, b.observe(t, other, contention, depth))
			}
			return
		}
		for _, id := range model.Elements[int64](ids.Get()) {
			snapshots = append(snapshots, b.observe(t, b.census.find(id), contention, depth))
		}
	})
	return snapshots
}

func (b *Beans) threadInfos(t *thread.Thread, ids model.Ref, depth int32) (value, error) {
	const class = "java/lang/management/ThreadInfo"
	build, snapshots := b.Build(t), b.observeAll(t, t.Hold(ids), depth)
	return build.Result(build.Array(class, len(snapshots), func(i int) model.Handle {
		s := snapshots[i]
		if s == nil {
			return 0
		}
		trace, untimed := build.StackTrace(s.trace), model.Long(undefined)
		return build.Make(func() (model.Ref, error) {
			info, err := b.Engine.Construct(t, class, "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;)V",
				s.object, model.Int(int32(s.status)), s.lock, s.owner, model.Long(s.blocks), untimed, model.Long(s.waits), untimed, trace)
			return info.Get(), err
		})
	}))
}

func (b *Beans) dumpThreadInfo(t *thread.Thread, a args) (value, error) {
	return b.threadInfos(t, a.Ref(0), a.Int(3))
}

func (b *Beans) fillThreadInfo(t *thread.Thread, a args) (value, error) {
	infos, err := b.threadInfos(t, a.Ref(0), a.Int(1))
	for i := int32(0); err == nil && i < infos.Ref().Len(); i++ {
		a.Ref(2).SetElement(i, infos.Ref().Element(i))
	}
	return 0, err
}
