package launcher

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	cmap "github.com/orcaman/concurrent-map"

	"github.com/troupe-vm/troupe/internal/options"
)

// This file changes settings of the whole process, which only a launcher may do.

func tuneGo(o *options.Options) {
	const (
		// With every processor busy interpreting, a thread that wakes would
		// otherwise wait out a Go time slice before it could run.
		spareProcs = 2
		mostProcs  = 1024
		// Each platform thread is an OS thread. This is Linux's own ceiling.
		mostThreads = 1 << 22
	)
	if procs := min(o.Processors, mostProcs) + spareProcs; procs > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(procs)
	}
	debug.SetMaxThreads(mostThreads)
	// The first actor system has 1,024 of these maps. At 32 shards each, making them is a tenth of a start.
	cmap.SHARD_COUNT = 1
	if _, set := os.LookupEnv("GOGC"); !set {
		paceGoCollector(o)
	}
}

// paceGoCollector suits a heap that is mostly classes, which stay. A short run never collects it. The
// next four cycles keep it close to what is live, and later ones leave room for the optimizer's garbage.
// A fixed 25% saved a twentieth of the memory of 20,000 warm classes, for a seventh more CPU time.
func paceGoCollector(o *options.Options) {
	const firstAt28MB, closeCycles, closePercent, laterPercent = 700, 4, 50, 100
	debug.SetGCPercent(firstAt28MB)
	outsideHeap := sync.OnceValue(func() int64 { return o.UsableMemory() - o.MaxHeap })
	var afterCycle func(count int)
	afterCycle = func(count int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := laterPercent
		if count <= closeCycles {
			percent = closePercent
		}
		debug.SetGCPercent(min(percent, fittingPercent(int64(live[0].Value.Uint64()), outsideHeap())))
		runtime.AddCleanup(new(*int), afterCycle, count+1)
	}
	runtime.AddCleanup(new(*int), afterCycle, 1)
}

// fittingPercent is how far Go's heap can grow in the memory that the machine or the container has beyond -Xmx.
// If even what is live does not fit, Go's collector must still not run all the time.
func fittingPercent(live, outsideHeap int64) int {
	const least = 20
	room := outsideHeap*2/3 - live // code, metadata and stacks take the rest
	return max(int(room*100/max(live, 1)), least)
}

// goCollector frees the old versions of redefined classes, which lie in Go's heap. Left
// to itself, Go would let them pile up to twice what is live. An embedded VM has
// none, since it must leave Go's heap to its host.
type goCollector struct{ busy atomic.Bool }

func (g *goCollector) collectIfWorthIt(struct{}) {
	const worthwhilePart = 4
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	if live := heap[0].Value.Uint64(); heap[1].Value.Uint64() > live+live/worthwhilePart && !g.busy.Swap(true) {
		go func() {
			runtime.GC()
			g.busy.Store(false)
		}()
	}
}
