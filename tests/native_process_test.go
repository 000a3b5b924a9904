package tests

import (
	"os"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

func TestNativeThreadsArePthreads(t *testing.T) {
	t.Parallel()
	in := invocation{args: slices.Concat(words("-Xss16m", "-Xlog:disable"), nativeProgram(t, "OsThreads"))}
	if report := troupe(t).run(t, in).mismatch(reference(t, in, 0)); report != "" {
		t.Error(report)
	}
}

func TestNativeSignalHandlers(t *testing.T) {
	t.Parallel()
	args := append(nativeProgram(t, "Handlers"), "10", "13", "17") // USR1, PIPE and CHLD
	want := reference(t, invocation{args: args}, 0)
	for _, tier := range words("-Xint", "-Xjit:count=0") {
		if report := troupe(t).run(t, invocation{args: append(words(tier), args...)}).mismatch(want); report != "" {
			t.Error(tier, report)
		}
		got := troupe(t).run(t, invocation{args: append(words(tier, "-DinJava=true"), args...)})
		got.expect(t, 0, "in Java, signal 28\n", "in Java, signal 29\n", "in Java, signal 40 from here true\n")
	}
}

// HotSpot keeps the mode that a C function returns in, so it is no reference here.
func TestNativeFloatMode(t *testing.T) {
	t.Parallel()
	args := nativeProgram(t, "FloatMode")
	for _, tier := range words("-Xint", "-Xjit:count=50,optlevel=cold", "-Xjit:count=50,optlevel=hot") {
		troupe(t).run(t, invocation{args: append(words(tier), args...)}).expect(t, 0,
			"after loading: true\ncallback: 0 wrong\nupcall: 0 wrong\nnative method: 0 wrong\ndowncall: 0 wrong\ncritical: 0 wrong\n")
	}
}

func TestSandbox(t *testing.T) {
	t.Parallel()
	preload := "LD_PRELOAD=" + gatetest.Compile(t, "testdata/process/sandbox.c")
	t.Run("few threads", func(t *testing.T) {
		args := words("-XX:ActiveProcessorCount=2", "-cp", jdktest.Compile(t, "testdata/process/Crowd.java"), "Crowd")
		got := troupe(t).run(t, invocation{args: args, env: words(preload, "MOST_THREADS=80", "GOMAXPROCS=4", "GOGC=5")})
		got.expect(t, 0, "refused after many: true\nrefused after many: true\n")
	})
	t.Run("no memfd_create", func(t *testing.T) {
		dir := t.TempDir()
		troupe(t).run(t, invocation{args: words("--version"), env: words(preload, "DENY_MEMFD=1", "TMPDIR="+dir)}).expect(t, 0, "Troupe")
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("the temporary folder has %v: %v", left, err)
		}
	})
}

func TestIgnoredSignalStaysIgnored(t *testing.T) {
	t.Parallel()
	script := `trap '' USR1; "$@" | { read line; echo "$line"; pid=$(cat pid); kill -USR1 $pid; kill -TERM $pid; cat; }`
	args := words("-c", script, "sh", "sh", "-c", `echo $$ > pid; exec "$@"`, "sh",
		string(troupe(t)), "-cp", jdktest.Compile(t, "testdata/process/Signalled.java"), "Signalled")
	vm("sh").run(t, invocation{args: args}).expect(t, 0, "ready\nhook\n")
}
