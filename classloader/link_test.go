package classloader_test

import (
	"fmt"
	"testing"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/internal/fakevm"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

func TestLinkageErrors(t *testing.T) {
	vm := fakevm.New(t)
	hierarchy{{"interface I"}, {"final class Final"}, {"class p/Hidden"}, {"public class p/A", "public final m ()V", "final local ()V"}}.link(vm)
	for _, test := range []struct {
		class []string
		want  model.Throwable
	}{
		{[]string{"class B extends Missing"}, model.NoClassDefFoundError},
		{[]string{"class B extends I"}, model.IncompatibleClassChangeError},
		{[]string{"class B implements p/A"}, model.IncompatibleClassChangeError},
		{[]string{"class B extends Final"}, model.IncompatibleClassChangeError},
		{[]string{"class B extends p/Hidden"}, model.IllegalAccessError},
		{[]string{"class B extends p/A", "public m ()V"}, model.IncompatibleClassChangeError},
		{[]string{"class p/B extends p/A", "local ()V"}, model.IncompatibleClassChangeError},
		{[]string{"class q/B extends p/A", "local ()V"}, ""},
		{[]string{"class Final"}, model.LinkageError},
		{[]string{"class Unsafe", "m ()I = aload_0, ireturn"}, "java/lang/VerifyError"},
	} {
		if _, err := vm.TryLink(vm.Boot, test.class[0], test.class[1:]...); thrown(t, err) != test.want {
			t.Errorf("%q gives %v, want %q", test.class, err, test.want)
		}
	}
	if state := vm.Boot.Find("Unsafe").State(); state != model.Loaded {
		t.Errorf("a class that failed verification has the state %d", state)
	}
}

func TestLoadersMustAgreeOnTheTypesOfAnOverride(t *testing.T) {
	vm := fakevm.New(t)
	hierarchy{{"public class T"}, {"public class A", "public m (LT;)V"}}.link(vm)
	own, override := []string{"class T"}, []string{"class B extends A", "public m (LT;)V"}
	for _, order := range []hierarchy{{own, override}, {override, own}} {
		loader := vm.NewLoader("app")
		_, err := vm.TryLink(loader, order[0][0], order[0][1:]...)
		vm.Check(err)
		if _, err := vm.TryLink(loader, order[1][0], order[1][1:]...); thrown(t, err) != model.LinkageError {
			t.Errorf("%q after %q gives %v, want a loader constraint violation", order[1][0], order[0][0], err)
		}
	}
}

func TestMemberLookup(t *testing.T) {
	vm := fakevm.New(t)
	i := vm.Class("interface I", "public static final x I", "public static s ()V")
	vm.Class("class A", "static x I")
	b := vm.Class("class B extends A implements I")
	if f := classloader.FindField(b, "x", "I"); f.Class() != i {
		t.Errorf("the field is %s's, but interfaces come before the superclass", f.Class())
	}
	if m := classloader.FindMethod(b, "s", "()V"); m != nil {
		t.Errorf("%s is inherited", m)
	}
	if classloader.FindMethod(i, "hashCode", "()I") == nil || classloader.FindMethod(i, "finalize", "()V") != nil {
		t.Error("an interface must have Object's public methods, and no others")
	}
}

func TestSubtypesBeyondTheDisplay(t *testing.T) {
	vm := fakevm.New(t)
	i, sibling := vm.Class("interface I"), vm.Class("class Sibling")
	chain := []*model.Class{vm.Class("class C0 implements I")}
	for n := 1; n < layout.DisplaySize+3; n++ {
		chain = append(chain, vm.Class(fmt.Sprintf("class C%d extends C%d", n, n-1)))
	}
	for n, sub := range chain {
		for m, super := range chain {
			if got := sub.IsSubtypeOf(super); got != (n >= m) {
				t.Errorf("%s is a subtype of %s: %v", sub, super, got)
			}
		}
		if !sub.IsSubtypeOf(i) || sub.IsSubtypeOf(sibling) {
			t.Errorf("%s must be an I, and no Sibling", sub)
		}
	}
}
