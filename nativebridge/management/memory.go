package management

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Monitoring tools sort pools by the words Eden, Survivor and Old Gen, and collectors by Young and Old.
const (
	eden      = "Troupe Eden Space"
	survivor  = "Troupe Survivor Space"
	old       = "Troupe Old Gen"
	metaspace = "Metaspace"

	youngCollector   = "Troupe Young Generation"
	fullCollector    = "Troupe Old Generation"
	metaspaceManager = "Metaspace Manager"
)

// undefined is a size that has no value, and a threshold that is not supported.
const undefined = -1

var managerNames = []string{youngCollector, fullCollector, metaspaceManager}

func poolsOf(manager string) []string {
	switch manager {
	case youngCollector:
		return []string{eden, survivor}
	case fullCollector:
		return []string{eden, survivor, old}
	}
	return []string{metaspace}
}

func (b *Beans) memory() methods {
	return methods{
		"getMemoryPools0": func(t *thread.Thread, _ args) (value, error) {
			return b.poolBeans(t, []string{eden, survivor, old, metaspace})
		},
		"getMemoryManagers0": func(t *thread.Thread, _ args) (value, error) { return b.managerBeans(t, managerNames) },
		"setVerboseGC":       keepSetting("changing -verbose:gc", b.Options.Log.Has("gc"), 1),
		"getMemoryUsage0": func(t *thread.Thread, a args) (value, error) {
			if a.Bool(1) {
				stats := b.Heap.Stats()
				return b.usage(t, cmp.Or(b.Options.InitialHeap, undefined), stats.Used, stats.Committed, stats.Max)
			}
			pool, limit := b.pool(metaspace)
			return b.usage(t, undefined, pool.Used, pool.Committed, limit)
		},
	}
}

func (b *Beans) memoryPool() methods {
	report := func(figures func(gc.Pool) (used, committed int64)) thread.Native {
		return func(t *thread.Thread, a args) (value, error) {
			pool, limit := b.pool(b.nameOf(a))
			used, committed := figures(pool)
			return b.usage(t, undefined, used, committed, limit)
		}
	}
	collected := report(func(p gc.Pool) (int64, int64) { return p.UsedAfterCollection, max(p.Committed, p.UsedAfterCollection) })
	return methods{
		"getUsage0":     report(func(p gc.Pool) (int64, int64) { return p.Used, p.Committed }),
		"getPeakUsage0": report(func(p gc.Pool) (int64, int64) { return p.PeakUsed, p.PeakCommitted }),
		"getCollectionUsage0": func(t *thread.Thread, a args) (value, error) {
			if b.nameOf(a) == metaspace {
				return model.Null.Value(), nil
			}
			return collected(t, a)
		},
		"resetPeakUsage0": b.resetPeak,
		"getMemoryManagers0": func(t *thread.Thread, a args) (value, error) {
			name := b.nameOf(a)
			return b.managerBeans(t, slices.DeleteFunc(slices.Clone(managerNames), func(m string) bool { return !slices.Contains(poolsOf(m), name) }))
		},
	}
}

func (b *Beans) memoryManager() methods {
	collections := func(a args) gc.Collections {
		if b.nameOf(a) == youngCollector {
			return b.Heap.Stats().Young
		}
		return b.Heap.Stats().Full
	}
	return methods{
		"getMemoryPools0":    func(t *thread.Thread, a args) (value, error) { return b.poolBeans(t, poolsOf(b.nameOf(a))) },
		"getCollectionCount": func(_ *thread.Thread, a args) (value, error) { return model.Long(collections(a).Count), nil },
		"getCollectionTime": func(_ *thread.Thread, a args) (value, error) {
			return model.Long(collections(a).Time.Milliseconds()), nil
		},
		// Metrics libraries add listeners without asking whether notifications are supported.
		"setNotificationEnabled": nothing,
	}
}

// nameOf returns the name of the pool or manager whose method has been called.
func (b *Beans) nameOf(a args) string { return b.Heap.Text(b.Get(a.Ref(0), "name").Ref()) }

func heapPool(stats *gc.Stats, name string) *gc.Pool {
	switch name {
	case eden:
		return &stats.Eden
	case survivor:
		return &stats.Survivor
	}
	return &stats.Old
}

// pool returns a pool's figures, and the most that it can hold. The young spaces
// are resized as the program runs, and have no limit of their own.
func (b *Beans) pool(name string) (pool gc.Pool, limit int64) {
	if name == metaspace {
		b.mu.Lock()
		defer b.mu.Unlock()
		used := b.Space.MetadataUsed()
		b.metaspacePeak = max(b.metaspacePeak, used)
		if limit = undefined; b.Options.MaxMetaspace > 0 {
			limit = max(b.Options.MaxMetaspace, b.metaspacePeak) // code that is prepared late can pass it
		}
		return gc.Pool{Used: used, Committed: used, PeakUsed: b.metaspacePeak, PeakCommitted: b.metaspacePeak}, limit
	}
	stats := b.Heap.Stats()
	if limit = undefined; name == old {
		limit = stats.Max
	}
	return *heapPool(&stats, name), limit
}

func (b *Beans) resetPeak(_ *thread.Thread, a args) (value, error) {
	if name := b.nameOf(a); name != metaspace {
		b.Heap.ResetPeak(func(stats *gc.Stats) *gc.Pool { return heapPool(stats, name) })
		return 0, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.metaspacePeak = 0
	return 0, nil
}

// usage makes a MemoryUsage, which insists on used <= committed <= limit. Memory
// is committed in steps, so the last may reach past the limit.
func (b *Beans) usage(t *thread.Thread, initial, used, committed, limit int64) (value, error) {
	if limit != undefined {
		committed = min(committed, limit)
	}
	usage, err := b.Engine.Construct(t, "java/lang/management/MemoryUsage", "(JJJJ)V", model.Long(initial), model.Long(min(used, committed)), model.Long(committed), model.Long(limit))
	return usage.Value(), err
}

func (b *Beans) poolBeans(t *thread.Thread, names []string) (value, error) {
	return b.singletonArray(t, "java/lang/management/MemoryPoolMXBean", names, func(name model.Handle) (model.Handle, error) {
		isHeap := b.Heap.Text(name.Get()) != metaspace
		return b.Engine.Construct(t, "sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V", name, model.Bool(isHeap), model.Long(undefined), model.Long(undefined))
	})
}

func (b *Beans) managerBeans(t *thread.Thread, names []string) (value, error) {
	const extended = "com/sun/management/internal/GarbageCollectorExtImpl"
	return b.singletonArray(t, "java/lang/management/MemoryManagerMXBean", names, func(name model.Handle) (model.Handle, error) {
		class := "sun/management/GarbageCollectorImpl"
		if b.Heap.Text(name.Get()) == metaspaceManager {
			class = "sun/management/MemoryManagerImpl"
		} else if b.Classes.Boot.FindPackage(model.PackageName(extended)) != nil { // a runtime may lack jdk.management
			class = extended
		}
		return b.Engine.Construct(t, class, "(Ljava/lang/String;)V", name)
	})
}

// singletonArray returns the beans of those names. Each is made once, as programs compare them by identity.
func (b *Beans) singletonArray(t *thread.Thread, class string, names []string, construct func(name model.Handle) (model.Handle, error)) (value, error) {
	build := b.Build(t)
	return build.Result(build.Array(class, len(names), func(i int) model.Handle {
		name := build.Name(names[i])
		return build.Make(func() (model.Ref, error) {
			if bean, _ := b.singleton(names[i], model.Null); bean != model.Null {
				return bean, nil
			}
			made, err := construct(name)
			if err != nil {
				return model.Null, err
			}
			return b.singleton(names[i], made.Get())
		})
	}))
}

// singleton returns the bean of that name. If there is none yet, candidate becomes it.
func (b *Beans) singleton(name string, candidate model.Ref) (_ model.Ref, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.singletons[name] == 0 && candidate != model.Null {
		b.singletons[name], err = b.Classes.Boot.NewRoot(candidate)
	}
	return b.singletons[name].Get(), err
}
