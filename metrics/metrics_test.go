package metrics_test

import (
	"context"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/metrics"
)

// scrape returns each gauge and counter, and each summary's count, by its name and its labels' values.
func scrape(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	t.Helper()
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.Metric {
			key := []string{family.GetName()}
			for _, label := range m.Label {
				key = append(key, label.GetValue())
			}
			values[strings.Join(key, " ")] = m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetSummary().GetSampleCount())
		}
	}
	return values
}

func TestCollectorFollowsItsVM(t *testing.T) {
	const size = 8 << 20
	ctx, registry := context.Background(), prometheus.NewPedanticRegistry()
	start := func(name string, flags ...string) *troupe.VM {
		vm, err := troupe.New(ctx, troupe.WithMaxHeap(64<<20), troupe.WithOptions(flags...))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = vm.Close(ctx) })
		prometheus.WrapRegistererWith(prometheus.Labels{"vm": name}, registry).MustRegister(metrics.NewCollector(vm))
		return vm
	}
	a, b := start("a"), start("b", "-Xint")
	before := scrape(t, registry)
	kept, err := a.NewValue(ctx, make([]byte, size))
	if err == nil {
		_, err = a.NewObject(ctx, "java.util.Timer", true) // which starts a daemon
	}
	if err != nil || a.Collect(ctx) != nil || b.Close(ctx) != nil {
		t.Fatal("the VMs do not work: ", err)
	}
	defer kept.Release()

	after := scrape(t, registry)
	for name, least := range map[string]float64{
		"jvm_gc_collection_seconds global a": 1, "jvm_classes_loaded_total a": 2, "jvm_threads_started_total a": 1, "jvm_memory_used_bytes heap a": size / 2,
	} {
		if after[name]-before[name] < least {
			t.Errorf("%s has gone from %v to %v, and should have risen by %v", name, before[name], after[name], least)
		}
	}
	if before["troupe_compilations_total a"] == 0 || before["troupe_compilations_total b"] != 0 || after["jvm_memory_max_bytes heap a"] != 64<<20 {
		t.Errorf("the figures are %v", before)
	}
	if _, stale := after["jvm_threads_current b"]; stale || before["troupe_up b"] != 1 || after["troupe_up b"] != 0 || after["troupe_up a"] != 1 {
		t.Errorf("with one VM closed, the figures are %v", after)
	}
}
