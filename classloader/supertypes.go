package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (r *Registry) loadSupertypes(t *thread.Thread, c *model.ClassOrigin, hidden bool) error {
	for _, index := range c.File.Interfaces {
		super, err := r.loadSupertype(t, c, c.File.ClassName(index))
		if err != nil {
			return err
		}
		if !super.IsInterface() {
			return model.IncompatibleClassChangeError.With("class %s can not implement %s, because it is not an interface (%s)",
				model.ExternalName(c.Name, hidden), super, describeModule(super))
		}
		c.Interfaces = append(c.Interfaces, super)
		markExtended(super)
	}
	if name := c.File.SuperName(); name != "" {
		super, err := r.loadSupertype(t, c, name)
		switch {
		case err != nil:
			return err
		case super.IsInterface():
			return model.IncompatibleClassChangeError.With("class %s has interface %s as super class", model.ExternalName(c.Name, hidden), super)
		case super.Is(classfile.AccFinal):
			return model.IncompatibleClassChangeError.With("class %s cannot inherit from final class %s", model.ExternalName(c.Name, hidden), super)
		}
		c.Super = super
		markExtended(super)
	}
	collectInterfaces(c)
	return nil
}

// markExtended writes only if it must, since that may copy a page of a snapshot.
func markExtended(c *model.Class) {
	if !c.Extended.Load() {
		c.Extended.Store(true)
	}
}

func (r *Registry) checkSupertypes(c *model.Class) error {
	if r.skipsChecks(c) {
		return nil
	}
	for _, super := range append(c.Interfaces.Slice(), c.Super()) {
		if err := checkSupertype(c, super); err != nil {
			return err
		}
	}
	return checkFinalMethods(c)
}

// collectInterfaces lists a class's own interfaces first, as calls are likeliest to name them.
func collectInterfaces(c *model.ClassOrigin) {
	if len(c.Interfaces) == 0 {
		return
	}
	seen := map[*model.Class]bool{}
	add := func(i *model.Class) bool {
		if !seen[i] {
			seen[i], c.AllInterfaces = true, append(c.AllInterfaces, i)
		}
		return true
	}
	slices.Values(c.Interfaces)(add)
	for _, i := range c.Interfaces {
		i.AllInterfaces.All(add)
	}
	c.Super.AllInterfaces.All(add)
}

func checkSupertype(c, super *model.Class) error {
	if super == nil {
		return nil
	}
	relation, verb := "superclass", "inherit from sealed class"
	if super.IsInterface() {
		relation, verb = "superinterface", "implement sealed interface"
	}
	if reason := sealingDenial(c, super); reason != "" {
		return model.IncompatibleClassChangeError.With("class %s cannot %s %s: %s", c, verb, super, reason)
	}
	if reason := moduleDenial(c, super); reason != "" {
		return model.IllegalAccessError.With("%s access check failed: %s", relation, reason)
	}
	if !CanAccess(c, super) {
		if !super.IsInterface() && super.Is(classfile.AccAbstract) {
			relation = "abstract " + relation
		}
		return model.IllegalAccessError.With("class %s cannot access its %s %s (%s)", c, relation, super, DescribeModules(c, super))
	}
	return nil
}

// sealingDenial says why super does not permit c as a direct subtype, if it does not.
func sealingDenial(c, super *model.Class) string {
	permitted := super.File().PermittedSubclasses()
	switch {
	case permitted == nil:
		return ""
	case c.Module() != super.Module():
		return DescribeModules(c, super)
	case !c.Is(classfile.AccPublic) && c.Package() != super.Package():
		return "it is not public, and is in another package"
	case !slices.ContainsFunc(permitted, func(index uint16) bool { return super.File().ClassName(index) == c.Name() }):
		return "it is not a permitted subclass"
	}
	return ""
}
