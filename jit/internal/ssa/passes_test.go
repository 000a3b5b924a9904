package ssa

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/arch/amd64/disasm"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

var update = flag.Bool("update", false, "rewrite the expected text in testdata")

// testCase is a file in testdata. Its directory names the stage that it tests: "build", a pass, or "emit".
type testCase struct{ path, stage, source, want string }

func casesFor(t *testing.T, stage string) (cases []testCase) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", strings.ReplaceAll(stage, " ", "-"), "*.txt"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		source, _, _ := strings.Cut(string(text), "\n-- ")
		cases = append(cases, testCase{path, stage, source + "\n", string(text)})
	}
	return cases
}

func stages() []string {
	names := []string{"build"}
	for _, p := range passes {
		names = append(names, p.name)
	}
	return append(names, "emit")
}

// run compiles a case, and returns what its file should hold. If a later stage fails, it returns that error too.
func (c testCase) run(t *testing.T) (string, error) {
	t.Helper()
	vm := parseMethods(t, c.source)
	var dump strings.Builder
	target := frontend.Target{Popcnt: true, Rounding: true, FMA: true, AVX2: true, NullTraps: true}
	if c.stage == "emit" && !strings.Contains(c.path, "vector") {
		target.AVX2 = false // the disassembler cannot read AVX
	}
	code, err := Compile(vm, &Request{Request: frontend.Request{Body: vm.bodies[0].Body, Target: target}, Entry: vm.osrEntry, Check: true, Dump: &dump})

	graphs := regexp.MustCompile(`(?m)^after .*:\n`).Split(dump.String(), -1) // graphs[n] is the input of stage n
	var text string
	switch n := slices.Index(stages(), c.stage); {
	case c.stage == "emit" && err == nil:
		text = "-- before --\n" + graphs[n] + "-- allocated --\n" + graphs[n+1] + describeCode(code)
	case n+1 >= len(graphs):
		t.Fatalf("%s: %v", c.path, err)
	case n == 0:
		text = "-- after --\n" + graphs[1]
	case graphs[n] == graphs[n+1]:
		text = "-- unchanged --\n" + graphs[n]
	default:
		text = "-- before --\n" + graphs[n] + "-- after --\n" + graphs[n+1]
	}
	return c.source + renumber(text), err
}

// renumber names values in the order of their first mention, so that a case does not
// change when the compiler makes one more temporary.
func renumber(text string) string {
	var seen []string
	return regexp.MustCompile(`\bv\d+\b`).ReplaceAllStringFunc(text, func(name string) string {
		return fmt.Sprint("v", indexOf(&seen, name)+1)
	})
}

func describeCode(code *frontend.Code) string {
	var text strings.Builder
	fmt.Fprintf(&text, "-- code --\n%s-- frame of %d bytes --\n", disasm.Disassemble(code.Bytes, 0), code.Frames.FrameSize)
	values := func(values []framemap.Value) {
		for _, v := range values {
			fmt.Fprintf(&text, " %d=%s(%d)", v.At, [...]string{"frame", "const", "root", "virtual"}[v.Where], v.N)
			if v.High != 0 && (v.Where != framemap.Constant || v.High != v.N>>31) {
				fmt.Fprintf(&text, "%+d", v.High)
			}
		}
	}
	for _, p := range code.Frames.Safepoints {
		action := [...]string{"call", "catching call", "deoptimize", "trap", "throw", "poll", "allocate", "raise", "fill trace", "lock", "unlock"}[p.Action]
		fmt.Fprintf(&text, "%#x %s refs %v", p.Offset, action, p.Refs)
		for s := p.Scope; s != nil; s = s.Outer {
			fmt.Fprintf(&text, " @%d:%d", s.Body, s.Index)
			values(s.Values)
		}
		for _, object := range p.Objects {
			fmt.Fprintf(&text, " {class %#x locks %d:", object.Class, object.Locks)
			values(object.Fields)
			text.WriteString("}")
		}
		text.WriteString("\n")
	}
	return text.String()
}

func TestExpectedIR(t *testing.T) {
	ran := 0
	for _, stage := range stages() {
		for _, c := range casesFor(t, stage) {
			ran++
			t.Run(strings.TrimSuffix(strings.TrimPrefix(c.path, "testdata/"), ".txt"), func(t *testing.T) {
				switch got, err := c.run(t); {
				case err != nil:
					t.Fatal(err)
				case got == c.want:
				case !*update:
					t.Errorf("%s differs; if this is right, run with -update:\n%s", c.path, got)
				default:
					if err := os.WriteFile(c.path, []byte(got), 0o600); err != nil {
						t.Fatal(err)
					}
				}
			})
		}
	}
	if all, _ := filepath.Glob("testdata/*/*"); len(all) != ran {
		t.Errorf("%d of the %d files in testdata ran: is a pass missing from the table?", ran, len(all))
	}
}

func TestTurningAnyPassOffFailsACase(t *testing.T) {
	for i, p := range passes {
		t.Run(p.name, func(t *testing.T) {
			passes[i].run = func(*graph) {}
			defer func() { passes[i] = p }()
			if !slices.ContainsFunc(casesFor(t, p.name), func(c testCase) bool {
				got, _ := c.run(t) // a later stage may not cope without the pass
				return got != c.want
			}) {
				t.Error("no case in testdata needs this pass")
			}
		})
	}
}
