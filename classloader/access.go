package classloader

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// CanAccess reports whether class c is accessible to from (JVMS 5.4.4).
func CanAccess(from, c *model.Class) bool {
	c = c.Innermost()
	return c.Package == from.Package || c.Is(classfile.AccPublic) && moduleDenial(from, c) == ""
}

// moduleDenial says why the module system keeps a public class from another, if it does.
func moduleDenial(from, c *model.Class) string {
	reader, owner := from.Module(), c.Module()
	var reason string
	switch {
	case !c.Is(classfile.AccPublic) || c.Primitive != 0:
		return ""
	case !reader.Reads(owner):
		reason = fmt.Sprintf("%s does not read %s", moduleName(reader), moduleName(owner))
	case !c.Package.IsExportedTo(reader):
		reason = fmt.Sprintf("%s does not export %s to %s", moduleName(owner), model.Dotted(c.Package.Name), moduleName(reader))
	default:
		return ""
	}
	return fmt.Sprintf("class %s (in %s) cannot access class %s (in %s) because %s", from, moduleName(reader), c, moduleName(owner), reason)
}

// CheckAccess is CanAccess, with an IllegalAccessError if access is denied.
func CheckAccess(from, c *model.Class) error {
	if CanAccess(from, c) {
		return nil
	}
	c = c.Innermost()
	if reason := moduleDenial(from, c); reason != "" {
		return model.IllegalAccessError.With("%s", reason)
	}
	return model.IllegalAccessError.With("failed to access class %s from class %s (%s)", c, from, DescribeModules(c, from))
}

// canAccessMember decides for a member of holder that from reaches through named.
func (r *Registry) canAccessMember(t *thread.Thread, from, named, holder *model.Class, flags uint16) (bool, error) {
	switch {
	case flags&classfile.AccPublic != 0 || from == holder:
		return true, nil
	case flags&classfile.AccPrivate != 0:
		return r.AreNestMates(t, from, holder)
	case from.Package == holder.Package:
		return true, nil
	}
	related := flags&classfile.AccStatic != 0 || named.IsSubtypeOf(from) || from.IsSubtypeOf(named)
	return flags&classfile.AccProtected != 0 && from.IsSubtypeOf(holder) && related, nil
}

func accessWord(flags uint16) string {
	switch {
	case flags&classfile.AccPrivate != 0:
		return "private "
	case flags&classfile.AccProtected != 0:
		return "protected "
	}
	return ""
}

// AreNestMates reports whether two classes have the same nest host.
func (r *Registry) AreNestMates(t *thread.Thread, a, b *model.Class) (bool, error) {
	hostA, err := r.NestHost(t, a)
	if err != nil {
		return false, err
	}
	hostB, err := r.NestHost(t, b)
	return hostA == hostB, err
}

// NestHost returns c's nest host, which is c itself unless it names a host that lists it as a member.
func (r *Registry) NestHost(t *thread.Thread, c *model.Class) (*model.Class, error) {
	if host := c.NestHost.Load(); host != nil {
		return host, nil
	}
	host := c
	if c.File != nil && c.File.NestHost() != 0 {
		claimed, err := r.Load(t, c.Loader, c.File.ClassName(c.File.NestHost()))
		switch {
		case err != nil && r.Throws(t, err, "java/lang/VirtualMachineError"):
			return nil, err
		case err != nil:
			t.Catch()
		case claimed.File != nil && claimed.Package == c.Package &&
			slices.ContainsFunc(claimed.File.NestMembers(), func(i uint16) bool { return claimed.File.ClassName(i) == c.Name }):
			host = claimed
		}
	}
	c.NestHost.CompareAndSwap(nil, host)
	return c.NestHost.Load(), nil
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
	return moduleName(c.Module()) + " of loader " + c.Loader.Name
}

// DescribeModule names a class's module and loader, for an error message.
func DescribeModule(c *model.Class) string { return c.String() + " is in " + moduleAndLoader(c) }

// DescribeModules is DescribeModule for two classes.
func DescribeModules(a, b *model.Class) string {
	if a.Module() == b.Module() {
		return a.String() + " and " + b.String() + " are in " + moduleAndLoader(a)
	}
	return DescribeModule(a) + "; " + DescribeModule(b)
}
