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
	// An actor system has 1,024 of these maps. At 32 shards each, making them is a tenth of a start.
	cmap.SHARD_COUNT = 1
	if _, set := os.LookupEnv("GOGC"); !set {
		paceGoCollector()
	}
}

// paceGoCollector suits a heap that is mostly classes, which stay. A short run never collects it,
// and a long one keeps it close to what is live.
func paceGoCollector() {
	const (
		atFirst = 700 // which Go takes to mean 28 MB
		later   = 50
	)
	debug.SetGCPercent(atFirst)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, later)
}
