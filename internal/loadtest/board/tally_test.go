package board

import (
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"
)

func TestCountersAreThoseOfAnHDRHistogram(t *testing.T) {
	reference := hdrhistogram.New(1, MaxLatency, SignificantDigits)
	for i := range counters - 1 {
		low, high := LatencyAt(i), LatencyAt(i+1)-1
		if counterOf(low) != i || counterOf(high) != i {
			t.Fatalf("counter %d does not hold %d to %d", i, low, high)
		}
		if !reference.ValuesAreEquivalent(low, high) || reference.ValuesAreEquivalent(high, high+1) {
			t.Fatalf("%d to %d is not one of the library's ranges", low, high)
		}
	}
	if got := counterOf(2 * MaxLatency); got != counters-1 {
		t.Errorf("an overlong call goes to counter %d", got)
	}
}
