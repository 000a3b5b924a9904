package launcher

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	cmap "github.com/orcaman/concurrent-map"
)

// This file changes settings of the whole process, which only a launcher may do.

func tuneGo(processors int) {
	const (
		// With every processor busy interpreting, a thread that wakes would
		// otherwise wait out a Go time slice before it could run.
		spareProcs = 2
		mostProcs  = 1024
		// Each platform thread is an OS thread. This is Linux's own ceiling.
		mostThreads = 1 << 22
	)
	if procs := min(processors, mostProcs) + spareProcs; procs > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(procs)
	}
	debug.SetMaxThreads(mostThreads)
	// The first actor system has 1,024 of these maps. At 32 shards each, making them is a tenth of a start.
	cmap.SHARD_COUNT = 1
	if _, set := os.LookupEnv("GOGC"); !set {
		paceGoCollector()
	}
}

// paceGoCollector suits a heap that is mostly classes, which stay. A short run never collects it. The
// next four cycles keep it close to what is live, and later ones leave room for the optimizer's garbage.
func paceGoCollector() {
	const firstAt28MB = 700
	setGCPercents([]int{firstAt28MB, 50, 50, 50, 50, 100})
}

// setGCPercents goes on to the next setting after each cycle.
func setGCPercents(percents []int) {
	debug.SetGCPercent(percents[0])
	if len(percents) > 1 {
		runtime.AddCleanup(new(*int), setGCPercents, percents[1:])
	}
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
