package tests

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// newProbe builds testdata/bundle/Probe.java into a jar whose manifest adds another, and returns what its report must be.
func newProbe(t *testing.T) (w workspace, report string) {
	t.Helper()
	w = workspace{t, t.TempDir()}
	w.compile("classes", "-encoding", "UTF-8", "testdata/bundle/Probe.java")
	w.write("my lib/dép.jar", jar(t, "", "note.txt", "from a dependency"))
	w.write("app.jar", jar(t, "Main-Class: Probe\r\nClass-Path: absent.jar my%20lib/d%C3%A9p.jar\r\n", "Probe.class", w.read("classes/Probe.class")))
	want := reference(t, invocation{args: words("-Dgreeting=hello there", "-jar", "app.jar"), dir: w.dir}, 0)
	return w, strings.TrimPrefix(want.stdout, "[]\n")
}

func (w workspace) bundle(args ...string) result {
	w.t.Helper()
	r := troupe(w.t).run(w.t, invocation{args: append(words("bundle"), args...), dir: w.dir})
	if r.status != 0 {
		w.t.Fatalf("troupe bundle %q: status %d\n%s", args, r.status, r.stderr)
	}
	return r
}

// unshareFlags returns those that enter a mount namespace, and those that then become nobody.
func unshareFlags() (enter, leave string) {
	if os.Geteuid() != 0 {
		return "-Urm", "--map-user=65534"
	}
	return "-m", "--setuid=65534 --setgid=65534"
}

// bareRootRefusal says why the machine allows no bare root, as many containers do not, or returns nil.
var bareRootRefusal = sync.OnceValue(func() error {
	enter, leave := unshareFlags()
	out, err := exec.Command("unshare", enter, "sh", "-c", "mount --rbind /proc /proc && unshare --root=/ "+leave+" true").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// inBareRoot runs a program as nobody, with no environment, in a root that has only glibc, /proc and some devices.
// The mounts are in a namespace that ends with the program. Where that is refused, it only empties the environment.
func inBareRoot(t *testing.T, program string, args ...string) result {
	t.Helper()
	if err := bareRootRefusal(); err != nil {
		t.Logf("running without a bare root, since unshare is refused: %v", err)
		return vm("env").run(t, invocation{args: append(words("-i", program), args...)})
	}
	root := workspace{t, t.TempDir()}
	check(t, os.Chmod(root.dir, 0o755))
	install := func(from, to string) {
		contents, err := os.ReadFile(from)
		check(t, err)
		root.write(to, string(contents))
		check(t, os.Chmod(root.path(to), 0o755))
	}
	install(program, "app")
	install("/lib64/ld-linux-x86-64.so.2", "lib64/ld-linux-x86-64.so.2")
	maps, err := exec.Command("cat", "/proc/self/maps").Output()
	check(t, err)
	glibc := filepath.Dir(regexp.MustCompile(`/.*/libc\.so\.6`).FindString(string(maps)))
	for _, name := range words("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0") {
		install(filepath.Join(glibc, name), filepath.Join(glibc, name))
	}
	enter, leave := unshareFlags()
	script := `set -e; mkdir proc dev; mount --rbind /proc proc
		for d in null random urandom; do : >dev/$d; mount --bind /dev/$d dev/$d; done
		exec env -i "$(command -v unshare)" --root=. ` + leave + ` /app "$@"`
	return vm("unshare").run(t, invocation{args: append(words(enter, "sh", "-c", script, "sh"), args...), dir: root.dir})
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestBundleExecutable(t *testing.T) {
	t.Parallel()
	w, report := newProbe(t)
	self := "/app"
	if bareRootRefusal() != nil {
		self = w.path("app")
	}
	made := w.bundle("-o", "app", "-Dgreeting=hello there", "-Dself="+self, "-jar", "app.jar")
	wantText(t, made.stderr, "absent.jar, in the Class-Path of app.jar, is left out", "java.sql", "jdk.localedata")
	if left, _ := filepath.Glob(w.path(".troupe*")); left != nil || strings.Contains(made.stderr, "java.desktop") {
		t.Errorf("it has left %q, or the runtime is not trimmed: %s", left, made.stderr)
	}
	check(t, os.Remove(w.path("app.jar")))

	got := inBareRoot(t, w.path("app"), "spawn", "-Xmx1", "@file", "--make-snapshot")
	if diff := got.mismatch(result{stdout: "[spawn, -Xmx1, @file, --make-snapshot]\n" + report + "child 7\n"}); diff != "" || got.stderr != "" {
		t.Errorf("in a bare root: %s\n%s", diff, got.stderr)
	}

	run := func(program, flags string, log ...string) {
		t.Helper()
		r := vm(program).run(t, invocation{env: words("JAVA_TOOL_OPTIONS=-Xshareclasses:verbose,readonly " + flags)})
		if wantText(t, r.stderr, log...); r.stdout != "[]\n"+report {
			t.Errorf("with %q it prints\n%s%s", flags, r.stdout, r.stderr)
		}
	}
	run(w.path("app"), "-XX:UseAVX=0", "the snapshot is from the bundle")
	run(w.path("app"), "--add-opens=java.base/java.lang=ALL-UNNAMED", "booting in full")

	entries, err := zip.OpenReader(w.path("app"))
	check(t, err)
	defer entries.Close()
	for _, entry := range entries.File {
		if strings.Contains(entry.Name, "libjvm") {
			t.Errorf("the bundle has %s", entry.Name)
		}
	}
	cache, err := entries.File[0].DataOffset()
	if check(t, err); cache%4096 != 0 {
		t.Errorf("the cache is at %#x, where it cannot be mapped", cache)
	}
	whole := w.read("app")
	write := func(name, contents string) string {
		// A child that another test is starting could hold a file open that this process has written, and so keep it from being run.
		cmd := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, w.path(name))
		cmd.Stdin = strings.NewReader(contents)
		check(t, cmd.Run())
		return w.path(name)
	}
	flip := func(at int64) string { return whole[:at] + string([]byte{^whole[at]}) + whole[at+1:] }
	const build, inImages = 16, 4 << 20
	run(write("other", flip(cache+build)), "", "made by another version of Troupe", "booting in full")
	run(write("damaged", flip(cache+inImages)), "", "it is damaged", "booting in full")
	r := vm(write("truncated", whole[:len(whole)-100])).run(t, invocation{})
	if wantText(t, r.stderr, "the bundle is truncated or damaged"); r.status != 1 {
		t.Errorf("a truncated bundle ends with %d", r.status)
	}
}

func TestBundleGoPackage(t *testing.T) {
	t.Parallel()
	w, report := newProbe(t)
	w.bundle("--go", "java", "-Dgreeting=hello there", "-cp", "app.jar")
	source, err := os.ReadFile("testdata/bundle/host.go")
	check(t, err)
	w.write("host.go", string(source))
	w.write("go.mod", "module host\n\ngo 1.26.0\n")
	w.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse (\n.\n%q\n)\n", absolute(t, "..")))
	build := exec.Command("go", "build", "-ldflags=-w", "-o", "host")
	if invariant.Enabled {
		build.Args = append(build.Args, "-tags=invariants")
	}
	build.Dir, build.Env = w.dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK="+w.path("go.work"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	got := inBareRoot(t, w.path("host"))
	if got.status != 0 || got.stdout != report+report || strings.Count(got.stderr, "the snapshot is from the bundle") != 2 {
		t.Errorf("status %d\n%s\nwant twice:\n%s\n%s", got.status, got.stdout, report, got.stderr)
	}
}

func TestBundleRefusals(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	app := jar(t, "Main-Class: App\r\n", "note.txt", "")
	w.write("app.jar", app)
	w.write("text.jar", "no jar")
	w.write("App.java", "")
	w.write("mine/troupe_bundle.go", "package mine\n")
	for args, want := range map[string]string{
		"-jar app.jar":                                 "give -o <file>",
		"-jar app.jar -o":                              "-o must be followed by a path",
		"-o a --go b -jar app.jar":                     "only once",
		"-o a":                                         "name the program",
		"-o a App":                                     "give the class path of App",
		"-o a App.java":                                "a source file cannot be bundled",
		"-o a -p . -m app":                             "a module path cannot be bundled",
		"-o a -javaagent:app.jar -jar app.jar":         "agents",
		"-o a -XX:AOTCache=x -jar app.jar":             "use --train",
		"-o a -jar app.jar -Xmx1g":                     `"-Xmx1g" follows the program`,
		"-o a -jar absent.jar":                         "absent.jar",
		"-o a -cp app.jar:absent App":                  `class path entry "absent"`,
		"-o a -jar text.jar":                           "text.jar is neither a jar nor a folder",
		"-o a --add-modules java.nothing -jar app.jar": `no module "java.nothing"`,
		"-o app.jar -jar app.jar":                      "would be overwritten",
		"-o mine -jar app.jar":                         "mine is no ordinary file",
		"--go mine -cp app.jar":                        "was not written by troupe bundle",
		"-o a --no-such-option -jar app.jar":           "--no-such-option",
	} {
		r := troupe(t).run(t, invocation{args: strings.Fields("bundle " + args), dir: w.dir})
		if r.status != 1 || !strings.Contains(r.stderr, want) {
			t.Errorf("troupe bundle %s: status %d, want %q in\n%s", args, r.status, want, r.stderr)
		}
	}
	if entries, _ := os.ReadDir(w.dir); len(entries) != 4 || w.read("app.jar") != app {
		t.Errorf("the folder has changed: %v", entries)
	}
}

// BenchmarkBundleStart runs hello world from a bundle that has no home directory, and on a troupe whose cache is warm, in turns.
func BenchmarkBundleStart(b *testing.B) {
	check(b, buildTroupe())
	dir, launcher := b.TempDir(), "../"+binDir()+"troupe"
	class, err := os.ReadFile(filepath.Join(jdktest.Compile(b, `public class Hello { public static void main(String[] a) { System.out.println("Hello"); } }`), "Hello.class"))
	check(b, err)
	hello, app := filepath.Join(dir, "hello.jar"), filepath.Join(dir, "app")
	check(b, os.WriteFile(hello, []byte(jar(b, "Main-Class: Hello\r\n", "Hello.class", string(class))), 0o644))
	env := words("TROUPE_JAVA_HOME="+jdktest.Home(b).Dir, "XDG_CACHE_HOME="+dir)
	run := func(env []string, args ...string) float64 {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = env
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", cmd, err, out)
		}
		return time.Since(start).Seconds() * 1000
	}
	run(env, launcher, "bundle", "-o", app, "-jar", hello)
	for range 3 {
		run(env, launcher, "-Xshareclasses:populate", "-jar", hello)
	}
	var cached, bundled []float64
	for b.Loop() {
		cached, bundled = append(cached, run(env, launcher, "-jar", hello)), append(bundled, run([]string{}, app))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	info, err := os.Stat(app)
	check(b, err)
	b.ReportMetric(median(cached), "troupe-ms")
	b.ReportMetric(median(bundled), "bundle-ms")
	b.ReportMetric(median(bundled)/median(cached), "ratio")
	b.ReportMetric(float64(info.Size())/1e6, "MB")
}
