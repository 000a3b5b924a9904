package tests

import (
	"bufio"
	"context"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// limits are flags that must act as they do on HotSpot, with the argument of Limits that shows it.
var limits = []struct {
	flags, what string
	status      int
}{
	{"-Xmx32m", "heap", 0},
	{"-Xmx32m -XX:+ExitOnOutOfMemoryError", "heap", 3},
	{"-XX:+ExitOnOutOfMemoryError", "array", 3},
	{"-XX:MaxDirectMemorySize=8m -XX:+ExitOnOutOfMemoryError", "direct", 0},
	{"-XX:MaxMetaspaceSize=12m", "classes", 0},
	{"-XX:MaxMetaspaceSize=12m -XX:+ExitOnOutOfMemoryError", "classes", 3},
	{"-XX:MaxMetaspaceSize=12m", "garbage classes", 0},
	{"-XX:MaxMetaspaceSize=12m", "garbage hidden classes", 0},
	{"-XX:ActiveProcessorCount=5", "processors", 0},
	{"-XX:MaxRAM=2g", "heap size", 0},
	{"-XX:MaxRAM=1g -XX:MaxRAMPercentage=75", "heap size", 0},
	{"-Xss256k -XX:MaxJavaStackTraceDepth=20", "stack", 0},
	{"-Xss64m", "stack", 0},
	{"-XX:-ShowCodeDetailsInExceptionMessages", "null", 0},
	{"-XX:AutoBoxCacheMax=2000", "boxes", 0},
	{"-Xms64m -XX:+DisableExplicitGC", "explicit collection", 0},
}

// signalled are signals to send to Signalled, with its command line.
var signalled = []struct {
	args   string
	signal syscall.Signal
}{
	{"Signalled", syscall.SIGTERM},
	{"Signalled", syscall.SIGINT},
	{"Signalled", syscall.SIGHUP},
	{"Signalled TERM", syscall.SIGTERM},
	{"Signalled QUIT SEGV KILL NOSUCH USR1", syscall.SIGUSR1},
	{"Signalled PIPE", syscall.SIGPIPE},
	{"Signalled PROF", syscall.SIGPROF},
	{"Signalled URG", syscall.SIGURG},
	{"Signalled TRAP", syscall.SIGTRAP},
	{"Signalled ABRT", syscall.SIGABRT},
	{"Signalled CHLD", syscall.SIGCHLD},
	{"Signalled", syscall.SIGUSR1},
	{"Signalled", syscall.SIGALRM},
	{"Signalled", syscall.SIGXCPU},
	{"Signalled", syscall.SIGABRT},
	{"-Xrs Signalled TERM", syscall.SIGTERM},
	{"-Xrs Signalled", syscall.SIGINT},
	{"-Xrs Signalled", syscall.SIGQUIT},
}

func TestProcess(t *testing.T) {
	t.Parallel()
	classPath := words("-cp", jdktest.Compile(t, "testdata/process/Limits.java", "testdata/process/Signalled.java"))
	for _, c := range limits {
		t.Run(c.flags+" "+c.what, func(t *testing.T) {
			t.Parallel()
			in := invocation{args: slices.Concat(strings.Fields(c.flags), classPath, words("Limits", c.what))}
			if report := subject(t).run(t, in).mismatch(reference(t, in, c.status)); report != "" {
				t.Error(report)
			}
		})
	}
	for _, c := range signalled {
		t.Run(c.args+" "+c.signal.String(), func(t *testing.T) {
			t.Parallel()
			args, cues := slices.Concat(classPath, strings.Fields(c.args)), map[string]syscall.Signal{"ready": c.signal}
			got := subject(t).signal(t, args, cues)
			if report := got.mismatch(hotspot(t).signal(t, args, cues)); report != "" || got.stderr != "" {
				t.Error(report, got.stderr)
			}
		})
	}
	t.Run("thread dump", func(t *testing.T) {
		t.Parallel()
		// The dump may catch main before it has finished saying that it is ready.
		cues := map[string]syscall.Signal{
			"ready": syscall.SIGQUIT, "\tat Signalled.main(Signalled.java:17)": syscall.SIGTERM, "\tat Signalled.main(Signalled.java:18)": syscall.SIGTERM,
		}
		r := subject(t).signal(t, append(slices.Clip(classPath), "Signalled"), cues)
		if r.status != 128+int(syscall.SIGTERM) || !strings.Contains(r.stdout, "Full thread dump") || !strings.Contains(r.stdout, "hook") {
			t.Errorf("got %+v", r)
		}
	})
	t.Run("log file", func(t *testing.T) {
		t.Parallel()
		w := workspace{t, t.TempDir()}
		subject(t).run(t, invocation{dir: w.dir, args: slices.Concat(words("-Xlog:class+load,gc:file=é log"), classPath, words("Limits", "explicit collection"))})
		if log := w.read("é log"); !strings.Contains(log, " Limits source: file:") || !strings.Contains(log, "(System.gc())") {
			t.Errorf("the log ends:\n%s", tail(log))
		}
	})
}

// signal runs a VM, and sends it a signal as it prints each line of cues.
func (v vm) signal(t *testing.T, args []string, cues map[string]syscall.Signal) (r result) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	// A shell's background jobs ignore some signals, and a VM would respect that.
	cmd := exec.CommandContext(ctx, "env", slices.Concat(words("--default-signal", string(v)), args)...)
	var stderr strings.Builder
	cmd.Env, cmd.Dir, cmd.Stderr = cleanEnvironment(t), t.TempDir(), &stderr
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		r.stdout += lines.Text() + "\n"
		if signal, ok := cues[lines.Text()]; ok {
			check(t, cmd.Process.Signal(signal))
		}
	}
	_ = cmd.Wait() // the status says it all
	r.stderr, r.status = stderr.String(), cmd.ProcessState.ExitCode()
	if wait := cmd.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
		r.status = 128 + int(wait.Signal())
	}
	return r
}
