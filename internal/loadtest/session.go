package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/loadtest/harness"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
	"github.com/troupe-vm/troupe/internal/options"
)

// session is one use of troupe-load.
type session struct {
	*Config
	report  *report.Report
	console *console
	home    jdk.Home
	scratch string // a directory
	classes string // the harness's
}

// Run makes the runs that c describes, and adds them and the overall result to r.
// What the VMs print goes to this process's own streams.
func Run(ctx context.Context, c *Config, r *report.Report) {
	s := &session{Config: c, report: r, console: newConsole(os.Stderr)}
	r.Gates = c.Gates
	err := s.run(ctx)
	s.console.clear()
	var failed vmError
	switch {
	case errors.Is(err, ErrUsage):
		r.Fail(report.StatusUsage, err.Error())
	case errors.As(err, &failed) && failed.outcome == report.Interrupted:
		r.Fail(report.StatusInterrupted, err.Error())
	case err != nil:
		r.Fail(report.StatusBroken, err.Error())
	}
}

func (s *session) run(ctx context.Context) (err error) {
	if s.home, err = jdk.Find(); err != nil {
		return usageError(err.Error())
	}
	s.report.Machine.JavaHome, s.report.Machine.JavaVersion = s.home.Dir, s.home.RuntimeVersion
	if err := s.checkVMs(); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "troupe-load-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	if s.scratch, err = filepath.Abs(s.scratch); err != nil { // System.load needs an absolute path
		return err
	}
	if s.Program != nil {
		return s.observeProgram(ctx)
	}

	workloads, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	done, total := 0, len(workloads)*len(s.Threads)*len(s.VMs)
	for _, w := range workloads {
		for _, threads := range s.Threads {
			for _, vm := range s.VMs {
				done++
				label := fmt.Sprintf("[%d/%d] %s, %s, %s", done, total, vm, w.name, report.Plural(int64(threads), "thread"))
				if err := s.drive(ctx, label, vm, w, threads); err != nil || s.report.Status == report.StatusInterrupted {
					return err
				}
			}
		}
	}
	return nil
}

// checkVMs finds the mistakes that would otherwise look like a crash.
func (s *session) checkVMs() error {
	if _, err := os.Stat(s.home.Tool("java")); err != nil && slices.Contains(s.VMs, HotSpot) {
		return misuse("the runtime in %s has no java command, so HotSpot cannot be run", s.home.Dir)
	}
	for _, option := range s.VMOptions {
		if !strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "@") {
			return misuse("--vm-option %q is not an option: write each as one word, such as --add-modules=jdk.management", option)
		}
	}
	if !slices.Contains(s.VMs, Troupe) {
		return nil
	}
	args := s.Program
	if args == nil {
		args = []string{harness.MainClass}
	}
	launch, err := options.ParseCommandLine(slices.Concat(s.VMOptions, args), os.Getenv)
	if err != nil {
		return usageError(err.Error())
	} else if launch.Mode == options.ModeNone {
		return misuse("the Java arguments name no program to run")
	}
	return nil
}

// prepare compiles the harness and returns the workloads.
func (s *session) prepare(ctx context.Context) (workloads []workload, err error) {
	if workloads, err = chooseBuiltIns(s.Workloads, s.JNI); err != nil {
		return nil, err
	}
	// HotSpot is started only if it has been asked for, and then it also compiles the harness and looks for the target.
	vm := Troupe
	if slices.Contains(s.VMs, HotSpot) {
		vm = HotSpot
	}
	s.classes, err = harness.Classes(s.home, s.scratch, func(args []string) error {
		p := s.process("compiling the harness, which is done once", s.command(vm, args))
		p.timeout = compileTimeout
		if end := p.run(ctx); end.outcome != report.Completed || end.status != 0 {
			return vmError{end, "compiled the harness"}
		}
		return nil
	})
	if errors.Is(err, harness.ErrNoCompiler) {
		return nil, usageError(err.Error())
	} else if err != nil || s.Target == nil {
		return workloads, err
	}

	word, details, end := s.askHarness(ctx, s.process("finding the target", s.harnessCommand(vm, s.Target)), vm)
	switch word {
	case "described":
		w, err := s.Target.workload(details, s.JNI)
		return []workload{w}, err
	case "misuse":
		return nil, usageError(details)
	}
	return nil, vmError{end, "looked for the target"}
}

const (
	compileTimeout = 10 * time.Minute
	// defaultSlack is the time that a VM gets, beyond its run, to start and to end.
	defaultSlack = time.Minute
)

func (s *session) process(label string, command []string) process {
	return process{
		command: command,
		stdout:  s.console.output(os.Stdout), stderr: s.console.output(os.Stderr),
		timeout:  cmp.Or(s.Timeout, s.Warmup+s.Duration+defaultSlack),
		progress: func() { s.console.show(label) },
	}
}

func (s *session) command(vm string, args []string) []string {
	if vm == HotSpot {
		return slices.Concat([]string{s.home.Tool("java")}, args)
	}
	return slices.Concat(s.Troupe, args)
}

func (s *session) answerFile() string { return filepath.Join(s.scratch, "answer") }

func (s *session) harnessCommand(vm string, t *Target, settings ...string) []string {
	path := s.classes
	if t.ClassPath != "" {
		path += string(filepath.ListSeparator) + t.ClassPath
	}
	return s.command(vm, slices.Concat(
		[]string{"--enable-native-access=ALL-UNNAMED"}, s.VMOptions,
		[]string{
			s.collectionLogOption(), "-cp", path, harness.MainClass, "answer=" + s.answerFile(),
			"class=" + t.Class, "method=" + t.Method, "setup=" + t.Setup, "check=" + t.Check, "teardown=" + t.Teardown,
		},
		settings))
}

// askHarness runs p and returns its answer. The word is empty unless the VM then ended in good order.
func (s *session) askHarness(ctx context.Context, p process, vm string) (word, details string, end ending) {
	_ = os.Remove(s.answerFile()) // there is none before the first
	if end = p.run(ctx); end.outcome == report.Completed && end.status == 0 {
		answer, _ := os.ReadFile(s.answerFile())
		word, details, _ = strings.Cut(string(answer), " ")
	} else if end.outcome == report.Completed && len(s.VMOptions) > 0 && !s.canStart(ctx, p, vm) {
		word, details = "misuse", fmt.Sprintf("%s does not start with --vm-option %s", vm, strings.Join(s.VMOptions, " "))
	}
	return word, details, end
}

// canStart distinguishes a VM that refuses its options, and has printed why, from one that failed later.
func (s *session) canStart(ctx context.Context, p process, vm string) bool {
	p.command = slices.Insert(slices.Clone(p.command), len(s.command(vm, nil)), "--dry-run")
	p.stdout, p.stderr = nil, nil
	end := p.run(ctx)
	return end.outcome != report.Completed || end.status == 0
}
