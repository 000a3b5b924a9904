package classloader

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
)

// constraintTable holds the loading constraints of JVMS 5.3.4.
type constraintTable struct {
	mu     invariant.Mutex[invariant.Classes]
	groups map[constraintKey]*constraintGroup
}

type constraintKey struct {
	loader *model.Loader
	name   string
}

// constraintGroup is a set of loaders that must agree on a name, as a union-find node.
type constraintGroup struct {
	parent *constraintGroup
	class  *model.Class // nil until one of them has loaded it
}

func (g *constraintGroup) root() *constraintGroup {
	for g.parent != nil {
		if g.parent.parent != nil {
			g.parent = g.parent.parent
		}
		g = g.parent
	}
	return g
}

// recordLoad makes loader an initiating loader of c, and returns the class it now has by that name.
func (table *constraintTable) recordLoad(loader *model.Loader, c *model.Class) (*model.Class, error) {
	table.mu.Lock()
	defer table.mu.Unlock()
	g, err := table.groupFor(loader, c)
	if err != nil {
		return nil, err
	}
	if g != nil {
		g.class = c
	}
	return loader.Record(c), nil
}

// admit returns the error that recordLoad would now give for a class that is being defined.
func (table *constraintTable) admit(c *model.Class) error {
	table.mu.Lock()
	defer table.mu.Unlock()
	_, err := table.groupFor(c.Loader, c)
	return err
}

// groupFor returns the group, if any, whose class c becomes when loader loads it.
func (table *constraintTable) groupFor(loader *model.Loader, c *model.Class) (*constraintGroup, error) {
	g := table.groups[constraintKey{loader, c.Name}]
	if g == nil || loader.Find(c.Name) != nil {
		return nil, nil
	}
	if g = g.root(); g.class != nil && g.class != c {
		return nil, model.LinkageError.With(
			"loader constraint violation: loader %s wants to load %s %s. A different %s with the same name was previously loaded by %s. (%s)",
			loader.Name, kindOf(c), c, kindOf(g.class), g.class.Loader.Name, DescribeModule(g.class))
	}
	return g, nil
}

// impose makes two loaders agree on every class in a descriptor. It returns the
// name of one on which they already differ.
func (table *constraintTable) impose(a, b *model.Loader, descriptor string) (conflict string) {
	for a != b {
		_, rest, found := strings.Cut(descriptor, "L")
		if !found {
			break
		}
		var name string
		name, descriptor, _ = strings.Cut(rest, ";")
		if !table.unite(a, b, name) {
			return model.Dotted(name)
		}
	}
	return ""
}

func (table *constraintTable) unite(a, b *model.Loader, name string) bool {
	if strings.HasPrefix(name, "java/") {
		return true // only the JDK's loaders define these, and they never share a package
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	x, y := table.group(a, name), table.group(b, name)
	switch {
	case x == y:
	case x.class != nil && y.class != nil && x.class != y.class:
		return false
	case x.class == nil:
		x.parent = y
	default:
		y.parent = x
	}
	return true
}

func (table *constraintTable) group(loader *model.Loader, name string) *constraintGroup {
	key := constraintKey{loader, name}
	if table.groups == nil {
		table.groups = map[constraintKey]*constraintGroup{}
	}
	if table.groups[key] == nil {
		table.groups[key] = &constraintGroup{class: loader.Find(name)}
	}
	return table.groups[key].root()
}

// constrain is impose for a member of holder that from uses, or overrides.
func (r *Registry) constrain(from, holder *model.Class, action, member, descriptor string) error {
	conflict := r.constraints.impose(from.Loader, holder.Loader, descriptor)
	if conflict == "" {
		return nil
	}
	return model.LinkageError.With(
		"loader constraint violation: when %s %s.%s, the class loader %s of %s and the class loader %s of %s have different Class objects for the type %s (%s)",
		action, holder, member, from.Loader.Name, from, holder.Loader.Name, holder, conflict, DescribeModules(from, holder))
}

// constrainOverrides imposes the constraints of preparation (JVMS 5.4.2).
func (r *Registry) constrainOverrides(c *model.Class) error {
	if c.IsInterface() || c.Loader.IsBoot() {
		return nil
	}
	for super := c.Super; super != nil; super = super.Super {
		for _, inherited := range super.VtableOverflow {
			if err := r.constrain(selectOverflow(c, inherited).Class, super, "overriding", inherited.Name, inherited.Descriptor); err != nil {
				return err
			}
		}
	}
	for slot, inherited := range c.Super.Virtuals {
		if inherited == nil {
			continue
		}
		if err := r.constrain(c.Virtuals[slot].Class, inherited.Class, "overriding", inherited.Name, inherited.Descriptor); err != nil {
			return err
		}
	}
	for _, super := range c.AllInterfaces {
		for _, declared := range super.Virtuals {
			// A method that cannot be selected fails when it is called.
			if m, err := selectForInterface(c, declared); err == nil {
				if err := r.constrain(m.Class, super, "implementing", m.Name, m.Descriptor); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
