package launcher

import (
	"os"
	"runtime"
	"runtime/debug"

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
	if debug.SetGCPercent(percents[0]); len(percents) > 1 {
		runtime.AddCleanup(new(*int), setGCPercents, percents[1:])
	}
}
