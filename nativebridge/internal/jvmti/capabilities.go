package jvmti

import "github.com/troupe-vm/troupe/internal/invariant"

// capabilities is the first word of a jvmtiCapabilities. The second is unused.
type capabilities uint64

// In the order of jvmti.h.
const (
	canTagObjects capabilities = 1 << iota
	canWatchModification
	canWatchAccess
	canGetBytecodes
	canGetSynthetic
	canGetOwnedMonitors
	canGetContendedMonitor
	canGetMonitorInfo
	canPopFrame
	canRedefine
	canSignalThread
	canGetSourceFileName
	canGetLineNumbers
	canGetDebugExtension
	canAccessLocals
	canKeepMethodOrder
	canStep
	canSeeExceptions
	canSeeFramePops
	canBreak
	canSuspend
	canRedefineAnyClass
	canGetCurrentCPUTime
	canGetCPUTime
	canSeeMethodEntry
	canSeeMethodExit
	canHookAllClasses
	canSeeCompiledMethods
	canSeeMonitors
	canSeeVMAllocation
	canSeeNativeBinding
	canSeeCollections
	canSeeObjectFree
	canForceEarlyReturn
	canGetMonitorDepths
	canGetConstantPool
	canSetNativePrefix
	canRetransform
	canRetransformAnyClass
	canSeeHeapExhaustion
	canSeeThreadExhaustion
	canStartEarly
	canHookEarlyClasses
	canSampleAllocation
	canSupportVirtualThreads
	afterLastCapability
)

const (
	absent = canSeeVMAllocation | canSampleAllocation

	// needExactCode change how every method is lowered.
	needExactCode = canAccessLocals | canStep | canBreak | canPopFrame | canForceEarlyReturn
	// needDebugger make the interpreter call the debugger. After start-up they are available
	// only if some environment took them then.
	needDebugger = needExactCode | canWatchModification | canWatchAccess | canSeeExceptions | canSeeFramePops |
		canSeeMethodEntry | canSeeMethodExit

	// seeLocks show the objects that a thread has locked, so the optimizer must not remove those. It keeps them in exact code.
	seeLocks = canGetOwnedMonitors | canGetMonitorDepths

	// solo are for one environment at a time.
	solo = canSuspend | canBreak | canWatchModification | canWatchAccess
)

// potential returns what e could have. The caller holds a.mu.
func (a *Agents) potential(e *env) capabilities {
	possible := (afterLastCapability - 1) &^ absent
	if a.now() != onLoad {
		possible &^= (needDebugger | canHookEarlyClasses | canStartEarly) &^ capabilities(a.acquired.Load())
	}
	for _, other := range a.environments() {
		if other != e {
			possible &^= capabilities(other.possessed.Load()) & solo
		}
	}
	return possible
}

func (c *call) capabilitiesAt(i int) capabilities {
	return capabilities(*c.addr(i).U64()) & (afterLastCapability - 1)
}

func (c *call) getPotentialCapabilities() status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return put(c, 1, [2]capabilities{c.potential(c.env)})
}

func (c *call) getCapabilities() status { return put(c, 1, [2]uint64{c.env.possessed.Load()}) }

func (c *call) addCapabilities() status {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := c.capabilitiesAt(1)
	if wanted&^c.potential(c.env) != 0 {
		return notAvailable
	}
	c.env.possessed.Or(uint64(wanted))
	c.acquired.Or(uint64(wanted))
	if wanted&canRetransform != 0 {
		c.env.retransforms.Store(true)
	}
	return ok
}

func (c *call) relinquishCapabilities() status {
	c.t.StopTheWorld(func() { c.relinquish(c.capabilitiesAt(1)) })
	return ok
}

// relinquish also undoes what only a solo capability allowed. The world is stopped.
func (c *call) relinquish(unwanted capabilities) {
	invariant.WorldStopped()
	c.clearTraps(unwanted & capabilities(c.env.possessed.Load()))
	c.env.possessed.And(^uint64(unwanted))
}
