package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// A program's output cannot show that its loop has left baseline code.
func TestLoopNestIsEnteredFromInside(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, jdktest.Javac(jdktest.Home(t), "-d", dir, "programs/jit/LoopNests.java"))
	got := troupe(t).run(t, invocation{args: words("-Xnoaot", "-Xjit:optlevel=hot,verbose,limit={LoopNests.scan*}", "-cp", dir, "LoopNests")})
	if !strings.Contains(got.stderr, " optimized: ") || strings.Contains(got.stderr, "is not optimized") {
		t.Errorf("the optimizer's log:\n%s", got.stderr)
	}
}

// With optlevel=hot each of the program's threads waits for its own task, so together they keep the queue long.
func TestSeveralWorkersOptimize(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, jdktest.Javac(jdktest.Home(t), "-d", dir, "programs/jit/ManyAtOnce.java"))
	args := words("-cp", dir, "ManyAtOnce")
	want := reference(t, invocation{args: args}, 0)
	flags := words("-XX:CICompilerCount=4", "-Xjit:count=2,optlevel=hot,check,verbose,limit={ManyAtOnce*}")
	got := troupe(t).run(t, invocation{args: slices.Concat(flags, args)})
	if report := got.mismatch(want); report != "" || !strings.Contains(got.stderr, " optimized: ") {
		t.Errorf("%s\n%s", report, tail(got.stderr))
	}
}
