package classloader

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Link verifies and prepares c and its supertypes (JVMS 5.4). Verifying can run
// class loaders, so it holds no lock; two threads may both do it, and one commits.
func (r *Registry) Link(t *thread.Thread, c *model.Class) error {
	if c.State() != model.Loaded {
		return nil
	}
	if c.Super() != nil {
		if err := r.Link(t, c.Super()); err != nil {
			return err
		}
	}
	for super := range c.Interfaces.All {
		if err := r.Link(t, super); err != nil {
			return err
		}
	}
	written := c.File()
	file, err := r.verified(t, c)
	if err != nil {
		return asThrow(err)
	}
	if err := r.constrainOverrides(c); err != nil {
		return err
	}
	if r.Space.Outdated.Load() { // c may override what compiled code calls directly
		r.Java.Revalidate(t)
	}
	c.Init().Lock()
	first, agents := c.State() == model.Loaded, r.Agents
	if first {
		if c.File() != written { // a redefinition meanwhile has been verified too
			file = c.File()
		}
		c.SetLinked(file)
		if agents != nil {
			c.Init().Notifier.Store(t.Context.ID)
		}
	}
	c.Init().Unlock()
	if first && agents != nil {
		agents.Prepared(t, c)
		c.Init().Lock()
		defer c.Init().Unlock()
		c.Init().Notifier.Store(0)
		wakeWaiters(c)
	}
	return nil
}
