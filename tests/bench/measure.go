package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/tests/internal/javaproc"
)

// A plan says how long and how often a benchmark runs.
type plan struct {
	warm, timed           time.Duration
	rounds, startupRounds int
}

var (
	fullPlan  = plan{3 * time.Second, 1500 * time.Millisecond, 3, 15}
	quickPlan = plan{time.Second, 500 * time.Millisecond, 1, 5}
)

type launcher struct {
	name    string
	command []string
}

// A sample is what one process measured.
type sample struct {
	Time  float64 `json:"ns"` // of one op
	RSS   float64 `json:"rss_kb"`
	Stall float64 `json:"stall_ns,omitempty"`
	P99   float64 `json:"p99_ns,omitempty"` // of a request
}

// A figure is the medians of some samples.
type figure struct {
	sample
	Samples []sample `json:"samples"`
}

func timeOf(s sample) float64  { return s.Time }
func rssOf(s sample) float64   { return s.RSS }
func stallOf(s sample) float64 { return s.Stall }
func p99Of(s sample) float64   { return s.P99 }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func medians(samples []sample) figure {
	middle := func(of func(sample) float64) float64 {
		values := make([]float64, len(samples))
		for i, s := range samples {
			values[i] = of(s)
		}
		return median(values)
	}
	return figure{sample{middle(timeOf), middle(rssOf), middle(stallOf), middle(p99Of)}, samples}
}

type runner struct {
	env       []string
	built     builds
	ecosystem string // the directory of the scripts that build and run the large suite's programs
	launchers []launcher
	plan      plan
	timeout   time.Duration // 0 for each benchmark's own
	// inspect, unless it is nil, is given each process's launcher and directory once that has ended.
	inspect func(launcher, dir string) error
}

// rows measures a benchmark, and returns its figures by row and then by launcher.
func (r *runner) rows(ctx context.Context, b benchmark) (map[string]map[string]figure, error) {
	if b.suite() == large {
		return r.compareLarge(ctx, b)
	}
	figures, err := r.compare(ctx, b)
	return map[string]map[string]figure{b.name(): figures}, err
}

// compare runs the launchers in turn. A reference comes first, and sets the checksum. Every
// other round is in reverse, so that a drift in the machine's speed favours no launcher.
func (r *runner) compare(ctx context.Context, b benchmark) (map[string]figure, error) {
	unmeasured, rounds := 0, r.plan.rounds
	if b.suite() == "startup" {
		unmeasured, rounds = 1, r.plan.startupRounds
	}
	order, samples, want := slices.Clone(r.launchers), map[string][]sample{}, ""
	if i := slices.IndexFunc(order, func(l launcher) bool { return l.name == trained }); i >= 0 {
		archive, err := r.train(ctx, b, order[i].command[0])
		if err != nil {
			return nil, fmt.Errorf("in HotSpot's training run: %w", err)
		}
		order[i].command = append(slices.Clip(order[i].command), "-XX:AOTCache="+archive)
	}
	for round := range unmeasured + rounds {
		for _, l := range order {
			command := slices.Concat(l.command, b.arguments(r.plan, r.built))
			s, checksum, err := r.execute(ctx, b, l.name, command)
			if want = cmp.Or(want, checksum); err == nil && checksum != want {
				err = fmt.Errorf("checksum %s, want %s", checksum, want)
			}
			if err != nil {
				return nil, fmt.Errorf("on %s: %w\n    %s", l.name, err, strings.Join(command, " "))
			}
			if round >= unmeasured {
				samples[l.name] = append(samples[l.name], s)
			}
		}
		slices.Reverse(order)
	}
	return figuresOf(samples), nil
}

// figuresOf returns the medians of each launcher's samples.
func figuresOf(samples map[string][]sample) map[string]figure {
	figures := map[string]figure{}
	for name, runs := range samples {
		figures[name] = medians(runs)
	}
	return figures
}

// trained names HotSpot with an AOT cache of the program, which is the fair peer of Troupe's warm cache.
const trained = "aot"

// train runs a program once, and returns the AOT cache that HotSpot has made from that.
func (r *runner) train(ctx context.Context, b benchmark, java string) (archive string, err error) {
	if !b.wholeProcess() {
		return "", errors.New("an AOT cache is only for the suites that time a whole process")
	}
	archive = filepath.Join(r.built[b.suite()], b.stem()+".aot")
	_, _, err = r.execute(ctx, b, trained, append([]string{java, "-XX:AOTCacheOutput=" + archive}, b.arguments(r.plan, r.built)...))
	return archive, err
}

var resultLine = regexp.MustCompile(`(?m)^result checksum=(\w+) ns=([1-9]\d*) ops=([1-9]\d*)(?: stall=(\d+))?$`)

// execute runs one process in an empty directory.
func (r *runner) execute(ctx context.Context, b benchmark, launcher string, command []string) (s sample, checksum string, err error) {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return s, "", err
	}
	defer os.RemoveAll(scratch)
	work, usage := filepath.Join(scratch, "work"), filepath.Join(scratch, "usage")
	stdout, err := r.await(ctx, b, work, nil, append([]string{r.measure(), usage}, command...))
	if err == nil && r.inspect != nil {
		err = r.inspect(launcher, work)
	}
	if err != nil {
		return s, "", err
	}
	if s, err = readSample(usage); err != nil {
		return s, "", err
	}
	if b.wholeProcess() {
		digest := sha256.New()
		fmt.Fprint(digest, stdout)
		_, err = digestFiles(digest, work)
		return s, fmt.Sprintf("%.8x", digest.Sum(nil)), err
	}
	line := resultLine.FindStringSubmatch(stdout)
	if line == nil {
		return s, "", errors.New("it printed no result")
	}
	number := func(i int) float64 {
		n, _ := strconv.ParseFloat(line[i], 64) // digits, or nothing for 0
		return n
	}
	s.Time, s.Stall = number(2)/number(3), number(4)
	return s, line[1], nil
}

// await runs a command in a new directory, and returns what it has printed.
func (r *runner) await(ctx context.Context, b benchmark, dir string, env, command []string) (string, error) {
	printed, complaint, err := javaproc.RunGroup(ctx, dir, slices.Concat(r.env, env), cmp.Or(r.timeout, b.timeout), command...)
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, javaproc.Tail(strings.TrimSpace(cmp.Or(complaint, printed))))
	}
	return printed, nil
}

// measure returns the harness's command that times another.
func (r *runner) measure() string { return filepath.Join(r.built[harness], "measure") }

// readSample reads a time and a peak RSS, as the measure command writes them, and then a 99th percentile if there is one.
func readSample(path string) (s sample, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	if n, _ := fmt.Sscan(string(text), &s.Time, &s.RSS, &s.P99); n != len(strings.Fields(string(text))) || s.Time <= 0 || s.RSS <= 0 {
		return s, fmt.Errorf("%s has %q, and not a time and an RSS", filepath.Base(path), text)
	}
	return s, nil
}
