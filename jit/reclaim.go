package jit

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mem"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/frontend"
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

// reclaimIfDue frees, now and then, the discarded code that no frame is in. It is a safepoint.
func (c *Compiler) reclaimIfDue(t *thread.Thread) {
	c.mu.Lock()
	due := c.discarded.added >= reclaimAfter
	c.mu.Unlock()
	if due {
		t.Exclusively(func() { c.Reclaim(t.Group, nil) })
	}
}

// Reclaim frees the discarded code that no frame is in, and all that belongs to some
// obsolete bodies that no frame runs. Parked stacks are not searched: it returns the bytes
// of code that it keeps because one may be in it. The world must be stopped.
func (c *Compiler) Reclaim(threads *thread.Group, dead map[*model.Body]bool) (parked int) {
	if len(dead) > 0 {
		c.Invalidate("its body is freed", func(code *model.Compiled, _ []frontend.Assumption) bool { return dead[code.Body] })
	}
	running := map[*model.Compiled]bool{}
	for t := range threads.All() {
		for pc := range t.ProgramCounters {
			running[c.vm.space.Code.Find(pc)] = true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.cache.Used()
	c.discarded = graveyard{code: slices.DeleteFunc(c.discarded.code, func(code *model.Compiled) bool {
		idle := dead[code.Body] || !running[code] && !code.Body.Suspended.Load()
		if idle {
			c.free(code)
		} else if !running[code] {
			parked += code.Code.Size
		}
		return idle
	})}
	for body := range dead {
		delete(c.stale, body)
		delete(c.histories, body)
		body.Method.Class.Estate.Arena.Free(mem.Region{Start: mem.Addr(body.Profile.Load()), Size: len(body.Counters()) * mem.SizeOf[layout.Counters]()})
		body.Profile.Store(0)
	}
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: %d bytes of discarded code are reclaimed\n", before-c.cache.Used())
	}
	return parked
}

func (c *Compiler) free(code *model.Compiled) {
	delete(c.valid, code)
	code.Body.Method.Class.Estate.FreeRoots(code.Roots)
	c.announce(code, false)
	c.vm.space.Code.Remove(code)
	c.cache.Free(code.Code.Start, code.Code.Size)
}
