package classfile_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
)

// intern returns an interned file whose original bytes have been wiped.
func intern(t *testing.T, symbols *classfile.Symbols, data []byte) *classfile.File {
	t.Helper()
	buffer := bytes.Clone(data)
	f := parse(t, buffer)
	symbols.Intern(f)
	clear(buffer)
	return f
}

func TestInternedFilesReadAsTheOriginals(t *testing.T) {
	var symbols classfile.Symbols
	classes := startupClasses(t)
	files, total := make([]*classfile.File, len(classes)), 0
	for i, data := range classes {
		files[i], total = intern(t, &symbols, data), total+len(data)
	}
	kept, _ := symbols.Size()
	for i, f := range files {
		original := parse(t, classes[i])
		if !bytes.Equal(f.Bytes(), classes[i]) || f.Digest() != original.Digest() {
			t.Fatalf("%s is put together wrongly", original.Name())
		}
		equal(t, f.SourceFile(), original.SourceFile())
		for m := range f.Methods {
			got, _ := f.Code(&f.Methods[m])
			want, _ := original.Code(&original.Methods[m])
			equal(t, got.Bytecode, want.Bytecode)
			equal(t, f.LocalVariables(&got), original.LocalVariables(&want))
		}
		_, gotArguments := f.Bootstrap(0)
		_, wantArguments := original.Bootstrap(0)
		equal(t, gotArguments, wantArguments)
		kept += f.Footprint() - original.Footprint()
	}
	if kept > total*9/10 {
		t.Errorf("%d bytes of classes take %d", total, kept)
	}
}

func TestTheLongestSymbolsAreKeptOnce(t *testing.T) {
	var symbols classfile.Symbols
	for range 2 {
		c := classtest.New("C", classfile.Java8)
		for _, length := range []int{65535, 1, 65534, 40000, 30000} {
			c.AddField(0, strings.Repeat("x", length), "I")
		}
		equal(t, intern(t, &symbols, c.Bytes()).Bytes(), c.Bytes())
	}
	if size, files := symbols.Size(); size > 202_000 || files != 2 {
		t.Errorf("%d files have left %d bytes", files, size)
	}
}

func TestAnInternedFileTakesNewBodies(t *testing.T) {
	c := classtest.New("C", classfile.Java5)
	c.AddMethod(classfile.AccStatic, "m", "()V", c.Code(0, 0, "nop, return"))
	bodies := map[int]*classfile.Body{0: {Bytecode: []byte{0xb1}}}
	got, err := intern(t, new(classfile.Symbols), c.Bytes()).WithBodies(bodies)
	must(t, err)
	want, err := parse(t, c.Bytes()).WithBodies(bodies)
	must(t, err)
	equal(t, got.Bytes(), want.Bytes())
}
