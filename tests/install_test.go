package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
)

const whereabouts = "testdata/process/Whereabouts.java"

// succeed runs a command that must exit with 0, and returns its standard output.
func (v vm) succeed(t *testing.T, in invocation) string {
	t.Helper()
	r := v.run(t, in)
	if r.status != 0 {
		t.Fatalf("%s %q exited with %d\n%s%s", v, in.args, r.status, tail(r.stdout), head(r.stderr))
	}
	return r.stdout
}

// makeHome runs troupe jdk, and returns the new Java home.
func makeHome(t *testing.T, launcher vm, name string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	launcher.succeed(t, invocation{args: words("jdk", name), dir: parent})
	return filepath.Join(parent, name)
}

func TestJavaHome(t *testing.T) {
	t.Parallel()
	home, w := makeHome(t, troupe(t), "my jdk é"), workspace{t, t.TempDir()}
	tool := func(name string) vm { return vm(filepath.Join(home, "bin", name)) }
	run := func(name string, args ...string) string {
		// Tools take no options from this variable, and no command of the home looks for another JDK.
		return tool(name).succeed(t, invocation{args: args, dir: w.dir, env: words("TROUPE_JAVA_HOME=/absent", "JDK_JAVA_OPTIONS=-Xss1m")})
	}

	w.write("sources", `-d classes "`+absolute(t, whereabouts)+`"`)
	if log := run("javac", "-J-verbose:class", "@sources"); !strings.Contains(log, "com.sun.tools.javac.Main source: jrt:/jdk.compiler") {
		t.Errorf("javac did not pass -J on: %s", head(log))
	}
	run("jar", "--create", "--file=lib/app.jar", "--main-class=Whereabouts", "-C", "classes", ".")
	if got, want := run("java", "-jar", "lib/app.jar", "fork"), strings.Repeat("Troupe in "+home+"\n", 2); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	check(t, os.Symlink(string(tool("javap")), w.path("renamed")))
	if got := vm(w.path("renamed")).succeed(t, invocation{args: words("-cp", "lib/*", "Whereabouts"), dir: w.dir}); !strings.Contains(got, "public class Whereabouts") {
		t.Errorf("javap, through a link and with a wildcard, printed %q", got)
	}

	expectRefusal(t, tool("javac").run(t, invocation{args: words("-J", "-Xmx1g")}), "-J must be followed")
	expectRefusal(t, tool("java").run(t, invocation{args: words("jdk", "again")}), "main class jdk")
	expectRefusal(t, troupe(t).run(t, invocation{args: words("jdk", w.dir)}), "is not empty")
	expectRefusal(t, troupe(t).run(t, invocation{args: words("jdk")}), "troupe jdk <directory>")
}

// A container's user often has no home, no entry in passwd, and a runtime with only java.base.
func TestBareUserOnJlinkedRuntime(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	linked := vm(jdktest.Home(t).Tool("jlink")).run(t, invocation{dir: w.dir, args: words("--add-modules", "java.base", "--compress", "zip-1", "--output", "runtime")})
	if strings.Contains(linked.stdout, "does not support linking from the current run-time image") {
		t.Skip("this JDK, like conda-forge's, has nothing that jlink can link from")
	} else if linked.status != 0 {
		t.Fatalf("jlink exited with %d\n%s%s", linked.status, linked.stdout, linked.stderr)
	}
	w.compile("classes", whereabouts)
	launcher, err := os.ReadFile(string(troupe(t)))
	check(t, err)
	// A child that another test forks while the file is open for writing would make it busy.
	syscall.ForkLock.RLock()
	err = os.WriteFile(w.path("troupe"), launcher, 0o755)
	syscall.ForkLock.RUnlock()
	check(t, err)

	cmd := exec.CommandContext(t.Context(), w.path("troupe"), "-cp", "classes", "Whereabouts")
	cmd.Dir, cmd.Env = w.dir, words("JAVA_HOME="+w.path("runtime"), faulttest.Environment(t))
	if os.Geteuid() == 0 {
		const stranger = 54321
		check(t, os.Chmod(filepath.Dir(w.dir), 0o755))
		check(t, os.Chmod(w.dir, 0o755))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: stranger, Gid: stranger}}
	}
	runtime, err := filepath.EvalSymlinks(w.path("runtime"))
	check(t, err)
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "Troupe in "+runtime+"\n" {
		t.Errorf("%v: %s", err, out)
	}
}
