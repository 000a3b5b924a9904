package jit

import (
	"testing"
	"time"
)

func TestOverlappingCompilationsAreTimedOnce(t *testing.T) {
	var c Compiler
	start := time.Now().Add(-time.Hour)
	c.effort.addOverlapping(start)
	c.effort.addOverlapping(start)
	if count, took := c.Effort(); count != 2 || took < time.Hour || took > time.Since(start) {
		t.Errorf("%d compilations in the same hour took %v", count, took)
	}
}
