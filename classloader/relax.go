package classloader

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
)

// firstStrictVersion is the first version of class files whose access is never relaxed.
const firstStrictVersion = 52

// relaxesAccess reports whether from may use c and its members whatever their modifiers. Early compilers
// emitted such uses, so -XX:+RelaxAccessControlCheck allows them between old classes that have one trusted origin.
func (r *Registry) relaxesAccess(from, c *model.Class) bool {
	if !r.Options.RelaxAccess || from.Loader() != c.Loader() {
		return false
	}
	if from.File() == nil || c.File() == nil || max(from.File().Major, c.File().Major) >= firstStrictVersion {
		return false
	}
	domain := r.known.Class.Field("protectionDomain")
	trusted := r.Options.NoVerify || !r.Options.VerifyAll && r.isSystemLoaderOrAncestor(c.Loader())
	return trusted && domain.Get(from.Mirror()) == domain.Get(c.Mirror())
}

// isSystemLoaderOrAncestor does not count the boot loader.
func (r *Registry) isSystemLoaderOrAncestor(loader *model.Loader) bool {
	if loader.IsBoot() {
		return false
	}
	parent := r.known.ClassLoader.Field("parent")
	for l := r.known.ClassLoader.Field("scl").Get(model.Null); l.Ref() != model.Null; l = parent.Get(l.Ref()) {
		if l == loader.Object.Value() {
			return true
		}
	}
	return false
}

// checkClassReference is CheckAccess for a class that from's constant pool names.
func (r *Registry) checkClassReference(from, c *model.Class) error {
	err := CheckAccess(from, c)
	if err != nil && !c.Innermost().Is(classfile.AccPublic) && r.relaxesAccess(from, c.Innermost()) {
		return nil
	}
	return err
}
