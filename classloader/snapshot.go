package classloader

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Contents is what a Registry knows beyond model.Contents. A snapshot saves it, and another Registry adopts it.
type Contents struct {
	boot        *model.Loader
	mirror      mirrorFields
	javaBase    *model.Module
	modules     *model.Table[model.Module]
	constraints map[constraintKey]*constraintGroup
	linkers     map[linkerKey]*model.Method

	hiddenCount                  uint64
	loadedCount, unloadableBytes int64
}

// Contents shares its memory with r, so the world must be stopped while it is used.
func (r *Registry) Contents() *Contents {
	for l := range r.Space.Loaders.All() {
		l.Symbols = classfile.Symbols{} // its hashes are this process's. The classes keep their text
	}
	return &Contents{
		r.Boot, r.mirror, r.javaBase.Load(), &r.modules, r.constraints.groups, r.linkers,
		r.hiddenCount.Load(), r.loadedCount.Load(), r.unloadable.bytes.Load(),
	}
}

// Adopt takes a snapshot's classes, in place of Bootstrap.
func (r *Registry) Adopt(c *Contents) {
	r.Boot, r.mirror, r.constraints.groups, r.linkers = c.boot, c.mirror, c.constraints, c.linkers
	r.javaBase.Store(c.javaBase)
	r.modules.Adopt(c.modules)
	r.hiddenCount.Store(c.hiddenCount)
	r.loadedCount.Store(c.loadedCount)
	r.unloadable.bytes.Store(c.unloadableBytes)
}

// Uninitialize takes c back to Linked, and clears all its static fields but those named.
// The caller must ensure that no code still assumes that it is initialized.
func Uninitialize(c *model.Class, kept ...string) {
	for _, f := range c.Fields {
		if f.IsStatic() && !slices.Contains(kept, f.Name) {
			f.Set(model.Null, 0)
		}
	}
	endInitialization(c, model.Linked, layout.NoInitializer)
}
