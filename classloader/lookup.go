package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// FindField is field lookup (JVMS 5.4.3.2). It returns nil if there is none.
func FindField(c *model.Class, name, descriptor string) *model.Field {
	for ; c != nil; c = c.Super() {
		if f := c.DeclaredField(name, descriptor); f != nil {
			return f
		}
		for direct := range c.Interfaces.All {
			if f := direct.DeclaredField(name, descriptor); f != nil {
				return f
			}
			for super := range direct.AllInterfaces.All {
				if f := super.DeclaredField(name, descriptor); f != nil {
					return f
				}
			}
		}
	}
	return nil
}

// FindMethod is method lookup in a class or an interface (JVMS 5.4.3.3 and 5.4.3.4).
// It returns nil if there is none.
func FindMethod(c *model.Class, name, descriptor string) *model.Method {
	if name == "" || name[0] == '<' {
		return c.DeclaredMethod(name, descriptor)
	}
	m := c.InheritedMethod(name, descriptor)
	if m != nil && (m.Class() == c || !c.IsInterface() || m.Is(classfile.AccPublic) && !m.IsStatic()) {
		return m
	}
	candidates := maximallySpecific(c, name, descriptor)
	if defaults := concrete(candidates); len(defaults) == 1 {
		return defaults[0]
	}
	if len(candidates) > 0 {
		return candidates[0]
	}
	return nil
}

func maximallySpecific(c *model.Class, name, descriptor string) []*model.Method {
	var all []*model.Method
	for super := range c.AllInterfaces.All {
		if m := super.DeclaredMethod(name, descriptor); isVirtual(m) {
			all = append(all, m)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(m *model.Method) bool {
		return slices.ContainsFunc(all, func(other *model.Method) bool { return other != m && other.Class().IsSubtypeOf(m.Class()) })
	})
}

func concrete(methods []*model.Method) []*model.Method {
	return slices.DeleteFunc(slices.Clone(methods), (*model.Method).IsAbstract)
}

// Select returns the method that a call of resolved runs on an instance of
// receiver (JVMS 5.4.6). It fills in interface tables as it goes.
func Select(receiver *model.Class, resolved *model.Method) (*model.Method, error) {
	m := resolved
	switch metadata := &resolved.Metadata; metadata.Dispatch {
	case layout.Direct:
	case layout.Virtual:
		m = receiver.Virtual(int(metadata.TableAt-layout.ClassVirtualTable) / tableEntrySize)
	case layout.Interface:
		base := model.BaseOf(mem.Of(metadata))
		entry := model.FindSecondary(base, &receiver.Metadata, metadata.Holder)
		if entry == nil {
			return nil, NotImplemented(receiver, resolved.Class())
		}
		selected := (base + mem.Addr(entry.Table)).Plus(metadata.TableAt).Atomic32()
		hasTable := receiver.IsArray() || !receiver.Is(classfile.AccAbstract|classfile.AccInterface)
		if hasTable && selected.Load() != 0 {
			return mem.At[model.Method](base + mem.Addr(selected.Load())), nil
		}
		var err error
		if !resolved.Class().IsInterface() {
			m = selectOverflow(receiver, resolved)
		} else if m, err = selectForInterface(receiver, resolved); err != nil {
			return nil, err
		}
		if hasTable && !m.IsAbstract() {
			selected.Store(uint32(m.Offset()))
		}
	}
	if m.IsAbstract() {
		return nil, notDefined(receiver, resolved, m)
	}
	return m, nil
}

func notDefined(receiver *model.Class, resolved, selected *model.Method) error {
	if selected.Class().IsInterface() && hasDefaults(receiver) {
		return model.AbstractMethodError.With("Method %s.%s%s is abstract", receiver.Name(), selected.Name(), selected.Descriptor())
	}
	var modifier, selection string
	if resolved.IsAbstract() {
		modifier = "abstract "
	}
	if selected != resolved {
		selection = " Selected method is 'abstract " + selected.External() + "'."
	}
	return model.AbstractMethodError.With("Receiver class %s does not define or inherit an implementation of the resolved method '%s%s' of %s %s.%s",
		receiver, modifier, model.ExternalMethod(resolved.Name(), resolved.Descriptor()), kindOf(resolved.Class()), resolved.Class(), selection)
}

// hasDefaults reports whether any interface of c has an instance method with code. HotSpot
// gives such a class a method for each one that it lacks, which throws with other words.
func hasDefaults(c *model.Class) bool {
	return c.AllInterfaces.ContainsFunc(func(i *model.Class) bool {
		return i.Methods.ContainsFunc(func(m *model.Method) bool { return !m.IsAbstract() && !m.IsStatic() })
	})
}

// NotImplemented is the error for an interface call on an object of the wrong class.
func NotImplemented(receiver, wanted *model.Class) error {
	return model.IncompatibleClassChangeError.With("Class %s does not implement the requested interface %s", receiver, wanted)
}

func selectForInterface(receiver *model.Class, resolved *model.Method) (*model.Method, error) {
	for c := receiver; c != nil; c = c.Super() {
		if m := c.DeclaredLike(resolved); isVirtual(m) {
			if !m.Is(classfile.AccPublic) {
				return nil, model.IllegalAccessError.With("'%s' is not public, and cannot implement a method of %s", m.External(), resolved.Class())
			}
			return m, nil
		}
	}
	return selectDefault(receiver, resolved)
}

// selectDefault returns an abstract method if no default applies.
func selectDefault(c *model.Class, resolved *model.Method) (*model.Method, error) {
	candidates := maximallySpecific(c, resolved.Name(), resolved.Descriptor())
	switch defaults := concrete(candidates); len(defaults) {
	case 0:
		return candidates[0], nil
	case 1:
		return defaults[0], nil
	default:
		return nil, model.IncompatibleClassChangeError.With("Conflicting default methods: %s.%s %s.%s",
			defaults[0].Class().Name(), resolved.Name(), defaults[1].Class().Name(), resolved.Name())
	}
}

// SelectSpecial returns the method that an invokespecial in caller runs, given the
// class that it names and the method that it resolved to.
func SelectSpecial(caller, named *model.Class, m *model.Method) (*model.Method, error) {
	if !m.IsConstructor() && !named.IsInterface() && caller != named && caller.IsSubtypeOf(named) {
		named = caller.Super()
		for c := named; c != nil && c != m.Class(); c = c.Super() {
			if nearer := c.DeclaredLike(m); nearer != nil && !nearer.IsStatic() {
				return nearer, nil
			}
		}
	}
	if m.Class().IsInterface() && m.Class() != named {
		return selectDefault(named, m)
	}
	return m, nil
}
