package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

func (r *Registry) loadSupertypes(t *thread.Thread, c *model.Class) error {
	for _, index := range c.File.Interfaces {
		super, err := r.loadSupertype(t, c, c.File.ClassName(index))
		if err != nil {
			return err
		}
		if !super.IsInterface() {
			return model.IncompatibleClassChangeError.With("class %s can not implement %s, because it is not an interface (%s)", c, super, describeModule(super))
		}
		c.Interfaces = append(c.Interfaces, super)
		super.Extended.Store(true)
	}
	if name := c.File.SuperName(); name != "" {
		super, err := r.loadSupertype(t, c, name)
		switch {
		case err != nil:
			return err
		case super.IsInterface():
			return model.IncompatibleClassChangeError.With("class %s has interface %s as super class", c, super)
		case super.Is(classfile.AccFinal):
			return model.IncompatibleClassChangeError.With("class %s cannot inherit from final class %s", c, super)
		}
		c.Super, c.Depth = super, super.Depth+1
		super.Extended.Store(true)
	}
	collectInterfaces(c)
	return nil
}

func (r *Registry) checkSupertypes(c *model.Class) error {
	if r.skipsChecks(c) {
		return nil
	}
	for _, super := range append(slices.Clip(c.Interfaces), c.Super) {
		if err := checkSupertype(c, super); err != nil {
			return err
		}
	}
	return checkFinalMethods(c)
}

// collectInterfaces lists a class's own interfaces first, as calls are likeliest to name them.
func collectInterfaces(c *model.Class) {
	if len(c.Interfaces) == 0 {
		if c.Super != nil {
			c.AllInterfaces = c.Super.AllInterfaces
		}
		return
	}
	seen := map[*model.Class]bool{}
	add := func(interfaces []*model.Class) {
		for _, i := range interfaces {
			if !seen[i] {
				seen[i], c.AllInterfaces = true, append(c.AllInterfaces, i)
			}
		}
	}
	add(c.Interfaces)
	for _, i := range c.Interfaces {
		add(i.AllInterfaces)
	}
	add(c.Super.AllInterfaces)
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
	permitted := super.File.PermittedSubclasses()
	switch {
	case permitted == nil:
		return ""
	case c.Module() != super.Module():
		return DescribeModules(c, super)
	case !c.Is(classfile.AccPublic) && c.Package != super.Package:
		return "it is not public, and is in another package"
	case !slices.ContainsFunc(permitted, func(index uint16) bool { return super.File.ClassName(index) == c.Name }):
		return "it is not a permitted subclass"
	}
	return ""
}
