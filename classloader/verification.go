package classloader

import (
	"cmp"

	"github.com/troupe-vm/troupe/classloader/internal/verify"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// skipsChecks reports whether c is trusted, and so is not verified.
func (r *Registry) skipsChecks(c *model.Class) bool { return c.Trusted && !r.Options.VerifyAll }

// verified returns the class file that c runs from: its own, with no subroutines.
func (r *Registry) verified(t *thread.Thread, c *model.Class) (*classfile.File, error) {
	if r.skipsChecks(c) {
		return c.File(), nil
	}
	return r.Verify(t, c, Versions{c: c.File()})
}

// Versions gives some classes other files than their own.
type Versions map[*model.Class]*classfile.File

// Of returns the file that c is to have.
func (v Versions) Of(c *model.Class) *classfile.File { return cmp.Or(v[c], c.File()) }

// Verify verifies c as it would be if all the versions were in force, and returns
// its file with no subroutines.
func (r *Registry) Verify(t *thread.Thread, c *model.Class, versions Versions) (_ *classfile.File, err error) {
	v := &verification{r, t, c, versions}
	switch {
	case r.Options.NoVerify:
	case r.cachesVerification(c.Source()) && !c.Hidden && len(versions) == 1 && versions[c] == c.File():
		err = v.verifyCached()
	default:
		err = verify.Verify(versions[c], v)
	}
	if err != nil {
		return nil, err
	}
	return verify.InlineSubroutines(versions[c])
}

// verification answers the verifier's questions about one class.
type verification struct {
	registry *Registry
	thread   *thread.Thread
	class    *model.Class
	versions Versions
}

func (v *verification) Current() verify.Class { return verifiedClass{v.class, v} }

func (v *verification) Load(name string) (verify.Class, error) {
	c, err := v.registry.Load(v.thread, v.class.Loader(), name)
	return verifiedClass{c, v}, err
}

func (v *verification) SamePackage(c verify.Class) bool {
	other, ok := c.(verifiedClass)
	return ok && other.class.Package() == v.class.Package()
}

type verifiedClass struct {
	class *model.Class
	in    *verification
}

func (c verifiedClass) Name() string          { return c.class.Name() }
func (c verifiedClass) File() *classfile.File { return c.in.versions.Of(c.class) }

func (c verifiedClass) Super() verify.Class {
	if c.class.Super() == nil {
		return nil
	}
	return verifiedClass{c.class.Super(), c.in}
}
