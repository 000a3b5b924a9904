package jit

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// reclaimAfter is how many bytes of code are discarded between looks at the stacks.
const reclaimAfter = 256 << 10

// graveyard holds discarded code, which frames may still be running.
type graveyard struct {
	code  []*model.Compiled
	added int // bytes, since it was last swept
}

func (g *graveyard) bury(code *model.Compiled) {
	g.code, g.added = append(g.code, code), g.added+code.Code.Size
}

// reclaim frees, now and then, the discarded code that no frame is in. It is a safepoint.
func (c *Compiler) reclaim(t *thread.Thread) {
	c.mu.Lock()
	due := c.discarded.added >= reclaimAfter
	c.mu.Unlock()
	if !due {
		return
	}
	t.Exclusively(func() {
		running := inUse{map[*framemap.Point]bool{}, map[*model.Body]bool{}}
		for other := range t.Group.All() {
			for f := range other.Frames() {
				running.points[f.Point], running.bodies[f.Body] = true, true
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		before := c.cache.Used()
		c.discarded = graveyard{code: slices.DeleteFunc(c.discarded.code, func(code *model.Compiled) bool { return c.free(code, running) })}
		if c.options.Verbose {
			fmt.Fprintf(c.log, "jit: %d bytes of discarded code are reclaimed\n", before-c.cache.Used())
		}
	})
}

// inUse is what the frames of all threads show.
type inUse struct {
	points map[*framemap.Point]bool
	bodies map[*model.Body]bool
}

func (u inUse) mayRun(code *model.Compiled) bool {
	if code.Frames == nil {
		return u.bodies[code.Body]
	}
	for i := range code.Frames.Points {
		if u.points[&code.Frames.Points[i]] {
			return true
		}
	}
	return false
}

func (c *Compiler) free(code *model.Compiled, running inUse) bool {
	if running.mayRun(code) || code.Body.Suspended.Load() { // parked stacks are not searched
		return false
	}
	delete(c.valid, code)
	for _, root := range code.Roots {
		root.Set(model.Null)
	}
	c.announce(code, false)
	c.vm.space.Code.Remove(code)
	c.cache.Free(code.Code.Start, code.Code.Size)
	return true
}
