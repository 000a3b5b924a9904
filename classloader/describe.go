package classloader

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
)

// These are the phrases from which linkage errors are made. They follow HotSpot's, which people search for and tools match.

func accessWord(flags uint16) string {
	switch {
	case flags&classfile.AccPrivate != 0:
		return "private "
	case flags&classfile.AccProtected != 0:
		return "protected "
	}
	return ""
}

func moduleName(m *model.Module) string {
	if m.IsNamed() {
		return "module " + m.Name
	}
	return "unnamed module"
}

func kindOf(c *model.Class) string {
	switch {
	case c.IsInterface():
		return "interface"
	case c.Is(classfile.AccAbstract):
		return "abstract class"
	}
	return "class"
}

func moduleAndLoader(c *model.Class) string {
	return moduleName(c.Module()) + " of loader " + c.Loader().Name
}

func describeModule(c *model.Class) string { return c.String() + " is in " + moduleAndLoader(c) }

// DescribeModules names the modules and loaders of two classes, for an error message.
func DescribeModules(a, b *model.Class) string {
	if a.Module() == b.Module() {
		return a.String() + " and " + b.String() + " are in " + moduleAndLoader(a)
	}
	return describeModule(a) + "; " + describeModule(b)
}

// describeDelegation adds the parent of a program's own loader, for errors that faulty delegation causes.
func describeDelegation(c *model.Class) string {
	if c.Loader().ParentName == "" {
		return describeModule(c)
	}
	return describeModule(c) + ", parent loader " + c.Loader().ParentName
}

// describeException is an exception's class and message. It runs no Java code.
func (r *Registry) describeException(exception model.Ref) string {
	text := r.Space.ClassOf(exception).String()
	if message := exception.Ref(r.known.ThrowableMessage); message != model.Null {
		text += ": " + r.Heap.Text(message)
	}
	return text
}
