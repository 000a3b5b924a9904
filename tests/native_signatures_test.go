package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	signatureSeed  = flag.Uint64("signatures.seed", 1, "the seed of TestNativeSignatures")
	signatureCount = flag.Int("signatures.count", 40, "how many C signatures TestNativeSignatures makes")
)

// TestNativeSignatures makes random C signatures. For each, gcc compiles a function
// that Java calls, and a caller of an upcall stub. Every scalar in the arguments and
// the result has a value of its own, which the receiving side checks.
func TestNativeSignatures(t *testing.T) {
	t.Parallel()
	g := signatureGenerator{Rand: rand.New(rand.NewPCG(*signatureSeed, 0))}
	for n := range *signatureCount {
		g.signature(n)
	}
	dir := t.TempDir()
	source := filepath.Join(dir, "signatures.c")
	check(t, os.WriteFile(source, []byte("#include <stdarg.h>\n#include <stdbool.h>\nint wrong;\n"+g.c.String()), 0o644))
	cases := filepath.Join(dir, "cases")
	check(t, os.WriteFile(cases, []byte(g.cases.String()), 0o644))
	args := append(buildNative(t, "Signatures", nativeSources+"Signatures.java", source), cases)

	vm, want := troupe(t), result{stdout: fmt.Sprintf("%d signatures agree\n", *signatureCount)}
	for _, m := range (&program{stress: 5000}).modes() {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			if report := vm.run(t, invocation{args: slices.Concat(m.flags, args), longer: time.Duration(*signatureCount) * time.Second}).mismatch(want); report != "" {
				t.Errorf("seed %d: %s", *signatureSeed, report)
			}
		})
	}
}

// A cType is a scalar or a struct.
type cType struct {
	name   string
	letter byte // as in a descriptor, with P for a pointer; 0 for a struct
	fields []cType
}

var scalars = []cType{
	{"bool", 'Z', nil}, {"signed char", 'B', nil}, {"unsigned short", 'C', nil}, {"short", 'S', nil}, {"int", 'I', nil},
	{"long", 'J', nil}, {"void *", 'P', nil}, {"float", 'F', nil}, {"double", 'D', nil},
}

// String is the form that Signatures.java reads, such as {I{FD}}.
func (c cType) String() string {
	if c.letter != 0 {
		return string(c.letter)
	}
	var text strings.Builder
	for _, f := range c.fields {
		text.WriteString(f.String())
	}
	return "{" + text.String() + "}"
}

// leaves calls visit with each scalar in a variable, as an expression.
func (c cType) leaves(variable string, visit func(expression string, scalar cType)) {
	if c.letter != 0 {
		visit(variable, c)
	}
	for i, f := range c.fields {
		f.leaves(fmt.Sprintf("%s.f%d", variable, i), visit)
	}
}

type signatureGenerator struct {
	*rand.Rand
	c, cases strings.Builder
	structs  int
}

// pick chooses a type, from the scalars at and after first.
func (g *signatureGenerator) pick(first, depth int) cType {
	if depth == 2 || g.IntN(4) != 0 {
		return scalars[first+g.IntN(len(scalars)-first)]
	}
	var s cType
	var body strings.Builder
	for i := range 1 + g.IntN(4) {
		s.fields = append(s.fields, g.pick(first, depth+1))
		fmt.Fprintf(&body, " %s f%d;", s.fields[i].name, i)
	}
	g.structs++
	s.name = fmt.Sprint("s", g.structs)
	fmt.Fprintf(&g.c, "typedef struct {%s } %s;\n", body.String(), s.name)
	return s
}

// signature writes downN and upN, and a line of cases: the fixed parameters' count, the types, then each scalar's value.
func (g *signatureGenerator) signature(n int) {
	const firstInt, firstFloat = 4, 7
	first := []int{0, 0, firstInt, firstFloat}[g.IntN(4)] // so that each kind of register runs out
	parameters := make([]cType, g.IntN(16))
	fixed := len(parameters)
	if fixed > 0 && g.IntN(4) == 0 {
		fixed = 1 + g.IntN(fixed)
	}
	var names, declarations, types, values []string
	var fill, verify, fetch strings.Builder
	for i := range parameters {
		parameters[i] = g.pick(first, 0)
		for i >= fixed && strings.IndexByte("ZBCSF", parameters[i].letter) >= 0 { // C promotes these
			parameters[i] = g.pick(0, 0)
		}
		p, name := parameters[i], fmt.Sprint("p", i)
		names, declarations, types = append(names, name), append(declarations, p.name+" "+name), append(types, p.String())
		if i >= fixed {
			fmt.Fprintf(&fetch, " %s %s = va_arg(rest, %[1]s);", p.name, name)
		}
		fmt.Fprintf(&fill, " %s %s;", p.name, name)
		values = append(values, g.values(p, name, &fill, &verify)...)
	}

	result, letter := cType{name: "void"}, "V"
	var produce, consume strings.Builder
	call := "f(" + strings.Join(names, ", ") + ");"
	if g.IntN(8) != 0 {
		result = g.pick(first, g.IntN(2)-1)
		letter, call = result.String(), result.name+" r = "+call
		fmt.Fprintf(&produce, " %s r;", result.name)
		values = append(values, g.values(result, "r", &produce, &consume)...)
		produce.WriteString(" return r;")
	}
	own, prologue := strings.Join(declarations[:fixed], ", "), ""
	if fixed < len(parameters) {
		own, prologue = own+", ...", fmt.Sprintf("va_list rest; va_start(rest, p%d);%s", fixed-1, fetch.String())
	}
	fmt.Fprintf(&g.c, "%s down%d(%s) { %s%s%s }\n", result.name, n, own, prologue, verify.String(), produce.String())
	fmt.Fprintf(&g.c, "void up%d(%s (*f)(%s)) {%s %s%s }\n", n, result.name, strings.Join(declarations, ", "), fill.String(), call, consume.String())
	fmt.Fprintf(&g.cases, "%d;%s;%s;%s\n", fixed, strings.Join(types, ""), letter, strings.Join(values, " "))
}

// values draws a number for each scalar in a variable, and writes the C that stores and checks them.
func (g *signatureGenerator) values(c cType, variable string, store, verify *strings.Builder) (drawn []string) {
	c.leaves(variable, func(expression string, scalar cType) {
		number := g.Int64() - 1<<62
		if scalar.letter == 'Z' {
			number &= 1
		}
		drawn = append(drawn, fmt.Sprint(number))
		fmt.Fprintf(store, " %s = (%s) %dL;", expression, scalar.name, number)
		fmt.Fprintf(verify, " wrong += %s != (%s) %dL;", expression, scalar.name, number)
	})
	return drawn
}
