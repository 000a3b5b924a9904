package jvm

import (
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) enclosingMethod(t *thread.Thread, c *model.Class) (value, error) {
	file := c.File()
	class, method := file.EnclosingMethod()
	if class == 0 {
		return null, nil
	}
	b := n.Build(t)
	parts := [3]model.Handle{b.Class(c, file, class)}
	if method != 0 {
		name, descriptor := file.NameAndType(method)
		parts[1], parts[2] = b.Name(name), b.Name(descriptor)
	}
	return b.Result(b.Array("java/lang/Object", len(parts), func(i int) model.Handle { return parts[i] }))
}

func (n *Natives) declaringClass(t *thread.Thread, c *model.Class) (value, error) {
	if outer := c.Declaring().Load(); outer != nil {
		return mirror(outer, nil)
	}
	entry, ok := classloader.InnerClassEntry(c)
	if !ok || entry.Outer == 0 {
		return null, nil
	}
	outer, err := n.Classes.ClassAt(t, c, c.File(), entry.Outer)
	if err != nil {
		return null, err
	}
	if outer.File() == nil || !slices.ContainsFunc(outer.File().InnerClasses(), func(e classfile.InnerClass) bool {
		return isMemberOf(outer, e) && outer.File().ClassName(e.Inner) == c.Name()
	}) {
		return null, model.IncompatibleClassChangeError.With("%s and %s disagree on InnerClasses attribute", outer, c)
	}
	if c.History() == nil { // an old version may have been asked
		c.Declaring().Store(outer)
	}
	return mirror(outer, nil)
}

func isMemberOf(outer *model.Class, entry classfile.InnerClass) bool {
	return entry.Inner != 0 && entry.Outer != 0 && outer.File().ClassName(entry.Outer) == outer.Name()
}

func (n *Natives) simpleName(t *thread.Thread, c *model.Class) (value, error) {
	if entry, ok := classloader.InnerClassEntry(c); ok && entry.Name != 0 {
		return n.name(t, c.File().Utf8(entry.Name))
	}
	return null, nil
}

func (n *Natives) memberClasses(t *thread.Thread, c *model.Class, _ args) (value, error) {
	var members []uint16
	if c.File() != nil {
		for _, entry := range c.File().InnerClasses() {
			if isMemberOf(c, entry) {
				members = append(members, entry.Inner)
			}
		}
	}
	b := n.Build(t)
	return b.Result(b.Classes(c, c.File(), members))
}

// loadable returns the classes that entries of c's pool name, except any that fail to load.
func (n *Natives) loadable(t *thread.Thread, c *model.Class, indexes []uint16) (classes []*model.Class, err error) {
	file := c.File()
	for _, index := range indexes {
		switch named, err := n.Classes.ClassAt(t, c, file, index); {
		case err == nil && named.File() != nil:
			classes = append(classes, named)
		case err != nil && n.Classes.Throws(t, err, "java/lang/VirtualMachineError"):
			return nil, err
		}
		t.Catch()
	}
	return classes, nil
}

func (n *Natives) permittedSubclasses(t *thread.Thread, c *model.Class) (value, error) {
	indexes := c.File().PermittedSubclasses()
	if indexes == nil {
		return null, nil
	}
	classes, err := n.loadable(t, c, indexes)
	if err != nil {
		return null, err
	}
	return reference(n.Classes.MirrorArray(t, classes))
}

func (n *Natives) nestMembers(t *thread.Thread, c *model.Class, _ args) (value, error) {
	host, err := n.Classes.NestHost(t, c)
	if err != nil {
		return null, err
	}
	listed, err := n.loadable(t, host, host.File().NestMembers())
	if err != nil {
		return null, err
	}
	members := []*model.Class{host}
	for _, member := range listed {
		if claimed, err := n.Classes.NestHost(t, member); err != nil {
			return null, err
		} else if claimed == host {
			members = append(members, member)
		}
	}
	return reference(n.Classes.MirrorArray(t, members))
}
