package tests

import (
	"flag"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// A mode is one way for the VM to run a program. All must give the same output.
type mode struct {
	name  string
	flags []string
}

func (p *program) modes() []mode {
	return []mode{
		{"default", nil},
		{"interpreted", []string{"-Xint", "-Xshare:off"}},
		{"compiled", []string{"-Xjit:count=0"}},
		{"gcstress", []string{"-XX:GCStress=" + strconv.Itoa(p.stress)}},
		p.optimized(),
	}
}

var allModes = flag.Bool("programs.all", false, "have TestPrograms run every program in every mode, and optimize the JDK's methods early too")

// sampledModes is the default mode, and one more: that which a group is about, or else one that the name picks.
func (p *program) sampledModes() []mode {
	modes := p.modes()
	var extra []mode
	if p.usesVectors { // a processor with AVX-512 would leave the code for AVX2 untested
		extra = append(extra, mode{"avx2", append(p.optimized().flags, "-XX:UseAVX=2")})
	}
	if *allModes {
		return append(modes, extra...)
	}
	second := modes[1+int(crc32.ChecksumIEEE([]byte(p.name)))%(len(modes)-1)]
	if about := map[string]string{"jit": "optimized", "gc": "gcstress"}[p.group()]; about != "" {
		second = modes[slices.IndexFunc(modes, func(m mode) bool { return m.name == about })]
	}
	return append(extra, modes[0], second)
}

func (p *program) group() string { return filepath.Base(filepath.Dir(p.source)) }

// optimized has a program's methods optimized early, with whatever they inline. Those of
// the jit group test intrinsics and profiles of the JDK's own methods too.
func (p *program) optimized() mode {
	settings := "-Xjit:count=2,optlevel=hot,check"
	if !*allModes && p.group() != "jit" {
		settings += ",limit={" + p.name + "*}"
	}
	return mode{"optimized", []string{settings}}
}

// A program is one file of programs/, and the directives in its header.
type program struct {
	name, source string
	flags, javac []string
	exit, stress int
	usesVectors  bool
	classes      func() (dir string, err error)
}

func TestPrograms(t *testing.T) {
	t.Parallel()
	groups, err := os.ReadDir("programs")
	check(t, err)
	for _, group := range groups {
		t.Run(group.Name(), func(t *testing.T) {
			t.Parallel()
			for _, p := range loadGroup(t, filepath.Join("programs", group.Name())) {
				t.Run(p.name, p.test)
			}
		})
	}
}

func (p *program) test(t *testing.T) {
	t.Parallel()
	vm := subject(t)
	classes, err := p.classes()
	check(t, err)
	args := slices.Concat(p.flags, []string{"-cp", classes, p.name})
	want := reference(t, invocation{args: args}, p.exit)
	if vm == hotspot(t) {
		args = slices.Insert(args, 0, "-XX:+IgnoreUnrecognizedVMOptions") // it lacks some modes
	}

	for _, m := range p.sampledModes() {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			if report := vm.run(t, invocation{args: slices.Concat(m.flags, args)}).mismatch(want); report != "" {
				t.Errorf("%s with %q: %s", p.source, slices.Concat(m.flags, p.flags), report)
			}
		})
	}
}

// loadGroup reads a directory of programs. Starting javac costs more than most
// tests, so programs with the same javac flags share one run, made on first use.
func loadGroup(t *testing.T, dir string) []*program {
	t.Helper()
	sources, err := filepath.Glob(filepath.Join(dir, "*.java"))
	check(t, err)
	if len(sources) == 0 {
		t.Fatalf("%s holds no programs", dir)
	}
	var programs []*program
	batches := map[string][]*program{}
	for _, source := range sources {
		p := loadProgram(t, source)
		key := strings.Join(p.javac, " ")
		programs, batches[key] = append(programs, p), append(batches[key], p)
	}

	home := jdktest.Home(t)
	for _, batch := range batches {
		out := t.TempDir()
		args := slices.Concat(batch[0].javac, []string{"-g", "-nowarn", "-d", out})
		compile := sync.OnceValues(func() (string, error) { return out, jdktest.Javac(home, args...) })
		for _, p := range batch {
			args, p.classes = append(args, p.source), compile
		}
	}
	return programs
}

func loadProgram(t *testing.T, source string) *program {
	t.Helper()
	text, err := os.ReadFile(source)
	check(t, err)
	p := &program{name: strings.TrimSuffix(filepath.Base(source), ".java"), source: source, stress: 100}
	for line := range strings.Lines(string(text)) {
		comment, inHeader := strings.CutPrefix(line, "//")
		if !inHeader {
			break
		}
		switch directive, value, _ := strings.Cut(strings.TrimSpace(comment), ": "); directive {
		case "flags":
			p.flags = strings.Fields(value)
		case "javac":
			p.javac = strings.Fields(value)
		case "exit":
			p.exit, err = strconv.Atoi(value)
		case "vectors":
			p.usesVectors = true
		case "stress":
			p.stress, err = strconv.Atoi(value)
		}
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
	}
	return p
}
