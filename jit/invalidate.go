package jit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/thread"
)

// Code that is no longer right is invalidated with the world stopped. Every frame in
// it is then at a call, or is being served by the runtime. The runtime looks at
// Compiled.Invalid before it resumes one, and the instruction after each call is
// overwritten to leave the code. So no stack is searched, not even a parked one.

// Revalidate invalidates the code that has relied on a broken model.Belief. It is a safepoint.
func (c *Compiler) Revalidate(t *thread.Thread) {
	t.StopTheWorld(func() {
		c.vm.space.Outdated.Store(false)
		c.invalidate(errOutdated.Error(), func(_ *model.Compiled, assumed []frontend.Assumption) bool {
			return slices.ContainsFunc(assumed, c.isBroken)
		})
	})
}

func (c *Compiler) isBroken(a frontend.Assumption) bool {
	dependency := c.vm.dependencyOf(a)
	return dependency != nil && !dependency.Holds()
}

// InvalidateBodies invalidates the code that compiled or inlined any of the bodies, or
// that has relied on a broken model.Belief. The world must be stopped.
func (c *Compiler) InvalidateBodies(why string, chosen func(*model.Body) bool) {
	c.Invalidate(why, func(code *model.Compiled, assumed []frontend.Assumption) bool {
		return chosen(code.Body) || slices.ContainsFunc(assumed, func(a frontend.Assumption) bool {
			return a.Kind == frontend.Inlined && chosen(c.vm.space.Bodies.Get(uint32(a.Value))) || c.isBroken(a)
		})
	})
}

// InvalidateOptimized invalidates all optimized code. The world must be stopped.
func (c *Compiler) InvalidateOptimized(why string) {
	c.Invalidate(why, func(code *model.Compiled, _ []frontend.Assumption) bool { return code.Frames != nil })
}

// Invalidate makes sure that none of the chosen code, of either tier, runs again. Its frames
// go on in the interpreter, and its bodies are compiled afresh when they are next hot.
// A compilation in flight is judged as if it had inlined every body that it has looked at,
// and is cancelled if it is chosen. The world must be stopped.
func (c *Compiler) Invalidate(why string, chosen func(*model.Compiled, []frontend.Assumption) bool) {
	c.invalidate(why, chosen)
	c.classIndex.forget()
	if c.server != nil {
		c.server.Redefined()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.inFlight {
		o.cancelled = o.cancelled || chosen(&model.Compiled{Body: o.root, Frames: new(framemap.Map)}, o.seenBodies)
	}
}

func (c *Compiler) invalidate(why string, chosen func(*model.Compiled, []frontend.Assumption) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for code, assumed := range c.valid {
		if !chosen(code, assumed) {
			continue
		}
		delete(c.valid, code)
		code.Invalid.Store(true)
		c.cache.Patch(code.Code.Start, code.Code.Size, func(bytes []byte) {
			for offset := range code.CallReturns {
				divertReturn(bytes, offset, code.Code.Start, c.stubs.returned)
			}
		})
		c.makeNotEntrant(code)
		if c.options.Verbose {
			fmt.Fprintf(c.log, "jit: %s at %#x is invalidated: %s\n", code.Body.Method, code.Code.Start, why)
		}
	}
}

// makeNotEntrant stops new frames from entering code.
func (c *Compiler) makeNotEntrant(code *model.Compiled) {
	body := code.Body
	if code.Frames != nil {
		_, a := c.attemptAt(body, code.Frames.Entry)
		if a.code != code {
			return // a wrong guess has done it
		}
		a.code = nil
		body.Optimized.CompareAndSwap(code, nil)
	} else {
		if !body.Compiled.CompareAndSwap(code, nil) {
			return // newer code has done it
		}
		c.vm.resolver.CountAgain(body)
	}
	c.discarded.add(code)
	c.updateEntryPoint(body)
}

// updateEntryPoint sends calls of a method to the best code that its body has, unless the body has been replaced.
func (c *Compiler) updateEntryPoint(body *model.Body) {
	if body.Method.Body.Load() != body {
		return
	}
	entry, interpreted := c.stubs.callInterpreter, uint32(body.Start)
	if code := cmp.Or(body.Optimized.Load(), body.Compiled.Load()); code != nil {
		entry, interpreted = code.Code.Start, 0
	}
	body.Method.Metadata.Entry.Store(uint64(entry))
	body.Method.Metadata.Interpreted.Store(interpreted)
}

// register makes code known to stack walks, and notes what could make it wrong.
func (c *Compiler) register(code *model.Compiled, assumed []frontend.Assumption) {
	c.vm.space.Code.Add(code)
	c.Installed.Publish(code)
	revocable := slices.DeleteFunc(slices.Clone(assumed), func(a frontend.Assumption) bool { return a.Kind == frontend.Initialized })
	slices.SortFunc(revocable, func(a, b frontend.Assumption) int {
		return cmp.Or(cmp.Compare(a.Record, b.Record), cmp.Compare(a.Kind, b.Kind))
	})
	c.valid[code] = slices.Clone(slices.CompactFunc(revocable, func(a, b frontend.Assumption) bool { return a.Record == b.Record && a.Kind == b.Kind }))
}
