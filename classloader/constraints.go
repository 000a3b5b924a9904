package classloader

import (
	"fmt"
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
	_, err := table.groupFor(c.Loader(), c)
	return err
}

// groupFor returns the group, if any, whose class c becomes when loader loads it.
func (table *constraintTable) groupFor(loader *model.Loader, c *model.Class) (*constraintGroup, error) {
	g := table.groups[constraintKey{loader, c.Name()}]
	if g == nil || loader.Find(c.Name()) != nil {
		return nil, nil
	}
	if g = g.root(); g.class != nil && g.class != c {
		return nil, model.LinkageError.With(
			"loader constraint violation: loader %s wants to load %s %s. A different %s with the same name was previously loaded by %s. (%s)",
			loader.Name, kindOf(c), c, kindOf(g.class), g.class.Loader().Name, describeDelegation(g.class))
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

// constrainField imposes the constraints of resolving f for from.
func (r *Registry) constrainField(from *model.Class, f *model.Field) error {
	holder := f.Class()
	conflict := r.constraints.impose(from.Loader(), holder.Loader(), f.Descriptor())
	if conflict == "" {
		return nil
	}
	return model.LinkageError.With(`loader constraint violation: when resolving field "%s" of type %s, the class loader %s of the current class, %s, `+
		"and the class loader %s for the field's defining %s, %s, have different Class objects for type %s (%s; %s)",
		f.Name(), conflict, from.Loader().Name, from, holder.Loader().Name, kindOf(holder), holder, conflict, describeDelegation(from), describeDelegation(holder))
}

// constrainMethod imposes the constraints of resolving m, in named, for from.
func (r *Registry) constrainMethod(from, named *model.Class, m *model.Method) error {
	conflict := r.constraints.impose(from.Loader(), m.Class().Loader(), m.Descriptor())
	if conflict == "" {
		return nil
	}
	kind := "method"
	if named.IsInterface() {
		kind = "interface method"
	}
	return model.LinkageError.With("loader constraint violation: when resolving %s '%s' the class loader %s of the current class, %s, "+
		"and the class loader %s for the method's defining class, %s, %s",
		kind, model.ExternalMethod(named.String()+"."+m.Name(), m.Descriptor()), from.Loader().Name, from, m.Class().Loader().Name, m.Class(),
		describeConflict(conflict, from, m.Class()))
}

// constrainOverride imposes the constraints of an instance of c running selected's method in place of super's. Both are named like m.
func (r *Registry) constrainOverride(c, selected, super *model.Class, m *model.Method) error {
	conflict := r.constraints.impose(selected.Loader(), super.Loader(), m.Descriptor())
	external := func(holder *model.Class) string {
		return model.ExternalMethod(holder.String()+"."+m.Name(), m.Descriptor())
	}
	switch {
	case conflict == "":
		return nil
	case c.Super().IsSubtypeOf(super):
		return model.LinkageError.With("loader constraint violation for class %s: when selecting overriding method '%s' the class loader %s "+
			"of the selected method's type %s, and the class loader %s for its super type %s %s",
			c, external(selected), selected.Loader().Name, selected, super.Loader().Name, super, describeConflict(conflict, selected, super))
	}
	return model.LinkageError.With("loader constraint violation in interface itable initialization for class %s: when selecting method '%s' "+
		"the class loader %s for super interface %s, and the class loader %s of the selected method's %s, %s %s",
		c, external(super), super.Loader().Name, super, selected.Loader().Name, kindOf(selected), selected, describeConflict(conflict, super, selected))
}

func describeConflict(name string, a, b *model.Class) string {
	return fmt.Sprintf("have different Class objects for the type %s used in the signature (%s; %s)", name, describeDelegation(a), describeDelegation(b))
}

// constrainOverrides imposes the constraints of preparation (JVMS 5.4.2).
func (r *Registry) constrainOverrides(c *model.Class) error {
	if c.IsInterface() || c.Loader().IsBoot() {
		return nil
	}
	for super := c.Super(); super != nil; super = super.Super() {
		for _, inherited := range super.VtableOverflow() {
			if err := r.constrainOverride(c, selectOverflow(c, inherited).Class(), super, inherited); err != nil {
				return err
			}
		}
	}
	for slot, method := range c.Super().Virtuals() {
		if method == 0 || method == c.Virtuals()[slot] {
			continue
		}
		inherited := c.Super().Virtual(slot)
		if err := r.constrainOverride(c, c.Virtual(slot).Class(), inherited.Class(), inherited); err != nil {
			return err
		}
	}
	for super := range c.AllInterfaces.All {
		for slot := range super.Virtuals() {
			// A method that cannot be selected fails when it is called.
			if m, err := selectForInterface(c, super.Virtual(slot)); err == nil {
				if err := r.constrainOverride(c, m.Class(), super, m); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
