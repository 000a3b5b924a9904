package jvmti

import (
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// eventQueue holds the events that arose where no agent's code could run: in a collection,
// or in a compiler. A service thread sends them in order, and exists only while there are any.
type eventQueue struct {
	mu      invariant.Mutex[invariant.AgentTable]
	events  []func(*thread.Thread)
	serving bool
	server  atomic.Pointer[thread.Thread]
}

// postLater queues an event for the service thread. It is no safepoint.
func (a *Agents) postLater(send func(*thread.Thread)) {
	b := &a.eventQueue
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, send)
	if !b.serving {
		b.serving = true
		go a.RunAsThread(b.serve)
	}
}

func (b *eventQueue) serve(t *thread.Thread) {
	for {
		b.mu.Lock()
		batch := b.events
		b.events, b.serving = nil, len(batch) > 0
		if b.serving {
			b.server.Store(t)
		}
		b.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		for _, send := range batch {
			send(t)
		}
	}
}

// flush waits for the events that have been queued. It gives up after a while, as a callback may be waiting for t.
func (a *Agents) flush(t *thread.Thread) {
	const timeout = 2 * time.Second
	b := &a.eventQueue
	b.mu.Lock()
	idle := !b.serving || b.server.Load() == t
	b.mu.Unlock()
	if idle {
		return
	}
	done := make(chan struct{})
	a.postLater(func(*thread.Thread) { close(done) })
	t.Blocking(func() {
		select {
		case <-done:
		case <-time.After(timeout):
		}
	})
}

// codeLocation is a jvmtiAddrLocationMap.
type codeLocation struct {
	address mem.Addr
	bci     int64
}

// locationsIn returns the calls and safepoints of code. Inlined code is attributed to its outermost call.
func locationsIn(code *model.Compiled) (locations []codeLocation) {
	add := func(offset, index int32) {
		locations = append(locations, codeLocation{code.Code.Start.Plus(offset), int64(max(code.Body.BCI(index), 0))})
	}
	for _, p := range code.Returns {
		add(p.Offset, p.Index)
	}
	if code.Frames == nil {
		return locations
	}
	for p := range code.Frames.All {
		scope := p.Scope
		for scope.Outer != nil {
			scope = scope.Outer
		}
		add(p.Offset, scope.Index)
	}
	return locations
}

// compiledEvent returns a function that sends CompiledMethodLoad to one environment.
func (a *Agents) compiledEvent(code *model.Compiled) func(*thread.Thread, *env) {
	id, region, locations := a.idOf(code.Body.Method()), code.Code, locationsIn(code)
	return func(t *thread.Thread, e *env) {
		table := allocate(len(locations) * mem.SizeOf[codeLocation]())
		defer gate.Free(table)
		copy(mem.Slice[codeLocation](table, len(locations)), locations)
		a.deliver(t, e, compiledMethodLoad, word(id), word(int64(region.Size)), word(region.Start), word(int64(len(locations))), word(table), argument{})
	}
}

func (a *Agents) codeInstalled(code *model.Compiled) {
	if !a.wants(compiledMethodLoad) {
		return
	}
	send := a.compiledEvent(code)
	a.postLater(func(t *thread.Thread) {
		for _, e := range a.environments() {
			if a.wants(compiledMethodLoad) && a.isEnabled(e, nil, compiledMethodLoad) {
				send(t, e)
			}
		}
	})
}

func (a *Agents) codeFreed(code *model.Compiled) {
	if a.wants(compiledMethodUnload) {
		id := a.idOf(code.Body.Method())
		a.postLater(func(t *thread.Thread) { a.post(t, compiledMethodUnload, word(id), word(code.Code.Start)) })
	}
}

func (c *call) generateEvents() status {
	switch ev := c.int(1) - firstEvent; {
	case ev == int32(dynamicCodeGenerated):
		return ok // the interpreter is not generated, and stubs are not reported
	case ev != int32(compiledMethodLoad):
		return illegalArgument
	case !c.env.has(canSeeCompiledMethods):
		return mustPossessCapability
	case !c.isEnabled(c.env, nil, compiledMethodLoad):
		return ok
	}
	var sends []func(*thread.Thread, *env)
	for _, code := range c.Space.Code.All() {
		c.t.Hold(code.Body.Method().Class().Mirror())
		sends = append(sends, c.compiledEvent(code))
	}
	for _, send := range sends {
		send(c.t, c.env)
	}
	return ok
}

func (a *Agents) collecting(gc.CollectionStart) { a.postStopped(collectionStart) }

// collected drops the tags of objects that have died, and queues their ObjectFree events.
func (a *Agents) collected(gc.Collection) {
	for _, e := range a.environments() {
		if freed := e.tags.sweep(&a.Space.Weak); len(freed) > 0 && a.isEnabled(e, nil, objectFree) {
			a.postLater(func(t *thread.Thread) {
				for _, tag := range freed {
					if a.wants(objectFree) && a.isEnabled(e, nil, objectFree) {
						a.deliver(t, e, objectFree, word(tag))
					}
				}
			})
		}
	}
	a.postStopped(collectionFinish)
}

// The flags of ResourceExhausted.
const willThrow, ofJavaHeap, ofThreads = 1, 2, 4

func (a *Agents) exhausted(e interp.Exhaustion) {
	flags := int32(willThrow)
	if e.Cause == gc.ErrHeapFull {
		flags |= ofJavaHeap
	}
	a.postExhausted(e.Thread, flags, e.Cause)
}

func (a *Agents) threadRefused(r thread.Refusal) {
	a.postExhausted(r.Parent, willThrow|ofThreads, r.Cause)
}

func (a *Agents) postExhausted(t *thread.Thread, flags int32, cause *model.Throw) {
	if a.wants(resourceExhausted) {
		description := newText(cause.Message)
		a.post(t, resourceExhausted, word(flags), argument{}, word(description))
		gate.Free(description)
	}
}
