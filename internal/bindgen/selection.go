package bindgen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// selectClasses binds what the patterns match, and the exceptions that those classes' methods declare.
func (g *generator) selectClasses() error {
	for _, pattern := range g.Patterns {
		if err := g.selectPattern(pattern); err != nil {
			return err
		}
	}
	for i := 0; i < len(g.bindings); i++ { // the list grows
		for _, m := range g.bindings[i].methods {
			for _, index := range m.holder.file.Exceptions(m.info) {
				if c, err := g.load(className(m.holder.file.ClassName(index))); err == nil && g.isPublic(c) && g.bound[c.name] == nil {
					g.add(c).implied = true
				}
			}
		}
	}
	slices.SortFunc(g.bindings, func(a, b *binding) int { return cmp.Compare(a.name, b.name) })
	return nil
}

func (g *generator) add(c *class) *binding {
	b := &binding{class: c, methods: methodsOf(c), fields: fieldsOf(c)}
	g.bound[c.name], g.bindings = b, append(g.bindings, b)
	return b
}

func (g *generator) selectPattern(pattern string) error {
	if strings.Contains(pattern, "/") {
		return fmt.Errorf("%s: name a class or a package with dots, and give jars to -cp", pattern)
	}
	pkg, deep := strings.CutSuffix(pattern, "...")
	pkg = strings.TrimSuffix(pkg, ".*")
	if name := g.findClass(pattern); pkg == pattern && name != "" {
		return g.selectClass(name)
	}
	names, err := g.path.classesIn(pkg, deep)
	if err == nil && len(names) == 0 && pkg == pattern {
		names, err = g.classesOfModule(pattern)
	}
	if err != nil {
		return err
	}
	found := false
	for _, name := range names {
		// A class that cannot be loaded is usually for a library that is optional.
		if c, err := g.load(name); err != nil {
			g.Warn(err)
		} else if g.isPublic(c) {
			if found = true; g.bound[name] == nil {
				g.add(c)
			}
		}
	}
	switch below, _ := g.path.classesIn(pkg, !found); {
	case found:
		return nil
	case len(below) > len(names):
		return fmt.Errorf("the package %s has no public class; %[1]s... also names the packages below it", pkg)
	case len(names) > 0:
		return fmt.Errorf("%s has no public class that can be bound", pattern)
	case !g.path.isExported(pkg):
		return fmt.Errorf("the JDK does not export %s", pkg)
	}
	return fmt.Errorf("%s is not a class or a package on the class path or in the JDK, nor a module of the JDK", pattern)
}

// findClass returns the name of the class that a pattern stands for, or "". A nested class may be written with dots.
func (g *generator) findClass(pattern string) string {
	for name := pattern; ; {
		if data, _, err := g.path.readClass(name); data != nil || err != nil {
			return name
		}
		last := strings.LastIndexByte(name, '.')
		if last < 0 {
			return ""
		}
		name = name[:last] + "$" + name[last+1:]
	}
}

// selectClass binds a class, and those nested in it.
func (g *generator) selectClass(name string) error {
	c, err := g.load(name)
	switch {
	case err != nil:
		return err
	case !g.isPublic(c):
		return fmt.Errorf("%s is not public, or its module does not export it", name)
	case g.bound[name] == nil:
		g.add(c)
	}
	for _, nested := range c.memberClasses() {
		if len(nested) <= len(name) {
			continue // javac's are longer, and others could lead in a circle
		}
		if err := g.selectClass(nested); errors.Is(err, errNoClass) {
			g.Warn(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) classesOfModule(module string) (names []string, _ error) {
	for _, pkg := range g.path.exportsOf(module) {
		more, err := g.path.classesIn(pkg, false)
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return names, nil
}
