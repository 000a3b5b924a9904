// Bench times Troupe beside HotSpot in one run, and writes the ratios as a Markdown table,
// JSON and an SVG plot. Run it from the root of the checkout; README.md gives the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk"
)

// referenceFlags are the ways to run HotSpot.
var referenceFlags = map[string][]string{
	"c2": nil, "c1": {"-XX:TieredStopAtLevel=1"}, "int": {"-Xint"},
	"serial": {"-XX:+UseSerialGC"}, "parallel": {"-XX:+UseParallelGC"}, "zgc": {"-XX:+UseZGC"},
	// HotSpot can warn of its own AOT cache on standard output, which is part of the checksum.
	trained: {"-XX:AOTMode=on", "-Xlog:disable", "-Xlog:all=warning:stderr"},
}

func referenceNames() string { return strings.Join(slices.Sorted(maps.Keys(referenceFlags)), ", ") }

// subject names the launcher that is measured against the references.
const subject = "vm"

type config struct {
	vm, flags, references string
	programs, cache, out  string
	ecosystem, jitServer  string
	quick                 bool
	rounds                int
	warm, timeout         time.Duration
	maxRatio              float64
	selected              []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parse(args []string) (c config, err error) {
	f := flag.NewFlagSet("bench", flag.ContinueOnError)
	f.Usage = func() {
		fmt.Fprintf(f.Output(), "usage: bench [flags] [SUITE | SUITE/NAME]...\nThe suites are %s.\n", strings.Join(suites, ", "))
		f.PrintDefaults()
	}
	f.StringVar(&c.vm, "vm", "bin/troupe", "the `launcher` to measure; hotspot is the JDK's own, which shows the noise")
	f.StringVar(&c.flags, "flags", "", "VM `flags` for that launcher, with spaces between them")
	f.StringVar(&c.references, "vs", "c2", "the `references`, with commas: "+referenceNames())
	f.BoolVar(&c.quick, "quick", false, "make shorter and fewer runs")
	f.IntVar(&c.rounds, "rounds", 0, "the processes behind each figure, outside startup (default 3, or 1 with -quick)")
	f.StringVar(&c.jitServer, "jitserver", "", "give these `figures` of the JIT server instead, with commas: peak, cpu, cache, trips")
	f.DurationVar(&c.warm, "warm", 0, "how long a timed program warms up (default 3s, or 1s with -quick)")
	f.DurationVar(&c.timeout, "timeout", 0, "the limit for one process (default 2m, or the benchmark's own)")
	f.Float64Var(&c.maxRatio, "max-ratio", 0, "fail if the geometric mean against the first reference is above this")
	f.StringVar(&c.out, "out", "build/bench", "the `directory` for results.md, results.json and ratios.svg")
	f.StringVar(&c.programs, "programs", "tests/bench/programs", "the `directory` of the suites and their harness")
	f.StringVar(&c.ecosystem, "ecosystem", "tests/ecosystem", "the `directory` of the scripts that build and run the large programs")
	f.StringVar(&c.cache, "cache", "build/bench-classes", "the `directory` for the compiled suites")
	for err = f.Parse(args); err == nil && f.NArg() > 0; err = f.Parse(f.Args()[1:]) {
		c.selected = append(c.selected, f.Arg(0))
	}
	if err == nil && (c.rounds < 0 || c.warm < 0) {
		err = errors.New("-rounds and -warm must be positive")
	}
	if c.jitServer != "" && c.selected == nil {
		for _, figure := range serverFigures {
			if strings.Contains(c.jitServer, figure.name) {
				c.selected = append(c.selected, figure.suite)
			}
		}
	}
	return c, err
}

// launchers returns the references in the order given, and then the subject.
func (c *config) launchers(home jdk.Home) ([]launcher, error) {
	var all []launcher
	for name := range strings.SplitSeq(c.references, ",") {
		flags, known := referenceFlags[name]
		if !known {
			return nil, fmt.Errorf("-vs takes %s, not %q", referenceNames(), name)
		}
		if !slices.ContainsFunc(all, func(l launcher) bool { return l.name == name }) {
			all = append(all, launcher{name, append([]string{home.Tool("java")}, flags...)})
		}
	}
	program := c.vm
	if program == "hotspot" {
		program = home.Tool("java")
	}
	program, err := exec.LookPath(program)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	return append(all, launcher{subject, append([]string{program}, strings.Fields(c.flags)...)}), err
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	c, err := parse(args)
	if err != nil {
		return err
	}
	home, err := jdk.Find()
	if err != nil {
		return err
	}
	launchers, err := c.launchers(home)
	if err != nil {
		return err
	}
	chosen, err := choose(c.programs, c.selected)
	if err != nil {
		return err
	}
	built, err := buildAll(ctx, home, c.programs, c.cache, chosen)
	if err != nil {
		return err
	}
	r := runner{env: environment(home), built: built, launchers: launchers, plan: fullPlan, timeout: c.timeout}
	if r.ecosystem, err = buildLarge(ctx, c.ecosystem, chosen); err != nil {
		return err
	}
	if c.quick {
		r.plan = quickPlan
	}
	r.plan.rounds, r.plan.warm = cmp.Or(c.rounds, r.plan.rounds), cmp.Or(c.warm, r.plan.warm)
	if c.jitServer != "" {
		return compareServer(ctx, r, chosen, c.jitServer, stdout)
	}
	results, start := newReport(home, launchers, c.quick), time.Now()
	fmt.Fprint(stdout, results.heading())
	for _, b := range chosen {
		rows, err := r.rows(ctx, b)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			results.Failures[b.name()] = err.Error()
			fmt.Fprintf(stdout, "FAIL %s: %v\n", b.name(), err)
		} else {
			for _, name := range slices.Sorted(maps.Keys(rows)) {
				results.add(name, rows[name])
				fmt.Fprint(stdout, results.rows(name))
			}
		}
		// A long run that is interrupted keeps what it has measured.
		results.Seconds = time.Since(start).Seconds()
		if err := results.save(c.out); err != nil {
			return err
		}
	}
	fmt.Fprint(stdout, "\n", results.summary())
	fmt.Fprintf(stdout, "\nThe table, the figures and the plot are in %s.\n", c.out)
	if len(results.Failures) > 0 {
		return fmt.Errorf("%d of %d benchmarks failed", len(results.Failures), len(chosen))
	}
	if mean := results.Geomean[launchers[0].name]; c.maxRatio > 0 && mean > c.maxRatio {
		return fmt.Errorf("the geometric mean, %.3f, is above %g", mean, c.maxRatio)
	}
	return nil
}
