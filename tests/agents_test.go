package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

const agentSources = "testdata/agents/"

func compileAgentSources(t *testing.T, dir string) string {
	t.Helper()
	sources, err := filepath.Glob(agentSources + dir + "*.java")
	check(t, err)
	return jdktest.Compile(t, sources...)
}

func compileNativeAgent(t *testing.T, source string) string {
	t.Helper()
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	return gatetest.Compile(t, agentSources+source, "-O0", "-I"+include, "-I"+filepath.Join(include, "linux"))
}

func TestNativeAgent(t *testing.T) {
	t.Parallel()
	library := compileNativeAgent(t, "agent.c")
	with := words("--enable-native-access=ALL-UNNAMED", "-agentpath:"+library, "-cp", compileAgentSources(t, ""))

	t.Run("inspection", func(t *testing.T) {
		t.Parallel()
		sameInEveryMode(t, slices.Concat(with, words("Inspection")), 200, mode{"checked", words("-Xcheck:jni")})
	})
	t.Run("debugging", func(t *testing.T) {
		t.Parallel()
		sameInEveryMode(t, slices.Concat(with, words("-Dwarm=1000", "Debugging")), 200,
			mode{"optimized", words("-Xjit:count=2,optlevel=hot,check,limit={Subject*}")})
	})
	t.Run("storm", func(t *testing.T) {
		t.Parallel()
		troupe(t).run(t, invocation{args: slices.Concat(with, words("Storm"))}).expect(t, 0, "0 wrong, 0 lost")
	})
	t.Run("suspended before it runs", func(t *testing.T) {
		t.Parallel()
		troupe(t).run(t, invocation{args: slices.Concat(with, words("-Djdk.virtualThreadScheduler.parallelism=1", "Unstarted"))}).expect(t, 0, "moved: false")
	})
	t.Run("only what is touched is deoptimized", func(t *testing.T) {
		t.Parallel()
		got := troupe(t).run(t, invocation{args: slices.Concat(words("-Xjit:verbose,limit={SubjectWork*}"), with, words("Compiled"))})
		var history []string
		for line := range strings.Lines(got.stderr) {
			if _, rest, found := strings.Cut(line, "SubjectWork."); found {
				method, _, _ := strings.Cut(rest, "(")
				line = map[bool]string{false: "+", true: "-"}[strings.Contains(rest, "invalidated")] + method
			}
			history = append(history, strings.TrimSpace(line))
		}
		const want = "+watched +stopped +bystander == stepping == breakpoint -stopped == watchpoint -watched == cleared +stopped"
		if strings.Join(history, " ") != want {
			t.Errorf("the compiler's log is\n%s\nwant %s", got.stderr, want)
		}
		got.expect(t, 0, "enter bystander\nstep bystander 0\n")
	})
	t.Run("failures", func(t *testing.T) {
		t.Parallel()
		for flag, message := range map[string]string{
			"-agentpath:" + library + "=refuse": "Agent_OnLoad returned 7",
			"-agentlib:absent":                  "could not load the agent library absent",
			"-agentlib:zip":                     "has no function Agent_OnLoad",
			"-javaagent:absent.jar":             "absent.jar",
		} {
			troupe(t).run(t, invocation{args: words(flag, "-version")}).expect(t, 1, message)
		}
		troupe(t).run(t, invocation{args: words("-agentlib:jdwp=help")}).expect(t, 0, "Java Debugger JDWP Agent Library")
	})
}

// The agent is found by its name, and the program then loads it by its path.
func TestAgentFollowsLives(t *testing.T) {
	t.Parallel()
	library, classes := compileNativeAgent(t, "life/life.c"), compileAgentSources(t, "life/")
	with := func(flags ...string) invocation {
		return invocation{
			args: append(flags, "--enable-native-access=ALL-UNNAMED", "-Xlog:disable", "-agentlib:life", "-Dlaps=100", "-cp", classes, "Life"),
			env:  words("LD_LIBRARY_PATH=" + filepath.Dir(library)),
		}
	}
	want := reference(t, with(), 0)
	for _, flag := range words("-Xjit:count=2,optlevel=hot,limit={java/lang/VirtualThread*|Life.lockLocally*}", "-XX:GCStress=2000") {
		if report := troupe(t).run(t, with(flag)).mismatch(want); report != "" {
			t.Errorf("with %s: %s", flag, report)
		}
	}
}

func TestJavaAgent(t *testing.T) {
	t.Parallel()
	w := workspace{t, compileAgentSources(t, "java/")}
	w.write("agent.jar", jar(t, "Main-Class: Transforming\r\nPremain-Class: Transforming\r\nLauncher-Agent-Class: Transforming\r\nClass-Path: ./\r\n"+
		"Can-Redefine-Classes: true\r\nCan-Retransform-Classes: true\r\nCan-Set-Native-Method-Prefix: true\r\n", "empty", ""))
	for name, args := range map[string][]string{
		"javaagent": words("-javaagent:"+w.path("agent.jar")+"=a=b", "-cp", w.dir, "Transforming"),
		"launcher":  words("-jar", w.path("agent.jar")),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := reference(t, invocation{args: args}, 0)
			if report := troupe(t).run(t, invocation{args: append(words("-XX:GCStress=1000"), args...)}).mismatch(want); report != "" {
				t.Error(report)
			}
		})
	}
}

// The debugger runs on HotSpot, and launches the VM under test.
func TestDebugger(t *testing.T) {
	t.Parallel()
	session := words("-XX:TieredStopAtLevel=1", "-cp", compileAgentSources(t, "jdi/"), "Session")
	want := reference(t, invocation{args: slices.Concat(session, words(string(hotspot(t))))}, 0)
	if report := hotspot(t).run(t, invocation{args: slices.Concat(session, words(string(troupe(t))))}).mismatch(want); report != "" {
		t.Error(report)
	}
}
