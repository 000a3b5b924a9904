// Package eventlog listens to a VM's events. It writes their lines for -Xlog, and keeps
// the latest of each kind for jcmd's VM.events and for a crash report.
package eventlog

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/actors/supervisor"
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// Recorder is the recent events of one VM.
type Recorder struct {
	vm       *vm.VM
	log      *logging.Log
	started  time.Time
	lastStop time.Time // when it ended; only the supervisor uses it

	compiled, deoptimized                ring[codeEvent]
	loaded, unloaded, redefined, general ring[namedEvent]
	collections                          ring[collectionEvent]
	stops                                ring[stopEvent]
}

// Start comes before any Java code runs. The compiler may be nil.
func Start(vm *vm.VM, actors *supervisor.System, compiler *jit.Compiler, threadName func(*thread.Thread) string) *Recorder {
	r := &Recorder{vm: vm, log: vm.Log, started: time.Now()}
	r.logSettings()
	vm.Classes.Defined.Listen(r.classLoaded)
	vm.Space.Unloading.Listen(r.classesUnloaded)
	vm.Redefiner.Replaced.Listen(r.classRedefined)
	collected := func(c gc.Collection) {
		r.collections.add(collectionEvent{c.Kind, c.Cause, c.UsedBefore, c.UsedAfter, c.End.Sub(c.Start)})
	}
	vm.Heap.Collected.Listen(collected)
	vm.Heap.CycleEnded.Listen(collected)
	vm.Engine.OutOfMemory.ListenFirst(func(e interp.Exhaustion) { r.general.add(namedEvent{"Out of memory:", e.Cause.Message}) })
	actors.Resumed.Listen(r.worldResumed)
	vm.Threads.Started.Listen(func(t *thread.Thread) { r.threadChanged("Thread started:", threadName(t)) })
	vm.Threads.Terminated.Listen(func(t *thread.Thread) { r.threadChanged("Thread finished:", threadName(t)) })
	if compiler != nil {
		compiler.Installed.Listen(func(code *model.Compiled) { r.codeChanged(&r.compiled, logging.Compilation, describeCode(code, "")) })
		compiler.Deoptimized.Listen(func(d jit.Deoptimization) {
			r.codeChanged(&r.deoptimized, logging.Deoptimization, describeCode(d.Code, d.Reason))
		})
	}
	return r
}

func (r *Recorder) logSettings() {
	r.log.Printf(logging.GC, logging.Info, "Using gencon")
	if !r.log.On(logging.GCInit, logging.Info) {
		return
	}
	o, heap := r.vm.Options, r.vm.Heap.Stats()
	for _, line := range []string{
		fmt.Sprintf("Version: %s (Troupe %s)", r.vm.JDKVersion(), vm.Version),
		fmt.Sprintf("CPUs: %d total, %d available", runtime.NumCPU(), o.Processors),
		fmt.Sprintf("Memory: %dM", host.Memory()>>20),
		"Compressed Oops: Enabled",
		fmt.Sprintf("Heap Initial Capacity: %dM", heap.Committed>>20),
		fmt.Sprintf("Heap Max Capacity: %dM", heap.Max>>20),
		fmt.Sprintf("Parallel Workers: %d", r.vm.Heap.Workers()),
		fmt.Sprintf("Concurrent Workers: %d", r.vm.Heap.ConcurrentWorkers()),
	} {
		r.log.Printf(logging.GCInit, logging.Info, "%s", line)
	}
}

func (r *Recorder) classLoaded(d classloader.DefinedClass) {
	r.loaded.add(namedEvent{"Loaded class", d.Class.Name()})
	if r.log.On(logging.ClassLoad, logging.Info) {
		r.log.Printf(logging.ClassLoad, logging.Info, "%s source: %s", mutf8.ToGo(d.Class.String()), mutf8.ToGo(d.Source))
	}
}

func (r *Recorder) classesUnloaded(dead model.Unloading) {
	for _, c := range dead.Classes {
		if c.File() == nil {
			continue
		}
		r.unloaded.add(namedEvent{"Unloading class", c.Name()})
		if r.log.On(logging.ClassUnload, logging.Info) {
			r.log.Printf(logging.ClassUnload, logging.Info, "unloading class %s", mutf8.ToGo(c.String()))
		}
	}
}

func (r *Recorder) classRedefined(change redefine.Replacement) {
	r.redefined.add(namedEvent{"Redefined class", change.Class.Name()})
	if r.log.On(logging.Redefinition, logging.Info) {
		r.log.Printf(logging.Redefinition, logging.Info, "redefined name=%s", mutf8.ToGo(change.Class.String()))
	}
}

func (r *Recorder) threadChanged(what, name string) {
	r.general.add(namedEvent{what, name})
	r.log.Printf(logging.Thread, logging.Info, "%s %q", what, name)
}

func (r *Recorder) codeChanged(events *ring[codeEvent], topic logging.Topic, event codeEvent) {
	events.add(event)
	if r.log.On(topic, logging.Debug) {
		r.log.Printf(topic, logging.Debug, "%s", event)
	}
}

func (r *Recorder) worldResumed(s supervisor.Stop) {
	r.stops.add(stopEvent{s})
	last := cmp.Or(r.lastStop, r.started)
	r.lastStop = s.Resumed
	if r.log.On(logging.Safepoint, logging.Info) {
		r.log.Printf(logging.Safepoint, logging.Info,
			"Safepoint %q, Time since last: %d ns, Reaching safepoint: %d ns, At safepoint: %d ns, Leaving safepoint: %d ns, Total: %d ns, Threads: %d runnable, %d total",
			s.Operation(), s.Asked.Sub(last), s.Reached.Sub(s.Asked), s.Done.Sub(s.Reached), s.Resumed.Sub(s.Done), s.Resumed.Sub(s.Asked), s.Running, s.Threads)
	}
}

// Recent returns the newest events of the log with a name, or of all for "". If most is 0, it returns all that are kept.
// Any goroutine may call it.
func (r *Recorder) Recent(name string, most int) string {
	var out strings.Builder
	var names []string
	for _, log := range []struct {
		name, title string
		print       func(*strings.Builder, string, time.Time, int)
	}{
		{"jit", "Compilation events", r.compiled.print},
		{"heap", "GC Heap Usage History", r.collections.print},
		{"deopt", "Deoptimization events", r.deoptimized.print},
		{"load", "Classes loaded", r.loaded.print},
		{"unload", "Classes unloaded", r.unloaded.print},
		{"redef", "Classes redefined", r.redefined.print},
		{"vmops", "VM Operations", r.stops.print},
		{"events", "Events", r.general.print},
	} {
		if names = append(names, log.name); name == "" || strings.EqualFold(name, log.name) {
			log.print(&out, log.title, r.started, most)
		}
	}
	if out.Len() == 0 {
		return fmt.Sprintf("The name %q did not match any known event log. Valid event log names are: %s\n", name, strings.Join(names, ", "))
	}
	return out.String()
}
