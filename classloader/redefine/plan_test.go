package redefine

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/classloader/internal/fakevm"
	"github.com/troupe-vm/troupe/internal/classfile"
)

const (
	returnOne = " = iconst_1, ireturn"
	returnTwo = " = iconst_2, ireturn"
)

// A version is a class's header and members, for fakevm.ClassFile.
type version []string

func (v version) bytes() []byte { return fakevm.ClassFile(v[0], v[1:]...) }

func (v version) parse(vm *fakevm.VM) *classfile.File {
	file, err := classfile.Parse(v.bytes(), classfile.Options{})
	vm.Check(err)
	return file
}

// kindOf returns 0 for no refusal.
func kindOf(err error) Kind {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Kind
	}
	return 0
}

func TestCompare(t *testing.T) {
	vm := fakevm.New(t)
	c := vm.Class("class C", "x I", "y I", "m ()V", "n ()V")
	for _, test := range []struct {
		name            string
		next            version
		plain, extended Kind
	}{
		{"a body", version{"class C", "x I", "y I", "m ()V = nop, return", "n ()V"}, 0, 0},
		{"the order of methods", version{"class C", "x I", "y I", "n ()V", "m ()V"}, 0, 0},
		{"native", version{"class C", "x I", "y I", "native m ()V", "n ()V"}, 0, 0},
		{"a new method", version{"class C", "x I", "y I", "m ()V", "n ()V", "o ()V"}, MethodAdded, 0},
		{"a lost method", version{"class C", "x I", "y I", "m ()V"}, MethodDeleted, 0},
		{"a method's modifiers", version{"class C", "x I", "y I", "public m ()V", "n ()V"}, MethodModifiersChanged, 0},
		{"a new field", version{"class C", "x I", "y I", "z I", "m ()V", "n ()V"}, SchemaChanged, 0},
		{"the order of fields", version{"class C", "y I", "x I", "m ()V", "n ()V"}, SchemaChanged, 0},
		{"a field's modifiers", version{"class C", "volatile x I", "y I", "m ()V", "n ()V"}, SchemaChanged, 0},
		{"fields before methods", version{"class C", "x I"}, SchemaChanged, 0},
		{"the superclass", version{"class C extends B"}, HierarchyChanged, HierarchyChanged},
		{"an interface", version{"class C implements I"}, HierarchyChanged, HierarchyChanged},
		{"the class's modifiers", version{"final class C"}, ClassModifiersChanged, ClassModifiersChanged},
	} {
		for allowed, want := range map[rules]Kind{standardRules: test.plain, privateMethodRules: test.plain, extendedRules: test.extended} {
			if err := compare(c, test.next.parse(vm), allowed); kindOf(err) != want {
				t.Errorf("%s, rules %d: got kind %d (%v), want %d", test.name, allowed, kindOf(err), err, want)
			}
		}
	}
}

func TestPrivateMethodsMayComeAndGo(t *testing.T) {
	const static, final, plain = "private static s ()V", "private final f ()V", "private p ()V"
	vm := fakevm.New(t)
	c := vm.Class("class C", static, final, plain)
	for _, test := range []struct {
		next version
		want Kind
	}{
		{version{"class C", plain}, 0},
		{version{"class C", plain, "private static t ()V", "private final g ()V"}, 0},
		{version{"class C", static, final}, MethodDeleted},
		{version{"class C", plain, "private q ()V"}, MethodAdded},
		{version{"class C", plain, "static t ()V"}, MethodAdded},
	} {
		if err := compare(c, test.next.parse(vm), privateMethodRules); kindOf(err) != test.want {
			t.Errorf("%v: got %v, want kind %d", test.next, err, test.want)
		}
	}
}

func TestOrdinalsAreFixedOnceAnEnumIsInitialized(t *testing.T) {
	const a, b = "static enum A LE;", "static enum B LE;"
	vm := fakevm.New(t)
	c := vm.Class("class E", a)
	inserted, appended := version{"class E", b, a}.parse(vm), version{"class E", a, b}.parse(vm)
	vm.Check(compare(c, inserted, extendedRules))
	vm.Check(vm.Initialize(vm.Thread, c))
	vm.Check(compare(c, appended, extendedRules))
	if err := compare(c, inserted, extendedRules); kindOf(err) != SchemaChanged {
		t.Errorf("got %v, want a refusal", err)
	}
}

// summary lists what a plan would do.
func (p *plan) summary() string {
	var steps []string
	for _, m := range p.codeChanged {
		steps = append(steps, "code:"+m.Name())
	}
	for _, m := range p.declarationChanged {
		steps = append(steps, "declaration:"+m.Name())
	}
	for _, f := range p.gainedFields {
		steps = append(steps, "+"+f.Name())
	}
	for _, f := range p.lostFields {
		steps = append(steps, "-"+f.Name())
	}
	if p.redispatches {
		steps = append(steps, "redispatch")
	}
	if p.reshapes() {
		steps = append(steps, "reshape")
	}
	return strings.Join(steps, " ")
}

func TestPlan(t *testing.T) {
	const field, m, n = "x I", "m ()V = ldc one, pop, return", "private n ()V = ldc two, pop, return"
	vm := fakevm.New(t)
	c := vm.Class("class C", field, m, n)
	for _, test := range []struct {
		name    string
		members []string
		want    string
	}{
		{"constants that are renumbered", []string{field, n, m}, ""},
		{"another constant at the same index", []string{field, "m ()V = ldc three, pop, return", n}, "code:m"},
		{"synchronized", []string{field, m, "synchronized " + n}, "code:n declaration:n reshape"},
		{"a method that becomes virtual", []string{field, m, strings.TrimPrefix(n, "private ")}, "declaration:n redispatch reshape"},
		{"a new static method", []string{field, m, n, "static s ()V"}, "declaration:s reshape"},
		{"a new virtual method", []string{field, m, n, "v ()V"}, "declaration:v redispatch reshape"},
		{"a lost virtual method", []string{field, n}, "code:m declaration:m redispatch reshape"},
		{"a field's modifiers", []string{"volatile " + field, m, n}, "reshape"},
		{"a field's type", []string{"x J", m, n}, "+x -x reshape"},
		{"a field that becomes static", []string{"static " + field, m, n}, "+x -x reshape"},
	} {
		p := newPlan(c, append(version{"class C"}, test.members...).parse(vm))
		if got := p.summary(); got != test.want {
			t.Errorf("%s: the plan is %q, want %q", test.name, got, test.want)
		}
		if kept := slices.Contains(p.methods, c.Methods.At(1)); !kept {
			t.Errorf("%s: n has lost its identity", test.name)
		}
	}
}
