// Package metrics exports the statistics of an embedded VM to Prometheus.
//
//	prometheus.MustRegister(metrics.NewCollector(vm))
//
// The names that start with jvm_ are those of Prometheus's Java client, so dashboards made for that
// work. To register several VMs, give each a label with [prometheus.WrapRegistererWith].
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
)

// NewCollector returns a collector of vm's [troupe.VM.Stats]. A scrape runs no Java code and stops
// no thread. Once the VM has ended, the collector reports only that troupe_up is 0.
func NewCollector(vm *troupe.VM) prometheus.Collector { return collector{vm} }

type collector struct{ vm *troupe.VM }

func (c collector) Describe(to chan<- *prometheus.Desc) {
	emit := sink(func(m prometheus.Metric) { to <- m.Desc() })
	emit.up(0)
	emit.stats(&actors.Stats{})
}

func (c collector) Collect(to chan<- prometheus.Metric) {
	emit := sink(func(m prometheus.Metric) { to <- m })
	stats, err := c.vm.Stats()
	if err != nil {
		emit.up(0)
		return
	}
	emit.up(1)
	emit.stats(&stats)
}

type sink func(prometheus.Metric)

// describe takes a label's name and value, or nothing, and returns the value.
func describe(name, help string, label []string) (*prometheus.Desc, []string) {
	half := len(label) / 2
	return prometheus.NewDesc(name, help, label[:half], nil), label[half:]
}

func (emit sink) gauge(name, help string, n int64, label ...string) {
	desc, values := describe(name, help, label)
	emit(prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), values...))
}

func (emit sink) counter(name, help string, n float64) {
	emit(prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.CounterValue, n))
}

func (emit sink) up(n int64) { emit.gauge("troupe_up", "Whether the VM is running.", n) }

func (emit sink) memory(prefix, of string, m actors.Memory, label ...string) {
	const unlimited = -1 // as java.lang.management has it
	if m.Max == 0 {
		m.Max = unlimited
	}
	emit.gauge(prefix+"used_bytes", "Used bytes of "+of, m.Used, label...)
	emit.gauge(prefix+"committed_bytes", "Committed bytes of "+of, m.Committed, label...)
	emit.gauge(prefix+"max_bytes", "The limit, or -1, on the bytes of "+of, m.Max, label...)
}

func (emit sink) stats(s *actors.Stats) {
	outside := actors.Memory{Used: s.Metadata.Used + s.Code.Used, Committed: s.Metadata.Committed + s.Code.Committed}
	for area, m := range map[string]actors.Memory{"heap": s.Heap, "nonheap": outside} {
		emit.memory("jvm_memory_", "a memory area.", m, "area", area)
	}
	for pool, m := range map[string]actors.Memory{
		"nursery-allocate": s.Eden, "nursery-survivor": s.Survivor, "tenured-SOA": s.Old, "class storage": s.Metadata, "JIT code cache": s.Code,
	} {
		emit.memory("jvm_memory_pool_", "a memory pool.", m, "pool", pool)
	}
	for name, e := range map[string]actors.Effort{"scavenge": s.Young, "global": s.Full, "concurrent pauses": s.CyclePauses} {
		desc, values := describe("jvm_gc_collection_seconds", "Pauses for garbage collection.", []string{"gc", name})
		emit(prometheus.MustNewConstSummary(desc, uint64(e.Count), e.Time.Seconds(), nil, values...))
	}
	emit.counter("troupe_gc_cycles_total", "Concurrent collections of the old space.", float64(s.Cycles.Count))
	emit.counter("troupe_gc_cycle_seconds_total", "Time in which one was under way, which is no pause.", s.Cycles.Time.Seconds())
	emit.gauge("jvm_classes_currently_loaded", "Classes that are loaded now.", s.ClassesLoaded-s.ClassesUnloaded)
	emit.counter("jvm_classes_loaded_total", "Classes that have been loaded.", float64(s.ClassesLoaded))
	emit.counter("jvm_classes_unloaded_total", "Classes that have been unloaded.", float64(s.ClassesUnloaded))
	emit.gauge("jvm_threads_current", "Platform threads that are alive.", s.Threads)
	emit.gauge("jvm_threads_daemon", "Those that are daemons.", s.DaemonThreads)
	emit.gauge("jvm_threads_peak", "The most platform threads that have been alive at once.", s.PeakThreads)
	emit.counter("jvm_threads_started_total", "Platform threads that have started or attached.", float64(s.StartedThreads))
	emit.counter("jvm_compilation_time_seconds_total", "Time spent in the compilers.", s.Compilations.Time.Seconds())
	emit.counter("troupe_compilations_total", "Compilations, by either compiler.", float64(s.Compilations.Count))
	emit.gauge("troupe_abandoned_calls", "Cancelled calls that are still running.", s.AbandonedCalls)
	emit.counter("troupe_dropped_events_total", "Events that found a subscriber's channel full.", float64(s.DroppedEvents))
}
