package jit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troupe-vm/troupe/internal/jitfault"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/remote"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
	intrinsicstubs "github.com/troupe-vm/troupe/jit/internal/stubs"
	"github.com/troupe-vm/troupe/thread"
)

// Backlog is the queue of tasks.
type Backlog interface {
	// Take gives a chore only to a thread that is alone in Optimize.
	Take() (task Task, ok bool)
	// Arrivals becomes ready when a task arrives in an empty queue.
	Arrivals() <-chan struct{}
}

// IsChore reports whether the task compiles nothing.
func (t Task) IsChore() bool { return t.chore != "" }

// optimization is a task that has been begun.
type optimization struct {
	recordingOracle
	task    Task
	request ssa.Request
	spent   [][]byte
	ordinal int
	start   time.Time
}

// MostWorkers returns how many threads may be in Optimize at once, if the VM would like some number.
func (c *Compiler) MostWorkers(wanted int) int {
	// One thread keeps a server busy. Logs of many lines must not mix, and bisection needs ordinals that repeat.
	if o := &c.options; c.server != nil || o.Inlining || len(o.Dump) > 0 || o.First != 0 || o.Last >= 0 {
		return 1
	}
	return wanted
}

// Optimize carries tasks out on t until there are none. It holds VM access only while it answers questions.
// The VM's own optimizer takes one task at a time on each thread, and a server several.
func (c *Compiler) Optimize(t *thread.Thread, tasks Backlog) {
	defer t.CloseScope(t.OpenScope())
	handles := &handlePool{t: t}
	for {
		arrivals := tasks.Arrivals()
		if c.server != nil && !c.server.HasRoom() {
			arrivals = nil
		} else if task, ok := tasks.Take(); ok {
			c.start(handles, task)
			continue
		}
		if c.server == nil || c.server.Pending() == 0 {
			return
		}
		c.awaitServer(t, arrivals)
	}
}

func (c *Compiler) start(handles *handlePool, task Task) {
	switch task.chore {
	case makeRoom:
		c.makeRoom(handles.t)
	case evictCold:
		c.evictCold(handles.t)
	case fence:
	default:
		c.dispatch(c.begin(handles, task))
		return
	}
	task.done()
}

// begin returns nil if the task is no longer wanted, or bisection skips it.
func (c *Compiler) begin(handles *handlePool, task Task) *optimization {
	c.reclaimIfDue(handles.t)
	c.mu.Lock()
	defer c.mu.Unlock()
	p, wanted := &optimization{task: task, start: time.Now()}, !c.vm.isFreed(task)
	if wanted {
		p.ordinal, wanted = c.nextOrdinal()
	}
	if !wanted {
		c.release(task)
		return nil
	}
	job := replay.Job{Body: c.vm.describeBody(task.body), Target: c.vm.target(), Entry: task.entry, Check: c.options.Check, DeoptPeriod: c.options.Deopt}
	job.Target = intrinsicstubs.Portable(&job.Body.Method, job.Target)
	p.recordingOracle = recordingOracle{oracle: newOracle(c, handles, task.body), classIndex: &c.classIndex, job: job}
	p.request = ssa.Request{Request: frontend.Request{Body: job.Body, Target: job.Target}, Entry: job.Entry, Check: job.Check, DeoptPeriod: job.DeoptPeriod}
	if matches(c.options.Dump, task.body.Method()) {
		p.request.Dump = c.log
	}
	if p.request.Dump != nil || c.options.Inlining {
		p.request.Decisions = c.log
	}
	_, earlier := c.attemptAt(task.body, task.entry)
	p.spent, c.inFlight = earlier.spent, append(c.inFlight, p.oracle)
	return p
}

func (c *Compiler) release(task Task) {
	c.vm.space.Globals.Delete(task.class)
	task.done()
}

func (c *Compiler) dispatch(p *optimization) {
	switch {
	case p == nil:
	case c.server != nil && p.request.Decisions == nil: // only the VM's own optimizer can log its decisions
		p.t.Blocking(func() { c.server.Submit(p, p.spent) })
	default:
		c.optimizeHere(p)
	}
}

func (c *Compiler) optimizeHere(p *optimization) {
	p.profileCopies = c.spareProfiles.Take()
	defer c.spareProfiles.GiveBack(p.profileCopies)
	defer p.profileCopies.Reset()
	var done outcome
	p.t.Blocking(func() {
		if c.aotCache != nil {
			done = c.aotCache.loadOrCompile(&p.recordingOracle, p.task, &p.request, p.spent)
		} else {
			done.Code, done.err = ssa.Compile(p.oracle, &p.request)
		}
	})
	c.finish(p, done)
}

// outcome is the result of optimizing a task, here or on a server.
type outcome struct {
	remote.Result
	fromAOTCache bool // it is from the shared cache
	err          error
}

func (o *outcome) provenance() string {
	var provenance string
	if o.fromAOTCache {
		provenance = ", from the shared cache"
	} else if o.Cached {
		provenance = fmt.Sprintf(", from a server's cache in %d round trips", o.RoundTrips)
	} else if o.ID != nil {
		provenance = fmt.Sprintf(", by a server in %d round trips", o.RoundTrips)
	}
	for _, reason := range o.Rejected {
		provenance += fmt.Sprintf("; in cached code %v", reason)
	}
	return provenance
}

// finish installs the code, or decides when to try again.
func (c *Compiler) finish(p *optimization, done outcome) {
	task, err := p.task, done.err
	defer c.release(task)
	defer p.Restart()
	if c.server != nil {
		c.effort.addOverlapping(p.start)
	} else {
		c.effort.add(p.start)
	}
	if isFault(err) {
		jitfault.Record(task, err)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	var compiled *model.Compiled
	c.inFlight = slices.DeleteFunc(c.inFlight, func(o *oracle) bool { return o == p.oracle })
	if p.cancelled || errors.Is(err, remote.ErrInterrupted) {
		c.cancel(task, errors.New("its compilation is cancelled"))
		return
	} else if errors.Is(err, errNotCached) {
		c.cancel(task, err)
		return
	}
	if err == nil && task.body.Trapped.Load() {
		err = errOutdated
	}
	if err == nil {
		compiled, err = c.installOptimized(p.oracle, task, done.Code)
	}
	if errors.Is(err, errFull) {
		c.cancel(task, err)
		return
	}
	h, a := c.attemptAt(task.body, task.entry)
	a.queued, a.code, a.id = false, compiled, done.ID
	if err != nil {
		c.retryLater(task.body, h, a)
		h.declined = h.declined || errors.Is(err, ssa.ErrTooCostly)
	}
	switch {
	case err != nil && (c.options.Verbose || isFault(err)):
		fmt.Fprintf(c.log, "jit: %d %s is not optimized: %v\n", p.ordinal, task, err)
	case c.options.Verbose:
		fmt.Fprintf(c.log, "jit: %d %s optimized: %d bytes at %#x in %d us%s\n",
			p.ordinal, task, compiled.Code.Size, compiled.Code.Start, time.Since(p.start).Microseconds(), done.provenance())
	}
	if err == nil && p.request.Dump != nil {
		fmt.Fprint(c.log, disassemble(compiled.Code))
	}
}

// isFault reports whether err is a bug in a compiler, and not one of the expected reasons for having no code.
func isFault(err error) bool {
	usual := []error{nil, ssa.ErrDeclined, remote.ErrInterrupted, errNotCached, errOutdated, errFull, errNoRoom}
	return !slices.ContainsFunc(usual, func(reason error) bool { return errors.Is(err, reason) })
}

// cancel lets a task be requested again, without counting a failure against its body.
func (c *Compiler) cancel(task Task, reason error) {
	if !c.vm.isFreed(task) {
		_, a := c.attemptAt(task.body, task.entry)
		a.queued = false
	}
	if c.options.Verbose {
		fmt.Fprintf(c.log, "jit: %s is not optimized: %v\n", task, reason)
	}
}
