package management

import (
	"slices"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// collection is the figures of a GcInfo.
type collection struct {
	gc.Collection
	before, after levels
}

func (c *collection) collector() string { return collectors[c.Kind] }

// collected is called after each pause and each cycle, while the world is stopped.
func (b *Beans) collected(done gc.Collection) {
	c := collection{done, b.levelsWith(done.Before), b.levelsWith(done.After)}
	b.notePeaks(c.before)
	b.noteCollection(&c)
}

// LastCollection returns the latest pause, whose Number is 0 if there has been none. Any goroutine may call it.
func (b *Beans) LastCollection() gc.Collection {
	pauses := []collection{b.notifier.last(youngCollector), b.notifier.last(fullCollector), b.notifier.last(pauseCollector)}
	return slices.MaxFunc(pauses, func(a, b collection) int { return a.End.Compare(b.End) }).Collection
}

// gcInfoBuilder has HotSpot's one attribute beyond the standard ones.
func (b *Beans) gcInfoBuilder() methods {
	return methods{
		"getNumGcExtAttributes": always(1),
		"fillGcAttributeInfo": func(t *thread.Thread, a args) (value, error) {
			build := b.Build(t)
			name, description := build.Name("GcThreadCount"), build.Name("Number of GC threads")
			a.Ref(3).SetElement(0, name.Get())
			model.Elements[uint16](a.Ref(4))[0] = uint16(layout.Int)
			a.Ref(5).SetElement(0, description.Get())
			return build.Result(0)
		},
		"getLastGcInfo0": func(t *thread.Thread, a args) (value, error) {
			build, last := b.Build(t), b.notifier.last(b.Heap.Text(b.Get(a.Ref(1), "name").Ref()))
			if last.Number == 0 {
				return model.Null.Value(), nil
			}
			return build.Result(b.newGcInfo(t, build, t.Hold(a.Ref(0)), &last))
		},
	}
}

const gcInfoBuilderType = "Lcom/sun/management/internal/GcInfoBuilder;"

func (b *Beans) newGcInfo(t *thread.Thread, build *vm.Builder, infoBuilder model.Handle, c *collection) model.Handle {
	const usages = "[Ljava/lang/management/MemoryUsage;"
	pools := b.poolNames()
	usagesAt := func(l levels) model.Handle {
		return build.Array("java/lang/management/MemoryUsage", len(pools), func(i int) model.Handle { return b.newUsage(build, b.usageOf(pools[i], l)) })
	}
	extras := build.Array("java/lang/Object", 1, func(int) model.Handle {
		return build.Make(func() (model.Ref, error) { return b.Engine.Box(t, layout.Int, value(c.Workers)) })
	})
	return build.New("com/sun/management/GcInfo", "("+gcInfoBuilderType+"JJJ"+usages+usages+"[Ljava/lang/Object;)V", infoBuilder, model.Long(c.Number),
		model.Long(c.Start.Sub(b.started).Milliseconds()), model.Long(c.End.Sub(b.started).Milliseconds()), usagesAt(c.before), usagesAt(c.after), extras)
}

// announceCollection runs a collector's listeners.
func (b *Beans) announceCollection(t *thread.Thread, c *collection) error {
	const text = "Ljava/lang/String;"
	action := [...]string{gc.Young: "end of minor GC", gc.Full: "end of major GC", gc.CyclePause: "end of concurrent GC pause", gc.Cycle: "end of GC cycle"}[c.Kind]
	cause := c.Cause
	if c.Kind == gc.Cycle {
		cause = "No GC" // monitors such as Micrometer take any other cause for a pause
	}
	bean, _ := b.singleton(c.collector(), model.Null)
	build, collector := b.Build(t), t.Hold(bean)
	info := b.newGcInfo(t, build, build.Call(collector, "getGcInfoBuilder", "()"+gcInfoBuilderType), c)
	_, err := build.Result(build.Call(collector, "createGCNotification", "(J"+text+text+text+"Lcom/sun/management/GcInfo;)V",
		model.Long(c.End.UnixMilli()), build.Name(c.collector()), build.Name(action), build.Name(cause), info))
	return err
}
