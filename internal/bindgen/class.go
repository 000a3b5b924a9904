package bindgen

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// class is a class or an interface whose supertypes have all been found.
type class struct {
	name   string
	module string // "" for a class of the class path
	file   *classfile.File

	variables []typeParameter
	direct    []*javaType // its superclass, if it has one, and then its interfaces
	// supertypes are the class itself, its superclasses, and then its interfaces, each before those that it extends.
	supertypes []supertype
}

// supertype is a class as one of its subtypes sees it.
type supertype struct {
	*class
	arguments substitution
}

var errNoClass = errors.New("is not on the class path, nor in the JDK")

// loader reads each class once.
type loader struct {
	path    *classPath
	classes map[string]*class
	failed  map[string]error
}

func newLoader(path *classPath) *loader {
	return &loader{path: path, classes: map[string]*class{}, failed: map[string]error{}}
}

func (l *loader) load(name string) (*class, error) {
	if c, err := l.classes[name], l.failed[name]; c != nil || err != nil {
		return c, err
	}
	l.failed[name] = fmt.Errorf("%s is its own supertype", name)
	c, err := l.read(name)
	if err == nil {
		err = l.link(c)
	}
	if l.failed[name] = err; err != nil {
		return nil, err
	}
	l.classes[name] = c
	return c, nil
}

func (l *loader) read(name string) (*class, error) {
	data, module, err := l.path.readClass(name)
	if err != nil {
		return nil, err
	} else if data == nil {
		return nil, fmt.Errorf("%s %w", name, errNoClass)
	}
	file, err := classfile.Parse(data, classfile.Options{Trusted: module != "", Preview: true, Name: mutf8.FromGo(name)})
	if err != nil {
		return nil, fmt.Errorf("%s has a bad class file: %s", name, className(err.Error()))
	} else if found := className(file.Name()); found != name {
		return nil, fmt.Errorf("the class file of %s holds %s", name, found)
	}
	c := &class{name: name, module: module, file: file}
	for _, index := range append([]uint16{file.Super}, file.Interfaces...) {
		if index != 0 {
			c.direct = append(c.direct, &javaType{kind: classKind, name: className(file.ClassName(index))})
		}
	}
	s, ok := parseSignature(file.Signature())
	if ok && slices.EqualFunc(s.types, c.direct, func(a, b *javaType) bool { return a.kind == b.kind && a.name == b.name }) {
		c.variables, c.direct = s.variables, s.types
	}
	return c, nil
}

func (l *loader) link(c *class) error {
	for _, t := range c.direct {
		if _, err := l.load(t.name); err != nil {
			return fmt.Errorf("%s needs %s: %w", c.name, t.name, err)
		}
	}
	c.supertypes = l.supertypes(c, nil)
	return nil
}

// supertypes lists those of c, given its type arguments, if any.
func (l *loader) supertypes(c *class, args []*javaType) []supertype {
	var all []supertype
	seen := map[*class]bool{}
	var visit func(c *class, args []*javaType)
	visit = func(c *class, args []*javaType) {
		if seen[c] {
			return
		}
		seen[c] = true
		arguments := substitution{}.withBounds(c.variables)
		for i, v := range c.variables {
			if len(args) == len(c.variables) && args[i].name != objectClass {
				arguments[v.name] = args[i]
			}
		}
		for _, t := range slices.Backward(c.direct) {
			visit(l.classes[t.name], arguments.apply(t).args)
		}
		all = append(all, supertype{c, arguments})
	}
	visit(c, args)
	slices.Reverse(all)
	slices.SortStableFunc(all[1:], func(a, b supertype) int { return compareBools(a.isInterface(), b.isInterface()) })
	return all
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (c *class) is(flags uint16) bool { return c.file.Flags&flags != 0 }

func (c *class) isInterface() bool { return c.is(classfile.AccInterface) }

func (c *class) isEnum() bool { return c.is(classfile.AccEnum) && c.extends("java.lang.Enum") }

func (c *class) isThrowable() bool { return c.extends("java.lang.Throwable") }

func (c *class) extends(name string) bool {
	return slices.ContainsFunc(c.supertypes, func(s supertype) bool { return s.name == name })
}

// nesting returns the class's own entry in InnerClasses, if it is not a top-level class.
func (c *class) nesting() (classfile.InnerClass, bool) {
	for _, inner := range c.file.InnerClasses() {
		if c.file.ClassName(inner.Inner) == c.file.Name() {
			return inner, true
		}
	}
	return classfile.InnerClass{}, false
}

// isPublic reports whether source code on the class path could name c.
func (l *loader) isPublic(c *class) bool {
	if !c.is(classfile.AccPublic) || c.is(classfile.AccSynthetic) || !l.path.isExported(packageOf(c.name)) {
		return false
	}
	inner, nested := c.nesting()
	if !nested {
		return true
	}
	name := className(c.file.ClassName(inner.Outer))
	if inner.Flags&classfile.AccPublic == 0 || name == "" || len(name) >= len(c.name) {
		return false
	}
	outer, err := l.load(name)
	return err != nil || l.isPublic(outer)
}

// memberClasses lists the public classes that c declares.
func (c *class) memberClasses() (names []string) {
	for _, inner := range c.file.InnerClasses() {
		if inner.Flags&classfile.AccPublic != 0 && c.file.ClassName(inner.Outer) == c.file.Name() {
			names = append(names, className(c.file.ClassName(inner.Inner)))
		}
	}
	return names
}

// className converts a name from a class file.
func className(internal string) string { return dotted(mutf8.ToGo(internal)) }

func packageOf(class string) string { return class[:max(strings.LastIndexByte(class, '.'), 0)] }

// sourceName returns Map.Entry for java.util.Map$Entry.
func sourceName(class string) string {
	return strings.ReplaceAll(class[strings.LastIndexByte(class, '.')+1:], "$", ".")
}
