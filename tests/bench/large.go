package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/tests/internal/javaproc"
)

// The large suite's benchmarks are scripts around the programs of tests/ecosystem. The subject runs
// each twice: its run with an empty cache is reported under largeFirst, and the next under large.
const large, largeFirst = "large", "large-first"

func (b benchmark) program() string { return strings.Join(b.directive("program"), " ") }

// buildLarge fetches and builds the chosen benchmarks' programs, and returns dir as an absolute path.
func buildLarge(ctx context.Context, dir string, chosen []benchmark) (string, error) {
	for _, b := range chosen {
		if b.suite() != large {
			continue
		}
		if said, err := exec.CommandContext(ctx, filepath.Join(dir, "build"), b.program()).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", b.name(), err, said)
		}
	}
	return filepath.Abs(dir)
}

// A scriptedVM is a launcher as a script takes it.
type scriptedVM struct {
	name, home string
	flags      []string
}

// scriptedVMs makes in scratch what the launchers need: a Java home for Troupe, and an AOT cache for HotSpot.
func (r *runner) scriptedVMs(ctx context.Context, b benchmark, scratch string) (vms []scriptedVM, err error) {
	java := r.launchers[0].command[0]
	for _, l := range r.launchers {
		vm := scriptedVM{l.name, filepath.Dir(filepath.Dir(java)), l.command[1:]}
		if l.command[0] != java {
			vm.home = filepath.Join(scratch, "jdk")
			if _, err := r.await(ctx, b, filepath.Join(scratch, "making"), nil, []string{l.command[0], "jdk", vm.home}); err != nil {
				return nil, fmt.Errorf("make a Java home: %w", err)
			}
		}
		if l.name == trained {
			archive := filepath.Join(scratch, "program.aot")
			if _, _, err := r.runScript(ctx, b, scriptedVM{l.name, vm.home, []string{"-XX:AOTCacheOutput=" + archive}}, filepath.Join(scratch, "cache")); err != nil {
				return nil, fmt.Errorf("in HotSpot's training run: %w", err)
			}
			vm.flags = append(slices.Clip(vm.flags), "-XX:AOTCache="+archive)
		}
		vms = append(vms, vm)
	}
	return vms, nil
}

// compareLarge is compare for the large suite, where a benchmark gives two rows for each figure that it writes.
func (r *runner) compareLarge(ctx context.Context, b benchmark) (map[string]map[string]figure, error) {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	vms, err := r.scriptedVMs(ctx, b, scratch)
	if err != nil {
		return nil, err
	}
	samples, want := map[string]map[string][]sample{}, ""
	for round := range r.plan.rounds {
		for _, vm := range vms {
			var run map[string]sample
			for _, group := range []string{largeFirst, large} {
				// A reference keeps nothing between runs, so its one run stands for both.
				if run == nil || vm.name == subject {
					var printed string
					if run, printed, err = r.runScript(ctx, b, vm, filepath.Join(scratch, fmt.Sprint("cache-", vm.name, round))); err != nil {
						return nil, fmt.Errorf("on %s: %w", vm.name, err)
					}
					if want = cmp.Or(want, printed); printed != want {
						return nil, fmt.Errorf("on %s: its output differs: %s", vm.name, javaproc.Mismatch(printed, 0, want, 0))
					}
				}
				for name, s := range run {
					row := group + "/" + name
					if samples[row] == nil {
						samples[row] = map[string][]sample{}
					}
					samples[row][vm.name] = append(samples[row][vm.name], s)
				}
			}
		}
		slices.Reverse(vms)
	}
	rows := map[string]map[string]figure{}
	for row, runs := range samples {
		rows[row] = figuresOf(runs)
	}
	return rows, nil
}

// runScript runs a benchmark once, with Troupe's caches under cache. It returns the sample in each NAME.figure that this writes.
func (r *runner) runScript(ctx context.Context, b benchmark, vm scriptedVM, cache string) (run map[string]sample, printed string, err error) {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(scratch)
	work := filepath.Join(scratch, "work")
	env := []string{"JAVA_HOME=" + vm.home, "VM_FLAGS=" + strings.Join(vm.flags, " "), "XDG_CACHE_HOME=" + cache, "MEASURE=" + r.measure()}
	if printed, err = r.await(ctx, b, work, env, []string{filepath.Join(r.ecosystem, "run"), b.program(), b.path}); err != nil {
		return nil, "", err
	}
	files, _ := filepath.Glob(filepath.Join(work, "*.figure"))
	if files == nil || printed == "" {
		return nil, "", errors.New("it wrote no figure, or printed no result")
	}
	run = map[string]sample{}
	for _, file := range files {
		if run[strings.TrimSuffix(filepath.Base(file), ".figure")], err = readSample(file); err != nil {
			return nil, "", err
		}
	}
	return run, printed, nil
}
