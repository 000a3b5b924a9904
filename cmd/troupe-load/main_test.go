package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
	"github.com/troupe-vm/troupe/internal/loadtest"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

// asCommand in the environment makes the test binary troupe-load itself.
const asCommand = "TROUPE_LOAD_TEST_AS_COMMAND"

var cache string // stands in for the user's

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	var err error
	if cache, err = os.MkdirTemp("", "troupe-load-test-"); err != nil {
		panic(err)
	}
	status := faulttest.Main(m)
	_ = os.RemoveAll(cache)
	os.Exit(status)
}

type result struct {
	report.Report
	output string
}

// load runs the command, and checks its status and its JSON.
func load(t *testing.T, want report.Status, words string, more ...string) result {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, slices.Concat([]string{"--json", "out.json"}, strings.Fields(words), more)...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), asCommand+"=1", "XDG_CACHE_HOME="+cache, faulttest.Environment(t))
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != int(want) {
		t.Fatalf("%v: status %d, want %d\n%s", cmd.Args[1:], got, want, output)
	}
	r := result{output: string(output)}
	text, err := os.ReadFile(filepath.Join(cmd.Dir, "out.json"))
	check(t, err)
	check(t, json.Unmarshal(text, &r.Report))
	if r.Status != want || r.Passed != (want == report.StatusPassed) {
		t.Fatalf("the JSON has status %d and passed %t", r.Status, r.Passed)
	}
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r result) expect(t *testing.T, what string, holds bool) {
	t.Helper()
	if !holds {
		t.Errorf("want %s\n%s", what, r.output)
	}
}

func (r result) says(t *testing.T, text string) {
	t.Helper()
	r.expect(t, fmt.Sprintf("%q", text), strings.Contains(r.output, text))
}

// brief is long enough for a thread to get a turn on a busy machine.
const brief = " --duration 200ms --warmup 0s "

func eachVia(t *testing.T, test func(t *testing.T, options string)) {
	for _, via := range []string{"ffm", "jni"} {
		t.Run(via, func(t *testing.T) {
			t.Parallel()
			test(t, "--vm both --via "+via+brief)
		})
	}
}

// This comes first, so that Troupe has to compile the harness.
func TestDefaults(t *testing.T) {
	r := load(t, report.StatusPassed, "--threads 1,64"+brief)
	r.expect(t, "two runs", len(r.Runs) == 2)
	for _, run := range r.Runs {
		l := run.Latency
		r.expect(t, "Troupe", run.VM == loadtest.Troupe)
		r.expect(t, "rising percentiles", 0 < l.P50 && l.P50 <= l.P99 && l.P99 <= l.P999 && l.P999 <= l.Max)
		r.expect(t, "a clock cost and a timeline", run.ClockCost > 0 && len(run.LongestCalls) > 0)
	}
}

func TestWorkloads(t *testing.T) {
	eachVia(t, func(t *testing.T, options string) {
		// A rate keeps the processors free. HotSpot only checks the driver, and the widest signatures are enough for that.
		for _, words := range []string{"--vm troupe --workload all", "--vm hotspot --workload many,pointer"} {
			r := load(t, report.StatusPassed, options+"--threads 2 --rate 5000 "+words)
			for _, run := range r.Runs {
				r.expect(t, run.Label()+" to be checked", run.Wrong != nil && run.Calls > 0)
			}
		}
	})
}

func TestCollectionsAreForced(t *testing.T) {
	r := load(t, report.StatusPassed, "--vm both --workload gc --threads 2 --rate 5000 --duration 1s --warmup 0s")
	for _, run := range r.Runs {
		r.expect(t, "pauses on "+run.VM, len(run.Collections) > 0)
	}
}

func TestAttaching(t *testing.T) {
	eachVia(t, func(t *testing.T, options string) {
		r := load(t, report.StatusPassed, options+"--threads 2 --workload nested --attach each-call --vm-option -Xcheck:jni")
		r.expect(t, "no complaint from -Xcheck:jni", !strings.Contains(r.output, "WARNING"))
		for _, run := range r.Runs {
			r.expect(t, "an attach for each call", run.Attaches == run.Calls)
		}
		r = load(t, report.StatusPassed, options+"--threads 1 --workload void --calls-per-thread 5")
		for _, run := range r.Runs {
			r.expect(t, "an attach for each five calls", run.Attaches == (run.Calls+4)/5)
		}
	})
}

func TestTargets(t *testing.T) {
	classes := jdktest.Compile(t, "testdata/Targets.java")
	eachVia(t, func(t *testing.T, options string) {
		target := func(want report.Status, words string) result {
			t.Helper()
			return load(t, want, options+"--threads 1 --target Targets."+words, "--classpath", classes)
		}
		const everyKind = "everyKind --threads 3 --setup setUp --args buffer:24,buffer:100,buffer:8,thread,seq,1.5,-7,0xffff,true"
		r := target(report.StatusPassed, everyKind+" --check isHalf --teardown tearDown")
		r.says(t, fmt.Sprintf("torn down after %d calls", r.Runs[0].Calls))
		target(report.StatusPassed, everyKind+" --check sawAll --warmup 50ms")

		r = target(report.StatusFailed, "twice --check wrongAtThree --rate 1000 --duration 1s")
		r.expect(t, "one wrong result", *r.Runs[0].Wrong == 1 && *r.Runs[1].Wrong == 1)
		r = target(report.StatusFailed, "throwsAtThree --rate 1000 --duration 1s")
		r.says(t, "IllegalStateException: <b>refused</b>")
		for _, run := range r.Runs {
			r.expect(t, "one exception, and no check", run.Exceptions == 1 && run.Wrong == nil)
		}
	})
}

func TestVerdicts(t *testing.T) {
	classes := jdktest.Compile(t, "testdata/Targets.java")
	for _, c := range []struct {
		words, says string
		status      report.Status
	}{
		{"twice --max-p99 1m --max-p999 1m --min-rate 1", "ok", report.StatusPassed},
		{"twice --max-p99 1ns", "above --max-p99 1ns", report.StatusFailed},
		{"twice --max-p999 1ns", "above --max-p999 1ns", report.StatusFailed},
		{"twice --min-rate 1e12", "below --min-rate", report.StatusFailed},
		{"twice --check never", "1 wrong result", report.StatusFailed},
		{"twice --check wrongAtThree --rate 1000 --warmup 1s", "1 wrong result in the warm-up", report.StatusFailed},
		{"twice --setup refuse", "refuse threw", report.StatusFailed},
		{"twice --teardown refuse", "refuse threw", report.StatusFailed},
		{"twice --duration 1ns", "no calls", report.StatusFailed},
		{"halts --duration 10s", "exited with status 0 before the run was over", report.StatusBroken},
		{"hangs --timeout 3s", "timeout of 3s", report.StatusBroken},
		{"absent", "no static method named absent", report.StatusUsage},
		{"takesList", "java.util.List", report.StatusUsage},
		{"twice --args 1,2", "takes 1", report.StatusUsage},
		{"twice --args buffer:8", "does not suit parameter 1", report.StatusUsage},
		{"twice --check twice", "must return boolean", report.StatusUsage},
	} {
		t.Run(c.words, func(t *testing.T) {
			t.Parallel()
			load(t, c.status, "--via jni --threads 1"+brief+"--target Targets."+c.words, "--classpath", classes).says(t, c.says)
		})
	}
}

func TestRateCountsLateStarts(t *testing.T) {
	classes := jdktest.Compile(t, "testdata/Targets.java")
	// Each call takes 20 ms, so two threads can start only a tenth of these.
	r := load(t, report.StatusPassed, "--via jni --threads 2 --rate 1000 --duration 1s --warmup 200ms --target Targets.slow", "--classpath", classes)
	run := r.Runs[0]
	r.expect(t, "every call to be made or missed", run.Calls <= 102 && run.Calls+run.Missed == 1000)
	r.expect(t, "the backlog in the latency", run.Latency.P99 > int64(800*time.Millisecond))
}

func TestProgram(t *testing.T) {
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	library := gatetest.Compile(t, "testdata/program.c", "-I"+include, "-I"+filepath.Join(include, "linux"))
	classes := jdktest.Compile(t, "testdata/Program.java")
	program := func(want report.Status, options, ending string) (r result, jni, ffm report.Run) {
		t.Helper()
		r = load(t, want, options, "--", "--enable-native-access=ALL-UNNAMED", "-cp", classes, "Program", library, ending)
		for _, run := range r.Runs {
			switch run.Via + " " + run.Workload {
			case "jni Program.accept":
				jni = run
			case "ffm Program.onEvent":
				ffm = run
			default:
				t.Errorf("unexpected callback %s", run.Workload)
			}
		}
		return r, jni, ffm
	}

	r, jni, ffm := program(report.StatusPassed, "", "return")
	r.expect(t, "300 calls of each, from 3 threads", jni.Calls == 300 && ffm.Calls == 300 && jni.Threads == 3 && ffm.Threads == 3)
	r.expect(t, "each attach under the first callback", jni.Attaches == 3 && ffm.Attaches == 0)
	r.expect(t, "latencies, and no check", jni.Latency.P50 > 0 && jni.Wrong == nil)
	r, jni, _ = program(report.StatusFailed, "", "jni-throws")
	r.expect(t, "3 exceptions", jni.Exceptions == 3)
	r, _, ffm = program(report.StatusFailed, "", "ffm-throws")
	r.expect(t, "the exception that ended the VM", ffm.Exceptions > 0)
	r, _, ffm = program(report.StatusFailed, "--vm-option -XX:UpcallExceptions=propagate", "ffm-throws")
	r.expect(t, "3 exceptions", ffm.Exceptions == 3)
	r, jni, _ = program(report.StatusBroken, "", "die")
	r.expect(t, "the figures to outlive the VM", jni.Calls == 300 && jni.Outcome == report.Crashed)
	r, _, _ = program(report.StatusFailed, "", "exit")
	r.says(t, "exited with status 255")
	r, _, _ = program(report.StatusFailed, "", "idle")
	r.says(t, "no calls")
	r, _, _ = program(report.StatusFailed, "--warmup 1h", "return")
	r.says(t, "after the warm-up")
}

func TestReportOutlivesAClosedPipe(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	reader, writer, err := os.Pipe()
	check(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	file := filepath.Join(t.TempDir(), "out.json")
	cmd := exec.CommandContext(t.Context(), self, "--json", file, "--via", "jni", "--threads", "1", "--duration", "1ms", "--warmup", "0s")
	cmd.Stdout, cmd.Env = writer, append(os.Environ(), asCommand+"=1", "XDG_CACHE_HOME="+cache)
	ending := cmd.Run()
	if text, _ := os.ReadFile(file); !json.Valid(text) {
		t.Errorf("the command ends with %v, and the JSON is %q", ending, text)
	}
}

func TestBadUsage(t *testing.T) {
	for words, says := range map[string]string{
		"--thread 2":                             "--thread is not an option",
		"--threads 0":                            "from 1 to",
		"--threads":                              "needs a value",
		"--duration 2":                           "with its unit",
		"--rate NaN":                             "want a number",
		"--vm j9":                                "both, hotspot, troupe",
		"--workload nothing":                     "no workload is named",
		"--workload struct --via jni":            "needs --via ffm",
		"--check valid":                          "needs --target",
		"--target Main":                          "a class and a method",
		"--target Absent.run":                    "not on the class path",
		"--target A.b --workload int":            "cannot be used with --target",
		"--vm-option -Xnonsense":                 "-Xnonsense",
		"--vm hotspot --vm-option -Xjit:count=0": "hotspot does not start with",
		"--vm-option --add-modules=absent":       "troupe does not start with",
		"--html absent/out.html":                 "no such file",
		"--threads 2 -- Main":                    "does not apply",
		"--vm both -- Main":                      "only on Troupe",
		"--":                                     "no program",
		"--vm hotspot --vm-option jdk.other":     "is not an option",
	} {
		load(t, report.StatusUsage, words).says(t, says)
	}
}

func TestManualHasEveryOptionAndWorkload(t *testing.T) {
	manual, err := os.ReadFile("../../docs/load-testing.md")
	check(t, err)
	names := loadtest.WorkloadNames()
	for _, o := range new(request).options() {
		names = append(names, "--"+o.name)
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name) {
			t.Errorf("docs/load-testing.md does not describe %s", name)
		}
	}
}
