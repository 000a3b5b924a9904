package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

const redefineSources = "testdata/redefine/"

// versions is a class path that holds the programs of testdata/redefine and the first
// version of their subjects. Its folders v1 and v2 hold each version.
type versions struct{ workspace }

func buildVersions(t *testing.T) versions {
	t.Helper()
	v := versions{workspace{t, t.TempDir()}}
	sources := func(pattern string) []string {
		names, err := filepath.Glob(redefineSources + pattern)
		check(t, err)
		return names
	}
	v.compile("v1", slices.Concat(words("-g"), sources("*.java"), sources("v1/*.java"))...)
	v.compile("v2", append(words("-g"), sources("v2/*.java")...)...)
	check(t, os.CopyFS(v.dir, os.DirFS(v.path("v1"))))
	v.write("Shape$1.class", v.read("v2/Shape$1.class"))
	v.write("agent.jar", jar(t, "Premain-Class: Swap\r\nCan-Redefine-Classes: true\r\n", "empty", ""))
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	check(t, os.Rename(gatetest.Compile(t, redefineSources+"Extended.c", "-I"+include, "-I"+filepath.Join(include, "linux")), v.path("libsubject.so")))
	return v
}

// invocation takes flags and then a main class with its arguments.
func (v versions) invocation(line string) invocation {
	common := words("--enable-native-access=ALL-UNNAMED", "-javaagent:"+v.path("agent.jar"), "-Djava.library.path="+v.dir, "-cp", v.dir)
	return invocation{args: append(common, strings.Fields(line)...)}
}

func TestRedefine(t *testing.T) {
	t.Parallel()
	v := buildVersions(t)
	for name, test := range map[string]func(*testing.T){
		"standard": v.standard, "extended": v.extended, "compiled": v.compiled, "churn": v.churn, "fullHeap": v.fullHeap, "hotReload": v.hotReload,
		"whileMarking": v.whileMarking,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (v versions) standard(t *testing.T) {
	// HotSpot's compiled loop sometimes goes on calling the replaced method through its handle.
	want := reference(t, v.invocation("-Xint Standard"), 0)
	for _, flags := range words("", "-Xint", "-Xjit:count=0") {
		if report := troupe(t).run(t, v.invocation(flags+" Standard")).mismatch(want); report != "" {
			t.Errorf("with %q: %s", flags, report)
		}
	}
	// The handle's target must really have been inlined into the loop that replaces it.
	got := troupe(t).run(t, v.invocation("-Dlaps=5000 -Xjit:optlevel=hot,verbose=inlining,limit={Standard.throughHandle*|Bodies.*} Standard"))
	got.expect(t, 0, "\n6000\n9000\n6000\n", " Bodies.small \n", "is invalidated: a class is redefined")
}

func (v versions) extended(t *testing.T) {
	run := func(flags string) result {
		got := troupe(t).run(t, v.invocation("-XX:+EnableExtendedHCR "+flags+" Extended"))
		got.expect(t, 0, "all is as expected")
		return got
	}
	troupe(t).run(t, v.invocation("-XX:+EnableExtendedHCR CoreClasses")).expect(t, 0, "all is as expected")
	troupe(t).run(t, v.invocation("-XX:+EnableExtendedHCR -Xjit:count=2,optlevel=hot,limit={Switches.*} Enums")).expect(t, 0, "all is as expected")
	run("")
	run("-Dlaps=2000 -Xint")
	run("-Xjit:count=0")
	run("-Dlaps=2000 -Xjit:optlevel=hot,check,verbose,limit={Extended.loop*|Shape.*|Circle.*|Ring.*|Square.*}").expect(t, 0, "Extended.loop([LShape;I)J@")
	if collections := strings.Count(run("-Dlaps=2000 -XX:GCStress=500 -Xlog:gc").stdout, "Stress"); collections < 200 {
		t.Errorf("stress made only %d collections", collections)
	}
}

func (v versions) compiled(t *testing.T) {
	got := troupe(t).run(t, v.invocation("-Xjit:optlevel=hot,verbose,limit={Bodies.*|Compiled.intrinsics*} Compiled"))
	got.expect(t, 0, "old frame at line 15 and 16", "intrinsics -300000", "Bodies.steady(I)J@0 optimized")
	_, after, _ := strings.Cut(got.stderr, "swapping")
	if after, _, _ = strings.Cut(after, "swapped"); strings.Contains(after, "Bodies.steady") || !strings.Contains(after, "Bodies.small(I)I at") {
		t.Errorf("only the method that has changed should lose its code:%s", after)
	}
	troupe(t).run(t, v.invocation("-Xint Compiled")).expect(t, 0, "intrinsics -300000")
}

func (v versions) churn(t *testing.T) {
	got := troupe(t).run(t, v.invocation("-Xmn2m -Xjit:optlevel=cold Churn 10000"))
	got.expect(t, 0, "parked one 2", "freed Bodies.busy(Unknown Source)")
	var resident []int
	for line := range strings.Lines(got.stdout) {
		if figure, ok := strings.CutPrefix(strings.TrimSpace(line), "rss "); ok {
			kibibytes, err := strconv.Atoi(figure)
			check(t, err)
			resident = append(resident, kibibytes)
		}
	}
	const slack = 4 << 10 // half a kibibyte for each replacement would show
	if len(resident) != 5 || slices.Min(resident[3:]) > slices.Max(resident[:2])+slack {
		t.Errorf("the resident memory grows: %v KiB", resident)
	}
}

func (v versions) fullHeap(t *testing.T) {
	troupe(t).run(t, v.invocation("-XX:+EnableExtendedHCR -Xmx24m Crowded")).expect(t, 0, "OutOfMemoryError 1\naccepted 2\n")
}

func (v versions) whileMarking(t *testing.T) {
	const common = "-XX:+EnableExtendedHCR -XX:+ExplicitGCInvokesConcurrent -XX:ConcGCThreads=2 "
	for _, flags := range words("-Xmn1m Marked 15000", "-XX:GCStress=2003 Marked 4000") {
		troupe(t).run(t, v.invocation(common+flags)).expect(t, 0, "intact after cycles")
	}
}

// hotReload replaces class files as a build tool would. The program answers each line of input with what its classes say.
func (v versions) hotReload(t *testing.T) {
	w := workspace{t, t.TempDir()}
	build := func(version string, classes ...string) {
		for _, class := range classes {
			w.write("my build/classes/"+class+".class", v.read(version+"/"+class+".class"))
		}
	}
	all := words("Reloaded", "Left", "Right", "Unlinked", "Shape", "Drawn", "Reparented")
	build("v1", all...)
	c := troupe(t).converse(t, "-XX:+HotReload", "-cp", w.path("my build/classes"), "Reloaded")
	await := func(logged, state string) {
		t.Helper()
		if logged != "" && (!c.lines.Scan() || !strings.HasPrefix(c.lines.Text(), "[hot-reload] "+logged)) {
			t.Fatalf("the log has %q, want %q", c.lines.Text(), logged)
		}
		c.say("")
		c.hear(state)
	}
	const refused = "refused, and the old code runs on: "
	await("", "1 1 1 7")
	build("v2", "Left", "Right", "Unlinked", "Shape", "Drawn")
	await("replaced Drawn, Left, Right, Shape in ", "2 2 2 7")

	build("v1", "Left")
	w.write("my build/classes/Right.class", v.read("v1/Right.class")[:100])
	await(refused+"Right: Truncated class file", "2 2 2 7")
	build("v1", "Right")
	await("replaced Left, Right in ", "1 1 2 7")

	build("v2", "Reparented")
	await(refused+"Reparented: the superclass changed from java.lang.Object to Sealing", "1 1 2 7")
	build("v2", "Left")
	await("replaced Left in ", "2 1 2 7")

	check(t, os.RemoveAll(w.path("my build")))
	build("v1", all...)
	await("replaced Drawn, Left, Shape in ", "1 1 1 7")
	c.end()
}

// BenchmarkReplaceBody reports the median time to replace one method's body with 5,000 classes loaded.
func BenchmarkReplaceBody(b *testing.B) {
	check(b, buildTroupe())
	classes := jdktest.Compile(b, redefineSources+"ReplaceBenchmark.java")
	agent := filepath.Join(classes, "agent.jar")
	check(b, os.WriteFile(agent, []byte(jar(b, "Premain-Class: ReplaceBenchmark\r\nCan-Redefine-Classes: true\r\n", "empty", "")), 0o644))
	for name, command := range map[string]string{"hotspot": jdktest.Home(b).Tool("java"), "troupe": "../bin/troupe"} {
		cmd := exec.CommandContext(b.Context(), command, "-javaagent:"+agent, "-cp", classes, "ReplaceBenchmark")
		cmd.Env = append(os.Environ(), "TROUPE_JAVA_HOME="+jdktest.Home(b).Dir)
		out, err := cmd.Output()
		check(b, err)
		median, err := strconv.ParseFloat(strings.Fields(string(out))[1], 64)
		check(b, err)
		b.ReportMetric(median, name+"-us")
	}
	b.ReportMetric(0, "ns/op")
}
