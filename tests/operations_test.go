package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

func TestRunbookCommands(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/operations/Runbook.java")
	in := func() invocation {
		return invocation{dir: t.TempDir(), args: words("-Xmx128m", "-XX:NativeMemoryTracking=summary", "-cp", classes, "Runbook")}
	}
	if report := subject(t).run(t, in()).mismatch(reference(t, in(), 0)); report != "" {
		t.Error(report)
	}
}

func TestConcurrentCycles(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/operations/Cycles.java")
	flags := words("-Xmx256m", "-XX:+ExplicitGCInvokesConcurrent", "--enable-native-access=ALL-UNNAMED", "-Xlog:gc", "-cp", classes, "Cycles")
	troupe(t).run(t, invocation{args: flags}).expect(t, 0,
		"Pause Young (Concurrent Start) (System.gc())", "Pause Young (Remark)", "Pause Young (Cleanup)", "Concurrent Cycle (System.gc()) live ",
		"kept Cycles$Plugin\n", "concurrent cycles, end of GC cycle, No GC\n", "concurrent pauses, end of concurrent GC pause, System.gc()\n",
		"unloaded true true\n", "cycles 2, full 0, pauses true\n", "soft maximum true true\n", "Pause Full (Diagnostic Command)", "pinned\n")
}

func TestOperatorsFlags(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/process/Limits.java")
	limits := func(dir, what string, flags ...string) invocation {
		return invocation{dir: dir, args: slices.Concat(flags, words("-Xmx32m", "-cp", classes, "Limits", what))}
	}
	matches := func(t *testing.T, text string, patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("nothing matches %q in:\n%s", pattern, head(text))
			}
		}
	}

	for name, c := range map[string]struct {
		what   string
		status int
		flags  []string
	}{
		"commands":            {"heap", 0, words("-XX:OnOutOfMemoryError=echo 1%%; false;; echo 2", "-XX:OnOutOfMemoryError=echo 3")},
		"commands, then exit": {"array", 3, words("-XX:+ExitOnOutOfMemoryError", "-XX:OnOutOfMemoryError=echo first")},
		"output to stderr":    {"array", 3, words("-XX:+ExitOnOutOfMemoryError", "-XX:+DisplayVMOutputToStderr")},
		"output back":         {"array", 3, words("-XX:+ExitOnOutOfMemoryError", "-XX:+DisplayVMOutputToStderr", "-XX:+DisplayVMOutputToStdout")},
	} {
		t.Run(name, func(t *testing.T) {
			in := limits("", c.what, c.flags...)
			if report := subject(t).run(t, in).mismatch(reference(t, in, c.status)); report != "" {
				t.Error(report)
			}
		})
	}
	t.Run("dump, command, crash, command", func(t *testing.T) {
		w := workspace{t, t.TempDir()}
		got := troupe(t).run(t, limits(w.dir, "heap", "-XX:+ExitOnOutOfMemoryError", "-XX:+CrashOnOutOfMemoryError", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=report",
			"-XX:OnError=echo * again", "-XX:OnOutOfMemoryError=echo *", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=dump"))
		got.expect(t, 1, "\ndump\nAborting due to java.lang.OutOfMemoryError: Java heap space\n", "saved as:\n# "+w.path("report")+"\n", "\ndump report again\n")
		matches(t, w.read("report"), `OutOfMemory encountered: Java heap space`, `JavaThread "main"\n\tat Limits`, `Event: \S+ Pause Full`, `Event: \S+ Out of memory`, `Dynamic libraries:\n\w+-`)
	})
	t.Run("crash for the metaspace, to a stream", func(t *testing.T) {
		got := troupe(t).run(t, limits(t.TempDir(), "classes", "-XX:MaxMetaspaceSize=4m", "-XX:+CrashOnOutOfMemoryError", "-XX:+ErrorFileToStderr"))
		got.expect(t, aborted, "Aborting due to java.lang.OutOfMemoryError: Metaspace\n")
		matches(t, got.stderr, `OutOfMemory encountered: Metaspace`, `Loaded class`, `Dynamic libraries`)
	})
	t.Run("a server's log, and memory at exit", func(t *testing.T) {
		w := workspace{t, t.TempDir()}
		w.write("gc.log", "the last run")
		got := troupe(t).run(t, limits(w.dir, "heap", "-Xlog:async", "-Xlog:gc*,gc+age=trace,safepoint:file=gc.log:utctime,level,pid,tags:filecount=32,filesize=64m",
			"-XX:NativeMemoryTracking=detail", "-XX:+PrintNMTStatistics"))
		got.expect(t, 0, "Java Heap (reserved=33554432, committed=", "for JAVAHEAP\n")
		line := func(tags, text string) string {
			return `(?m)^\[20\S+\+0000\]\[\d+\]\[\w+ *\]\[` + tags + ` *\] ` + text
		}
		matches(t, w.read("gc.log"), line("gc,init", "Heap Max Capacity: 32M$"), line("gc,start", `GC\(0\) Pause`), line("gc,heap", `GC\(0\) Tenured: \d+K`),
			line("gc,age", `GC\(\d+\) Desired survivor size`), line("gc,phases", `GC\(\d+\) Phase 2`), line("gc,cpu", `GC\(0\) User=`),
			line("safepoint", `Safepoint "gc\.\w+", Time since last: \d+ ns`), line("gc,heap,exit", "Metaspace"))
		if strings.Contains(got.stderr, "Warning") || w.read("gc.log.00") != "the last run" {
			t.Errorf("the last run's log is lost, or it warns: %s", got.stderr)
		}
	})
}
