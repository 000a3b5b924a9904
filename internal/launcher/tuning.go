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

// paceGoCollector suits a heap that is mostly class files and safepoint maps, which stay, with the compilers' garbage on top. Go would let
// it double between cycles. But a cycle's cost follows what it has to scan, and those are text and
// tables. So the room for garbage is a share of that. A short run never collects.
func paceGoCollector(o *options.Options) {
	const firstAt16MB = 400
	debug.SetGCPercent(firstAt16MB)
	outsideHeap := sync.OnceValue(func() int64 { return o.UsableMemory() - o.MaxHeap })
	var afterCycle func(struct{})
	afterCycle = func(struct{}) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		debug.SetGCPercent(growthPercent(int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64()), outsideHeap()))
		runtime.AddCleanup(new(*int), afterCycle, struct{}{})
	}
	runtime.AddCleanup(new(*int), afterCycle, struct{}{})
}

// growthPercent is how far Go's heap may grow beyond what is live, of which some is scanned. It should also fit in the memory that
// the machine or the container has beyond -Xmx. But if even what is live does not, Go's collector must not run all the time.
func growthPercent(live, scanned, outsideHeap int64) int {
	const leastRoom = 16 << 20
	fitting := max(outsideHeap*2/3-live, live/5) // code, arenas and stacks take the rest
	room := min(max(scanned*3/4, leastRoom), fitting)
	return max(int(room*100/max(live, leastRoom/4)), 1)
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
