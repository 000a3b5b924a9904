package embedding

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

const module = "github.com/troupe-vm/troupe"

var (
	long     = flag.Bool("long", false, "start 200 VMs in each kind of host, and threads up to Go's default limit")
	raceHost = flag.Bool("racehost", false, "also build a host with -race, which takes minutes")
)

func goCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestHost(t *testing.T) {
	runHosts(t, "turns", "together", "goroutines", "threads", "signals", "faults", "idle")
}

// runHosts runs testdata/host, which watches what VMs do to a process, in each way that a host can be built.
func runHosts(t *testing.T, scenarios ...string) {
	masked := compileC(t, "masked")
	for _, build := range []struct {
		name, cgo, vms string
		flags          []string
	}{
		{"pure", "0", "14", nil},
		{"cgo", "1", "12", nil},
		// Here a boot takes seconds. No other test shares this build, so it goes without debugging data.
		{"race", "1", "2", []string{"-race", "-gcflags=all=-dwarf=false"}},
	} {
		if build.name == "race" && !*raceHost && !*long {
			continue
		}
		t.Run(build.name, func(t *testing.T) {
			t.Parallel()
			host := filepath.Join(t.TempDir(), "host")
			goCommand(t, []string{"CGO_ENABLED=" + build.cgo}, slices.Concat([]string{"build", "-ldflags=-w", "-o", host}, build.flags, []string{"./testdata/host"})...)
			limit := 3 * time.Minute
			if *long {
				build.vms, limit = "200", time.Hour
			}
			for _, scenario := range scenarios {
				if scenario == "idle" && build.name != "pure" {
					continue // it only reports
				}
				t.Run(scenario, func(t *testing.T) {
					ctx, cancel := context.WithTimeout(t.Context(), limit)
					defer cancel()
					out, err := exec.CommandContext(ctx, host, "-vms", build.vms, "-masked", masked, classes, scenario).CombinedOutput()
					t.Logf("%s", out)
					if err != nil {
						t.Error(err)
					}
				})
			}
		})
	}
}

func TestProgramOfAnEarlierRelease(t *testing.T) {
	program := filepath.Join(t.TempDir(), "release")
	goCommand(t, []string{"CGO_ENABLED=0"}, "build", "-ldflags=-w", "-o", program, "./testdata/release")
	out, err := exec.CommandContext(within(t, 3*time.Minute), program, classes, jdktest.Home(t).Dir).CombinedOutput()
	if err != nil || string(out) != "ok\n" {
		t.Errorf("%v\n%s", err, out)
	}
}

// TestTheLauncherLeavesOutTheAPI keeps these packages' initialization out of every start of the troupe command.
func TestTheLauncherLeavesOutTheAPI(t *testing.T) {
	linked := strings.Fields(goCommand(t, nil, "list", "-deps", module+"/cmd/troupe"))
	for _, path := range []string{module, module + "/metrics", module + "/internal/embed", module + "/internal/embed/api"} {
		if slices.Contains(linked, path) {
			t.Errorf("troupe links %s", path)
		}
	}
}

// TestCompilesElsewhere builds only in the long form, as the standard library takes minutes.
func TestCompilesElsewhere(t *testing.T) {
	elsewhere := []string{"CGO_ENABLED=0", "GOOS=windows", "GOARCH=arm64"}
	portable := []string{"actors", "internal/embed/api", "internal/embed/vmactor"}
	for path := range strings.FieldsSeq(goCommand(t, elsewhere, "list", "-deps", module)) {
		if dir, ours := strings.CutPrefix(path, module+"/"); ours && !slices.Contains(portable, dir) {
			t.Errorf("the API needs %s on every system", path)
		}
	}
	if *long {
		goCommand(t, elsewhere, "build", module)
	}
}
