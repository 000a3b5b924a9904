package loadtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/loadtest/driver"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

func newSession(t *testing.T, home jdk.Home) *session {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return &session{
		Config: &Config{VMs: []string{HotSpot}, Duration: 200 * time.Millisecond},
		report: report.New(nil), console: &console{}, home: home, scratch: t.TempDir(),
	}
}

// No built-in workload fails on a working VM, so these pair the driver with the wrong Java.
func TestDriverNoticesWrongResults(t *testing.T) {
	s := newSession(t, jdktest.Home(t))
	if _, err := s.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	integer := digesting("integer", "fold", "JJ", "J")
	floating := digesting("floating", "doubles", "DD", "D")
	floating.Parameters[1] = driver.Parameter{Kind: driver.Double, Source: driver.Constant, Value: 1}
	field := ofStruct("field", "smallStruct", "JD")
	field.Results = []driver.Kind{driver.Long, driver.Long}
	for i, w := range []workload{integer, floating, field} {
		if err := s.drive(t.Context(), "", HotSpot, w, 1); err != nil {
			t.Fatal(err)
		}
		if run := s.report.Runs[i]; run.Calls == 0 || *run.Wrong != run.Calls {
			t.Errorf("%s: %d of %d results are wrong", w.name, *run.Wrong, run.Calls)
		}
	}
}

func TestRuntimeWithoutCompiler(t *testing.T) {
	home := jdk.Home{Dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(home.Dir, "release"), []byte(`MODULES="java.base"`), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := newSession(t, home).prepare(t.Context()); err == nil || !strings.Contains(err.Error(), "no jdk.compiler module") {
		t.Errorf("got %v", err)
	}
}

func TestParseCollections(t *testing.T) {
	const second = int64(time.Second)
	want := []report.Pause{{At: 0.5, Length: 2_500_000}}
	for _, log := range []string{
		"[1ns] Using G1\n[9000000000ns] GC(0) Pause Young (G1) 9M->1M(64M) 1.0ms\n" +
			"[10500000000ns] GC(1) Pause Full (System.gc()) 9M->1M(64M) 2.500ms\n[10600000000ns] GC(2) Concurrent Mark Cycle 9.0ms\n",
		"[1.500s][info][gc] GC(0) Pause Young (Stress) stop 0.1ms 2.500ms\n[4.000s][info][gc] GC(1) Pause Full (x) 1.000ms\n",
	} {
		if got := parseCollections(log, 13*second, 10*second, 12*second); !slices.Equal(got, want) {
			t.Errorf("got %v from\n%s", got, log)
		}
	}
}
