package classloader

import (
	"errors"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// Image is what a Registry knows beyond model.Image.
type Image struct {
	primitives  [len(model.PrimitiveKinds)]layout.Offset
	hiddenCount uint64
	loadedCount int64
}

// Save needs the world to be stopped.
func (r *Registry) Save(w *model.ImageWriter) Image {
	if len(r.constraints.groups) > 0 {
		w.Err = errors.New("the boot has imposed loading constraints")
	}
	image := Image{hiddenCount: r.hiddenCount.Load(), loadedCount: r.loadedCount.Load()}
	for i, c := range r.known.Primitives {
		image.primitives[i] = c.Offset()
	}
	return image
}

// Restore follows that of the space, and comes before Bootstrap.
func (r *Registry) Restore(image *Image) {
	for i, offset := range image.primitives {
		r.known.Primitives[i] = r.Space.ClassAt(offset)
	}
	r.linkers = map[linkerKey]*model.Method{}
	for _, m := range r.Space.Linkers() {
		r.linkers[linkerKey{m.Name(), m.Descriptor()}] = m
	}
	r.javaBase.Store(r.known.Primitives[0].Module())
	r.hiddenCount.Store(image.hiddenCount)
	r.loadedCount.Store(image.loadedCount)
	r.Restored.Publish(struct{}{})
}

// Uninitialize takes c back to Linked, and clears all its static fields but those named.
// The caller must ensure that no code still assumes that it is initialized.
func Uninitialize(c *model.Class, kept ...string) {
	for f := range c.Fields.All {
		if f.IsStatic() && !slices.Contains(kept, f.Name()) {
			f.Set(model.Null, 0)
		}
	}
	endInitialization(c, model.Linked, layout.NoInitializer)
}
