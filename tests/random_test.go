package tests

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

var (
	randomSeed  = flag.Uint64("random.seed", 1, "the seed of the first program of TestRandomPrograms")
	randomCount = flag.Uint64("random.count", 30, "how many programs TestRandomPrograms makes")
	randomKeep  = flag.String("random.keep", "", "a directory in which TestRandomPrograms leaves its sources and classes")
)

// The limit keeps the time for the programs, and what is inlined into them. Accesses to segments need profiles to be inlined.
const randomTier = "-Xjit:limit={Fuzz*|jdk/internal/foreign/*SegmentImpl*},"

// randomCalls keeps some calls from being inlined, and has others go to the interpreter.
var randomCalls = words("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Fuzz*::far*", "-XX:CompileCommand=exclude,Fuzz*::cold*")

var randomModes = []mode{
	{"baseline", words(randomTier + "count=0,optlevel=cold")},
	{"optimized", words(randomTier + "count=2,optlevel=hot,check")},
	{"deoptimized", words(randomTier+"count=2,optlevel=hot,check,deopt=12", "-XX:GCStress=2000")},
	{"deoptimized at polls", words(randomTier+"count=2,optlevel=hot,check", "-DcloseArenas=true")},
}

// TestRandomPrograms compares each tier with the interpreter. A program is named after
// its seed, and prints one line. Many share a run of javac, and of each VM, and such batches run side by side.
func TestRandomPrograms(t *testing.T) {
	t.Parallel()
	const batch = 100
	for first, end := *randomSeed, *randomSeed+*randomCount; first < end; first += batch {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			t.Parallel()
			args := compileRandomPrograms(t, first, min(first+batch, end))
			want := result{stdout: troupe(t).succeed(t, invocation{args: slices.Concat(words("-Xint"), args)})}
			for _, m := range randomModes {
				got := troupe(t).run(t, invocation{args: slices.Concat(m.flags, randomCalls, args)})
				// The optimizer logs its own faults, and the program goes on without it.
				if report := got.mismatch(want); report != "" || got.stderr != "" {
					t.Errorf("%s, with %q: %s\n%s", m.name, m.flags, report, head(got.stderr))
				}
			}
		})
	}
}

// compileRandomPrograms returns the arguments that run the programs from first up to end.
func compileRandomPrograms(t *testing.T, first, end uint64) []string {
	t.Helper()
	dir := t.TempDir()
	if *randomKeep != "" {
		dir = filepath.Join(absolute(t, *randomKeep), fmt.Sprint(first))
		check(t, os.MkdirAll(dir, 0o755))
	}
	var text strings.Builder
	args, source := words("-cp", dir, "Fuzz"), filepath.Join(dir, "Programs.java")
	for seed := first; seed < end; seed++ {
		text.WriteString(randomProgram(seed))
		args = append(args, fmt.Sprint("Fuzz", seed))
	}
	check(t, os.WriteFile(source, []byte(text.String()), 0o644))
	check(t, jdktest.Javac(jdktest.Home(t), "-nowarn", "-d", dir, source, "testdata/random/Fuzz.java"))
	return args
}
