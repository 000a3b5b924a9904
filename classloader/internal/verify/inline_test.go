package verify_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

func parse(t testing.TB, data []byte) *classfile.File {
	t.Helper()
	f, err := classfile.Parse(data, classfile.Options{})
	must(t, err)
	return f
}

func opcodesOf(code []byte) (ops []bytecode.Op) {
	for bci := 0; bci < len(code); bci += bytecode.Length(code, bci) {
		if op := bytecode.Op(code[bci]); op == bytecode.Wide {
			ops = append(ops, bytecode.Op(code[bci+1]))
		} else {
			ops = append(ops, op)
		}
	}
	return ops
}

// checkInlines inlines a class that verifies, and checks that no subroutine is
// left. It returns nil if a limit was reached.
func checkInlines(t testing.TB, w *world, data []byte) *classfile.File {
	t.Helper()
	f, err := verify.InlineSubroutines(parse(t, data))
	if err != nil {
		if !strings.Contains(err.Error(), " is too ") {
			t.Fatal(err)
		}
		return nil
	}
	for i := range f.Methods {
		code, _ := f.Code(&f.Methods[i])
		for _, op := range opcodesOf(code.Bytecode) {
			if op == bytecode.Jsr || op == bytecode.JsrW || op == bytecode.Ret {
				t.Fatalf("%s is left", op)
			}
		}
	}
	// Copies have sharper types than the original, so other classes may be loaded.
	c, err := w.newLoader(f).load(f.Name())
	must(t, err)
	if err := c.link(); err != nil && outcome(err) != "NoClassDefFoundError" {
		t.Fatalf("after inlining: %v", err)
	}
	return f
}

func TestInlinedProgramsRunAsTheOriginals(t *testing.T) {
	w, h := newWorld(t), startHotSpot(t, nil)
	padding := strings.Repeat("nop,", 20000)
	programs := [][]byte{
		oldClass(301, "jsr outer, iload_0, ireturn, outer:, bytes 196 58 1 44, jsr_w inner, iinc 0 9, bytes 196 169 1 44,"+
			"inner:, astore_2, iload_0, iconst_3, imul, istore_0, ret 2"),
		// The inner subroutine returns from the outer one.
		oldClass(3, "jsr outer, iinc 0 1, jsr outer, iload_0, ireturn, outer:, astore_1, jsr inner, inner:, pop, iinc 0 7, ret 1"),
		// The address lies on the stack for a while.
		oldClass(2, "jsr s, jsr s, iload_0, ireturn, s:, iload_0, swap, dup, astore_1, pop, iconst_2, ishl, istore_0, ret 1"),
		// Jumps of both kinds no longer reach.
		oldClass(2, "jsr s, jsr s, jsr s, iload_0, ireturn, out:, iconst_m1, ireturn,"+
			"s:, astore_1, iload_0, ifeq out, aconst_null, ifnonnull out, iinc 0 -2,"+padding+"ret 1"),
	}
	r := rand.New(rand.NewPCG(*seed, 2))
	for range *mutants / 5 {
		programs = append(programs, randomProgram(r))
	}
	ran, tooLarge := 0, 0
	for i, data := range programs {
		want, results := h.ask(runBytes, data)
		if err := w.link(data); outcome(err) != want {
			t.Fatalf("program %d: HotSpot says %s %s, we say %v", i, want, results, err)
		}
		if want != accepted {
			continue
		}
		if f := checkInlines(t, w, data); f != nil {
			if got, detail := h.ask(runBytes, f.Bytes()); got != accepted || detail != results {
				t.Fatalf("program %d gave %s, but inlined %s %s", i, results, got, detail)
			}
			ran++
		} else if tooLarge++; i < 4 {
			t.Errorf("program %d reached a limit", i)
		}
	}
	t.Logf("ran %d of %d programs; %d were too large", ran, len(programs), tooLarge)
	if ran < len(programs)*9/10 {
		t.Error("too few programs could be compared")
	}
}

func TestInliningMovesTheTables(t *testing.T) {
	f := checkInlines(t, newWorld(t), oldClass(3, `
		from:, line 1, jsr s, line 2, jsr s, iload_0, ireturn,
		s:, line 3, astore_1, iconst_0, istore_2, scope:, line 4, iinc 2 1, ret 1, to:,
		h:, line 5, athrow,
		catch scope to h, var scope to x I 2`))
	code, _ := f.Code(&f.Methods[0])
	// The main body takes [0, 11) and the copies [11, 20) and [20, 29).
	if want := []classfile.Handler{{Start: 14, End: 20, Target: 10}, {Start: 23, End: 29, Target: 10}}; !slices.Equal(code.Handlers, want) {
		t.Errorf("handlers %v, want %v", code.Handlers, want)
	}
	for bci, want := range map[int]int{0: 1, 4: 2, 9: 2, 10: 5, 11: 3, 14: 4, 20: 3, 26: 4} {
		if got := f.LineNumber(&f.Methods[0], bci); got != want {
			t.Errorf("line %d at %d, want %d", got, bci, want)
		}
	}
	x := func(start uint16) classfile.LocalVariable {
		return classfile.LocalVariable{Start: start, Length: 6, Slot: 2, Name: "x", Descriptor: "I"}
	}
	if got := f.LocalVariables(&code); !slices.Equal(got, []classfile.LocalVariable{x(14), x(23)}) {
		t.Errorf("variables %v", got)
	}
}

func TestInliningLeavesOtherClassesAlone(t *testing.T) {
	f := parse(t, oldClass(1, "bipush 168, ireturn")) // the operand looks like jsr
	allocations := testing.AllocsPerRun(10, func() {
		if got, err := verify.InlineSubroutines(f); got != f || err != nil {
			t.Errorf("got another file, or %v", err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
