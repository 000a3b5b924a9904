package tests

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestRuntimeLimits(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob("testdata/limits/*.java")
	check(t, err)
	internals := words("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "--add-exports=java.base/jdk.internal.access=ALL-UNNAMED",
		"--add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED")
	classes := workspace{t, t.TempDir()}
	classes.compile(".", slices.Concat(internals, sources, words("testdata/diagnostics/Hprof.java", "testdata/diagnostics/DumpedVirtual.java"))...)
	for _, c := range []struct {
		name string
		args []string
		want string
	}{
		{"waits in a full heap", words("-Xmx16m", "FullHeapWaits", "100"), "all ended"},
		{"more timers than fit", words("-Xint", "-Xmx16m", "-Djdk.virtualThreadScheduler.parallelism=1", "ManySleepers", "12000"), "all ended"},
		{"blocking in a full heap", words("-Xmx16m", "-Djdk.virtualThreadScheduler.parallelism=1", "FullHeapBlocking"), "all ended"},
		{"polling in a full heap", words("-Xmx16m", "FullHeapPoller"), "woken"},
		{"loaders that only delegate", words("-Xms512m", "Delegators"), "the first is freed: true"},
		{"reserved addresses", words("-Xmx8g", "Committed"), "at the start true, for a thread true\nGo's memory is a pool true\n"},
		{"an unused variable", words("-Xint", "UnusedVariable"), "kept true, then freed true"},
		{"reserved stack", words("-Xbootclasspath/a:"+classes.dir, "Reserved"), "cut short: 0, begun: true"},
		{"virtual threads in a heap dump", words("DumpedVirtual"), "ParkedLocal is on its own thread: true, in waitForever\nMountedLocal is on its own thread: true, in dump\n"},

		{"verify by default", words("BadTrusted"), "trusted"},
		{"verify all", words("-Xverify:all", "BadTrusted"), "refused"},
		{"verify remote", words("-Xverify:all", "-Xverify:remote", "BadTrusted"), "trusted"},

		{"contended by default", words("Padding"), "own 8, JDK's 136."},
		{"contended everywhere", words("-XX:-RestrictContended", "-XX:ContendedPaddingWidth=64", "Padding"), "own 72, JDK's 72."},
		{"contended nowhere", words("-XX:-RestrictContended", "-XX:-EnableContended", "Padding"), "own 8, JDK's 8."},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			troupe(t).run(t, invocation{dir: t.TempDir(), args: slices.Concat(internals, words("-cp", classes.dir), c.args)}).expect(t, 0, c.want)
		})
	}
	t.Run("a heap that the system will not commit", func(t *testing.T) {
		t.Parallel()
		limited := words("-c", `ulimit -d 1000000 && exec "$0" "$@"`, string(troupe(t)), "-Xmx8g", "-cp", classes.dir, "Committed", "100000")
		vm("/bin/sh").run(t, invocation{args: limited}).expect(t, 0, "Java heap space, with room left: true")
	})
}

func TestMonitorEnteredFromC(t *testing.T) {
	t.Parallel()
	in := invocation{args: nativeProgram(t, "JniMonitor")}
	if report := troupe(t).run(t, in).mismatch(reference(t, in, 0)); report != "" {
		t.Error(report)
	}
}
