package classloader_test

import (
	"reflect"
	"testing"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/internal/fakevm"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
)

func TestClassesWithTheSameBytesShareAFile(t *testing.T) {
	vm := fakevm.New(t)
	define := func(members ...string) *model.Class {
		c, err := vm.TryLink(vm.NewLoader("loader"), "class A", members...)
		vm.Check(err)
		return c
	}
	first, same, other := define("count I"), define("count I"), define("count J")
	if first.File() != same.File() || first.File() == other.File() {
		t.Errorf("the files are %p, %p and %p", first.File(), same.File(), other.File())
	}
	if same.Fields.At(0).Class() != same || same.Pool() == first.Pool() {
		t.Error("they share more than the file")
	}
}

func TestAClassDoesNotKeepItsCallersBytes(t *testing.T) {
	vm := fakevm.New(t)
	bytes := fakevm.ClassFile("class A", "count I")
	c, err := vm.Define(vm.Thread, classloader.Definition{Loader: vm.Boot, Bytes: bytes})
	vm.Check(err)
	clear(bytes)
	vm.Class("class Bbbbbbbbbb", "other J") // which uses the same buffer
	if c.Name() != "A" || c.Fields.At(0).Name() != "count" {
		t.Errorf("the class is now %q, with the field %q", c.Name(), c.Fields.At(0).Name())
	}
}

// The interpreter may write anything in an instruction's operation and in the fields that it does not use.
func TestCodeUnpacksAsItWasLowered(t *testing.T) {
	vm := fakevm.New(t)
	switches := 0
	for _, name := range []string{"java/util/regex/Pattern", "java/lang/invoke/MethodHandles", "java/util/concurrent/ConcurrentHashMap", "java/util/Formatter$FormatSpecifier", "java/lang/StringBuffer"} {
		c, err := vm.Load(vm.Thread, vm.Boot, name)
		vm.Check(err)
		for m := range c.Methods.All {
			bytecode, has := c.File().Code(m.Member())
			if !has {
				continue
			}
			want := ir.Lower(ir.Source{Signature: m.Signature(), File: c.File(), Method: bytecode, Privileged: true})
			code, err := model.NewBody(m, want)
			vm.Check(err)
			for i := range code.Instructions() {
				rewrite(&code.Instructions()[i])
			}
			if got := code.Unpack(); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s unpacks as\n%+v\nwant\n%+v", m, *got, *want)
			}
			switches += len(want.Switches)
		}
	}
	if switches < 10 {
		t.Errorf("only %d switches were tried", switches)
	}
}

func rewrite(in *ir.Instr) {
	switch {
	case in.Op == ir.Enter, in.Op == ir.Loop:
		in.Aux, in.A, in.B = 1, 2, 3
	case in.Op.HasSite():
		if in.C = -1; !in.Op.UsesB() {
			in.B = -1
		}
	}
	in.Op = ir.Trap
}

func TestAPoolKeepsEachKindOfResult(t *testing.T) {
	vm := fakevm.New(t)
	c, err := vm.Load(vm.Thread, vm.Boot, "java/lang/Long")
	vm.Check(err)
	pool, root := model.NewPool(c, c.File()), c.MirrorRoot()
	results := map[classfile.Tag]model.Constant{
		classfile.TagFieldref: {Class: c, Field: c.Field("value")}, classfile.TagMethodref: {Class: c, Method: c.Methods.At(1)},
		classfile.TagClass: {Class: c.Super(), Object: c.Super().MirrorRoot()}, classfile.TagString: {Object: root},
		classfile.TagLong: {Bits: 0x8000_0001_ffff_fffe},
	}
	for i := range uint16(c.File().PoolSize()) {
		want, untried := results[c.File().Tag(i)]
		if holder, _, _ := c.File().MemberRef(i); !untried || i == c.File().This || holder != 0 && holder != c.File().This {
			continue
		}
		delete(results, c.File().Tag(i))
		_, before := pool.Get(i)
		vm.Check(pool.Set(i, want))
		vm.Check(pool.Set(i, model.Constant{Failure: root})) // it loses the race
		if got, _ := pool.Get(i); before || got != want {
			t.Errorf("a %s was resolved before: %v. It is now %+v, want %+v", c.File().Tag(i), before, got, want)
		}
	}
	if len(results) > 0 {
		t.Errorf("not tried: %v", results)
	}
}
