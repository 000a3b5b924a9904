package jvm

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/futex"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) thread() methods {
	return methods{
		"registerNatives": nothing, "clearInterruptEvent": nothing, "ensureMaterializedForStackWalk": nothing,
		"setPriority0": nothing, // as on HotSpot, by default
		"setNativeName": func(t *thread.Thread, _ args) (value, error) {
			n.Life.NameThread(t) // a thread calls this only for itself, and has stored the name
			return 0, nil
		},

		"currentThread":        func(t *thread.Thread, _ args) (value, error) { return t.Object().Value(), nil },
		"currentCarrierThread": func(t *thread.Thread, _ args) (value, error) { return t.Carrier().Value(), nil },
		"scopedValueCache":     func(t *thread.Thread, _ args) (value, error) { return t.Widen(t.Context.ScopedValueCache).Value(), nil },
		"setScopedValueCache": func(t *thread.Thread, a args) (value, error) {
			t.Context.ScopedValueCache = a.Ref(0).Narrow()
			return 0, nil
		},
		"setCurrentThread": func(t *thread.Thread, a args) (value, error) {
			return 0, t.SetCurrent(a.Ref(1))
		},
		"start0":      func(t *thread.Thread, a args) (value, error) { return 0, n.Life.Start(t, t.Hold(a.Ref(0))) },
		"sleepNanos0": func(t *thread.Thread, a args) (value, error) { return 0, t.Sleep(time.Duration(max(a.Long(0), 0))) },
		"yield0": func(t *thread.Thread, _ args) (value, error) {
			t.Blocking(futex.Yield)
			return 0, nil
		},
		"interrupt0": func(_ *thread.Thread, a args) (value, error) {
			if target := n.Threads.Of(a.Ref(0)); target != nil {
				target.Interrupt()
			}
			return 0, nil
		},
		"holdsLock": func(t *thread.Thread, a args) (value, error) {
			if a.Ref(0) == model.Null {
				return 0, errNull
			}
			return model.Bool(t.Holds(a.Ref(0))), nil
		},
		"findScopedValueBindings": n.findScopedValueBindings,
		"getNextThreadIdOffset":   n.threadIDCounter,
		"getThreads":              n.allThreads,
		"getStackTrace0":          n.threadTrace,
		"dumpThreads":             n.dumpThreads,
	}
}

// findScopedValueBindings returns the first parameter of the nearest runWith, which
// keeps it reachable for this purpose.
func (n *Natives) findScopedValueBindings(t *thread.Thread, _ args) (value, error) {
	for f := t.Top(); f.Body != nil && !t.IsCarriers(f); f = t.Caller(f) {
		m, slot := f.Method(), f.Body.Local(1)
		if m.Name() == "runWith" && (m.Class() == n.known.Thread || m.Class().Name() == "java/lang/ScopedValue$Carrier") &&
			(f.Safepoint != nil || slices.Contains(f.RefSlots(), slot)) {
			return n.Engine.ReadSlot(f, slot, layout.Ref), nil
		}
	}
	return null, nil
}

func (n *Natives) threadIDCounter(*thread.Thread, args) (value, error) {
	const afterMain = 4
	if n.nextThreadID == 0 {
		counter, err := n.Classes.Boot.Arena.Allocate(8)
		if err != nil {
			return 0, err
		}
		*counter.U64(), n.nextThreadID = afterMain, counter
	}
	return value(n.nextThreadID), nil
}

func (n *Natives) allThreads(t *thread.Thread, _ args) (value, error) {
	var live []model.Handle
	t.StopTheWorld(func() {
		for other := range n.Threads.All() {
			// A thread that is still attaching has an object, but no holder yet.
			object := other.Carrier()
			if object != model.Null && !other.OfAgent && n.Threads.Of(object) != nil && object.Ref(n.known.ThreadHolder) != model.Null {
				live = append(live, t.Hold(object))
			}
		}
	})
	// The oldest comes first, as on HotSpot. ThreadGroup.enumerate drops the last if they do not fit.
	slices.SortFunc(live, func(a, b model.Handle) int {
		return cmp.Compare(a.Get().Long(n.known.ThreadID), b.Get().Long(n.known.ThreadID))
	})
	b := n.Build(t)
	return b.Result(b.Array("java/lang/Thread", len(live), func(i int) model.Handle { return live[i] }))
}

// runnerOf returns the thread that runs a java.lang.Thread, or that last mounted a virtual one, or nil.
func (n *Natives) runnerOf(object model.Ref) *thread.Thread {
	carrier := object
	if n.Space.ClassOf(object).Name() == "java/lang/VirtualThread" {
		if carrier = n.Get(object, "carrierThread").Ref(); carrier == model.Null {
			return nil
		}
	}
	return n.Threads.Of(carrier)
}

// backtraceOn returns the frames that a java.lang.Thread has on runner, which is at rest.
func (n *Natives) backtraceOn(t, runner *thread.Thread, object model.Ref) (trace []int64, mounted bool) {
	if runner == nil || n.runnerOf(object) != runner {
		return nil, false
	}
	virtual := object != runner.Carrier()
	if virtual && (runner.Object() != object || runner.Mount() == 0) {
		return nil, false
	}
	return n.Engine.HoldClasses(t, n.Engine.Backtrace(nil, runner, virtual, nil, n.Options.MaxTraceDepth)), true
}

// threadTrace returns null for a thread that has ended, or has unmounted. The JDK then looks for its frames in the heap.
func (n *Natives) threadTrace(t *thread.Thread, a args) (value, error) {
	var trace []int64
	var mounted bool
	if runner := n.runnerOf(a.Ref(0)); runner != nil {
		t.Handshake(runner, "stack trace", func(*thread.Thread) { trace, mounted = n.backtraceOn(t, runner, a.Ref(0)) })
	}
	if !mounted {
		return null, nil
	}
	b := n.Build(t)
	return b.Result(b.StackTrace(trace))
}

func (n *Natives) dumpThreads(t *thread.Thread, a args) (value, error) {
	traces := make([][]int64, a.Ref(0).Len())
	t.StopTheWorld(func() {
		for i := range traces {
			object := a.Ref(0).Element(int32(i))
			traces[i], _ = n.backtraceOn(t, n.runnerOf(object), object)
		}
	})
	b := n.Build(t)
	return b.Result(b.Array("[Ljava/lang/StackTraceElement;", len(traces), func(i int) model.Handle { return b.StackTrace(traces[i]) }))
}

// closeScope returns once no thread is in the middle of an access to a closed
// session. Such an access is short, and any that starts later sees that it is closed.
func (n *Natives) closeScope(t *thread.Thread, a args) (value, error) {
	// A parked thread is in no access, and reads the session's state again when it wakes.
	others := slices.DeleteFunc(slices.Collect(n.Threads.All()), func(other *thread.Thread) bool { return other == t || other.IsParked() })
	for len(others) > 0 {
		var busy atomic.Bool
		t.HandshakeAll(others, "closing an arena", func(other *thread.Thread) {
			other.DeoptRequests.Add(1) // optimized code may have checked the session before a loop
			if usesSession(other, a.Ref(1)) {
				busy.Store(true)
			}
		})
		if !busy.Load() {
			break
		}
		t.Blocking(futex.Yield)
	}
	return 0, nil
}

func usesSession(t *thread.Thread, session model.Ref) bool {
	const deepest = 10 // a @Scoped method makes few calls
	for f, depth := t.Top(), 0; f.Body != nil && depth < deepest; f, depth = t.Caller(f), depth+1 {
		if f.Method().Has(model.Scoped) && (f.Safepoint != nil || slices.ContainsFunc(f.RefSlots(), func(slot int32) bool {
			return layout.NarrowRef(*f.Slot(slot)) == session.Narrow()
		})) {
			return true
		}
	}
	return false
}
