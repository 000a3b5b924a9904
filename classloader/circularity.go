package classloader

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// pendingSupertypes records, for each class that is being defined, the supertype that it waits for.
//
// It finds a circular hierarchy before the loader is asked. Suppose that A extends B and B extends A, and two
// threads each start on one of them. A parallel capable loader holds a lock of its own for each name, so the
// threads would block in Java, where the loader actor cannot see them.
type pendingSupertypes struct {
	mu    invariant.Mutex[invariant.Classes]
	edges map[constraintKey]string
}

// add records that c waits for super, unless super already waits for c.
func (p *pendingSupertypes) add(c *model.ClassOrigin, super string) (circular bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name := super; name != ""; name = p.edges[constraintKey{c.Loader, name}] {
		if name == c.Name {
			return true
		}
	}
	if p.edges == nil {
		p.edges = map[constraintKey]string{}
	}
	p.edges[constraintKey{c.Loader, c.Name}] = super
	return false
}

func (p *pendingSupertypes) remove(c *model.ClassOrigin) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.edges, constraintKey{c.Loader, c.Name})
}

// loadSupertype is Load for a direct supertype of c, which is being defined.
func (r *Registry) loadSupertype(t *thread.Thread, c *model.ClassOrigin, name string) (*model.Class, error) {
	if super := c.Loader.Find(name); super != nil {
		return super, nil
	}
	if r.pending.add(c, name) {
		return nil, model.ClassCircularityError.With("%s", name)
	}
	defer r.pending.remove(c)
	return r.Load(t, c.Loader, name)
}
