package classloader

import (
	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// verified returns the class file that c runs from.
func (r *Registry) verified(_ *thread.Thread, c *model.Class) (*classfile.File, error) {
	return c.File, nil
}
