package management

import (
	"cmp"
	"slices"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Monitoring tools know pools and collectors by their exact names. These are OpenJ9's, for its gencon policy.
const (
	eden      = "nursery-allocate"
	survivor  = "nursery-survivor"
	old       = "tenured-SOA"
	metaspace = "class storage"
	codeCache = "JIT code cache"
	goRuntime = "miscellaneous non-heap storage"

	youngCollector   = "scavenge"
	fullCollector    = "global"
	pauseCollector   = "concurrent pauses"
	cycleCollector   = "concurrent cycles"
	metaspaceManager = "Metaspace Manager"
	codeCacheManager = "CodeCacheManager"
	goManager        = "Go Runtime"
)

// undefined is a size that has no value, and a threshold that is not supported.
const undefined = -1

func (b *Beans) managerNames() []string {
	names := []string{youngCollector, fullCollector}
	if b.Heap.ConcurrentWorkers() > 0 {
		names = append(names, pauseCollector, cycleCollector)
	}
	if names = append(names, metaspaceManager); b.compiler != nil {
		names = append(names, codeCacheManager)
	}
	if b.ownsProcess {
		names = append(names, goManager)
	}
	return names
}

// collectors names the bean of each kind of collection.
var collectors = [...]string{gc.Young: youngCollector, gc.Full: fullCollector, gc.CyclePause: pauseCollector, gc.Cycle: cycleCollector}

func kindOf(collector string) gc.Kind { return gc.Kind(slices.Index(collectors[:], collector)) }

func (b *Beans) poolNames() []string {
	names := []string{eden, survivor, old, metaspace}
	if b.compiler != nil {
		names = append(names, codeCache)
	}
	if b.ownsProcess { // or else Go's memory is mostly the host's
		names = append(names, goRuntime)
	}
	return names
}

func poolsOf(manager string) []string {
	switch manager {
	case youngCollector, pauseCollector:
		return []string{eden, survivor}
	case cycleCollector:
		return []string{old}
	case fullCollector:
		return []string{eden, survivor, old}
	case metaspaceManager:
		return []string{metaspace}
	case goManager:
		return []string{goRuntime}
	}
	return []string{codeCache}
}

func isHeap(pool string) bool { return pool == eden || pool == survivor || pool == old }

// A usage is the figures of a MemoryUsage.
type usage struct{ initial, used, committed, limit int64 }

// levels is how full every pool is at one moment.
type levels struct {
	gc.Sizes
	code, codeLimit     int64
	goUsed, goCommitted int64
}

func (b *Beans) levelsWith(sizes gc.Sizes) levels {
	l := levels{Sizes: sizes}
	if b.compiler != nil {
		l.code, l.codeLimit = b.compiler.CacheUsage()
	}
	if b.ownsProcess {
		memory := mem.OfGo()
		classes := b.Space.MetadataInGo() // which have a pool of their own
		l.goUsed, l.goCommitted = max(memory.Objects-classes, 0)+memory.Stacks, memory.Committed-classes
	}
	return l
}

func (b *Beans) levels() levels { return b.levelsWith(b.Heap.Sizes()) }

func (l *levels) heapPool(name string) *gc.Pool {
	switch name {
	case eden:
		return &l.Eden
	case survivor:
		return &l.Survivor
	}
	return &l.Old
}

// usageOf gives no limit for the young spaces, which are resized as the program runs.
func (b *Beans) usageOf(name string, l levels) usage {
	switch name {
	case metaspace:
		if b.Options.MaxMetaspace > 0 { // code that is prepared late can pass it
			return usage{undefined, l.Metadata, l.Metadata, max(b.Options.MaxMetaspace, l.Metadata)}
		}
		return usage{undefined, l.Metadata, l.Metadata, undefined}
	case codeCache:
		return usage{undefined, l.code, l.code, l.codeLimit}
	case goRuntime:
		return usage{undefined, l.goUsed, max(l.goUsed, l.goCommitted), undefined}
	case old:
		return usage{undefined, l.Old.Used, l.Old.Committed, l.Max}
	}
	return usage{undefined, l.heapPool(name).Used, l.heapPool(name).Committed, undefined}
}

// notePeaks updates the peaks of the pools outside the heap. It is given their levels before each collection, which may shrink them.
func (b *Beans) notePeaks(l levels) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.peaks[metaspace], b.peaks[codeCache] = max(b.peaks[metaspace], l.Metadata), max(b.peaks[codeCache], l.code)
	b.peaks[goRuntime] = max(b.peaks[goRuntime], l.goUsed)
}

func (b *Beans) peakOf(name string, l levels) usage {
	if isHeap(name) {
		return usage{undefined, l.heapPool(name).PeakUsed, l.heapPool(name).PeakCommitted, b.usageOf(name, l).limit}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	l.Metadata, l.code, l.goUsed = b.peaks[metaspace], b.peaks[codeCache], b.peaks[goRuntime]
	return b.usageOf(name, l)
}

func (b *Beans) memory() methods {
	return methods{
		"getMemoryPools0":    func(t *thread.Thread, _ args) (value, error) { return b.poolBeans(t, b.poolNames()) },
		"getMemoryManagers0": func(t *thread.Thread, _ args) (value, error) { return b.managerBeans(t, b.managerNames()) },
		"setVerboseGC":       b.setVerboseGC,
		"getMemoryUsage0": func(t *thread.Thread, a args) (value, error) {
			build := b.Build(t)
			if a.Bool(1) {
				stats := b.Heap.Stats()
				return build.Result(b.newUsage(build, usage{cmp.Or(b.Options.InitialHeap, undefined), stats.Used, stats.Committed, stats.Max}))
			}
			l := b.levels()
			sum := b.usageOf(metaspace, l)
			sum.used, sum.committed = sum.used+l.code+l.goUsed, sum.committed+l.code+max(l.goUsed, l.goCommitted)
			if b.ownsProcess {
				sum.limit = undefined
			} else if sum.limit != undefined {
				sum.limit += l.codeLimit
			}
			return build.Result(b.newUsage(build, sum))
		},
	}
}

func (b *Beans) memoryPool() methods {
	report := func(figures func(name string, l levels) usage) thread.Native {
		return func(t *thread.Thread, a args) (value, error) {
			build, l := b.Build(t), b.levels()
			b.notePeaks(l)
			return build.Result(b.newUsage(build, figures(b.nameOf(a), l)))
		}
	}
	collected := report(func(name string, l levels) usage {
		u, left := b.usageOf(name, l), l.heapPool(name).UsedAfterCollection
		return usage{undefined, left, max(u.committed, left), u.limit}
	})
	return methods{
		"getUsage0":     report(b.usageOf),
		"getPeakUsage0": report(b.peakOf),
		"getCollectionUsage0": func(t *thread.Thread, a args) (value, error) {
			if !isHeap(b.nameOf(a)) {
				return model.Null.Value(), nil
			}
			return collected(t, a)
		},
		"resetPeakUsage0": b.resetPeak,
		"getMemoryManagers0": func(t *thread.Thread, a args) (value, error) {
			name := b.nameOf(a)
			return b.managerBeans(t, slices.DeleteFunc(b.managerNames(), func(m string) bool { return !slices.Contains(poolsOf(m), name) }))
		},
		// A sensor is read from its pool's field when it is triggered, so there is nothing to set.
		"setPoolUsageSensor": nothing, "setPoolCollectionSensor": nothing,
		"setUsageThreshold0":      b.setThreshold(usageSensor),
		"setCollectionThreshold0": b.setThreshold(collectionSensor),
	}
}

func (b *Beans) memoryManager() methods {
	collections := func(a args) gc.Collections {
		stats := b.Heap.Stats()
		return *stats.Of(kindOf(b.nameOf(a)))
	}
	return methods{
		"getMemoryPools0":    func(t *thread.Thread, a args) (value, error) { return b.poolBeans(t, poolsOf(b.nameOf(a))) },
		"getCollectionCount": func(_ *thread.Thread, a args) (value, error) { return model.Long(collections(a).Count), nil },
		"getCollectionTime": func(_ *thread.Thread, a args) (value, error) {
			return model.Long(collections(a).Time.Milliseconds()), nil
		},
		"setNotificationEnabled": b.setNotificationEnabled,
	}
}

// nameOf returns the name of the pool or manager whose method has been called.
func (b *Beans) nameOf(a args) string { return b.Heap.Text(b.Get(a.Ref(0), "name").Ref()) }

func (b *Beans) resetPeak(_ *thread.Thread, a args) (value, error) {
	name := b.nameOf(a)
	if isHeap(name) {
		b.Heap.ResetPeak(func(s *gc.Stats) *gc.Pool {
			return map[string]*gc.Pool{eden: &s.Eden, survivor: &s.Survivor, old: &s.Old}[name]
		})
		return 0, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.peaks[name] = 0
	return 0, nil
}

// newUsage makes a MemoryUsage, which insists on used <= committed <= limit. Memory
// is committed in steps, so the last may reach past the limit.
func (b *Beans) newUsage(build *vm.Builder, u usage) model.Handle {
	if u.limit != undefined {
		u.committed = min(u.committed, u.limit)
	}
	return build.New("java/lang/management/MemoryUsage", "(JJJJ)V", model.Long(u.initial), model.Long(min(u.used, u.committed)), model.Long(u.committed), model.Long(u.limit))
}

// poolBeans gives no usage threshold to the young spaces, which fill up all the time.
func (b *Beans) poolBeans(t *thread.Thread, names []string) (value, error) {
	threshold := func(supported bool) value {
		if supported {
			return 0
		}
		return model.Long(undefined)
	}
	return b.singletonArray(t, "java/lang/management/MemoryPoolMXBean", names, func(name model.Handle) (model.Handle, error) {
		pool := b.Heap.Text(name.Get())
		return b.Engine.Construct(t, "sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V",
			name, model.Bool(isHeap(pool)), threshold(pool != eden && pool != survivor), threshold(isHeap(pool)))
	})
}

func (b *Beans) managerBeans(t *thread.Thread, names []string) (value, error) {
	const extended = "com/sun/management/internal/GarbageCollectorExtImpl"
	return b.singletonArray(t, "java/lang/management/MemoryManagerMXBean", names, func(name model.Handle) (model.Handle, error) {
		class := "sun/management/GarbageCollectorImpl"
		if !isHeap(poolsOf(b.Heap.Text(name.Get()))[0]) {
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
