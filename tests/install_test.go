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
	home, w := makeHome(t, troupeWithLibrary(t), "my jdk é"), workspace{t, t.TempDir()}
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

func copyProgram(t *testing.T, to, from string) {
	t.Helper()
	program, err := os.ReadFile(from)
	check(t, err)
	// A child that another test forks while the file is open for writing would make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(t, os.WriteFile(to, program, 0o755))
}

// linkSource returns the options with which jlink finds java.base. Most JDKs need none. For one that has
// no jmods and cannot link from its own files either, as conda-forge's, it makes a java.base.jmod from them.
func linkSource(t *testing.T) []string {
	t.Helper()
	home, w := jdktest.Home(t), workspace{t, t.TempDir()}
	run := func(tool string, args ...string) string {
		return vm(home.Tool(tool)).succeed(t, invocation{args: args, dir: w.dir})
	}
	if isDir(filepath.Join(home.Dir, "jmods")) || strings.Contains(run("jlink", "--help"), "Linking from run-time image enabled") {
		return nil
	}
	run("jimage", "extract", "--include", "regex:/java.base/.*", home.Modules())
	// jlink generates these again. Species_L is the one species that has a source file.
	for _, pattern := range words("java/lang/invoke/BoundMethodHandle$Species_[^L]*", "java/lang/invoke/BoundMethodHandle$Species_L[^.]*", "jdk/internal/module/SystemModules$*") {
		generated, err := filepath.Glob(w.path("java.base/" + pattern))
		check(t, err)
		for _, class := range generated {
			check(t, os.Remove(class))
		}
	}
	for _, name := range strings.Fields(`bin/java lib/jvm.cfg lib/tzdb.dat lib/jspawnhelper lib/server/libjvm.so
			lib/libjava.so lib/libjimage.so lib/libjli.so lib/libnet.so lib/libnio.so lib/libverify.so lib/libzip.so`) {
		check(t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
		copyProgram(t, w.path(name), filepath.Join(home.Dir, name))
	}
	check(t, os.CopyFS(w.path("conf"), os.DirFS(filepath.Join(home.Dir, "conf"))))
	run("jmod", "create", "--compress=zip-0", "--target-platform=linux-amd64", "--class-path=java.base", "--cmds=bin", "--libs=lib", "--config=conf", "base.jmod")
	return words("--module-path", w.path("base.jmod"))
}

// A container's user often has no home, no entry in passwd, and a runtime with only java.base.
func TestBareUserOnJlinkedRuntime(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	vm(jdktest.Home(t).Tool("jlink")).succeed(t, invocation{
		dir: w.dir, args: append(linkSource(t), "--add-modules", "java.base", "--compress", "zip-1", "--output", "runtime"),
	})
	w.compile("classes", whereabouts)
	copyProgram(t, w.path("troupe"), string(troupe(t)))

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
