package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// crowdCodeCache runs a command that starts the VM, and waits for its last hot method to get code.
func crowdCodeCache(t *testing.T, classes, compiled string, command ...string) {
	t.Helper()
	d := startDaemon(t, command[0], slices.Concat(command[1:], words("-Xnoaot", "-cp", classes, "Crowded"))...)
	const want = "2 results in 409600 of 409600"
	d.output.Scan()
	if d.output.Text() != want {
		t.Fatalf("got %q, want %q\n%s", d.output.Text(), want, tail(d.log()))
	}
	d.await(`the code cache is full`)
	d.await(`Crowded\.late\(I\)I` + compiled + `: \d+ bytes`)
	d.finish(0)
}

func TestFullCodeCacheMakesRoom(t *testing.T) {
	t.Parallel()
	classes, vm := jdktest.Compile(t, "testdata/codecache/Crowded.java"), string(troupe(t))
	t.Run("optimized", func(t *testing.T) {
		crowdCodeCache(t, classes, "@0 optimized", vm, "-XX:ReservedCodeCacheSize=400k", "-XcompilationThreads4", "-Xjit:verbose,exclude={Crowded.lambda*}")
	})
	t.Run("baseline", func(t *testing.T) {
		crowdCodeCache(t, classes, "", vm, "-Xcodecachetotal1k", "-Xjit:verbose,optlevel=cold")
	})
}

func TestCodeIsFreedWhereAThreadOnceParked(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/codecache/OnceParked.java")
	got := troupe(t).run(t, invocation{args: words("-Xjit:count=2,optlevel=hot,verbose,limit={OnceParked.work}", "-cp", classes, "OnceParked")})
	if compilations := strings.Count(got.stderr, " optimized: "); compilations < 3 || got.stdout != "2\n" {
		t.Errorf("%q pieces of code are left of %d, want one of each tier\n%s", got.stdout, compilations, tail(got.stderr))
	}
}

func TestColdBaselineCodeIsEvicted(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/codecache/Aging.java")
	troupe(t).run(t, invocation{args: words("-cp", classes, "Aging")}).expect(t, 0, "0 wrong")
}

func TestCodeCacheSizeIsChecked(t *testing.T) {
	t.Parallel()
	for _, size := range words("100k", "3g") {
		if got := troupe(t).run(t, invocation{args: words("-XX:ReservedCodeCacheSize="+size, "-version")}); got.status != 1 || !strings.Contains(got.stderr, "from 400k to 2g") {
			t.Errorf("%s gives status %d and %q", size, got.status, got.stderr)
		}
	}
}
