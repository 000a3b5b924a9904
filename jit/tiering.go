package jit

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	"github.com/troupe-vm/troupe/thread"
)

const (
	// Baseline code reports each time that a count reaches a multiple of this.
	reportPeriod = 1 << 10
	// A body is optimized after hotCalls calls, or after warmCalls if one of its loops
	// has made hotIterations turns. A loop gets code of its own after osrIterations.
	hotCalls      = 5 * reportPeriod
	warmCalls     = 20
	hotIterations = 16 * reportPeriod
	osrIterations = 48 * reportPeriod

	// After this many wrong guesses a body stays in baseline code.
	maxRecompilations = 40
)

// history is what has happened to a body in the top tier.
type history struct {
	entries   map[int32]*attempt // by the index where the code is entered
	discarded int
	declined  bool // for good, so its baseline code needs no counters
}

// attempt is the optimized code for one entry.
type attempt struct {
	queued bool
	code   *model.Compiled
	// notBefore is the count at the entry that the next compilation waits for, so
	// that the profile can catch up with a wrong guess.
	notBefore uint32
	// id names the newest code, if a server or the shared cache has given it. spent names
	// that which has proved wrong, and is not to be used again.
	id      []byte
	spent   [][]byte
	reports uint // by baseline code
}

// Task is a compilation that is waiting for the compiler actor.
type Task struct {
	body  *model.Body
	entry int32
	class model.Handle // a global one, so that the body is not unloaded meanwhile
	done  func()
	early bool // the body is not hot yet, so only cached code will do
	evict bool // it has no body, and asks for room in the code cache
}

func (t Task) String() string { return fmt.Sprintf("%s@%d", t.body.Method, t.entry) }

// Abandon releases whoever waits for a task that cannot be run. Its body stays in baseline code.
func (t Task) Abandon() { t.done() }

// UseQueue gives the compiler a way to send tasks to whoever calls Optimize. Without
// one there is no top tier. It must come before the first Compile.
func (c *Compiler) UseQueue(submit func(Task)) {
	c.submit, c.vm.profiles = submit, c.options.Level != options.Cold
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
		h = &history{entries: map[int32]*attempt{}}
		c.histories[body] = h
	}
	if h.entries[entry] == nil {
		h.entries[entry] = &attempt{}
	}
	return h, h.entries[entry]
}

// Hot hears that baseline code has run the Enter or Loop at index many times. It returns
// optimized code that can take the frame over there, if there is some. It is a safepoint.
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
	class, err := c.vm.space.Globals.New(body.Method.Class.Mirror())
	a.queued = err == nil
	return Task{body: body, entry: entry, class: class, done: func() {}, early: early}, a.queued
}

// requestEarly asks for the code that an earlier run has found worth making.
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

// retryLater asks for other code than a's newest. It doubles the wait each time, and in the end gives up.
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

// UncommonTrap discards code that has failed a guard, and notes what not to guess again.
// Frames that are in the code go on, as its other guards still protect them.
func (c *Compiler) UncommonTrap(code *model.Compiled, site framemap.Position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body := code.Body
	h, a := c.attemptAt(body, code.Frames.Entry)
	if a.code != code {
		return
	}
	c.makeNotEntrant(code)
	c.retryLater(body, h, a)
	trapped := c.vm.space.Bodies.Get(site.Body)
	if profile := trapped.Counters(); profile != nil {
		profile[site.Index].Traps++
	} else {
		h.declined = true // there was no room to remember it
	}
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: %s@%d is discarded: a wrong guess at %s, bytecode %d: %s\n", body.Method, code.Frames.Entry,
			trapped.Method, trapped.Program.BCI[site.Index], trapped.Program.Format(int(site.Index)))
	}
}

// forgetReceivers clears from every profile the classes that are being unloaded.
func (c *Compiler) forgetReceivers() {
	for body := range c.vm.space.Bodies.All() {
		profile := body.Counters()
		for i := range profile {
			for n, class := range profile[i].Classes {
				if class != 0 && c.vm.space.ClassAt(class).LoaderData.IsUnloading() {
					profile[i].Classes[n], profile[i].Others = 0, profile[i].Others+1
				}
			}
		}
	}
}

// profileOf returns the Offset of a body's counters, or 0 if it is to have none.
func (v *view) profileOf(body *model.Body) layout.Offset {
	size := len(body.Program.Code)
	if !v.profiles || size > ssa.MaxInstructions || body.Flags&(classfile.AccNative|classfile.AccAbstract) != 0 {
		return 0
	}
	if body.Profile.Load() == 0 {
		if at, err := body.Method.Class.LoaderData.Arena.Allocate(size * mem.SizeOf[layout.Counters]()); err == nil {
			body.Profile.CompareAndSwap(0, uint64(at))
		}
	}
	return layout.Offset(body.Profile.Load())
}
