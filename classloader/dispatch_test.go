package classloader_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/internal/fakevm"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// hierarchy lists classes, supertypes first. Each is a header and its members.
type hierarchy [][]string

func (h hierarchy) link(vm *fakevm.VM) {
	for _, class := range h {
		vm.Class(class[0], class[1:]...)
	}
}

// thrown returns the class of the exception that err describes, or "" for nil.
func thrown(t *testing.T, err error) model.Throwable {
	t.Helper()
	described, ok := errors.AsType[*model.Throw](err)
	if ok {
		return described.Class
	}
	if err != nil {
		t.Fatal(err)
	}
	return ""
}

// fromTables finds the target of a call as generated code does. It is nil if an itable entry is still empty.
func fromTables(vm *fakevm.VM, receiver *model.Class, resolved *model.Method) *model.Method {
	table := mem.Of(&receiver.Metadata)
	switch m := &resolved.Metadata; m.Dispatch {
	case layout.Direct:
		return resolved
	case layout.Interface:
		table = vm.Space.At(model.FindSecondary(vm.Space.Base, &receiver.Metadata, m.Holder).Table)
	}
	if target := *mem.At[layout.Offset](table.Plus(resolved.Metadata.TableAt)); target != 0 {
		return vm.Space.MethodAt(target)
	}
	return nil
}

func TestSelection(t *testing.T) {
	const public, packagePrivate, abstract = "public m ()V", "m ()V", "public abstract m ()V"
	// A call names m in one class, on an instance of another. The outcome is a method's class, or an error's.
	type call struct {
		named, receiver string
		want            model.Throwable
	}
	for _, test := range []struct {
		name    string
		classes hierarchy
		calls   []call
	}{
		{
			"the nearest override wins",
			hierarchy{{"class A", public}, {"class B extends A", public}, {"class C extends B"}},
			[]call{{"A", "A", "A"}, {"A", "B", "B"}, {"A", "C", "B"}, {"C", "C", "B"}},
		},
		{
			"private and static methods override nothing",
			hierarchy{{"class A", public}, {"class B extends A", "private m ()V"}, {"class C extends A", "static m ()V"}, {"class D extends B", public}},
			[]call{{"A", "B", "A"}, {"A", "C", "A"}, {"A", "D", "D"}, {"B", "D", "B"}},
		},
		{
			"a final method fills the slot that it overrides",
			hierarchy{{"class A", public}, {"class B extends A", "public final m ()V"}, {"final class C extends A", public}},
			[]call{{"A", "B", "B"}, {"B", "B", "B"}, {"A", "C", "C"}},
		},
		{
			"a package-private method is overridden only from its package",
			hierarchy{{"public class p/A", packagePrivate}, {"public class q/B extends p/A", public}, {"class p/C extends q/B", public}},
			[]call{{"p/A", "q/B", "p/A"}, {"q/B", "q/B", "q/B"}, {"p/A", "p/C", "p/C"}, {"q/B", "p/C", "p/C"}},
		},
		{
			"overriding is transitive through a method that widens access",
			hierarchy{{"public class p/A", packagePrivate}, {"public class p/B extends p/A", public}, {"class q/C extends p/B", public}},
			[]call{{"p/A", "q/C", "q/C"}, {"p/B", "q/C", "q/C"}},
		},
		{
			"a method that narrows access does not share the public slot",
			hierarchy{{"public class p/A", public}, {"public class p/B extends p/A", packagePrivate}, {"class q/C extends p/B", public}},
			[]call{{"p/A", "p/B", "p/B"}, {"p/A", "q/C", "q/C"}, {"p/B", "q/C", "p/B"}},
		},
		{
			"a class can make a method abstract again",
			hierarchy{{"class A", public}, {"abstract class B extends A", abstract}, {"class C extends B"}},
			[]call{{"A", "C", model.AbstractMethodError}},
		},
		{
			"a miranda method is called through the itable",
			hierarchy{{"interface I", abstract}, {"abstract class A implements I"}, {"class B extends A", public}, {"class C extends A"}},
			[]call{{"A", "B", "B"}, {"I", "B", "B"}, {"A", "C", model.AbstractMethodError}},
		},
		{
			"an inherited method implements an interface, and beats its default",
			hierarchy{{"interface I", public}, {"class A", public}, {"class B extends A implements I"}},
			[]call{{"I", "B", "A"}, {"I", "A", model.IncompatibleClassChangeError}},
		},
		{
			"the most specific default wins",
			hierarchy{{"interface I", public}, {"interface J implements I", public}, {"class A implements I"}, {"class B extends A implements I J"}},
			[]call{{"I", "A", "I"}, {"I", "B", "J"}, {"A", "B", "J"}},
		},
		{
			"a default that comes by two paths is one method",
			hierarchy{{"interface I", public}, {"interface J implements I"}, {"interface K implements I"}, {"class A implements J K"}},
			[]call{{"J", "A", "I"}, {"A", "A", "I"}},
		},
		{
			"a default beats an unrelated abstract method, but not a more specific one",
			hierarchy{
				{"interface I", public}, {"interface J", abstract}, {"interface K implements I", abstract},
				{"class A implements J I"}, {"class B implements K"},
			},
			[]call{{"J", "A", "I"}, {"A", "A", "I"}, {"I", "B", model.AbstractMethodError}},
		},
		{
			"unrelated defaults conflict until a class decides",
			hierarchy{{"interface I", public}, {"interface J", public}, {"class A implements I J"}, {"class B extends A", public}},
			[]call{{"I", "A", model.IncompatibleClassChangeError}, {"I", "B", "B"}, {"J", "B", "B"}},
		},
		{
			"an implementation must be public",
			hierarchy{{"interface I", abstract}, {"class A implements I", packagePrivate}},
			[]call{{"I", "A", model.IllegalAccessError}},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			vm := fakevm.New(t)
			test.classes.link(vm)
			for _, c := range test.calls {
				receiver, resolved := vm.Boot.Find(c.receiver), classloader.FindMethod(vm.Boot.Find(c.named), "m", "()V")
				selected, err := classloader.Select(receiver, resolved)
				got := thrown(t, err)
				if err == nil {
					got = model.Throwable(selected.Class().Name())
					if inTable := fromTables(vm, receiver, resolved); inTable != selected {
						t.Errorf("%s.m on %s: the tables give %v, want %v", c.named, c.receiver, inTable, selected)
					}
				}
				if got != c.want {
					t.Errorf("%s.m on %s gives %s, want %s", c.named, c.receiver, got, c.want)
				}
			}
		})
	}
}

func TestVtableHasSlotsOnlyForNewOverridableMethods(t *testing.T) {
	vm := fakevm.New(t)
	vm.Class("interface I", "public abstract miranda ()V", "public byDefault ()V")
	a := vm.Class("abstract class A implements I", "public one ()V", "two ()V", "final f ()V", "private p ()V", "static s ()V")
	b := vm.Class("class B extends A", "public three ()V", "public one ()V")
	inherited := len(vm.Space.Known.Object.Virtuals())
	if len(a.Virtuals()) != inherited+2 || len(b.Virtuals()) != inherited+3 {
		t.Errorf("A adds the slots %v and B has %v", a.Virtuals()[inherited:], b.Virtuals()[inherited:])
	}
	if a.Method("one", "()V").Metadata.TableAt != b.Method("one", "()V").Metadata.TableAt {
		t.Error("an override has a slot of its own")
	}
	if a.Method("one", "()V").NotOverridden.Holds() || !a.Method("two", "()V").NotOverridden.Holds() {
		t.Error("NotOverridden must be broken for the overridden method, and only for that")
	}
}

func TestItableEntriesAreFilledOneAtATime(t *testing.T) {
	vm := fakevm.New(t)
	i, j := vm.Class("interface I", "public a ()V", "public b ()V"), vm.Class("interface J", "public c ()V")
	receiver, methods := vm.Class("class A implements I J"), []*model.Method{i.Methods.At(0), i.Methods.At(1), j.Methods.At(0)}
	for _, m := range methods {
		if early := fromTables(vm, receiver, m); early != nil {
			t.Errorf("the entry of %s holds %s before its first call", m, early)
		}
		_, err := classloader.Select(receiver, m)
		vm.Check(err)
	}
	for _, m := range methods {
		if got := fromTables(vm, receiver, m); got != m {
			t.Errorf("the entry of %s holds %v", m, got)
		}
	}
}

func TestOverridingAMethodThatCodeReliesOnOutdatesTheCode(t *testing.T) {
	vm := fakevm.New(t)
	vm.Class("class A", "m ()V", "n ()V").Method("m", "()V").NotOverridden.Rely()
	vm.Class("class B extends A", "n ()V")
	if vm.Space.Outdated.Load() {
		t.Error("code is outdated by the override of another method")
	}
	_, err := vm.Define(vm.Thread, classloader.Definition{Loader: vm.Boot, Bytes: fakevm.ClassFile("class C extends A", "m ()V")})
	vm.Check(err)
	if !vm.Space.Outdated.Load() {
		t.Error("code is not outdated")
	}
}

func TestPackagesOfTwoLoadersDiffer(t *testing.T) {
	vm := fakevm.New(t)
	m := vm.Class("public class p/A", "m ()V").Methods.At(0)
	b, err := vm.TryLink(vm.NewLoader("app"), "class p/B extends p/A", "m ()V")
	vm.Check(err)
	if got := fromTables(vm, b, m); got != m {
		t.Errorf("%s overrides a package-private method of another loader", got)
	}
}

func TestSuperCallSelectsFromTheDirectSuperclass(t *testing.T) {
	vm := fakevm.New(t)
	a, b, c := vm.Class("class A", "m ()V"), vm.Class("class B extends A", "m ()V"), vm.Class("class C extends B", "m ()V")
	if got, err := classloader.SelectSpecial(c, a, a.Methods.At(0)); err != nil || got.Class() != b {
		t.Errorf("invokespecial A.m in C selects %v, %v; want B.m", got, err)
	}
}

func TestMissingMethodIsWordedByWhetherThereAreDefaults(t *testing.T) {
	vm := fakevm.New(t)
	m := vm.Class("interface I", "public abstract m ()V").Methods.At(0)
	vm.Class("interface J", "public other ()V")
	for header, want := range map[string]string{
		"class A implements I":   "Receiver class A does not define",
		"class B implements I J": "Method B.m()V is abstract",
	} {
		c := vm.Class(header)
		if _, err := classloader.Select(c, m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", header, err, want)
		}
	}
}
