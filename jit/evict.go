package jit

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Once the code cache is full, nothing is compiled until some code is freed. Methods that get hot meanwhile keep
// requesting code, and the compiler actor makes room by discarding the code in one half of the cache. The halves
// alternate, so the older code goes. Optimized code has no counters, so the policy cannot tell which code is
// still hot. Hot code is soon compiled again.
//
// A program whose hot code does not fit would then spend most of its time compiling. So an eviction waits
// until compilation has taken only a small share of the time since the last one.

// evictionSpacing is the least ratio of elapsed time to compilation time between two evictions.
const evictionSpacing = 5

// eviction is the state of that policy.
type eviction struct {
	requested atomic.Bool // the compiler actor has the task

	// Compiler.mu guards the rest.
	full      bool
	upperHalf bool // goes next
	last      time.Time
	effort    time.Duration // the total compilation time when the last eviction began
}

// awaitsRoom reports whether the cache is full, and if so requests an eviction when one is due.
// The caller holds c.mu.
func (c *Compiler) awaitsRoom() bool {
	e := &c.eviction
	if !e.full {
		return false
	}
	_, effort := c.Effort()
	due := time.Since(e.last) >= evictionSpacing*(effort-e.effort)
	if due && c.submit != nil && !e.requested.Swap(true) {
		c.submit(Task{chore: makeRoom, done: func() { e.requested.Store(false) }})
	}
	return true
}

// makeRoom frees a quarter of the cache or more, if it can. It is a safepoint.
func (c *Compiler) makeRoom(t *thread.Thread) {
	start, goal := time.Now(), c.cache.Used()-c.cache.Region().Size/4
	t.StopTheWorld(func() {
		c.Reclaim(t.Group, nil)
		if c.cache.Used() <= goal {
			return
		}
		c.discardOlderHalf(t.Group)
		if parked := c.Reclaim(t.Group, nil); parked > 0 && c.cache.Used() > goal {
			c.heap.Collect(t, collectionCause)
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	_, effort := c.Effort()
	e := &c.eviction
	e.full, e.last, e.effort = false, start, effort-time.Since(start) // this pause counts as compilation time too
}

// discardOlderHalf skips the code that a thread is running, which could not be freed anyway.
func (c *Compiler) discardOlderHalf(threads *thread.Group) {
	running := c.runningCode(threads)
	c.mu.Lock()
	defer c.mu.Unlock()
	half := c.cache.Region()
	half.Size /= 2
	if c.eviction.upperHalf {
		half.Start += mem.Addr(half.Size)
	}
	c.eviction.upperHalf = !c.eviction.upperHalf
	for code := range c.valid {
		if half.Contains(code.Code.Start) && !running[code] {
			c.makeNotEntrant(code)
		}
	}
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: the code cache is full, so the code from %#x to %#x is discarded\n", half.Start, half.End())
	}
}
