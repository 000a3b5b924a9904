package tests

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
	"github.com/troupe-vm/troupe/tests/internal/javaproc"
)

func TestMain(m *testing.M) { os.Exit(faulttest.Main(m)) }

// timeout is for one run of a VM, on a machine that is busy with other tests.
const timeout = 90 * time.Second

// A vm is the path of a command that behaves as java does.
type vm string

// hotspot returns the reference.
func hotspot(t *testing.T) vm {
	t.Helper()
	return vm(jdktest.Home(t).Tool("java"))
}

// subject returns the VM under test.
func subject(t *testing.T) vm {
	t.Helper()
	name := os.Getenv("TROUPE_TEST_LAUNCHER")
	if name == "" {
		return troupe(t)
	}
	path, err := exec.LookPath(name)
	check(t, err)
	path, err = filepath.EvalSymlinks(absolute(t, path))
	check(t, err)
	return vm(path)
}

// troupe returns bin/troupe, built from the sources as they are now.
func troupe(t *testing.T) vm {
	t.Helper()
	check(t, buildTroupe())
	return vm(absolute(t, "../"+binDir()+"troupe"))
}

// binDir keeps a launcher that checks invariants apart from the one that people run.
func binDir() string {
	if invariant.Enabled {
		return "build/invariants/"
	}
	return "bin/"
}

var buildTroupe = sync.OnceValue(func() error {
	tags := "-tags="
	if invariant.Enabled {
		tags += "invariants"
	}
	build := exec.Command("go", "build", tags, "-o", binDir(), "./cmd/troupe")
	build.Dir = ".."
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	// go test reuses a result until something that the test read changes. It does not
	// see what the build read, so list the source directories where it can see that.
	return filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{"../.git", "../bin", "../build", "../dist"}, path) && isDir(path) {
			return fs.SkipDir
		}
		return err
	})
})

// An invocation is one command line, and the surroundings to run it in.
type invocation struct {
	args  []string
	env   []string // additions, as NAME=value
	dir   string   // "" for a new, empty one
	stdin string
	// longer is added to the timeout.
	longer time.Duration
}

// A result is what a user sees of a run.
type result struct {
	stdout, stderr string
	status         int // as a shell reports it: 128+n for signal n
}

// run fails the test only if the VM does not start, or does not end.
func (v vm) run(t *testing.T, in invocation) result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout+in.longer)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, string(v), in.args...)
	cmd.Dir = in.dir
	if in.dir == "" {
		cmd.Dir = t.TempDir()
	}
	cmd.Env = append(cleanEnvironment(t), in.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(in.stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a hung VM must not outlive the tests
	cmd.WaitDelay = 5 * time.Second                                    // its children may hold the pipes open

	err := cmd.Run()
	if ctx.Err() != nil {
		t.Fatalf("%s %q did not end in %v\nstdout ends:\n%s\nstderr:\n%s", v, in.args, timeout+in.longer, tail(stdout.String()), head(stderr.String()))
	}
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	status := cmd.ProcessState.ExitCode()
	if wait := cmd.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
		status = 128 + int(wait.Signal())
	}
	return result{stdout.String(), stderr.String(), status}
}

// cleanEnvironment gives both VMs the same JDK, locale and zone, and none of the user's options.
// A fault in a compiler of any process that has it fails the test.
func cleanEnvironment(t *testing.T) []string {
	t.Helper()
	return append(javaproc.Environment(), "TROUPE_JAVA_HOME="+jdktest.Home(t).Dir, faulttest.Environment(t))
}

// reference runs HotSpot, and makes sure that the test shows what its author meant it to.
func reference(t *testing.T, in invocation, status int) result {
	t.Helper()
	r := hotspot(t).run(t, in)
	if r.status != status || r.stdout == "" {
		t.Fatalf("the test is broken: HotSpot printed %d bytes and exited with %d, not %d\n%s", len(r.stdout), r.status, status, head(r.stderr))
	}
	return r
}

// mismatch describes how r differs from HotSpot's result, or returns "".
func (r result) mismatch(want result) string {
	report := javaproc.Mismatch(r.stdout, r.status, want.stdout, want.status)
	if report != "" && r.stderr != "" {
		report += "stderr:\n" + head(r.stderr)
	}
	return report
}

func TestMismatch(t *testing.T) {
	want := result{stdout: "a\nb\n"}
	for report, got := range map[string]result{
		"": {stdout: "a\nb\n", stderr: "ignored"},
		"line 2 of stdout differs\n got \"b\"\nwant \"b\\n\"\n":               {stdout: "a\nb"},
		"line 1 of stdout differs\n got \"(end of output)\"\nwant \"a\\n\"\n": {},
		"line 3 of stdout differs\n got \"c\\n\"\nwant \"(end of output)\"\n": {stdout: "a\nb\nc\n"},
		"exit status 1, want 0\nstderr:\nwhy":                                 {stdout: "a\nb\n", stderr: "why", status: 1},
	} {
		if got.mismatch(want) != report {
			t.Errorf("%+v is reported as %q, want %q", got, got.mismatch(want), report)
		}
	}
}

var head, tail = javaproc.Head, javaproc.Tail

// poll waits until done holds, and reports whether it did within the timeout.
func poll(done func() bool) bool {
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
