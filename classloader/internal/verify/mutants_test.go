package verify_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

var (
	mutants    = flag.Int("mutants", 1000, "how many mutants to compare with HotSpot; the full run is 20000")
	seed       = flag.Uint64("seed", 1, "the seed of the mutants and the random programs")
	jarPattern = flag.String("jars", "", "a pattern of jar files, whose classes are compared with HotSpot and mutated")
	wholeImage = flag.Bool("image", false, "have HotSpot verify the whole image too, not a sample")
)

// jars returns the distinct files that -jars names.
func jars(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(*jarPattern)
	must(t, err)
	for i := range paths {
		paths[i], err = filepath.EvalSymlinks(paths[i])
		must(t, err)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func TestImageAgreesWithHotSpot(t *testing.T) {
	w := newWorld(t)
	h := startHotSpot(t, nil, "-Xverify:all", "-Xshare:off")
	l, names := w.newLoader(nil), w.imageClasses()
	var took time.Duration
	for i, name := range names {
		c, err := l.load(name)
		must(t, err)
		start := time.Now()
		err = verify.Verify(c.file, c)
		took += time.Since(start)
		if err == nil && !*wholeImage && i%100 != 0 {
			continue
		}
		if want, detail := h.ask(linkNamed, []byte(name)); outcome(err) != want {
			t.Errorf("%s: HotSpot says %s %s, we say %v", name, want, detail, err)
		}
	}
	t.Logf("verified %d classes in %v", len(names), took)
	if len(names) < 5000 {
		t.Error("too few classes for a JDK")
	}
}

// isOurs reports whether an outcome is one that parsing or verifying can reach.
// The others, such as IllegalAccessError, come from other steps of linking.
func isOurs(outcome string) bool {
	return slices.Contains([]string{
		accepted, "VerifyError", "ClassFormatError", "UnsupportedClassVersionError", "NoClassDefFoundError",
	}, outcome)
}

func TestLibrariesAgreeWithHotSpot(t *testing.T) {
	w, h := newWorld(t, jars(t)...), startHotSpot(t, jars(t))
	classes := w.jarred
	if classes == nil {
		for _, name := range w.imageClasses("jdk.jdeps") {
			classes = append(classes, w.bytes(name))
		}
	}
	tally := map[string]int{}
	var took time.Duration
	for _, data := range classes {
		start := time.Now()
		err := w.link(data)
		took += time.Since(start)
		want, detail := h.ask(linkBytes, data)
		tally[want]++
		if isOurs(want) && outcome(err) != want {
			f, _ := classfile.Parse(data, classfile.Options{Trusted: true})
			t.Errorf("%s: HotSpot says %s %s, we say %v", f.Name(), want, detail, err)
		}
	}
	t.Logf("parsed and verified %d classes, each with its supertypes, in %v: %v", len(classes), took, tally)
}

func TestMutantsAgreeWithHotSpot(t *testing.T) {
	w, h := newWorld(t, jars(t)...), startHotSpot(t, jars(t))
	originals := w.jarred
	for _, name := range w.imageClasses(mutatedModules...) {
		originals = append(originals, w.bytes(name))
	}
	m := mutator{rand.New(rand.NewPCG(*seed, 0)), w, originals}
	tally, stricter, otherError := map[string]int{}, 0, 0
	for n := 0; n < *mutants; {
		data := m.mutate(m.original())
		want, detail := h.ask(linkBytes, data)
		tally[want]++
		if !isOurs(want) {
			continue
		}
		n++
		err := w.link(data)
		if err == nil && want != accepted && data[7] == classfile.Java6 {
			// The first bad method decides whether inference gets a turn. HotSpot orders methods by
			// the addresses of their names, so its outcome can depend on what it has loaded before.
			t.Logf("mutant %d: HotSpot says %s %s, so a new one is asked", n, want, detail)
			want, detail = startHotSpot(t, jars(t)).ask(linkBytes, data)
		}
		switch {
		case outcome(err) == want:
		case err == nil:
			must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprint(n, ".class")), data, 0o600))
			t.Errorf("mutant %d (version %d): accepted, but HotSpot says %s %s", n, data[7], want, detail)
		case want == accepted:
			stricter++
			t.Logf("mutant %d (version %d): HotSpot accepts it, we say %v", n, data[7], err)
		default:
			otherError++
			t.Logf("mutant %d (version %d): HotSpot says %s %s, we say %v", n, data[7], want, detail, err)
		}
	}
	t.Logf("HotSpot's outcomes: %v; we reject %d that it accepts, and %d with another error", tally, stricter, otherError)
	if stricter*100 >= tally[accepted] || otherError*100 >= *mutants {
		t.Error("1% or more of the outcomes differ")
	}
}

type mutator struct {
	*rand.Rand
	world     *world
	originals [][]byte
}

// original returns a valid class. Some are made old, to reach type inference.
func (m *mutator) original() []byte {
	for {
		kind := m.IntN(10)
		data := bytes.Clone(m.originals[m.IntN(len(m.originals))])
		switch {
		case kind == 0:
			data = randomProgram(m.Rand)
		case kind < 5:
			data[7] = []byte{classfile.Java4, classfile.Java5, classfile.Java5, classfile.Java6}[kind-1]
		}
		if len(data) < 16<<10 && m.world.link(data) == nil {
			return data
		}
	}
}

// mutate changes data in place. Most changes aim at a method, because nearly all
// of a file is text, where a change is either harmless or caught at once.
func (m *mutator) mutate(data []byte) []byte {
	f, _ := classfile.Parse(data, classfile.Options{})
	for original := bytes.Clone(data); bytes.Equal(data, original); {
		var code classfile.Code
		if len(f.Methods) > 0 {
			code, _ = f.Code(&f.Methods[m.IntN(len(f.Methods))])
		}
		switch kind := m.IntN(10); {
		case kind == 0:
			m.damage(data)
		case kind == 1:
			m.damage(data[len(data)*2/3:])
		case code.Bytecode == nil:
		case kind == 2:
			m.damage(f.CodeAttribute(&code, "StackMapTable"))
		case kind == 3:
			// From the method's flags to its code length, or else the exception table.
			start := bytes.Index(data, code.Bytecode)
			end := start + len(code.Bytecode)
			m.damage([][]byte{data[max(start-22, 0):start], data[end:min(end+2+8*len(code.Handlers), len(data))]}[m.IntN(2)])
		case kind == 4:
			m.damage(code.Bytecode)
		default:
			m.changeInstruction(f, code.Bytecode)
		}
	}
	return data
}

func (m *mutator) damage(part []byte) {
	if len(part) == 0 {
		return
	}
	b := &part[m.IntN(len(part))]
	*b = []byte{*b + 1, *b - 1, *b ^ 1<<m.IntN(8), byte(m.IntN(9)), byte(m.Uint32())}[m.IntN(5)]
}

// changeInstruction leaves every instruction where it was, so that the mutant gets
// as far as the checks on types.
func (m *mutator) changeInstruction(f *classfile.File, code []byte) {
	var starts []int
	for bci := 0; bci < len(code); bci += bytecode.Length(code, bci) {
		starts = append(starts, bci)
	}
	bci := starts[m.IntN(len(starts))]
	op, length := bytecode.Op(code[bci]), bytecode.Length(code, bci)
	switch kind := m.IntN(4); {
	case kind == 0:
		clear(code[bci : bci+length]) // nops
	case kind == 1 && op.IsBranch():
		binary.BigEndian.PutUint16(code[bci+length-2:], uint16(starts[m.IntN(len(starts))]-bci))
	case kind == 1 && length >= 3:
		if other := uint16(m.IntN(f.PoolSize())); f.Tag(other) == f.Tag(binary.BigEndian.Uint16(code[bci+1:])) {
			binary.BigEndian.PutUint16(code[bci+1:], other)
		}
	case kind == 2:
		if other := starts[m.IntN(len(starts))]; bytecode.Length(code, other) == length {
			copy(code[bci:], code[other:other+length])
		}
	default:
		code[bci] = byte(m.IntN(int(bytecode.JsrW) + 1))
		if bytecode.Length(code, bci) != length {
			code[bci] = byte(op)
		}
	}
}
