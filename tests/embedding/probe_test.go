package embedding

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/troupe-vm/troupe"
)

// TestCrashOfOneVM runs again as a child, in which the second of two VMs crashes.
func TestCrashOfOneVM(t *testing.T) {
	const variable = "TROUPE_TEST_CRASH_DIRECTORY"
	if dir := os.Getenv(variable); dir != "" {
		vm := newVM(t, troupe.WithOptions("-XX:ErrorFile="+dir+"/guilty", "--enable-native-access=ALL-UNNAMED"))
		newVM(t, troupe.WithOptions("-XX:ErrorFile="+dir+"/innocent"))
		got(vm.CallStatic(background, "Probed", "crash")).fails(t, "the process should have ended")
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestCrashOfOneVM$")
	child.Env = append(os.Environ(), variable+"="+dir, "TMPDIR="+dir, "GOTRACEBACK=single")
	said, _ := child.CombinedOutput()
	// Go's handler comes next, and ends the process in its own way.
	if child.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), dir+"/guilty") || !strings.Contains(string(said), "SIGSEGV: segmentation violation") {
		t.Errorf("the child ended with %v, and said:\n%.2000s", child.ProcessState, said)
	}
	if report, err := os.ReadFile(dir + "/guilty"); !strings.Contains(string(report), "Probed.crash(Probed.java:") {
		t.Errorf("the report is %.2000s: %v", report, err)
	}
	if _, err := os.Stat(dir + "/innocent"); err == nil {
		t.Error("the other VM has a report too")
	}
}

// TestProfileBesideGos has two profilers share SIGPROF.
func TestProfileBesideGos(t *testing.T) {
	var own bytes.Buffer
	if err := pprof.StartCPUProfile(&own); err != nil {
		t.Fatal(err)
	}
	defer pprof.StopCPUProfile()
	path := filepath.Join(t.TempDir(), "cpu.pb.gz")
	vm := newVM(t, troupe.WithOptions("-Xprof:interval=1ms,file="+path))
	got(vm.CallStatic(background, "Probed", "spin", 200)).is(t, nil)
	if err := vm.Close(background); err != nil {
		t.Fatal(err)
	}
	pprof.StopCPUProfile()
	if java := must(profile.ParseData(must(os.ReadFile(path)))); !strings.Contains(java.String(), "Probed.spin") {
		t.Errorf("the VM's profile is:\n%.2000s", java)
	}
	if host := must(profile.Parse(&own)); len(host.Sample) == 0 {
		t.Error("Go's profile is empty")
	}
}
