package jvmti

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// event is a jvmtiEvent minus firstEvent. The extension events come before those of jvmtiEventCallbacks.
type event uint8

const firstEvent, firstStandardEvent = 47, vmInit

const (
	virtualThreadUnmount event = iota
	virtualThreadMount
	classUnload
	vmInit
	vmDeath
	threadStart
	threadEnd
	classFileLoadHook
	classLoad
	classPrepare
	vmStart
	exceptionThrown
	exceptionCatch
	singleStep
	framePop
	breakpoint
	fieldAccess
	fieldModification
	methodEntry
	methodExit
	nativeMethodBind
	compiledMethodLoad
	compiledMethodUnload
	dynamicCodeGenerated
	dataDumpRequest
	_
	monitorWait
	monitorWaited
	monitorContendedEnter
	monitorContendedEntered
	_
	_
	_
	resourceExhausted
	collectionStart
	collectionFinish
	objectFree
	vmObjectAlloc
	_
	sampledObjectAlloc
	virtualThreadStart
	virtualThreadEnd
	eventCount
)

func (e event) bit() uint64 { return 1 << e }

// switched returns a set of events with or without e.
func (e event) switched(set uint64, on bool) uint64 {
	if on {
		return set | e.bit()
	}
	return set &^ e.bit()
}

// prefix is what a callback takes after the jvmtiEnv, and before its own arguments.
type prefix uint8

const (
	bare prefix = iota
	withJNI
	withThread // a JNIEnv and a jthread
)

type eventRules struct {
	needs  capabilities
	when   phases // zero for a number that is no event
	prefix prefix
	global bool // it cannot be enabled for one thread
}

var events = [eventCount]eventRules{
	virtualThreadUnmount:    {canSupportVirtualThreads, inLive, withThread, false},
	virtualThreadMount:      {canSupportVirtualThreads, inLive, withThread, false},
	classUnload:             {0, inLive, withJNI, false},
	vmInit:                  {0, inLive, withThread, true},
	vmDeath:                 {0, inLive, withJNI, false},
	threadStart:             {0, started, withThread, true},
	threadEnd:               {0, started, withThread, false},
	classFileLoadHook:       {0, inPrimordial | started, withJNI, false},
	classLoad:               {0, started, withThread, false},
	classPrepare:            {0, started, withThread, false},
	vmStart:                 {0, started, withJNI, true},
	exceptionThrown:         {canSeeExceptions, inLive, withThread, false},
	exceptionCatch:          {canSeeExceptions, inLive, withThread, false},
	singleStep:              {canStep, inLive, withThread, false},
	framePop:                {canSeeFramePops, inLive, withThread, false},
	breakpoint:              {canBreak, inLive, withThread, false},
	fieldAccess:             {canWatchAccess, inLive, withThread, false},
	fieldModification:       {canWatchModification, inLive, withThread, false},
	methodEntry:             {canSeeMethodEntry, inLive, withThread, false},
	methodExit:              {canSeeMethodExit, inLive, withThread, false},
	nativeMethodBind:        {canSeeNativeBinding, inPrimordial | started, withThread, false},
	compiledMethodLoad:      {canSeeCompiledMethods, started, bare, true},
	compiledMethodUnload:    {canSeeCompiledMethods, started, bare, true},
	dynamicCodeGenerated:    {0, inPrimordial | started, bare, true},
	dataDumpRequest:         {0, inLive, bare, true},
	monitorWait:             {canSeeMonitors, inLive, withThread, false},
	monitorWaited:           {canSeeMonitors, inLive, withThread, false},
	monitorContendedEnter:   {canSeeMonitors, inLive, withThread, false},
	monitorContendedEntered: {canSeeMonitors, inLive, withThread, false},
	resourceExhausted:       {0, inLive, withJNI, false},
	collectionStart:         {canSeeCollections, inLive, bare, false},
	collectionFinish:        {canSeeCollections, inLive, bare, false},
	objectFree:              {canSeeObjectFree, inLive, bare, false},
	vmObjectAlloc:           {canSeeVMAllocation, inLive, withThread, false},
	sampledObjectAlloc:      {canSampleAllocation, inLive, withThread, false},
	virtualThreadStart:      {canSupportVirtualThreads, inLive, withThread, true},
	virtualThreadEnd:        {canSupportVirtualThreads, inLive, withThread, false},
}

func (c *call) setEventCallbacks() status {
	var given []uint64
	callbacks := c.env.callbacks[firstStandardEvent:]
	if c.addr(1) != 0 {
		given = mem.Slice[uint64](c.addr(1), min(int(c.int(2))/mem.SizeOf[mem.Addr](), len(callbacks)))
	}
	for i := range callbacks {
		var callback uint64
		if i < len(given) {
			callback = given[i]
		}
		callbacks[i].Store(callback)
	}
	return ok
}

func (c *call) setEventNotificationMode() status {
	mode, number := c.int(1), c.int(2)-firstEvent
	if c.handle(3) != 0 && !c.isAlive(c.ref(3)) {
		return threadNotAlive
	}
	if number < 0 || number >= int32(eventCount) || events[number].when == 0 {
		return invalidEventType
	}
	ev, enable := event(number), mode == 1
	switch {
	case mode != 0 && !enable, c.handle(3) != 0 && events[ev].global:
		return illegalArgument
	case enable && !c.env.has(events[ev].needs):
		return mustPossessCapability
	}
	if ev == objectFree && !enable && c.handle(3) == 0 {
		c.flush(c.t)
	}
	if enable && events[ev].needs == canSupportVirtualThreads {
		c.followVirtualThreads(c.t)
	}
	c.mu.Lock()
	if c.handle(3) == 0 {
		c.env.enabled.Store(ev.switched(c.env.enabled.Load(), enable))
	} else {
		view := c.stateOf(c.ref(3)).view(c.env)
		view.enabled = ev.switched(view.enabled, enable)
	}
	c.mu.Unlock()
	c.gatherWanted()
	if ev == singleStep || ev == methodEntry || ev == methodExit {
		c.t.StopTheWorld(c.applyAllRequests)
	}
	return ok
}

// gatherWanted recomputes Agents.wanted, after an event has been enabled or disabled.
func (a *Agents) gatherWanted() {
	a.mu.Lock()
	defer a.mu.Unlock()
	var wanted uint64
	for _, e := range a.environments() {
		wanted |= e.enabled.Load()
	}
	for _, j := range a.threads {
		for _, view := range j.views {
			wanted |= view.enabled
		}
	}
	a.wanted.Store(wanted)
}

// wants is the quick test of whether an event could be sent now.
func (a *Agents) wants(ev event) bool {
	return a.wanted.Load()&ev.bit() != 0 && events[ev].when.allows(a.now())
}

// isEnabled reports whether e wants an event of t, which may be nil.
func (a *Agents) isEnabled(e *env, t *thread.Thread, ev event) bool {
	if e.callbacks[ev].Load() == 0 || !events[ev].when.allows(a.phaseOf(e)) {
		return false
	}
	if e.enabled.Load()&ev.bit() != 0 {
		return true
	}
	if t == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.threads[a.keyOf(t)]
	return j != nil && j.views[e] != nil && j.views[e].enabled&ev.bit() != 0
}

// argument is an argument of a callback: an object, of which C gets a local reference, or else a word.
type argument struct {
	object model.Handle
	bits   uintptr
}

func objectArgument(object model.Handle) argument { return argument{object: object} }

func word[T ~int32 | ~int64 | ~uint8 | ~uint64 | ~uintptr](bits T) argument {
	return argument{bits: uintptr(bits)}
}

// post sends an event of t to each environment that wants it. It is a safepoint.
func (a *Agents) post(t *thread.Thread, ev event, args ...argument) {
	if !a.wants(ev) || events[ev].prefix == withThread && !a.isVisible(t) {
		return
	}
	for _, e := range a.environments() {
		if a.isEnabled(e, t, ev) {
			a.deliver(t, e, ev, args...)
		}
	}
}

// deliver calls one callback.
func (a *Agents) deliver(t *thread.Thread, e *env, ev event, args ...argument) {
	callback := mem.Addr(e.callbacks[ev].Load())
	if callback == 0 {
		return
	}
	a.JNI.CallOut(t, callback, func() []uintptr {
		local := func(object model.Ref) uintptr {
			if object == model.Null {
				return 0
			}
			return uintptr(t.Hold(object))
		}
		words := []uintptr{uintptr(e.address), uintptr(t.Env), local(current(t))}[:1+events[ev].prefix]
		if a.phaseOf(e) == primordial {
			clear(words[1:])
		}
		for _, arg := range args {
			words = append(words, arg.bits|local(arg.object.Get()))
		}
		return words
	})
}

// postStopped sends an event while the world is stopped. Its callback can use neither JNI nor the heap.
func (a *Agents) postStopped(ev event) {
	if !a.wants(ev) {
		return
	}
	for _, e := range a.environments() {
		if callback := e.callbacks[ev].Load(); callback != 0 && a.isEnabled(e, nil, ev) {
			gate.Call(mem.Addr(callback), uintptr(e.address))
		}
	}
}

// RequestDump sends DataDumpRequest, for SIGQUIT or jcmd.
func (a *Agents) RequestDump(t *thread.Thread) { a.post(t, dataDumpRequest) }
