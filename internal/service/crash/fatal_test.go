package crash

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/options"
)

const howToFail = "TROUPE_TEST_FAILURE"

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // it is to overflow the stack

// fail runs in a child process, which owns a VM as far as this package can tell.
func fail(t *testing.T, how string) {
	o := options.Default()
	if err := o.Apply("-XX:-CreateCoredumpOnCrash", "-XX:OnError=grep -c ^Dynamic hs_err_pid%p.log; ;echo 100%% done"); err != nil {
		t.Fatal(err)
	}
	if err := Catch(); err != nil {
		t.Fatal(err)
	}
	r := Watch(Config{Options: o, OwnsProcess: true, RecentEvents: func() string { return "the last event" }})
	switch how {
	case "nothing":
		return
	case "panic":
		go panic("nobody recovers this")
	case "throw":
		new(sync.Mutex).Unlock()
	case "overflow":
		debug.SetMaxStack(1 << 20)
		os.Exit(recurse(0))
	case "report":
		r.Report("Internal Error: found by the VM", "its stack")
		AwaitReport()
		os.Exit(1)
	}
	select {}
}

func TestFailuresInGo(t *testing.T) {
	if how := os.Getenv(howToFail); how != "" {
		fail(t, how)
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for how, wanted := range map[string][]string{
		"nothing":  nil,
		"panic":    {"Internal Error in Go's runtime", "panic: nobody recovers this", "VM arguments: -XX:-Create"},
		"throw":    {"sync.fatal(", "crash.fail("},
		"overflow": {"runtime.newstack(", "crash.recurse("},
		"report":   {"found by the VM", "its stack", "the last event"},
	} {
		t.Run(how, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), self, "-test.run=^TestFailuresInGo$")
			child.Dir, child.Env = t.TempDir(), append(os.Environ(), howToFail+"="+how)
			output, err := child.Output()
			if wanted == nil {
				if files, _ := os.ReadDir(child.Dir); err != nil || len(files) > 0 {
					t.Errorf("it ends with %v, and leaves %v", err, files)
				}
				return
			}
			name := fmt.Sprintf("hs_err_pid%d.log", child.Process.Pid)
			ending := "/" + name + "\n#\n#\n# -XX:OnError=\"grep -c ^Dynamic hs_err_pid%p.log; ;echo 100%% done\"\n" +
				"#   Executing /bin/sh -c \"grep -c ^Dynamic " + name + "\" ...\n1\n#   Executing /bin/sh -c \"echo 100% done\" ...\n100% done\n"
			if child.ProcessState.ExitCode() != 1 || !strings.HasSuffix(string(output), ending) {
				t.Errorf("it ends with %v, after\n%s", err, output)
			}
			report, _ := os.ReadFile(filepath.Join(child.Dir, name))
			for _, text := range wanted {
				if !strings.Contains(string(report), text) {
					t.Errorf("%q is not in\n%s", text, report)
				}
			}
		})
	}
}
