package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// The functions of this file are for package redefine, when it changes which members
// a class has. The world is stopped. Their errors are a lack of metadata, unless they say otherwise.

// CheckOverriding returns the LinkageError that loading and linking c would meet, if
// the versions were in force. It looks only at methods that are named like m.
func (r *Registry) CheckOverriding(c *model.Class, m *model.Method, versions Versions) error {
	var nearest *model.Class // whose method an instance of c runs
	for _, holder := range slices.Concat(superclassesOf(c), c.AllInterfaces.Slice()) {
		flags, declares := virtualIn(versions.Of(holder), m)
		switch {
		case !declares:
		case nearest == nil:
			nearest = holder
		case flags&visibleOutside == 0 && holder.Package() != nearest.Package():
		case flags&classfile.AccFinal != 0:
			return model.IncompatibleClassChangeError.With("class %s overrides final method %s.%s%s", nearest, holder, m.Name(), m.Descriptor())
		default:
			if err := r.constrainOverride(c, nearest, holder, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// superclassesOf returns c, and then its superclasses.
func superclassesOf(c *model.Class) (classes []*model.Class) {
	for ; c != nil; c = c.Super() {
		classes = append(classes, c)
	}
	return classes
}

func virtualIn(file *classfile.File, like *model.Method) (flags uint16, found bool) {
	name, descriptor := like.Name(), like.Descriptor()
	for i := 0; file != nil && i < len(file.Methods); i++ {
		if member := &file.Methods[i]; file.Utf8(member.Name) == name && file.Utf8(member.Descriptor) == descriptor {
			return member.Flags, member.Flags&(classfile.AccStatic|classfile.AccPrivate) == 0 && !like.IsInitializer()
		}
	}
	return 0, false
}

// Redispatch decides anew how c's methods are dispatched, and rewrites its tables.
// It must have been done for c's supertypes.
//
// The virtual table lies in the class's metadata, which every instance names, so it
// cannot grow. A method that finds no room in it is dispatched as an interface's is,
// through the secondaries, which can move.
func (r *Registry) Redispatch(c *model.Class) (err error) {
	for m := range c.MethodSlots {
		m.Metadata.Dispatch, m.Metadata.TableAt = layout.Direct, 0
	}
	switch {
	case c.IsInterface():
		err = numberInterfaceMethods(c)
	case !c.IsArray():
		c.Finalizes = r.Options.Finalization && finalizes(c)
		err = r.makeVirtualTable(c, len(c.Virtuals()))
	}
	if err != nil {
		return err
	}
	secondaries := secondariesOf(c)
	at, err := c.MoveTables(secondariesSize(c, secondaries))
	if err == nil {
		writeSecondaries(c, secondaries, at)
	}
	return err
}

// selectOverflow is selection (JVMS 5.4.6) for a method of a class that is in its VtableOverflow.
func selectOverflow(receiver *model.Class, resolved *model.Method) *model.Method {
	overridden := []*model.Method{resolved}
	for _, c := range slices.Backward(superclassesOf(receiver)[:receiver.Depth-resolved.Class().Depth]) {
		m := c.DeclaredMethod(resolved.Name(), resolved.Descriptor())
		if isVirtual(m) && slices.ContainsFunc(overridden, func(above *model.Method) bool { return canOverride(c, above) }) {
			overridden = append(overridden, m)
		}
	}
	return overridden[len(overridden)-1]
}
