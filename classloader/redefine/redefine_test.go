package redefine

import (
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/fakevm"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/interp"
)

// testVM interprets the test's own classes, so calls go through the real tables and quickened code.
type testVM struct {
	*fakevm.VM
	engine    *interp.Engine
	redefiner *Redefiner
	t         *testing.T
}

func newVM(t *testing.T) *testVM {
	vm := fakevm.New(t, "-XX:+EnableExtendedHCR")
	engine := &interp.Engine{Space: vm.Space, Heap: vm.Heap, Classes: vm.Registry, Options: vm.Options}
	return &testVM{vm, engine, New(vm.Registry, engine), t}
}

func (vm *testVM) replace(versions ...version) error {
	var changes []Change
	for _, v := range versions {
		changes = append(changes, Change{vm.Boot.Find(v.parse(vm.VM).Name()), v.bytes()})
	}
	return vm.redefiner.Replace(vm.Thread, changes)
}

func (vm *testVM) instance(c *model.Class) model.Handle {
	object, err := vm.engine.Allocate(vm.Thread, c)
	vm.Check(err)
	return vm.Thread.Hold(object)
}

// expect calls a method that takes no parameters twice: to resolve its instructions, and as they are quickened.
func (vm *testVM) expect(receiver model.Handle, name string, want int32) {
	vm.t.Helper()
	m := vm.Space.ClassOf(receiver.Get()).Method(name, "()I")
	for range 2 {
		got, err := vm.engine.Call(vm.Thread, m, receiver.Value())
		if err != nil || got.Int() != want {
			vm.t.Errorf("%s returns %d, %v; want %d", m, got.Int(), err, want)
		}
	}
}

func TestOnlyChangedMethodsLoseTheirBodies(t *testing.T) {
	const caller = "call ()I = aload_0, invokevirtual C m ()I, ireturn"
	vm := newVM(t)
	c := vm.Class("class C", caller, "m ()I"+returnOne)
	object := vm.instance(c)
	vm.expect(object, "call", 1)
	kept, replaced := c.Methods.At(0).Body.Load(), c.Methods.At(1).Body.Load()
	vm.Check(vm.replace(version{"class C", "m ()I" + returnTwo, caller}))
	vm.expect(object, "call", 2)
	if kept.Obsolete() || !replaced.Obsolete() {
		t.Errorf("obsolete: the caller %v, the changed method %v", kept.Obsolete(), replaced.Obsolete())
	}
}

func TestARefusedSetChangesNothing(t *testing.T) {
	vm := newVM(t)
	a := vm.Class("class A", "m ()I"+returnOne)
	vm.Class("class B extends A", "n ()V")
	object, file, good := vm.instance(a), a.File(), version{"class A", "m ()I" + returnTwo}
	for name, set := range map[string][]version{
		"unverifiable code":   {good, {"class B extends A", "n ()V = pop, return"}},
		"an overridden final": {append(good, "final n ()V")},
	} {
		if err := vm.replace(set...); kindOf(err) != FailsVerification || a.File() != file {
			t.Errorf("%s: got %v, and A has a new file: %v", name, err, a.File() != file)
		}
		vm.expect(object, "m", 1)
	}
}

func TestAnOverrideCanComeAndGo(t *testing.T) {
	vm := newVM(t)
	a := vm.Class("class A", "call ()I = aload_0, invokevirtual A m ()I, ireturn", "m ()I"+returnOne)
	vm.Class("class B extends A")
	object := vm.instance(vm.Class("class C extends B"))
	vm.expect(object, "call", 1)
	vm.Check(vm.replace(version{"class B extends A", "m ()I" + returnTwo}))
	vm.expect(object, "call", 2)
	if a.Method("m", "()I").NotOverridden.Holds() {
		t.Error("compiled code could still call A.m directly")
	}
	vm.Check(vm.replace(version{"class B extends A"}))
	vm.expect(object, "call", 1)
}

func TestANewVirtualMethodOverflowsTheVtable(t *testing.T) {
	vm := newVM(t)
	a := vm.Class("class A", "call ()I = iconst_0, ireturn")
	plain, overriding, slots := vm.instance(a), vm.instance(vm.Class("class B extends A", "m ()I"+returnTwo)), len(a.Virtuals())
	vm.Check(vm.replace(version{"class A", "m ()I" + returnOne, "call ()I = aload_0, invokevirtual A m ()I, ireturn"}))
	if len(a.Virtuals()) != slots || a.Method("m", "()I").Metadata.Dispatch != layout.Interface || a.Method("call", "()I").Metadata.Dispatch != layout.Virtual {
		t.Errorf("the vtable ends with %v, and overflows with %v", a.Virtuals()[slots-1:], a.VtableOverflow())
	}
	vm.expect(plain, "call", 1)
	vm.expect(overriding, "call", 2)
	vm.expect(vm.instance(vm.Class("class Later extends A", "m ()I = iconst_3, ireturn")), "call", 3)
}

func TestItablesFollowTheirInterface(t *testing.T) {
	vm := newVM(t)
	vm.Class("interface I", "public m ()I"+returnOne)
	const caller = "call ()I = aload_0, invokeinterface I m ()I 1 0, ireturn"
	object := vm.instance(vm.Class("class C implements I", caller))
	vm.expect(object, "call", 1)
	vm.Check(vm.replace(version{"interface I", "public first ()I" + returnTwo, "public m ()I" + returnOne}))
	vm.expect(object, "call", 1)
	vm.Check(vm.replace(version{"class C implements I", caller, "public m ()I" + returnTwo}))
	vm.expect(object, "call", 2)
}

func TestARemovedMethodKeepsItsIdentity(t *testing.T) {
	vm := newVM(t)
	c := vm.Class("class C", "m ()I"+returnOne)
	m := c.Methods.At(0)
	vm.Check(vm.replace(version{"class C"}))
	if !m.Removed() || m.Failure().Class != model.NoSuchMethodError {
		t.Errorf("removed: %v, with the failure %v", m.Removed(), m.Failure())
	}
	vm.Check(vm.replace(version{"class C", "m ()I" + returnTwo}))
	if c.Methods.At(0) != m || m.Removed() {
		t.Error("the method has come back as another")
	}
	vm.expect(vm.instance(c), "m", 2)
}

func TestObjectsGrowAndFieldsStayInPlace(t *testing.T) {
	vm := newVM(t)
	a, b := vm.Class("class A", "x I"), vm.Class("class B extends A", "y J")
	x, y := a.Field("x"), b.Field("y")
	objects := []model.Handle{vm.instance(a), vm.instance(b), vm.instance(a)}
	for i, object := range objects {
		x.Set(object.Get(), model.Int(int32(i+1)))
	}
	y.Set(objects[1].Get(), model.Long(-1))
	vm.Check(vm.replace(version{"class A", "next LA;", "x I"}))

	next := a.Field("next")
	if x.Offset != 8 || y.Offset != 16 || next.Offset != 24 || a.Metadata.Size != 32 || b.Metadata.Size != 32 {
		t.Fatalf("x, y and next are at %d, %d and %d, in %d and %d bytes", x.Offset, y.Offset, next.Offset, a.Metadata.Size, b.Metadata.Size)
	}
	for i, object := range objects {
		if x.Get(object.Get()).Int() != int32(i+1) || next.Get(object.Get()) != 0 || y.Get(objects[1].Get()).Long() != -1 {
			t.Errorf("object %d has lost a value, or its new field is not null", i)
		}
	}
	next.Set(objects[1].Get(), objects[2].Value())
	objects[0].Set(model.Null)
	vm.Heap.Collect(vm.Thread, "Test")
	if next.Get(objects[1].Get()) != objects[2].Value() {
		t.Error("the collector does not update the new field")
	}

	vm.Check(vm.replace(version{"class A", "next LA;"}))
	vm.Check(vm.replace(version{"class A", "next LA;", "x I"}))
	if a.Field("x") != x || x.Offset != 8 || x.Get(objects[1].Get()) != 0 {
		t.Error("a field that comes back must have its old offset, and be zero")
	}
}

func TestCallersResolveAgainWhenAMethodIsHidden(t *testing.T) {
	vm := newVM(t)
	vm.Class("class A", "static m ()I"+returnOne)
	vm.Class("class B extends A")
	caller := vm.instance(vm.Class("class Caller", "call ()I = invokestatic B m ()I, ireturn"))
	vm.expect(caller, "call", 1)
	vm.Check(vm.replace(version{"class B extends A", "static m ()I" + returnTwo}))
	vm.expect(caller, "call", 2)
}

func TestAbsentCodeFailsVerificationOnlyInABootClass(t *testing.T) {
	vm := newVM(t)
	app, err := vm.TryLink(vm.NewLoader("app"), "class C", "m ()V")
	vm.Check(err)
	broken := classtest.New("C", classfile.Java9)
	broken.AddMethod(0, "m", "()V")
	for c, want := range map[*model.Class]Kind{app: BadFormat, vm.Class("class C", "m ()V"): FailsVerification} {
		if err := vm.redefiner.Replace(vm.Thread, []Change{{c, broken.Bytes()}}); kindOf(err) != want {
			t.Errorf("got %v, want kind %v", err, want)
		}
	}
}
