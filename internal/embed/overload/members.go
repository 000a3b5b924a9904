package overload

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
)

// Supertypes returns c, its superclasses, and then its interfaces.
func Supertypes(c *model.Class) (all []*model.Class) {
	for super := c; super != nil; super = super.Super() {
		all = append(all, super)
	}
	return append(all, c.AllInterfaces.Slice()...)
}

// CanName reports whether the host may use a class by its name. Besides what caller
// could, that is any class of an unnamed module, as for reflection with setAccessible.
func CanName(caller, c *model.Class) bool {
	return classloader.CanAccess(caller, c) || !c.Module().IsNamed()
}

// Statics returns the public static methods of that name which c has or inherits, or
// its public constructors.
func Statics(c *model.Class, name string) (found []*model.Method) {
	for holder := c; holder != nil && (holder == c || name != "<init>" && !c.IsInterface()); holder = holder.Super() {
		found = collect(found, holder, name, name != "<init>")
	}
	return found
}

// Virtuals returns the public instance methods of that name which caller can reach on
// an instance of c: those of c if it is accessible, and else those of its supertypes
// that are. If that leaves none, a class that CanName accepts offers its own methods.
func Virtuals(caller, c *model.Class, name string) (found []*model.Method) {
	if strings.HasPrefix(name, "<") {
		return nil
	}
	membersOf := func(through *model.Class) {
		for _, holder := range Supertypes(through) {
			found = collect(found, holder, name, false)
		}
	}
	for _, through := range Supertypes(c) {
		if classloader.CanAccess(caller, through) {
			membersOf(through)
		}
	}
	if len(found) == 0 && CanName(caller, c) {
		membersOf(c)
	}
	return withoutBridged(found)
}

// collect adds the methods that holder declares, unless they are overridden or hidden.
func collect(found []*model.Method, holder *model.Class, name string, static bool) []*model.Method {
	for m := range holder.Methods.All {
		if m.Name() != name || m.IsStatic() != static || !m.Is(classfile.AccPublic) {
			continue
		}
		switch same := slices.IndexFunc(found, func(other *model.Method) bool { return ParameterList(other) == ParameterList(m) }); {
		case same < 0:
			found = append(found, m)
		case found[same].Class() == holder && found[same].Is(classfile.AccBridge):
			found[same] = m
		}
	}
	return found
}

// withoutBridged drops each bridge that stands for a generic method, which source code
// cannot see. Such a bridge has a sibling of its arity. One that merely makes an
// inherited method public has the descriptor of that method, and stays.
func withoutBridged(methods []*model.Method) []*model.Method {
	return slices.DeleteFunc(slices.Clone(methods), func(m *model.Method) bool {
		if !m.Is(classfile.AccBridge) {
			return false
		}
		if inherited := m.Class().Super().InheritedMethod(m.Name(), m.Descriptor()); inherited != nil && !inherited.Class().Is(classfile.AccPublic) {
			return false
		}
		return slices.ContainsFunc(methods, func(other *model.Method) bool {
			return other.Class() == m.Class() && !other.Is(classfile.AccBridge) &&
				classfile.ParameterSlots(other.Descriptor()) == classfile.ParameterSlots(m.Descriptor())
		})
	})
}

// ParameterList returns a method's descriptor without its result.
func ParameterList(m *model.Method) string {
	return m.Descriptor()[:len(m.Descriptor())-len(classfile.Result(m.Descriptor()))]
}
