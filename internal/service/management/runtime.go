package management

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

func (b *Beans) runtime() methods {
	unless := func(off *atomic.Bool) thread.Native {
		return func(*thread.Thread, args) (value, error) { return model.Bool(!off.Load()), nil }
	}
	when := func(on *atomic.Bool) thread.Native {
		return func(*thread.Thread, args) (value, error) { return model.Bool(on.Load()), nil }
	}
	return methods{
		"getVersion0": func(t *thread.Thread, _ args) (value, error) {
			build := b.Build(t)
			return build.Result(build.String("4.0"))
		},
		"initOptionalSupportFields": declareSupport,

		"getProcessId":           always(value(os.Getpid())),
		"getAvailableProcessors": func(*thread.Thread, args) (value, error) { return value(b.Options.AvailableProcessors()), nil },
		"getStartupTime":         long(b.started.UnixMilli),
		"getUptime0":             long(func() int64 { return time.Since(b.started).Milliseconds() }),
		"getVmArguments0":        b.arguments,
		"getVerboseClass":        b.prints(logging.ClassLoad, logging.ClassLoadCause),
		"getVerboseGC":           b.prints(logging.GC),

		"getTotalCompileTime": long(func() int64 {
			if b.compiler == nil {
				return 0
			}
			_, took := b.compiler.Effort()
			return took.Milliseconds()
		}),

		"getTotalClassCount":    long(b.Classes.LoadedCount),
		"getUnloadedClassCount": long(b.Classes.UnloadedCount),

		"getTotalThreadCount":  long(func() int64 { return b.threadCounts().started }),
		"getLiveThreadCount":   long(func() int64 { return b.threadCounts().live }),
		"getPeakThreadCount":   long(func() int64 { return b.threadCounts().peak }),
		"getDaemonThreadCount": long(func() int64 { return b.threadCounts().daemons }),

		"isThreadCpuTimeEnabled":              unless(&b.hideCPUTime),
		"isThreadAllocatedMemoryEnabled":      unless(&b.hideAllocation),
		"isThreadContentionMonitoringEnabled": when(&b.Threads.TimeStalls),
	}
}

// declareSupport turns on the optional features.
func declareSupport(t *thread.Thread, _ args) (value, error) {
	for _, feature := range []string{
		"currentThreadCpuTimeSupport", "otherThreadCpuTimeSupport", "threadAllocatedMemorySupport", "threadContentionMonitoringSupport",
		"objectMonitorUsageSupport", "synchronizerUsageSupport", "compTimeMonitoringSupport", "gcNotificationSupport", "remoteDiagnosticCommandsSupport",
	} {
		t.Top().Method().Class().Field(feature).Set(model.Null, model.Bool(true))
	}
	return 0, nil
}

func (b *Beans) arguments(t *thread.Thread, _ args) (value, error) {
	build, words := b.Build(t), b.Options.VMArguments
	return build.Result(build.Array("java/lang/String", len(words), func(i int) model.Handle { return build.String(mutf8.FromGo(words[i])) }))
}
