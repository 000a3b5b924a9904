package launcher

import "testing"

func TestGoHeapGrowsByWhatItScans(t *testing.T) {
	for _, c := range []struct {
		liveMB, scannedMB uint64
		percent           int
	}{{1, 1, 400}, {32, 4, 50}, {200, 80, 30}, {2000, 10, 1}} {
		if got := growthPercent(c.liveMB<<20, c.scannedMB<<20); got != c.percent {
			t.Errorf("with %d MB live and %d to scan, Go's heap may grow by %d%%, want %d%%", c.liveMB, c.scannedMB, got, c.percent)
		}
	}
}
