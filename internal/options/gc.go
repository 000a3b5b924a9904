package options

import (
	"errors"
	"time"
)

// Collector is a way of collecting the old space.
type Collector uint8

// The collectors.
const (
	ConcurrentCollector Collector = iota
	// ParallelCollector has no cycles, only full collections.
	ParallelCollector
	// SerialCollector is that on one thread.
	SerialCollector
)

// GC is what tunes the collector. A number that was not given is 0.
type GC struct {
	Collector                          Collector
	PauseGoal                          time.Duration
	ParallelThreads, ConcurrentThreads int
	// ExplicitCycles makes System.gc run a cycle in place of a full collection.
	ExplicitCycles bool
}

func collectorFlags() []flag {
	choose := func(c Collector) setter {
		return func(o *Options, sign string) error {
			if sign != "-" {
				o.GC.Collector = c
			} else if o.GC.Collector == c {
				o.GC.Collector = ConcurrentCollector
			}
			return nil
		}
	}
	count := func(field func(*GC) *int) setter {
		return func(o *Options, value string) (err error) {
			*field(&o.GC), err = parseInt(value, 0)
			return err
		}
	}
	return []flag{
		vmFlag("-XX:MaxGCPauseMillis=<n>", "size the nursery, and a cycle's pauses, to this goal, whatever that costs", func(o *Options, value string) error {
			n, err := parseInt(value, 1)
			o.GC.PauseGoal = time.Duration(n) * time.Millisecond
			return err
		}),
		vmFlag("-XX:SoftMaxHeapSize=<size>, -Xsoftmx<size>", "collect early to keep the heap within this size, unless live data needs more",
			sizeOf(func(o *Options) *int64 { return &o.Diagnostics.SoftMaxHeap })),
		vmFlag("-XX:ParallelGCThreads=<n>, -Xgcthreads<n>", "the threads of a pause, up to 16; by default one for each processor",
			count(func(gc *GC) *int { return &gc.ParallelThreads })),
		vmFlag("-XX:ConcGCThreads=<n>", "the threads that mark while the program runs, up to 16; by default a quarter as many",
			count(func(gc *GC) *int { return &gc.ConcurrentThreads })),
		vmFlag("-XX:±UseParallelGC", "collect the old space only with the world stopped", choose(ParallelCollector)),
		vmFlag("-XX:±UseSerialGC", "the same, on one thread", choose(SerialCollector)),
		vmFlag("-XX:±ExplicitGCInvokesConcurrent", "make System.gc run a concurrent cycle, in place of a full collection",
			switchOf(func(o *Options) *bool { return &o.GC.ExplicitCycles })),
	}
}

func (o *Options) checkSoftMaxHeap() error {
	if o.Diagnostics.SoftMaxHeap > o.MaxHeap {
		return errors.New("SoftMaxHeapSize must be less than or equal to the maximum heap size")
	}
	return nil
}
