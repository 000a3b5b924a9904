package management

import (
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

func (b *Beans) runtime() methods {
	c := &b.census
	unless := func(off *atomic.Bool) thread.Native {
		return func(*thread.Thread, args) (value, error) { return model.Bool(!off.Load()), nil }
	}
	return methods{
		"getVersion0": func(t *thread.Thread, _ args) (value, error) {
			build := b.Build(t)
			return build.Result(build.String("4.0"))
		},
		"initOptionalSupportFields": declareSupport,

		"getProcessId":           always(value(os.Getpid())),
		"getAvailableProcessors": always(value(b.Options.Processors)),
		"getStartupTime":         long(b.started.UnixMilli),
		"getUptime0":             long(func() int64 { return time.Since(b.started).Milliseconds() }),
		"getVmArguments0":        b.arguments,
		"getVerboseClass":        always(model.Bool(b.Classes.LoadLog != nil)),
		"getVerboseGC":           always(model.Bool(b.Options.Log.Has("gc"))),

		"getTotalClassCount":    long(b.Classes.LoadedCount),
		"getUnloadedClassCount": long(b.Classes.UnloadedCount),

		"getTotalThreadCount":  long(func() int64 { return c.read().started }),
		"getLiveThreadCount":   long(func() int64 { return c.read().running }),
		"getPeakThreadCount":   long(func() int64 { return c.read().peak }),
		"getDaemonThreadCount": long(func() int64 { return c.read().daemons }),

		"isThreadCpuTimeEnabled":              unless(&c.hideCPUTime),
		"isThreadAllocatedMemoryEnabled":      unless(&c.hideAllocation),
		"isThreadContentionMonitoringEnabled": always(model.Bool(false)),
	}
}

// declareSupport turns on the optional features that there are. Java refuses calls of the rest.
func declareSupport(t *thread.Thread, _ args) (value, error) {
	for _, feature := range []string{"currentThreadCpuTimeSupport", "otherThreadCpuTimeSupport", "threadAllocatedMemorySupport"} {
		t.Top().Method().Class.Field(feature).Set(model.Null, model.Bool(true))
	}
	return 0, nil
}

func (b *Beans) arguments(t *thread.Thread, _ args) (value, error) {
	build, words := b.Build(t), b.Options.VMArguments
	return build.Result(build.Array("java/lang/String", len(words), func(i int) model.Handle { return build.String(mutf8.FromGo(words[i])) }))
}

// A setting is one of HotSpot's flags that has a true value here. Libraries
// read these to estimate the sizes of objects.
type setting struct {
	name  string
	kind  layout.Kind
	value value
}

func (b *Beans) flags() methods {
	settings := []setting{
		{"UseCompressedOops", layout.Boolean, model.Bool(true)},
		{"UseCompressedClassPointers", layout.Boolean, model.Bool(true)},
		{"UseCompactObjectHeaders", layout.Boolean, model.Bool(true)}, // as with that flag, a header is 8 bytes
		{"ObjectAlignmentInBytes", layout.Long, layout.ObjectAlign},
		{"MaxHeapSize", layout.Long, model.Long(b.Options.MaxHeap)},
		{"ThreadStackSize", layout.Long, model.Long(b.Options.StackSize >> 10)},
	}
	return methods{
		"initialize":           nothing,
		"getInternalFlagCount": always(value(len(settings))),
		"getFlags": func(t *thread.Thread, a args) (value, error) {
			wanted := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return a.Ref(0) != model.Null && !b.lists(a.Ref(0), s.name) })
			for i, s := range wanted {
				flag, err := b.flag(t, s)
				if err != nil {
					return 0, err
				}
				a.Ref(1).SetElement(int32(i), flag.Get())
			}
			return value(len(wanted)), nil
		},
	}
}

func (b *Beans) lists(names model.Ref, name string) bool {
	for i := range names.Len() {
		if b.Heap.Text(names.Element(i)) == name {
			return true
		}
	}
	return false
}

func (b *Beans) flag(t *thread.Thread, s setting) (model.Handle, error) {
	const origin, writable, external = "com/sun/management/VMOption$Origin", false, true
	origins, err := b.Classes.Require(t, origin)
	if err != nil {
		return 0, err
	}
	build := b.Build(t)
	name, boxed := build.Name(s.name), build.Make(func() (model.Ref, error) { return b.Engine.Box(t, s.kind, s.value) })
	if _, err := build.Result(0); err != nil {
		return 0, err
	}
	return b.Engine.Construct(t, "com/sun/management/internal/Flag", "(Ljava/lang/String;Ljava/lang/Object;ZZL"+origin+";)V",
		name, boxed, model.Bool(writable), model.Bool(external), t.Hold(origins.Field("OTHER").Get(model.Null).Ref()))
}
