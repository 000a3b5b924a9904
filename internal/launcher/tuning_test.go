package launcher

import "testing"

func TestGoHeapFitsItsContainer(t *testing.T) {
	const live = 200 << 20
	for outsideHeap, want := range map[int64]int{900 << 20: 200, 450 << 20: 50, 100 << 20: 20, -1 << 30: 20} {
		if got := fittingPercent(live, outsideHeap); got != want {
			t.Errorf("with %d MB beyond the Java heap, Go's may grow by %d%%, want %d%%", outsideHeap>>20, got, want)
		}
	}
}
