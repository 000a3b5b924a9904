// Package observer counts a program's callbacks from inside Troupe, on a board
// that has one record for each. A record's name is "ffm" or "jni", a space, and the callback's.
package observer

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// Observer is a vm.Observer.
type Observer struct {
	board *board.Board
	// Go reads the clock without a system call only relative to a Time.
	epoch   time.Time
	epochAt int64
	begin   sync.Once

	callers  sync.Map     // of *caller, by *thread.Thread
	callees  sync.Map     // of record numbers, by callee
	unloaded atomic.Int64 // the count of classes when callees was last cleared

	mu        sync.Mutex
	callbacks map[string][]callback // by name
	used      int                   // records
}

// caller is what only its own thread touches.
type caller struct {
	justAttached bool
	open         []call         // the innermost last
	countedIn    []*board.Tally // as one of their Threads
}

// call is a call that has begun. Its tally is nil if it is of no interest.
type call struct {
	tally    *board.Tally
	start    int64
	measured bool
}

// New returns an observer for the board that this process has inherited. Until the
// first call, the board's Warmup.End holds the length of the warm-up.
func New() (*Observer, error) {
	file := os.NewFile(board.Descriptor, "board")
	b, err := board.Open(file)
	if err != nil {
		return nil, err
	}
	o := &Observer{board: b, epoch: time.Now(), epochAt: board.Now(), callbacks: map[string][]callback{}}
	o.measureClock()
	return o, file.Close() // the program's children have no use for it
}

func (o *Observer) now() int64 { return o.epochAt + int64(time.Since(o.epoch)) }

// measureClock takes the best of several rounds, since any one may be interrupted.
func (o *Observer) measureClock() {
	const readings = 256
	var rounds [16]int64
	for i := range rounds {
		start := o.now()
		for range readings {
			rounds[i] = o.now() - start
		}
	}
	o.board.ClockCost.Store(slices.Min(rounds[:]) / readings)
}

// callback is what has a record.
type callback struct {
	target
	number int
}

// recordFor returns the number of a callback's record, and whether it has that to itself. The last is shared by all that do not fit.
func (o *Observer) recordFor(via string, t target) (number int, own bool) {
	name := via + " " + t.name()
	o.mu.Lock()
	defer o.mu.Unlock()
	namesakes := o.callbacks[name]
	if i := slices.IndexFunc(namesakes, func(c callback) bool { return c.equal(&t) }); i >= 0 {
		return namesakes[i].number, true
	}
	number = o.used
	if number == len(o.board.Records)-1 {
		o.board.Records[number].SetName("any (other callbacks)")
		return number, false
	}
	o.used++
	o.callbacks[name] = append(namesakes, callback{t, number})
	if len(namesakes) > 0 {
		name += fmt.Sprintf(" #%d", len(namesakes)+1)
	}
	o.board.Records[number].SetName(name)
	return number, true
}

func (o *Observer) callerOf(t *thread.Thread) *caller {
	c, known := o.callers.Load(t)
	if !known {
		c = new(caller)
		o.callers.Store(t, c)
	}
	return c.(*caller)
}

// Attached records an attachment, which is counted for t's first callback.
func (o *Observer) Attached(t *thread.Thread) { o.callerOf(t).justAttached = true }

// Ended forgets t.
func (o *Observer) Ended(t *thread.Thread) { o.callers.Delete(t) }

// NewStub gives all the stubs of one callback the same record.
func (o *Observer) NewStub(vm *vm.VM, handle model.Ref) int {
	number, _ := o.recordFor("ffm", targetOf(vm, handle))
	return number
}

// BeginUpcall starts the clock.
func (o *Observer) BeginUpcall(t *thread.Thread, stub int) { o.open(o.callerOf(t), stub) }

// BeginJNI starts the clock, unless the method is the JDK's. Its own libraries call many of those.
func (o *Observer) BeginJNI(t *thread.Thread, m *model.Method, receiver model.Ref, virtual bool) {
	c, called := o.callerOf(t), calleeOf(t.Space, m, receiver, virtual)
	if called.method.Class().Loader().Privileged {
		c.open = append(c.open, call{})
		return
	}
	if now := t.Space.Unloaded.Load(); o.unloaded.Load() != now { // other classes may have taken their places
		o.callees.Clear()
		o.unloaded.Store(now)
	}
	if number, known := o.callees.Load(called); known {
		o.open(c, number.(int))
		return
	}
	number, own := o.recordFor("jni", target{callees: []callee{called}})
	if own {
		o.callees.Store(called, number)
	}
	o.open(c, number)
}

func (o *Observer) open(c *caller, number int) {
	b := o.board
	o.begin.Do(func() {
		now := o.now()
		b.Warmup.Start.Store(now)
		b.Measured.Start.Store(b.Warmup.End.Add(now))
	})
	next := call{tally: &b.Records[number].Warmup}
	if o.now() >= b.Measured.Start.Load() {
		next = call{tally: &b.Records[number].Measured, measured: true}
	}
	if c.justAttached {
		c.justAttached = false
		next.tally.Attaches.Add(1)
	}
	if !slices.Contains(c.countedIn, next.tally) {
		c.countedIn = append(c.countedIn, next.tally)
		next.tally.Threads.Add(1)
	}
	c.open = append(c.open, next)
	c.open[len(c.open)-1].start = o.now() // last, to leave the work above out
}

// End stops the clock.
func (o *Observer) End(t *thread.Thread, threw bool) {
	end, c := o.now(), o.callerOf(t)
	last := c.open[len(c.open)-1]
	c.open = c.open[:len(c.open)-1]
	if last.tally == nil {
		return
	}
	if threw {
		last.tally.Exceptions.Add(1)
	}
	last.tally.Count(last.start, end)
	if last.measured {
		o.board.Plot(end, end-last.start)
	}
}

// Halting counts the exception that is ending the VM, if one is. The JDK's handler
// for it exits from within the upcall, which therefore has no End.
func (o *Observer) Halting(t *thread.Thread) {
	o.board.Halted.Store(1)
	if len(o.callerOf(t).open) == 0 {
		return
	}
	for f := range t.Frames() {
		if m := f.Body.Method(); m.Name() == "handleUncaughtException" && m.Class().Name() == "jdk/internal/foreign/abi/SharedUtils" {
			o.End(t, true)
			return
		}
	}
}
