package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The JIT server's figures compare Troupe with itself: with its own optimizer, and with a server's by two routes.

const local, direct, proxy = "local", "direct", "proxy"

var routes = []string{local, direct, proxy}

// A serverFigure is measured on each benchmark of one suite.
type serverFigure struct {
	name, suite, title string
	measure            func(t *trial, ctx context.Context) error
}

var serverFigures = []serverFigure{
	{"peak", "peak", "time per op", (*trial).peak},
	{"cpu", "apps", "CPU time for optimizing", (*trial).cpu},
	{"cache", "apps", "second client, from cache", (*trial).cache},
	{"trips", "apps", "median round trips", (*trial).trips},
}

// A trial is one benchmark, for one figure.
type trial struct {
	runner
	*serverReport
	b  benchmark
	vm []string
}

// serverReport is the table of one figure.
type serverReport struct {
	out    io.Writer
	ratios map[string][]float64 // by route, against local
}

// compareServer prints a table for each of the figures that are named, with commas.
func compareServer(ctx context.Context, r runner, chosen []benchmark, names string, out io.Writer) error {
	vm := slices.Concat(r.launchers[len(r.launchers)-1].command, []string{"-Xnoaot"})
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(serverFigures, func(f serverFigure) bool { return f.name == name })
		if i < 0 {
			return fmt.Errorf("-jitserver takes peak, cpu, cache and trips, not %q", name)
		}
		f, table := serverFigures[i], &serverReport{out, map[string][]float64{}}
		fmt.Fprint(out, tableHead(f.title, local, direct, proxy))
		for _, b := range chosen {
			if b.suite() != f.suite {
				continue
			}
			serving, stop := context.WithCancel(ctx)
			err := f.measure(&trial{r, table, b, vm}, serving)
			stop()
			if err != nil {
				return fmt.Errorf("%s: %w", b.name(), err)
			}
		}
		if len(table.ratios) > 0 {
			fmt.Fprint(out, row("geometric mean", "", twoPlaces(geometricMean(table.ratios[direct])), twoPlaces(geometricMean(table.ratios[proxy]))))
		}
		fmt.Fprintln(out)
	}
	return nil
}

// series holds what each route has measured.
type series map[string][]float64

// against prints the local time, and the ratio of each other route's to that.
func (r *serverReport) against(title string, times series, inMean bool) {
	cells := []string{duration(median(times[local]))}
	for _, route := range routes[1:] {
		ratio := median(times[route]) / median(times[local])
		cells = append(cells, twoPlaces(ratio))
		if inMean {
			r.ratios[route] = append(r.ratios[route], ratio)
		}
	}
	fmt.Fprint(r.out, row(title, cells...))
}

// counts prints each route's median.
func (r *serverReport) counts(title, format string, values series) {
	cells := make([]string, len(routes))
	for i, route := range routes {
		if len(values[route]) > 0 {
			cells[i] = fmt.Sprintf(format, median(values[route]))
		}
	}
	fmt.Fprint(r.out, row(title, cells...))
}

// connect makes a launcher for each route. The remote ones get a new server each, which ends with ctx.
func (t *trial) connect(ctx context.Context, chosen []string, clientFlags ...string) error {
	t.launchers = nil
	for _, route := range chosen {
		command := t.vm
		if route != local {
			address, err := startServer(ctx, filepath.Join(filepath.Dir(t.vm[0]), "troupe-jitserver"))
			if err == nil && route == proxy {
				address, err = startProxy(ctx, address)
			}
			if err != nil {
				return err
			}
			command = slices.Concat(command, []string{"-XX:+UseJITServer", "-XX:+RequireJITServer", "-XX:JITServerAddress=" + address}, clientFlags)
		}
		t.launchers = append(t.launchers, launcher{route, command})
	}
	return nil
}

// observe runs each launcher under a wrapper, and hands over what its compiler has logged.
func (t *trial) observe(ctx context.Context, wrapper []string, each func(route, dir string, log compilerLog) error) error {
	for i, l := range t.launchers {
		t.launchers[i].command = slices.Concat(wrapper, l.command, []string{"-Xjit:verbose"})
	}
	t.inspect = func(route, dir string) error {
		text, err := os.ReadFile(dir + ".err")
		if err != nil {
			return err
		}
		log := readCompilerLog(string(text))
		if log.requests == 0 {
			return errors.New("it has optimized nothing")
		}
		return each(route, dir, log)
	}
	_, err := t.compare(ctx, t.b)
	return err
}

func (t *trial) peak(ctx context.Context) error {
	if err := t.connect(ctx, routes); err != nil {
		return err
	}
	figures, err := t.compare(ctx, t.b)
	if err == nil {
		t.against(t.b.name(), series{local: {figures[local].Time}, direct: {figures[direct].Time}, proxy: {figures[proxy].Time}}, true)
	}
	return err
}

func (t *trial) cpu(ctx context.Context) error {
	perf, err := exec.LookPath("perf")
	if err != nil {
		return fmt.Errorf("the cpu figure needs Debian's linux-perf: %w", err)
	}
	if err := t.connect(ctx, routes); err != nil {
		return err
	}
	const data = "../perf.data"
	whole, own, each, requests := series{}, series{}, series{}, series{}
	record := []string{perf, "record", "-q", "-B", "-N", "-g", "-e", "cpu-clock", "-c", fmt.Sprint(samplePeriod.Nanoseconds()), "-o", data, "--"}
	if err := t.observe(ctx, record, func(route, dir string, log compilerLog) error {
		stacks, err := exec.CommandContext(ctx, perf, "script", "-F", "ip,sym", "-i", filepath.Join(dir, data)).Output()
		if err != nil {
			return fmt.Errorf("perf script: %w", err)
		}
		compiler, runtime, err := attribute(string(stacks))
		whole[route], own[route] = append(whole[route], float64(compiler+runtime)), append(own[route], float64(compiler))
		each[route], requests[route] = append(each[route], float64(compiler+runtime)/log.requests), append(requests[route], log.requests)
		return err
	}); err != nil {
		return err
	}
	t.against(t.b.name(), whole, true)
	t.against("  without Go's runtime", own, false)
	t.against("  for each compilation", each, false)
	t.counts("  compilations", "%.0f", requests)
	return nil
}

// cache has a new pair of clients, and new servers, for each round.
func (t *trial) cache(ctx context.Context) error {
	shares, pairs := series{}, t.plan.rounds
	t.plan.rounds = 2
	for range pairs {
		serving, stop := context.WithCancel(ctx)
		share := map[string]float64{}
		err := t.connect(serving, routes[1:], "-XX:+JITServerUseAOTCache")
		if err == nil {
			err = t.observe(serving, nil, func(route, _ string, log compilerLog) error {
				share[route] = 100 * log.cached / log.requests // the second client's replaces the first's
				return nil
			})
		}
		stop()
		if err != nil {
			return err
		}
		for route, second := range share {
			shares[route] = append(shares[route], second)
		}
	}
	t.counts(t.b.name(), "%.0f%%", shares)
	return nil
}

func (t *trial) trips(ctx context.Context) error {
	if err := t.connect(ctx, routes[1:]); err != nil {
		return err
	}
	t.plan.rounds = 1
	trips := series{}
	err := t.observe(ctx, nil, func(route, _ string, log compilerLog) error {
		trips[route] = log.trips
		return nil
	})
	if err == nil {
		t.counts(t.b.name(), "%g", trips)
	}
	return err
}

// compilerLog sums up what -Xjit:verbose says of the optimizer.
type compilerLog struct {
	requests, cached float64
	trips            []float64
}

var requestLine = regexp.MustCompile(`(?m)^jit: \d+ \S+ (?:is not )?optimized: (?:.*?(from a server's cache|by a server) in (\d+) round trips)?`)

func readCompilerLog(text string) (log compilerLog) {
	for _, line := range requestLine.FindAllStringSubmatch(text, -1) {
		if log.requests++; strings.HasSuffix(line[1], "cache") {
			log.cached++
		}
		if trips, err := strconv.ParseFloat(line[2], 64); err == nil {
			log.trips = append(log.trips, trips)
		}
	}
	return log
}

const samplePeriod = time.Millisecond

var (
	// A deep stack is cut short of the actor, so the packages are named too.
	compilerFrame = regexp.MustCompile(`\.compilerActor|/jit/(internal/(ssa|replay|remote)|server)[./]|google\.golang\.org/(grpc|protobuf)`)
	// The optimizer's garbage and the transport's wake-ups are paid for here.
	runtimeFrame = regexp.MustCompile(`runtime\.(gcBgMarkWorker|bgsweep|bgscavenge|mcall)`)
	kernelFrame  = regexp.MustCompile(`(?m)^\s*ffff[0-9a-f]{12} `)
)

// attribute reads perf's stacks. It returns the time of the compiler actor with its transport, and
// that of Go's collector and scheduler.
func attribute(stacks string) (compiler, runtime time.Duration, err error) {
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		if compilerFrame.MatchString(stack) {
			compiler += samplePeriod
		} else if runtimeFrame.MatchString(stack) {
			runtime += samplePeriod
		}
	}
	switch {
	case !kernelFrame.MatchString(stacks):
		err = errors.New("perf cannot see the kernel, where much of the transport's time goes: set kernel.perf_event_paranoid to 1")
	case compiler == 0:
		err = errors.New("perf has found no compiler: the launcher must have its symbols")
	}
	return compiler, runtime, err
}
