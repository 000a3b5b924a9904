package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const markup = `</title></svg><script>document.title="run"</script><img src=x>`

// pageWithMarkup has markup in every text that comes from a user.
func pageWithMarkup(t *testing.T) string {
	t.Helper()
	r := New([]string{"troupe-load", markup})
	r.Machine.JavaHome = markup
	for _, threads := range []int{1, 16} {
		r.Add(Run{
			VM: "troupe", Workload: markup, Attach: "once", Threads: threads, Outcome: Completed, Failures: []string{markup},
			Counts: Counts{Calls: 1}, Percentiles: []Percentile{{0, 100}}, LongestCalls: []Pause{{0, 100}},
		})
	}
	r.Add(Run{VM: "hotspot", Workload: markup, Attach: "once", Outcome: Crashed})
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func checkPage(t *testing.T, page string) {
	t.Helper()
	for _, unwanted := range []string{"<script", "<img", "NaN", "Inf", "ZgotmplZ", "href=", "url("} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page contains %s", unwanted)
		}
	}
	for _, wanted := range []string{"&lt;script&gt;", "Throughput by threads", "Latency percentiles", "Pauses over time", "<polyline"} {
		if !strings.Contains(page, wanted) {
			t.Errorf("the page lacks %s", wanted)
		}
	}
}

// Where Chromium is installed, the page is also checked as it has parsed it.
func TestUsersTextStaysText(t *testing.T) {
	page := pageWithMarkup(t)
	checkPage(t, page)
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Log("not checked in a browser:", err)
		return
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "report.html")
	if err := os.WriteFile(file, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it does not start
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	parsed, err := exec.CommandContext(ctx, chromium, append(args, "file://"+file)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	checkPage(t, string(parsed))
}

func TestHighestStatusStands(t *testing.T) {
	r := New(nil)
	r.Add(Run{Outcome: TimedOut, Failures: []string{"too slow"}})
	r.Add(Run{Outcome: Completed})
	if r.Status != StatusBroken || len(r.Failures) != 2 {
		t.Errorf("status %d, with %q", r.Status, r.Failures)
	}
}

func TestNanos(t *testing.T) {
	for n, want := range map[float64]string{0: "0 ns", 999: "999 ns", 999_600: "1 ms", 1250: "1.25 µs", 7.2e12: "7200 s"} {
		if got := Nanos(n); got != want {
			t.Errorf("Nanos(%v) = %s, want %s", n, got, want)
		}
	}
}
