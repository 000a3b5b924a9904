package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

// usage is what the process holds. Sizes are in KiB.
type usage struct{ resident, private, goHeap, mappings, descriptors, threads, goroutines int }

func measure() usage {
	time.Sleep(50 * time.Millisecond) // for goroutines that are on their way out
	runtime.GC()
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return usage{
		resident: status("VmRSS:"), private: status("RssAnon:") + status("RssShmem:"), goHeap: int(stats.HeapAlloc >> 10),
		mappings:    bytes.Count(must(os.ReadFile("/proc/self/maps")), []byte("\n")),
		descriptors: len(must(os.ReadDir("/proc/self/fd"))), threads: status("Threads:"), goroutines: runtime.NumGoroutine(),
	}
}

func status(name string) int {
	words := strings.Fields(string(must(os.ReadFile("/proc/self/status"))))
	return must(strconv.Atoi(words[slices.Index(words, name)+1]))
}

// staysFlat allows for Go, which keeps as many OS threads as it has ever needed at once.
// Each has a stack with a guard, and perhaps an arena of malloc's.
func staysFlat(before, after usage) {
	const spareThreads, mappingsPerThread, spareMappings, spareGoHeap = 24, 4, 12, 1 << 10
	fmt.Printf("before: %+v\nafter:  %+v\n", before, after)
	threads := max(after.threads-before.threads, 0)
	expect(threads <= spareThreads, "threads have grown")
	expect(after.descriptors == before.descriptors, "descriptors have changed")
	expect(after.goroutines <= before.goroutines, "goroutines have grown")
	expect(after.goHeap <= before.goHeap+spareGoHeap, "Go's heap has grown")
	expect(after.mappings <= before.mappings+threads*mappingsPerThread+spareMappings*overhead, "mappings have grown")
	expect(after.resident <= before.resident+overhead*(8<<10), "resident memory has grown")
}
