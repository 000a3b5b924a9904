package launcher

import "testing"

func TestGoHeapGrowsByWhatItScans(t *testing.T) {
	for _, c := range []struct {
		liveMB, scannedMB, outsideMB int64
		percent                      int
	}{{1, 1, 900, 400}, {32, 4, 900, 50}, {200, 80, 900, 30}, {200, 80, 375, 25}, {200, 80, -1, 20}, {2000, 10, 9000, 1}} {
		if got := growthPercent(c.liveMB<<20, c.scannedMB<<20, c.outsideMB<<20); got != c.percent {
			t.Errorf("with %+v, Go's heap may grow by %d%%", c, got)
		}
	}
}
