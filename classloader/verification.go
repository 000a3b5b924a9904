package classloader

import (
	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/classloader/verify"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// verified returns the class file that c runs from: its own, with no subroutines.
func (r *Registry) verified(t *thread.Thread, c *model.Class) (*classfile.File, error) {
	file := c.File
	if c.Trusted {
		return file, nil
	}
	if !r.Options.NoVerify {
		if err := verify.Verify(file, verification{r, t, c}); err != nil {
			return nil, err
		}
	}
	return verify.InlineSubroutines(file)
}

// verification answers the verifier's questions about one class.
type verification struct {
	registry *Registry
	thread   *thread.Thread
	class    *model.Class
}

func (v verification) Current() verify.Class { return verifiedClass{v.class} }

func (v verification) Load(name string) (verify.Class, error) {
	c, err := v.registry.Load(v.thread, v.class.Loader, name)
	return verifiedClass{c}, err
}

func (v verification) SamePackage(c verify.Class) bool {
	other, ok := c.(verifiedClass)
	return ok && other.class.Package == v.class.Package
}

type verifiedClass struct{ class *model.Class }

func (c verifiedClass) Name() string          { return c.class.Name }
func (c verifiedClass) File() *classfile.File { return c.class.File }

func (c verifiedClass) Super() verify.Class {
	if c.class.Super == nil {
		return nil
	}
	return verifiedClass{c.class.Super}
}
