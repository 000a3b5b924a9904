package jit

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/thread"
)

const (
	// reclaimAfter is how many bytes of code are discarded between scans of the stacks.
	reclaimAfter = 256 << 10
	// Only a marking finds the parked stacks. The compiler asks for a full collection when the code
	// that waits for it has grown by one part in parkedShare of the cache.
	parkedShare     = 16
	collectionCause = "CodeCache GC Threshold"
)

// discardedCode holds discarded code, which frames may still be running.
type discardedCode struct {
	code     []*model.Compiled
	added    int // bytes, since it was last swept
	survived int // bytes in which the last marking has found frames
}

func (g *discardedCode) add(code *model.Compiled) {
	g.code, g.added = append(g.code, code), g.added+code.Code.Size
}

// reclaimIfDue frees, now and then, the discarded code that no frame is in. It is a safepoint.
func (c *Compiler) reclaimIfDue(t *thread.Thread) {
	c.mu.Lock()
	due := c.discarded.added >= reclaimAfter
	c.mu.Unlock()
	if !due {
		return
	}
	t.StopTheWorld(func() {
		if parked := c.Reclaim(t.Group, nil); parked-c.discarded.survived >= c.cache.Region().Size/parkedShare {
			c.heap.Collect(t, collectionCause)
		}
	})
}

// runningCode returns the code that has frames on the threads' stacks. The world must be stopped.
func (c *Compiler) runningCode(threads *thread.Group) map[*model.Compiled]bool {
	invariant.WorldStopped()
	running := map[*model.Compiled]bool{}
	for t := range threads.All() {
		for pc := range t.ProgramCounters {
			running[c.vm.space.Code.Find(pc)] = true
		}
	}
	return running
}

// Reclaim frees the discarded code that no frame is in, and all that belongs to some
// obsolete bodies that no frame runs. Parked stacks are not searched: it returns the bytes
// of code that it keeps because one may be in it. The world must be stopped.
func (c *Compiler) Reclaim(threads *thread.Group, dead map[*model.Body]bool) (parked int) {
	invariant.WorldStopped()
	if len(dead) > 0 {
		c.Invalidate("its body is freed", func(code *model.Compiled, _ []frontend.Assumption) bool { return dead[code.Body] })
	}
	running := c.runningCode(threads)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.freeDiscarded(func(code *model.Compiled) bool {
		idle := dead[code.Body] || !running[code] && !code.Body.Suspended.Load()
		if !idle && !running[code] {
			parked += code.Code.Size
		}
		return idle
	})
	for body := range dead {
		delete(c.stale, body)
		delete(c.histories, body)
	}
	if len(dead) > 0 {
		c.vm.programs.clear()
		c.vm.profiles.free(func(body *model.Body) bool { return dead[body] })
	}
	return parked
}

// freeDiscarded frees the discarded code for which idle reports true.
func (c *Compiler) freeDiscarded(idle func(*model.Compiled) bool) {
	before, g := c.cache.Used(), &c.discarded
	g.added = 0
	gone := map[*model.Compiled]bool{}
	g.code = slices.DeleteFunc(g.code, func(code *model.Compiled) bool {
		if idle(code) {
			gone[code] = true
		}
		return gone[code]
	})
	if len(gone) == 0 {
		return
	}
	c.vm.space.FrameShapes.Clear()
	for _, code := range c.vm.space.Code.RemoveFunc(func(code *model.Compiled) bool { return gone[code] }) {
		code.Body.Method().Class().LoaderData().FreeCodeRoots(code.Roots)
		c.free(code)
	}
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: %d bytes of discarded code are reclaimed\n", before-c.cache.Used())
	}
}

// free gives back the memory of code that stack walks no longer know.
func (c *Compiler) free(code *model.Compiled) {
	delete(c.valid, code)
	delete(c.rooted, code)
	c.Freed.Publish(code)
	c.cache.Free(code.Code.Start, code.Code.Size)
	c.eviction.full = false
}
