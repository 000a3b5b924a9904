package tests

import (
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
