package jit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/thread"
)

// Invalidation.
//
// Compiled code relies on facts that it does not test, which it lists as frontend.Assumptions: a method is not
// overridden, a static final keeps its value, an inlined method is not redefined. Installing checks each one, and
// marks its model.Dependency as relied on. Whoever later breaks such a dependency has the code invalidated before
// it carries on. For example:
//
//  1. draw(Shape s) is compiled while nothing overrides Shape.area, so it inlines area with no test.
//  2. Thread A is in draw, in a call to some other method, when thread B links Circle, which overrides area.
//  3. B stops the world (Revalidate), and finds draw's code by its assumptions in Compiler.valid.
//  4. The code is made not entrant: the method's entry point goes back to the tier below.
//  5. The instruction after each call in the code is overwritten with a call to a stub.
//  6. The world resumes. When A's callee returns, A runs that stub, and is deoptimized with the callee's result.
//
// With the world stopped, every frame in the code is either in a call, or at a safepoint that the runtime is serving.
// Step 5 catches the first kind. For the second, the runtime checks Compiled.Invalid before it resumes the frame. So no
// stack is searched, not even a parked virtual thread's. The memory is freed later, when it has no frames (reclaim.go).
//
// Code that is only discarded, after an uncommon trap or to make room, is still correct. It gets step 4 alone.

// Revalidate invalidates the code that has relied on a broken model.Dependency. It is a safepoint.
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
// that has relied on a broken model.Dependency. The world must be stopped.
func (c *Compiler) InvalidateBodies(why string, chosen func(*model.Body) bool) {
	invariant.WorldStopped()
	c.Invalidate(why, func(code *model.Compiled, assumed []frontend.Assumption) bool {
		return chosen(code.Body) || slices.ContainsFunc(assumed, func(a frontend.Assumption) bool {
			return a.Kind == frontend.Inlined && chosen(c.vm.space.BodyAt(uint32(a.Value))) || c.isBroken(a)
		})
	})
}

// InvalidateOptimized invalidates all optimized code. The world must be stopped.
func (c *Compiler) InvalidateOptimized(why string) {
	invariant.WorldStopped()
	c.Invalidate(why, func(code *model.Compiled, _ []frontend.Assumption) bool { return code.Frames != nil })
}

// Invalidate makes sure that none of the chosen code, of either tier, runs again. Its frames
// go on in the interpreter, and its bodies are compiled afresh when they are next hot.
// A compilation in flight is treated as if it had inlined every body that it has looked at,
// and is cancelled if it is chosen. The world must be stopped.
func (c *Compiler) Invalidate(why string, chosen func(*model.Compiled, []frontend.Assumption) bool) {
	invariant.WorldStopped()
	c.invalidate(why, chosen)
	c.classIndex.forget()
	if c.server != nil {
		c.server.Redefined()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.inFlight {
		o.cancelled = o.cancelled || chosen(&model.Compiled{Body: o.root, Frames: new(framemap.Packed)}, o.seenBodies)
	}
}

func (c *Compiler) invalidate(why string, chosen func(*model.Compiled, []frontend.Assumption) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for code, assumed := range c.valid {
		if chosen(code, assumed) {
			c.invalidateCode(code, why)
		}
	}
}

// invalidateCode needs c.mu.
func (c *Compiler) invalidateCode(code *model.Compiled, why string) {
	delete(c.valid, code)
	code.Invalid.Store(true)
	c.cache.Patch(code.Code.Start, code.Code.Size, func(bytes []byte) {
		for offset := range code.CallReturns {
			divertReturn(bytes, offset, code.Code.Start, c.stubs.returned)
		}
	})
	c.makeNotEntrant(code)
	c.Deoptimized.Publish(Deoptimization{code, why})
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: %s at %#x is invalidated: %s\n", code.Body.Method(), code.Code.Start, why)
	}
}

// A Deoptimization says why code has been discarded.
type Deoptimization struct {
	Code   *model.Compiled
	Reason string
}

// makeNotEntrant discards code, so that no new frame enters it. Existing frames keep running it.
func (c *Compiler) makeNotEntrant(code *model.Compiled) {
	body := code.Body
	if code.Frames != nil {
		_, a := c.attemptAt(body, code.Frames.Entry)
		if a.code != code {
			return // an uncommon trap has discarded it already
		}
		a.code = nil
		body.Optimized.CompareAndSwap(code, nil)
	} else {
		if !body.Compiled.CompareAndSwap(code, nil) {
			return // newer code has replaced it already
		}
		c.vm.resolver.CountAgain(body)
	}
	c.discarded.add(code)
	c.updateEntryPoint(body)
}

// updateEntryPoint sends calls of a method to the best code that its body has, unless the body has been replaced.
func (c *Compiler) updateEntryPoint(body *model.Body) {
	if body.Method().Body.Load() != body {
		return
	}
	entry, interpreted := c.vm.space.CallInterpreter, uint32(body.Start())
	if code := cmp.Or(body.Optimized.Load(), body.Compiled.Load()); code != nil {
		if entry = code.Code.Start; c.vm.choosesMethods() || !c.vm.resolver.IsTrivial(body) {
			interpreted = 0
		}
	}
	registerEntry := c.vm.space.StoreArguments
	if code := body.Optimized.Load(); code != nil && code.Frames.RegisterEntry != framemap.NoEntry {
		registerEntry = code.Code.Start.Plus(code.Frames.RegisterEntry)
	}
	body.Method().Metadata.Entry.Store(uint64(entry))
	body.Method().Metadata.RegisterEntry.Store(uint64(registerEntry))
	body.Method().Metadata.Interpreted.Store(interpreted)
}

// register makes code known to stack walks, and records the assumptions that could invalidate it.
func (c *Compiler) register(code *model.Compiled, assumed []frontend.Assumption) {
	c.vm.space.Code.Add(code)
	if len(code.Roots) > 0 {
		c.rooted[code] = true
	}
	c.Installed.Publish(code)
	revocable := slices.DeleteFunc(slices.Clone(assumed), func(a frontend.Assumption) bool { return a.Kind == frontend.Initialized })
	slices.SortFunc(revocable, func(a, b frontend.Assumption) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Kind, b.Kind))
	})
	c.valid[code] = slices.Clone(slices.CompactFunc(revocable, func(a, b frontend.Assumption) bool { return a.Subject == b.Subject && a.Kind == b.Kind }))
}
