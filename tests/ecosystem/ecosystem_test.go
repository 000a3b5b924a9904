//go:build ecosystem

package ecosystem

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
	"github.com/troupe-vm/troupe/tests/internal/javaproc"
)

func TestMain(m *testing.M) { os.Exit(faulttest.Main(m)) }

// timeout is for one run of a script, on a busy machine.
const timeout = 20 * time.Minute

func TestEcosystem(t *testing.T) {
	programs, err := os.ReadDir("programs")
	check(t, err)
	hotspot, troupe := jdktest.Home(t).Dir, troupeHome(t)
	for _, program := range programs {
		name := program.Name()
		t.Run(name, func(t *testing.T) {
			command(t, "./build", name)
			want, loaded := run(t, name, hotspot, t.TempDir())
			if want.status != 0 || want.stdout == "" || !slices.ContainsFunc(loaded, isHotSpot) {
				t.Fatalf("the test is broken: it must run on HotSpot, print something and exit with 0\nstatus: %d\nstdout:\n%s\nstderr ends:\n%s",
					want.status, want.stdout, javaproc.Tail(want.stderr))
			}
			t.Logf("HotSpot printed:\n%s", want.stdout)
			cache := busyDir(t)
			for _, which := range []string{"first", "cached"} {
				t.Run(which, func(t *testing.T) {
					got, loaded := run(t, name, troupe, cache)
					if i := slices.IndexFunc(loaded, isHotSpot); i >= 0 {
						t.Errorf("a process ran on HotSpot: it loaded %s", loaded[i])
					}
					if report := javaproc.Mismatch(got.stdout, got.status, want.stdout, want.status); report != "" {
						t.Errorf("%sstderr ends:\n%s", report, javaproc.Tail(got.stderr))
					}
				})
			}
		})
	}
}

// troupeHome returns a Java home of Troupe, built from the sources as they are now.
func troupeHome(t *testing.T) string {
	t.Helper()
	command(t, "make", "-C", "../..", "build")
	home := filepath.Join(t.TempDir(), "jdk")
	command(t, "../../bin/troupe", "jdk", home)
	return home
}

func command(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
}

type result struct {
	stdout, stderr string
	status         int
}

// run runs a program on a Java home, and also returns the libraries named libjvm.so that its processes loaded.
func run(t *testing.T, name, home, cache string) (r result, loaded []string) {
	t.Helper()
	script, err := filepath.Abs("run")
	check(t, err)
	logs := t.TempDir()
	env := append(javaproc.Environment(), "JAVA_HOME="+home, "XDG_CACHE_HOME="+cache, faulttest.Environment(t),
		"LD_DEBUG=files", "LD_DEBUG_OUTPUT="+filepath.Join(logs, "ld"))
	r.stdout, r.stderr, err = javaproc.RunGroup(t.Context(), filepath.Join(busyDir(t), "work"), env, timeout, script, name)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		r.status = exit.ExitCode()
	} else if err != nil {
		t.Fatalf("%v\nstdout ends:\n%s\nstderr ends:\n%s", err, javaproc.Tail(r.stdout), javaproc.Tail(r.stderr))
	}
	files, err := os.ReadDir(logs)
	check(t, err)
	for _, file := range files {
		log, err := os.ReadFile(filepath.Join(logs, file.Name()))
		check(t, err)
		for _, match := range loadsLibjvm.FindAllSubmatch(log, -1) {
			loaded = append(loaded, string(match[1]))
		}
	}
	return r, loaded
}

var loadsLibjvm = regexp.MustCompile(`(?m)calling init: (.*/libjvm\.so)$`)

// isHotSpot looks for a symbol that every build of HotSpot exports. A library that cannot be read counts as HotSpot.
func isHotSpot(library string) bool {
	content, err := os.ReadFile(library)
	return err != nil || bytes.Contains(content, []byte("\x00gHotSpotVMStructs\x00"))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// busyDir is t.TempDir for a folder in which a daemon that has been told to stop, or the maker of a snapshot, may still be writing.
func busyDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() {
		for deadline := time.Now().Add(time.Minute); os.RemoveAll(dir) != nil && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
	})
	return dir
}
