package verify_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
)

// oldClass returns a class whose only method is public static int m(int).
func oldClass(maxLocals uint16, source string) []byte {
	c := classtest.New("V", classfile.Java4)
	c.AddAttribute("SourceFile", c.Utf8("V.java"))
	c.AddMethod(classfile.AccPublic|classfile.AccStatic, "m", "(I)I", c.Code(4, maxLocals, source))
	return c.Bytes()
}

// programWriter writes random methods as an old javac would compile them: loops,
// switches, catches and finally subroutines, nested, with every way of leaving
// one early. Local 0 gathers a hash of the path taken.
type programWriter struct {
	*rand.Rand
	strings.Builder
	labels, locals int
	scopes         []scope
}

// scope is an enclosing try with a finally, or else an enclosing loop.
type scope struct{ finally, exit string }

func randomProgram(r *rand.Rand) []byte {
	w := programWriter{Rand: r, locals: 1}
	w.statements(4)
	w.write("iload_0, ireturn")
	return oldClass(uint16(w.locals), w.String())
}

func (w *programWriter) write(format string, args ...any) { fmt.Fprintf(w, format+",", args...) }

func (w *programWriter) label() string {
	w.labels++
	return fmt.Sprint("L", w.labels)
}

func (w *programWriter) local() int {
	w.locals++
	return w.locals - 1
}

func (w *programWriter) statements(depth int) {
	for range 1 + w.IntN(2) {
		w.write("line %d, iload_0, bipush 31, imul, bipush %d, iadd, istore_0", 1+w.IntN(999), w.IntN(100))
		if depth > 0 && w.locals < 200 {
			w.statement(depth - 1)
		}
	}
}

// within writes statements inside one more scope.
func (w *programWriter) within(s scope, depth int) {
	w.scopes = append(w.scopes, s)
	w.statements(depth)
	w.scopes = w.scopes[:len(w.scopes)-1]
}

func (w *programWriter) statement(depth int) {
	start, end, other, done := w.label(), w.label(), w.label(), w.label()
	switch w.IntN(8) {
	case 0:
		w.write("iconst_1, iload_0, iconst_3, irem, idiv, pop")
	case 1:
		w.write("iload_0, iconst_5, irem, ifne %s", done)
		w.leave()
	case 2:
		counter := w.local()
		w.write("iconst_2, istore %d, %s:", counter, start)
		w.within(scope{exit: done}, depth)
		w.write("iinc %d -1, iload %[1]d, ifgt %s", counter, start)
	case 3:
		kind := []string{"tableswitch", "lookupswitch"}[w.IntN(2)]
		w.write("iload_0, iconst_3, iand, %s %s %s %s, %[3]s:", kind, done, start, other)
		w.statements(depth)
		w.write("%s:", other)
		w.statements(depth)
	case 4:
		w.write("%s:", start)
		w.statements(depth)
		w.write("%s:, goto %s, %s:, pop, catch %s %[1]s %[3]s java/lang/ArithmeticException", end, done, other, start)
		w.statements(depth)
	default:
		finally, thrown, address := w.label(), w.local(), w.local()
		w.write("%s:", start)
		w.within(scope{finally: finally}, depth)
		w.write("%s:, jsr %s, goto %s, catch %s %[1]s %[5]s", end, finally, done, start, other)
		w.write("%s:, astore %d, jsr %s, aload %[2]d, athrow", other, thrown, finally)
		w.write("%s:, astore %d", finally, address)
		w.statements(depth)
		w.write("ret %d", address)
	}
	w.write("%s:", done)
}

// leave breaks out of a loop or returns, running the finally blocks on the way.
// Each call lies in the range of its own try, as it did with old compilers.
func (w *programWriter) leave() {
	for i := len(w.scopes) - 1; i >= 0; i-- {
		if s := w.scopes[i]; s.finally != "" {
			w.write("jsr %s", s.finally)
		} else if w.IntN(3) > 0 {
			w.write("goto %s", s.exit)
			return
		}
	}
	w.write("iload_0, ireturn")
}
