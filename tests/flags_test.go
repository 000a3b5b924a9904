package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// Start scripts parse these reports. The lines of flags whose values do not depend on the VM must be HotSpot's to the letter.
func TestFlagReports(t *testing.T) {
	t.Parallel()
	shared := regexp.MustCompile(`(?m)^(\[Global flags\]|VM option .*|CompileCommand: .*| *\w* (MaxHeapSize|NewRatio|MaxRAMPercentage|UseTLAB|HeapDumpPath|CompileCommand) +\+?=.*)$`)
	given := words("-Xmx64m", "-XX:MaxRAMPercentage=12.5", "-XX:-UseTLAB", "-XX:CompileCommand=exclude,java.lang.String::length ()I", "-XX:CompileCommand=dontinline,*.a*")
	for _, in := range []invocation{
		{args: slices.Concat(given, words("-XX:+PrintVMOptions", "-XX:+PrintFlagsFinal", "-version"))},
		{args: words("-XX:+PrintFlagsFinal", "-Xmx64m", "-version"), env: words("JAVA_TOOL_OPTIONS=-XX:NewRatio=3")},
	} {
		// HotSpot writes some through a buffer, and so out of order.
		linesOf := func(r result) []string { return slices.Sorted(slices.Values(shared.FindAllString(r.stdout, -1))) }
		if got, want := linesOf(subject(t).run(t, in)), linesOf(reference(t, in, 0)); !slices.Equal(got, want) || len(want) < 7 {
			t.Errorf("%q printed\n%s\nand HotSpot\n%s", in.args, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	subject(t).run(t, invocation{args: words("-Xmx64m", "-XX:+PrintCommandLineFlags", "-version")}).expect(t, 0, "-XX:MaxHeapSize=67108864 ")
	subject(t).run(t, invocation{args: words("-XX:+PrintFlagsFinal")}).expect(t, 1, "[Global flags]", "Usage:")
	subject(t).run(t, invocation{args: words("-XX:NewRatio=3", "-XX:+PrintFlagsInitial", "Absent")}).expect(t, 0, " NewRatio                                 = 2 ")
}

// A server must not give one client the code that it made for another with other commands.
func TestCompileCommandsReachAJITServer(t *testing.T) {
	t.Parallel()
	vm, classes, server := troupe(t), jdktest.Compile(t, "testdata/flags/Commanded.java"), startJITServer(t)
	for _, c := range [][2]string{{"quiet", "optimized away"}, {"dontinline,*.use", "allocated"}, {"blackhole,*.use", "allocated"}, {"quiet", "optimized away"}} {
		vm.run(t, invocation{args: words(required, sharing, "-XX:JITServerAddress="+server.address,
			"-Xjit:count=2,optlevel=hot,limit={Commanded.work}", "-XX:CompileCommand="+c[0], "-cp", classes, "Commanded")}).expect(t, 0, c[1])
	}
}

func TestCompileCommands(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/flags/Commanded.java")
	for _, c := range []struct{ command, want, logged, notLogged string }{
		{"quiet", "optimized away", `Commanded.use \n`, "must not be inlined"},
		{"dontinline,Commanded::use", "allocated", "Commanded.use must not be inlined", "Commanded.work must not"},
		{"exclude,Commanded::use", "allocated", "Commanded.use must not be inlined", `jit: \d+ Commanded.use`},
		{"blackhole,Commanded::use", "allocated", `Commanded.use \n`, "must not be inlined"},
		{"print,Commanded::work", "optimized away", `(?m)^Commanded.work\(I\)V$`, `(?m)^Commanded.main`},
		{"compileonly,Commanded::work", "optimized away", `jit: \d+ Commanded.work`, `jit: \d+ Commanded.(use|main)`},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			r := troupe(t).run(t, invocation{args: words("-Xjit:count=2,optlevel=hot,check,verbose=inlining,limit={Commanded*}", "-XX:CompileCommand="+c.command, "-cp", classes, "Commanded")})
			r.expect(t, 0, c.want)
			if !regexp.MustCompile(c.logged).MatchString(r.stderr) || regexp.MustCompile(c.notLogged).MatchString(r.stderr) {
				t.Errorf("want %q and not %q in:\n%s", c.logged, c.notLogged, head(r.stderr))
			}
		})
	}
}

func TestFlagsTakeEffect(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/flags/Flagged.java")
	for _, c := range []struct{ line, want string }{
		{"-Xlog:class+load Flagged", "verbose false"},
		{"-verbose:class Flagged", "verbose true"},
		{"-Xlog:class+load+cause -XX:LogClassLoadingCauseFor=$Late Flagged", `(?s)loading Flagged\$Late:.*at Flagged.main\(Flagged.java:`},
		{"-Dsun.boot.library.path=/more Flagged", "/lib:/more\n"},
		{"-XX:+PrintCodeCache Flagged", "CodeCache: size="},
		{"-XX:TimerSlack=7000 -Xlog:os+thread Flagged", "timer slack: 7000ns"},
		{"-XX:+HeapDumpBeforeFullGC -XX:+HeapDumpAfterFullGC -XX:FullGCHeapDumpLimit=3 -XX:HeapDumpPath=d Flagged", `(?s)to d \.\.\..*to d\.2 \.\.\.\nHeap dump file created[^\n]*\nverbose`},
		{"-XX:CompileCommand=blackhole,Flagged::hole* Flagged", `(?s)void type: Flagged.holeWithResult.*empty methods: Flagged.holeWithCode.*static methods: Flagged.holeWithReceiver`},
		{"-XX:NativeMemoryTracking=summary Flagged summary=false scale summary", `(?s)No command to execute.*value: \(null\).*array classes #[1-9]`},
		{"-XX:NativeMemoryTracking=summary -XX:+AlwaysPreTouchStacks -Xss12m Flagged scale=MB", `stack: reserved=\d+MB, committed=\d\d+MB`},
	} {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			r := troupe(t).run(t, invocation{args: append(words("-cp", classes), strings.Fields(c.line)...)})
			r.expect(t, 0)
			if !regexp.MustCompile(c.want).MatchString(r.stdout + r.stderr) {
				t.Errorf("want %q in:\n%s%s", c.want, head(r.stdout), head(r.stderr))
			}
		})
	}
	troupe(t).run(t, invocation{args: words("--patch-module=m=a", "--patch-module=m=b", "-version")}).expect(t, 1, "m specified more than once")
}

func TestCheckJNINoticesAReplacedHandler(t *testing.T) {
	t.Parallel()
	args := append(words("-Xcheck:jni"), nativeProgram(t, "ReplacedHandler")...)
	troupe(t).run(t, invocation{args: args}).expect(t, 0, "SIGBUS handler modified")
}
