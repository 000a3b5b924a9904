package jit

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// Tiering and on-stack replacement.
//
// A method is interpreted until it has been called defaultCalls times, or one of its loops has run five times that. The
// thread that reaches the count compiles baseline code (Compile). That code has the interpreter's frame layout, so a frame
// switches between the two at any loop header, with nothing to convert.
//
// Baseline code counts calls, branches and receiver classes. Every reportPeriod calls of a method, or iterations of a
// loop, it exits to the runtime, which calls Hot. If the counts are high enough, Hot queues a Task for the compiler actor,
// and the thread carries on. Installing the optimized code changes the method's entry point, so the next call uses it.
//
// That does not help a frame that stays in one loop. On-stack replacement (OSR) compiles a separate entry for the loop:
// its parameters are the slots that are live at the loop's header, which it reads from the baseline frame in place.
// So a body can have several pieces of optimized code, each with its own attempt. For example, if step is too large
// for baseline code to inline:
//
//	static void main(String[] args) { for (long i = 0; i < 1e10; i++) total += step(i); }
//
//	iteration 200       step gets baseline code
//	          1,000     main gets baseline code, and its frame moves there
//	          5,320     step has reported 5,120 calls, and is queued
//	          50,152    the loop has reported osrIterations, and an OSR entry is queued
//	a later report      Hot returns that code, with step inlined, and the frame jumps into it
//
// If step then takes a branch that it never took before, an uncommon trap fires. The frame is deoptimized, and UncommonTrap
// discards the code and counts the trap in step's profile, so that the next compilation keeps both sides of that branch.
// That compilation waits for more reports, to let the profile catch up. The wait doubles with every second discard,
// and after maxRecompilations the body stays in baseline code.

const (
	// Baseline code reports each time that a count reaches a multiple of this.
	reportPeriod = 1 << 10
	// A body is optimized after hotCalls calls, or after warmCalls if one of its loops
	// has run hotIterations iterations. A loop gets an OSR entry after osrIterations.
	hotCalls      = 5 * reportPeriod
	warmCalls     = 20
	hotIterations = 16 * reportPeriod
	osrIterations = 48 * reportPeriod

	// After this many discards or failed compilations a body stays in baseline code.
	maxRecompilations = 40
)

// history is the optimizer's state for one body.
type history struct {
	entries   []*attempt
	discarded int
	// slowThrows counts, for each site in the body's code, the exceptions that the runtime has had to handle.
	slowThrows map[framemap.Position]int
	declined   bool // it will not be optimized again
}

// attempt is the optimized code for one entry.
type attempt struct {
	entry  int32 // the index where it is entered
	queued bool
	code   *model.Compiled
	// notBefore is the count at the entry that the next compilation waits for, so
	// that the profile can catch up after an uncommon trap.
	notBefore uint32
	// id identifies the newest code, if it came from a server or the AOT cache. spent lists the IDs
	// of code that has been discarded, and must not be used again.
	id      []byte
	spent   [][]byte
	reports uint // by baseline code
}

// Task is a compilation that is waiting for the compiler actor.
type Task struct {
	body    *model.Body
	method  *model.Method // and version tell whether the body is still there
	version uint16
	entry   int32
	class   model.Handle // a global one, so that the body is not unloaded meanwhile
	done    func()
	early   bool  // the body is not hot yet, so only cached code will do
	chore   chore // if it has no body
}

// chore is a task that compiles nothing.
type chore string

const (
	makeRoom  chore = "making room in the code cache"
	evictCold chore = "evicting cold code"
	fence     chore = "the end of training" // it only shows that the tasks before it are done
)

func (t Task) String() string {
	if t.chore != "" {
		return "(" + string(t.chore) + ")"
	}
	return fmt.Sprintf("%s@%d", t.method, t.entry)
}

// Abandon releases whoever waits for a task that cannot be run. Its body stays in baseline code.
func (t Task) Abandon() { t.done() }

// UseQueue gives the compiler a way to send tasks to whoever calls Optimize. Without
// one nothing is optimized. It must come before the first Compile.
func (c *Compiler) UseQueue(submit func(Task)) {
	if c.submit = submit; c.options.Level != options.Cold {
		c.vm.profiles = &profileStore{space: c.vm.space, arena: c.vm.space.NewArena()}
	}
}

func (c *Compiler) reportMask() uint32 {
	if c.options.Level == options.Hot {
		return 1<<4 - 1
	}
	return reportPeriod - 1
}

func (c *Compiler) attemptAt(body *model.Body, entry int32) (*history, *attempt) {
	h := c.histories[body]
	if h == nil {
		h = new(history)
		c.histories[body] = h
	}
	i, found := slices.BinarySearchFunc(h.entries, entry, func(a *attempt, entry int32) int { return cmp.Compare(a.entry, entry) })
	if !found {
		h.entries = slices.Insert(h.entries, i, &attempt{entry: entry})
	}
	return h, h.entries[i]
}

// Hot is called when baseline code reports the count of the Enter or Loop at index. It returns
// optimized code that the frame can enter there, if there is some. It is a safepoint.
func (c *Compiler) Hot(t *thread.Thread, body *model.Body, index int32) *model.Compiled {
	profile, eager := body.Counters(), c.options.Level == options.Hot
	calls, iterations := profile[0].Count, profile[index].Count
	if index != 0 && (iterations >= osrIterations || eager) {
		c.request(t, body, index)
	}
	if eager || calls >= hotCalls || index != 0 && calls >= warmCalls && iterations >= hotIterations || index != 0 && calls > 1 && iterations >= osrIterations {
		c.request(t, body, 0)
	}
	c.mu.Lock()
	_, a := c.attemptAt(body, index)
	a.reports++
	// Cached code may rely on what this run has yet to resolve, so it is tried a few times, at growing intervals.
	code, due := a.code, a.reports <= osrIterations/reportPeriod && bits.OnesCount(a.reports) == 1
	c.mu.Unlock()
	if due && code == nil && c.aotCache.has(body, index) {
		c.requestEarly(body, index)
	}
	return code
}

// newTask reports false unless the entry wants code, and none is on its way.
func (c *Compiler) newTask(body *model.Body, entry int32, early bool) (Task, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h, a := c.attemptAt(body, entry)
	if h.declined || a.queued || a.code != nil || body.Activity() < a.notBefore || c.awaitsRoom() {
		return Task{}, false
	}
	class, err := c.vm.space.Globals.New(body.Method().Class().Mirror())
	a.queued = err == nil
	return Task{body: body, method: body.Method(), version: body.Version, entry: entry, class: class, done: func() {}, early: early}, a.queued
}

// requestEarly asks for the code that an earlier run has left in the AOT cache.
func (c *Compiler) requestEarly(body *model.Body, entry int32) {
	if task, wanted := c.newTask(body, entry, true); wanted {
		c.submit(task)
	}
}

func (c *Compiler) request(t *thread.Thread, body *model.Body, entry int32) {
	task, wanted := c.newTask(body, entry, false)
	if !wanted {
		return
	}
	if c.options.Level != options.Hot {
		c.submit(task)
		return
	}
	var done atomic.Bool
	task.done = func() { done.Store(true); t.Signal() }
	c.submit(task)
	t.Await(done.Load)
}

// retryLater marks a's newest code as spent, and delays the next compilation. The delay grows, and in the end it gives up.
func (c *Compiler) retryLater(body *model.Body, h *history, a *attempt) {
	const mostDoublings = 10
	if a.id != nil {
		a.spent = append(a.spent, a.id)
	}
	a.notBefore = body.Activity() + c.reportMask()<<min(h.discarded/2, mostDoublings)
	if h.discarded++; h.discarded == maxRecompilations {
		h.declined = true
	}
}

// UncommonTrap discards code whose uncommon trap has fired, and counts the trap at its site. Other frames
// in the code keep running it, since its guards still protect them.
func (c *Compiler) UncommonTrap(code *model.Compiled, site framemap.Position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h, a := c.attemptAt(code.Body, code.Frames.Entry)
	if a.code != code {
		return
	}
	c.discard(code, site, "an uncommon trap", "a wrong guess")
	if profile := c.vm.space.BodyAt(site.Body).Counters(); profile != nil {
		profile[site.Index].Traps = min(profile[site.Index].Traps, math.MaxUint16-1) + 1
	} else {
		h.declined = true // the body has no profile in which to count the trap
	}
}

// SlowThrow notes that the runtime has had to handle an exception for optimized code. If that keeps happening at a
// site, the code is discarded, since the profile now has the next compilation handle it. That may not be possible, so
// it is tried only twice: once for the site, and once for a handler that has been found to run since.
func (c *Compiler) SlowThrow(code *model.Compiled, site framemap.Position) {
	const first, second = 4 * layout.OftenThrown, 32 * layout.OftenThrown
	c.mu.Lock()
	defer c.mu.Unlock()
	h, a := c.attemptAt(code.Body, code.Frames.Entry)
	if a.code != code || c.vm.space.Debugged || h.discarded >= maxRecompilations/2 {
		return
	}
	if h.slowThrows == nil {
		h.slowThrows = map[framemap.Position]int{}
	}
	if h.slowThrows[site]++; h.slowThrows[site] == first || h.slowThrows[site] == second {
		c.discard(code, site, "frequent exceptions", "frequent exceptions")
	}
}

// discard is for the current code of an entry.
func (c *Compiler) discard(code *model.Compiled, site framemap.Position, reason, logged string) {
	h, a := c.attemptAt(code.Body, code.Frames.Entry)
	c.makeNotEntrant(code)
	c.retryLater(code.Body, h, a)
	c.Deoptimized.Publish(Deoptimization{code, reason})
	if at := c.vm.space.BodyAt(site.Body); c.options.Verbose {
		fmt.Fprintf(c.log, "jit: %s@%d is discarded: %s at %s, bytecode %d: %s\n", code.Body.Method(), code.Frames.Entry, logged,
			at.Method(), at.BCI(site.Index), at.Program().Format(int(site.Index)))
	}
}
