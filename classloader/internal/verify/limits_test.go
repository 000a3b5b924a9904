package verify_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// repeat formats each number below n, with the next as its second argument.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i, i+1)
	}
	return b.String()
}

func TestLimits(t *testing.T) {
	const (
		useLastLocal = "iconst_0, bytes 196 54 255 254,"
		finish       = "iload_0, ireturn,"
	)
	w := newWorld(t)
	for name, test := range map[string]struct{ source, want string }{
		"wide frames": {useLastLocal + repeat(5000, "goto L%d, L%[1]d:,") + finish, "Method is too complex"},
		"wide frames sent to a handler": {
			useLastLocal + "a:," + strings.Repeat("iconst_0, istore_1, fconst_0, fstore_1,", 10000) + finish + "h:, athrow, catch a h h",
			"Class is too complex",
		},
		"overlapping handlers": {repeat(8000, "L%d:, nop, catch L%[1]d h h,") + finish + "h:, athrow", "Method is too complex"},
		"doubling subroutines": {
			"jsr S0," + finish + repeat(40, "S%d:, astore %d, jsr S%[2]d, jsr S%[2]d, ret %[2]d,") + "S40:, astore 41, ret 41",
			"Method is too large",
		},
		"subroutines in a row": {repeat(4000, "jsr S%d, goto L%[1]d, S%[1]d:, astore_1, ret 1, L%[1]d:,") + finish, ""},
		"subroutines left by a jump": {
			repeat(200, "jsr S%d, jsr S%[1]d, goto L%[1]d, S%[1]d:, astore_1, iload_0, ifeq L%[1]d, ret 1, L%[1]d:,") + finish, "",
		},
	} {
		data := oldClass(0xffff, test.source)
		err := w.link(data)
		if err == nil {
			_, err = verify.InlineSubroutines(parse(t, data))
		}
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

// BenchmarkMethodSize reports the same speed at every size if the cost is linear.
func BenchmarkMethodSize(b *testing.B) {
	w := newWorld(b)
	for _, version := range []uint16{classfile.Java5, classfile.Java25} {
		for _, branches := range []int{80, 800, 8000} {
			source := repeat(branches, "iload_0, ifeq L%d, iinc 0 1, L%[1]d:, frame I,") + "return"
			c, err := w.define(classWith(version, "s(I)V", source))
			must(b, err)
			b.Run(fmt.Sprintf("version=%d/bytes=%d", version, 7*branches), func(b *testing.B) {
				b.SetBytes(int64(7 * branches))
				for b.Loop() {
					if err := c.link(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func FuzzVerify(f *testing.F) {
	w := newWorld(f)
	for _, rule := range rules {
		f.Add(classWith(classfile.Java25, rule.signature, rule.source))
		f.Add(classWith(classfile.Java6, rule.signature, rule.source))
	}
	f.Add(append([]byte(nil), w.bytes("java/util/Optional")...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := w.link(data); err != nil && !strings.HasSuffix(outcome(err), "Error") {
			t.Errorf("not a Java error: %v", err)
		}
	})
}

func FuzzInlineSubroutines(f *testing.F) {
	w, r := newWorld(f), rand.New(rand.NewPCG(1, 3))
	for range 50 {
		if data := randomProgram(r); len(data) < 1000 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if w.link(data) == nil {
			checkInlines(t, w, data)
		} else if file, err := classfile.Parse(data, classfile.Options{}); err == nil {
			// With verification off, the inliner meets such code too.
			if inlined, err := verify.InlineSubroutines(file); (inlined == nil) == (err == nil) {
				t.Errorf("got %v and %v", inlined, err)
			}
		}
	})
}
