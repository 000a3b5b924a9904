package jit

import (
	"fmt"
	"slices"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/thread"
)

// Baseline code and its profile take several times the memory of a method's lowered form, and most of
// it is wanted only for a while: during start-up, or until the optimizer replaces it. So code that has gone cold is evicted.
//
// Its own counters show that. Each time that baseline code has grown by a good part, the compiler actor
// compares every piece's Activity with what it was the last time, and discards those that have not run since.
// Their bodies are interpreted again, and count towards compilation as at first. A program that makes no new code
// is therefore left alone, however long it runs.
//
// A program may also go through more code than that in each round of its work, and would then lose
// each method just before it needs it. So a body that has been evicted must be idle for four times as many checks the next time.

const (
	// A check comes after this many bytes of new code and profiles, or half as many as the last has kept.
	agingAfter = 4 << 20
	// No body is evicted more often than this.
	mostEvictions = 4
)

// aging is the state of that policy. Compiler.mu guards it.
type aging struct {
	added, kept int
	requested   bool
}

func baselineSize(code *model.Compiled) int { return code.Code.Size + profileSize(code.Body) }

// noteBaseline counts new code, and requests a check when one is due. The caller holds c.mu.
func (c *Compiler) noteBaseline(code *model.Compiled) {
	// It must survive one check. Its thread may not have reached a safepoint yet, and so may still be setting the body's counters.
	code.Activity = code.Body.Activity() - 1
	a := &c.aging
	if a.added += baselineSize(code); a.added >= max(agingAfter, a.kept/2) && c.submit != nil && !a.requested {
		a.requested = true
		c.submit(Task{chore: evictCold, done: func() {}})
	}
}

// evictCold is a safepoint.
func (c *Compiler) evictCold(t *thread.Thread) {
	c.discardCold()
	t.StopTheWorld(func() {
		c.Reclaim(t.Group, nil)
		c.freeUnusedProfiles()
	})
}

func (c *Compiler) discardCold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, evicted := 0, 0
	for code := range c.valid {
		body := code.Body
		if body.Compiled.Load() != code || body.Profile.Load() == 0 {
			continue
		}
		if code.IdleChecks++; body.Activity() != code.Activity {
			code.Activity, code.IdleChecks = body.Activity(), 0
		}
		if body.Evictions == mostEvictions || code.IdleChecks < 1<<(2*body.Evictions) {
			kept += baselineSize(code)
			continue
		}
		body.Evictions++
		evicted++
		c.makeNotEntrant(code)
		delete(c.stale, body)
	}
	c.aging = aging{kept: kept}
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: the baseline code of %d cold methods is discarded\n", evicted)
	}
}

// freeUnusedProfiles keeps the profiles that some code counts in, and those that the optimizer has learned from. The world is stopped.
func (c *Compiler) freeUnusedProfiles() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inFlight) > 0 {
		return
	}
	used := make(map[uint32]bool, len(c.valid))
	for code, assumed := range c.valid {
		used[code.Body.ID()] = true
		for _, a := range assumed {
			if a.Kind == frontend.Inlined {
				used[uint32(a.Value)] = true
			}
		}
	}
	c.vm.profiles.free(func(body *model.Body) bool {
		return !used[body.ID()] && c.histories[body] == nil && !slices.ContainsFunc(body.Counters(), func(k layout.Counters) bool { return k.Traps > 0 })
	})
}
