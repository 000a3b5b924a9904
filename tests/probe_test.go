package tests

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

const probeSources = "testdata/probe/"

// lineOf returns the number of the line of a program that ends with a comment.
func lineOf(t *testing.T, program, comment string) int {
	t.Helper()
	source, err := os.ReadFile(probeSources + program + ".java")
	check(t, err)
	before, _, found := bytes.Cut(source, []byte("// "+comment+"\n"))
	if !found {
		t.Fatalf("%s has no comment %q", program, comment)
	}
	return bytes.Count(before, []byte("\n")) + 1
}

func TestCrashReport(t *testing.T) {
	t.Parallel()
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	library := gatetest.Compile(t, probeSources+"crash.c", "-O2", "-I"+include, "-I"+filepath.Join(include, "linux"))
	vm, classes := troupe(t), jdktest.Compile(t, probeSources+"Crash.java")
	crash := func(t *testing.T, how string, flags ...string) (result, string) {
		dir := t.TempDir()
		args := words("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow", "-cp", classes, "Crash", how, library)
		return vm.run(t, invocation{args: append(flags, args...), dir: dir}), dir
	}
	report := func(t *testing.T, dir, pattern string) string {
		found, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(found) != 1 {
			t.Fatalf("the reports are %q", found)
		}
		text, err := os.ReadFile(found[0])
		check(t, err)
		return string(text)
	}
	at := func(method, comment string) string {
		return fmt.Sprintf(`Crash.%s\(Crash.java:%d\)`, method, lineOf(t, "Crash", comment))
	}
	inC := func(function string) string {
		return `\nC  0x\w+  \[` + regexp.QuoteMeta(filepath.Base(library)) + `\+0x\w+\]  ` + function + `\+0x\w+`
	}
	const native, onlyOurs = `\n.*\nj +Crash.fault\(Native Method\)\n`, ",limit={Crash.*|*Unsafe.*}"
	for _, c := range []struct {
		name, how, flag string
		patterns        []string
	}{
		{"C", "0", "", words(`SIGSEGV at pc=0x`, `JavaThread "main"`, inC("innermost")+inC("middle")+inC("Java_Crash_fault")+native+`j +`+at("main", "fault"),
			`si_addr=0x0+10\n`, `RSP=0x0000[1-7]`, `Dynamic libraries:\n(?s).*`+regexp.QuoteMeta(library))},
		{"abort", "1", "", words(`SIGABRT`, `libc.so.6\+0x\w+\]  abort\+`, at("main", "fault"))},
		{"division", "2", "", words(`SIGFPE`, inC("Java_Crash_fault")+native)},
		{"instruction", "3", "", words(`SIGILL`, inC("Java_Crash_fault")+native)},
		{"null function", "4", "", words(`\[no code is there\]` + inC("Java_Crash_fault") + native)},
		{"C stack overflow", "5", "", words(inC("recurse")+inC("recurse"), at("main", "fault"))},
		{"C thread", "6", "", words(`a native thread`, inC("innermost")+inC("middle"))},
		{"downcall", "downcall", "", words(`Problematic frame:\n# C .*libc.so.6`, at("main", "downcall"))},
		{"callback", "callback", "", words(at("calledBack", "called back") + `\nj +Crash.callBack\(Native Method\)\nj +` + at("main", "callback"))},
		{"baseline", "unsafe", "-Xjit:count=0,optlevel=cold" + onlyOurs, words(`\nJ  0x\w+  ` + at("sum", "sum") + ` baseline\nJ  0x\w+  ` + at("main", "unsafe"))},
		{"optimized", "unsafe", "-Xjit:count=2,optlevel=hot" + onlyOurs, words(at("peek", "peek")+` inlined\nJ  0x\w+  `+at("sum", "sum"), at("main", "unsafe"))},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, dir := crash(t, c.how, append(strings.Fields(c.flag), "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=crash-%p.txt")...)
			got.expect(t, 1, "# A fatal error has been detected", "saved as:\n# "+dir+"/crash-")
			text := report(t, dir, "crash-[1-9]*.txt")
			for _, pattern := range c.patterns {
				if !regexp.MustCompile(pattern).MatchString(text) {
					t.Errorf("nothing matches %q in:\n%s", pattern, head(text))
				}
			}
		})
	}
	t.Run("file that cannot be written", func(t *testing.T) {
		got, dir := crash(t, "0", "-XX:ErrorFile=absent/report")
		got.expect(t, aborted, "innermost")
		if !strings.Contains(report(t, dir, "hs_err_pid*.log"), "innermost") {
			t.Error("the usual file has no frames")
		}
	})
	for name, how := range map[string]string{"a crash": "0", "C's exit": "7"} {
		t.Run("the tools' files after "+name, func(t *testing.T) {
			c := vm.converse(t, "-XX:+StartAttachListener", "-XX:-CreateCoredumpOnCrash", "--enable-native-access=ALL-UNNAMED", "-cp", classes, "Crash", "told", library)
			files := func() []string {
				counters, _ := filepath.Glob(fmt.Sprint("/tmp/hsperfdata_*/", c.cmd.Process.Pid))
				socket, _ := filepath.Glob(c.socket())
				return append(counters, socket...)
			}
			// The VM has created both files by the time that it first writes its counters.
			if !poll(func() bool {
				found := files()
				if len(found) != 2 {
					return false
				}
				counters, _ := os.ReadFile(found[0])
				return bytes.Contains(counters, []byte("sun.os.hrt.ticks"))
			}) {
				t.Fatalf("the files are %q", files())
			}
			c.say(how)
			if err := c.cmd.Wait(); err == nil || len(files()) > 0 {
				t.Errorf("it ends with %v, and leaves %q", err, files())
			}
		})
	}
	t.Run("null in optimized code", func(t *testing.T) {
		got, _ := crash(t, "null", "-Xjit:count=2,optlevel=hot"+onlyOurs)
		got.expect(t, 0, "-1\n")
	})
}

// sumOf adds up one kind of value, over the samples whose stacks match a pattern. A stack is written newest first,
// as function:line with a plus after each that is inlined, and then its labels.
func sumOf(p *profile.Profile, value int, pattern string) (sum float64) {
	wanted := regexp.MustCompile(pattern)
	for _, s := range p.Sample {
		var stack string
		for _, location := range s.Location {
			var lines []string
			for _, line := range location.Line {
				lines = append(lines, fmt.Sprintf("%s:%d", line.Function.Name, line.Line))
			}
			stack += strings.Join(lines, "+ ") + " "
		}
		if wanted.MatchString(stack + fmt.Sprint(s.Label)) {
			sum += float64(s.Value[value])
		}
	}
	return sum
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	vm, classes := troupe(t), jdktest.Compile(t, probeSources+"Busy.java")
	take := func(t *testing.T, status int, what string, flags ...string) *profile.Profile {
		dir := t.TempDir()
		vm.run(t, invocation{args: slices.Concat(flags, words("-cp", classes, "Busy", what)), dir: dir}).expect(t, status)
		packed, err := os.ReadFile(filepath.Join(dir, "out.pb.gz"))
		check(t, err)
		p, err := profile.ParseData(packed)
		check(t, err)
		return p
	}
	at := func(method, comment string) string {
		return fmt.Sprintf(`Busy.%s:%d`, method, lineOf(t, "Busy", comment))
	}
	near := func(t *testing.T, what string, got, want, tolerance float64) {
		if math.Abs(got/want-1) > tolerance {
			t.Errorf("%s: %.4g, want %.4g", what, got, want)
		}
	}

	// The program counts its own CPU time, so the figures do not depend on the machine's speed or load.
	for tier, c := range map[string]struct{ flag, leaf string }{
		"interpreted": {"-Xint", at("stir", "stir") + " " + at("spin", "spin")},
		"baseline":    {"-Xjit:optlevel=cold", at("spin", "spin")},
		"optimized":   {"-Xjit:count=20,optlevel=hot,limit={Busy.*|java/lang/Long.*}", at("stir", "stir") + `\+ ` + at("spin", "spin")},
	} {
		t.Run(tier, func(t *testing.T) {
			p := take(t, 7, "spin", c.flag, "-Xprof:file=out.pb.gz,interval=2ms")
			if p.SampleType[1].Type != "cpu" || p.Period != 2e6 {
				t.Errorf("the profile is of %s, every %d", p.SampleType[1].Type, p.Period)
			}
			near(t, "much", sumOf(p, 1, `Busy.much:.* Busy.main:`), 600e6, 0.3)
			near(t, "little, on another thread", sumOf(p, 1, `Busy.little:.* java.lang.Thread.run:`), 200e6, 0.4)
			// How the loop's time divides among its lines is up to the processor, and to chance.
			if hot := sumOf(p, 1, c.leaf+`\+? `+at("work", "work")+`.*tier:\[`+tier); hot < 200e6 {
				t.Errorf("the hot line has %.4g of 8e8", hot)
			}
		})
	}
	t.Run("allocation", func(t *testing.T) {
		p := take(t, 0, "allocate", "-Xprof:alloc,file=out.pb.gz,interval=16k", "-Xprof:cpu")
		small, large := `^`+at("allocate", "small")+`.* Busy.main:.*class:\[long\[\]\]`, `^`+at("allocate", "large")+`.*class:\[byte\[\]\]`
		near(t, "small objects", sumOf(p, 0, small), 1e6, 0.1)
		near(t, "their bytes", sumOf(p, 1, small), 64e6, 0.1)
		near(t, "large objects", sumOf(p, 0, large), 1e4, 0.1)
		near(t, "their bytes", sumOf(p, 1, large), 128e6, 0.1)
	})
	t.Run("a private file stays so", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "my profilé")
		check(t, os.WriteFile(path, nil, 0o600))
		vm.run(t, invocation{args: words("-Xprof:file="+path, "-version")}).expect(t, 0)
		info, err := os.Stat(path)
		check(t, err)
		if info.Mode() != 0o600 || info.Size() == 0 {
			t.Errorf("it has the mode %v, and %d bytes", info.Mode(), info.Size())
		}
	})
	t.Run("refusals", func(t *testing.T) {
		for flag, complaint := range map[string]string{
			"-Xprof:file=absent/cpu": "no such file", "-Xprof:file=.": "is a directory", "-Xprof:file=": "file needs a value", "-Xprof:aloc": "alloc",
			"-Xprof:interval=1ns": "want a time", "-Xprof:alloc,interval=0": "want a size",
		} {
			vm.run(t, invocation{args: words(flag, "-version")}).expect(t, 1, "-Xprof", complaint)
		}
	})
}
