package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest"
)

// request is a parsed command line.
type request struct {
	loadtest.Config
	target     loadtest.Target
	json, html string
}

// mode is a set of the things that troupe-load can test.
type mode uint8

const (
	builtIn mode = 1 << iota
	target
	program

	driven  = builtIn | target
	anyMode = driven | program
)

type option struct {
	name, value, help string
	modes             mode
	set               func(text string) error
}

const (
	mostThreads = 10_000
	longestTime = 30 * 24 * time.Hour
	// The driver's schedule counts whole nanoseconds in 64 bits.
	leastRate, mostRate = 0.001, 1e9
)

func (r *request) options() []option {
	troupe, hotspot := []string{loadtest.Troupe}, []string{loadtest.HotSpot}
	return []option{
		{"workload", "NAME,...", "built-in workloads to run, or all (default int)", builtIn, list(&r.Workloads)},
		{"target", "CLASS.METHOD", "a method of yours to call instead, static or not", target, r.setTarget},
		{"classpath", "PATH", "where the target's class is (default .)", target, text(&r.target.ClassPath)},
		{"args", "VALUE,...", "for each parameter: seq, thread, random, a constant, buffer:BYTES, text:TEXT, file:PATH or random:BYTES", target, list(&r.target.Arguments)},
		{"setup", "METHOD", "run before the first call; may return the object to call", target, text(&r.target.Setup)},
		{"check", "METHOD", "judges each call, or the whole run", target, text(&r.target.Check)},
		{"teardown", "METHOD", "run after the last call", target, text(&r.target.Teardown)},

		{"vm", "troupe|hotspot|both", "what runs and is gated (default troupe)", anyMode,
			choice(&r.VMs, map[string][]string{"troupe": troupe, "hotspot": hotspot, "both": slices.Concat(troupe, hotspot)})},
		{"vm-option", "FLAG", "pass a flag to the VM; may be repeated", anyMode, r.addVMOption},
		{"threads", "N,...", "numbers of native threads, a run for each (default 1,2,16)", driven, r.setThreads},
		{"via", "ffm|jni", "call an upcall stub, or call through JNI (default ffm)", driven, choice(&r.JNI, map[string]bool{"ffm": false, "jni": true})},
		{"attach", "once|each-call", "when a thread attaches to the VM (default once)", driven,
			choice(&r.AttachEachCall, map[string]bool{"once": false, "each-call": true})},
		{"calls-per-thread", "N", "end each thread after N calls, and start another", driven, r.setCallsPerThread},
		{"gc-every", "TIME", "call System.gc() with this long between", driven, duration(&r.CollectEvery, 1)},

		{"duration", "TIME", "how long to measure each run (default 2s)", driven, duration(&r.Duration, 1)},
		{"warmup", "TIME", "how long to call before that (default 1s, and 0s for a program)", anyMode, duration(&r.Warmup, 0)},
		{"rate", "N", "calls to start each second, over all threads (default flat out)", driven, number(&r.Rate, leastRate, mostRate)},
		{"timeout", "TIME", "kill a VM after this long (default its run and 1m, and never for a program)", anyMode, duration(&r.Timeout, 1)},

		{"max-p99", "TIME", "fail if a run's 99th percentile of latency is longer", anyMode, duration(&r.Gates.MaxP99, 1)},
		{"max-p999", "TIME", "the same for the 99.9th", anyMode, duration(&r.Gates.MaxP999, 1)},
		{"min-rate", "N", "fail if a run makes fewer calls a second", anyMode, number(&r.Gates.MinRate, 0, 1e18)},
		{"json", "FILE", "write the results for programs", anyMode, text(&r.json)},
		{"html", "FILE", "write them as a page with plots", anyMode, text(&r.html)},
	}
}

func usage() string {
	var text strings.Builder
	text.WriteString(`Usage: troupe-load [options]                                         built-in workloads
       troupe-load [options] --classpath PATH --target CLASS.METHOD  a method of yours
       troupe-load [options] -- JAVA-ARGUMENTS                       a whole program, on Troupe

Calls Java from native threads, and measures throughput and latency.

`)
	for _, o := range new(request).options() {
		fmt.Fprintf(&text, "  %-26s %s\n", "--"+o.name+" "+o.value, o.help)
	}
	fmt.Fprintf(&text, `
A TIME has a unit: 250us, 10ms, 2s, 5m.
Workloads: %s.
Exit status: 0 passed; 1 a failed gate, a wrong or lost result, or no calls;
2 bad usage; 3 a VM crashed or passed the timeout.
`, strings.Join(loadtest.WorkloadNames(), ", "))
	return text.String()
}

// parse continues after a mistake, so that a --json further along still gets its file.
func parse(args []string) (*request, error) {
	r := &request{Config: loadtest.Config{VMs: []string{loadtest.Troupe}, Threads: []int{1, 2, 16}, Duration: 2 * time.Second, Warmup: -1}}
	options := r.options()
	var given []option
	var mistake error
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		if word == "--" {
			r.Program = args
			break
		} else if word == "--help" || word == "-help" || word == "-h" {
			return r, flag.ErrHelp
		}
		name, value, hasValue := strings.Cut(word, "=")
		i := slices.IndexFunc(options, func(o option) bool { return "--"+o.name == name })
		if i < 0 {
			mistake = cmp.Or(mistake, fmt.Errorf("%s is not an option; a program's own arguments go after --", name))
			continue
		}
		if !hasValue && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		if value == "" {
			mistake = cmp.Or(mistake, fmt.Errorf("%s needs a value: %s", name, options[i].value))
		} else if err := options[i].set(value); err != nil {
			mistake = cmp.Or(mistake, fmt.Errorf("%s %s: %w", name, value, err))
		}
		given = append(given, options[i])
	}
	return r, cmp.Or(mistake, r.finish(given))
}

// finish checks the options against each other, and fills in the defaults that depend on them.
func (r *request) finish(given []option) error {
	chosen, warmup, instead := builtIn, time.Second, "needs --target"
	switch {
	case r.Program != nil:
		chosen, warmup, instead = program, 0, "does not apply to a program after --, which makes its own calls"
	case r.target.Class != "":
		chosen, instead = target, "cannot be used with --target"
		r.Target, r.target.ClassPath = &r.target, cmp.Or(r.target.ClassPath, ".")
	case r.Workloads == nil:
		r.Workloads = []string{"int"}
	}
	if r.Warmup < 0 {
		r.Warmup = warmup
	}
	for _, o := range given {
		if o.modes&chosen == 0 {
			return fmt.Errorf("--%s %s", o.name, instead)
		}
	}
	if chosen == program && slices.Contains(r.VMs, loadtest.HotSpot) {
		return errors.New("a program after -- runs only on Troupe, which measures its callbacks from inside")
	}
	for _, method := range []*string{&r.target.Setup, &r.target.Check, &r.target.Teardown} {
		*method = strings.TrimPrefix(*method, r.target.Class+".")
	}
	return nil
}

func (r *request) setTarget(name string) error {
	plain, _, _ := strings.Cut(name, "(")
	dot := strings.LastIndexByte(plain, '.')
	if dot < 1 || dot == len(plain)-1 {
		return errors.New("want a class and a method, such as com.example.Handler.onEvent")
	}
	r.target.Class, r.target.Method = name[:dot], name[dot+1:]
	return nil
}

func (r *request) addVMOption(option string) error {
	r.VMOptions = append(r.VMOptions, option)
	return nil
}

func (r *request) setThreads(numbers string) error {
	r.Threads = nil
	for word := range strings.SplitSeq(numbers, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || n < 1 || n > mostThreads {
			return fmt.Errorf("want numbers from 1 to %d, with commas between", mostThreads)
		}
		r.Threads = append(r.Threads, n)
	}
	return nil
}

func (r *request) setCallsPerThread(word string) (err error) {
	if r.CallsPerThread, err = strconv.ParseInt(word, 10, 64); err != nil || r.CallsPerThread < 1 {
		return errors.New("want a whole number from 1 up")
	}
	return nil
}
