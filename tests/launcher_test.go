package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

func words(args ...string) []string { return args }

// launches are command lines that must do what they do on HotSpot.
// They run in the directory that newWorkspace describes.
var launches = []struct {
	name   string
	status int
	invocation
}{
	{"class path", 0, invocation{args: words("-cp", "absent:classes", "Show", "-version", "two words", "", "ü", "*")}},
	{"class path with spaces and accents", 0, invocation{args: words("--class-path=é dir/my classes", "Show")}},
	{"class path wildcard", 0, invocation{args: words("-classpath", "classes:é dir/my lib/*", "Show")}},
	{"class path from the environment", 0, invocation{args: words("Show"), env: words("CLASSPATH=classes")}},
	{"default class path", 0, invocation{args: words("Show"), dir: "classes"}},
	{"jar", 0, invocation{args: words("-cp", "ignored", "-jar", "é dir/app.jar", "x")}},
	{"module", 0, invocation{args: words("-p", "modules", "-m", "app/app.Main", "x")}},
	{"opened module", 0, invocation{args: words("-p", "modules", "--add-opens", "java.base/java.lang=app", "--module=app/app.Main")}},
	{"patched module", 0, invocation{args: words("-p", "modules", "--patch-module", "lib=patch", "-m", "app/app.Main")}},
	{"patched java.base", 0, invocation{args: words("--patch-module", "java.base=base patch", "-cp", "classes", "FindsPatch")}},
	{"properties", 0, invocation{args: words("-Dt.a=two words", "-Dt.b", "-Dt.c=x=y", "-Dt.é=日本😀", "-Dt.e=1", "-Dt.e=2", "-cp", "classes", "Show")}},
	{"assertions", 0, invocation{args: words("-ea", "-cp", "classes", "Show")}},
	{"system assertions", 0, invocation{args: words("-esa", "-cp", "classes", "Show")}},
	{"argument file", 0, invocation{args: words("@dos args", "@dos args")}},
	{"options from the environment", 0, invocation{args: words("-Dt.c=line", "Show"),
		env: words("JAVA_TOOL_OPTIONS=-Dt.a=tool -Dt.b=tool", `JDK_JAVA_OPTIONS=-cp classes "-Dt.b=x y" -Dt.c=jdk`)}},
	{"tuning flags", 0, invocation{args: words("-server", "-Xms16m", "-Xmx1G", "-Xss2m", "-XX:+UseSerialGC", "-cp", "classes", "Show")}},
	{"instance main and standard input", 0, invocation{args: words("-cp", "classes", "Echo"), stdin: "wörld\n"}},
	{"exit status", 3, invocation{args: words("-cp", "classes", "Exits", "3")}},
	{"uncaught exception", 1, invocation{args: words("-cp", "classes", "Exits", "three")}},
	{"full version", 0, invocation{args: words("--full-version")}},
}

// refusals are mistakes, with what the message must mention.
var refusals = []struct {
	name, mention string
	args          []string
}{
	{"missing class", "Could not find or load main class Absent", words("-cp", "classes", "Absent")},
	{"missing main method", "Main method not found in class NoMain", words("-cp", "classes", "NoMain")},
	{"truncated class file", "ClassFormatError", words("-cp", "truncated", "Show")},
	{"class in the wrong directory", "NoClassDefFoundError", words("classes.Show")},
	{"missing class in a module", "app.Absent", words("-p", "modules", "-m", "app/app.Absent")},
	{"missing jar", "access jarfile absent.jar", words("-jar", "absent.jar")},
	{"truncated jar", "truncated.jar", words("-jar", "truncated.jar")},
	{"jar with no main class", "no main manifest attribute", words("-jar", "é dir/my lib/dep.jar")},
	{"missing argument file", "absent", words("@absent", "Show")},
	{"missing class path", "-cp", words("-cp")},
	{"unknown option", "--no-such-option", words("--no-such-option", "Show")},
	{"bad size", "-Xmx12q", words("-Xmx12q", "Show")},
	{"nothing to run", "Usage:", nil},
}

func TestLauncher(t *testing.T) {
	t.Parallel()
	vm, workspace := subject(t), newWorkspace(t)
	for _, c := range launches {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.dir = workspace.path(c.dir)
			want := reference(t, c.invocation, c.status)
			if report := vm.run(t, c.invocation).mismatch(want); report != "" {
				t.Errorf("%q: %s", c.args, report)
			}
		})
	}
	for _, c := range refusals {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			expectRefusal(t, vm.run(t, invocation{args: c.args, dir: workspace.path("")}), c.mention)
		})
	}
}

// Scripts parse the first line, and the second names the JDK. Only the third names the VM.
func TestLauncherVersion(t *testing.T) {
	t.Parallel()
	for flag, stream := range map[string]func(result) string{
		"-version":  func(r result) string { return r.stderr },
		"--version": func(r result) string { return r.stdout },
	} {
		in := invocation{args: words(flag)}
		r := subject(t).run(t, in)
		got := slices.Collect(strings.Lines(stream(r)))
		want := slices.Collect(strings.Lines(stream(hotspot(t).run(t, in))))
		if r.status != 0 || stream(r) != r.stdout+r.stderr || len(got) != 3 || !slices.Equal(got[:2], want[:2]) {
			t.Errorf("%s gave %+v, want three lines that start with %q", flag, r, want[:2])
		}
	}
}

// HotSpot has no counterpart to these, so they always run bin/troupe.
func TestOwnMessages(t *testing.T) {
	t.Parallel()
	old := workspace{t, t.TempDir()}
	old.write("release", `JAVA_VERSION="17.0.15"`)
	for mention, in := range map[string]invocation{
		"does not exist":             {args: words("Show"), env: words("TROUPE_JAVA_HOME=" + old.path("absent"))},
		"is Java 17.0.15, not 25":    {args: words("-version"), env: words("TROUPE_JAVA_HOME=" + old.path(""))},
		"Could not create the Java":  {args: words("-Xmx1k", "Show")},
		"did you mean --add-modules": {args: words("--add-module", "java.sql", "Show")},
	} {
		expectRefusal(t, troupe(t).run(t, in), mention)
	}

	old.write("source/java/lang/Object.java", "package java.lang; public class Object {}")
	old.compile("patch", "--patch-module", "java.base="+old.path("source"), old.path("source/java/lang/Object.java"))
	expectRefusal(t, troupe(t).run(t, invocation{args: words("--patch-module", "java.base="+old.path("patch"), "-version")}), "Incompatible definition of java.lang.Object")

	help := troupe(t).run(t, invocation{args: words("--help"), env: words("TROUPE_JAVA_HOME=" + old.path("absent"))})
	if help.status != 0 || !strings.Contains(help.stdout, "--class-path") {
		t.Errorf("--help with no JDK gave %+v", help)
	}
	found := troupe(t).run(t, invocation{args: words("--full-version"), env: words("TROUPE_JAVA_HOME=", "JAVA_HOME="+jdktest.Home(t).Dir)})
	if want := "openjdk " + jdktest.Home(t).RuntimeVersion + "\n"; found.stdout != want {
		t.Errorf("with JAVA_HOME, --full-version gave %+v, want %q", found, want)
	}
}

// expectRefusal wants status 1 and a short message, with no trace from Go.
func expectRefusal(t *testing.T, r result, mention string) {
	t.Helper()
	const mostLines = 25
	switch {
	case strings.Contains(r.stderr, "goroutine ") || strings.Contains(r.stderr, ".go:"):
		t.Errorf("a Go trace reached the user:\n%s", head(r.stderr))
	case r.status != 1 || r.stdout != "":
		t.Errorf("status %d and stdout %q, want 1 and nothing; stderr:\n%s", r.status, head(r.stdout), head(r.stderr))
	case !strings.Contains(r.stderr, mention) || strings.Count(r.stderr, "\n") > mostLines:
		t.Errorf("want a short message that mentions %q, got:\n%s", mention, head(r.stderr))
	}
}
