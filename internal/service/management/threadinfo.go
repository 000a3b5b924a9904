package management

import (
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// info is the figures of a ThreadInfo.
type info struct {
	*snapshot
	state                                int32
	blocks, blockedTime, waits, waitTime int64
}

func (o *snapshotter) infoOf(other *thread.Thread) *info {
	const suspended, inNative = 0x100000, 0x400000
	if other == nil {
		return nil
	}
	s := o.observe(other)
	i := &info{s, int32(s.status), other.Stalls.Blocks.Load(), undefined, other.Stalls.Waits.Load(), undefined}
	if s.status == thread.Runnable && isInC(other) {
		i.state |= inNative
	}
	if other.Context.Halt.Load()&layout.HaltSuspended != 0 {
		i.state |= suspended
	}
	if o.Threads.TimeStalls.Load() {
		blocked, waited := other.Stalls.Times(s.status)
		i.blockedTime, i.waitTime = blocked.Milliseconds(), waited.Milliseconds()
	}
	return i
}

// threadInfos stops the world to see the threads with the IDs in a long[], or all if that is null.
func (b *Beans) threadInfos(t *thread.Thread, ids model.Handle, s scope) (value, error) {
	var infos []*info
	t.StopTheWorld(func() {
		o := b.newSnapshotter(t, s)
		if ids.Get() == model.Null {
			for _, other := range b.Threads.Live.Threads() {
				infos = append(infos, o.infoOf(other))
			}
			return
		}
		for _, id := range model.Elements[int64](ids.Get()) {
			infos = append(infos, o.infoOf(b.Threads.Live.Find(id)))
		}
	})
	build := b.Build(t)
	return build.Result(build.Array(threadInfo, len(infos), func(i int) model.Handle { return b.newThreadInfo(t, build, infos[i]) }))
}

const threadInfo = "java/lang/management/ThreadInfo"

func (b *Beans) newThreadInfo(t *thread.Thread, build *vm.Builder, i *info) model.Handle {
	if i == nil {
		return 0
	}
	var monitors []model.Handle
	var depths []int32
	for depth, monitor := range i.monitors {
		monitors, depths = append(monitors, monitor), append(depths, int32(depth))
	}
	objects := func(all []model.Handle) model.Handle {
		return build.Array("java/lang/Object", len(all), func(n int) model.Handle { return all[n] })
	}
	depthArray := build.Make(func() (model.Ref, error) {
		array, err := b.Heap.NewArray(t, b.Space.Known.ArrayOf(layout.Int), int32(len(depths)))
		if err == nil {
			copy(model.Elements[int32](array), depths)
		}
		return array, err
	})
	return build.New(threadInfo, "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V",
		i.object, model.Int(i.state), i.lock, i.owner, model.Long(i.blocks), model.Long(i.blockedTime), model.Long(i.waits), model.Long(i.waitTime),
		newStackTrace(build, i.frames), objects(monitors), depthArray, objects(i.synchronizers))
}

func newStackTrace(build *vm.Builder, frames []frame) model.Handle {
	const class = "java/lang/StackTraceElement"
	return build.Array(class, len(frames), func(i int) model.Handle { return build.StackTraceElement(frames[i].body(), frames[i].bci) })
}

func (b *Beans) dumpThreadInfo(t *thread.Thread, a args) (value, error) {
	return b.threadInfos(t, t.Hold(a.Ref(0)), scope{depth: int(a.Int(3)), monitors: a.Bool(1), synchronizers: a.Bool(2)})
}

func (b *Beans) fillThreadInfo(t *thread.Thread, a args) (value, error) {
	infos, err := b.threadInfos(t, t.Hold(a.Ref(0)), scope{depth: int(a.Int(1))})
	for i := int32(0); err == nil && i < infos.Ref().Len(); i++ {
		a.Ref(2).SetElement(i, infos.Ref().Element(i))
	}
	return 0, err
}
