package nullmessage

import (
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
)

// These are shapes that javac does not write. tests/programs/link/NullMessages.java has the rest.
func TestExplain(t *testing.T) {
	for source, because := range map[string]string{
		"aload_0, aload_1, swap, athrow":                   "<parameter1>",
		"aload_1, aload_0, iconst_0, dup2_x1, pop, athrow": "<parameter1>",
		"aload_0, astore_1, aload_1, athrow":               "<local1>",
		"goto b, a:, athrow, b:, aload_1, goto a":          "<parameter2>",
		"aload_0, a:, dup, ifnull a, athrow":               "<parameter1>",
		"aload_0, dup, ifnull a, pop, aload_1, a:, athrow": "",
		"return, athrow": "",
		"pop, athrow":    "",
	} {
		c := classtest.New("C", classfile.Java5)
		c.AddMethod(classfile.AccStatic, "m", "(LC;LC;)V", c.Code(8, 2, source))
		file, err := classfile.Parse(c.Bytes(), classfile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		code, _ := file.Code(&file.Methods[0])
		want := "Cannot throw exception"
		if because != "" {
			want += ` because "` + because + `" is null`
		}
		if got := Explain(file, &file.Methods[0], strings.IndexByte(string(code.Bytecode), byte(bytecode.Athrow))); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

// A wrong entry in the tables of effects would leave some path with a stack of another depth.
func TestEffectsAgreeOnEveryPath(t *testing.T) {
	image, err := jimage.Open(jdktest.Home(t).Modules())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = image.Close() }()
	for module, name := range image.All() {
		if module != "java.base" || !strings.HasPrefix(name, "java/") || !strings.HasSuffix(name, ".class") {
			continue
		}
		data, _, _ := image.Find(module, name)
		file, err := classfile.Parse(data, classfile.Options{Trusted: true})
		if err != nil {
			t.Fatal(err)
		}
		for i := range file.Methods {
			if code, ok := file.Code(&file.Methods[i]); ok {
				checkDepths(t, &method{file: file, member: &file.Methods[i], code: code})
			}
		}
	}
}

func checkDepths(t *testing.T, m *method) {
	depth := func(o *operand) (n int) {
		for ; o != nil; o = o.below {
			n++
		}
		return n
	}
	m.analyze(unknown)
	for bci, before := range m.states {
		if before == nil {
			continue
		}
		pops, _ := m.effect(bci)
		after := depth(m.step(bci, *before).stack)
		ok := pops <= depth(before.stack) && after <= m.code.MaxStack
		for _, next := range successors(m.code.Bytecode, bci) {
			ok = ok && depth(m.states[next].stack) == after
		}
		if !ok {
			t.Fatalf("%s.%s: %v at %d leaves %d slots", m.file.Name(), m.file.Utf8(m.member.Name), m.op(bci), bci, after)
		}
	}
}
