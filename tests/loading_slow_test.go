//go:build slow

package tests

import (
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// With ten times as much to load, quadratic work would make each unit ten times as slow.
func TestSlowLoadingIsLinear(t *testing.T) {
	const mostGrowth = 2
	classes := jdktest.Compile(t, "testdata/process/Loading.java")
	cost := func(kind string, size int) int {
		n, err := strconv.Atoi(strings.TrimSpace(subject(t).succeed(t, invocation{args: words("-cp", classes, "Loading", kind, strconv.Itoa(size))})))
		check(t, err)
		return n
	}
	measure := func(unit string, size int, kinds ...string) {
		for _, kind := range kinds {
			small, large := cost(kind, size), cost(kind, 10*size)
			t.Logf("%s: %d ns per %s at %d, and %d at %d", kind, small, unit, size, large, 10*size)
			if large > mostGrowth*small {
				t.Errorf("%s is not linear", kind)
			}
		}
	}
	measure("class", 10_000, "one-loader", "loader-each", "hidden")
	measure("byte", 6_000, "straight", "branches", "loops", "calls", "handlers")
}
