package observer

// What counts as one callback. A method alone does not say what code runs: many lambdas are called through one
// interface method, subclasses share an inherited one, and a wrapper passes the call on. Two such callbacks in one record
// would let the faster hide the slower from a gate. So a callback is a method, with the classes of the objects that it is
// called on. Objects of one class are one callback, since programs make a new stub or listener for each use.

import (
	"iter"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
)

// callee is a method, as it is called on some object.
type callee struct {
	method *model.Method
	// classes has the receiver's class, and then that of each object that the one before it wraps. The rest are nil.
	classes [4]*model.Class
}

// calleeOf takes a null receiver for a static method. If virtual, it selects the method by the receiver's class.
func calleeOf(space *model.Space, m *model.Method, receiver model.Ref, virtual bool) callee {
	c := callee{method: m}
	if receiver == model.Null || m.IsStatic() {
		return c
	}
	if virtual {
		if selected, err := classloader.Select(space.ClassOf(receiver), m); err == nil {
			c.method = selected
		}
	}
	for i := 0; i < len(c.classes) && receiver != model.Null && !c.method.Class().Loader().Privileged; i++ {
		c.classes[i] = space.ClassOf(receiver)
		receiver = wrappedBy(space, receiver, m)
	}
	return c
}

// wrappedBy returns the first object in a wrapper's fields that has an interface with m in common with it,
// or a proxy's handler, or else null.
func wrappedBy(space *model.Space, wrapper model.Ref, m *model.Method) model.Ref {
	class := space.ClassOf(wrapper)
	if proxy := class.Super(); proxy != nil && proxy.Name() == "java/lang/reflect/Proxy" {
		return proxy.Field("h").Get(wrapper).Ref()
	}
	for shared := range class.AllInterfaces.All {
		if shared.DeclaredMethod(m.Name(), m.Descriptor()) == nil {
			continue
		}
		for held := range referencesIn(wrapper, class, nil) {
			if held != wrapper && shared.IsInstance(held) {
				return held
			}
		}
	}
	return model.Null
}

// referencesIn yields the objects in the fields that class and its superclasses below base declare.
func referencesIn(object model.Ref, class, base *model.Class) iter.Seq[model.Ref] {
	return func(yield func(model.Ref) bool) {
		for c := class; c != base; c = c.Super() {
			for f := range c.Fields.All {
				if f.IsStatic() || f.Kind() != layout.Ref {
					continue
				}
				if held := f.Get(object).Ref(); held != model.Null && !yield(held) {
					return
				}
			}
		}
	}
}

// target is what an upcall stub's method handle is made of, beneath the adapters that the linker and the user have put around it.
type target struct {
	// callees has the program's own methods. An adapter's first field is what it adapts, so the first is the main one.
	callees []callee
	bound   []*model.Class // of the program's objects that are bound to them
	ofJDK   *model.Method  // the first method of the JDK's that a user could have named
}

func targetOf(vm *vm.VM, handle model.Ref) (t target) {
	const mostHandles = 256
	base := vm.Classes.Boot.Find("java/lang/invoke/MethodHandle")
	direct := vm.Classes.Boot.Find("java/lang/invoke/DirectMethodHandle")
	visited := 0
	// bound has the values that the adapters around a handle pass in, from the innermost outward.
	var visit func(handle model.Ref, bound []model.Ref)
	visit = func(handle model.Ref, bound []model.Ref) {
		visited++
		if visited > mostHandles {
			return
		}
		if direct.IsInstance(handle) {
			t.add(vm.Space, methodOf(vm.Space, direct.Field("member").Get(handle).Ref()), bound)
			return
		}
		var parts, values []model.Ref
		for held := range referencesIn(handle, vm.Space.ClassOf(handle), base) { // base's own fields are only caches
			if base.IsInstance(held) {
				parts = append(parts, held)
			} else {
				values = append(values, held)
			}
		}
		for _, part := range parts {
			visit(part, slices.Concat(values, bound))
		}
	}
	visit(handle, nil)
	return t
}

// methodOf returns nil if a MemberName names a field.
func methodOf(space *model.Space, member model.Ref) *model.Method {
	if target := layout.Offset(member.Int(layout.MemberTarget)); target >= layout.Metadata {
		return space.MethodAt(target)
	}
	return nil
}

func (t *target) add(space *model.Space, m *model.Method, bound []model.Ref) {
	if m == nil {
		return
	}
	receiver := model.Null
	if i := slices.IndexFunc(bound, m.Class().IsInstance); i >= 0 && !m.IsConstructor() {
		receiver = bound[i]
	}
	c := calleeOf(space, m, receiver, true)
	if c.method.Class().Loader().Privileged {
		if t.ofJDK == nil && !isLinkerSupport(c.method.Class()) {
			t.ofJDK = c.method
		}
	} else {
		t.callees = append(t.callees, c)
	}
	for _, value := range bound {
		if class := space.ClassOf(value); !class.Loader().Privileged && !slices.Contains(t.bound, class) {
			t.bound = append(t.bound, class)
		}
	}
}

func (t *target) equal(other *target) bool {
	return t.ofJDK == other.ofJDK && slices.Equal(t.callees, other.callees) && slices.Equal(t.bound, other.bound)
}
