package jvm

import (
	"slices"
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
			t.SetCurrent(a.Ref(1))
			return 0, nil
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
		m, slot := f.Method(), f.Body.Program.Local(1)
		if m.Name == "runWith" && (m.Class == n.known.Thread || m.Class.Name == "java/lang/ScopedValue$Carrier") &&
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
	b := n.Build(t)
	return b.Result(b.Array("java/lang/Thread", len(live), func(i int) model.Handle { return live[i] }))
}

// backtraceOf needs the world stopped.
func (n *Natives) backtraceOf(t *thread.Thread, object model.Ref) (trace []int64, mounted bool) {
	carrier := object
	if n.Space.ClassOf(object).Name == "java/lang/VirtualThread" {
		if carrier = n.Get(object, "carrierThread").Ref(); carrier == model.Null {
			return nil, false
		}
	}
	other := n.Threads.Of(carrier)
	if other == nil || object != carrier && (other.Object() != object || other.Mount == nil) {
		return nil, false
	}
	return n.Engine.HoldClasses(t, n.Engine.Backtrace(nil, other, object != carrier, nil, n.Options.MaxTraceDepth)), true
}

func (n *Natives) threadTrace(t *thread.Thread, a args) (value, error) {
	var trace []int64
	var alive bool
	if t.StopTheWorld(func() { trace, alive = n.backtraceOf(t, a.Ref(0)) }); !alive {
		return null, nil
	}
	b := n.Build(t)
	return b.Result(b.StackTrace(trace))
}

func (n *Natives) dumpThreads(t *thread.Thread, a args) (value, error) {
	traces := make([][]int64, a.Ref(0).Len())
	t.StopTheWorld(func() {
		for i := range traces {
			traces[i], _ = n.backtraceOf(t, a.Ref(0).Element(int32(i)))
		}
	})
	b := n.Build(t)
	return b.Result(b.Array("[Ljava/lang/StackTraceElement;", len(traces), func(i int) model.Handle { return b.StackTrace(traces[i]) }))
}

// closeScope returns once no thread is in the middle of an access to a closed
// session. Such an access is short, and any that starts later sees that it is closed.
func (n *Natives) closeScope(t *thread.Thread, a args) (value, error) {
	for busy := true; busy; {
		t.StopTheWorld(func() {
			busy = false
			for other := range n.Threads.All() {
				other.DeoptRequested.Store(other.Top().Safepoint != nil) // it may have checked the session before a loop
				busy = busy || other != t && usesSession(other, a.Ref(1))
			}
		})
		if busy {
			t.Blocking(futex.Yield)
		}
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
