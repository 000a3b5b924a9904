package classloader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// CanAccess reports whether class c is accessible to from (JVMS 5.4.4).
func CanAccess(from, c *model.Class) bool {
	c = c.Innermost()
	return c.Package() == from.Package() || c.Is(classfile.AccPublic) && moduleDenial(from, c) == ""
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
	case !c.Package().IsExportedTo(reader):
		reason = fmt.Sprintf("%s does not export %s to %s", moduleName(owner), model.Dotted(c.Package().Name), moduleName(reader))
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
	case from.Package() == holder.Package():
		return true, nil
	}
	related := flags&classfile.AccStatic != 0 || named.IsSubtypeOf(from) || from.IsSubtypeOf(named)
	return flags&classfile.AccProtected != 0 && from.IsSubtypeOf(holder) && related, nil
}

// memberDenial is the error for a member of holder that from may not use. It says why either has lost its nest, if one has.
func memberDenial(from, holder *model.Class, flags uint16, member string) error {
	var nests []string
	for _, c := range []*model.Class{from, holder} {
		if reason := c.NestError().Load(); reason != nil && flags&classfile.AccPrivate != 0 {
			nests = append(nests, *reason)
		}
	}
	text := fmt.Sprintf("class %s tried to access %s%s (%s)", from, accessWord(flags), member, DescribeModules(from, holder))
	if nests != nil {
		text += ", (" + strings.Join(nests, ", ") + ")"
	}
	return model.IllegalAccessError.With("%s", text)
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
	if c.File() != nil && c.File().NestHost() != 0 {
		name := c.File().ClassName(c.File().NestHost())
		var failure string
		switch claimed, err := r.Load(t, c.Loader(), name); {
		case err != nil && r.Throws(t, err, "java/lang/VirtualMachineError"):
			return nil, err
		case err != nil:
			failure = fmt.Sprintf("Nest host resolution of %s with host %s failed: %s", c, name, r.describeException(r.Catch(t, err).Get()))
		case nestDenial(claimed, c) != "":
			failure = fmt.Sprintf("Type %s (loader: %s) is not a nest member of type %s (loader: %s): %s",
				c, c.Loader().Name, claimed, claimed.Loader().Name, nestDenial(claimed, c))
		default:
			host = claimed
		}
		if failure != "" {
			c.NestError().Store(&failure)
		}
	}
	c.NestHost.CompareAndSwap(nil, host)
	return c.NestHost.Load(), nil
}

// nestDenial says why c is not in the nest of host, if it is not.
func nestDenial(host, c *model.Class) string {
	switch {
	case host.File() == nil:
		return "host is not an instance class"
	case host.Package() != c.Package():
		return "types are in different packages"
	case !slices.ContainsFunc(host.File().NestMembers(), func(i uint16) bool { return host.File().ClassName(i) == c.Name() }):
		return "current type is not listed as a nest member"
	}
	return ""
}
