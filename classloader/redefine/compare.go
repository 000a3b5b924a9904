package redefine

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
)

// rules say how much a new version of a class may differ.
type rules uint8

const (
	standardRules      rules = iota
	privateMethodRules       // -XX:+AllowRedefinitionToAddDeleteMethods
	extendedRules            // -XX:+EnableExtendedHCR
)

func rulesOf(o *options.Options) rules {
	switch {
	case o.ExtendedHCR:
		return extendedRules
	case o.AddDeleteMethods:
		return privateMethodRules
	}
	return standardRules
}

// compare refuses a file that differs from c's in more than it may. The checks are in HotSpot's order.
func compare(c *model.Class, file *classfile.File, allowed rules) error {
	checks := []func(*model.Class, *classfile.File) error{sameIdentity, sameAttributes, sameFields, sameMethods}
	switch {
	case allowed == standardRules || c.Super() == nil: // arrays share Object's table
	case allowed == privateMethodRules:
		checks[len(checks)-1] = sameInheritableMethods
	case MayLoseMembers(c):
		checks = append(checks[:1], keepsOrdinals)
	default:
		checks = append(checks[:1], keepsMembers)
	}
	for _, check := range checks {
		if err := check(c, file); err != nil {
			return err
		}
	}
	return nil
}

// MayLoseMembers reports whether -XX:+EnableExtendedHCR allows every change of c's members.
// The VM relies on the members of the boot loader's modules, so such a class can only gain methods and static
// fields, and lose those again.
func MayLoseMembers(c *model.Class) bool { return !c.Loader().IsBoot() || !c.Module().IsNamed() }

func keepsMembers(c *model.Class, file *classfile.File) error {
	const reason = "a class of the JDK's boot loader can only gain methods and static fields"
	p := newPlan(c, file)
	defer p.discard()
	for f := range c.Fields.All {
		if i := slices.Index(p.fields, f); !f.Added() && (i < 0 || file.Fields[i].Flags != f.Flags) {
			return refuse(SchemaChanged, c, reason)
		}
	}
	if slices.ContainsFunc(p.gainedFields, func(f *model.Field) bool { return !f.IsStatic() }) {
		return refuse(SchemaChanged, c, reason)
	}
	for m := range c.Methods.All {
		switch i := slices.Index(p.methods, m); {
		case m.Added():
		case i < 0:
			return refuse(MethodDeleted, c, reason)
		case modifiersDiffer(m, &file.Methods[i]):
			return refuse(MethodModifiersChanged, c, reason)
		}
	}
	return nil
}

// modifiersDiffer leaves out native, since an agent may wrap a native method.
func modifiersDiffer(m *model.Method, member *classfile.Member) bool {
	return (m.Member().Flags^member.Flags)&^classfile.AccNative != 0
}

func classNames(file *classfile.File, indexes []uint16) []string {
	names := make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = model.Dotted(file.ClassName(index))
	}
	return names
}

// sameIdentity checks what no replacement may change.
func sameIdentity(c *model.Class, file *classfile.File) error {
	const classModifiers = 0x7631
	old := c.File()
	if old.SuperName() != file.SuperName() {
		return refuse(HierarchyChanged, c, "the superclass changed from %s to %s", model.Dotted(old.SuperName()), model.Dotted(file.SuperName()))
	}
	if before, after := classNames(old, old.Interfaces), classNames(file, file.Interfaces); !slices.Equal(before, after) {
		return refuse(HierarchyChanged, c, "the interfaces changed from [%s] to [%s]", strings.Join(before, ", "), strings.Join(after, ", "))
	}
	if (old.Flags^file.Flags)&classModifiers != 0 {
		return refuse(ClassModifiersChanged, c, "the modifiers of the class changed")
	}
	if old.ClassName(old.NestHost()) != file.ClassName(file.NestHost()) {
		return refuse(ClassAttributeChanged, c, "the nest host changed")
	}
	return nil
}

func sameAttributes(c *model.Class, file *classfile.File) error {
	sameSet := func(list func(*classfile.File) []uint16) bool {
		before, after := classNames(c.File(), list(c.File())), classNames(file, list(file))
		slices.Sort(before)
		slices.Sort(after)
		return slices.Equal(before, after)
	}
	before, was := c.File().RecordComponents()
	after, is := file.RecordComponents()
	switch {
	case !sameSet((*classfile.File).NestMembers):
		return refuse(ClassAttributeChanged, c, "the members of the nest changed")
	case was != is || !slices.EqualFunc(before, after, func(a, b classfile.Member) bool {
		return nameOf(c.File(), &a) == nameOf(file, &b) && c.File().MemberSignature(&a) == file.MemberSignature(&b)
	}):
		return refuse(ClassAttributeChanged, c, "the record components changed")
	case !sameSet((*classfile.File).PermittedSubclasses):
		return refuse(ClassAttributeChanged, c, "the permitted subclasses changed")
	}
	return nil
}

// memberName identifies a member within its class.
type memberName struct{ name, descriptor string }

func nameOf(file *classfile.File, member *classfile.Member) memberName {
	return memberName{file.Utf8(member.Name), file.Utf8(member.Descriptor)}
}

func sameFields(c *model.Class, file *classfile.File) error {
	for i, f := range c.Fields.Indexed {
		if i == len(file.Fields) || nameOf(file, &file.Fields[i]) != (memberName{f.Name(), f.Descriptor()}) || file.Fields[i].Flags != f.Flags {
			return refuse(SchemaChanged, c, "the field %s was removed, moved or changed", f.Name())
		}
	}
	if len(file.Fields) > c.Fields.Len() {
		return refuse(SchemaChanged, c, "the field %s was added", file.Utf8(file.Fields[c.Fields.Len()].Name))
	}
	return nil
}

func sameMethods(c *model.Class, file *classfile.File) error {
	return sameMethodsExcept(c, file, func(uint16) bool { return false })
}

// sameInheritableMethods lets methods come and go that are private, and also static or final.
func sameInheritableMethods(c *model.Class, file *classfile.File) error {
	err := sameMethodsExcept(c, file, func(flags uint16) bool {
		return flags&classfile.AccPrivate != 0 && flags&(classfile.AccStatic|classfile.AccFinal) != 0
	})
	if err == nil && !MayLoseMembers(c) {
		return keepsMembers(c, file)
	}
	return err
}

func sameMethodsExcept(c *model.Class, file *classfile.File, exempt func(flags uint16) bool) error {
	kept := make([]bool, c.Methods.Len())
	for i := range file.Methods {
		member := &file.Methods[i]
		name := nameOf(file, member)
		m := c.DeclaredMethod(name.name, name.descriptor)
		switch {
		case m == nil && exempt(member.Flags):
			continue
		case m == nil:
			return refuse(MethodAdded, c, "the method %s was added", model.ExternalMethod(name.name, name.descriptor))
		case modifiersDiffer(m, member):
			return refuse(MethodModifiersChanged, c, "the modifiers of %s changed", m.External())
		}
		kept[m.Index] = true
	}
	for i, m := range c.Methods.Indexed {
		if !kept[i] && !exempt(m.Member().Flags) {
			return refuse(MethodDeleted, c, "the method %s was removed", m.External())
		}
	}
	return nil
}
