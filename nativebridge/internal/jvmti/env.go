package jvmti

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// env is one jvmtiEnv.
type env struct {
	address   mem.Addr // the jvmtiEnv*, which points to the address of the function table
	disposed  atomic.Bool
	possessed atomic.Uint64 // capabilities
	enabled   atomic.Uint64 // the events that it wants of every thread
	callbacks [eventCount]atomic.Uint64
	storage   atomic.Uint64
	// retransforms puts its ClassFileLoadHook among the retransforming ones. It stays set if the capability is given up.
	retransforms atomic.Bool

	prefixes []string // of native methods; Agents.mu guards them
	tags     tagTable
}

func (e *env) has(c capabilities) bool { return capabilities(e.possessed.Load())&c == c }

// The parts of a version number.
const (
	versionInterface = 0x30000000
	majorShift       = 16
	minorShift       = 8
	latestMajor      = 25
)

func isSupported(version int32) bool {
	switch major, minor := version>>majorShift&0xfff, version>>minorShift&0xff; major {
	case 1:
		return minor <= 2
	case 9, 11:
		return minor == 0
	default:
		return major >= 13 && major <= latestMajor
	}
}

// NewEnv implements jni.Tools.
func (a *Agents) NewEnv(t *thread.Thread, version int32) mem.Addr {
	if now := a.now(); !isSupported(version) || now != onLoad && now != live {
		return 0
	}
	e := &env{address: allocate(mem.SizeOf[mem.Addr]())}
	var err error
	t.StopTheWorld(func() {
		if a.entries == nil {
			if err = a.open(); err != nil {
				return
			}
		}
		*mem.At[mem.Addr](e.address) = a.table
		a.envs.Store(new(append(slices.Clip(a.environments()), e)))
	})
	if err != nil {
		return 0
	}
	return e.address
}

// open makes the function table and listens to the VM's events. The world is stopped.
func (a *Agents) open() (err error) {
	invariant.WorldStopped()
	a.functions = functions()
	if a.entries, err = gate.NewTable(len(a.functions), a.serve, a.Life.Fail); err != nil {
		return err
	}
	table := mem.Slice[mem.Addr](allocate(len(a.functions)*mem.SizeOf[mem.Addr]()), len(a.functions)-1)
	for i := range table {
		if number := i + 1; a.functions[number].run != nil {
			table[i] = a.entries.Entry(number)
		}
	}
	a.table = mem.Of(&table[0])
	a.threads, a.originals, a.transformed = map[int64]*javaThread{}, map[*model.Class][]byte{}, map[*model.Module]bool{}
	a.replacing, a.standIns = map[replacement][]byte{}, map[*model.Body]*model.Method{}
	a.traps = traps{map[*model.Body][]int32{}, map[watch]bool{}}
	a.Classes.Agents, a.Engine.Debugger, a.Threads.Watcher = a, a, a
	a.Space.Unloading.Listen(a.forget)
	a.Space.Unloading.Listen(a.unloading)
	a.Redefiner.Replaced.Listen(func(r redefine.Replacement) { a.replaced(r.Thread, r.Class) })
	a.Threads.Running.Listen(a.threadStarted)
	a.Threads.Exiting.Listen(a.threadEnding)
	a.Threads.Ended.Listen(a.threadEnded)
	a.Threads.Refused.Listen(a.threadRefused)
	a.Heap.Collecting.Listen(a.collecting)
	a.Heap.Collected.Listen(a.collected)
	a.Engine.OutOfMemory.ListenFirst(a.exhausted) // another listener may end the VM
	if a.Compiler != nil {
		a.Compiler.Installed.Listen(a.codeInstalled)
		a.Compiler.Freed.Listen(a.codeFreed)
	}
	return nil
}

// forget drops what is known of classes that are being unloaded.
func (a *Agents) forget(dead model.Unloading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range dead.Classes {
		delete(a.originals, c)
	}
	maps.DeleteFunc(a.transformed, func(m *model.Module, _ bool) bool { return m.Loader.IsUnloading() })
	maps.DeleteFunc(a.standIns, func(_ *model.Body, m *model.Method) bool { return m.Class().LoaderData().IsUnloading() })
	maps.DeleteFunc(a.breakpoints, func(body *model.Body, _ []int32) bool { return body.Method().Class().LoaderData().IsUnloading() })
	maps.DeleteFunc(a.watches, func(w watch, _ bool) bool { return w.field.Class().LoaderData().IsUnloading() })
}

// environments includes those that have been disposed of, which want no events.
func (a *Agents) environments() []*env {
	if envs := a.envs.Load(); envs != nil {
		return *envs
	}
	return nil
}

func (a *Agents) envAt(address mem.Addr) *env {
	for _, e := range a.environments() {
		if e.address == address && !e.disposed.Load() {
			return e
		}
	}
	return nil
}

func (c *call) disposeEnvironment() status {
	e := c.env
	c.t.StopTheWorld(func() {
		c.mu.Lock()
		e.disposed.Store(true)
		e.enabled.Store(0)
		e.prefixes = nil
		for _, j := range c.threads {
			delete(j.views, e)
		}
		c.mu.Unlock()
		c.relinquish(capabilities(e.possessed.Load()))
		e.tags.drop(&c.Space.Weak, func(tagged) bool { return true })
		c.gatherWanted()
		c.applyAllRequests()
	})
	return ok
}

func (c *call) getEnvironmentLocalStorage() status { return put(c, 1, c.env.storage.Load()) }

func (c *call) setEnvironmentLocalStorage() status {
	c.env.storage.Store(c.frame.Arg(1))
	return ok
}

func (c *call) getVersionNumber() status {
	return put[int32](c, 1, versionInterface|latestMajor<<majorShift)
}

func (c *call) getPhase() status { return put(c, 1, c.phaseOf(c.env)) }
